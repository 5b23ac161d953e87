//! Sets up the streaming nodes of a stage, from nothing but the plan and the results of the stages that it reads.

use std::sync::Arc;

use super::engine::Execution;
use super::loops::Round;
use super::output::StageOutput;
use super::schedule::Inputs;
use crate::data::{Chunk, Reservation};
use crate::error::{Error, ErrorKind, Result};
use crate::expr::cheapest_first;
use crate::operators::closure::{self, Calls, Checked, Closure, ClosureContext, Prepared, Tallies};
use crate::operators::group::{self, GroupBuckets, GroupInput, Groups, PartialGroups, in_groups};
use crate::operators::join::{self, Join, RuntimeFilter};
use crate::operators::partition::PendingRows;
use crate::operators::{Chained, Explode, Filter, Pick, Project, Repeat, coalesce, partition, row_id, sort};
use crate::physical::{Aggregate, JoinStrategy, Node, NodeId, Op};
use crate::plan::{Body, ClosureOp, GroupScope, LoopDependency};
use crate::runtime::exchange::{HashShuffle, MaterializedRows};
use crate::runtime::{Job, Source, SpillableBatches, Stream, even_runs, meter};

/// All that a task of a stage needs.
pub(super) struct Pipeline {
    pub job: Job,
    pub execution: Arc<Execution>,
    pub inputs: Inputs,
}

impl Pipeline {
    /// The rows of a node, for the breaker above it. What they are made from is freed with the stream.
    pub fn into_stream(self, id: NodeId) -> Result<Stream> {
        self.open(id)
    }

    pub fn node(&self, id: NodeId) -> &Node {
        &self.execution.plan[id]
    }

    /// With the computed keys that its reader needs, and without those that it needed itself.
    pub fn open(&self, id: NodeId) -> Result<Stream> {
        let node = self.node(id);
        let _span = self.execution.enter_span(id);
        let open = || {
            let mut stream = self.operator(id, node)?;
            let passes_keys_on = matches!(node.op, Op::Sort(_) | Op::Limit | Op::Exchange(_)) && !node.is_added;
            if passes_keys_on && self.node(node.inputs[0]).fields.len() > node.width() {
                stream = stream.then(Arc::new(Pick((0..node.width()).collect())));
            }
            if !node.computed.is_empty() {
                stream = stream.then(Project::operator(node.logical.columns().chain(node.computed.clone()).collect()));
            }
            Ok(stream.counted(id))
        };
        crate::stack::grow(|| meter::charge_to(Some(node.account), open))
    }

    fn operator(&self, id: NodeId, node: &Node) -> Result<Stream> {
        let (job, input) = (&self.job, || self.open(node.inputs[0]));
        match (&node.op, self.inputs.get(&id)) {
            (_, Some(StageOutput::Rows(rows))) => return Ok(rows.stream(job)),
            (_, Some(StageOutput::Stream(rows))) => {
                return Ok(job.stream(rows.clone()).with_partition_sizes(rows.partition_sizes()));
            }
            (Op::Buffer { .. }, _) => return input(),
            (Op::Adaptive(adaptive), _)
                if let Some(&StageOutput::Strategy(strategy)) = self.inputs.get(&adaptive.chooser) =>
            {
                return self.open(node.inputs[adaptive.position(strategy)]);
            }
            (Op::RuntimeFilter { column, rows }, _) => {
                let Some(filter) = self.filter(node.inputs[1], *rows) else { return input() };
                self.execution.note(id, |_| ());
                return Ok(input()?.then(filter.operator(*column)));
            }
            _ => self.execution.note(id, |_| ()),
        }
        // A built-in operator takes its memory from the budget as it goes, so it only has to be there.
        drop(self.reserve_memory(node)?);
        let source: Arc<dyn Source> = match &node.op {
            Op::Reuse(columns) => return Ok(input()?.then(Arc::new(Pick(columns.clone())))),
            Op::Project(exprs) => return Ok(input()?.then(Project::operator(exprs.clone()))),
            Op::Filter(conjuncts) => return Ok(input()?.then(Arc::new(Filter(cheapest_first(conjuncts.clone()))))),
            Op::Repeat(mean) => return Ok(input()?.then(Repeat::operator(*mean))),
            Op::Explode => return Ok(input()?.then(Arc::new(Explode))),
            Op::RowId(kind) => {
                let counted = self.rows(node.inputs[0]).ok().filter(|_| matches!(kind, row_id::RowId::Index));
                return Ok(row_id::add_row_ids(
                    job,
                    input()?,
                    *kind,
                    counted.iter().flat_map(|rows| rows.bucket_rows()),
                ));
            }
            Op::Closure { op, grouped } => return self.closure(node, op, grouped),
            Op::LoopState => return Ok(self.round(node)?.state.stream(job)),
            Op::Sort(order) => {
                let sorted =
                    sort::sort_ranges(job, self.rows(node.inputs[0])?, &self.node(node.inputs[0]).fields, order);
                let is_total = matches!(node.logical.op, crate::plan::Op::Sort { per_partition: false, .. });
                return Ok(if is_total { sorted.in_partitions(node.logical.partitions) } else { sorted });
            }

            Op::Scan { table, leaves, limit: Some(limit), .. } => table.clone().scan_first(leaves, *limit, job)?,
            Op::Scan { table, leaves, filters, filtered, limit: None } => {
                let runtime_filters = node.inputs.iter().zip(filtered).filter_map(|(&input, &column)| {
                    Some(self.filter(input, node.rows.unwrap_or(0.0))?.conditions(&node.logical.column(column)))
                });
                table.clone().scan_where(
                    leaves,
                    &Vec::from_iter(filters.iter().cloned().chain(runtime_filters.flatten())),
                    job,
                )?
            }
            Op::Union => Arc::new(Chained::new(
                node.inputs.iter().map(|&input| Ok(Arc::new(self.open(input)?) as _)).collect::<Result<_>>()?,
            )),
            Op::Limit => self.rows(node.inputs[0])?,
            Op::Aggregate(aggregate) => self.aggregate(id, aggregate)?,
            Op::FirstPerGroup { input, limit } => {
                group::first_per_group(job, self.groups(&node.inputs, input)?, input, *limit)
            }
            Op::Window { window, keeps_buckets } => {
                return window.stream(
                    job,
                    self.groups(&node.inputs, &window.input)?,
                    *keeps_buckets,
                    node.logical.partitions,
                );
            }
            Op::CountPerPartition => Arc::new(partition::count_per_partition(&*self.rows(node.inputs[0])?)),
            Op::Join(join, strategy) => self.join(id, join, *strategy)?,
            Op::ZoneMap(join) => join::map_zones(job, join, self.rows(node.inputs[0])?),
            Op::LookUp => self.round(node)?.solution()?.clone().look_up(job, self.hashed(node.inputs[0])?)?,
            _ => return Err(missing(id)),
        };
        Ok(job.stream(source).in_partitions(node.logical.partitions))
    }

    fn aggregate(&self, id: NodeId, Aggregate { inputs, keys, combiner }: &Aggregate) -> Result<Arc<dyn Source>> {
        let input = self.node(id).inputs[0];
        let Some(StageOutput::PartialGroups(groups)) = self.inputs.get(&input) else {
            return Ok(group::aggregate_morsels(
                &self.job,
                self.open(input)?.then(Project::operator(inputs.clone())),
                keys,
                combiner,
            ));
        };
        if let PartialGroups::ByRange(..) = **groups {
            self.execution.note(id, |findings| findings.strategy = Some("per worker, then range exchange"));
        }
        group::merge_groups(&self.job, groups, keys, combiner)
    }

    fn join(&self, id: NodeId, join: &Arc<Join>, strategy: JoinStrategy) -> Result<Arc<dyn Source>> {
        let (job, node) = (&self.job, self.node(id));
        if let Some(StageOutput::Ranges([build, probe])) = self.inputs.get(&node.inputs[0]) {
            return Ok(join::merge_ranges(job, join, build.clone(), probe.clone()));
        }
        let [build, probe] =
            [strategy.build_side(), strategy.build_side().other()].map(|side| node.inputs[side as usize]);
        if let Some(StageOutput::Table(table)) = self.inputs.get(&build) {
            return Ok(Arc::new(coalesce(job, self.open(probe)?).then(table.clone())));
        }
        if let JoinStrategy::Ranges(_) = strategy {
            let zone_maps = node.inputs[2..].iter().map(|&input| self.broadcast_set(input));
            let zone_maps = zone_maps.collect::<Result<Vec<_>>>()?;
            return join::join_ranges(job, join, [self.rows(build)?, self.rows(probe)?], &zone_maps);
        }
        // A small build side still needs enough buckets to share out the probing.
        let fewest = 4 * node.logical.partitions * job.sizes().batch_rows;
        let sides = self.co_partitioned(&[build, probe], |rows| rows[0].max(rows[1] / 2).max(fewest))?;
        let keeps_tables = node.varies != self.node(build).varies;
        let tables =
            keeps_tables.then(|| self.round(node)).transpose()?.and_then(|round| round.tables_of(id, sides[0].len()));
        Ok(join::join_buckets(job, join, sides[0].clone(), sides[1].clone(), tables))
    }

    /// `planned_rows` gets the rows of each exchange, and says how many the buckets should suit.
    fn co_partitioned(
        &self,
        exchanges: &[NodeId],
        planned_rows: impl FnOnce(&[usize]) -> usize,
    ) -> Result<Vec<Arc<MaterializedRows>>> {
        if let Ok(by_partitioner) = exchanges.iter().map(|&exchange| self.rows(exchange)).collect() {
            return Ok(by_partitioner);
        }
        let shuffles = exchanges.iter().map(|&exchange| self.hashed(exchange)).collect::<Result<Vec<_>>>()?;
        HashShuffle::co_partitioned(
            &self.job,
            &shuffles,
            planned_rows(&Vec::from_iter(shuffles.iter().map(|shuffle| shuffle.rows()))),
        )
    }

    fn groups(&self, inputs: &[NodeId], first: &GroupInput) -> Result<GroupBuckets> {
        if !matches!(self.node(inputs[0]), Node { op: Op::Exchange(_), is_added: true, .. }) {
            return self.open(inputs[0]).map(GroupBuckets::Morsels);
        }
        self.co_partitioned(inputs, |rows| if first.keys.is_empty() { 0 } else { rows.iter().sum() })
            .map(GroupBuckets::Exchanged)
    }

    fn closure(&self, node: &Node, op: &ClosureOp, grouped: &[GroupInput]) -> Result<Stream> {
        let job = &self.job;
        let (closure, scope) = match &op.body {
            // A check of forwarded fields needs the rows twice.
            Body::Groups { closure, scope: GroupScope::EveryPartition, groupings }
                if groupings[0].order.is_empty() && op.forwarded.is_empty() =>
            {
                let (input, runner) = (Arc::new(self.open(node.inputs[0])?), job.clone());
                let partitions = even_runs(input.partitions().len(), node.logical.partitions);
                return Ok(closure::run(
                    job,
                    self.prepare(node, op, closure)?,
                    partitions,
                    true,
                    move |partition, feed| {
                        let rows = PendingRows::new(&runner, &input, partition);
                        feed(Groups::of_partition(rows.clone())).and_then(|()| rows.drain())
                    },
                ));
            }
            Body::Groups { closure, scope, .. } => (closure, scope),
            Body::Rows(closure) => {
                let input = self.open(node.inputs[0])?;
                let (closure, partitions) = (self.prepare(node, op, closure)?, input.partitions().to_vec());
                return Ok(closure::run(job, closure, partitions, op.needs_partitions, move |morsel, feed| {
                    input.read(morsel, feed)
                }));
            }
        };
        let (buckets, needs_partitions) = match scope {
            GroupScope::WholeSet(_) => (self.groups(&node.inputs[..grouped.len()], &grouped[0])?, op.needs_partitions),
            _ => (GroupBuckets::Partitions(self.open(node.inputs[0])?), true),
        };
        let (partitions, takes_empty) =
            (even_runs(buckets.len(), node.logical.partitions), matches!(scope, GroupScope::EveryPartition));
        let (runner, grouped) = (job.clone(), grouped.to_vec());
        Ok(closure::run(job, self.prepare(node, op, closure)?, partitions, needs_partitions, move |bucket, feed| {
            let sides = buckets.take(&runner, bucket)?;
            if sides.iter().all(SpillableBatches::is_empty) && !takes_empty {
                Ok(())
            } else {
                in_groups(&runner, sides, &grouped, feed)
            }
        }))
    }

    fn prepare<I: Calls + 'static>(
        &self,
        node: &Node,
        op: &ClosureOp,
        closure: &Arc<dyn Closure<I>>,
    ) -> Result<Arc<dyn Prepared<I>>> {
        let broadcast_set = |&input: &NodeId| self.broadcast_set(input).map(|rows| rows.to_vec());
        let (name, round, no_aggregators) =
            (node.logical.notes.title(op.method), self.round(node).ok(), Tallies::default());
        let closure = closure.clone().prepare(ClosureContext {
            name: name.clone(),
            partitions: node.logical.partitions,
            given: &op.given,
            broadcast_sets: node.inputs[op.given.len()..]
                .iter()
                .map(broadcast_set)
                .collect::<Result<Vec<_>>>()?
                .into_iter(),
            superstep: round.map_or(0, |round| round.superstep),
            memory: self.reserve_memory(node)?,
            accumulators: &self.execution.accumulators,
            aggregators: round.map_or(&no_aggregators, |round| round.aggregators()),
        })?;
        let (forwarded, is_map) = (op.forwarded.clone(), op.method == "map");
        Ok(if forwarded.is_empty() { closure } else { Arc::new(Checked { closure, name, forwarded, is_map }) })
    }

    /// The operator's least memory, and as much of its preferred memory as leaves half the free budget to others.
    pub fn reserve_memory(&self, node: &Node) -> Result<Reservation> {
        let (notes, job) = (&node.logical.notes, &self.job);
        let least = notes.min_memory.unwrap_or(0);
        if least > 0 {
            job.make_room(least)?;
        }
        job.memory().reserve(least, notes.preferred_memory.unwrap_or(0)).ok_or_else(|| {
            let limit = job.memory().limit();
            let message = format!(
                "`{}` needs at least {least} bytes, which the memory limit of {limit} cannot spare",
                node.logical
            );
            Error::new(ErrorKind::Limit, message)
                .with_help("raise `memory_limit` or ARROWSET_MEMORY_LIMIT, or lower `set_min_resources`")
        })
    }

    pub fn rows(&self, id: NodeId) -> Result<Arc<MaterializedRows>> {
        if let Some(StageOutput::Rows(rows)) = self.inputs.get(&id) { Ok(rows.clone()) } else { Err(missing(id)) }
    }

    pub fn hashed(&self, id: NodeId) -> Result<&HashShuffle> {
        if let Some(StageOutput::Hashed(rows)) = self.inputs.get(&id) { Ok(rows) } else { Err(missing(id)) }
    }

    fn broadcast_set(&self, id: NodeId) -> Result<Arc<[Chunk]>> {
        if let Some(StageOutput::BroadcastSet(rows)) = self.inputs.get(&id) {
            Ok(rows.clone())
        } else {
            Err(missing(id))
        }
    }

    fn filter(&self, id: NodeId, rows: f64) -> Option<Arc<RuntimeFilter>> {
        let Some(StageOutput::Filter(filter)) = self.inputs.get(&id) else { return None };
        filter.clone().filter(|filter| filter.pays_for(rows))
    }

    pub fn round(&self, node: &Node) -> Result<&Round> {
        let iterate = if let LoopDependency::With(the_loop) = node.varies {
            self.execution.plan.loops[&the_loop].iterate
        } else {
            NodeId::MAX
        };
        if let Some(StageOutput::Round(round)) = self.inputs.get(&iterate) { Ok(round) } else { Err(missing(iterate)) }
    }
}

fn missing(id: NodeId) -> Error {
    Error::internal(format_args!("a stage lacks the result of node {id}"))
}
