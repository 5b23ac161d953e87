//! Intersection and difference, as semi and anti joins on whole rows.

use super::DataSet;
use crate::expr::{Aggregate, CompareOp, Expr, WindowCall, WindowFunction};
use crate::operators::join::JoinKind;
use crate::plan::{Grouping, JoinOp, Plan};
use crate::typed::Record;

impl<T: Record> DataSet<T> {
    /// Each different row that both sets have, once and in no particular order.
    ///
    /// Rows are equal as for [`distinct`](Self::distinct), so `None` equals `None`. The fields of `Row`s are matched as
    /// for [`union`](Self::union).
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// let env = Environment::new();
    /// let (a, b) = (env.from_elements([1, 1, 1, 2, 2]), env.from_elements([1, 1, 3]));
    /// assert_eq!(a.intersect(&b).collect()?, [1]);
    /// assert_eq!(a.intersect_all(&b).collect()?, [1, 1]);
    /// assert_eq!(a.except(&b).collect()?, [2]);
    /// assert_eq!(a.except_all(&b).sort_by(|n| n).collect()?, [1, 2, 2]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn intersect(&self, other: &Self) -> Self {
        self.compared_with(other, JoinKind::Semi, without_duplicates)
    }

    /// As [`intersect`](Self::intersect), with each row as often as the set has it that has it less often.
    #[track_caller]
    pub fn intersect_all(&self, other: &Self) -> Self {
        self.compared_with(other, JoinKind::Semi, with_duplicates).tidied_by(1)
    }

    /// Each different row of this set that `other` lacks, once. Rows are compared as for [`intersect`](Self::intersect).
    #[track_caller]
    pub fn except(&self, other: &Self) -> Self {
        self.compared_with(other, JoinKind::Anti, without_duplicates)
    }

    /// As [`except`](Self::except), where each row of `other` takes away only one equal row of this set.
    #[track_caller]
    pub fn except_all(&self, other: &Self) -> Self {
        self.compared_with(other, JoinKind::Anti, with_duplicates).tidied_by(1)
    }

    #[track_caller]
    fn compared_with(&self, other: &Self, kind: JoinKind, plan_of: fn(JoinOp, [Plan; 2], usize) -> Plan) -> Self {
        let made = self.aligned_with(other).map(|(inputs, shape)| {
            let keys = inputs.each_ref().map(|input| input.columns().collect());
            (plan_of(JoinOp { keys, nulls_equal: true, ..JoinOp::new(kind) }, inputs, self.env.parallelism()), shape)
        });
        Self::shaped(&self.env, made)
    }
}

fn without_duplicates(join: JoinOp, [left, right]: [Plan; 2], partitions: usize) -> Plan {
    let kept = join.over(left, right, partitions);
    kept.aggregate(kept.columns().collect(), Vec::new(), partitions)
}

/// The `n`th of some equal rows has a match if the right has at least `n` of them.
fn with_duplicates(mut join: JoinOp, [left, right]: [Plan; 2], partitions: usize) -> Plan {
    let (width, [left_keys, right_keys]) = (left.width(), join.keys.clone());
    let row_number = WindowCall { function: WindowFunction::RowNumber, arguments: Vec::new() };
    let numbered = left.window(Grouping { keys: left_keys, order: Vec::new() }, vec![row_number], partitions);
    let counted = right.aggregate(right_keys, vec![Aggregate::count_of_rows()], partitions);
    let count = Expr::column(numbered.width() + width, &counted.fields[width]);
    join.condition.push(Expr::compare(CompareOp::LessOrEqual, numbered.column(width), count));
    join.over(numbered, counted, partitions).pick(&Vec::from_iter(0..width))
}
