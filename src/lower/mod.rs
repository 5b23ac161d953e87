//! From a logical plan to pipelines: which algorithm does each step, and how rows are exchanged before it.

mod estimate;
mod execute;
mod join;
mod physical;
mod print;

use std::sync::Arc;

pub(crate) use execute::Execution;
use physical::{Physical, Step};

use crate::error::Result;
use crate::expr::{Expr, SortExpr};
use crate::kernels::sort::SortColumn;
use crate::operators::group::Aggregation;
use crate::plan::{JoinHint, Op, Plan, Query, field_of};
use crate::runtime::Job;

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
        let mut lowering = Lowering { job, query, default_hint, shared: Vec::new() };
        for set in &query.shared {
            let physical = lowering.lower(&set.plan)?;
            lowering.shared.push(physical);
        }
        let outputs = query.outputs.iter().map(|plan| lowering.lower(plan)).collect::<Result<_>>()?;
        Ok(Self { shared: lowering.shared, outputs })
    }
}

struct Lowering<'a> {
    job: &'a Job,
    query: &'a Query,
    default_hint: JoinHint,
    shared: Vec<Physical>,
}

impl Lowering<'_> {
    fn lower(&self, plan: &Plan) -> Result<Physical> {
        let inputs = plan.inputs.iter().map(|input| crate::stack::grow(|| self.lower(input)));
        let mut inputs = inputs.collect::<Result<Vec<_>>>()?;
        let mut rows = estimate::rows(&plan.op, &inputs.iter().map(|input| input.rows).collect::<Vec<_>>());
        let step = match &plan.op {
            Op::Scan { table, leaves } => {
                let table = table.open(self.job)?;
                rows = table.estimated_rows() as f64;
                Step::Scan { table, leaves: leaves.clone() }
            }
            Op::Reuse { set, columns } => {
                rows = self.shared[*set].rows;
                let kept = &self.query.shared[*set].columns;
                Step::Reuse {
                    set: *set,
                    columns: columns.iter().map(|column| kept.partition_point(|kept| kept < column)).collect(),
                }
            }
            Op::Project(exprs) => Step::Project(exprs.clone()),
            Op::Filter(conjuncts) => Step::Filter(conjuncts.clone()),
            Op::Closure { operator, .. } => Step::Streaming(operator.clone()),
            Op::Union => Step::Union,
            Op::First(limit) => Step::First(*limit),
            Op::Sort { order, per_partition } => {
                Step::Sort { order: sort_columns(&mut inputs[0], order), per_partition: *per_partition }
            }
            Op::TopK { order, limit } => Step::TopK { order: sort_columns(&mut inputs[0], order), limit: *limit },
            Op::Aggregate { keys, aggregates } => Step::Aggregate(Arc::new(Aggregation::new(keys, aggregates))),
            Op::FirstPerGroup { keys, order, limit } => Step::FirstPerGroup {
                keys: inputs[0].columns_for(keys),
                order: sort_columns(&mut inputs[0], order),
                limit: *limit,
            },
            Op::Join(join) => join::lower(join, &mut inputs, self.default_hint),
        };
        Ok(Physical { step, inputs, logical: plan.clone(), fields: plan.fields.to_vec(), computed: Vec::new(), rows })
    }
}

impl Physical {
    /// Where the values of `keys` are, after adding a column for each that has to be computed.
    fn columns_for<'a>(&mut self, keys: impl IntoIterator<Item = &'a Expr>) -> Vec<usize> {
        let mut column_for = |key: &Expr| {
            key.as_column().unwrap_or_else(|| {
                self.computed.push(key.clone());
                self.fields.push(field_of(key));
                self.fields.len() - 1
            })
        };
        keys.into_iter().map(&mut column_for).collect()
    }
}

fn sort_columns(input: &mut Physical, order: &[SortExpr]) -> Vec<SortColumn> {
    let columns = input.columns_for(order.iter().map(|key| &key.expr));
    let sort_column = |(column, key): (usize, &SortExpr)| SortColumn {
        column,
        field: input.fields[column].clone(),
        descending: key.descending,
        nulls_first: key.nulls_first,
    };
    columns.into_iter().zip(order).map(sort_column).collect()
}
