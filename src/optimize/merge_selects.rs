//! Makes consecutive selects one, whose evaluation then computes each common subexpression once.

use super::push_down_filters::LARGEST_MOVED;
use crate::expr::Expr;
use crate::plan::{Op, Plan};

pub(super) fn rewrite(plan: &Plan) -> Plan {
    let plan = plan.map_inputs(rewrite);
    merged(&plan).unwrap_or(plan)
}

fn merged(plan: &Plan) -> Option<Plan> {
    let (Op::Project(_) | Op::Aggregate { .. }, [input]) = (&plan.op, &plan.inputs[..]) else { return None };
    let Op::Project(inner) = &input.op else { return None };
    // Below several `when`s, a closure might run again for each.
    if !input.notes.are_empty() || inner.iter().any(Expr::calls_closure) {
        return None;
    }
    let op = plan.op.map_exprs(&|expr| expr.substitute(&|column| inner[column].clone()))?;
    // An error quotes its expression, which should stay readable.
    let is_small = op.exprs().iter().all(|expr| expr.size() <= LARGEST_MOVED);
    is_small.then(|| plan.with_op(op).with_inputs(input.inputs.clone()))
}
