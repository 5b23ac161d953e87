//! The second phase of an aggregation whose keys fill a range.
//!
//! The buckets are pieces of that range, so nothing is hashed, and the groups come out in the order of their keys. A join
//! that follows then reads its table from front to back.

use std::sync::Arc;

use arrow::array::ArrayRef;

use super::Combiner;
use crate::data::{Chunk, Column};
use crate::error::Result;
use crate::kernels::gather::{flatten, retain};
use crate::kernels::group::{KeyRange, KeySpan};
use crate::operators::FromFn;
use crate::runtime::exchange::{MaterializedRows, ShuffleBlock};
use crate::runtime::{Job, Source};

/// The groups of `range` that have rows: their keys, and their rows of `states`.
pub(super) fn groups_with_rows(range: KeyRange, states: Vec<ArrayRef>) -> Chunk {
    let (groups, keys) = range.into_keys();
    let states = states.into_iter().map(|state| Column::Flat(state).select(&groups));
    Chunk::new([keys.into()].into_iter().chain(states).collect(), groups.len())
}

/// Cuts one worker's partial groups, whose keys ascend, at the same places as every other worker's.
pub(super) fn cut(job: &Job, span: &KeySpan, partial: &Chunk) -> Result<Vec<ShuffleBlock>> {
    let (keys, mut start) = (flatten(&partial.column(0)), 0);
    let block = |(bucket, piece): (usize, KeySpan)| {
        let end = piece.rows_up_to_end(&keys);
        let rows = partial.slice(start, end - std::mem::replace(&mut start, end));
        (!rows.is_empty()).then(|| Ok(ShuffleBlock { bucket, morsel: 0, rows: job.keep(retain(&rows))? }))
    };
    pieces(job, span).into_iter().enumerate().filter_map(block).collect()
}

pub(super) fn pieces(job: &Job, span: &KeySpan) -> Vec<KeySpan> {
    span.pieces(job.sizes().bucket_rows_among(span.len())).collect()
}

pub(super) fn merge(
    job: &Job,
    span: &KeySpan,
    buckets: Arc<MaterializedRows>,
    combiner: Arc<dyn Combiner>,
) -> Arc<dyn Source> {
    let pieces = pieces(job, span);
    FromFn::source(pieces.len(), move |bucket, output| {
        let (mut range, mut states) = (KeyRange::new(pieces[bucket].clone()), combiner.states());
        states.grow(range.span().len());
        for partial in buckets.take(bucket).into_chunks() {
            let partial = partial?;
            states.merge(&range.assign(&partial.column(0)).expect("the keys were cut to this piece"), &partial)?;
        }
        let groups = groups_with_rows(range, states.finish()?);
        if groups.is_empty() { Ok(()) } else { output(retain(&groups)) }
    })
}
