//! Runs a stage: its pipeline into the breaker at its top.

use std::sync::Arc;

use super::loops;
use super::output::{Outcome, StageOutput};
use super::pipeline::Pipeline;
use super::sinks::ResultSink;
use crate::error::{Error, Result};
use crate::operators::join::{self, Join, RuntimeFilter, Side};
use crate::operators::{Project, coalesce, first_rows, group, partition, sort};
use crate::physical::{BufferedSide, Decision, Exchange, Node, NodeId, Op};
use crate::plan::{self, LoopDependency};
use crate::runtime::exchange::{
    HashShuffle, MaterializedRows, ShuffleBlock, collect_in_memory, exchange_by, materialize, partition_by_hash,
};
use crate::runtime::{Job, SpillableBatches, Stream};

/// A shared set with more morsels has its small ones joined.
const MOST_SMALL_MORSELS: usize = 256;

pub(super) fn run(pipeline: Pipeline, id: NodeId, sinks: &[&dyn ResultSink]) -> Result<Outcome> {
    let (job, execution) = (&pipeline.job.clone(), pipeline.execution.clone());
    let node = &execution.plan[id];
    job.check_stop()?;
    let _small_arrays = job.reserve_for_columns(node.fields.len());
    let output = match &node.op {
        Op::ChooseJoin { planner, sides, tables } => {
            let buffered =
                sides.map(|side| pipeline.rows(side).ok().map(|rows| BufferedSide::of(job, rows.peek_blocks())));
            let has_table = tables.map(|table| table.is_some_and(|table| pipeline.inputs.contains_key(&table)));
            return Ok(match planner.decide(job, &buffered, has_table, 1)? {
                Decision::Use(strategy) => Outcome::Done(StageOutput::Strategy(strategy)),
                Decision::Buffer(side) => Outcome::Needs(sides[side as usize]),
            });
        }
        Op::BuildFilter { column, most_rows } => {
            let side = pipeline.rows(node.inputs[0])?.peek_blocks();
            match RuntimeFilter::build(job, &side, *column, &node.fields[*column].ty, *most_rows)? {
                Some(filter) => StageOutput::Filter(Some(filter.into())),
                None => return Ok(Outcome::Done(StageOutput::Filter(None))),
            }
        }
        Op::Iterate { op, solution_keys } => {
            drop(pipeline.reserve_memory(node)?);
            execution.note(id, |_| ());
            return loops::step(&pipeline, id, op, solution_keys.as_ref());
        }
        Op::Exchange(exchange) => run_exchange(pipeline, node, exchange)?,
        Op::Buffer { .. } => {
            let rows = materialize(job, &pipeline.into_stream(node.inputs[0])?)?;
            let has_many = node.readers > 1 && rows.len() > MOST_SMALL_MORSELS;
            StageOutput::Rows(reread_by(
                node,
                if has_many { rows.compacted(rows.partition_sizes().len(), job.sizes().batch_rows) } else { rows },
            ))
        }
        Op::BuildTable(join) => {
            let rows = pipeline.rows(node.inputs[0])?.take_blocks();
            drop(pipeline);
            table(job, node, join, rows)?
        }
        Op::Cache(cache) => StageOutput::Rows(match execution.caches.get(cache) {
            Some(rows) => rows,
            None => execution.caches.fill(cache, materialize(job, &pipeline.into_stream(node.inputs[0])?)?),
        }),
        Op::Sink { position, .. } => {
            sinks[*position].write(job, pipeline.into_stream(node.inputs[0])?).map(|()| StageOutput::Written)?
        }
        _ => return Err(Error::internal("a stage ends in a node that streams")),
    };
    execution.note(id, |_| ());
    Ok(Outcome::Done(output))
}

fn run_exchange(pipeline: Pipeline, node: &Node, exchange: &Exchange) -> Result<StageOutput> {
    let (job, partitions) = (&pipeline.job.clone(), node.logical.partitions);
    drop(pipeline.reserve_memory(node)?);
    if let Exchange::JoinRanges(join) = exchange {
        let take = |side: Side| pipeline.rows(node.inputs[side as usize]).map(|rows| rows.take_blocks());
        let (build, probe) = (take(join.build_side)?, take(join.build_side.other())?);
        return Ok(StageOutput::Ranges(join::exchange_ranges(job, join, build, probe)?.map(Arc::new)));
    }
    let (fields, input) = (pipeline.node(node.inputs[0]).fields.clone(), pipeline.into_stream(node.inputs[0])?);
    let hashed = |partitioners| Ok(StageOutput::Hashed(HashShuffle::new(job, partitioners, node.readers > 1)?.into()));
    let rows = match exchange {
        Exchange::Hash { keys, keeps_order } => return hashed(partition_by_hash(job, &input, keys, *keeps_order)?),
        Exchange::FirstOfGroups { input: grouped, limit } => {
            return hashed(group::partition_candidates(job, &input, grouped, *limit)?);
        }
        Exchange::PreAggregate(aggregate) => {
            let input = coalesce(job, input).then(Project::operator(aggregate.inputs.clone()));
            return Ok(StageOutput::PartialGroups(
                group::pre_aggregate(job, &input, &aggregate.keys, &*aggregate.combiner)?.into(),
            ));
        }
        Exchange::Broadcast => {
            return broadcast_set(job, node, &input);
        }
        Exchange::Runs(count) => return Ok(StageOutput::Stream(partition::in_runs(job, input, *count)?.into())),
        Exchange::SortRanges { order, per_partition: true } => sort::exchange_ranges(job, input, order)?,
        Exchange::SortRanges { order, per_partition: false } => {
            sort::exchange_ranges(job, input.in_partitions(1), order)?
        }
        Exchange::Gather { limit, order: None } => first_rows(job, &input, *limit, node.logical.is_observed)?,
        Exchange::Gather { limit, order: Some(order) } => sort::top_k(job, input, &fields, order, *limit)?,
        Exchange::Keyed { keys, partitioner } => exchange_by(job, &input, keys, &**partitioner, partitions)?,
        Exchange::Range(order) => partition::by_range(job, &input, order, partitions)?,
        Exchange::RoundRobin => partition::round_robin(job, &input, partitions)?,
        Exchange::JoinRanges(_) => unreachable!("it has two inputs"),
    };
    Ok(StageOutput::Rows(reread_by(node, rows)))
}

pub(super) fn broadcast_set(job: &Job, node: &Node, rows: &Stream) -> Result<StageOutput> {
    let method = if let plan::Op::Closure(closure) = &node.logical.op { closure.method } else { "" };
    let holder = format!("a broadcast set of {}", node.logical.notes.title(method));
    Ok(StageOutput::BroadcastSet(collect_in_memory(job, rows, &holder)?.into()))
}

pub(super) fn table(job: &Job, node: &Node, join: &Arc<Join>, rows: Vec<ShuffleBlock>) -> Result<StageOutput> {
    let is_reused = node.varies == LoopDependency::Never && node.readers > 1;
    join::build_table(job, join, SpillableBatches::from_iter(rows), is_reused).map(StageOutput::Table)
}

fn reread_by(node: &Node, rows: MaterializedRows) -> Arc<MaterializedRows> {
    Arc::new(rows.reread_if(node.readers > 1))
}
