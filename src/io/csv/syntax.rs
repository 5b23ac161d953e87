//! The grammar of a CSV dialect, as a state machine that accepts any bytes.
//!
//! A quote opens a field only as its first byte, so the one in `5" nail` is text. Text after a closing quote makes its
//! row invalid, but the machine reads on as in an unquoted field, so that the next row is still found.

use crate::error::{Error, Result};

#[derive(Clone)]
pub struct Syntax {
    pub field_delimiter: Vec<u8>,
    /// `None` for any of LF, CRLF and CR.
    pub row_delimiter: Option<Vec<u8>>,
    pub quote: Option<u8>,
    pub comment_prefix: Option<Vec<u8>>,
    pub escape: Option<u8>,
    /// Whether spaces and tabs around a field, outside its quotes, are no part of it.
    pub trims: bool,
    /// Whether `""` is how the file spells a missing string.
    pub quotes_nulls: bool,
    /// By byte, whether it is the escape or a delimiter starts with it.
    may_delimit: [bool; 256],
}

/// Where the machine is between two tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    RecordStart,
    FieldStart,
    Unquoted,
    Comment,
    Quoted,
    /// After a quote that either closes the field or is the first of a pair.
    AfterQuote,
    /// In the padding at the start of a field, which a quote may follow.
    Leading,
    /// In the padding after a closing quote.
    Trailing,
}

impl Syntax {
    pub fn new(field: &str, row: &str, quote: Option<char>, comment_prefix: Option<&str>) -> Result<Self> {
        let is_any_line_break = matches!(row, "\n" | "\r\n");
        check(field, row, is_any_line_break, quote, comment_prefix)?;
        let row_starts = if is_any_line_break { b"\n\r" } else { &row.as_bytes()[..1] };
        Ok(Self {
            field_delimiter: field.into(),
            row_delimiter: (!is_any_line_break).then(|| row.into()),
            quote: quote.map(|quote| quote as u8),
            comment_prefix: comment_prefix.map(Into::into),
            escape: None,
            trims: false,
            quotes_nulls: false,
            may_delimit: std::array::from_fn(|byte| {
                field.as_bytes()[0] == byte as u8 || row_starts.contains(&(byte as u8))
            }),
        })
    }

    /// An escape that is the quote changes nothing, since a doubled quote is always one.
    pub fn with_escape(mut self, escape: Option<char>) -> Result<Self> {
        let Some(escape) = escape.filter(|&escape| Some(escape) != self.quote.map(char::from)) else { return Ok(self) };
        if !escape.is_ascii_punctuation() || self.may_delimit[escape as usize] {
            let message = format!("expected an `escape` that is ASCII punctuation and no delimiter, found {escape:?}");
            return Err(Error::plan(message).at("CSV options").with_help("choose another `escape`, such as '\\\\'"));
        }
        (self.escape, self.may_delimit[escape as usize]) = (Some(escape as u8), true);
        Ok(self)
    }

    /// The same delimiters, with no regard for quotes, escapes and comments.
    pub fn of_lines(&self) -> Self {
        Self { quote: None, comment_prefix: None, escape: None, ..self.clone() }
    }

    /// The states that can occur. Each stands at the position of its discriminant.
    pub fn states(&self) -> &'static [State] {
        use State::*;
        let all = &[RecordStart, FieldStart, Unquoted, Comment, Quoted, AfterQuote, Leading, Trailing];
        match (self.quote, self.trims) {
            (None, _) => &all[..Quoted as usize],
            (Some(_), false) => &all[..Leading as usize],
            (Some(_), true) => all,
        }
    }

    /// The most bytes that a token has after its first.
    pub fn lookahead(&self) -> usize {
        let row = self.row_delimiter.as_ref().map_or("\r\n".len(), Vec::len);
        let escaped = if self.escape.is_some() { 2 } else { 0 };
        row.max(escaped).max(self.field_delimiter.len()).max(self.comment_prefix.as_ref().map_or(0, Vec::len)) - 1
    }

    /// Takes the token at `at`, and returns the position and the state after it.
    ///
    /// A run of text stops at `limit`, but a delimiter may reach past it. So `bytes` must end where the file does, or
    /// have [`lookahead`](Self::lookahead) bytes after `limit`.
    #[inline]
    pub fn step(&self, bytes: &[u8], at: usize, limit: usize, state: State) -> (usize, State) {
        let rest = &bytes[at..];
        if state == State::Quoted {
            let special = self.quote.and_then(|quote| self.find_special(quote, &bytes[at..limit]));
            return match special.map(|special| at + special) {
                None => (limit, State::Quoted),
                Some(at) if Some(bytes[at]) == self.quote => (at + 1, State::AfterQuote),
                Some(at) => (bytes.len().min(at + 2), State::Quoted),
            };
        }
        let may_delimit = self.may_delimit[usize::from(rest[0])];
        if may_delimit && let Some(len) = self.row_delimiter_len(rest) {
            return (at + len, State::RecordStart);
        }
        if state == State::RecordStart
            && let Some(prefix) = self.comment_prefix.as_ref().filter(|prefix| starts_with(rest, prefix))
        {
            return (at + prefix.len(), State::Comment);
        }
        if may_delimit && state != State::Comment && starts_with(rest, &self.field_delimiter) {
            return (at + self.field_delimiter.len(), State::FieldStart);
        }
        if Some(rest[0]) == self.escape && state != State::Comment {
            return (bytes.len().min(at + 2), State::Unquoted);
        }
        if self.quote.is_some() && !matches!(state, State::Unquoted | State::Comment) {
            if Some(rest[0]) == self.quote && state != State::Trailing {
                return (at + 1, State::Quoted);
            }
            if self.trims && is_padding(&rest[0]) {
                let is_closed = matches!(state, State::AfterQuote | State::Trailing);
                return (at + 1, if is_closed { State::Trailing } else { State::Leading });
            }
        }
        let text = bytes[at + 1..limit].iter().take_while(|&&byte| !self.may_delimit[usize::from(byte)]).count();
        (at + 1 + text, if state == State::Comment { state } else { State::Unquoted })
    }

    /// Takes every token that starts before `limit`.
    pub fn skip(&self, bytes: &[u8], mut at: usize, limit: usize, mut state: State) -> (usize, State) {
        while at < limit {
            if state == State::RecordStart && self.row_delimiter.is_none() && self.escape.is_none() {
                // Up to the next quote, every line break ends a record.
                let quote = self.quote.and_then(|quote| memchr::memchr(quote, &bytes[at..limit]));
                let plain = &bytes[at..quote.map_or(limit, |quote| at + quote)];
                at += memchr::memrchr2(b'\n', b'\r', plain).unwrap_or(0);
            }
            (at, state) = self.step(bytes, at, limit, state);
        }
        (at, state)
    }

    /// The text of a field, with any quotes inside it still doubled, if the field is quoted.
    #[inline]
    pub fn inside_quotes<'a>(&self, field: &'a [u8]) -> Option<&'a [u8]> {
        match field {
            [first, inside @ .., _] if Some(*first) == self.quote => Some(inside),
            _ => None,
        }
    }

    /// A field without its quotes and any spaces, as every type but a string reads it.
    #[inline]
    pub fn bare<'a>(&self, field: &'a [u8]) -> &'a [u8] {
        let field = self.trimmed(field);
        self.inside_quotes(field).unwrap_or(field).trim_ascii()
    }

    /// Whether a field holds nothing but spaces, or quotes around nothing.
    #[inline]
    pub fn is_empty(&self, field: &[u8]) -> bool {
        field.iter().all(is_padding) || self.inside_quotes(self.trimmed(field)).is_some_and(<[u8]>::is_empty)
    }

    /// Appends the text that a field stands for, and returns whether it was quoted.
    pub fn unquote(&self, field: &[u8], out: &mut Vec<u8>) -> bool {
        let field = self.trimmed(field);
        let inside = self.inside_quotes(field);
        let (mut rest, marker) = inside.map_or((field, self.escape), |inside| (inside, self.quote));
        while let Some(at) = marker.and_then(|marker| self.find_special(marker, rest)) {
            let Some(&next) = rest.get(at + 1) else { break };
            // Before a byte that needs none an escape is text, as in `C:\temp`.
            let is_text = Some(next) != self.quote && !self.may_delimit[usize::from(next)];
            out.extend_from_slice(&rest[..at + usize::from(is_text)]);
            out.push(next);
            rest = &rest[at + 2..];
        }
        out.extend_from_slice(rest);
        inside.is_some()
    }

    #[inline]
    pub fn trimmed<'a>(&self, field: &'a [u8]) -> &'a [u8] {
        if !self.trims {
            return field;
        }
        let end = field.iter().rposition(|byte| !is_padding(byte)).map_or(0, |last| last + 1);
        &field[field[..end].iter().take_while(|byte| is_padding(byte)).count()..end]
    }

    /// The first `marker` or escape.
    #[inline]
    fn find_special(&self, marker: u8, text: &[u8]) -> Option<usize> {
        memchr::memchr2(marker, self.escape.unwrap_or(marker), text)
    }

    #[inline]
    fn row_delimiter_len(&self, rest: &[u8]) -> Option<usize> {
        match (&self.row_delimiter, rest) {
            (Some(delimiter), _) => starts_with(rest, delimiter).then_some(delimiter.len()),
            (None, [b'\r', b'\n', ..]) => Some(2),
            (None, [b'\r' | b'\n', ..]) => Some(1),
            (None, _) => None,
        }
    }
}

#[inline]
fn is_padding(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

/// Faster than the slice's own method, which calls `memcmp`, for the byte or two that a token has.
#[inline]
fn starts_with(bytes: &[u8], token: &[u8]) -> bool {
    bytes.len() >= token.len() && bytes.iter().zip(token).all(|(a, b)| a == b)
}

fn check(field: &str, row: &str, is_any_line_break: bool, quote: Option<char>, comment: Option<&str>) -> Result<()> {
    let refuse = |message: String, help: &str| Err(Error::plan(message).at("CSV options").with_help(help));
    if let Some(quote) = quote.filter(|quote| !quote.is_ascii() || matches!(quote, '\r' | '\n')) {
        return refuse(format!("expected an ASCII quote that is no line break, found {quote:?}"), "change `quote`");
    }
    let has_line_break = |text: &str| text.contains(['\r', '\n']);
    for (option, text) in [("row_delimiter", Some(row)), ("field_delimiter", Some(field)), ("comment_prefix", comment)]
    {
        let Some(text) = text else { continue };
        let fault = if text.is_empty() {
            "is empty"
        } else if quote.is_some_and(|quote| text.contains(quote)) {
            "contains the quote"
        } else if option != "row_delimiter" && (text.starts_with(row) || is_any_line_break && has_line_break(text)) {
            "would end the row"
        } else {
            continue;
        };
        return refuse(format!("`{option}` {text:?} {fault}"), &format!("choose another `{option}`"));
    }
    // A row may end in a field delimiter and a line break. Any other ending could also be the start of more fields.
    if row.strip_prefix(field).is_some_and(|rest| has_line_break(field) || !matches!(rest, "\n" | "\r\n")) {
        let message = format!("`row_delimiter` {row:?} starts with `field_delimiter` {field:?}");
        return refuse(message, "choose delimiters that start differently");
    }
    Ok(())
}
