//! Leaves out of a shared set the rows that every one of its readers would drop.
//!
//! If one keeps `month == 1` and the other `month == 2`, the set needs only those two months.

use super::push_down_filters::{self, can_move};
use crate::expr::Expr;
use crate::plan::{Op, Plan, Query};

/// With more, their conditions together cost more than they are likely to save.
const MOST_READERS: usize = 16;

pub(super) fn rewrite(query: &mut Query) {
    // For each set, the conjuncts that each reader applies first.
    let mut readers = vec![Vec::new(); query.shared.len()];
    query.outputs.iter().for_each(|plan| find_readers(plan, &mut readers));
    for (position, set) in query.shared.iter_mut().enumerate().rev() {
        let needed = needed_by_any(&readers[position]);
        if !needed.is_empty() {
            set.plan = push_down_filters::rewrite(&set.plan.filter(needed).made_at(set.plan.origin()));
        }
        find_readers(&set.plan, &mut readers);
    }
}

fn find_readers(plan: &Plan, readers: &mut [Vec<Vec<Expr>>]) {
    let mut unvisited = vec![plan];
    while let Some(plan) = unvisited.pop() {
        match (&plan.op, plan.inputs.first().map(|input| &input.op)) {
            (Op::Filter(conjuncts), Some(Op::Reuse { set, .. })) => {
                readers[*set].push(conjuncts.iter().take_while(|each| can_move(each)).cloned().collect());
            }
            (Op::Reuse { set, .. }, _) => readers[*set].push(Vec::new()),
            _ => unvisited.extend(&plan.inputs),
        }
    }
}

/// A condition for each column that all the readers restrict. Those on a single column move furthest.
fn needed_by_any(readers: &[Vec<Expr>]) -> Vec<Expr> {
    let Some(first) = readers.first().filter(|_| readers.len() <= MOST_READERS) else { return Vec::new() };
    let on_column = |column: usize| {
        let mut branches = Vec::new();
        for conjuncts in readers {
            let own = conjuncts.iter().filter(|each| each.columns() == [column]);
            let branch = own.cloned().reduce(|a, b| a.and(b))?;
            if !branches.contains(&branch) {
                branches.push(branch);
            }
        }
        branches.into_iter().reduce(|a, b| a.or(b))
    };
    Expr::columns_of(first).into_iter().filter_map(on_column).flat_map(|needed| needed.conjuncts()).collect()
}
