//! What a cell looks like when nothing says which type it has. The reader guesses by this, so the writer quotes by it.

use super::dates::{WrittenDate, in_24_hours};
use super::numbers::{NumberForm, may_be_grouped};
use crate::data::time_text::{parse_time, parse_timestamp};

/// What programs and people write for a missing value.
const PLACEHOLDERS: [&str; 30] = [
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
    "...",
    ":",
    "#n/a",
    "#null!",
    "#div/0!",
    "#value!",
    "#ref!",
    "#num!",
    "#name?",
    "0000-00-00",
];
const TOTALS: [&str; 21] = [
    "total",
    "totals",
    "grand total",
    "subtotal",
    "sum",
    "all",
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
    // In capitals it is a category more often than Python's `None`.
    is_among(text, &PLACEHOLDERS) && text != b"NONE"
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
pub fn is_open_to_guesses(text: &[u8]) -> bool {
    let text = text.trim_ascii();
    let is_respelt = || match NumberForm::of(text) {
        Some(_) => may_be_grouped(text) || fast_float2::parse::<f64, _>(text).is_err(),
        None => WrittenDate::of(text).is_some() || in_24_hours(text) != text,
    };
    text.len() <= LONGEST
        && (is_placeholder(text) || is_total_label(text) || text.iter().any(u8::is_ascii_digit) && is_respelt())
}

/// Whether the ends of a text show that no guess takes it for anything else. The writer asks this of every string.
#[inline(always)]
pub fn is_plainly_text(text: &[u8]) -> bool {
    let text @ &[first, .., last] = text.trim_ascii() else {
        return matches!(text, [letter] if letter.is_ascii_alphabetic());
    };
    let may_be_word = WORD_LENGTHS[usize::from(first)] >> text.len().min(63) & 1 == 1;
    let has_half_day = (last | 0x20 == b'm') & matches!(text[text.len() - 2] | 0x20, b'a' | b'p');
    let may_be_value = last.is_ascii_digit() | (last == b'-') | has_half_day;
    let start = text.first_chunk().map_or(0, |&start| u32::from_le_bytes(start) | 0x2020_2020);
    !(may_be_word | may_be_value | (start == u32::from_le_bytes(*b"tota")) | (start == u32::from_le_bytes(*b"sep=")))
}

/// By first byte, a bit for each length that a placeholder, a label or a number may have.
static WORD_LENGTHS: [u64; 256] = {
    let (mut lengths, mut byte, mut word) = ([0; 256], 0, 0);
    while byte < 256 {
        if matches!(byte as u8, b'0'..=b'9' | b'-' | b'+' | b'(' | b'<' | b'>' | 0x80..) {
            lengths[byte] = u64::MAX;
        }
        byte += 1;
    }
    while word < PLACEHOLDERS.len() + TOTALS.len() {
        // A label may end in a colon.
        let (text, bits) = if word < TOTALS.len() { (TOTALS[word], 3) } else { (PLACEHOLDERS[word - TOTALS.len()], 1) };
        lengths[text.as_bytes()[0] as usize] |= bits << text.len();
        lengths[text.as_bytes()[0].to_ascii_uppercase() as usize] |= bits << text.len();
        word += 1;
    }
    lengths
};

#[inline]
fn is_among(text: &[u8], words: &[&str]) -> bool {
    text.first().is_some_and(|&first| WORD_LENGTHS[usize::from(first)] >> text.len().min(63) & 1 == 1)
        && words.iter().any(|word| text.eq_ignore_ascii_case(word.as_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_test_lets_no_guess_through() {
        let others = ["Total due", "sum:", "Mar 4, 2024", "Mar 4, 2024 9:30 am", "1 234", "(5)", "5-", "１２"];
        for word in PLACEHOLDERS.iter().chain(&TOTALS).chain(&others) {
            for text in [word.to_string(), word.to_ascii_uppercase(), format!(" {word} ")] {
                assert_eq!(is_open_to_guesses(text.as_bytes()), text != "NONE", "{text}");
                assert!(!is_plainly_text(text.as_bytes()), "{text}");
            }
        }
    }
}
