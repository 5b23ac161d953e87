//! Computes what needs no row, drops conditions that always hold, and reads nothing for a filter that never does.

use crate::expr::{Expr, Scalar};
use crate::plan::{JoinOp, Op, Plan};

pub(super) fn rewrite(plan: &Plan) -> Plan {
    let plan = plan.map_inputs(rewrite);
    match &plan.op {
        Op::Filter(conjuncts) => {
            let conjuncts = folded(conjuncts);
            // A conjunct that can fail still sees the rows if it comes first.
            let never_holds = conjuncts.iter().take_while(|conjunct| !conjunct.can_fail()).any(Expr::is_literal);
            let filter = plan.with_op(Op::Filter(conjuncts));
            if never_holds { filter.map_inputs(|input| input.then(Op::First(0))) } else { filter }
        }
        Op::Join(join) => plan.with_op(Op::Join(JoinOp { condition: folded(&join.condition), ..join.clone() })),
        op => op.map_exprs(&Expr::simplified).map_or_else(|| plan.clone(), |op| plan.with_op(op)),
    }
}

/// The same condition, without the conjuncts that are true.
pub(super) fn folded(conjuncts: &[Expr]) -> Vec<Expr> {
    let simplified = conjuncts.iter().flat_map(|conjunct| conjunct.simplified().conjuncts());
    simplified.filter(|conjunct| conjunct.as_literal() != Some(&Scalar::Bool(true))).collect()
}
