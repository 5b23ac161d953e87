//! From a logical plan to pipelines: which algorithm does each step, and how rows are exchanged before it.

mod execute;
mod fingerprint;
mod join;
mod metrics;
mod physical;
mod print;

use std::sync::Arc;

pub use execute::IterationResult;
pub(crate) use execute::{Audience, Execution, Report};
pub use metrics::OperatorMetrics;
pub(crate) use metrics::{Destination, RoundLog};
use physical::{Physical, Placement, Step};

use crate::error::{Error, Result};
use crate::expr::Expr;
use crate::operators::group::{Aggregation, Combiner};
use crate::optimize::Statistics;
use crate::plan::{Body, JoinHint, LoopOp, Op, Plan, Query, Scheme};

use crate::runtime::exchange::ByHash;

/// The physical plans of one job.
pub(crate) struct Program {
    shared: Vec<Physical>,
    /// How many nodes read each of those.
    uses_of_shared: Vec<usize>,
    outputs: Vec<Physical>,
    /// How many nodes those have.
    size: usize,
}

impl Program {
    /// Opens every table, so that a missing file or column is found before any work is done.
    ///
    /// `default_hint` stands in for a missing hint on every join that it suits. A program that `is_shown` has an
    /// estimate for every step.
    pub fn new(query: &Query, statistics: &mut Statistics, default_hint: JoinHint, is_shown: bool) -> Result<Self> {
        statistics.follow(query);
        let shared = query.shared.iter().map(|_| None).collect();
        let uses_of_shared = vec![0; query.shared.len()];
        let scope = Scope { needs_estimates: is_shown, in_delta_loop: false };
        let mut lowering = Lowering { query, statistics, default_hint, shared, uses_of_shared, scope, size: 0 };

        let outputs = query.outputs.iter().map(|plan| lowering.lower(plan)).collect::<Result<_>>()?;
        let shared = lowering
            .shared
            .into_iter()
            .collect::<Option<_>>()
            .ok_or_else(|| Error::internal("a shared set is unused"))?;
        Ok(Self { shared, uses_of_shared: lowering.uses_of_shared, outputs, size: lowering.size })
    }

    /// In the order of their ids.
    fn nodes(&self) -> Vec<&Physical> {
        let (mut nodes, mut unvisited) = (Vec::new(), Vec::from_iter(self.shared.iter().chain(&self.outputs)));
        while let Some(node) = unvisited.pop() {
            nodes.push(node);
            unvisited.extend(&node.inputs);
        }
        nodes.sort_unstable_by_key(|node| node.id);
        nodes
    }
}

struct Lowering<'a, 'job> {
    query: &'a Query,
    statistics: &'a mut Statistics<'job>,
    default_hint: JoinHint,
    /// Each is lowered where it is first used, which may be inside a loop.
    shared: Vec<Option<Physical>>,
    uses_of_shared: Vec<usize>,
    scope: Scope,
    size: usize,
}

/// What the operators above a node mean for it.
#[derive(Clone, Copy)]
struct Scope {
    /// They may cost a look at the data.
    needs_estimates: bool,
    in_delta_loop: bool,
}

impl Lowering<'_, '_> {
    fn lower(&mut self, plan: &Plan) -> Result<Physical> {
        let mut inputs = crate::stack::grow(|| self.lower_inputs(plan))?;
        let step = match &plan.op {
            Op::Scan { table, leaves } => {
                Step::Scan { table: self.statistics.open(table)?, leaves: leaves.clone(), filters: Vec::new() }
            }
            Op::Reuse { set, columns, .. } => {
                self.uses_of_shared[*set] += 1;
                let shared = &self.query.shared[*set];
                if self.shared[*set].is_none() {
                    self.shared[*set] = Some(crate::stack::grow(|| self.lower(&shared.plan))?);
                }
                Step::Reuse { set: *set, columns: columns.iter().map(|&column| shared.position(column)).collect() }
            }

            Op::Project(exprs) => Step::Project(exprs.clone()),
            Op::Filter(conjuncts) => {
                if let Step::Scan { filters, .. } = &mut inputs[0].step {
                    filters.extend(conjuncts.iter().filter(|conjunct| !conjunct.can_fail()).cloned());
                }
                Step::Filter(conjuncts.clone())
            }
            Op::Closure(op) => {
                let groupings = if let Body::Groups { groupings, .. } = &op.body { &groupings[..] } else { &[] };
                let grouped =
                    inputs.iter_mut().zip(groupings).map(|(input, grouping)| input.grouped(grouping)).collect();
                Step::Closure { op: op.clone(), grouped }
            }
            Op::Union => Step::Union,
            Op::First(limit) => Step::First(*limit),
            Op::Sort { order, per_partition } => {
                Step::Sort { order: inputs[0].sort_columns(order), per_partition: *per_partition }
            }
            Op::TopK { order, limit } => Step::TopK { order: inputs[0].sort_columns(order), limit: *limit },
            Op::Aggregate { keys, aggregates } => {
                let aggregation = Aggregation::new(keys, aggregates);
                combining(keys, aggregation.inputs().to_vec(), Arc::new(aggregation))
            }
            Op::Reduce { keys, reducer } => combining(
                keys,
                keys.iter().cloned().chain(plan.inputs[0].columns()).collect(),
                reducer(plan.notes.title("reduce")),
            ),
            Op::FirstPerGroup { grouping, limit } => {
                Step::FirstPerGroup { input: inputs[0].grouped(grouping), limit: *limit }
            }
            Op::Window { grouping, calls } => Step::Window { input: inputs[0].grouped(grouping), calls: calls.clone() },
            Op::Join(join) => {
                Step::Join(join::lower(join, &mut inputs, plan.partitions, self.default_hint, self.scope.in_delta_loop))
            }
            Op::Partition(scheme) => Step::Partition(placement(scheme, &mut inputs[0])),
            Op::Label(label) => Step::Label(*label),
            Op::Repeat(mean) => Step::Repeat(*mean),
            Op::Explode => Step::Explode,
            Op::CountPerPartition => Step::CountPerPartition,
            Op::Cache(cache) => Step::Cache(cache.clone()),

            Op::Iterate(op) => {
                let solution_keys =
                    op.solution_keys.as_ref().map(|keys| [2, 3].map(|input| inputs[input].columns_for(keys)));
                Step::Iterate { op: op.clone(), solution_keys }
            }
            Op::LoopState(_) => Step::LoopState,

            Op::LookUp(_) => Step::LookUp,
            Op::SolutionSet { .. } => {
                return Err(Error::plan("the solution set of `iterate_delta` is used outside a join or a `co_group`")
                    .with_help("join or co-group it directly, on its key, and filter or select afterwards"));
            }
        };
        let rows = self.scope.needs_estimates.then(|| self.statistics.rows(plan));
        let (id, fields) = (self.size, plan.fields.to_vec());
        self.size += 1;
        Ok(Physical { id, step, inputs, logical: plan.clone(), fields, computed: Vec::new(), rows })
    }

    fn lower_inputs(&mut self, plan: &Plan) -> Result<Vec<Physical>> {
        let outer = self.scope;
        self.scope.needs_estimates |= matches!(plan.op, Op::Join(_));
        let mut inputs = Vec::new();
        for input in &plan.inputs {
            inputs.push(self.lower(input)?);
            if let Op::Iterate(LoopOp { id, solution_keys, .. }) = &plan.op {
                self.statistics.enter_loop(*id, &plan.inputs[0]);
                self.scope.in_delta_loop = solution_keys.is_some();
            }
        }
        self.scope = outer;

        Ok(inputs)
    }
}

fn combining(keys: &[Expr], inputs: Vec<Expr>, combiner: Arc<dyn Combiner>) -> Step {
    Step::Aggregate { inputs, keys: keys.iter().map(Expr::field).collect(), combiner }
}

fn placement(scheme: &Scheme, input: &mut Physical) -> Placement {
    match scheme {
        Scheme::Keyed { keys, partitioner } => Placement::Keyed {
            keys: input.columns_for(keys),
            partitioner: partitioner.clone().unwrap_or_else(|| Arc::new(ByHash)),
        },
        Scheme::Range(order) => Placement::Range(input.sort_columns(order)),
        Scheme::RoundRobin => Placement::RoundRobin,
        Scheme::Runs => Placement::Runs,
    }
}
