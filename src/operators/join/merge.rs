//! The sort-merge join. Both sides are cut at the same keys, so their buckets merge independently.
//!
//! Order is found in the rows, not promised by the plan: a sorted input is sliced into buckets and never sorted again.
//! A bucket that is too large to load is joined by hashing, which can cut it finer. So is one whose pairs are better
//! searched for.

use std::sync::Arc;

use super::assemble::Assembler;
use super::bucket::join_bucket;
use super::built::Built;
use super::{Join, JoinInput};
use crate::data::{Chunk, Field};
use crate::error::{Error, Result};
use crate::kernels::combine::concat_chunks;
use crate::kernels::gather::{flatten, retain};
use crate::kernels::join::{matchable_rows, merge_pairs, widest_dense_span};
use crate::kernels::sort::{NormalizedKeys, SortColumn, sorted_rows};
use crate::kernels::word::{bounds, words};
use crate::kernels::workers::ThisThread;
use crate::operators::FromFn;
use crate::runtime::exchange::{EqualKeys, MaterializedRows, Ranges, ShuffleBlock, rows_in};
use crate::runtime::{Job, Source, SpillableBatches};

/// Cuts the build side and the probe side at the same keys.
pub fn exchange_ranges(
    job: &Job,
    join: &Join,
    build: Vec<ShuffleBlock>,
    probe: Vec<ShuffleBlock>,
) -> Result<[MaterializedRows; 2]> {
    let (build_order, probe_order) = (key_order(join, &join.build), key_order(join, &join.probe));
    let ranges = Ranges::fitting(job, &[(&build, &build_order), (&probe, &probe_order)], EqualKeys::Together)?;
    Ok([ranges.exchange(job, build, &build_order)?, ranges.exchange(job, probe, &probe_order)?])
}

/// A merge can stop at a probe row's first match, as a semi join wants, so the build side must be the right one.
pub fn merge_ranges(
    job: &Job,
    join: &Arc<Join>,
    build: Arc<MaterializedRows>,
    probe: Arc<MaterializedRows>,
) -> Arc<dyn Source> {
    let (build_order, probe_order) = (key_order(join, &join.build), key_order(join, &join.probe));
    let (job, join, batch_rows) = (job.clone(), join.clone(), job.sizes().batch_rows);
    FromFn::source(build.len(), move |bucket, output| {
        let (build, probe) = (build.take(bucket), probe.take(bucket));
        if build.weight() + probe.weight() > job.sizes().task_bytes {
            return join_bucket(&job, &join, build, probe, output);
        }
        let (build, build_keys) = in_order(build, &join.build, &build_order)?;
        let scanned = Built::longest_scanned(&job);
        let ends_long_run = |row: usize| build_keys.compare(row - scanned, &build_keys, row).is_eq();
        if join.can_skip_pairs() && (scanned..build.len()).any(ends_long_run) {
            return join_bucket(&job, &join, SpillableBatches::from_iter([retain(&build)]), probe, output);
        }
        let (probe, probe_keys) = in_order(probe, &join.probe, &probe_order)?;
        let matchable = matchable_rows(&join.probe.key_arrays(&probe), join.nulls_equal);
        let mut assembler = Assembler::new(&join, &build);
        let (matches, mut matched) = (assembler.matches(), assembler.probe_flags(&probe));
        assembler.pair_up(&probe, &mut matched, output, |sink| {
            merge_pairs(&probe_keys, &build_keys, matchable.as_ref(), matches, batch_rows, sink)
        })?;
        assembler.settle(&probe, &matched, output)?;
        assembler.finish(output)
    })
}

/// Whether a side looks sorted. Only some rows are tested, since a merge is right either way.
pub fn are_sorted(join: &Join, input: &JoinInput, blocks: &[ShuffleBlock]) -> Result<bool> {
    const TESTED_CHUNKS: usize = 16;
    let order = key_order(join, input);
    let tested = blocks.iter().step_by(blocks.len().div_ceil(TESTED_CHUNKS).max(1));
    let mut is_sorted = true;
    for block in tested {
        is_sorted = is_sorted && NormalizedKeys::new(&block.rows.load()?, &order).is_sorted();
    }
    Ok(is_sorted)
}

/// Whether a table would have to hash these sorted keys.
pub fn are_sparse(input: &JoinInput, blocks: &[ShuffleBlock]) -> Result<bool> {
    let [key] = input.keys[..] else { return Ok(!input.keys.is_empty()) };
    let bounds_of =
        |block: &ShuffleBlock| Ok::<_, Error>(bounds(&words(&flatten(&block.rows.load_column(key)?.column(0)))));
    let span = match (blocks.first(), blocks.last()) {
        _ if input.fields[key].ty.width() > 8 => u64::MAX,
        (Some(first), Some(last)) => bounds_of(last)?.1.saturating_sub(bounds_of(first)?.0),
        _ => 0,
    };
    Ok(span > widest_dense_span(rows_in(blocks)))
}

/// Both sides need the same digits, so a key counts as nullable if it is on either.
fn key_order(join: &Join, input: &JoinInput) -> Vec<SortColumn> {
    let key_at = |(position, &column): (usize, &usize)| {
        let nullable = [&join.build, &join.probe].iter().any(|side| side.fields[side.keys[position]].nullable);
        SortColumn::ascending(column, Field { nullable, ..input.fields[column].clone() })
    };
    input.keys.iter().enumerate().map(key_at).collect()
}

fn in_order(rows: SpillableBatches, input: &JoinInput, order: &[SortColumn]) -> Result<(Chunk, NormalizedKeys)> {
    let rows = concat_chunks(&rows.load()?, &input.fields, &ThisThread)?;
    let keys = NormalizedKeys::new(&rows, order);
    let Some(sorted) = sorted_rows(&keys) else { return Ok((rows, keys)) };
    let rows = rows.select(sorted);
    let keys = NormalizedKeys::new(&rows, order);
    Ok((rows, keys))
}
