//! Narrows down the type of a column of text, one value at a time. No type is chosen that would lose any of the text.

use super::notation::Notation;
use crate::data::{ColumnType, Shape};

/// In the order of preference.
const TYPES: [ColumnType; 7] = [
    ColumnType::Bool,
    ColumnType::Date,
    ColumnType::Int64,
    ColumnType::Float64,
    ColumnType::Timestamp,
    ColumnType::UtcTimestamp,
    ColumnType::Time,
];

#[derive(Clone, Copy, Default)]
pub struct Candidates {
    /// A bit for each of [`TYPES`].
    ruled_out: u8,
    has_values: bool,
    has_nulls: bool,
}

impl Candidates {
    pub fn narrow(&mut self, value: Option<&[u8]>, notation: &Notation) {
        let Some(text) = value.map(<[u8]>::trim_ascii).filter(|text| !text.is_empty()) else {
            self.has_nulls = true;
            return;
        };
        self.has_values = true;
        for (bit, ty) in TYPES.iter().enumerate() {
            if self.ruled_out >> bit & 1 == 0 && !fits(text, ty, notation) {
                self.ruled_out |= 1 << bit;
            }
        }
    }

    pub fn merged(self, other: Self) -> Self {
        Self {
            ruled_out: self.ruled_out | other.ruled_out,
            has_values: self.has_values || other.has_values,
            has_nulls: self.has_nulls || other.has_nulls,
        }
    }

    pub fn ty(self) -> ColumnType {
        let first = TYPES.get(self.ruled_out.trailing_ones() as usize).filter(|_| self.has_values);
        first.cloned().unwrap_or(ColumnType::String)
    }

    pub fn shape(self) -> Shape {
        Shape::Leaf(self.ty()).optional_if(self.has_nulls)
    }
}

fn fits(text: &[u8], ty: &ColumnType, notation: &Notation) -> bool {
    match ty {
        ColumnType::Bool => text.eq_ignore_ascii_case(b"true") || text.eq_ignore_ascii_case(b"false"),
        ColumnType::Int64 => notation.number(text, |number| integer(number).filter(|_| !is_code(number))).is_some(),
        ColumnType::Float64 => notation.number(text, |number| is_float(number).then_some(())).is_some(),
        // `2024.1.2` is more often a version.
        _ if text.contains(&b'.') && !text.contains(&b':') && !notation.has_date_formats() => false,
        ColumnType::Date => !text.contains(&b':') && notation.date(text).is_some(),
        _ => notation.time(text, ty).is_some(),
    }
}

fn integer(number: &[u8]) -> Option<i64> {
    std::str::from_utf8(number).ok()?.parse().ok()
}

fn is_whole(number: &[u8]) -> bool {
    number.iter().all(|byte| byte.is_ascii_digit() || matches!(byte, b'-' | b'+'))
}

/// Such as a postcode or a telephone number.
fn is_code(number: &[u8]) -> bool {
    matches!(number, [b'0', b'0'..=b'9', ..]) || number.starts_with(b"+") && is_whole(number)
}

fn is_float(number: &[u8]) -> bool {
    !is_code(number)
        && match is_whole(number) {
            true => integer(number).is_some_and(|whole| whole.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS),
            false => fast_float2::parse(number).is_ok_and(|value| is_in_range(value, number)),
        }
}

/// A code such as `12E345` would become infinity, and `12E-345` zero.
fn is_in_range(value: f64, number: &[u8]) -> bool {
    let mut mantissa = number.iter().take_while(|byte| !matches!(byte, b'e' | b'E'));
    value.is_normal() || value.is_subnormal() || !mantissa.any(|byte| matches!(byte, b'1'..=b'9'))
}
