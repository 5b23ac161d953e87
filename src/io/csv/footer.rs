//! The end of a file: the lines that the user skips, and the total row that would otherwise count everything twice.

use std::collections::VecDeque;
use std::ops::ControlFlow::{Break, Continue};

use super::file::CsvFile;
use super::kinds::is_total_label;
use super::reading::Reading;
use super::syntax::Syntax;
use super::top::Top;
use crate::error::Result;
use crate::io::text::input::{GLANCE_BYTES, TextFile};

/// Where the last `count` lines that hold anything start.
pub fn footer_start(text: &TextFile, count: usize, syntax: &Syntax) -> Result<u64> {
    let (mut top, lines, mut reach) = (Top::open(text)?, syntax.of_lines(), GLANCE_BYTES as u64);
    loop {
        let from =
            if text.is_decoded() { text.body.start } else { text.body.end.saturating_sub(reach).max(text.body.start) };
        // One more is kept, since the first may be only the end of a line.
        let mut starts = VecDeque::new();
        top.rows(from, &lines, |line| {
            starts.extend((line.filled_width() > 0).then_some(line.place.start));
            starts.drain(..starts.len().saturating_sub(count.saturating_add(1)));
            Continue(())
        })?;
        match starts.len() > count {
            true => return Ok(starts.get(1).copied().unwrap_or(text.body.end)),
            false if from == text.body.start => return Ok(from),
            false => reach *= 4,
        }
    }
}

/// A column, as the rows above a total have it.
#[derive(Clone, Default)]
struct Above {
    sum: f64,
    values: usize,
}

impl CsvFile {
    /// If the row at `start`, whose first field with a value is `label`, is a total row: the lines from it to the end.
    ///
    /// It is one if only notes follow, and it has the sum of a column, or a number and a gap that no other row has.
    pub fn total_at(&self, start: u64, label: &[u8], reading: &Reading) -> Option<usize> {
        if !is_total_label(self.syntax.bare(label)) || self.is_marked_as_text(label) {
            return None;
        }
        let number = |field: usize, text: &[u8]| {
            let text = text.strip_prefix(b"$").unwrap_or(text);
            reading.notation.number(text, &|| self.convention(field), |text| fast_float2::parse::<f64, _>(text).ok())
        };
        let (mut top, mut total, mut is_last) = (Top::open(&self.text).ok()?, Vec::new(), true);
        let below = top.rows(start, &self.syntax, |row| {
            if row.place.start == start {
                total.extend(row.cells().enumerate().map(|(field, text)| (number(field, text), text.is_empty())));
            } else {
                is_last = row.filled() < 2;
            }
            if is_last { Continue(()) } else { Break(()) }
        });
        if below.is_err() || !is_last || total.iter().all(|(number, _)| number.is_none()) {
            return None;
        }
        let (mut columns, mut rows) = (vec![Above::default(); total.len()], 0);
        let above = top.rows(self.text.body.start, &self.syntax, |row| {
            if row.place.start >= start {
                return Break(());
            }
            if row.cells().find(|cell| !cell.is_empty()).is_none_or(is_total_label) {
                return Continue(());
            }
            rows += 1;
            for (field, (above, text)) in columns.iter_mut().zip(row.cells()).enumerate() {
                above.values += usize::from(!text.is_empty());
                above.sum += total[field].0.and_then(|_| number(field, text)).unwrap_or(0.0);
            }
            Continue(())
        });
        // A spreadsheet adds up the values before it rounds them.
        let is_sum = |sum: f64, above: &Above| sum != 0.0 && (sum - above.sum).abs() <= 0.011 + 2e-3 * sum.abs();
        let shows = |(&(sum, is_gap), above): (&(Option<f64>, bool), &Above)| {
            sum.is_some_and(|sum| is_sum(sum, above)) || is_gap && above.values == rows
        };
        let mut lines = 0;
        (above.is_ok() && rows > 0 && total.iter().zip(&columns).any(shows)).then_some(())?;
        let counted = top.rows(start, &self.syntax.of_lines(), |line| {
            lines += usize::from(line.filled_width() > 0);
            Continue(())
        });
        counted.ok().map(|()| lines)
    }
}
