//! Hash aggregation in two phases.
//!
//! Each worker first [aggregates by itself](PreAggregate), and sends what it has to the buckets. Each bucket is then
//! finished alone.

use std::sync::Arc;

use arrow::array::ArrayRef;

use super::by_range;
use super::pre_aggregate::PreAggregate;
use crate::data::{Chunk, Field, PoolVec};
use crate::error::Result;
use crate::kernels::group::GroupTable;
use crate::operators::{FromFn, Stored};
use crate::runtime::exchange::{BucketKeys, HashPartitioner, Part, partition_by_hash};
use crate::runtime::{Job, Pile, Source, Stream};

/// What is computed for each group: built-in aggregates, or a user's `reduce`.
pub trait Combiner: Send + Sync {
    fn states(&self) -> Box<dyn States + '_>;

    /// Whether rows can be combined before all those of their group have met.
    fn has_partial_form(&self) -> bool;

    /// Whether there may be groups without rows, and groups need not be numbered as they appear.
    fn allows_empty_groups(&self) -> bool {
        false
    }
}

/// Makes the combiner of a `reduce`, given what to call the operator in an error.
pub type Reducer = Arc<dyn Fn(Arc<str>) -> Arc<dyn Combiner> + Send + Sync>;

/// A running state per group. The chunks that it is given start with the key columns.
pub trait States: Send {
    /// Makes room for this many groups, before any row of them comes.
    fn grow(&mut self, groups: usize);

    /// Adds each row to its group.
    fn update(&mut self, groups: &[u32], rows: &Chunk) -> Result<()>;

    /// Adds all the rows of the only group, which need not fit in memory.
    fn update_large_group(&mut self, _job: &Job, rows: Pile) -> Result<()> {
        rows.into_chunks()
            .try_for_each(|chunk| chunk.and_then(|chunk| self.update(&PoolVec::filled(0, chunk.len()), &chunk)))
    }

    /// Adds the states that [`into_partial`](Self::into_partial) gave.
    fn merge(&mut self, groups: &[u32], partial: &Chunk) -> Result<()>;

    fn into_partial(self: Box<Self>) -> Result<Vec<ArrayRef>>;

    fn finish(self: Box<Self>) -> Result<Vec<ArrayRef>>;
}

/// `input` has the keys and then what the combiner reads. The result has the keys and then what it makes.
///
/// `on_range` hears if the groups are merged by ranges of their keys, and not by hash.
pub fn aggregate(
    job: &Job,
    input: &Stream,
    keys: &[Field],
    combiner: &Arc<dyn Combiner>,
    on_range: impl FnOnce(),
) -> Result<Arc<dyn Source>> {
    let first_phase = PreAggregate { job, keys, combiner: &**combiner };
    let workers = job.run(input, &first_phase)?;
    if let Some(span) = first_phase.common_span(&workers) {
        on_range();
        let parcels = job.map(workers, |worker| {
            worker.into_ascending(&**combiner)?.map_or(Ok(Vec::new()), |groups| by_range::cut(job, &span, &groups))
        })?;
        return by_range::merge(job, &span, parcels.concat(), combiner.clone());
    }
    let workers = job.map(workers, |mut worker| Ok((worker.take_groups()?, (worker.raw, worker.partial))))?;
    let (last_groups, (raw, mut partial)): (Vec<_>, (Vec<_>, Vec<_>)) = workers.into_iter().unzip();
    // One worker may be left with far more groups than another, so all share the cutting.
    let last_groups = Stored::from_chunks(last_groups.into_iter().flatten(), job.sizes().bucket_rows).once();
    partial.extend(partition_by_hash(job, &job.stream(last_groups), &Vec::from_iter(0..keys.len()), false)?);
    let rows = HashPartitioner::total_rows(job, &raw)? + HashPartitioner::total_rows(job, &partial)?;
    let raw = HashPartitioner::exchange(job, raw, rows)?;
    let partial = HashPartitioner::exchange(job, partial, rows)?;

    let by_key = BucketKeys::new(keys.to_vec(), vec![(0..keys.len()).collect(); 2], 2);
    let (job, keys, combiner) = (job.clone(), keys.to_vec(), combiner.clone());
    Ok(FromFn::source(raw.len(), move |bucket, output| {
        by_key.in_parts(&job, vec![partial.take(bucket), raw.take(bucket)], &mut |Part { mut piles, is_oversized }| {
            let mut groups = GroupStates {
                table: GroupTable::for_bucket(&keys),
                key_columns: keys.len(),
                states: combiner.states(),
            };
            if is_oversized && !combiner.has_partial_form() && !job.can_pin(2 * piles[1].weight()) {
                let raw = piles.remove(1);
                groups.assign(&raw.0[0].load()?.slice(0, 1));
                groups.states.update_large_group(&job, raw)?;
            }
            for (pile, add) in piles.into_iter().zip([GroupStates::merge, GroupStates::update]) {
                for chunk in pile.into_chunks() {
                    job.check_stop()?;
                    chunk?.batches(job.sizes().batch_rows).try_for_each(|batch| add(&mut groups, &batch))?;
                }
            }
            if groups.table.len() == 0 { Ok(()) } else { output(groups.into_chunk(States::finish)?) }
        })
    }))
}

pub(super) struct GroupStates<'a> {
    pub table: GroupTable,
    pub key_columns: usize,
    pub states: Box<dyn States + 'a>,
}

impl<'a> GroupStates<'a> {
    pub fn update(&mut self, chunk: &Chunk) -> Result<()> {
        let groups = self.assign(chunk);
        self.states.update(&groups, chunk)
    }

    fn merge(&mut self, chunk: &Chunk) -> Result<()> {
        let groups = self.assign(chunk);
        self.states.merge(&groups, chunk)
    }

    fn assign(&mut self, chunk: &Chunk) -> PoolVec<u32> {
        let groups = self.table.assign(&chunk.columns().take(self.key_columns).collect::<Vec<_>>(), chunk.len());
        self.states.grow(self.table.len());
        groups
    }

    pub fn into_chunk(self, columns: impl FnOnce(Box<dyn States + 'a>) -> Result<Vec<ArrayRef>>) -> Result<Chunk> {
        let len = self.table.len();
        Ok(Chunk::from_arrays(self.table.into_keys().into_iter().chain(columns(self.states)?), len))
    }
}
