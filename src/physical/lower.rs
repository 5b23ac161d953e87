//! Turns a query into a physical plan: an algorithm for each operator, and the exchanges that those need.

use std::sync::Arc;

use super::builder::Operator;
use super::runtime_filters::{Offer, Placement, Pushed};
use super::{Aggregate, Exchange, NodeId, Op, PhysicalPlan};
use crate::error::{Error, Result};
use crate::expr::Expr;
use crate::io::Catalog;
use crate::operators::group::{Aggregation, Combiner, GroupInput};
use crate::operators::row_id::RowId;
use crate::operators::window::Window;
use crate::optimize::Statistics;
use crate::plan::{self, Body, ClosureOp, GroupScope, JoinHint, LoopDependency, LoopOp, Origin, Plan, Query, Scheme};
use crate::runtime::exchange::ByHash;

/// What takes the rows of one of a query's outputs.
#[derive(Clone)]
pub struct SinkSpec {
    pub description: String,
    pub origin: Origin,
    /// Whether a program can tell when it is written, so that it must keep its place among the others.
    pub is_ordered: bool,
}

pub(super) struct Lowering<'a, 'job> {
    pub plan: PhysicalPlan,
    pub statistics: &'a mut Statistics<'job>,
    pub default_hint: JoinHint,
    pub in_delta_loop: bool,
    pub filters: Vec<Offer>,
    query: &'a Query,
    catalog: &'a Catalog<'job>,
    /// The buffer of each shared set. It is lowered where it is first used, which may be inside a loop.
    shared: Vec<Option<NodeId>>,
    /// They may cost a look at the data.
    needs_estimates: bool,
}

/// Opens every table, so that a missing file or column is found before any work is done.
///
/// `default_hint` stands in for a missing hint on every join that it suits. A plan that `is_shown` has all its estimates.
pub fn lower<'job>(
    query: &Query,
    sinks: Vec<SinkSpec>,
    (catalog, statistics): (&Catalog<'job>, &mut Statistics<'job>),
    default_hint: JoinHint,
    is_shown: bool,
) -> Result<PhysicalPlan> {
    statistics.follow(query);
    let (plan, filters, shared) = (PhysicalPlan::default(), Vec::new(), vec![None; query.shared.len()]);
    let mut lowering = Lowering {
        plan,
        statistics,
        default_hint,
        in_delta_loop: false,
        filters,
        query,
        catalog,
        shared,
        needs_estimates: is_shown,
    };
    let (mut last_ordered, mut since) = (None, Vec::new());
    for (position, (output, SinkSpec { description, origin, is_ordered })) in
        query.outputs.iter().zip(sinks).enumerate()
    {
        let (input, plan) = (lowering.lower(output, Vec::new())?, &mut lowering.plan);
        let sink =
            plan.add_step(Operator { plan: output, rows: None }, Op::Sink { position, description, origin }, input);
        let node = &mut plan.nodes[sink];
        (node.rows, node.after) = (None, Vec::from_iter(last_ordered));
        if is_ordered {
            node.after.append(&mut since);
            last_ordered = Some(sink);
        } else {
            since.push(sink);
        }
        plan.sinks.push(sink);
    }
    Ok(lowering.plan)
}

impl Lowering<'_, '_> {
    /// `filters` are the runtime filters that joins further up have for its columns.
    pub(super) fn lower(&mut self, plan: &Plan, filters: Vec<Pushed>) -> Result<NodeId> {
        let needed_estimates = self.needs_estimates;
        let operator = Operator { plan, rows: needed_estimates.then(|| self.statistics.rows(plan)) };
        self.needs_estimates |= matches!(plan.op, plan::Op::Join(_));
        let Placement { below, here } = self.place_filters(plan, filters);
        let first_node = self.plan.uncharged.len();
        let id = crate::stack::grow(|| self.operator(operator, below, &here))?;
        self.needs_estimates = needed_estimates;
        self.plan.charge(first_node, id);
        self.plan.note_clustering(id);
        Ok(self.add_filters(operator, id, here))
    }

    fn operator(&mut self, operator: Operator, below: Vec<Vec<Pushed>>, here: &[(Pushed, f64)]) -> Result<NodeId> {
        let logical = operator.plan;
        match &logical.op {
            plan::Op::Join(join) => return self.join(operator, join, below),
            plan::Op::Iterate(op) => return self.iterate(operator, op),
            _ => {}
        }
        let mut inputs = logical
            .inputs
            .iter()
            .zip(below)
            .map(|(input, filters)| self.lower(input, filters))
            .collect::<Result<Vec<_>>>()?;
        let op = match &logical.op {
            plan::Op::Scan { table, leaves } => {
                let (table, filtered) =
                    (self.catalog.open(table)?, here.iter().map(|(filter, _)| filter.column).collect());
                inputs.extend(here.iter().map(|&filter| self.use_filter(filter)));
                Op::Scan { table, leaves: leaves.clone(), filters: Vec::new(), filtered, limit: None }
            }
            plan::Op::Reuse { set, columns, .. } => {
                inputs.push(self.shared_set(*set)?);
                Op::Reuse(columns.iter().map(|&column| self.query.shared[*set].position(column)).collect())
            }
            plan::Op::Project(exprs) => Op::Project(exprs.clone()),
            plan::Op::Filter(conjuncts) => {
                self.let_scan_skip(inputs[0], conjuncts);
                Op::Filter(conjuncts.clone())
            }
            plan::Op::Closure(op) => return Ok(self.closure(operator, op, inputs)),
            plan::Op::Union => Op::Union,
            plan::Op::First(limit) => {
                self.limit_scans(inputs[0], *limit);
                self.exchange(operator, &mut inputs[0], Exchange::Gather { limit: *limit, order: None });
                Op::Limit
            }
            plan::Op::TopK { order, limit } => {
                let order = Some(self.plan.nodes[inputs[0]].sort_columns(order));
                self.exchange(operator, &mut inputs[0], Exchange::Gather { limit: *limit, order });
                Op::Limit
            }
            plan::Op::Sort { order, per_partition } => {
                let order = self.plan.nodes[inputs[0]].sort_columns(order);
                self.exchange(
                    operator,
                    &mut inputs[0],
                    Exchange::SortRanges { order: order.clone(), per_partition: *per_partition },
                );
                Op::Sort(order)
            }
            plan::Op::Aggregate { keys, aggregates } => {
                let aggregation = Aggregation::new(keys, aggregates);
                return Ok(self.aggregate(
                    operator,
                    inputs[0],
                    keys,
                    aggregation.inputs().to_vec(),
                    Arc::new(aggregation),
                ));
            }
            plan::Op::Reduce { keys, reducer } => {
                let read = keys.iter().cloned().chain(logical.inputs[0].columns()).collect();
                return Ok(self.aggregate(operator, inputs[0], keys, read, reducer(logical.notes.title("reduce"))));
            }
            plan::Op::FirstPerGroup { grouping, limit } => {
                let (input, limit) = (self.plan.nodes[inputs[0]].grouped(grouping), *limit);
                let (keys, exchange) = (keys_of(&input), Exchange::FirstOfGroups { input: input.clone(), limit });
                return Ok(self.plan.add_grouping(
                    operator,
                    Op::FirstPerGroup { input, limit },
                    (inputs[0], &[]),
                    &keys,
                    exchange,
                ));
            }
            plan::Op::Window { grouping, calls } => {
                let input = self.plan.nodes[inputs[0]].grouped(grouping);
                let (keys, exchange) = (keys_of(&input), in_order(&input));
                return Ok(self.plan.add_grouping(
                    operator,
                    Op::Window { window: Arc::new(Window { input, calls: calls.clone() }), keeps_buckets: false },
                    (inputs[0], &[]),
                    &keys,
                    exchange,
                ));
            }
            plan::Op::Partition(scheme) => Op::Exchange(self.partitioning(scheme, inputs[0], logical.partitions)),
            plan::Op::RowId(kind) => {
                if let RowId::Index = kind {
                    inputs[0] = self.plan.add_buffer(operator, inputs[0]);
                }
                Op::RowId(*kind)
            }
            plan::Op::CountPerPartition => {
                inputs[0] = self.plan.add_buffer(operator, inputs[0]);
                Op::CountPerPartition
            }
            plan::Op::Repeat(mean) => Op::Repeat(*mean),
            plan::Op::Explode => Op::Explode,
            plan::Op::Cache { id, .. } => Op::Cache(id.clone()),
            plan::Op::LoopState(_) => Op::LoopState,
            plan::Op::LookUp(_) => {
                let keys = (0..logical.inputs[0].width()).collect();
                self.exchange(operator, &mut inputs[0], Exchange::Hash { keys, keeps_order: false });
                Op::LookUp
            }
            plan::Op::SolutionSet { .. } => {
                return Err(Error::plan("the solution set of `iterate_delta` is used outside a join or a `co_group`")
                    .with_help("join or co-group it directly, on its key, and filter or select afterwards"));
            }
            plan::Op::Join(_) | plan::Op::Iterate(_) => unreachable!("they lower their own inputs"),
        };
        Ok(self.plan.add(operator, op, inputs))
    }

    fn exchange(&mut self, operator: Operator, input: &mut NodeId, exchange: Exchange) {
        *input = self.plan.add_step(operator, Op::Exchange(exchange), *input);
    }

    /// Its buffer, for one more reader.
    fn shared_set(&mut self, set: usize) -> Result<NodeId> {
        if let Some(buffer) = self.shared[set] {
            self.plan.nodes[buffer].readers += 1;
            return Ok(buffer);
        }
        let plan = &self.query.shared[set].plan;
        let input = self.lower(plan, Vec::new())?;
        let buffer = self.plan.add_buffer(Operator { plan, rows: None }, input);
        Ok(*self.shared[set].insert(buffer))
    }

    fn let_scan_skip(&mut self, mut input: NodeId, conjuncts: &[Expr]) {
        while let Op::RuntimeFilter { .. } = self.plan[input].op {
            input = self.plan[input].inputs[0];
        }
        if let Op::Scan { filters, .. } = &mut self.plan.nodes[input].op {
            filters.extend(conjuncts.iter().filter(|conjunct| !conjunct.can_fail()).cloned());
        }
    }

    /// Tells the scans whose rows all reach `input`, in order, how many of them matter.
    fn limit_scans(&mut self, input: NodeId, rows: usize) {
        let mut unvisited = vec![input];
        while let Some(id) = unvisited.pop() {
            let node = &mut self.plan.nodes[id];
            match &mut node.op {
                Op::Scan { limit, .. } if node.inputs.is_empty() => *limit = Some(rows),
                Op::Project(_) | Op::Union => unvisited.extend(&node.inputs),
                _ => {}
            }
        }
    }

    fn aggregate(
        &mut self,
        operator: Operator,
        input: NodeId,
        keys: &[Expr],
        inputs: Vec<Expr>,
        combiner: Arc<dyn Combiner>,
    ) -> NodeId {
        let aggregate = Arc::new(Aggregate { inputs, keys: keys.iter().map(Expr::field).collect(), combiner });
        let (keys, exchange) =
            (Vec::from_iter(keys.iter().map(Expr::as_column)), Exchange::PreAggregate(aggregate.clone()));
        self.plan.add_grouping(operator, Op::Aggregate(aggregate), (input, &[]), &keys, exchange)
    }

    fn closure(&mut self, operator: Operator, op: &ClosureOp, mut inputs: Vec<NodeId>) -> NodeId {
        inputs[op.given.len()..].iter_mut().for_each(|set| self.exchange(operator, set, Exchange::Broadcast));
        let Body::Groups { groupings, scope, .. } = &op.body else {
            return self.plan.add(operator, Op::Closure { op: op.clone(), grouped: Vec::new() }, inputs);
        };
        let grouped = Vec::from_iter(
            inputs.iter().zip(groupings).map(|(&input, grouping)| self.plan.nodes[input].grouped(grouping)),
        );
        let closure = Op::Closure { op: op.clone(), grouped: grouped.clone() };
        match (scope, &grouped[..]) {
            (GroupScope::WholeSet(None), [only]) => {
                return self.plan.add_grouping(
                    operator,
                    closure,
                    (inputs[0], &inputs[1..]),
                    &keys_of(only),
                    in_order(only),
                );
            }
            (GroupScope::WholeSet(partitioner), _) => {
                for (input, grouped) in inputs.iter_mut().zip(&grouped) {
                    let by_closure = |partitioner| Exchange::Keyed { keys: grouped.keys.clone(), partitioner };
                    self.exchange(operator, input, partitioner.clone().map_or_else(|| in_order(grouped), by_closure));
                }
            }
            (GroupScope::Partition | GroupScope::EveryPartition, _) => {}
        }
        self.plan.add(operator, closure, inputs)
    }

    fn partitioning(&mut self, scheme: &Scheme, input: NodeId, partitions: usize) -> Exchange {
        let input = &mut self.plan.nodes[input];
        match scheme {
            Scheme::Keyed { keys, partitioner } => Exchange::Keyed {
                keys: input.columns_for(keys),
                partitioner: partitioner.clone().unwrap_or_else(|| Arc::new(ByHash)),
            },
            Scheme::Range(order) => Exchange::Range(input.sort_columns(order)),
            Scheme::RoundRobin => Exchange::RoundRobin,
            Scheme::Runs => Exchange::Runs(partitions),
        }
    }

    fn iterate(&mut self, operator: Operator, op: &LoopOp) -> Result<NodeId> {
        let (was_in_delta_loop, mut inputs, mut solution_keys) = (self.in_delta_loop, Vec::new(), Vec::new());
        for (position, logical) in operator.plan.inputs.iter().enumerate() {
            let input = self.lower(logical, Vec::new())?;
            self.statistics.enter_loop(op.id, &operator.plan.inputs[0]);
            self.in_delta_loop = op.solution_keys.is_some();
            let step = match op.solution_keys.as_ref().filter(|_| position >= 2) {
                Some(keys) => {
                    let keys = self.plan.nodes[input].columns_for(keys);
                    solution_keys.push(keys.clone());
                    Op::Exchange(Exchange::Hash { keys, keeps_order: true })
                }
                None => Op::Buffer { is_optional: false },
            };
            let is_initial = position == 0 || position == 2 && op.solution_keys.is_some();
            let varies = if is_initial { LoopDependency::Never } else { LoopDependency::With(op.id) };
            inputs.push(self.plan.add_step_varying(operator, step, vec![input], varies));
        }
        self.in_delta_loop = was_in_delta_loop;
        let iterate = self.plan.add(
            operator,
            Op::Iterate { op: op.clone(), solution_keys: solution_keys.try_into().ok() },
            inputs,
        );
        self.plan.loops.entry(op.id).or_default().iterate = iterate;
        Ok(iterate)
    }
}

fn keys_of(input: &GroupInput) -> Vec<Option<usize>> {
    input.keys.iter().copied().map(Some).collect()
}

/// The exchange for groups whose rows stay in the order in which they came.
fn in_order(input: &GroupInput) -> Exchange {
    Exchange::Hash { keys: input.keys.clone(), keeps_order: true }
}
