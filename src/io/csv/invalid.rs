//! The rows that a file holds but its record cannot, as the rows of a second table.

use std::sync::Arc;

use arrow::array::{ArrayRef, StringViewArray, UInt64Array};

use super::rows::{Fault, Indexed};
use crate::data::Chunk;
use crate::io::text::input::LineEnds;

/// The leaves of [`InvalidRow`](crate::InvalidRow) for some faults, in the order of the file. The window starts at `line`.
pub fn invalid_rows(indexed: &Indexed, faults: &[Fault], mut line: u64) -> Chunk {
    let Indexed { file, window, index, reading, .. } = indexed;
    let mut counted = 0;
    let lines = faults.iter().map(|fault| {
        let start = index.span(fault.record).start;
        line += LineEnds::FeedOrReturn.count(window.bytes(), std::mem::replace(&mut counted, start)..start);
        line
    });
    let path = file.text.stored.path.display().to_string();
    let column = |fault: &Fault| fault.column().map(|column| reading.layout.columns[column].name());
    let reason = |fault: &Fault| indexed.explain(fault).0.to_string().lines().next().map(str::to_owned);
    let text = |fault: &Fault| String::from_utf8_lossy(&window.bytes()[index.span(fault.record)]);
    let leaves: [ArrayRef; 5] = [
        Arc::new(StringViewArray::from_iter_values(faults.iter().map(|_| &path))),
        Arc::new(UInt64Array::from_iter_values(lines)),
        Arc::new(StringViewArray::from_iter(faults.iter().map(column))),
        Arc::new(StringViewArray::from_iter(faults.iter().map(reason))),
        Arc::new(StringViewArray::from_iter_values(faults.iter().map(text))),
    ];
    Chunk::from_arrays(leaves, faults.len())
}
