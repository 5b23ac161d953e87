//! Ranges of the items of lists or the characters of strings, whose bounds may differ from row to row.

use std::ops::Range;

use arrow::array::{Array, ArrayRef};
use arrow::buffer::NullBuffer;

use super::elementwise::{broadcast_len, broadcast_nulls, value_at};
use crate::data::values;

/// Two operands of `i64`. A negative position counts from the end.
pub struct Span<'a> {
    bounds: [&'a ArrayRef; 2],
    starts: &'a [i64],
    ends: &'a [i64],
    includes_end: bool,
}

impl<'a> Span<'a> {
    pub fn new(start: &'a ArrayRef, end: &'a ArrayRef, includes_end: bool) -> Self {
        Self { bounds: [start, end], starts: values(start), ends: values(end), includes_end }
    }

    /// The rows that the bounds stand for.
    pub fn rows(&self) -> usize {
        broadcast_len(self.bounds[0].len(), self.bounds[1].len())
    }

    /// Those of `rows` that have both bounds.
    pub fn nulls(&self, rows: usize) -> Option<NullBuffer> {
        let [start, end] = self.bounds.map(|bound| broadcast_nulls(bound, rows));
        NullBuffer::union(start.as_ref(), end.as_ref())
    }

    /// A row's range, as far as it lies within `len` positions.
    #[inline]
    pub fn within(&self, row: usize, len: usize) -> Range<usize> {
        let start = from_start(value_at(self.starts, row), len).clamp(0, len as i64);
        let end = from_start(value_at(self.ends, row), len).saturating_add(self.includes_end.into());
        start as usize..end.clamp(start, len as i64) as usize
    }
}

/// A position among `len`, of which -1 is the last.
#[inline]
pub fn from_start(position: i64, len: usize) -> i64 {
    if position < 0 { position + len as i64 } else { position }
}
