//! Chooses the type for a column of numbers: the first of `i64`, `f64` and `Decimal` that changes and merges none.

use crate::data::unscaled::shortest_digits;
use crate::data::{ColumnType, MAX_DECIMAL_DIGITS};

/// The words for floats that programs write. Other spellings, such as `Nan`, are more often names.
const FLOAT_WORDS: [&[u8]; 8] = [b"NaN", b"nan", b"inf", b"-inf", b"Inf", b"-Inf", b"Infinity", b"-Infinity"];

/// What the numbers so far need.
#[derive(Clone, Default)]
pub struct NumberRange {
    exceeds_i64: bool,
    /// Whether one has a point, an exponent or no digits.
    has_fraction: bool,
    /// Whether one has an exponent or no digits.
    needs_float: bool,
    /// Whether one has zeros at its end that a float does not print, as `1.50` has.
    is_padded: bool,
    /// Whether one has other digits than its float prints.
    is_long: bool,
    /// Whether one has digits that its float does not even have.
    exceeds_f64: bool,
    whole_digits: usize,
    scale: usize,
    /// A bit for each number of digits that some fraction other than zero has.
    scales: u64,
}

impl NumberRange {
    /// Takes a number as Rust spells it. `None` for anything else, and for a code such as `007`, `+4930123` or `12E3`.
    pub fn add(&mut self, number: &[u8]) -> Option<()> {
        let is_code = match split_digits(without_sign(number)) {
            ([b'0', _, ..], _) | ([_, _, ..], [b'e', b'0'..=b'9', ..]) | ([_, ..], [b'E', b'0'..=b'9', ..]) => true,
            ([_, ..], []) => number[0] == b'+',
            _ => false,
        };
        if is_code { None } else { self.add_number(number) }
    }

    /// The same for text that cannot be a code.
    #[inline]
    pub fn add_number(&mut self, number: &[u8]) -> Option<()> {
        let unsigned = without_sign(number);
        let (whole, rest) = split_digits(unsigned);
        let (fraction, exponent) = rest.strip_prefix(b".").map_or((&[][..], rest), split_digits);
        if whole.is_empty() && fraction.is_empty() {
            return FLOAT_WORDS.contains(&number).then(|| (self.has_fraction, self.needs_float) = (true, true));
        }
        if !exponent.is_empty() || whole.len() + fraction.len() > f64::DIGITS as usize {
            self.compare_with_float(number, whole, fraction)?;
        }
        self.exceeds_i64 |= whole.len() > 18 && str::from_utf8(number).ok()?.parse::<i64>().is_err();
        self.whole_digits = self.whole_digits.max(if whole == b"0" { 0 } else { whole.len() });
        self.has_fraction |= !rest.is_empty();
        self.needs_float |= !exponent.is_empty();
        if exponent.is_empty() && !fraction.is_empty() {
            self.is_padded |= fraction.len() > 1 && fraction.ends_with(b"0");
            self.scale = self.scale.max(fraction.len());
            if unsigned.iter().any(|digit| matches!(digit, b'1'..=b'9')) {
                self.scales |= 1 << fraction.len().min(63);
            }
        }
        Some(())
    }

    /// Takes a number that may or may not have a fraction.
    pub fn add_in_doubt(&mut self) {
        self.has_fraction = true;
    }

    fn compare_with_float(&mut self, number: &[u8], whole: &[u8], fraction: &[u8]) -> Option<()> {
        let value: f64 = fast_float2::parse(number).ok()?;
        let digits = || whole.iter().chain(fraction).skip_while(|&&digit| digit == b'0');
        let count = digits().count() - trailing_zeros(whole, fraction).min(digits().count());
        // A code such as `12e-345` would become zero.
        if !value.is_finite() || value == 0.0 && count > 0 {
            return None;
        }
        let starts =
            |printed: &str| printed.bytes().filter(u8::is_ascii_digit).take(count).eq(digits().take(count).copied());
        let is_short = count <= f64::DIGITS as usize && value.is_normal()
            || starts(itoa::Buffer::new().format(shortest_digits(value)?.0));
        if !is_short {
            self.is_long = true;
            self.exceeds_f64 = self.exceeds_f64 || !starts(&format!("{value:.*e}", count - 1));
        }
        Some(())
    }

    pub fn merge(&mut self, other: &Self) {
        self.exceeds_i64 |= other.exceeds_i64;
        self.has_fraction |= other.has_fraction;
        self.needs_float |= other.needs_float;
        self.is_padded |= other.is_padded;
        self.is_long |= other.is_long;
        self.exceeds_f64 |= other.exceeds_f64;
        self.scales |= other.scales;
        self.whole_digits = self.whole_digits.max(other.whole_digits);
        self.scale = self.scale.max(other.scale);
    }

    /// `None` if only text keeps them all.
    pub fn ty(&self, may_be_labels: bool) -> Option<ColumnType> {
        let fits_decimal = !self.needs_float && self.whole_digits + self.scale <= MAX_DECIMAL_DIGITS.into();
        match () {
            _ if !self.has_fraction && !self.exceeds_i64 => Some(ColumnType::Int64),
            _ if self.has_fraction && !self.is_padded && !self.is_long => Some(ColumnType::Float64),
            // The zeros then mean something, as in the versions 3.9 and 3.10.
            _ if may_be_labels && self.is_padded && self.scales.count_ones() > 1 => None,
            _ if fits_decimal => Some(ColumnType::Decimal(self.scale as u8)),
            _ => (self.has_fraction && !self.exceeds_f64).then_some(ColumnType::Float64),
        }
    }
}

fn without_sign(number: &[u8]) -> &[u8] {
    number.strip_prefix(b"-").or(number.strip_prefix(b"+")).unwrap_or(number)
}

fn split_digits(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count())
}

fn trailing_zeros(whole: &[u8], fraction: &[u8]) -> usize {
    whole.iter().chain(fraction).rev().take_while(|&&digit| digit == b'0').count()
}
