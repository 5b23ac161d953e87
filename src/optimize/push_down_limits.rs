//! Repeats `first` or a top-k below the operators that would otherwise work on rows which it drops.

use crate::expr::SortExpr;
use crate::operators::join::{JoinKind, Side};
use crate::plan::{LoopDependency, Op, Plan};

pub(super) fn rewrite(plan: &Plan) -> Plan {
    let plan = plan.map_inputs(rewrite);
    let thinned = match &plan.op {
        // In a loop, an input that does not change is held whole anyway.
        _ if plan.varies != LoopDependency::Never => None,
        Op::First(limit) => Limit { order: Vec::new(), rows: *limit }.thin(&plan.inputs[0]),
        Op::TopK { order, limit } => Limit { order: order.clone(), rows: *limit }.thin(&plan.inputs[0]),
        _ => None,
    };
    thinned.map_or_else(|| plan.clone(), |input| plan.with_inputs(vec![input]))
}

struct Limit {
    order: Vec<SortExpr>,
    rows: usize,
}

impl Limit {
    /// `plan` with fewer rows, among which are still those that the limit picks. `None` if nothing is gained.
    fn thin(&self, plan: &Plan) -> Option<Plan> {
        let limited =
            |input: &Plan, limit: Option<Self>| limit.map_or_else(|| input.clone(), |limit| limit.over(input));
        match &plan.op {
            Op::Project(exprs) => {
                let below = self.rekeyed(&plan.inputs[0], &|column| exprs[column].as_column())?;
                Some(plan.with_inputs(vec![crate::stack::grow(|| below.thin(&plan.inputs[0]))?]))
            }
            Op::Union if self.order.is_empty() => {
                let inputs = plan.inputs.iter().map(|input| crate::stack::grow(|| self.thin(input)));
                Some(plan.with_inputs(inputs.zip(&plan.inputs).map(|(new, old)| new.unwrap_or(old.clone())).collect()))
            }
            Op::Join(join) if join.kind.yields_pairs() => {
                // Each row of such a side yields a row at least, unless none does.
                let is_cross = join.kind == JoinKind::Inner && join.keys[0].is_empty() && join.condition.is_empty();
                let limits = Side::BOTH.map(|side| {
                    let columns = plan.pair_columns(side);
                    let own = |column: usize| columns.contains(&column).then(|| column - columns.start);
                    let yields_each_row = is_cross || join.kind.preserves(side) && !join.kind.pads(side);
                    self.rekeyed(&plan.inputs[side as usize], &own).filter(|_| yields_each_row)
                });
                let is_gain = limits.iter().any(Option::is_some);
                is_gain.then(|| plan.with_inputs(plan.inputs.iter().zip(limits).map(|(a, b)| limited(a, b)).collect()))
            }
            _ => None,
        }
    }

    fn over(self, input: &Plan) -> Plan {
        let input = crate::stack::grow(|| self.thin(input)).unwrap_or_else(|| input.clone());
        let op =
            if self.order.is_empty() { Op::First(self.rows) } else { Op::TopK { order: self.order, limit: self.rows } };
        input.then_in(op, 1)
    }

    /// The same limit on `input`, if its keys are plain columns that `source` finds there.
    fn rekeyed(&self, input: &Plan, source: &dyn Fn(usize) -> Option<usize>) -> Option<Self> {
        let key = |key: &SortExpr| Some(SortExpr { expr: input.column(source(key.expr.as_column()?)?), ..*key });
        Some(Self { order: self.order.iter().map(key).collect::<Option<_>>()?, rows: self.rows })
    }
}
