//! The stages that each pipeline breaker takes on a cluster, which are none, one or two.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::dataset::{OrderedLayout, RemoteRows};
use super::launch::{Attempt, Delivery, StageInput};
use super::protocol::{Fault, Operation, RemoteOutput};
use crate::error::{Error, Result};
use crate::execute::output::{Outcome, StageOutput};
use crate::execute::schedule::Inputs;
use crate::execute::sinks::{Destination, ResultSink};
use crate::operators::join::{RuntimeFilter, Side};
use crate::physical::{BufferedSide, Decision, Exchange, NodeId, Op};
use crate::runtime::CacheId;

/// A stage may probe several tables, and each takes twice its rows while it is built.
const TABLES_PER_WORKER: usize = 8;

impl Attempt<'_> {
    pub fn run_breaker(&mut self, id: NodeId, inputs: &Inputs, sinks: &[&dyn ResultSink]) -> Result<Outcome, Fault> {
        let plan = self.execution.plan.clone();
        let output = match &plan[id].op {
            Op::ChooseJoin { planner, sides, tables } => {
                let side = |rows: RemoteRows| BufferedSide { rows: rows.rows(), fits: self.fits(&rows), blocks: None };
                let buffered = sides.map(|own| rows_of(inputs, own).ok().map(side));
                let has_table = tables.map(|table| table.is_some_and(|table| inputs.contains_key(&table)));
                return Ok(match planner.decide(&self.job, &buffered, has_table, self.capacity.workers)? {
                    Decision::Use(strategy) => Outcome::Done(StageOutput::Strategy(strategy)),
                    Decision::Buffer(side) => Outcome::Needs(sides[side as usize]),
                });
            }
            Op::BuildFilter { most_rows, .. } => {
                // Every worker fetches the whole side.
                let (side, workers) = (rows_of(inputs, plan[id].inputs[0])?, self.capacity.workers as f64);
                if *most_rows < RuntimeFilter::ROWS_PER_KEY.max(workers) * side.rows() as f64 || !self.fits(&side) {
                    return Ok(Outcome::Done(RemoteOutput::Filter(None).into()));
                }
                RemoteOutput::Filter(Some(side))
            }
            Op::Iterate { op, .. } => return Ok(self.step_loop(id, op, inputs)?),
            Op::Exchange(exchange) => self.exchange(id, exchange, inputs)?,
            Op::Buffer { .. } => RemoteOutput::Rows(self.keep(id, inputs)?),
            Op::BuildTable(_) => RemoteOutput::Table(rows_of(inputs, plan[id].inputs[0])?),
            Op::Cache(cache) => RemoteOutput::Rows(self.cache(id, cache, inputs)?),
            Op::Sink { position, .. } => {
                self.deliveries[*position] = self.sink(id, sinks[*position], inputs)?;
                self.execution.note(id, |_| ());
                return Ok(Outcome::Done(StageOutput::Written));
            }
            _ => return Err(Error::internal("a stage ends in a node that streams").into()),
        };
        self.execution.note(id, |_| ());
        Ok(Outcome::Done(output.into()))
    }

    /// Whether every worker has room for a table of these rows.
    fn fits(&self, rows: &RemoteRows) -> bool {
        rows.bytes() <= (self.worker_memory / TABLES_PER_WORKER).min(self.job.sizes().pinned_bytes)
    }

    /// The rows below a breaker, in their order and their logical partitions.
    fn keep(&mut self, id: NodeId, inputs: &Inputs) -> Result<RemoteRows, Fault> {
        let input = self.execution.plan[id].inputs[0];
        match rows_of(inputs, input) {
            Ok(rows) if self.execution.plan[input].is_added && self.execution.plan[input].computed.is_empty() => {
                Ok(rows)
            }
            _ => Ok(self.keep_in_order(self.pipeline(id, inputs)?)?.0),
        }
    }

    /// Also returns the checksum of a `cache`.
    fn keep_in_order(&mut self, input: StageInput) -> Result<(RemoteRows, u64), Fault> {
        let layout = OrderedLayout::new(input.tasks, input.most_logical_partitions);
        let kept = self.launch(input, Operation::Keep(layout), layout.partitions())?;
        let checksum = kept.tasks.iter().fold(0, |sum, task| task.checksum.wrapping_add(sum));
        Ok((layout.rows(&kept.dataset, &kept.tasks[0].partition_sizes), checksum))
    }

    fn cache(&mut self, id: NodeId, cache: &CacheId, inputs: &Inputs) -> Result<RemoteRows, Fault> {
        if let Some(rows) = self.driver.cached(cache) {
            return Ok(rows);
        }
        let (rows, checksum) = self.keep_in_order(self.pipeline(id, inputs)?)?;
        self.action.has_filled_cache.store(true, Relaxed);
        let place = self.execution.plan[id].logical.origin().map(|origin| format!(" at {origin}")).unwrap_or_default();
        self.driver.fill_cache(cache, rows.clone(), checksum).map_err(|error| error.at(format!("`cache`{place}")))?;
        Ok(rows)
    }

    fn sink(&mut self, id: NodeId, sink: &dyn ResultSink, inputs: &Inputs) -> Result<Delivery, Fault> {
        let operation = match sink.destination() {
            Destination::Nowhere => Operation::Discard,
            Destination::Files(files) if let Some(location) = files.draft_location() => Operation::WriteFiles(location),
            _ => return self.keep(id, inputs).map(Delivery::Rows),
        };
        let written = self.launch(self.pipeline(id, inputs)?, operation, 0)?;
        Ok(Delivery::Files(written.tasks.into_iter().flat_map(|task| task.files).collect()))
    }

    fn exchange(&mut self, id: NodeId, exchange: &Exchange, inputs: &Inputs) -> Result<RemoteOutput, Fault> {
        let plan = self.execution.plan.clone();
        let (partitions, hashes) = (plan[id].logical.partitions, 1 << self.job.sizes().bucket_bits());
        let rows = match exchange {
            Exchange::Hash { .. } | Exchange::FirstOfGroups { .. } => {
                return Ok(RemoteOutput::Hashed(self.in_buckets(
                    self.pipeline(id, inputs)?,
                    Operation::Exchange,
                    hashes,
                )?));
            }
            Exchange::PreAggregate(_) => {
                let both = self.launch(self.pipeline(id, inputs)?, Operation::Exchange, 2 * hashes)?.dataset;
                return Ok(RemoteOutput::PartialGroups(
                    [0, hashes].map(|first| RemoteRows::of(&both, first..first + hashes)),
                ));
            }
            // A hash needs no sample, and each bucket is sorted and merged all the same.
            Exchange::JoinRanges(join) => {
                let mut hashed = |side: Side| {
                    let rows = self.kept_rows(id, rows_of(inputs, plan[id].inputs[side as usize])?);
                    self.in_buckets(rows, Operation::HashSide(side), hashes)
                };
                return Ok(RemoteOutput::MergeSides([hashed(join.build_side)?, hashed(join.build_side.other())?]));
            }
            Exchange::Broadcast => return self.keep(id, inputs).map(RemoteOutput::BroadcastSet),
            Exchange::Keyed { .. } => self.in_buckets(self.pipeline(id, inputs)?, Operation::Exchange, partitions)?,
            Exchange::Gather { limit, order: None } => {
                let mut input = self.pipeline(id, inputs)?;
                input.tasks = input.tasks.min(self.capacity.slots);
                self.keep_in_order(input)?.0.first(*limit)
            }
            Exchange::Gather { .. } => {
                let input = self.pipeline(id, inputs)?;
                let (tasks, best) = (input.tasks, self.in_buckets(input, Operation::Exchange, 1)?);
                let mut of_all_tasks = self.kept_rows(id, best.clone());
                of_all_tasks.tasks = 1;
                if tasks == 1 { best } else { self.in_buckets(of_all_tasks, Operation::Exchange, 1)? }
            }
            Exchange::SortRanges { per_partition: true, .. } => self.keep(id, inputs)?.merged(),
            Exchange::SortRanges { .. } => {
                let (rows, samples) = self.keep_and_sample(id, inputs)?;
                match self.job.sizes().range_buckets(rows.rows()) {
                    1 => rows.in_partitions(1).merged(),
                    buckets => {
                        let ranges = Operation::ByRanges { samples, buckets };
                        self.in_buckets(self.kept_rows(id, rows), ranges, buckets)?.in_partitions(1)
                    }
                }
            }
            Exchange::Range(_) => {
                let (rows, samples) = self.keep_and_sample(id, inputs)?;
                self.in_buckets(
                    self.kept_rows(id, rows),
                    Operation::ByRanges { samples, buckets: partitions },
                    partitions,
                )?
            }
            Exchange::RoundRobin => {
                let rows = self.keep(id, inputs)?;
                self.in_buckets(self.kept_rows(id, rows), Operation::ByPosition { buckets: partitions }, partitions)?
            }
            &Exchange::Runs(buckets) => match self.keep(id, inputs)? {
                rows if rows.partition_sizes.len() == buckets || rows.buckets.len() >= buckets => {
                    rows.in_partitions(buckets)
                }
                rows => self.in_buckets(self.kept_rows(id, rows), Operation::ByPosition { buckets }, buckets)?,
            },
        };
        Ok(RemoteOutput::Rows(rows))
    }

    fn in_buckets(&mut self, input: StageInput, operation: Operation, buckets: usize) -> Result<RemoteRows, Fault> {
        Ok(RemoteRows::of(&self.launch(input, operation, buckets)?.dataset, 0..buckets))
    }

    /// The rows, and a sample of their keys to which each task adds by its share of them.
    fn keep_and_sample(&mut self, id: NodeId, inputs: &Inputs) -> Result<(RemoteRows, RemoteRows), Fault> {
        let input = self.pipeline(id, inputs)?;
        let (tasks, layout) = (input.tasks, OrderedLayout::new(input.tasks, input.most_logical_partitions));
        let kept = self.launch(input, Operation::KeepAndSample(layout), layout.partitions() + tasks)?;
        let mut samples = RemoteRows::of(&kept.dataset, layout.partitions()..layout.partitions() + tasks);
        let strides = kept.tasks.iter().zip(&samples.buckets).map(|(task, own)| task.rows.div_ceil(own.rows.max(1)));
        let stride = strides.fold(1, usize::max);
        kept.tasks.iter().zip(&mut samples.buckets).for_each(|(task, own)| own.rows = task.rows.div_ceil(stride));
        Ok((layout.rows(&kept.dataset, &kept.tasks[0].partition_sizes), samples))
    }
}

/// The result of a buffer or of a hash exchange.
pub fn rows_of(inputs: &Inputs, id: NodeId) -> Result<RemoteRows> {
    match inputs.get(&id) {
        Some(StageOutput::Remote(output)) if let RemoteOutput::Rows(rows) | RemoteOutput::Hashed(rows) = &**output => {
            Ok(rows.clone())
        }
        _ => Err(Error::internal(format_args!("the driver lacks the rows of node {id}"))),
    }
}

impl From<RemoteOutput> for StageOutput {
    fn from(output: RemoteOutput) -> Self {
        Self::Remote(Arc::new(output))
    }
}
