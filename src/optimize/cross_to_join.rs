//! Makes a join of a cross that is filtered by an equality which can fail, such as `a.day + 1 == b.day`.
//!
//! Any other equality became a key as its filter moved down. This one was left, because a key is computed for every row
//! of its side, while a cross with an empty set shows no row to anything. So each side waits for a row of the other.

use crate::expr::Expr;
use crate::operators::join::JoinKind;
use crate::plan::{JoinOp, Op, Plan, Varies};

pub(super) fn rewrite(plan: &Plan) -> Plan {
    let plan = plan.map_inputs(rewrite);
    as_join(&plan).unwrap_or(plan)
}

fn as_join(filter: &Plan) -> Option<Plan> {
    let (Op::Filter(conjuncts), [cross]) = (&filter.op, &filter.inputs[..]) else { return None };
    let (Op::Join(join), [left, right]) = (&cross.op, &cross.inputs[..]) else { return None };
    if !join.takes_more_keys() || !join.keys[0].is_empty() || cross.varies != Varies::Never {
        return None;
    }
    // Only the first conjunct has no guard.
    let mut join = join.clone();
    let is_settled = join.add_key_from(conjuncts.first()?, left, right);
    if join.keys[0].is_empty() {
        return None;
    }
    let guarded = |input: &Plan, keys: &[Expr], other: &Plan| match keys.iter().any(Expr::can_fail) {
        true => JoinOp::new(JoinKind::Semi).over(input.clone(), other.then_in(Op::First(1), 1), cross.partitions),
        false => input.clone(),
    };
    let inputs = vec![guarded(left, &join.keys[0], right), guarded(right, &join.keys[1], left)];
    let joined = cross.with_op(Op::Join(join)).with_inputs(inputs);
    let rest = conjuncts[usize::from(is_settled)..].to_vec();
    Some(if filter.notes.are_empty() {
        joined.filter(rest).made_at(filter.origin())
    } else {
        joined.then(Op::Filter(rest)).in_place_of(filter)
    })
}
