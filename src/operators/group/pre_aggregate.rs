//! The first phase of an aggregation.
//!
//! A worker aggregates in a table that it empties into the buckets before it outgrows the cache. If that hardly reduces
//! the rows, it sends them to the buckets as they are. If the keys fill a range, it goes on without a table.

use super::aggregate::Groups;
use super::{Combiner, States};
use crate::data::{Chunk, Column, Field};
use crate::error::Result;
use crate::kernels::group::{GroupTable, KeyRange};
use crate::runtime::exchange::HashPartitioner;
use crate::runtime::{Job, Pushed, Sink, Sizes};

/// A worker keeps this many times more groups if it finds them without hashing.
const DENSE_FACTOR: usize = 8;

pub(super) struct PreAggregate<'a> {
    pub job: &'a Job,
    pub keys: &'a [Field],
    pub combiner: &'a dyn Combiner,
}

pub(super) struct Worker<'a> {
    groups: Option<Groups<'a>>,
    rows_in_groups: usize,
    /// In place of the groups.
    range: Option<(KeyRange, Box<dyn States + 'a>)>,
    /// Keys that have left one range, as sorted ones do, would leave the next too.
    has_left_range: bool,
    /// How many rows are sent on as they are before aggregating is tried again, in case the data has changed.
    rows_to_skip: usize,
    pub raw: HashPartitioner,
    pub partial: HashPartitioner,
}

impl<'a> Worker<'a> {
    pub fn hand_over(&mut self) -> Result<()> {
        self.rows_in_groups = 0;
        if let Some((range, states)) = self.range.take() {
            let ((groups, keys), states) = (range.into_keys(), states.into_partial()?);
            let states = states.into_iter().map(|state| Column::Flat(state).select(&groups));
            self.partial.push(0, &Chunk::new([keys.into()].into_iter().chain(states).collect(), groups.len()))?;
        }
        self.groups.take().map_or(Ok(()), |groups| self.partial.push(0, &groups.into_chunk(States::into_partial)?))
    }

    fn move_into(&mut self, mut range: KeyRange, mut states: Box<dyn States + 'a>) -> Result<()> {
        states.grow(range.len());
        if let Some(groups) = self.groups.take() {
            let partial = groups.into_chunk(States::into_partial)?;
            states.merge(&range.assign(&partial.column(0)).expect("the range was made for these keys"), &partial)?;
        }
        self.range = Some((range, states));
        Ok(())
    }
}

impl PreAggregate<'_> {
    fn most_groups(&self, is_dense: bool) -> usize {
        let Sizes { local_groups, task_bytes, .. } = self.job.sizes();
        if is_dense { (DENSE_FACTOR * local_groups).min(task_bytes / 64).max(local_groups) } else { local_groups }
    }
}

impl<'a> Sink for PreAggregate<'a> {
    type Local = Worker<'a>;

    fn start(&self) -> Worker<'a> {
        let partitioner = || HashPartitioner::new(self.job, (0..self.keys.len()).collect(), false);
        Worker {
            groups: None,
            rows_in_groups: 0,
            range: None,
            has_left_range: false,
            rows_to_skip: if self.combiner.has_partial_form() { 0 } else { usize::MAX },
            raw: partitioner(),
            partial: partitioner(),
        }
    }

    fn push(&self, worker: &mut Worker<'a>, morsel: usize, chunk: Chunk) -> Pushed {
        if worker.rows_to_skip > 0 {
            worker.rows_to_skip = worker.rows_to_skip.saturating_sub(chunk.len());
            return Ok(worker.raw.push(morsel, &chunk)?);
        }
        if let Some((range, states)) = &mut worker.range {
            if let Some(groups) = range.assign(&chunk.column(0)) {
                return Ok(states.update(&groups, &chunk)?);
            }
            worker.has_left_range = true;
            worker.hand_over()?;
        }
        let groups = worker.groups.get_or_insert_with(|| Groups {
            table: GroupTable::new(self.keys, self.job.sizes().task_bytes / 4),
            key_columns: self.keys.len(),
            states: self.combiner.states(),
        });
        groups.update(&chunk)?;
        worker.rows_in_groups += chunk.len();

        let (len, most_groups) = (groups.table.len(), self.most_groups(groups.table.is_dense()));
        // Long keys can fill the memory well before their number says so.
        let is_too_large = || self.job.memory().uses_more_than(self.job.memory().limit() / 8 * 7);
        if len >= most_groups || len > chunk.len() && is_too_large() {
            if worker.rows_in_groups < 2 * len {
                worker.rows_to_skip = 32 * len;
            }
            worker.hand_over()?;
        } else if !worker.has_left_range
            && self.combiner.allows_empty_groups()
            && let Some(range) = groups.table.filled_range().filter(|range| range.len() <= most_groups)
        {
            worker.move_into(range, self.combiner.states())?;
        }
        Ok(())
    }
}
