//! From a logical plan to pipelines: which algorithm does each step, and how rows are exchanged before it.

mod estimate;
mod execute;
mod join;
mod physical;
mod print;

use std::sync::Arc;

pub use execute::IterationResult;
pub(crate) use execute::{Execution, Report};
use physical::{Physical, Placement, Step};

use crate::error::{Error, Result};
use crate::expr::Expr;
use crate::operators::group::{Aggregation, Combiner};
use crate::plan::{Body, JoinHint, LoopOp, Op, Plan, Query, Scheme, field_of};
use crate::runtime::Job;
use crate::runtime::exchange::ByHash;

/// The physical plans of one job.
pub(crate) struct Program {
    shared: Vec<Physical>,
    outputs: Vec<Physical>,
}

impl Program {
    /// Opens every table, so that a missing file or column is found before any work is done.
    ///
    /// `default_hint` stands in for a missing hint on every join that it suits.
    pub fn new(job: &Job, query: &Query, default_hint: JoinHint) -> Result<Self> {
        let shared = query.shared.iter().map(|_| None).collect();
        let mut lowering = Lowering { job, query, default_hint, shared, in_loop: LoopSizes::default() };
        let outputs = query.outputs.iter().map(|plan| lowering.lower(plan)).collect::<Result<_>>()?;
        let shared = lowering
            .shared
            .into_iter()
            .collect::<Option<_>>()
            .ok_or_else(|| Error::internal("a shared set is unused"))?;
        Ok(Self { shared, outputs })
    }
}

struct Lowering<'a> {
    job: &'a Job,
    query: &'a Query,
    default_hint: JoinHint,
    /// Each is lowered where it is first used, which may be inside a loop.
    shared: Vec<Option<Physical>>,
    in_loop: LoopSizes,
}

/// What is known of the loop whose body is being lowered.
#[derive(Clone, Copy, Default)]
struct LoopSizes {
    first_state_rows: f64,
    is_delta: bool,
}

impl Lowering<'_> {
    fn lower(&mut self, plan: &Plan) -> Result<Physical> {
        let mut inputs = crate::stack::grow(|| self.lower_inputs(plan))?;
        let mut rows = estimate::rows(&plan.op, &inputs.iter().map(|input| input.rows).collect::<Vec<_>>());
        let step = match &plan.op {
            Op::Scan { table, leaves } => {
                let table = table.open(self.job)?;
                rows = table.estimated_rows() as f64;
                Step::Scan { table, leaves: leaves.clone() }
            }
            Op::Reuse { set, columns, .. } => {
                let shared = &self.query.shared[*set];
                let physical =
                    self.shared[*set].take().map_or_else(|| crate::stack::grow(|| self.lower(&shared.plan)), Ok)?;
                rows = self.shared[*set].insert(physical).rows;
                let position = |column: &usize| shared.columns.partition_point(|kept| kept < column);
                Step::Reuse { set: *set, columns: columns.iter().map(position).collect() }
            }
            Op::Project(exprs) => Step::Project(exprs.clone()),
            Op::Filter(conjuncts) => Step::Filter(conjuncts.clone()),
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
            Op::Join(join) => join::lower(join, &mut inputs, plan.partitions, self.default_hint, self.in_loop.is_delta),
            Op::Partition(scheme) => Step::Partition(placement(scheme, &mut inputs[0])),
            Op::Label(label) => Step::Label(*label),
            Op::Repeat(mean) => Step::Repeat(*mean),
            Op::Explode => Step::Explode,
            Op::CountPerPartition => Step::CountPerPartition,
            Op::Cache(cache) => {
                rows = cache.rows().map_or(rows, |rows| rows as f64);
                Step::Cache(cache.clone())
            }
            Op::Iterate(op) => {
                let solution_keys =
                    op.solution_keys.as_ref().map(|keys| [2, 3].map(|input| inputs[input].columns_for(keys)));
                Step::Iterate { op: op.clone(), solution_keys }
            }
            Op::LoopState(_) => {
                rows = self.in_loop.first_state_rows;
                Step::LoopState
            }
            Op::LookUp(_) => Step::LookUp,
            Op::SolutionSet { .. } => {
                return Err(Error::plan("the solution set of `iterate_delta` is used outside a join or a `co_group`")
                    .with_help("join or co-group it directly, on its key, and filter or select afterwards"));
            }
        };
        Ok(Physical { step, inputs, logical: plan.clone(), fields: plan.fields.to_vec(), computed: Vec::new(), rows })
    }

    fn lower_inputs(&mut self, plan: &Plan) -> Result<Vec<Physical>> {
        let outer = self.in_loop;
        let mut inputs = Vec::new();
        for input in &plan.inputs {
            inputs.push(self.lower(input)?);
            if let Op::Iterate(LoopOp { solution_keys, .. }) = &plan.op {
                self.in_loop = LoopSizes { first_state_rows: inputs[0].rows, is_delta: solution_keys.is_some() };
            }
        }
        self.in_loop = outer;
        Ok(inputs)
    }
}

fn combining(keys: &[Expr], inputs: Vec<Expr>, combiner: Arc<dyn Combiner>) -> Step {
    Step::Aggregate { inputs, keys: keys.iter().map(field_of).collect(), combiner }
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
