//! Finds the rows of a file that its statistics cannot rule out: first whole row groups, then pages within the rest.

use std::ops::Range;

use super::footer::Footer;
use super::statistics::ColumnStatistics;
use crate::error::Result;
use crate::expr::{Expr, ruled_out};
use crate::io::Layout;
use crate::runtime::Job;

const ROW_GROUPS_PER_TASK: usize = 64;
/// Once a column has ruled out no page in this many row groups running, it is tried only in every so many.
const FRUITLESS_TRIES: usize = 3;
const RESTED_ROW_GROUPS: usize = 16;

/// For each row group, ascending ranges of rows that may meet `filters`, which are over a scan of `leaves`.
pub fn unskipped_rows(
    job: &Job,
    footer: &Footer,
    layout: &Layout,
    leaves: &[usize],
    filters: &[Expr],
) -> Result<Vec<Vec<Range<usize>>>> {
    let statistics_of = |scanned: usize| {
        let column = layout.columns.iter().position(|column| Some(&column.leaf) == leaves.get(scanned))?;
        ColumnStatistics::of(footer, column, &layout.columns[column].ty)
    };
    let is_skipped = ruled_out(filters, footer.row_groups.len(), &|scanned| statistics_of(scanned)?.of_row_groups());
    let whole = |(&rows, is_skipped): (&usize, bool)| Vec::from_iter((rows > 0 && !is_skipped).then_some(0..rows));
    let mut unskipped: Vec<_> = footer.row_groups.iter().zip(&is_skipped).map(whole).collect();

    // Each column has its own page borders, so pages are judged by one column at a time.
    for scanned in Expr::columns_of(filters) {
        let Some(statistics) = statistics_of(scanned) else { continue };
        let mut left: Vec<_> = unskipped.iter_mut().enumerate().filter(|(_, ranges)| !ranges.is_empty()).collect();
        job.map(left.chunks_mut(ROW_GROUPS_PER_TASK).collect(), |row_groups| {
            let Ok(input) = footer.reopen() else { return Ok(()) };
            let mut fruitless = 0;
            for (row_group, ranges) in row_groups {
                fruitless += 1;
                if (fruitless <= FRUITLESS_TRIES || fruitless % RESTED_ROW_GROUPS == 0)
                    && let Some((pages, bounds)) = statistics.of_pages(&input, *row_group)
                {
                    let is_skipped =
                        ruled_out(filters, pages.len(), &|other| (other == scanned).then(|| bounds.clone()));
                    fruitless = if is_skipped.has_true() { 0 } else { fruitless };
                    let kept = pages.into_iter().zip(&is_skipped).filter(|(_, is_skipped)| !is_skipped);
                    **ranges = common_rows(ranges, kept.map(|(rows, _)| rows));
                }
            }
            Ok(())
        })?;
    }
    Ok(unskipped)
}

/// The rows that are in both, with neighbouring ranges joined.
fn common_rows(mut ranges: &[Range<usize>], others: impl Iterator<Item = Range<usize>>) -> Vec<Range<usize>> {
    let mut common: Vec<Range<usize>> = Vec::new();
    for other in others {
        ranges = &ranges[ranges.partition_point(|range| range.end <= other.start)..];
        for range in ranges.iter().take_while(|range| range.start < other.end) {
            let both = range.start.max(other.start)..range.end.min(other.end);
            match common.last_mut() {
                Some(last) if last.end == both.start => last.end = both.end,
                _ => common.extend((!both.is_empty()).then_some(both)),
            }
        }
    }
    common
}
