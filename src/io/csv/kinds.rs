//! What a cell looks like when nothing says which type it has. The reader guesses by this, so the writer quotes by it.

use super::dates::{WrittenDate, in_24_hours};
use super::numbers::{NumberForm, may_be_grouped};
use crate::data::time_text::{parse_time, parse_timestamp};

/// What programs and people write for a missing value.
const PLACEHOLDERS: [&str; 28] = [
    "na",
    "n/a",
    "n.a.",
    "k.a.",
    "nan",
    "nat",
    "<na>",
    "null",
    "(null)",
    "none",
    "nil",
    "missing",
    "\\n",
    "-",
    "--",
    "–",
    "—",
    "?",
    ".",
    "..",
    "#n/a",
    "#null!",
    "#div/0!",
    "#value!",
    "#ref!",
    "#num!",
    "#name?",
    "0000-00-00",
];
const TOTALS: [&str; 20] = [
    "total",
    "totals",
    "grand total",
    "subtotal",
    "sum",
    "summe",
    "gesamt",
    "gesamtsumme",
    "gesamtergebnis",
    "insgesamt",
    "totaal",
    "totale",
    "totalt",
    "somme",
    "suma",
    "summa",
    "Итого",
    "合计",
    "合計",
    "总计",
];
const UNITS: &str = "% ‰ $ € £ ¥ usd eur gbp chf pcs mg g kg t lb mm cm m km mi ft ml l ms s sec min h c °c °f degc pa hpa \
                     kpa bar v w kw kwh hz m/s km/h mph ppm";
/// No placeholder, label, number or date that a guess could change is longer.
const LONGEST: usize = 48;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Empty,
    /// See [`is_placeholder`].
    Placeholder,
    Bool,
    Number,
    /// A date, a time of day or both.
    Time,
    Text,
}

impl Kind {
    pub fn of(text: &[u8]) -> Self {
        let amount = text.strip_prefix(b"$").or(text.strip_suffix(b"%")).unwrap_or(text);
        match text {
            [] => Self::Empty,
            _ if is_placeholder(text) => Self::Placeholder,
            _ if is_bool(text) => Self::Bool,
            _ if !text.iter().any(u8::is_ascii_digit) => Self::Text,
            _ if fast_float2::parse::<f64, _>(amount).is_ok() || NumberForm::of(amount).is_some() => Self::Number,
            _ if parse_timestamp(text).is_some() || parse_time(&in_24_hours(text)).is_some() => Self::Time,
            _ if WrittenDate::of(text).is_some() => Self::Time,
            _ => Self::Text,
        }
    }

    pub fn is_value(self) -> bool {
        matches!(self, Self::Bool | Self::Number | Self::Time)
    }
}

pub fn is_bool(text: &[u8]) -> bool {
    text.eq_ignore_ascii_case(b"true") || text.eq_ignore_ascii_case(b"false")
}

pub fn is_missing_value(text: &[u8]) -> bool {
    is_among(text, &PLACEHOLDERS)
}

/// Whether it stands in for a value among numbers or dates: `NA`, `(5.00)`, `5-`, `<5` or `５`. Among words it is a word.
pub fn is_placeholder(text: &[u8]) -> bool {
    let is_wide_digit = |letter| ('０'..='９').contains(&letter);
    match text {
        _ if is_missing_value(text) => true,
        [b'(', number @ .., b')'] | [number @ .., b'-'] | [b'<' | b'>', number @ ..] => {
            NumberForm::of(number).is_some()
        }
        [0xef, ..] => {
            str::from_utf8(text).is_ok_and(|text| text.chars().all(|c| is_wide_digit(c) || ".,．-".contains(c)))
        }
        _ => false,
    }
}

pub fn is_total_label(text: &[u8]) -> bool {
    let text = text.strip_suffix(b":").unwrap_or(text);
    is_among(text, &TOTALS)
        || text.len() <= LONGEST && text.get(..6).is_some_and(|start| start.eq_ignore_ascii_case(b"total "))
}

pub fn is_unit(text: &[u8]) -> bool {
    matches!(text, [b'(', .., b')'] | [b'[', .., b']'])
        || UNITS.split(' ').any(|unit| text.eq_ignore_ascii_case(unit.as_bytes()))
}

/// Whether a guess would refuse or respell this text. Quotes that it has no other need of say that it is a string.
#[inline]
pub fn is_open_to_guesses(text: &[u8]) -> bool {
    let text = text.trim_ascii();
    let is_respelt = || match NumberForm::of(text) {
        Some(_) => may_be_grouped(text) || fast_float2::parse::<f64, _>(text).is_err(),
        None => WrittenDate::of(text).is_some() || in_24_hours(text) != text,
    };
    match text {
        _ if text.len() > LONGEST => false,
        // Most text ends here.
        [.., last] if last.is_ascii_lowercase() && *last != b'm' && text.len() > 7 => is_total_label(text),
        _ => is_placeholder(text) || is_total_label(text) || text.iter().any(u8::is_ascii_digit) && is_respelt(),
    }
}

#[inline]
fn is_among(text: &[u8], words: &[&str]) -> bool {
    words.iter().any(|word| text.eq_ignore_ascii_case(word.as_bytes()))
}
