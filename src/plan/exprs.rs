//! The expressions that an operator evaluates, and where the columns that it passes on come from.

use std::ops::Range;

use super::{Grouping, Op, Plan, Scheme};
use crate::expr::{Expr, SortExpr};
use crate::operators::join::{JoinKind, Side};

impl Op {
    /// The same operator with `change` applied to each expression. `None` unless it has some, all over its one input.
    pub fn map_exprs(&self, change: &dyn Fn(&Expr) -> Expr) -> Option<Self> {
        let all = |exprs: &[Expr]| exprs.iter().map(change).collect();
        let sorting =
            |order: &[SortExpr]| order.iter().map(|key| SortExpr { expr: change(&key.expr), ..*key }).collect();
        Some(match self {
            Self::Project(exprs) => Self::Project(all(exprs)),
            Self::Filter(conjuncts) => Self::Filter(all(conjuncts)),
            Self::Sort { order, per_partition } => Self::Sort { order: sorting(order), per_partition: *per_partition },
            Self::TopK { order, limit } => Self::TopK { order: sorting(order), limit: *limit },
            Self::Aggregate { keys, aggregates } => Self::Aggregate {
                keys: all(keys),
                aggregates: aggregates.iter().map(|aggregate| aggregate.map_exprs(change)).collect(),
            },
            Self::FirstPerGroup { grouping, limit } => Self::FirstPerGroup {
                grouping: Grouping { keys: all(&grouping.keys), order: sorting(&grouping.order) },
                limit: *limit,
            },
            Self::Partition(Scheme::Keyed { keys, partitioner }) => {
                Self::Partition(Scheme::Keyed { keys: all(keys), partitioner: partitioner.clone() })
            }
            Self::Partition(Scheme::Range(order)) => Self::Partition(Scheme::Range(sorting(order))),
            _ => return None,
        })
    }

    /// Those that [`map_exprs`](Self::map_exprs) visits.
    pub fn exprs(&self) -> Vec<Expr> {
        let visited = std::cell::RefCell::new(Vec::new());
        self.map_exprs(&|expr| {
            visited.borrow_mut().push(expr.clone());
            expr.clone()
        });
        visited.into_inner()
    }
}

impl Plan {
    /// The columns of one input of a join among those of a pair.
    pub fn pair_columns(&self, side: Side) -> Range<usize> {
        let first = if side == Side::Left { 0 } else { self.inputs[0].width() };
        first..first + self.inputs[side as usize].width()
    }

    /// The inputs and their columns that have this column's value in every row that a row of the result is made from.
    ///
    /// So a filter on the column holds for them too, and may drop their rows instead.
    pub fn origins(&self, column: usize) -> Vec<(usize, usize)> {
        let exact = |expr: &Expr| expr.as_column().filter(|_| !expr.ty().is_float());
        match &self.op {
            Op::Project(exprs) => exprs[column].as_column().map(|column| (0, column)).into_iter().collect(),
            Op::Aggregate { keys, .. } => keys.get(column).and_then(exact).map(|key| (0, key)).into_iter().collect(),
            Op::Filter(_) | Op::Sort { .. } | Op::Union => {
                (0..self.inputs.len()).map(|input| (input, column)).collect()
            }
            Op::Join(join) => {
                let side = if column < self.inputs[0].width() { Side::Left } else { Side::Right };
                let (own, other) = (side as usize, side.other() as usize);
                let column = column - self.pair_columns(side).start;
                let is_always_matched = matches!(join.kind, JoinKind::Inner | JoinKind::Semi);
                let keys = join.keys[own].iter().zip(&join.keys[other]);
                let equal = keys.filter(|(key, _)| is_always_matched && exact(key) == Some(column));
                let origins =
                    [(own, column)].into_iter().chain(equal.filter_map(|(_, key)| Some((other, exact(key)?))));
                origins.filter(|_| !join.kind.pads(side)).collect()
            }
            _ => Vec::new(),
        }
    }
}
