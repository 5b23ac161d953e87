//! Finds the records and fields of a window that begins at a record.
//!
//! Dialects with one-byte delimiters and no comments, escapes or padding go 64 bytes at a time. The others go token by token, which is also
//! the twin that tests compare the fast way with.

use std::ops::Range;

use super::masks::{BLOCK, Quoting, matching, set_bits};
use super::syntax::{State, Syntax};
use crate::data::PoolVec;
use crate::io::text::input::{MAX_RECORD_BYTES, PADDING};
use crate::io::text::window::Window;

/// A whole record in the window. A blank line is one with a single empty field.
#[derive(Clone, Copy)]
pub struct Record {
    /// Its first entry in [`Index::bounds`].
    first: u32,
    pub fields: u32,
}

#[derive(Default)]
pub struct Index {
    /// For each record, where each field starts, and where one more would.
    bounds: PoolVec<u32>,
    /// The bytes between a field's end and the next bound.
    gap: usize,
    pub records: Vec<Record>,
    /// The rising positions of bytes that follow a closing quote and are not a delimiter.
    pub flaws: Vec<usize>,
    pub has_doubled_quotes: bool,
    /// Where the first record that is not whole starts.
    pub consumed: usize,
    /// The quote that is still open at the end of the window.
    pub open_quote: Option<usize>,
}

impl Index {
    /// For a text that is one field, whatever it holds.
    pub fn of_field(len: usize) -> Self {
        let bounds = PoolVec::from_exact([0, len as u32].into_iter());
        Self { bounds, records: vec![Record { first: 0, fields: 1 }], ..Self::default() }
    }

    pub fn fill(&mut self, syntax: &Syntax, window: &Window) {
        // The fast way makes room for a field at every byte.
        let is_long = window.bytes().len() > MAX_RECORD_BYTES;
        match (&syntax.field_delimiter[..], &syntax.row_delimiter, &syntax.comment_prefix) {
            (&[delimiter], None, None) if syntax.escape.is_none() && !syntax.trims && !is_long => {
                self.fill_by_masks(delimiter, syntax, window)
            }
            _ => self.fill_by_tokens(syntax, window),
        }
    }

    /// A field of a record that has it, with its quotes.
    #[inline(always)]
    pub fn field(&self, record: Record, field: usize) -> Range<usize> {
        let bounds = &self.bounds[record.first as usize + field..][..2];
        bounds[0] as usize..bounds[1] as usize - self.gap
    }

    /// A record, without its row delimiter.
    #[inline]
    pub fn span(&self, record: Record) -> Range<usize> {
        let first = record.first as usize;
        self.bounds[first] as usize..self.bounds[first + record.fields as usize] as usize - self.gap
    }

    /// The first of [`flaws`](Self::flaws) in a record.
    #[inline]
    pub fn flaw(&self, record: Record) -> Option<usize> {
        if self.flaws.is_empty() {
            return None;
        }
        let span = self.span(record);
        self.flaws.get(self.flaws.partition_point(|&flaw| flaw < span.start)).copied().filter(|&flaw| flaw < span.end)
    }

    pub fn fill_by_tokens(&mut self, syntax: &Syntax, window: &Window) {
        let (bytes, limit) = (window.bytes(), self.begin(syntax, window));
        let (mut at, mut state, mut first) = (0, State::RecordStart, 0);
        while at < limit {
            let (next, next_state) = syntax.step(bytes, at, limit, state);
            match (state, next_state) {
                (_, State::FieldStart) => self.bounds.push(next as u32),
                (_, State::RecordStart) => {
                    if state != State::Comment {
                        self.end_record(first, at);
                    }
                    (first, self.consumed) = (self.bounds.len(), next);
                    self.bounds.push(next as u32);
                }
                (State::AfterQuote, State::Quoted) => self.has_doubled_quotes = true,
                (State::AfterQuote | State::Trailing, State::Unquoted) => self.flaws.push(at),
                _ => {}
            }
            (at, state) = (next, next_state);
        }
        if state == State::Comment && window.ends_file() {
            self.consumed = bytes.len();
        }
        self.finish(window, first, state == State::Quoted);
    }

    fn fill_by_masks(&mut self, delimiter: u8, syntax: &Syntax, window: &Window) {
        const { assert!(PADDING >= BLOCK) };
        let (bytes, limit) = (window.bytes(), self.begin(syntax, window));
        self.bounds.resize_scratch(1 + limit + BLOCK);
        let (bounds, mut count) = (&mut self.bounds[..], 1);
        let (mut quoting, mut first, mut consumed) = (Quoting::at_record_start(), 0, 0);
        for (start, block) in (0..limit).step_by(BLOCK).zip(window.padded().as_chunks().0) {
            let in_window = u64::MAX >> BLOCK.saturating_sub(limit - start);
            let line_breaks = matching(block, [b'\n', b'\r']);
            let delimiters = (matching(block, [delimiter]) | line_breaks) & in_window;
            let quotes = syntax.quote.map_or(0, |quote| matching(block, [quote]) & in_window);
            let (inside, flaws) = quoting.next(quotes, delimiters);
            set_bits(flaws & in_window).for_each(|bit| self.flaws.push(start + bit));

            let ends = delimiters & !inside;
            for bit in set_bits(ends & line_breaks) {
                let (at, last) = (start + bit, count + (ends & ((1 << bit) - 1)).count_ones() as usize);
                // The LF of a CRLF ends nothing, but its bound is where the next record starts.
                if at >= consumed {
                    self.records.push(Record { first: first as u32, fields: (last - first) as u32 });
                    consumed = at + 1 + usize::from(bytes[at..].starts_with(b"\r\n"));
                }
                first = last;
            }
            count += write_positions(ends, start as u32 + 1, &mut bounds[count..count + BLOCK]);
        }
        self.bounds.truncate(count);
        (self.consumed, self.has_doubled_quotes) = (consumed, quoting.has_doubled_quotes);
        self.finish(window, first, quoting.is_inside());
    }

    /// Returns the position before which a token can be told for sure.
    fn begin(&mut self, syntax: &Syntax, window: &Window) -> usize {
        self.bounds.clear();
        self.bounds.push(0);
        self.records.clear();
        self.flaws.clear();
        (self.gap, self.consumed, self.has_doubled_quotes) = (syntax.field_delimiter.len(), 0, false);
        window.bytes().len().saturating_sub(if window.ends_file() { 0 } else { syntax.lookahead() })
    }

    fn finish(&mut self, window: &Window, first: usize, is_inside_quotes: bool) {
        self.open_quote = self.bounds.last().filter(|_| is_inside_quotes).map(|&start| start as usize);
        let len = window.bytes().len();
        if window.ends_file() && !is_inside_quotes && self.consumed < len {
            self.end_record(first, len);
            self.consumed = len;
        }
    }

    fn end_record(&mut self, first: usize, end: usize) {
        self.records.push(Record { first: first as u32, fields: (self.bounds.len() - first) as u32 });
        self.bounds.push((end + self.gap) as u32);
    }
}

/// Writes `base` plus the position of each set bit, and returns their number.
///
/// It writes in fixed groups and so too much, because a loop that stops at the last bit is mispredicted in every block.
#[inline(always)]
fn write_positions(mut mask: u64, base: u32, out: &mut [u32]) -> usize {
    let count = mask.count_ones() as usize;
    for group in out.chunks_mut(16) {
        for slot in group {
            *slot = base + mask.trailing_zeros();
            mask &= mask.wrapping_sub(1);
        }
        if mask == 0 {
            break;
        }
    }
    count
}
