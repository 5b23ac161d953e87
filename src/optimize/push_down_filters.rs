//! Moves each conjunct of a filter as close to the scans as its meaning allows.
//!
//! A conjunct that can fail or calls a closure stays where it was written, since further down it would meet rows that
//! the program never showed it. Nothing moves into the padded side of an outer join: there `refund.is_none()` would
//! drop the refunds, and so pad the very rows that it should remove.

use crate::expr::Expr;
use crate::operators::join::Side;
use crate::plan::{JoinOp, Op, Plan, Scheme};

/// A conjunct that would grow past this by taking in a projection's expressions stays above it.
const LARGEST_MOVED: usize = 64;

pub(super) fn rewrite(plan: &Plan) -> Plan {
    push(plan, Vec::new())
}

/// `plan`, filtered by `conjuncts`, which are all free to move.
fn push(plan: &Plan, conjuncts: Vec<Expr>) -> Plan {
    let below = |input: usize, conjuncts| crate::stack::grow(|| push(&plan.inputs[input], conjuncts));
    let through = |translate: &dyn Fn(&Expr) -> Option<Expr>| {
        let (moved, kept) = split(&conjuncts, translate);
        plan.with_inputs(vec![below(0, moved)]).filter(kept)
    };
    match &plan.op {
        Op::Filter(own) => {
            let (mut moved, kept) = split(own, &|conjunct| can_move(conjunct).then(|| conjunct.clone()));
            moved.extend(conjuncts);
            let input = below(0, moved);
            if plan.notes.are_empty() {
                input.filter(kept)
            } else {
                input.then(Op::Filter(kept)).with_notes(&plan.notes)
            }
        }
        Op::Project(exprs) => through(&|conjunct| in_terms_of(conjunct, exprs)),
        Op::Sort { .. } | Op::Partition(Scheme::Keyed { .. }) => through(&|conjunct| Some(conjunct.clone())),
        Op::Aggregate { keys, .. } => through(&|conjunct| {
            // The rows of one group may hold different zeros, which a conjunct could tell apart.
            let is_exact_key = |column: usize| keys.get(column).is_some_and(|key| !key.ty().is_float());
            reads_only(conjunct, is_exact_key).then(|| in_terms_of(conjunct, keys)).flatten()
        }),
        Op::Union => plan.with_inputs((0..plan.inputs.len()).map(|input| below(input, conjuncts.clone())).collect()),
        Op::Join(join) => {
            let (left, rest) = split(&conjuncts, &|conjunct| for_side(conjunct, plan, join, Side::Left));
            let (right, kept) = split(&rest, &|conjunct| for_side(conjunct, plan, join, Side::Right));
            plan.with_inputs(vec![below(0, left), below(1, right)]).filter(kept)
        }
        _ => plan.map_inputs(rewrite).filter(conjuncts),
    }
}

/// The conjuncts that `translate` accepts, translated, and the rest.
fn split(conjuncts: &[Expr], translate: &dyn Fn(&Expr) -> Option<Expr>) -> (Vec<Expr>, Vec<Expr>) {
    let (mut moved, mut kept) = (Vec::new(), Vec::new());
    for conjunct in conjuncts {
        match translate(conjunct) {
            Some(translated) => moved.push(translated),
            None => kept.push(conjunct.clone()),
        }
    }
    (moved, kept)
}

fn can_move(conjunct: &Expr) -> bool {
    !conjunct.can_fail() && !conjunct.calls_closure()
}

fn in_terms_of(conjunct: &Expr, exprs: &[Expr]) -> Option<Expr> {
    let moved = conjunct.substitute(&|column| exprs[column].clone());
    (can_move(&moved) && moved.size() <= LARGEST_MOVED.max(conjunct.size())).then_some(moved)
}

fn for_side(conjunct: &Expr, plan: &Plan, join: &JoinOp, side: Side) -> Option<Expr> {
    let (input, first) =
        if side == Side::Left { (&plan.inputs[0], 0) } else { (&plan.inputs[1], plan.inputs[0].width()) };
    let is_padded = join.kind.preserves(side.other());
    let is_own = reads_only(conjunct, |column| (first..first + input.width()).contains(&column));
    (is_own && !is_padded).then(|| conjunct.substitute(&|column| input.column(column - first)))
}

fn reads_only(conjunct: &Expr, is_allowed: impl Fn(usize) -> bool) -> bool {
    let mut all_allowed = true;
    conjunct.for_each_column(&mut |column| all_allowed &= is_allowed(column));
    all_allowed
}
