//! Passes a value, and notes where the parts of it lie that a record needs. Each has a slot.

use hashbrown::HashMap;

use crate::io::Layout;
use crate::kernels::json::{Expected, KnownKey, Scanned, Scanner, Span, unquoted};

/// Stands in the slot of a key that came twice.
pub const REPEATED: Span = Span { start: u32::MAX, end: 0 };

/// A column or a group.
pub struct Field {
    pub slot: usize,
    pub members: Option<Box<Members>>,
}

/// The fields of a group, and the keys by which they are found.
pub struct Members {
    /// In the order of the record. `None` for one that is not needed.
    pub fields: Vec<Option<Field>>,
    /// Whether they may also be the items of an array.
    pub are_numbered: bool,
    /// In their likely order, each with its position in `fields` if it has one.
    keys: Vec<(KnownKey, Option<usize>)>,
    /// The position of each name in `keys`.
    by_name: HashMap<Vec<u8>, usize>,
    /// The fields whose keys are not known yet, by their plain names.
    by_plain_name: HashMap<String, usize>,
}

impl Field {
    #[inline(always)]
    pub fn locate(&self, scanner: &mut Scanner, slots: &mut [Span]) -> Scanned {
        let span = match &self.members {
            None => scanner.value()?,
            Some(members) => members.locate(scanner, slots)?,
        };
        let slot = &mut slots[self.slot];
        *slot = if *slot == Span::default() { span } else { REPEATED };
        Ok(())
    }
}

impl Members {
    pub fn new(fields: Vec<Option<Field>>, are_numbered: bool) -> Self {
        Self { fields, are_numbered, keys: Vec::new(), by_name: HashMap::new(), by_plain_name: HashMap::new() }
    }

    pub fn add_key(&mut self, name: &str, field: Option<usize>) {
        self.by_name.insert(name.into(), self.keys.len());
        self.keys.push((KnownKey::new(name), field));
    }

    /// Lets a field take a key that differs in case or punctuation, in a row that lacks the exact one.
    pub fn add_plain_name(&mut self, name: &str, field: usize) {
        self.by_plain_name.insert(Layout::plain_name(name), field);
    }

    /// Passes a key and its value, as the first and the second field.
    pub fn locate_entry(&self, scanner: &mut Scanner, slots: &mut [Span]) -> Scanned {
        let key = scanner.key()?;
        self.fields[0].iter().for_each(|field| slots[field.slot] = key);
        self.locate_one(Some(1), scanner, slots)
    }

    /// Passes a value as the field at a position, or as none.
    #[inline(always)]
    fn locate_one(&self, position: Option<usize>, scanner: &mut Scanner, slots: &mut [Span]) -> Scanned {
        match position.and_then(|position| self.fields.get(position)?.as_ref()) {
            Some(field) => field.locate(scanner, slots),
            None => scanner.value().map(drop),
        }
    }

    #[inline(never)]
    fn locate(&self, scanner: &mut Scanner, slots: &mut [Span]) -> Scanned<Span> {
        let (first, start, mut positions) = (scanner.peek(), scanner.at, 0..);
        match first {
            b'{' => self.locate_by_key(scanner, slots)?,
            b'[' if self.are_numbered => scanner.each(|scanner| self.locate_one(positions.next(), scanner, slots))?,
            _ => return scanner.value(),
        }
        Ok(Span::new(start..scanner.at))
    }

    #[inline(always)]
    fn locate_by_key(&self, scanner: &mut Scanner, slots: &mut [Span]) -> Scanned {
        let (mut next, mut alike) = (0, Vec::new());
        scanner.each(|scanner| {
            let key = match self.keys.get(next) {
                Some((key, _)) if scanner.take_key(key) => Some(next),
                _ => self.find_key(scanner, &mut alike)?,
            };
            next = key.map_or(next, |key| key + 1);
            self.locate_one(key.and_then(|key| self.keys[key].1), scanner, slots)
        })?;
        if alike.is_empty() {
            return Ok(());
        }
        alike.retain(|(field, _)| slots[field.slot] == Span::default());
        let end = scanner.at;
        for (field, start) in alike {
            scanner.at = start;
            field.locate(scanner, slots)?;
        }
        scanner.at = end;
        Ok(())
    }

    /// Passes a key. If it is only like that of a field, the field and the place of the value are added to `alike`.
    #[inline(never)]
    fn find_key<'a>(&'a self, scanner: &mut Scanner, alike: &mut Vec<(&'a Field, usize)>) -> Scanned<Option<usize>> {
        let span = scanner.key()?;
        let name = unquoted(&scanner.text[span.range()]);
        if let Some(&key) = name.as_ref().and_then(|name| self.by_name.get(&**name)) {
            return Ok(Some(key));
        }
        let Some(name) = name.as_ref().and_then(|name| str::from_utf8(name).ok()) else {
            scanner.at = span.range().start;
            return Err(Expected::Utf8Key);
        };
        if !self.by_plain_name.is_empty()
            && let Some(&position) = self.by_plain_name.get(&Layout::plain_name(name))
        {
            alike.extend(self.fields[position].as_ref().map(|field| (field, scanner.at)));
        }
        Ok(None)
    }
}
