//! Turns one field of some records into an array, in a loop compiled for its type.

use arrow::array::{ArrayRef, BooleanBufferBuilder};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use bytemuck::Pod;

use super::CsvReadOptions;
use super::index::{Index, Record};
use super::notation::{AskConvention, Notation};
use super::numbers::may_be_grouped;
use super::syntax::Syntax;
use crate::data::{ColumnType, Native, PoolVec, bool_array, parse_value};
use crate::io::text::input::PADDING;
use crate::io::text::strings::UncheckedStrings;
use crate::io::text::values;

pub struct FieldParser<'a> {
    pub syntax: &'a Syntax,
    pub options: &'a CsvReadOptions,
    pub notation: &'a Notation,
    pub ask: AskConvention<'a>,
    /// Whether `1.200` is known to be a fraction.
    pub is_point_settled: bool,
    /// The window, with its padding.
    pub padded: &'a [u8],
    pub index: &'a Index,
    /// Each has the field.
    pub records: &'a [Record],
    pub field: usize,
    pub is_nullable: bool,
}

impl FieldParser<'_> {
    /// Adds the rows that hold no value of the type to `rejected`. The array has an arbitrary value there.
    pub fn parse(&self, ty: &ColumnType, rejected: &mut Vec<usize>) -> ArrayRef {
        match *ty {
            ColumnType::Bool => {
                let parse = |text: &[u8]| values::boolean(text).map(u8::from);
                let (flags, nulls) = self.values(|padded, len| parse(&padded[..len]), parse, rejected);
                bool_array(BooleanBuffer::collect_bool(flags.len(), |row| flags[row] == 1), nulls)
            }
            ColumnType::Int8 => self.integers::<i8>(rejected),
            ColumnType::Int16 => self.integers::<i16>(rejected),
            ColumnType::Int32 => self.integers::<i32>(rejected),
            ColumnType::Int64 => self.integers::<i64>(rejected),
            ColumnType::UInt8 => self.integers::<u8>(rejected),
            ColumnType::UInt16 => self.integers::<u16>(rejected),
            ColumnType::UInt32 => self.integers::<u32>(rejected),
            ColumnType::UInt64 => self.integers::<u64>(rejected),
            ColumnType::Float32 => self.floats::<f32>(|_, _| None, rejected),
            ColumnType::Float64 => self.floats(values::quick_float, rejected),
            ColumnType::Decimal(scale) => self.decimals(scale, rejected),
            ColumnType::Date => self.dates(rejected),
            ColumnType::String => self.strings(rejected),
            ColumnType::Time | ColumnType::Timestamp | ColumnType::UtcTimestamp if self.notation.has_date_formats() => {
                self.of_either_width(|_, _| None, |text| self.notation.time(text, ty, self.ask), rejected)
            }
            ColumnType::Time | ColumnType::Timestamp | ColumnType::UtcTimestamp | ColumnType::Duration => {
                let quick = |padded: &[u8], len| {
                    values::quick_timestamp(padded, len, ty)
                        .or_else(|| parse_value(&padded[..len], ty)?.try_into().ok())
                };
                self.of_either_width(quick, |text| self.notation.time(text, ty, self.ask), rejected)
            }
            ColumnType::Char => self.chars(rejected),
            ColumnType::Enum(_) => self.variants(ty, rejected),
            ColumnType::Uuid => {
                self.array(|padded, len| parse_value(&padded[..len], ty), |text| parse_value(text, ty), rejected)
            }
            ColumnType::List(_) => unreachable!("`check_fits_csv` refuses lists"),
        }
    }

    /// A name may hold quotes, delimiters and spaces, so it is first read as a string would be.
    fn variants(&self, ty: &ColumnType, rejected: &mut Vec<usize>) -> ArrayRef {
        let parse = |text: &[u8]| u32::try_from(parse_value(text, ty).filter(|_| !text.is_empty())?).ok();
        let quick = |padded: &[u8], len| match self.syntax.inside_quotes(&padded[..len]) {
            None if self.syntax.escape.is_none() && !self.syntax.trims => parse(&padded[..len]),
            Some(inside) if self.syntax.escape.is_none() && !inside.contains(&padded[0]) => parse(inside),
            _ => {
                let mut text = Vec::new();
                self.syntax.unquote(&padded[..len], &mut text);
                parse(&text)
            }
        };
        self.array(quick, parse, rejected)
    }

    /// A space or a quote is a value too, so the quotes come off here.
    fn chars(&self, rejected: &mut Vec<usize>) -> ArrayRef {
        let parse = |text: &[u8]| u32::try_from(parse_value(text, &ColumnType::Char)?).ok();
        let quick = |padded: &[u8], len| match self.syntax.inside_quotes(&padded[..len]) {
            Some(&[first, quote]) if quote == padded[0] && (first == quote || Some(first) == self.syntax.escape) => {
                Some(quote.into())
            }
            Some(inside) => parse(inside),
            None => parse(&padded[..len]).filter(|_| !self.syntax.trims),
        };
        self.array(quick, parse, rejected)
    }

    fn integers<T: Native + TryFrom<i64> + TryFrom<i128>>(&self, rejected: &mut Vec<usize>) -> ArrayRef {
        let quick = |padded: &[u8], len| T::try_from(values::quick_integer(padded, len)?).ok();
        self.array(quick, |text| T::try_from(self.notation.integer(text, self.ask)?).ok(), rejected)
    }

    fn floats<T: Native + fast_float2::FastFloat + Into<f64>>(
        &self,
        quick: impl Fn(&[u8], usize) -> Option<T>,
        rejected: &mut Vec<usize>,
    ) -> ArrayRef {
        let parse = values::float::<T>;
        let plain = |text: &[u8]| self.notation.number(text, self.ask, parse);
        let quick = |padded: &[u8], len| match self.is_point_settled || !may_be_grouped(&padded[..len]) {
            true => quick(padded, len).or_else(|| parse(&padded[..len])),
            false => None,
        };
        match self.notation.has_decimal_point() {
            true => self.array(quick, plain, rejected),
            false => self.array(|_, _| None, plain, rejected),
        }
    }

    fn dates(&self, rejected: &mut Vec<usize>) -> ArrayRef {
        let plain = |text: &[u8]| self.notation.date(text, self.ask);
        match self.notation.has_date_formats() {
            true => self.array(|_, _| None, plain, rejected),
            false => self.array(values::quick_date, plain, rejected),
        }
    }

    fn decimals(&self, scale: u8, rejected: &mut Vec<usize>) -> ArrayRef {
        // The quick form takes `1.200` only at a scale of 3.
        let is_quick = self.notation.has_decimal_point() && (scale != 3 || self.is_point_settled);
        let unit = 10_i64.checked_pow(scale.into()).filter(|_| is_quick);
        let plain = |text: &[u8]| self.notation.number(text, self.ask, |text| values::exact(text, scale));
        self.of_either_width(|padded, len| values::quick_decimal(padded, len, scale.into(), unit?), plain, rejected)
    }

    fn of_either_width(
        &self,
        quick: impl Fn(&[u8], usize) -> Option<i64>,
        plain: impl Fn(&[u8]) -> Option<i128>,
        rejected: &mut Vec<usize>,
    ) -> ArrayRef {
        let mut left_over = Vec::new();
        let narrow = self.array(quick, |text| i64::try_from(plain(text)?).ok(), &mut left_over);
        let needs_128_bits = |&row: &usize| plain(self.bare(self.records[row])).is_some();
        if left_over.iter().any(needs_128_bits) {
            return self.array(|_, _| None, plain, rejected);
        }
        rejected.append(&mut left_over);
        narrow
    }

    fn array<T: Native>(
        &self,
        quick: impl Fn(&[u8], usize) -> Option<T>,
        plain: impl Fn(&[u8]) -> Option<T>,
        rejected: &mut Vec<usize>,
    ) -> ArrayRef {
        let (values, nulls) = self.values(quick, plain, rejected);
        values.into_array(nulls)
    }

    /// `quick` sees each field as it stands. What it leaves goes to `plain`, without quotes and spaces.
    #[inline(never)]
    fn values<T: Pod>(
        &self,
        quick: impl Fn(&[u8], usize) -> Option<T>,
        plain: impl Fn(&[u8]) -> Option<T>,
        rejected: &mut Vec<usize>,
    ) -> (PoolVec<T>, Option<NullBuffer>) {
        let mut values = PoolVec::scratch(self.records.len());
        let (mut left_over, mut nulls) = (Vec::new(), Nulls::new(values.len()));
        let has_null_values = !self.options.null_values.is_empty();
        for (row, (&record, slot)) in self.records.iter().zip(values.iter_mut()).enumerate() {
            let field = self.index.field(record, self.field);
            match quick(&self.padded[field.start..], field.end - field.start) {
                Some(value) if !(has_null_values && self.options.is_null_value(&self.padded[field])) => *slot = value,
                _ => left_over.push(row),
            }
        }
        for row in left_over {
            let text = self.bare(self.records[row]);
            let is_missing = text.is_empty() || self.options.is_null_value(text);
            let value = if is_missing { None } else { plain(text) };
            values[row] = value.unwrap_or(T::zeroed());
            match value {
                Some(_) => {}
                None if is_missing && self.is_nullable => nulls.set(row),
                None => rejected.push(row),
            }
        }
        (values, nulls.finish())
    }

    /// A null keeps its text, for the case that it turns out to be a plain field of a record that is present.
    #[inline(never)]
    fn strings(&self, rejected: &mut Vec<usize>) -> ArrayRef {
        let fields = self.records.iter().map(|&record| self.index.field(record, self.field));
        let mut strings = UncheckedStrings::new(fields.clone().map(|field| field.len()));
        let (mut nulls, mut unquoted) = (Nulls::new(self.records.len()), Vec::new());
        let is_literal = self.syntax.escape.is_none() && !self.syntax.trims;
        let is_null = |text: &[u8]| self.is_nullable && (text.is_empty() || self.options.is_null_value(text));
        for (row, field) in fields.enumerate() {
            let (padded, text) = (&self.padded[field.start..], &self.padded[field]);
            match self.syntax.inside_quotes(text) {
                None if is_literal => {
                    strings.push(padded, text.len());
                    if is_null(text) {
                        nulls.set(row);
                    }
                }
                Some(inside @ [_, ..])
                    if is_literal && !(self.index.has_doubled_quotes && inside.contains(&text[0])) =>
                {
                    strings.push(&padded[1..], inside.len());
                }
                _ => {
                    unquoted.clear();
                    let is_quoted = self.syntax.unquote(text, &mut unquoted);
                    // An escaped spelling of null, such as `\\N`, is text.
                    let is_bare = !is_quoted && is_null(text.trim_ascii());
                    if is_null(&unquoted) && (is_bare || unquoted.is_empty() && self.syntax.quotes_nulls) {
                        nulls.set(row);
                    }
                    unquoted.extend_from_slice(&[0; PADDING]);
                    strings.push(&unquoted, unquoted.len() - PADDING);
                }
            }
        }
        strings.finish(nulls.finish(), |row| rejected.push(row))
    }

    fn bare(&self, record: Record) -> &[u8] {
        self.syntax.bare(&self.padded[self.index.field(record, self.field)])
    }
}

/// A null buffer that costs nothing until a null appears.
struct Nulls {
    rows: usize,
    valid: Option<BooleanBufferBuilder>,
}

impl Nulls {
    fn new(rows: usize) -> Self {
        Self { rows, valid: None }
    }

    fn set(&mut self, row: usize) {
        let all_valid = || {
            let mut valid = BooleanBufferBuilder::new(self.rows);
            valid.append_n(self.rows, true);
            valid
        };
        self.valid.get_or_insert_with(all_valid).set_bit(row, false);
    }

    fn finish(self) -> Option<NullBuffer> {
        self.valid.map(|mut valid| valid.finish().into())
    }
}
