//! A row's position in its table, as a column that a scan can skip by.

use std::ops::Range;

use arrow::buffer::BooleanBuffer;

use crate::data::{Column, PoolVec, bool_array};
use crate::expr::{Bounds, Expr, ruled_out};

/// Reading so many rows costs little more than reading one.
const ZONE_ROWS: usize = 1024;

pub fn positions(rows: Range<usize>) -> Column {
    PoolVec::from_exact(rows.map(|row| row as u64)).into_array(None).into()
}

/// The parts of `ranges` in which `filters` allow some position, where that is the column `scanned`.
///
/// The ranges are within a row group that starts at the position `first`.
pub fn with_wanted_positions(
    ranges: Vec<Range<usize>>,
    first: usize,
    scanned: usize,
    filters: &[Expr],
) -> Vec<Range<usize>> {
    let kept = |zones: Vec<Range<usize>>| {
        let ends = |end: fn(&Range<usize>) -> usize| {
            PoolVec::from_exact(zones.iter().map(|zone| (first + end(zone)) as u64)).into_array(None)
        };
        let bounds = Bounds {
            least: ends(|zone| zone.start),
            greatest: ends(|zone| zone.end - 1),
            has_no_nulls: bool_array(BooleanBuffer::new_set(zones.len()), None),
            has_only_nulls: bool_array(BooleanBuffer::new_unset(zones.len()), None),
        };
        let is_skipped = ruled_out(filters, zones.len(), &|column| (column == scanned).then(|| bounds.clone()));
        Vec::from_iter(zones.into_iter().zip(&is_skipped).filter(|(_, is_skipped)| !is_skipped).map(|(zone, _)| zone))
    };
    let zones_of = |range: Range<usize>| {
        let len = ZONE_ROWS.max(range.len() / ZONE_ROWS);
        range.clone().step_by(len).map(move |start| start..range.end.min(start + len))
    };
    let mut zones = kept(kept(ranges).into_iter().flat_map(zones_of).collect());
    zones.dedup_by(|next, last| (last.end == next.start).then(|| last.end = next.end).is_some());
    zones
}
