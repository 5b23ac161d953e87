//! What the values at one place in the rows have shown, and the type that changes and merges none of them.

use std::sync::Arc;

use hashbrown::HashMap;

use crate::data::time_text::{parse_time, parse_timestamp};
use crate::data::{ColumnType, ListKind, ListType, Member, Shape, Storage};
use crate::io::text::digits::NumberRange;
use crate::io::text::values;
use crate::kernels::json::{Scanned, Scanner, unquoted};

/// An object in a row that has had more keys is taken for a map.
const MAX_FIELDS: usize = 1000;
/// What lies deeper stays JSON text.
const MAX_DEPTH: usize = 32;

// The kinds of value, as bits.
const BOOL: u16 = 1;
const NUMBER: u16 = 1 << 1;
const OBJECT: u16 = 1 << 2;
const ARRAY: u16 = 1 << 3;
/// One that no type holds, such as `1e999`.
const OTHER: u16 = 1 << 4;
const DATE: u16 = 1 << 5;
const TIME: u16 = 1 << 6;
const TIMESTAMP: u16 = 1 << 7;
const UTC_TIMESTAMP: u16 = 1 << 8;
/// `"NaN"` and the like.
const FLOAT_WORD: u16 = 1 << 9;
const TEXT: u16 = 1 << 10;
const STRINGS: u16 = DATE | TIME | TIMESTAMP | UTC_TIMESTAMP | FLOAT_WORD | TEXT;

#[derive(Default)]
pub struct Seen {
    /// Of the values, `null` included.
    pub count: u64,
    has_nulls: bool,
    kinds: u16,
    numbers: NumberRange,
    has_nanoseconds: bool,
    pub objects: u64,
    /// In the order of their first appearance.
    pub members: Vec<(String, Seen)>,
    positions: HashMap<Vec<u8>, usize>,
    /// For a member, the number of the last object that had it.
    last_object: u64,
    /// All the values of a map. It then has no members.
    entries: Option<Box<Seen>>,
    pub items: Option<Box<Seen>>,
    /// Whether the user wants a `String`.
    pub is_text: bool,
}

impl Seen {
    /// Takes a row that a scanner has checked.
    pub fn add(&mut self, row: &[u8]) {
        self.pass(&mut Scanner::new(row)).expect("the row is valid");
    }

    /// Takes a row while it is checked. Of a malformed one, it keeps what came before the flaw.
    pub fn pass(&mut self, scanner: &mut Scanner) -> Scanned {
        self.add_value(scanner, 0)
    }

    pub fn keys(&self) -> Vec<&str> {
        self.members.iter().map(|(key, _)| key.as_str()).collect()
    }

    /// Whether every object had every key.
    pub fn has_regular_keys(&self) -> bool {
        self.members.iter().all(|(_, member)| member.count == self.objects)
    }

    fn add_value(&mut self, scanner: &mut Scanner, depth: usize) -> Scanned {
        self.count += 1;
        self.kinds |= match scanner.peek() {
            b'{' if depth < MAX_DEPTH => self.add_object(scanner, depth).map(|()| OBJECT)?,
            b'[' if depth < MAX_DEPTH => {
                let items = self.items.get_or_insert_default();
                scanner.each(|scanner| items.add_value(scanner, depth + 1)).map(|()| ARRAY)?
            }
            _ => scanner.value().map(|span| self.add_scalar(&scanner.text[span.range()]))?,
        };
        Ok(())
    }

    fn add_object(&mut self, scanner: &mut Scanner, depth: usize) -> Scanned {
        self.objects += 1;
        let mut next = 0;
        scanner.each(|scanner| {
            let key = scanner.key().map(|span| unquoted(&scanner.text[span.range()]))?;
            if let Some(entries) = &mut self.entries {
                return entries.add_value(scanner, depth + 1);
            }
            let position = key.and_then(|key| match self.members.get(next) {
                Some((name, _)) if *name.as_bytes() == *key => Some(next),
                _ => self.position(&key),
            });
            // A key that is no text, or that comes twice, is left for the scan to report.
            let Some(position) = position.filter(|&position| self.members[position].1.last_object < self.objects)
            else {
                return scanner.value().map(drop);
            };
            (next, self.members[position].1.last_object) = (position + 1, self.objects);
            self.members[position].1.add_value(scanner, depth + 1)
        })?;
        self.become_map_if_wide(depth);
        Ok(())
    }

    /// Returns its kind.
    fn add_scalar(&mut self, value: &[u8]) -> u16 {
        match value {
            b"null" => {
                self.has_nulls = true;
                0
            }
            b"true" | b"false" => BOOL,
            [b'"', ..] if self.kinds & TEXT != 0 => TEXT,
            [b'"', inside @ .., _] => self.add_string(inside),
            [b'{' | b'[', ..] => OTHER,
            number => self.numbers.add_number(number).map_or(OTHER, |()| NUMBER),
        }
    }

    /// Only the full forms of ISO 8601 count as times.
    fn add_string(&mut self, text: &[u8]) -> u16 {
        let of_timestamp = |(_, offset): (_, Option<_>)| if offset.is_some() { UTC_TIMESTAMP } else { TIMESTAMP };
        let time = match text {
            b"NaN" | b"Infinity" | b"-Infinity" => return FLOAT_WORD,
            [_, _, _, _, b'-', _, _, b'-', _, _] => values::date(text).map(|_| DATE),
            [_, _, _, _, b'-', _, _, b'-', _, _, _, _, _, b':', _, _, b':', ..] => {
                parse_timestamp(text).map(of_timestamp)
            }
            [_, _, b':', _, _, b':', ..] => parse_time(text).map(|_| TIME),
            _ => None,
        };
        let fraction = text.iter().skip_while(|&&byte| byte != b'.').skip(1).take_while(|byte| byte.is_ascii_digit());
        self.has_nanoseconds |= time.is_some() && fraction.skip(6).any(|&digit| digit != b'0');
        time.unwrap_or(TEXT)
    }

    /// That of a member, which is added if it is new.
    fn position(&mut self, key: &[u8]) -> Option<usize> {
        if let Some(&position) = self.positions.get(key) {
            return Some(position);
        }
        self.members.push((str::from_utf8(key).ok()?.to_owned(), Self::default()));
        self.positions.insert(key.to_vec(), self.members.len() - 1);
        Some(self.members.len() - 1)
    }

    fn become_map_if_wide(&mut self, depth: usize) {
        if depth > 0 && (self.members.len() > MAX_FIELDS || self.entries.is_some()) {
            let entries = self.entries.get_or_insert_default();
            self.members.drain(..).for_each(|(_, member)| entries.merge(member, depth + 1));
            self.positions.clear();
        }
    }

    /// Adds what later rows have shown. A row is at depth 0.
    pub fn merge(&mut self, other: Self, depth: usize) {
        self.count += other.count;
        self.objects += other.objects;
        self.has_nulls |= other.has_nulls;
        self.kinds |= other.kinds;
        self.has_nanoseconds |= other.has_nanoseconds;
        self.numbers.merge(&other.numbers);
        for (key, member) in other.members {
            let position = self.position(key.as_bytes()).expect("the key is a string");
            self.members[position].1.merge(member, depth + 1);
        }
        for (own, other) in [(&mut self.items, other.items), (&mut self.entries, other.entries)] {
            other.into_iter().for_each(|other| own.get_or_insert_default().merge(*other, depth + 1));
        }
        self.become_map_if_wide(depth);
    }

    /// The members as those of a `Row`.
    pub fn fields(&self) -> Vec<Member> {
        let field = |(key, member): &(String, Self)| {
            let (shape, storage) = member.shape();
            Member::new(key.clone(), shape.optional_if(member.count < self.objects)).stored_as(storage)
        };
        self.members.iter().map(field).collect()
    }

    fn shape(&self) -> (Shape, Storage) {
        let plain = |ty| (Shape::Leaf(ty), Storage::default());
        let list = |item, kind| Shape::Leaf(ColumnType::List(Arc::new(ListType { item, kind })));
        let unit = self.has_nanoseconds.then_some(arrow::datatypes::TimeUnit::Nanosecond);
        let time = |ty| (Shape::Leaf(ty), Storage { unit, ..Storage::default() });
        let (shape, storage) = match self.kinds {
            _ if self.is_text => plain(ColumnType::String),
            BOOL => plain(ColumnType::Bool),
            DATE => plain(ColumnType::Date),
            TIME => time(ColumnType::Time),
            TIMESTAMP => time(ColumnType::Timestamp),
            UTC_TIMESTAMP => time(ColumnType::UtcTimestamp),
            kinds if kinds & !STRINGS == 0 => plain(ColumnType::String),
            _ if let Some(ty) = self.number_type() => plain(ty),
            OBJECT if !self.members.is_empty() => (Shape::row(self.fields()), Storage::default()),
            OBJECT if let Some((value, storage)) = self.entries.as_deref().map(Self::shape) => {
                (list(Shape::Tuple(vec![Shape::Leaf(ColumnType::String), value]), ListKind::Entries), storage)
            }
            ARRAY if let Some((item, storage)) = self.items.as_deref().map(Self::shape) => {
                (list(item, ListKind::Vec), storage)
            }
            kinds => {
                let storage = Storage { is_json: true, is_numeric_text: kinds == NUMBER, ..Storage::default() };
                (Shape::Leaf(ColumnType::String), storage)
            }
        };
        (shape.optional_if(self.has_nulls), storage)
    }

    fn number_type(&self) -> Option<ColumnType> {
        let mut numbers = self.numbers.clone();
        if self.kinds & FLOAT_WORD != 0 {
            numbers.add_number(b"NaN");
        }
        numbers.ty(false).filter(|_| self.kinds & !FLOAT_WORD == NUMBER)
    }
}
