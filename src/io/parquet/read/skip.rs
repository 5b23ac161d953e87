//! Finds the rows of a file that its statistics cannot rule out: first whole row groups, then pages within the rest.

use std::ops::Range;

use super::footer::Footer;
use super::statistics::ColumnStatistics;
use crate::expr::{Expr, ruled_out};
use crate::io::Layout;

/// For each row group, ascending ranges of rows that may meet `filters`, which are over a scan of `leaves`.
pub fn unskipped_rows(footer: &Footer, layout: &Layout, leaves: &[usize], filters: &[Expr]) -> Vec<Vec<Range<usize>>> {
    let statistics_of = |scanned: usize| {
        let column = layout.columns.iter().position(|column| column.leaf == leaves[scanned])?;
        ColumnStatistics::of(footer, column, &layout.columns[column].ty)
    };
    let is_skipped = ruled_out(filters, footer.row_groups.len(), &|scanned| statistics_of(scanned)?.of_row_groups());
    let whole = |(&rows, is_skipped): (&usize, bool)| Vec::from_iter((rows > 0 && !is_skipped).then_some(0..rows));
    let mut unskipped: Vec<_> = footer.row_groups.iter().zip(&is_skipped).map(whole).collect();

    let input = std::cell::LazyCell::new(|| footer.reopen().ok());
    // Each column has its own page borders, so pages are judged by one column at a time.
    for scanned in Expr::columns_of(filters) {
        let Some(statistics) = statistics_of(scanned) else { continue };
        for (row_group, ranges) in unskipped.iter_mut().enumerate().filter(|(_, ranges)| !ranges.is_empty()) {
            let Some((pages, bounds)) = input.as_ref().and_then(|input| statistics.of_pages(input, row_group)) else {
                continue;
            };
            let is_skipped = ruled_out(filters, pages.len(), &|other| (other == scanned).then(|| bounds.clone()));
            let kept = pages.into_iter().zip(&is_skipped).filter(|(_, is_skipped)| !is_skipped);
            *ranges = common_rows(ranges, kept.map(|(rows, _)| rows));
        }
    }
    unskipped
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
