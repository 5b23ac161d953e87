//! Makes a join of a cross that is filtered by an equality which can fail, such as `a.day + 1 == b.day`.
//!
//! Any other equality became a key as its filter moved down. This one was left, because a key is computed for every row
//! of its side, while a cross with an empty set shows no row to anything. So each side waits for a row of the other.

use crate::expr::Expr;
use crate::operators::join::{JoinKind, Side};
use crate::plan::{JoinOp, LoopDependency, Op, Plan};

/// Keeps the work linear in a very long chain of filters.
const SEARCHED_NODES: usize = 32;

pub(super) fn rewrite(plan: &Plan) -> Plan {
    let plan = plan.map_inputs(rewrite);
    as_join(&plan).unwrap_or(plan)
}

/// The cross that `conjunct` would make a join of, if the filters between the two were gone.
pub(super) fn cross_for<'a>(conjunct: &Expr, input: &'a Plan) -> Option<&'a Plan> {
    let mut below = std::iter::successors(Some(input), |plan| plan.inputs.first()).take(SEARCHED_NODES);
    let cross = below.find(|plan| !matches!(plan.op, Op::Filter(_)))?;
    (as_cross(cross).is_some() && gives_key(conjunct, cross)).then_some(cross)
}

/// Whether `conjunct` is bound to end up as a filter on the pairs of `cross`.
pub(super) fn needs_pairs(conjunct: &Expr, cross: &Plan) -> bool {
    let is_about = |side| conjunct.reads_only(&|column| cross.pair_columns(side).contains(&column));
    !Side::BOTH.into_iter().any(is_about) && !gives_key(conjunct, cross)
}

fn gives_key(conjunct: &Expr, cross: &Plan) -> bool {
    let mut join = JoinOp::new(JoinKind::Inner);
    join.add_key_from(conjunct, &cross.inputs[0], &cross.inputs[1]);
    !join.keys[0].is_empty()
}

fn as_cross(plan: &Plan) -> Option<&JoinOp> {
    let Op::Join(join) = &plan.op else { return None };
    (join.takes_more_keys() && join.keys[0].is_empty() && plan.varies == LoopDependency::Never).then_some(join)
}

fn as_join(filter: &Plan) -> Option<Plan> {
    let (Op::Filter(conjuncts), [cross]) = (&filter.op, &filter.inputs[..]) else { return None };
    let mut join = as_cross(cross)?.clone();
    let (left, right) = (&cross.inputs[0], &cross.inputs[1]);
    // Only the first conjunct has no guard.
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
