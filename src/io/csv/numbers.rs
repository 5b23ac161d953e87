//! Numbers with a decimal comma or with grouped digits, and how Rust would spell them.

use std::io::Write;

/// Longer than any number that a person groups or writes with a comma.
const MAX_NUMBER_BYTES: usize = 128;
/// Some locales write this in place of a hyphen.
pub const MINUS_SIGN: &str = "\u{2212}";
pub const GROUP_MARKS: [char; 7] = [',', '.', ' ', '\u{a0}', '\u{202f}', '\'', '’'];

/// What a number shows of its writer's decimal separator.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NumberForm {
    /// `12` or `1 200`.
    Whole,
    /// `1.5` or `1,200,000`.
    Point,
    /// `1,5` or `1.200,5`.
    Comma,
    /// `1.200` or `1,200`, with this mark.
    Ambiguous(char),
}

/// A number as Rust spells it.
pub struct Respelt {
    buffer: [u8; MAX_NUMBER_BYTES],
    len: usize,
}

impl NumberForm {
    /// `None` unless the text is a number in some locale.
    pub fn of(text: &[u8]) -> Option<Self> {
        if !matches!(text.first()?, b'0'..=b'9' | b'-' | b'+' | b'.' | b',') && !text.starts_with(MINUS_SIGN.as_bytes())
        {
            return None;
        }
        if text.iter().all(u8::is_ascii_digit) {
            return Some(Self::Whole);
        }
        let is_number = |decimal| Respelt::with_any_groups(text, decimal).is_some_and(|number| number.is_valid());
        match (text.contains(&b'.'), text.contains(&b',')) {
            (false, false) => is_number('.').then_some(Self::Whole),
            (has_point, _) => match (is_number('.'), is_number(',')) {
                (true, true) => Some(Self::Ambiguous(if has_point { '.' } else { ',' })),
                (true, false) => Some(Self::Point),
                (false, is_comma) => is_comma.then_some(Self::Comma),
            },
        }
    }
}

impl Respelt {
    /// NumberRange must be grouped properly, so `1,5` is never 15.
    pub fn new(text: &[u8], decimal: char, thousands: Option<char>) -> Option<Self> {
        let (text, mut buffer) = (std::str::from_utf8(text).ok()?, [0; MAX_NUMBER_BYTES]);
        let mut out = &mut buffer[..];
        // Spreadsheets group with a space that does not break.
        let is_grouping =
            |mark| Some(mark) == thousands || thousands == Some(' ') && matches!(mark, '\u{a0}' | '\u{202f}');
        let text = text.strip_prefix(MINUS_SIGN).inspect(|_| drop(out.write_all(b"-"))).unwrap_or(text);
        let (whole, fraction) = text.split_once(decimal).map_or((text, None), |(a, b)| (a, Some(b)));
        let mut groups = whole.split(is_grouping).enumerate().peekable();
        while let Some((position, group)) = groups.next() {
            let digits = if position == 0 { group.trim_start_matches(['+', '-']) } else { group };
            let is_number = digits.bytes().all(|byte| byte.is_ascii_digit());
            let fits = match (position, groups.peek()) {
                (0, None) => !group.contains('.'),
                (0, Some(_)) => is_number && matches!(digits.as_bytes(), [b'1'..=b'9', ..]) && digits.len() <= 3,
                // India puts all but the last three digits in pairs.
                (_, Some(_)) => is_number && (digits.len() == 3 || digits.len() == 2 && thousands == Some(',')),
                (_, None) => is_number && digits.len() == 3,
            };
            fits.then(|| out.write_all(group.as_bytes()))?.ok()?;
        }
        if let Some(fraction) = fraction {
            out.write_all(b".").and_then(|()| out.write_all(fraction.as_bytes())).ok()?;
        }
        let len = MAX_NUMBER_BYTES - out.len();
        Some(Self { buffer, len })
    }

    pub fn with_any_groups(text: &[u8], decimal: char) -> Option<Self> {
        Self::new(text, decimal, group_mark(text, decimal))
    }

    pub fn text(&self) -> &[u8] {
        &self.buffer[..self.len]
    }

    pub fn is_valid(&self) -> bool {
        self.text().iter().any(u8::is_ascii_digit) && fast_float2::parse::<f64, _>(self.text()).is_ok()
    }
}

/// The first mark in a number that may group its digits.
pub fn group_mark(text: &[u8], decimal: char) -> Option<char> {
    std::str::from_utf8(text).ok()?.chars().find(|mark| *mark != decimal && GROUP_MARKS.contains(mark))
}

/// Whether Rust reads a fraction where German has thousands, as in `1.200`.
#[inline(always)]
pub fn may_be_grouped(text: &[u8]) -> bool {
    let [whole @ .., b'.', b'0'..=b'9', b'0'..=b'9', b'0'..=b'9'] = text else { return false };
    matches!(whole, [b'-' | b'+', b'1'..=b'9', rest @ ..] | [b'1'..=b'9', rest @ ..] if rest.len() < 3)
}
