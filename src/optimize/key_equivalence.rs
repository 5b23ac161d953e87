//! Carries what is known of a join's key on one side over to the other: after `a.id < 10`, only `b.id < 10` can match.

use super::push_down_filters::can_move;
use crate::expr::Expr;
use crate::operators::join::Side;
use crate::plan::{JoinOp, Op, Plan};

/// How many operators below a join are searched for filters on its key.
const SEARCHED_NODES: usize = 32;

/// Conditions on the other input of `plan`, given that the input on `side` will meet `incoming` too.
pub(super) fn for_other_side<'a>(
    plan: &Plan,
    join: &JoinOp,
    side: Side,
    incoming: impl Iterator<Item = &'a Expr> + Clone,
) -> Vec<Expr> {
    let mut carried = Vec::new();
    for (own, other) in join.keys[side as usize].iter().zip(&join.keys[side.other() as usize]) {
        // Floats that are one key, such as the two zeros, can still be told apart.
        let Some(column) = own.as_column().filter(|_| !own.ty().is_float() && can_move(other)) else { continue };
        let mut known: Vec<_> = on_column(incoming.clone(), column).collect();
        collect_known(&plan.inputs[side as usize], column, &mut known, &mut { SEARCHED_NODES });
        carried.extend(known.iter().map(|condition| condition.substitute(&|_| other.clone())));
    }
    carried
}

/// Adds conditions on a single column that every value of `column` meets.
fn collect_known(plan: &Plan, column: usize, known: &mut Vec<Expr>, nodes_left: &mut usize) {
    let Some(fewer) = nodes_left.checked_sub(1) else { return };
    *nodes_left = fewer;
    if let Op::Filter(conjuncts) = &plan.op {
        known.extend(on_column(conjuncts.iter(), column));
    }
    // A row of a union comes from just one of its inputs.
    if !matches!(plan.op, Op::Union) {
        for (input, column) in plan.origins(column) {
            collect_known(&plan.inputs[input], column, known, nodes_left);
        }
    }
}

fn on_column<'a>(conjuncts: impl Iterator<Item = &'a Expr>, column: usize) -> impl Iterator<Item = Expr> {
    conjuncts.filter(move |conjunct| can_move(conjunct) && conjunct.reads_within(column..column + 1)).cloned()
}
