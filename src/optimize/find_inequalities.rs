//! Tells each join the inequalities by which it can search its table: those of its own condition and, for an inner join,
//! those of the filters above it. The conditions stay where they are, and see only the pairs that the search finds.

use super::push_down_filters::LARGEST_MOVED;
use crate::expr::{Expr, Inequality};
use crate::operators::join::{JoinKind, Side};
use crate::plan::{JoinOp, Op, Plan};

/// Keeps the work linear in a very long chain. The nearest conditions count.
const MOST_CONDITIONS: usize = 32;

pub(super) fn rewrite(plan: &Plan) -> Plan {
    find(plan, Vec::new())
}

/// Rows of `plan` that fail one of `required` never reach the result.
fn find(plan: &Plan, mut required: Vec<Expr>) -> Plan {
    required.truncate(MOST_CONDITIONS);
    let below = |required: Vec<Expr>| plan.map_inputs(|input| find(input, required.clone()));
    match &plan.op {
        Op::Filter(conjuncts) => below([&conjuncts[..], &required].concat()),
        Op::Project(exprs) => {
            let inlined = required.iter().map(|condition| condition.substitute(&|column| exprs[column].clone()));
            below(inlined.filter(|condition| condition.size() <= LARGEST_MOVED).collect())
        }
        Op::Join(join) => {
            let sides = Side::BOTH.map(|side| plan.pair_columns(side));
            let conjuncts = join.condition.iter().chain(required.iter().filter(|_| join.kind == JoinKind::Inner));
            let all = conjuncts.flat_map(|conjunct| Inequality::implied_by(conjunct, &sides));
            match narrowest(all.take(MOST_CONDITIONS).collect()) {
                inequalities if inequalities.is_empty() => below(Vec::new()),
                inequalities => below(Vec::new()).with_op(Op::Join(JoinOp { inequalities, ..join.clone() })),
            }
        }
        _ => below(Vec::new()),
    }
}

/// The two that are likely to leave the fewest pairs: the ends of a band, or else two that point opposite ways.
fn narrowest(all: Vec<Inequality>) -> Vec<Inequality> {
    let pairs = all.iter().enumerate().flat_map(|(at, a)| all[at + 1..].iter().map(move |b| [a, b]));
    let looseness = |[a, b]: &[&Inequality; 2]| {
        let shares_columns = a.operands.iter().zip(&b.operands).any(|(a, b)| a.columns() == b.columns());
        let is_opposed = a.op.is_less() != b.op.is_less();
        (!is_opposed, shares_columns != is_opposed)
    };
    let best = pairs.filter(|[a, b]| a != b).min_by_key(looseness);
    best.map_or_else(|| all.iter().take(1).cloned().collect(), |pair| pair.map(Clone::clone).into())
}
