//! Runs one task on a worker: its share of a stage's morsels, on one thread, into the partitions of a dataset.

use std::ops::Range;
use std::sync::Arc;

use super::TaskChannel;
use super::action::Action;
use super::dataset::OrderedLayout;
use super::inputs::InputReader;
use super::protocol::{Operation, Task, TaskReport, TaskResult, TaskSource};
use super::shuffle::{ShuffleReader, ShuffleWriter};
use crate::error::{Error, Result};
use crate::execute::Detail;
use crate::execute::engine::Execution;
use crate::execute::pipeline::Pipeline;
use crate::execute::schedule::Inputs;
use crate::execute::sinks::{Discard, ResultSink};
use crate::io::DraftLocation;
use crate::kernels::hash::{hash_chunk, mix};
use crate::operators::closure::Phase;
use crate::operators::partition::{self, Dealing};
use crate::operators::{Project, first_rows, group, slice, sort};
use crate::physical::{Exchange, Node, Op};
use crate::runtime::exchange::{
    EqualKeys, HashShuffle, Ranges, ShuffleBlock, collect, exchange_by, partition_by_hash, rows_in,
};
use crate::runtime::meter::{self, Meters};
use crate::runtime::{Caches, Job, Source, SpillableBatches, Stream, even_runs};

pub fn run(action: &Action, task: &Task, index: usize, channel: &Arc<dyn TaskChannel>) -> TaskReport {
    let push = |partition, message| channel.push(partition, message);
    let (mut writer, mut reader) = (ShuffleWriter::new(index, &push), None);
    let outcome = Job::drive(&action.resources, |job| {
        let compiled = action.compile_on_worker(job, task.snapshot, &**channel)?;
        let (job, plan) = (&job.on_this_thread(), &compiled.plan);
        let reader = &*reader.insert(ShuffleReader::new(job, channel.clone()));
        let execution =
            Arc::new(Execution::new(plan.clone(), Caches::default(), action.tallies.blank(), action.detail));
        let meters = (action.detail >= Detail::Metrics).then(|| Meters::new(plan.nodes.len(), 1, None));
        let (metered, node) = (meter::enter(meters.as_ref()), &plan[task.breaker]);
        let _small_arrays = job.reserve_for_columns(node.fields.len());
        let inputs = match &task.source {
            TaskSource::Pipeline(outputs) => InputReader { job, action, compiled: &compiled, reader }.open(outputs)?,
            TaskSource::Rows(_) => Inputs::new(),
        };
        let pipeline = Pipeline { job: job.clone(), execution: execution.clone(), inputs };
        let mut result = meter::charge_to(Some(node.account), || {
            drop(pipeline.reserve_memory(node)?);
            let stream = Arc::new(match &task.source {
                TaskSource::Pipeline(_) => pipeline.open(node.inputs[0])?,
                TaskSource::Rows(rows) => Arc::new(reader.rows(rows)).stream(job),
            });
            let morsels = even_runs(stream.morsels(), task.tasks).swap_remove(index);
            Share { action, pipeline: &pipeline, task, index, stream, morsels, reader }.run(&mut writer)
        })?;
        drop(metered);

        let readings = meters.iter().flat_map(|meters| (0..plan.nodes.len()).map(|id| (id, meters.read(id))));
        let readings = readings.map(|(id, reading)| (id, reading, execution.has_run(id)));
        result.readings =
            readings.filter(|(_, reading, has_run)| *has_run || reading.rows > 0 || !reading.time.is_zero()).collect();
        result.accumulators = execution.accumulators.send(Phase::Running)?;
        if let Ok(round) = pipeline.round(node) {
            result.aggregators = round.aggregators().send(Phase::Running)?;
        }
        for ((table, file, morsel), rows) in job.skipped_rows_by_part() {
            let position = action.tables.iter().position(|&own| own == table).unwrap_or_default();
            result.skipped_rows.push((position, file.into(), morsel, rows));
        }
        Ok(result)
    });
    let outcome =
        outcome.map_err(|error| reader.map_or_else(|| error.clone().into(), |reader| reader.fault(error.clone())));
    TaskReport { partitions: writer.totals.into_iter().collect(), outcome }
}

/// One task's part of a stage.
struct Share<'a> {
    action: &'a Action,
    pipeline: &'a Pipeline,
    task: &'a Task,
    index: usize,
    /// Of the whole stage.
    stream: Arc<Stream>,
    morsels: Range<usize>,
    reader: &'a Arc<ShuffleReader>,
}

impl Share<'_> {
    fn run(&self, writer: &mut ShuffleWriter) -> Result<TaskResult> {
        let (job, node) = (&self.pipeline.job, self.pipeline.node(self.task.breaker));
        let mut result = TaskResult { partition_sizes: self.stream.partition_sizes(), ..TaskResult::default() };
        match (&self.task.operation, &node.op) {
            (Operation::Keep(layout), op) => {
                let blocks = match *op {
                    Op::Exchange(Exchange::Gather { limit, .. }) => {
                        self.renumbered(first_rows(job, &self.rows(), limit, node.logical.is_observed)?.take_blocks())
                    }
                    _ => self.blocks()?,
                };
                if let Op::Cache(_) = op {
                    result.checksum = checksum_of(&blocks)?;
                }
                self.write_in_order(writer, *layout, blocks)?;
            }
            (
                Operation::KeepAndSample(layout),
                Op::Exchange(Exchange::SortRanges { order, .. } | Exchange::Range(order)),
            ) => {
                let blocks = self.blocks()?;
                let sample = Ranges::sample_of_task(job, (&blocks, order), self.task.tasks)?;
                result.rows = rows_in(&blocks);
                self.write_in_order(writer, *layout, blocks)?;
                writer.write(job, layout.partitions() + self.index, SpillableBatches::from_iter([sample]))?;
            }
            (
                Operation::ByRanges { samples, buckets },
                Op::Exchange(exchange @ (Exchange::SortRanges { order, .. } | Exchange::Range(order))),
            ) => {
                let equal_keys = match exchange {
                    Exchange::Range(_) => EqualKeys::Together,
                    _ => EqualKeys::Spread { morsels: self.stream.morsels() },
                };
                let samples = SpillableBatches::from_iter(self.reader.rows(samples).take_blocks()).load()?;
                let ranges = Ranges::from_keys(&samples, order, *buckets, equal_keys)?;
                writer.write_buckets(job, 0, &ranges.exchange(job, self.blocks()?, order)?)?;
            }
            (Operation::ByPosition { buckets }, op) if let TaskSource::Rows(all) = &self.task.source => {
                let dealing =
                    if let Op::Exchange(Exchange::RoundRobin) = op { Dealing::InTurn } else { Dealing::InRuns };
                let before = all.buckets[..self.morsels.start].iter().map(|bucket| bucket.rows).sum();
                let dealt = partition::by_position(job, self.blocks()?, Some((before, all.rows())), *buckets, dealing)?;
                writer.write_buckets(job, 0, &dealt)?;
            }
            (Operation::HashSide(side), Op::Exchange(Exchange::JoinRanges(join))) => {
                let partitioners = partition_by_hash(job, &self.rows(), &join.input(*side).keys, false)?;
                write_hashed(job, writer, [HashShuffle::new(job, partitioners, false)?])?;
            }
            (Operation::Exchange, Op::Exchange(exchange)) => self.exchange(writer, node, exchange)?,
            (Operation::WriteFiles(location), Op::Sink { position, .. }) => {
                result.files = self.write_files(*position, location)?
            }
            (Operation::Discard, _) => Discard("", None).write(job, self.rows())?,
            _ => return Err(Error::internal("a task does not fit its breaker")),
        }
        Ok(result)
    }

    fn exchange(&self, writer: &mut ShuffleWriter, node: &Node, exchange: &Exchange) -> Result<()> {
        let (job, rows) = (&self.pipeline.job, self.rows());
        let partitioners = match exchange {
            Exchange::Hash { keys, keeps_order } => partition_by_hash(job, &rows, keys, *keeps_order)?,
            Exchange::FirstOfGroups { input, limit } => group::partition_candidates(job, &rows, input, *limit)?,
            Exchange::PreAggregate(aggregate) => {
                let rows = rows.then(Project::operator(aggregate.inputs.clone()));
                return write_hashed(
                    job,
                    writer,
                    group::pre_aggregate_by_hash(job, &rows, &aggregate.keys, &*aggregate.combiner)?,
                );
            }
            Exchange::Keyed { keys, partitioner } => {
                return writer.write_buckets(
                    job,
                    0,
                    &exchange_by(job, &rows, keys, &**partitioner, node.logical.partitions)?,
                );
            }
            Exchange::Gather { limit, order: Some(order) } => {
                let best = sort::top_k(job, rows, &self.pipeline.node(node.inputs[0]).fields, order, *limit)?;
                return writer.write(job, 0, SpillableBatches::from_iter(best.take_blocks()));
            }
            _ => return Err(Error::internal("an exchange needs more than one stage")),
        };
        write_hashed(job, writer, [HashShuffle::new(job, partitioners, false)?])
    }

    fn write_files(&self, sink: usize, location: &DraftLocation) -> Result<Vec<crate::io::TaskFile>> {
        let (target, stores) = self.action.files[sink].as_ref().ok_or_else(|| super::differs("it has another sink"))?;
        let job = &self.pipeline.job;
        if !target.is_per_partition() {
            return target.write_share(job, (self.rows(), 0), stores, location);
        }
        let partitions = even_runs(self.stream.partitions().len(), self.task.tasks).swap_remove(self.index);
        let own = &self.stream.partitions()[partitions.clone()];
        let morsels = own.first().zip(own.last()).map_or(0..0, |(first, last)| first.start..last.end);
        let rows = slice(job, &self.stream, morsels).with_partition_sizes(own.iter().map(ExactSizeIterator::len));
        target.write_share(job, (rows, partitions.start), stores, location)
    }

    fn rows(&self) -> Stream {
        slice(&self.pipeline.job, &self.stream, self.morsels.clone())
    }

    fn blocks(&self) -> Result<Vec<ShuffleBlock>> {
        collect(&self.pipeline.job, &self.rows()).map(|blocks| self.renumbered(blocks))
    }

    /// Gives blocks the numbers that their morsels have in the whole stage.
    fn renumbered(&self, mut blocks: Vec<ShuffleBlock>) -> Vec<ShuffleBlock> {
        blocks.iter_mut().for_each(|block| block.morsel += self.morsels.start);
        blocks
    }

    fn write_in_order(
        &self,
        writer: &mut ShuffleWriter,
        layout: OrderedLayout,
        blocks: Vec<ShuffleBlock>,
    ) -> Result<()> {
        let (partitions, mut blocks) =
            (layout.of_morsels(&self.stream.partition_sizes()).concat(), blocks.into_iter().peekable());
        while let Some(partition) = blocks.peek().map(|block| partitions[block.morsel]) {
            let own = std::iter::from_fn(|| blocks.next_if(|block| partitions[block.morsel] == partition));
            writer.write(&self.pipeline.job, partition, own.collect())?;
        }
        Ok(())
    }
}

/// One after the other, each cut as finely as any reader may want.
fn write_hashed(job: &Job, writer: &mut ShuffleWriter, shuffles: impl IntoIterator<Item = HashShuffle>) -> Result<()> {
    let buckets = 1 << job.sizes().bucket_bits();
    let mut numbered = shuffles.into_iter().enumerate();
    numbered
        .try_for_each(|(number, rows)| writer.write_buckets(job, number * buckets, &*rows.in_buckets(job, buckets)?))
}

fn checksum_of(blocks: &[ShuffleBlock]) -> Result<u64> {
    let add = |sum: u64, block: &ShuffleBlock| {
        Ok(hash_chunk(&block.rows.load()?).iter().fold(sum, |sum, &hash| sum.wrapping_add(mix(hash))))
    };
    blocks.iter().try_fold(0, add)
}
