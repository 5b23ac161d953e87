//! Stops an outer join from padding rows that a filter or a join above it would drop anyway.

use std::ops::Range;

use super::push_down_filters::LARGEST_MOVED;
use crate::expr::Expr;
use crate::operators::join::{JoinKind, Side};
use crate::plan::{JoinOp, Op, Plan};

/// Keeps the work linear in a very long chain. The nearest conditions count.
const MOST_CONDITIONS: usize = 64;

pub(super) fn rewrite(plan: &Plan) -> Plan {
    narrow(plan, Vec::new())
}

/// Rows of `plan` that fail one of `required` never reach the result.
fn narrow(plan: &Plan, mut required: Vec<Expr>) -> Plan {
    required.truncate(MOST_CONDITIONS);
    let below = |required: Vec<Expr>| plan.map_inputs(|input| narrow(input, required.clone()));
    match &plan.op {
        Op::Filter(conjuncts) => below([&conjuncts[..], &required].concat()),
        Op::Project(exprs) => {
            let inlined = required.iter().map(|condition| condition.substitute(&|column| exprs[column].clone()));
            let input = &plan.inputs[0];
            let may_matter = |condition: &Expr| {
                matches!(input.op, Op::Project(_)) || !condition.reads_only(&|column| !input.fields[column].nullable)
            };
            below(inlined.filter(|condition| condition.size() <= LARGEST_MOVED && may_matter(condition)).collect())
        }
        Op::Sort { .. } | Op::Union => below(required),
        Op::Join(join) => narrow_join(plan, join, &required),
        _ => below(Vec::new()),
    }
}

fn narrow_join(plan: &Plan, join: &JoinOp, required: &[Expr]) -> Plan {
    let stays_padded = |side: Side| {
        let columns = plan.pair_columns(side);
        let rejects_padding = |condition: &Expr| condition.rejects_nulls(&|column| columns.contains(&column));
        join.kind.pads(side) && !required.iter().any(rejects_padding)
    };
    let kind = match Side::BOTH.map(stays_padded) {
        _ if !join.kind.yields_pairs() || join.as_of.is_some() => join.kind,
        [false, false] => JoinKind::Inner,
        [false, true] => JoinKind::LeftOuter,
        [true, false] => JoinKind::RightOuter,
        [true, true] => JoinKind::FullOuter,
    };
    let [left, right] = Side::BOTH.map(|side| {
        let (input, columns) = (&plan.inputs[side as usize], plan.pair_columns(side));
        let mut conditions = Vec::new();
        if !kind.pads(side) {
            conditions.extend(within(required, &columns, input));
        }
        if kind.drops_unmatched(side) {
            let keys = join.keys[side as usize].iter().filter(|key| key.nullable() && !join.nulls_equal);
            conditions.extend(keys.map(|key| key.is_null().not()).chain(within(&join.condition, &columns, input)));
        }
        crate::stack::grow(|| narrow(input, conditions))
    });
    JoinOp { kind, ..join.clone() }.over(left, right, plan.partitions).in_place_of(plan)
}

fn within(conditions: &[Expr], columns: &Range<usize>, input: &Plan) -> impl Iterator<Item = Expr> {
    let own = conditions.iter().filter(|condition| condition.reads_within(columns.clone()));
    own.map(|condition| condition.substitute(&|column| input.column(column - columns.start)))
}
