//! Hash aggregation in two phases.
//!
//! Each worker first aggregates by itself, in a table that it empties into the buckets before it outgrows the cache. If
//! that hardly reduces the rows, the worker sends them to the buckets as they are. Each bucket is then finished alone.

use std::sync::Arc;

use super::Aggregation;
use super::aggregation::Groups;
use crate::data::Chunk;
use crate::error::Result;
use crate::kernels::group::GroupTable;
use crate::operators::PerBucket;
use crate::runtime::exchange::HashPartitioner;
use crate::runtime::{Job, Pushed, Sink, Source, Stream};

/// `input` has the columns of [`Aggregation::inputs`]. The result has the keys and then the aggregates.
pub fn aggregate(job: &Job, input: &Stream, aggregation: &Arc<Aggregation>) -> Result<Arc<dyn Source>> {
    let workers = job.run(input, &PreAggregate { job, aggregation })?;
    let workers = job.map(workers, |mut worker| worker.hand_over().map(|()| (worker.raw, worker.partial)))?;
    let (raw, partial): (Vec<_>, Vec<_>) = workers.into_iter().unzip();
    let rows = HashPartitioner::total_rows(job, &raw)? + HashPartitioner::total_rows(job, &partial)?;
    let raw = HashPartitioner::exchange(job, raw, rows)?;
    let partial = HashPartitioner::exchange(job, partial, rows)?;

    let (aggregation, batch_rows) = (aggregation.clone(), job.sizes().batch_rows);
    Ok(PerBucket::source(raw.len(), move |bucket, output| {
        let mut groups = Groups::new(&aggregation, GroupTable::for_bucket(aggregation.keys()));
        for chunk in partial.take(bucket) {
            chunk.batches(batch_rows).try_for_each(|batch| groups.merge(&batch))?;
        }
        for chunk in raw.take(bucket) {
            chunk.batches(batch_rows).try_for_each(|batch| groups.update(&batch))?;
        }
        if groups.len() == 0 { Ok(()) } else { output(groups.finish()?) }
    }))
}

struct PreAggregate<'a> {
    job: &'a Job,
    aggregation: &'a Aggregation,
}

struct Worker<'a> {
    groups: Option<Groups<'a>>,
    rows_in_groups: usize,
    /// How many rows are sent on as they are before aggregating is tried again, in case the data has changed.
    rows_to_skip: usize,
    raw: HashPartitioner,
    partial: HashPartitioner,
}

impl Worker<'_> {
    fn hand_over(&mut self) -> Result<()> {
        self.rows_in_groups = 0;
        self.groups.take().map_or(Ok(()), |groups| self.partial.push(0, &groups.into_partial()?))
    }
}

impl<'a> Sink for PreAggregate<'a> {
    type Local = Worker<'a>;

    fn name(&self) -> &str {
        "a grouping"
    }

    fn start(&self) -> Worker<'a> {
        let partitioner = || HashPartitioner::new(self.job, (0..self.aggregation.keys().len()).collect(), false);
        let rows_to_skip = if self.aggregation.has_partial_form() { 0 } else { usize::MAX };
        Worker { groups: None, rows_in_groups: 0, rows_to_skip, raw: partitioner(), partial: partitioner() }
    }

    fn push(&self, worker: &mut Worker<'a>, morsel: usize, chunk: Chunk) -> Pushed {
        if worker.rows_to_skip > 0 {
            worker.rows_to_skip = worker.rows_to_skip.saturating_sub(chunk.len());
            return Ok(worker.raw.push(morsel, &chunk)?);
        }
        let new_groups = || Groups::new(self.aggregation, GroupTable::new(self.aggregation.keys()));
        let groups = worker.groups.get_or_insert_with(new_groups);
        groups.update(&chunk)?;
        worker.rows_in_groups += chunk.len();
        if groups.len() >= self.job.sizes().local_groups {
            if worker.rows_in_groups < 2 * groups.len() {
                worker.rows_to_skip = 32 * groups.len();
            }
            worker.hand_over()?;
        }
        Ok(())
    }
}
