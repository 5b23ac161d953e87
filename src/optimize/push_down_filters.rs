//! Moves each conjunct of a filter as close to the scans as its meaning allows.
//!
//! A conjunct that can fail or calls a closure stays where it was written, since further down it would meet rows that
//! the program never showed it. If it calls no closure, a [lenient](Expr::lenient) copy of it goes ahead.
//!
//! Nothing moves into the padded side of an outer join: there `refund.is_none()` would drop the refunds, and so pad the
//! very rows that it should remove.

use hashbrown::HashSet;

use super::fold_constants::folded;
use super::{cross_to_join, disjunctions, key_equivalence};
use crate::expr::Expr;
use crate::operators::join::{JoinKind, Side};
use crate::plan::{JoinOp, Op, Origin, Plan, Scheme};

/// A conjunct that would grow past this by taking in a projection's expressions stays above it.
pub(super) const LARGEST_MOVED: usize = 64;
/// Keeps the work linear in a very long chain.
const MOST_MOVED: usize = 128;
/// Likewise. An idle copy that takes in this much arithmetic is given up.
const LARGEST_IDLE_COPY: usize = 24;

#[derive(Clone)]
struct Moving {
    conjunct: Expr,
    /// A copy is worth its own evaluation only once it has passed a join, a grouping or a sort.
    is_idle_copy: bool,
    origin: Origin,
}

pub(super) fn rewrite(plan: &Plan) -> Plan {
    push(plan, Vec::new())
}

pub(super) fn can_move(conjunct: &Expr) -> bool {
    !conjunct.can_fail() && !conjunct.calls_closure()
}

/// `plan`, filtered by `moving`.
fn push(plan: &Plan, mut moving: Vec<Moving>) -> Plan {
    let excess = moving.split_off(moving.len().min(MOST_MOVED));
    settle(&crate::stack::grow(|| push_into(plan, moving)), excess)
}

fn push_into(plan: &Plan, moving: Vec<Moving>) -> Plan {
    let over = |moving: Vec<Moving>| plan.with_inputs(vec![push(&plan.inputs[0], moving)]);
    match &plan.op {
        Op::Filter(own) => push_into_filter(plan, own, moving),
        Op::Project(exprs) => {
            let (moved, kept) = in_terms_of(moving, exprs);
            settle(&over(moved), kept)
        }
        Op::Sort { .. } | Op::Partition(Scheme::Keyed { .. }) => over(past_work(moving)),
        Op::Aggregate { keys, .. } => {
            // The rows of one group may hold different zeros, which a conjunct could tell apart.
            let is_exact_key = |column: usize| keys.get(column).is_some_and(|key| !key.ty().is_float());
            let (on_keys, mut kept): (Vec<_>, Vec<_>) =
                moving.into_iter().partition(|each| !keys.is_empty() && each.conjunct.reads_only(&is_exact_key));
            let (moved, unmoved) = in_terms_of(on_keys, keys);
            kept.extend(unmoved);
            settle(&over(past_work(moved)), kept)
        }
        Op::Window { grouping, .. } | Op::FirstPerGroup { grouping, .. } => {
            let is_exact_key =
                |column| grouping.keys.iter().any(|key| key.as_column() == Some(column) && !key.ty().is_float());
            let (on_keys, kept) = moving.into_iter().partition(|each| each.conjunct.reads_only(&is_exact_key));
            settle(&over(past_work(on_keys)), kept)
        }
        Op::Union => plan.map_inputs(|input| {
            let renamed = |each: &Moving| each.with(each.conjunct.substitute(&|column| input.column(column)));
            push(input, moving.iter().map(renamed).collect())
        }),
        // As a filter, the condition moves like any other.
        Op::Join(join) if join.kind == JoinKind::Inner && !join.condition.is_empty() => {
            let bare = plan.with_op(Op::Join(JoinOp { condition: Vec::new(), ..join.clone() }));
            push_into(&bare.filter(join.condition.clone()).made_at(plan.origin()), moving)
        }
        Op::Join(join) => push_into_join(plan, join.clone(), moving),
        _ => settle(&plan.map_inputs(rewrite), moving),
    }
}

fn push_into_filter(plan: &Plan, own: &[Expr], moving: Vec<Moving>) -> Plan {
    let free = |conjuncts: &[Expr]| -> Vec<_> {
        let free = conjuncts.iter().filter(|conjunct| can_move(conjunct)).flat_map(disjunctions::factored);
        free.map(|each| Moving::new(each, plan.origin())).collect()
    };
    let (guards, rest) = own.split_at(own.iter().take_while(|conjunct| can_move(conjunct)).count());
    let mut fixed: Vec<_> = rest.iter().filter(|conjunct| !can_move(conjunct)).cloned().collect();
    let copies = fixed.iter().filter_map(|conjunct| copy_of(conjunct, plan.origin()));
    let mut later: Vec<_> = free(rest).into_iter().chain(copies).chain(moving).collect();
    // A conjunct that came to rest between a cross and its equality would pass for a guard, and keep it a cross.
    if let Some(cross) = fixed.first().and_then(|first| cross_to_join::cross_for(first, &plan.inputs[0])) {
        let held =
            later.iter_mut().filter(|each| !each.is_idle_copy && cross_to_join::needs_pairs(&each.conjunct, cross));
        let held = held.map(|each| {
            each.is_idle_copy = true;
            each.conjunct.clone()
        });
        fixed.splice(1..1, held);
    }
    let input = push(&plan.inputs[0], free(guards).into_iter().chain(later).collect());
    if plan.notes.are_empty() {
        input.filter(fixed).made_at(plan.origin())
    } else {
        input.then(Op::Filter(fixed)).in_place_of(plan)
    }
}

fn push_into_join(plan: &Plan, mut join: JoinOp, mut moving: Vec<Moving>) -> Plan {
    let kind = join.kind;
    let mut sides: [Vec<Moving>; 2] = Default::default();
    // Hands a conjunct, or what it implies, to the sides that may take it. Returns whether some of it is left.
    let mut hand_down = |conjunct: &Expr, origin: Origin, may_take: &dyn Fn(Side) -> bool| {
        let mut is_left_over = true;
        for side in Side::BOTH.into_iter().filter(|&side| may_take(side)) {
            let (input, columns) = (&plan.inputs[side as usize], plan.pair_columns(side));
            let is_own = conjunct.reads_only(&|column| columns.contains(&column));
            let part = if is_own { Some(conjunct.clone()) } else { disjunctions::implied(conjunct, &columns) };
            let part = part.map(|part| part.substitute(&|at| input.column(at - columns.start)));
            sides[side as usize].extend(part.map(|part| Moving::new(part, origin)));
            is_left_over &= !is_own;
        }
        is_left_over
    };
    join.condition.retain(|conjunct| {
        !can_move(conjunct) || hand_down(conjunct, plan.origin(), &|side| kind.drops_unmatched(side))
    });
    moving.retain(|each| hand_down(&each.conjunct, each.origin, &|side| !kind.pads(side)));
    if join.takes_more_keys() {
        moving.retain(|each| !join.add_key_from(&each.conjunct, &plan.inputs[0], &plan.inputs[1]));
    }
    for side in Side::BOTH.into_iter().filter(|side| kind.drops_unmatched(side.other())) {
        let carried =
            key_equivalence::for_other_side(plan, &join, side, sides[side as usize].iter().map(|each| &each.conjunct));
        sides[side.other() as usize].extend(carried.into_iter().map(|each| Moving::new(each, plan.origin())));
    }
    let inputs = plan.inputs.iter().zip(sides).map(|(input, own)| push(input, own));
    settle(&plan.with_op(Op::Join(join)).with_inputs(inputs.collect()), moving)
}

/// The conjuncts that can move below `exprs`, and those that stay.
fn in_terms_of(moving: Vec<Moving>, exprs: &[Expr]) -> (Vec<Moving>, Vec<Moving>) {
    let (mut moved, mut kept) = (Vec::new(), Vec::new());
    for each in moving {
        let inlined = each.conjunct.substitute(&|column| exprs[column].clone());
        let largest = if each.is_idle_copy { LARGEST_IDLE_COPY } else { LARGEST_MOVED };
        if inlined.size() > largest.max(each.conjunct.size()) {
            kept.push(each);
        } else if can_move(&inlined) {
            moved.extend(folded(&[inlined]).into_iter().map(|conjunct| each.with(conjunct)));
        } else {
            moved.extend(copy_of(&inlined, each.origin));
            kept.push(each);
        }
    }
    (moved, kept)
}

fn copy_of(conjunct: &Expr, origin: Origin) -> Option<Moving> {
    (!conjunct.calls_closure()).then(|| Moving { conjunct: conjunct.lenient(), is_idle_copy: true, origin })
}

fn past_work(moving: Vec<Moving>) -> Vec<Moving> {
    moving.into_iter().map(|each| Moving::new(each.conjunct, each.origin)).collect()
}

/// Filters `plan` by the conjuncts that can go no further, each once.
fn settle(plan: &Plan, moving: Vec<Moving>) -> Plan {
    let mut seen = HashSet::new();
    let origin = moving.iter().find(|each| !each.is_idle_copy).and_then(|each| each.origin);
    let useful = moving.into_iter().filter(|each| !each.is_idle_copy).map(|each| each.conjunct);
    plan.filter(useful.filter(|conjunct| seen.insert(conjunct.clone())).collect()).made_at(origin)
}

impl Moving {
    fn new(conjunct: Expr, origin: Origin) -> Self {
        Self { conjunct, is_idle_copy: false, origin }
    }

    fn with(&self, conjunct: Expr) -> Self {
        Self { conjunct, ..*self }
    }
}
