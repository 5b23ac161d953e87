//! Joins the two sides of one bucket by hashing, whatever their size.
//!
//! A build side that does not fit a task's memory is cut into parts by key. If a single key is still too large, its rows
//! are joined a block at a time, and the probe side is read once for each block.

use super::built::Built;
use super::{Join, Side};
use crate::data::PoolVec;
use crate::kernels::join::matchable_rows;
use crate::kernels::workers::ThisThread;
use crate::runtime::exchange::{BucketKeys, SubPartition};
use crate::runtime::{Job, Output, Pushed, SpillableBatches};

pub(super) fn join_bucket(
    job: &Job,
    join: &Join,
    build: SpillableBatches,
    probe: SpillableBatches,
    output: Output,
) -> Pushed {
    let fields = join.build.keys.iter().map(|&key| join.build.fields[key].clone());
    let keys = BucketKeys::new(fields, vec![join.build.keys.clone(), join.probe.keys.clone()], 1);
    keys.in_parts(job, vec![build, probe], &mut |SubPartition { mut inputs, is_oversized }| {
        let (probe, build) = (inputs.remove(1), inputs.remove(0));
        if is_oversized {
            return join_one_key(job, join, build, probe, output);
        }
        join_in_blocks(job, join, build, probe, output)
    })
}

/// Takes the short cuts without which a join that yields few rows would still take quadratic time.
fn join_one_key(
    job: &Job,
    join: &Join,
    mut build: SpillableBatches,
    mut probe: SpillableBatches,
    output: Output,
) -> Pushed {
    let matchable = matchable_rows(&join.build.key_arrays(&build.0[0].load()?), join.nulls_equal);
    if matchable.is_some_and(|rows| rows.null_count() > 0) {
        join_in_blocks(job, join, build, SpillableBatches::default(), output)?;
        return join_in_blocks(job, join, SpillableBatches::default(), probe, output);
    }
    if !join.kind.yields_pairs() && join.condition.is_empty() {
        if join.build_side == Side::Right { &mut build } else { &mut probe }.0.truncate(1);
    }
    join_in_blocks(job, join, build, probe, output)
}

pub(super) fn join_in_blocks(
    job: &Job,
    join: &Join,
    build: SpillableBatches,
    probe: SpillableBatches,
    output: Output,
) -> Pushed {
    if probe.is_empty() && !join.kind.preserves(join.build_side) {
        return Ok(());
    }
    let mut blocks = build.into_runs(job.sizes().task_bytes);
    let last = blocks.pop().unwrap_or_default();
    if join.as_of.is_some() && !blocks.is_empty() {
        return join_as_of_in_blocks(job, join, &blocks, &last, probe, output);
    }
    let needs_flags = !blocks.is_empty() && join.kind.preserves(join.build_side.other());
    let mut matched = PoolVec::filled(0, if needs_flags { probe.len() } else { 0 });
    for block in blocks {
        Built::new(job, join, block, &ThisThread)?.join_block(job, join, probe.clone(), &mut matched, false, output)?;
    }
    Built::new(job, join, last, &ThisThread)?.join_block(job, join, probe, &mut matched, true, output)
}

/// The rows that are nearest so far go in front of the next block, where they have to win again.
fn join_as_of_in_blocks(
    job: &Job,
    join: &Join,
    blocks: &[SpillableBatches],
    last: &SpillableBatches,
    probe: SpillableBatches,
    output: Output,
) -> Pushed {
    for probe in probe.into_runs(job.sizes().task_bytes / 2) {
        let with_block = |nearest: SpillableBatches, block: &SpillableBatches| {
            job.check_stop()?;
            Built::new(job, join, nearest.0.into_iter().chain(block.0.iter().cloned()).collect(), &ThisThread)
        };
        let nearest = blocks.iter().try_fold(SpillableBatches::default(), |nearest, block| {
            with_block(nearest, block)?.nearest_rows(join, probe.clone())
        })?;
        with_block(nearest, last)?.join_block(job, join, probe, &mut [], true, output)?;
    }
    Ok(())
}
