//! Drops an exchange or a sort whose work the input has had already.
//!
//! How rows are arranged is known from the operator that did it, and stays known through filters, through columns that
//! a projection passes on, and through the fields that a closure is said to forward. It ends at any other closure:
//! after `partition_by_hash(id).map(|row| (row.id + 1, ..))`, equal ids still meet, but not where a hash would send them.

use crate::expr::{Expr, SortExpr};
use crate::plan::{Body, ClosureOp, GroupScope, Op, Plan, Scheme};

pub(super) fn rewrite(plan: &Plan) -> Plan {
    arrange(plan).0
}

#[derive(Default)]
struct Arrangement {
    /// The columns by whose hash rows were sent to their partitions.
    hashed_by: Option<Vec<usize>>,
    /// The order within each partition.
    order: Vec<OrderKey>,
    /// Whether that order also runs from each partition to the next.
    is_total: bool,
}

/// A column, whether it descends, and whether its nulls come first.
type OrderKey = (usize, bool, bool);

fn arrange(plan: &Plan) -> (Plan, Arrangement) {
    let mut arrangements = Vec::new();
    let plan = plan.map_inputs(|input| {
        let (input, arrangement) = arrange(input);
        arrangements.push(arrangement);
        input
    });
    let Some(known) = arrangements.into_iter().next() else { return (plan, Arrangement::default()) };
    let input = &plan.inputs[0];
    let keeps_partitions = input.partitions == plan.partitions;
    let without_work = || {
        if keeps_partitions && plan.notes.are_empty() {
            input.clone()
        } else {
            plan.with_op(Op::Partition(Scheme::Runs))
        }
    };
    match &plan.op {
        Op::Filter(_) => (plan, known),
        Op::Project(exprs) => {
            let known = known.renumbered(|column| exprs.iter().position(|expr| expr.as_column() == Some(column)));
            (plan, known)
        }
        Op::Sort { order, per_partition } => {
            let keys: Vec<_> = order.iter().map_while(order_key).collect();
            if keys.len() == order.len() && known.order.starts_with(&keys) && (*per_partition || known.is_total) {
                return (
                    without_work(),
                    Arrangement { hashed_by: known.hashed_by.filter(|_| keeps_partitions), ..known },
                );
            }
            let is_total = !per_partition || plan.partitions == 1;
            let hashed_by = known.hashed_by.filter(|_| *per_partition);
            (plan, Arrangement { hashed_by, order: keys, is_total })
        }
        Op::Partition(Scheme::Keyed { keys, partitioner: None }) => match columns_of(keys) {
            Some(keys) if keeps_partitions && known.hashed_by.as_ref() == Some(&keys) => (without_work(), known),
            hashed_by => (plan, Arrangement { hashed_by, ..Arrangement::default() }),
        },
        Op::Closure(closure) => through_closure(&plan, closure, known),
        _ => (plan, Arrangement::default()),
    }
}

fn through_closure(plan: &Plan, closure: &ClosureOp, known: Arrangement) -> (Plan, Arrangement) {
    let forwarded =
        |column| closure.forwarded.iter().find(|field| field.side == 0 && field.from == column).map(|field| field.to);
    let Body::Groups { closure: function, groupings, scope } = &closure.body else {
        return (plan.clone(), known.renumbered(forwarded));
    };
    let groups_are_whole = |hashed_by: &Vec<usize>| {
        let is_key = |&column: &usize| groupings[0].keys.iter().any(|key| key.as_column() == Some(column));
        groupings.len() == 1 && plan.partitions == plan.inputs[0].partitions && hashed_by.iter().all(is_key)
    };
    let plan = match scope {
        GroupScope::WholeSet(None) if known.hashed_by.as_ref().is_some_and(groups_are_whole) => {
            let body =
                Body::Groups { closure: function.clone(), groupings: groupings.clone(), scope: GroupScope::Partition };
            plan.with_op(Op::Closure(ClosureOp { body, ..closure.clone() }))
        }
        GroupScope::WholeSet(_) => return (plan.clone(), Arrangement::default()),
        GroupScope::Partition | GroupScope::EveryPartition => plan.clone(),
    };
    (plan, Arrangement { hashed_by: known.renumbered(forwarded).hashed_by, ..Arrangement::default() })
}

impl Arrangement {
    fn renumbered(self, new_column: impl Fn(usize) -> Option<usize>) -> Self {
        let order = self
            .order
            .iter()
            .map_while(|&(column, descending, nulls_first)| Some((new_column(column)?, descending, nulls_first)));
        let hashed_by = self.hashed_by.and_then(|columns| columns.into_iter().map(&new_column).collect());
        Self { hashed_by, order: order.collect(), is_total: self.is_total }
    }
}

fn order_key(key: &SortExpr) -> Option<OrderKey> {
    Some((key.expr.as_column()?, key.descending, key.nulls_first))
}

fn columns_of(keys: &[Expr]) -> Option<Vec<usize>> {
    keys.iter().map(Expr::as_column).collect()
}
