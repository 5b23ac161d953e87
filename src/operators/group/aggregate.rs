//! Hash aggregation in two phases.
//!
//! Each worker first [aggregates by itself](PreAggregate), and sends what it has to the buckets. Each bucket is then
//! finished alone.

use std::sync::Arc;

use arrow::array::ArrayRef;

use super::by_range;
use super::pre_aggregate::{PreAggregate, Worker};
use crate::data::{Chunk, Field, PoolVec};
use crate::error::Result;
use crate::kernels::gather::retain;
use crate::kernels::group::{GroupTable, KeySpan};
use crate::operators::FromFn;
use crate::runtime::exchange::{BucketKeys, HashShuffle, MaterializedRows, SubPartition, partition_by_hash};
use crate::runtime::{Job, Output, Pushed, Source, SpillableBatches, Stream};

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
    fn update_large_group(&mut self, _job: &Job, rows: SpillableBatches) -> Result<()> {
        rows.into_chunks()
            .try_for_each(|chunk| chunk.and_then(|chunk| self.update(&PoolVec::filled(0, chunk.len()), &chunk)))
    }

    /// Adds the states that [`into_partial`](Self::into_partial) gave.
    fn merge(&mut self, groups: &[u32], partial: &Chunk) -> Result<()>;

    fn into_partial(self: Box<Self>) -> Result<Vec<ArrayRef>>;

    fn finish(self: Box<Self>) -> Result<Vec<ArrayRef>>;
}

/// What the first phase has sent to the buckets.
pub enum PartialGroups {
    /// Partial states, and rows as they came.
    ByHash([HashShuffle; 2]),
    /// Partial states, in pieces of a range that their keys fill.
    ByRange(KeySpan, Arc<MaterializedRows>),
}

/// The first phase. `input` has the keys and then what the combiner reads.
pub fn pre_aggregate(job: &Job, input: &Stream, keys: &[Field], combiner: &dyn Combiner) -> Result<PartialGroups> {
    let first_phase = PreAggregate { job, keys, combiner };
    let workers = job.run(input, &first_phase)?;
    if let Some(span) = first_phase.common_span(&workers) {
        let blocks = job.map(workers, |worker| {
            worker.into_ascending(combiner)?.map_or(Ok(Vec::new()), |groups| by_range::cut(job, &span, &groups))
        })?;
        let buckets = MaterializedRows::exchange(blocks.concat(), by_range::pieces(job, &span).len());
        return Ok(PartialGroups::ByRange(span, buckets.into()));
    }
    shuffles_of(job, workers, keys).map(PartialGroups::ByHash)
}

/// The same for one of several tasks, which cannot know whether the keys of them all fill a range.
pub fn pre_aggregate_by_hash(
    job: &Job,
    input: &Stream,
    keys: &[Field],
    combiner: &dyn Combiner,
) -> Result<[HashShuffle; 2]> {
    shuffles_of(job, job.run(input, &PreAggregate { job, keys, combiner })?, keys)
}

fn shuffles_of(job: &Job, workers: Vec<Worker>, keys: &[Field]) -> Result<[HashShuffle; 2]> {
    let workers = job.map(workers, |mut worker| Ok((worker.take_groups()?, (worker.raw, worker.partial))))?;
    let (last_groups, (raw, mut partial)): (Vec<_>, (Vec<_>, Vec<_>)) = workers.into_iter().unzip();
    // One worker may be left with far more groups than another, so all share the cutting.
    let last_groups =
        job.stream(Arc::new(MaterializedRows::from_chunks(last_groups.into_iter().flatten(), job.sizes().bucket_rows)));
    partial.extend(partition_by_hash(job, &last_groups, &Vec::from_iter(0..keys.len()), false)?);
    Ok([HashShuffle::new(job, partial, false)?, HashShuffle::new(job, raw, false)?])
}

/// The second phase. The result has the keys and then what the combiner makes.
pub fn merge_groups(
    job: &Job,
    groups: &PartialGroups,
    keys: &[Field],
    combiner: &Arc<dyn Combiner>,
) -> Result<Arc<dyn Source>> {
    let (job, keys, combiner) = (job.clone(), keys.to_vec(), combiner.clone());
    let sides = match groups {
        PartialGroups::ByRange(span, buckets) => return Ok(by_range::merge(&job, span, buckets.clone(), combiner)),
        PartialGroups::ByHash([partial, raw]) => {
            HashShuffle::co_partitioned(&job, &[partial, raw], partial.rows() + raw.rows())?
        }
    };
    Ok(FromFn::source(sides[0].len(), move |bucket, output| {
        finish_bucket(&job, sides[0].take(bucket), sides[1].take(bucket), &keys, &*combiner, output)
    }))
}

/// Both phases at once, for an input that has all the rows of a key in one morsel.
pub fn aggregate_morsels(job: &Job, input: Stream, keys: &[Field], combiner: &Arc<dyn Combiner>) -> Arc<dyn Source> {
    let (job, keys, combiner) = (job.clone(), keys.to_vec(), combiner.clone());
    FromFn::source(input.morsels(), move |morsel, output| {
        let (mut partial, mut raw, mut groups) = (SpillableBatches::default(), SpillableBatches::default(), None);
        let set_aside = |groups: Option<GroupStates>| {
            groups.map(|groups| job.keep(groups.into_chunk(States::into_partial)?)).transpose()
        };
        input.read(morsel, &mut |chunk| {
            if !combiner.has_partial_form() {
                raw.0.push(job.keep(retain(&chunk))?);
                return Ok(());
            }
            let so_far = groups.get_or_insert_with(|| GroupStates::for_bucket(&keys, &*combiner));
            so_far.update(&chunk)?;
            let len = so_far.table.len();
            if len >= job.sizes().local_groups
                || len > chunk.len() && job.memory().uses_more_than(job.memory().limit() / 8 * 7)
            {
                partial.0.extend(set_aside(groups.take())?);
            }
            Ok(())
        })?;
        match groups {
            Some(groups) if partial.is_empty() => output(groups.into_chunk(States::finish)?),
            groups => {
                partial.0.extend(set_aside(groups)?);
                finish_bucket(&job, partial, raw, &keys, &*combiner, output)
            }
        }
    })
}

fn finish_bucket(
    job: &Job,
    partial: SpillableBatches,
    raw: SpillableBatches,
    keys: &[Field],
    combiner: &dyn Combiner,
    output: Output,
) -> Pushed {
    let by_key = BucketKeys::new(keys.to_vec(), vec![(0..keys.len()).collect(); 2], 2);
    by_key.in_parts(job, vec![partial, raw], &mut |SubPartition { mut inputs, is_oversized }| {
        let mut groups = GroupStates::for_bucket(keys, combiner);
        if is_oversized && !combiner.has_partial_form() && !job.can_pin(2 * inputs[1].weight()) {
            let raw = inputs.remove(1);
            groups.assign(&raw.0[0].load()?.slice(0, 1));
            groups.states.update_large_group(job, raw)?;
        }
        let mut rows_left: usize = inputs.iter().map(SpillableBatches::len).sum();
        for (batches, add) in inputs.into_iter().zip([GroupStates::merge, GroupStates::update]) {
            for chunk in batches.into_chunks() {
                job.check_stop()?;
                for batch in chunk?.batches(job.sizes().batch_rows) {
                    let is_first = groups.table.len() == 0;
                    add(&mut groups, &batch)?;
                    rows_left -= batch.len();
                    if is_first && 2 * groups.table.len() > batch.len() {
                        groups.table.reserve(rows_left.min(2 * job.sizes().bucket_rows));
                    }
                }
            }
        }
        if groups.table.len() == 0 { Ok(()) } else { output(groups.into_chunk(States::finish)?) }
    })
}

pub(super) struct GroupStates<'a> {
    pub table: GroupTable,
    pub key_columns: usize,
    pub states: Box<dyn States + 'a>,
}

impl<'a> GroupStates<'a> {
    fn for_bucket(keys: &[Field], combiner: &'a dyn Combiner) -> Self {
        Self { table: GroupTable::for_bucket(keys), key_columns: keys.len(), states: combiner.states() }
    }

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
