//! Checks JSON and finds the places of its values, without building anything.
//!
//! Beyond RFC 8259 it takes `NaN`, `Infinity` and `-Infinity`, which Python and DuckDB write. It does not check UTF-8.

use std::fmt;
use std::ops::Range;

const ONES: u64 = u64::from_le_bytes([1; 8]);
const HIGH_BITS: u64 = ONES * 0x80;

/// The place of a value in a text of less than 4 GiB. The default is that of no value.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    #[inline(always)]
    pub fn new(range: Range<usize>) -> Self {
        Self { start: range.start as u32, end: range.end as u32 }
    }

    #[inline(always)]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.start >= self.end
    }

    /// Whether there is a value, and it is not `null`.
    #[inline(always)]
    pub fn has_value(self, text: &[u8]) -> bool {
        !self.is_empty() && text[self.start as usize] != b'n'
    }
}

/// What should have stood where a scanner has stopped.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Expected {
    Value,
    Digit,
    Key,
    Utf8Key,
    Colon,
    CommaOrBrace,
    CommaOrBracket,
    ClosingQuote,
    Escape,
    LineEnd,
}

pub type Scanned<T = ()> = Result<T, Expected>;

impl fmt::Display for Expected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Value => "a JSON value",
            Self::Digit => "a digit",
            Self::Key => "a key in double quotes",
            Self::Utf8Key => "a key in UTF-8",
            Self::Colon => "`:`",
            Self::CommaOrBrace => "`,` or `}`",
            Self::CommaOrBracket => "`,` or `]`",
            Self::ClosingQuote => "a closing quote",
            Self::Escape => r"an escape such as `\n`, `\\` or `\u00e9`",
            Self::LineEnd => "the end of the line",
        })
    }
}

/// A key and its colon, in the form that is quickest to compare.
pub struct KnownKey {
    text: Vec<u8>,
    /// The first 16 bytes.
    head: u128,
    mask: u128,
}

impl KnownKey {
    pub fn new(name: &str) -> Self {
        let mut text = Vec::new();
        super::write_string(name.as_bytes(), &mut text);
        text.push(b':');
        let head = text.iter().take(16).rev().fold(0, |head, &byte| head << 8 | u128::from(byte));
        Self { head, mask: u128::MAX >> (8 * 16_usize.saturating_sub(text.len())), text }
    }
}

#[derive(Clone)]
pub struct Scanner<'a> {
    pub text: &'a [u8],
    pub at: usize,
    /// Whether a line break ends the text, or else is white space.
    is_one_line: bool,
    /// What closes each object and array that is being skipped. With no recursion, any depth will do.
    closers: Vec<u8>,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { text, at: 0, is_one_line: false, closers: Vec::new() }
    }

    pub fn on_one_line(self, is_one_line: bool) -> Self {
        Self { is_one_line, ..self }
    }

    /// Passes white space and gives the next byte, or 0 at the end.
    #[inline(always)]
    pub fn peek(&mut self) -> u8 {
        loop {
            match self.byte() {
                byte @ b'!'.. => return byte,
                b' ' | b'\t' => self.at += 1,
                b'\n' | b'\r' if !self.is_one_line => self.at += 1,
                other => return other,
            }
        }
    }

    /// Whether nothing but white space is left.
    pub fn is_at_end(&mut self) -> bool {
        self.peek() == 0 && self.at == self.text.len()
    }

    /// Passes one value of any kind.
    #[inline(always)]
    pub fn value(&mut self) -> Scanned<Span> {
        let (first, start) = (self.peek(), self.at);
        if matches!(first, b'{' | b'[') { self.container() } else { self.scalar(first) }?;
        Ok(Span::new(start..self.at))
    }

    /// Passes the object or array that [`peek`](Self::peek) has shown. `visit` must pass each member or item.
    #[inline(always)]
    pub fn each(&mut self, mut visit: impl FnMut(&mut Self) -> Scanned) -> Scanned {
        let closer = self.open();
        let mut is_closed = self.take(closer);
        while !is_closed {
            visit(self)?;
            is_closed = self.close(closer)?;
        }
        Ok(())
    }

    /// Passes a key and its colon. The span has the quotes.
    #[inline]
    pub fn key(&mut self) -> Scanned<Span> {
        let start = (self.peek() == b'"').then_some(self.at).ok_or(Expected::Key)?;
        let key = self.string().map(|()| Span::new(start..self.at))?;
        self.take(b':').then_some(key).ok_or(Expected::Colon)
    }

    /// Passes this key and its colon, if they come next and are spelt as usual.
    #[inline(always)]
    pub fn take_key(&mut self, key: &KnownKey) -> bool {
        self.peek();
        let rest = &self.text[self.at..];
        let is_next = rest.first_chunk().is_some_and(|&head| u128::from_le_bytes(head) & key.mask == key.head)
            && (key.text.len() <= 16 || rest.starts_with(&key.text));
        if is_next {
            self.at += key.text.len();
        }
        is_next
    }

    #[inline(always)]
    fn byte(&self) -> u8 {
        self.text.get(self.at).copied().unwrap_or(0)
    }

    /// The next eight bytes, with zeros after the end.
    #[inline(always)]
    fn word(&self) -> u64 {
        match self.text[self.at..].first_chunk() {
            Some(&bytes) => u64::from_le_bytes(bytes),
            None => self.text[self.at..].iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
        }
    }

    #[inline(always)]
    fn take(&mut self, byte: u8) -> bool {
        let is_next = self.peek() == byte;
        self.at += usize::from(is_next);
        is_next
    }

    /// Passes a `{` or `[`, and gives its counterpart.
    #[inline(always)]
    fn open(&mut self) -> u8 {
        let closer = if self.byte() == b'{' { b'}' } else { b']' };
        self.at += 1;
        closer
    }

    /// Passes what follows a member or an item, and tells whether that was the last.
    #[inline(always)]
    fn close(&mut self, closer: u8) -> Scanned<bool> {
        let next = self.peek();
        if next != b',' && next != closer {
            return Err(if closer == b'}' { Expected::CommaOrBrace } else { Expected::CommaOrBracket });
        }
        self.at += 1;
        Ok(next == closer)
    }

    fn container(&mut self) -> Scanned {
        self.closers.clear();
        loop {
            let first = self.peek();
            let mut has_ended = if matches!(first, b'{' | b'[') {
                let closer = self.open();
                let is_empty = self.take(closer);
                self.closers.extend((!is_empty).then_some(closer));
                is_empty
            } else {
                self.scalar(first).map(|()| true)?
            };
            while has_ended {
                let Some(&closer) = self.closers.last() else { return Ok(()) };
                has_ended = self.close(closer)?;
                self.closers.pop_if(|_| has_ended);
            }
            if self.closers.last() == Some(&b'}') {
                self.key()?;
            }
        }
    }

    #[inline(always)]
    fn scalar(&mut self, first: u8) -> Scanned {
        match first {
            b'"' => self.string(),
            b'0'..=b'9' => self.unsigned(),
            b'-' => {
                self.at += 1;
                if self.byte() == b'I' { self.keyword(b"Infinity") } else { self.unsigned() }
            }
            b'n' => self.keyword(b"null"),
            b't' => self.keyword(b"true"),
            b'f' => self.keyword(b"false"),
            b'N' => self.keyword(b"NaN"),
            _ => self.keyword(b"Infinity"),
        }
    }

    #[inline(always)]
    fn keyword(&mut self, word: &[u8]) -> Scanned {
        self.text[self.at..].starts_with(word).then(|| self.at += word.len()).ok_or(Expected::Value)
    }

    #[inline(always)]
    fn unsigned(&mut self) -> Scanned {
        if self.byte() == b'0' {
            self.at += 1;
        } else {
            self.digits()?;
        }
        if self.byte() == b'.' {
            self.at += 1;
            self.digits()?;
        }
        if matches!(self.byte(), b'e' | b'E') {
            self.at += 1;
            self.at += usize::from(matches!(self.byte(), b'+' | b'-'));
            self.digits()?;
        }
        Ok(())
    }

    #[inline(always)]
    fn digits(&mut self) -> Scanned {
        let start = self.at;
        loop {
            let digits = self.word() ^ (ONES * u64::from(b'0'));
            let others = (digits | digits.wrapping_add(ONES * (0x80 - 10))) & HIGH_BITS;
            self.at += others.trailing_zeros() as usize / 8;
            if others != 0 {
                return (self.at > start).then_some(()).ok_or(Expected::Digit);
            }
        }
    }

    #[inline(always)]
    fn string(&mut self) -> Scanned {
        self.at += 1;
        loop {
            let word = self.word();
            // Borrows can mark further bytes, but never one before the first.
            let below = |word: u64, limit: u8| word.wrapping_sub(ONES * u64::from(limit)) & !word;
            let equal = |byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
            let special = (equal(b'"') | equal(b'\\') | below(word, b' ')) & HIGH_BITS;
            if special == 0 {
                self.at += 8;
                continue;
            }
            self.at += special.trailing_zeros() as usize / 8;
            if self.byte() == b'"' {
                self.at += 1;
                return Ok(());
            }
            self.escape()?;
        }
    }

    fn escape(&mut self) -> Scanned {
        self.at += match &self.text[self.at..] {
            [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => 2,
            [b'\\', b'u', a, b, c, d, ..] if [a, b, c, d].into_iter().all(u8::is_ascii_hexdigit) => 6,
            [b'\\', ..] => return Err(Expected::Escape),
            _ => return Err(Expected::ClosingQuote),
        };
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takes_just_what_serde_json_takes() {
        let sample =
            br#" {"a": [0, -12.5e+3, 1234567890123, true, null, {}, [[]]], "b\n\u00e9": {"c": "long enough"}}"#;
        let (mut random, mut valid) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..20_000 {
            let mut text = sample.to_vec();
            for _ in 0..random.usize(1..3) {
                let (at, byte) = (random.usize(..text.len()), random.choice(*b"{}[]\",:\\ \n\0-.e01u").unwrap());
                text.splice(at..at + random.usize(..2), random.bool().then_some(byte));
            }
            let mut scanner = Scanner::new(&text);
            let is_valid = scanner.value().is_ok() && scanner.is_at_end();
            let stock = serde_json::from_slice::<serde::de::IgnoredAny>(&text);
            assert_eq!(is_valid, stock.is_ok(), "{}", text.escape_ascii());
            valid += usize::from(is_valid);
        }
        assert!(valid > 5000, "{valid}");
    }
}
