//! The first phase of an aggregation.
//!
//! A worker aggregates in a table that it empties into the buckets before it outgrows the cache. If that hardly reduces
//! the rows, it sends them to the buckets as they are. If the keys fill a range, it goes on without a table.

use super::aggregate::GroupStates;
use super::by_range::groups_with_rows;
use super::{Combiner, States};
use crate::data::{Chunk, Field};
use crate::error::Result;
use crate::kernels::group::{GroupTable, KeyRange, KeySpan};
use crate::runtime::exchange::HashPartitioner;
use crate::runtime::{Job, Pushed, Sink, Sizes};

/// A worker keeps this many times more groups if it finds them without hashing.
const DENSE_FACTOR: usize = 8;
/// The table of a shorter range stays in cache anyway.
const SHORTEST_RANGE: usize = 1 << 14;

pub(super) struct PreAggregate<'a> {
    pub job: &'a Job,
    pub keys: &'a [Field],
    pub combiner: &'a dyn Combiner,
}

pub(super) struct Worker<'a> {
    groups: Option<GroupStates<'a>>,
    rows_in_groups: usize,
    /// In place of the groups.
    range: Option<(KeyRange, Box<dyn States + 'a>)>,
    /// Keys that have left one range, as sorted ones do, would leave the next too.
    has_left_range: bool,
    /// How many rows are sent on as they are before aggregating is tried again, in case the data has changed.
    rows_to_skip: usize,
    /// After so many rows it is given up if hardly a key has come twice. Keys may come in cycles, so each try is longer.
    trial_rows: usize,
    /// As many as an earlier table has had, if that filled up.
    expected_groups: usize,
    pub raw: HashPartitioner,
    pub partial: HashPartitioner,
}

impl<'a> Worker<'a> {
    fn hand_over(&mut self) -> Result<()> {
        self.take_groups()?.map_or(Ok(()), |groups| self.partial.push(0, &groups))
    }

    /// The keys and partial states that have not been handed over.
    pub fn take_groups(&mut self) -> Result<Option<Chunk>> {
        self.rows_in_groups = 0;
        match self.range.take() {
            Some((range, states)) => Ok(Some(groups_with_rows(range, states.into_partial()?))),
            None => self.groups.take().map(|groups| groups.into_chunk(States::into_partial)).transpose(),
        }
    }

    /// The groups that have not been handed over, with their keys ascending. These lie in a [span](Self::span).
    pub fn into_ascending(mut self, combiner: &'a dyn Combiner) -> Result<Option<Chunk>> {
        if let Some(span) = self.groups.as_ref().and_then(|groups| groups.table.span()) {
            self.move_into(span, combiner.states())?;
        }
        self.take_groups()
    }

    fn span(&self) -> Option<KeySpan> {
        self.range.as_ref().map(|(range, _)| range.span().clone()).or_else(|| self.groups.as_ref()?.table.span())
    }

    fn move_into(&mut self, span: KeySpan, mut states: Box<dyn States + 'a>) -> Result<()> {
        states.grow(span.len());
        let mut range = KeyRange::new(span);
        if let Some(groups) = self.groups.take() {
            let partial = groups.into_chunk(States::into_partial)?;
            states.merge(&range.assign(&partial.column(0)).expect("the range was made for these keys"), &partial)?;
        }
        self.range = Some((range, states));
        Ok(())
    }
}

impl PreAggregate<'_> {
    /// Where all the keys lie, if they fill a range and no rows have gone to the buckets of their hash.
    pub fn common_span(&self, workers: &[Worker]) -> Option<KeySpan> {
        let holds_all = |worker: &Worker| worker.raw.is_empty() && worker.partial.is_empty();
        if !(workers.iter().all(holds_all) && workers.iter().any(|worker| worker.range.is_some())) {
            return None;
        }
        let busy = workers.iter().filter(|worker| worker.range.is_some() || worker.groups.is_some());
        let span = busy.map(Worker::span).collect::<Option<Vec<_>>>()?.into_iter().reduce(KeySpan::covering)?;
        (span.len() <= 2 * self.most_groups(true)).then_some(span)
    }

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
            trial_rows: self.job.sizes().batch_rows,
            expected_groups: 0,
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
        let groups = worker.groups.get_or_insert_with(|| GroupStates {
            table: GroupTable::new(self.keys, self.job.sizes().task_bytes / 4),
            key_columns: self.keys.len(),
            states: self.combiner.states(),
        });
        let known = groups.table.len();
        groups.update(&chunk)?;
        if worker.rows_in_groups == 0 {
            groups.table.reserve(worker.expected_groups.min(self.job.sizes().task_bytes / 64));
        }
        worker.rows_in_groups += chunk.len();

        let (len, most_groups) = (groups.table.len(), self.most_groups(groups.table.is_dense()));
        // Long keys can fill the memory well before their number says so.
        let is_too_large = || self.job.memory().uses_more_than(self.job.memory().limit() / 8 * 7);
        // Random keys that repeat this seldom are too many for a table.
        let is_futile =
            len >= worker.trial_rows && 49 * worker.rows_in_groups < 50 * len && !groups.table.may_be_dense();
        // Keys that come in runs and stay as often new as at first gain nothing from a larger table.
        let is_clustered = len >= most_groups / 8
            && worker.rows_in_groups >= 2 * len
            && 5 * (len - known) * worker.rows_in_groups >= 4 * len * chunk.len()
            && !groups.table.may_be_dense();
        if is_futile || is_clustered || len >= most_groups || len > chunk.len() && is_too_large() {
            if worker.rows_in_groups < 2 * len {
                (worker.rows_to_skip, worker.trial_rows) = (32 * len, worker.trial_rows.saturating_mul(4));
            }
            worker.expected_groups =
                if is_clustered || len >= most_groups { len.min(self.most_groups(false)) } else { 0 };
            worker.hand_over()?;
        } else if !worker.has_left_range
            && self.combiner.allows_empty_groups()
            && let Some(span) = groups.table.span().map(KeySpan::with_margin)
        {
            // While most rows still bring a new key, the range will fill further.
            let cells_per_key = if worker.rows_in_groups < 2 * len { 16 } else { 4 };
            if (SHORTEST_RANGE..=most_groups.min(cells_per_key * len)).contains(&span.len()) {
                worker.move_into(span, self.combiner.states())?;
            }
        }
        Ok(())
    }
}
