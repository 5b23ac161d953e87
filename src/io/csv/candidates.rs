//! Narrows down the type of a column of text, one value at a time.
//!
//! A placeholder such as `NA`, or a number or date whose meaning is in doubt, does not make the column text. It gets its
//! type all the same, and a job that uses it fails at that value with advice.

use std::cell::RefCell;
use std::net::Ipv4Addr;

use super::dates::WrittenDate;
use super::kinds::{is_bool, is_placeholder};
use super::notation::{AskConvention, Notation};
use super::numbers::{NumberForm, Respelt, group_mark};
use crate::data::{ColumnType, Member, Shape, Storage};
use crate::error::{Error, ErrorKind, Result};
use crate::io::text::digits::NumberRange;
use crate::io::text::input::excerpt;

/// In the order of preference. `f64` stands for all numbers.
const TYPES: [ColumnType; 6] = [
    ColumnType::Bool,
    ColumnType::Date,
    ColumnType::Float64,
    ColumnType::Timestamp,
    ColumnType::UtcTimestamp,
    ColumnType::Time,
];
const ALL: u8 = (1 << TYPES.len()) - 1;

#[derive(Clone, Default)]
pub struct Candidates {
    /// A bit for each of [`TYPES`] that some value is not.
    ruled_out: u8,
    /// A bit for each that some value is.
    seen: u8,
    pub has_nulls: bool,
    has_nanoseconds: bool,
    digits: NumberRange,
    /// One value such as `555 123 456`, and its mark. Unless there are small numbers or fractions too, it may be a code.
    grouped: Option<(Vec<u8>, char)>,
    has_other_numbers: bool,
    /// Whether a number has marks that only numbers have, such as a decimal comma.
    is_respelt: bool,
}

impl Candidates {
    pub fn is_text(&self) -> bool {
        self.ruled_out == ALL
    }

    pub fn add_text(&mut self) {
        self.ruled_out = ALL;
    }

    /// Takes a value without spaces around it.
    pub fn add(&mut self, text: &[u8], notation: &Notation, ask: AskConvention) {
        for (bit, ty) in TYPES.iter().enumerate() {
            if self.ruled_out >> bit & 1 == 1 {
                continue;
            }
            if self.fits(text, ty, notation, ask) {
                self.seen |= 1 << bit;
            } else if !is_placeholder(text) {
                self.ruled_out |= 1 << bit;
            }
        }
    }

    fn fits(&mut self, text: &[u8], ty: &ColumnType, notation: &Notation, ask: AskConvention) -> bool {
        let is_written = || WrittenDate::of(text).is_some();
        match ty {
            ColumnType::Bool => is_bool(text),
            ColumnType::Float64 => self.add_number(text, notation, ask),
            // `2024.1.2` is more often a version.
            _ if text.contains(&b'.') && !text.contains(&b':') && !notation.has_date_formats() && !is_written() => {
                false
            }
            ColumnType::Date => !text.contains(&b':') && (notation.date(text, ask).is_some() || is_written()),
            _ => match notation.time(text, ty, ask) {
                Some(nanos) => {
                    self.has_nanoseconds |= text.contains(&b'.') && nanos % 1000 != 0;
                    true
                }
                None => *ty == ColumnType::Timestamp && is_written(),
            },
        }
    }

    fn add_number(&mut self, text: &[u8], notation: &Notation, ask: AskConvention) -> bool {
        let is_address = || str::from_utf8(text).is_ok_and(|text| text.parse::<Ipv4Addr>().is_ok());
        if (13..=15).contains(&text.len()) && notation.decimal.is_none() && is_address() && !ask().has_decimal_commas {
            return false;
        }
        let tally = RefCell::new((&mut self.digits, &mut self.is_respelt));
        let is_plain = |number: &[u8]| {
            let (digits, is_respelt) = &mut *tally.borrow_mut();
            digits.add(number)?;
            **is_respelt |= number != text;
            Some(number == text || number.contains(&b'.'))
        };
        match notation.number(text, ask, is_plain) {
            Some(false)
                if notation.decimal.is_none()
                    && let Some(mark @ (' ' | '.')) = group_mark(text, ',')
                    && !matches!(NumberForm::of(text), Some(NumberForm::Ambiguous(_))) =>
            {
                self.grouped.get_or_insert_with(|| (text.to_vec(), mark));
            }
            // A writer that groups digits leaves no long number without marks.
            Some(_) => self.has_other_numbers |= text.len() < 5 || !text.iter().all(u8::is_ascii_digit),
            // A code is text, and a number that has another meaning under other separators is in doubt.
            None if NumberForm::of(text).is_some_and(|form| is_in_doubt(text, form)) => self.digits.add_in_doubt(),
            None => return false,
        }
        true
    }

    /// Keeps only what tells that a further value need not be looked at.
    pub fn continued(&self) -> Self {
        Self { ruled_out: self.ruled_out, ..Self::default() }
    }

    pub fn merge(&mut self, other: Self) {
        self.ruled_out |= other.ruled_out;
        self.seen |= other.seen;
        self.has_nulls |= other.has_nulls;
        self.has_nanoseconds |= other.has_nanoseconds;
        self.is_respelt |= other.is_respelt;
        self.has_other_numbers |= other.has_other_numbers;
        self.grouped = self.grouped.take().into_iter().chain(other.grouped).min();
        self.digits.merge(&other.digits);
    }

    pub fn member(&self, name: String) -> Result<Member> {
        let ty = match TYPES.get((self.seen & !self.ruled_out).trailing_zeros() as usize) {
            Some(ColumnType::Float64)
                if let Some((text, mark)) = self.grouped.as_ref().filter(|_| !self.has_other_numbers) =>
            {
                let message = format!("column `{name}`: {} may be a number or a code", excerpt(text));
                let help =
                    format!("add `.thousands_separator({mark:?})` for a number, or `.text_column({name:?})` for text");
                return Err(Error::new(ErrorKind::Data, message).with_help(help));
            }
            Some(ColumnType::Float64) => self.digits.ty(!self.is_respelt),
            other => Some(other.cloned().unwrap_or(ColumnType::String)),
        };
        let storage = Storage { is_numeric_text: ty.is_none() && !self.is_respelt, ..Storage::default() };
        let has_nanoseconds = self.has_nanoseconds && ty.as_ref().is_some_and(ColumnType::is_time);
        let member = Member::new(name, Shape::Leaf(ty.unwrap_or(ColumnType::String)).optional_if(self.has_nulls));
        Ok(if has_nanoseconds { member.in_nanoseconds() } else { member.stored_as(storage) })
    }
}

fn is_in_doubt(text: &[u8], form: NumberForm) -> bool {
    let decimal = if form == NumberForm::Comma { ',' } else { '.' };
    let respelt = Respelt::with_any_groups(text, decimal);
    matches!(form, NumberForm::Ambiguous(_))
        || respelt.is_some_and(|number| NumberRange::default().add(number.text()).is_some())
}
