//! The first rows of a file's body, which show the habits of its writer.

use std::ops::ControlFlow::{Break, Continue};

use super::syntax::Syntax;
use super::top::Top;
use crate::io::text::input::GLANCE_BYTES;

#[derive(Default)]
pub struct Sample {
    /// Of the rows that are not blank.
    pub widths: Vec<usize>,
    /// The most fields that a row has, up to the last with a value.
    pub filled_width: usize,
    pub has_bare_field: bool,
    pub has_quoted_number: bool,
    pub rows: usize,
    pub bytes: usize,
}

impl Sample {
    pub fn take(top: &mut Top, start: u64, syntax: &Syntax) -> Self {
        let mut sample = Self::default();
        // A fault is left for the scan, which first passes on the rows before it.
        let _ = top.rows(start, syntax, |row| {
            sample.widths.extend((!row.text().is_empty()).then_some(row.width()));
            sample.filled_width = sample.filled_width.max(row.filled_width());
            for inside in row.quoted().filter(|_| !row.text().is_empty()) {
                sample.has_bare_field |= inside.is_none();
                sample.has_quoted_number =
                    sample.has_quoted_number || inside.is_some_and(|text| is_number(text, syntax));
            }
            (sample.rows, sample.bytes) = (sample.rows + 1, (row.place.end - start) as usize);
            if sample.bytes < GLANCE_BYTES / 2 || sample.widths.len() < 3 && sample.rows < GLANCE_BYTES {
                Continue(())
            } else {
                Break(())
            }
        });
        sample
    }

    /// Among the widths from `least` on. It is the lower median, so a wider row must be in the majority.
    pub fn usual_width(&self, least: usize) -> Option<usize> {
        let mut widths = Vec::from_iter(self.widths.iter().copied().filter(|&width| width >= least));
        let middle = widths.len().checked_sub(1)? / 2;
        Some(*widths.select_nth_unstable(middle).1)
    }
}

/// One that holds a delimiter needs its quotes, and so proves nothing.
fn is_number(text: &[u8], syntax: &Syntax) -> bool {
    let delimits =
        |byte| syntax.field_delimiter.contains(byte) || syntax.row_delimiter.iter().any(|row| row.contains(byte));
    fast_float2::parse::<f64, _>(text).is_ok() && !text.iter().any(delimits)
}
