//! The rows that a file holds but its record cannot.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use arrow::array::{ArrayRef, StringViewArray, UInt64Array};

use super::input::LineEnds;
use crate::data::Chunk;
use crate::error::Error;

pub const OR_SKIP: &str = "or drop such rows with `.skip_invalid_rows(true)`";

/// What becomes of the rows that do not fit the record.
#[derive(Clone, Copy, PartialEq)]
pub enum Invalid {
    Fail,
    Skip,
    /// They are the rows of the table, in place of those that fit.
    List,
}

impl Invalid {
    pub fn skipped_if(skips: bool) -> Self {
        if skips { Self::Skip } else { Self::Fail }
    }

    /// What a plan shows before the name of the table.
    pub fn prefix(self) -> &'static str {
        if self == Self::List { "invalid rows of " } else { "" }
    }
}

pub struct BadRow {
    /// In the window.
    pub span: Range<usize>,
    pub column: Option<String>,
    pub error: Error,
}

/// The leaves of [`InvalidRow`](crate::InvalidRow) for some rows, in the order of the file.
///
/// `known` is a position in the window that comes before them all, and its line.
pub fn invalid_rows(path: &Path, window: &[u8], known: (usize, u64), rows: &[BadRow]) -> Chunk {
    let (path, (mut counted, mut line)) = (path.display().to_string(), known);
    let lines = rows.iter().map(|BadRow { span, .. }| {
        line += LineEnds::FeedOrReturn.count(window, std::mem::replace(&mut counted, span.start)..span.start);
        line
    });
    let reason = |row: &BadRow| row.error.to_string().lines().next().map(str::to_owned);
    let text = |row: &BadRow| String::from_utf8_lossy(&window[row.span.clone()]);
    let leaves: [ArrayRef; 5] = [
        Arc::new(StringViewArray::from_iter_values(rows.iter().map(|_| &path))),
        Arc::new(UInt64Array::from_iter_values(lines)),
        Arc::new(StringViewArray::from_iter(rows.iter().map(|row| row.column.as_deref()))),
        Arc::new(StringViewArray::from_iter(rows.iter().map(reason))),
        Arc::new(StringViewArray::from_iter_values(rows.iter().map(text))),
    ];
    Chunk::from_arrays(leaves, rows.len())
}
