//! Turns the values of one column into an array, in a loop compiled for its type.

use arrow::array::ArrayRef;
use arrow::buffer::{BooleanBuffer, NullBuffer};
use bytemuck::Pod;

use super::times::Times;
use crate::data::{ColumnType, Native, PoolVec, bool_array, parse_bool, parse_value};
use crate::io::FileColumn;
use crate::io::text::input::PADDING;
use crate::io::text::strings::UncheckedStrings;
use crate::io::text::values;
use crate::kernels::json::{Span, unquoted, write_compact};

/// JSON that a scanner has checked.
#[derive(Clone, Copy)]
pub struct Text<'a> {
    pub padded: &'a [u8],
    has_escapes: bool,
    times: &'a Times,
}

pub struct ValueParser<'a> {
    pub text: Text<'a>,
    pub spans: &'a [Span],
    /// The rows that hold no value of the type. The array has an arbitrary value there.
    pub rejected: Vec<usize>,
}

impl<'a> Text<'a> {
    pub fn new(padded: &'a [u8], times: &'a Times) -> Self {
        Self { padded, has_escapes: memchr::memchr(b'\\', padded).is_some(), times }
    }

    /// Null for each value that is missing or `null`.
    pub fn nulls(self, spans: &[Span]) -> Option<NullBuffer> {
        let valid = BooleanBuffer::collect_bool(spans.len(), |row| spans[row].has_value(self.padded));
        Some(NullBuffer::new(valid)).filter(|nulls| nulls.null_count() > 0)
    }
}

impl ValueParser<'_> {
    pub fn parse(&mut self, column: &FileColumn) -> ArrayRef {
        let (ty, times) = (&column.ty, self.text.times);
        match *ty {
            ColumnType::Bool => {
                let parse = |text: &[u8]| parse_bool(text).map(u8::from);
                let flags = self.values(|padded, len| parse(&padded[..len]), |text, _| parse(text));
                bool_array(BooleanBuffer::collect_bool(flags.len(), |row| flags[row] == 1), self.text.nulls(self.spans))
            }
            ColumnType::Int8 => self.integers::<i8>(),
            ColumnType::Int16 => self.integers::<i16>(),
            ColumnType::Int32 => self.integers::<i32>(),
            ColumnType::Int64 => self.integers::<i64>(),
            ColumnType::UInt8 => self.integers::<u8>(),
            ColumnType::UInt16 => self.integers::<u16>(),
            ColumnType::UInt32 => self.integers::<u32>(),
            ColumnType::UInt64 => self.integers::<u64>(),
            ColumnType::Float32 => self.array(|_, _| None, |text, _| values::float::<f32>(text)),
            ColumnType::Float64 => self.array(values::quick_float, |text, _| values::float(text)),
            ColumnType::Decimal(scale) => {
                let unit = 10_i64.checked_pow(scale.into());
                let quick = |padded: &[u8], len| values::quick_decimal(padded, len, scale.into(), unit?);
                self.of_either_width(quick, |text, _| values::exact(text, scale))
            }
            ColumnType::Date => {
                let quick = in_quotes(|padded, len| values::quick_date(padded, len).filter(|_| times.are_standard()));
                self.array(quick, |text, is_string| times.date(text, is_string))
            }
            ColumnType::Time | ColumnType::Timestamp | ColumnType::UtcTimestamp | ColumnType::Duration => {
                let quick =
                    in_quotes(|padded, len| values::quick_timestamp(padded, len, ty).filter(|_| times.are_standard()));
                self.of_either_width(quick, |text, is_string| times.time(text, is_string, ty))
            }
            ColumnType::Char | ColumnType::Enum(_) => {
                self.array(|_, _| None, |text, _| u32::try_from(parse_value(text, ty)?).ok())
            }
            ColumnType::Uuid => self.array(|_, _| None, |text, _| parse_value(text, ty)),
            ColumnType::String => self.strings(column.storage.is_json),
            ColumnType::List(_) => unreachable!("the items of a list have a decoder of their own"),
        }
    }

    fn integers<T: Native + TryFrom<i64> + TryFrom<i128>>(&mut self) -> ArrayRef {
        let quick = |padded: &[u8], len| T::try_from(values::quick_integer(padded, len)?).ok();
        self.array(quick, |text, _| T::try_from(values::exact(text, 0)?).ok())
    }

    fn of_either_width(
        &mut self,
        quick: impl Fn(&[u8], usize) -> Option<i64>,
        plain: impl Fn(&[u8], bool) -> Option<i128>,
    ) -> ArrayRef {
        let narrow = self.array(quick, |text, is_string| i64::try_from(plain(text, is_string)?).ok());
        if !self.rejected.iter().any(|&row| with_text(&self.text.padded[self.spans[row].range()], &plain).is_some()) {
            return narrow;
        }
        self.rejected.clear();
        self.array(|_, _| None, plain)
    }

    fn array<T: Native>(
        &mut self,
        quick: impl Fn(&[u8], usize) -> Option<T>,
        plain: impl Fn(&[u8], bool) -> Option<T>,
    ) -> ArrayRef {
        self.values(quick, plain).into_array(self.text.nulls(self.spans))
    }

    /// `quick` sees each value as it stands. What it leaves goes to `plain` without quotes, with whether it had any.
    #[inline(never)]
    fn values<T: Pod>(
        &mut self,
        quick: impl Fn(&[u8], usize) -> Option<T>,
        plain: impl Fn(&[u8], bool) -> Option<T>,
    ) -> PoolVec<T> {
        let (padded, mut values) = (self.text.padded, PoolVec::filled(T::zeroed(), self.spans.len()));
        for (row, (span, slot)) in self.spans.iter().zip(values.iter_mut()).enumerate() {
            if span.has_value(padded) {
                let range = span.range();
                match quick(&padded[range.start..], range.len()).or_else(|| with_text(&padded[range], &plain)) {
                    Some(value) => *slot = value,
                    None => self.rejected.push(row),
                }
            }
        }
        values
    }

    /// A value that is no string gives its JSON text, and so does every value if the column `is_json`.
    #[inline(never)]
    fn strings(&mut self, is_json: bool) -> ArrayRef {
        let Text { padded, has_escapes, .. } = self.text;
        let (mut strings, mut made) = (UncheckedStrings::new(self.spans.iter().map(|s| s.range().len())), Vec::new());
        for (row, span) in self.spans.iter().enumerate() {
            let value = if span.has_value(padded) { &padded[span.range()] } else { &[] };
            made.clear();
            match value {
                [b'"', inside @ .., _] if !(is_json || has_escapes && inside.contains(&b'\\')) => {
                    strings.push(&padded[span.range().start + 1..], inside.len());
                    continue;
                }
                [b'"', ..] if !is_json => match unquoted(value) {
                    Some(text) => made.extend_from_slice(&text),
                    None => self.rejected.push(row),
                },
                _ => write_compact(value, &mut made),
            }
            made.extend_from_slice(&[0; PADDING]);
            strings.push(&made, made.len() - PADDING);
        }
        strings.finish(self.text.nulls(self.spans), |row| self.rejected.push(row))
    }
}

fn in_quotes<T>(quick: impl Fn(&[u8], usize) -> Option<T>) -> impl Fn(&[u8], usize) -> Option<T> {
    move |padded, len| if padded[0] == b'"' { quick(&padded[1..], len - 2) } else { None }
}

fn with_text<T>(value: &[u8], plain: impl Fn(&[u8], bool) -> Option<T>) -> Option<T> {
    if value[0] == b'"' { plain(&unquoted(value)?, true) } else { plain(value, false) }
}
