//! Window functions. The rows of each group meet and are put in order, and then each call adds a column.
//!
//! A bucket that suits one task is worked on whole. A larger one, which a huge group makes, is sorted by ranges and
//! stays in [pieces](Pieces), which can spill and which all threads work on.

mod calls;
mod frames;
mod holistic;
mod mergeable;
mod pieces;
mod running;
mod runs;

use std::ops::Range;
use std::sync::Arc;

use calls::Groups;
use pieces::Pieces;
use runs::Runs;

use super::group::{GroupBuckets, GroupInput, in_groups};
use super::{Chained, FromFn};
use crate::data::Chunk;
use crate::error::Result;
use crate::expr::WindowCall;
use crate::kernels::combine::concat_chunks;
use crate::kernels::sort::SortColumn;
use crate::kernels::workers::ThisThread;
use crate::runtime::exchange::{EqualKeys, Ranges, ShuffleBlock};
use crate::runtime::{Halt, Job, Output, Pushed, SpillableBatches, Stream, even_runs, external_sort};

pub struct Window {
    pub input: GroupInput,
    pub calls: Vec<WindowCall>,
}

impl Window {
    /// Each row, followed by a column for each call. Unless it `keeps_buckets`, a large bucket becomes many morsels.
    pub fn stream(
        self: &Arc<Self>,
        job: &Job,
        buckets: GroupBuckets,
        keeps_buckets: bool,
        partitions: usize,
    ) -> Result<Stream> {
        let (sizes, buckets) = (buckets.local_sizes(), Arc::new(buckets));
        let more_than_a_share = job.sizes().morsel_rows.max(sizes.iter().sum::<usize>() / job.sizes().tasks);
        let source_of = |bucket: usize| {
            if sizes.get(bucket).is_none_or(|&rows| rows <= more_than_a_share) {
                let (window, job, buckets) = (self.clone(), job.clone(), buckets.clone());
                return Ok(FromFn::source(1, move |_, output| {
                    window.run(&job, buckets.take(&job, bucket)?.remove(0), output)
                }));
            }
            // Now, while the other threads have no morsels of their own.
            let groups = self.in_pieces(job, buckets.take(job, bucket)?.remove(0))?;
            Ok(match keeps_buckets {
                true => FromFn::source(1, move |_, output| groups.push_to(output)),
                false => FromFn::source(groups.pieces(), move |piece, output| output(groups.load(piece)?)),
            })
        };
        let sources = (0..buckets.len()).map(source_of).collect::<Result<_, Halt>>();
        let sources = sources.or_else(|halt| halt.into_result().map(|()| Vec::new()))?;
        // A group stays in one partition, however many morsels it has.
        let morsels = |buckets: Range<usize>| sources[buckets].iter().map(|source| source.morsels()).sum();
        let sizes = Vec::from_iter(even_runs(sources.len(), partitions).into_iter().map(morsels));
        Ok(job.stream(Arc::new(Chained::new(sources))).with_partition_sizes(sizes))
    }

    fn run(&self, job: &Job, rows: SpillableBatches, output: Output) -> Pushed {
        if rows.is_empty() {
            return Ok(());
        }
        if rows.weight() > job.sizes().task_bytes || rows.len() > 8 * job.sizes().morsel_rows {
            return self.in_pieces(job, rows)?.push_to(output);
        }
        in_groups(job, vec![rows], std::slice::from_ref(&self.input), &mut |mut groups| {
            let (sorted, fields) = (groups.sides.remove(0), &self.input.fields[..self.input.payload]);
            let rows = Pieces::one(concat_chunks(&sorted.batches().load()?, fields, &ThisThread)?);
            Groups::new(rows, self.input.payload, Runs::of_sizes(&sorted.sizes()))
                .with(job, &self.calls)?
                .push_to(output)
        })
    }

    fn in_pieces(&self, job: &Job, rows: SpillableBatches) -> Result<Groups> {
        let GroupInput { fields, keys, order, payload } = &self.input;
        let by_key = Vec::from_iter(keys.iter().map(|&key| SortColumn::ascending(key, fields[key].clone())));
        let rows = Pieces::of(job, sorted(job, rows, &self.input, &[&by_key[..], order].concat())?, fields)?;
        let runs = Runs::find(job, &rows, &by_key, None)?;
        Groups::new(rows, *payload, runs).with(job, &self.calls)
    }
}

/// A stable sort on all threads.
fn sorted(job: &Job, rows: SpillableBatches, input: &GroupInput, order: &[SortColumn]) -> Result<SpillableBatches> {
    if order.is_empty() {
        return Ok(rows);
    }
    let numbered = rows.0.into_iter().enumerate().map(|(morsel, rows)| ShuffleBlock { bucket: 0, morsel, rows });
    let blocks = Vec::from_iter(numbered);
    let ranges = Ranges::fitting(job, &[(&blocks, order)], EqualKeys::Spread { morsels: blocks.len() })?;
    let ranges = ranges.exchange(job, blocks, order)?;
    let sorted = job.map((0..ranges.len()).collect(), |range| {
        let mut batches = Vec::new();
        let mut keep = |chunk: Chunk| Ok(Pieces::keep(job, &chunk).map(|batch| batches.push(batch))?);
        external_sort(job, ranges.take(range), &input.fields, order, &mut keep).or_else(Halt::into_result)?;
        Ok(batches)
    })?;
    Ok(SpillableBatches(sorted.concat()))
}
