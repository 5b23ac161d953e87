//! Finds the parts of an OR that can move down on their own. The conditions here cannot fail.

use std::ops::Range;

use crate::expr::Expr;

/// `(a and b) or (a and c)` as the conjuncts `a` and `b or c`.
pub(super) fn factored(condition: &Expr) -> Vec<Expr> {
    let branches = branches_of(condition);
    let [first, others @ ..] = &branches[..] else { return vec![condition.clone()] };
    let is_common = |conjunct: &&Expr| others.iter().all(|branch| branch.contains(conjunct));
    let mut common: Vec<_> = first.iter().filter(is_common).cloned().collect();
    if common.is_empty() {
        return vec![condition.clone()];
    }
    common.extend(any_branch(&branches, &|conjunct| !common.contains(conjunct)));
    common
}

/// What an OR says of some columns alone: `(a and x) or (b and y)` needs `a or b`.
pub(super) fn implied(condition: &Expr, columns: &Range<usize>) -> Option<Expr> {
    any_branch(&branches_of(condition), &|conjunct| conjunct.reads_within(columns.clone()))
}

/// The conjuncts of each disjunct. There are none unless the condition is an OR of a size worth searching.
fn branches_of(condition: &Expr) -> Vec<Vec<Expr>> {
    const LARGEST: usize = 2000;
    let disjuncts = if condition.size() <= LARGEST { condition.disjuncts() } else { Vec::new() };
    if disjuncts.len() < 2 { Vec::new() } else { disjuncts.iter().map(Expr::conjuncts).collect() }
}

/// The OR of the kept conjuncts of each branch. `None` if a branch keeps none, which makes that always true.
fn any_branch(branches: &[Vec<Expr>], keeps: &dyn Fn(&Expr) -> bool) -> Option<Expr> {
    let kept = branches.iter().map(|branch| branch.iter().filter(|c| keeps(c)).cloned().reduce(|a, b| a.and(b)));
    kept.collect::<Option<Vec<_>>>()?.into_iter().reduce(|a, b| a.or(b))
}
