//! Aggregates of a whole set.

use std::sync::Arc;

use super::DataSet;
use crate::data::{ColumnType, Field};
use crate::expr::{Aggregate, Expr};
use crate::io::SequenceTable;
use crate::plan::{Op, Plan};
use crate::typed::{self, Columns, Record, Subgroup};

impl<T: Record> DataSet<T> {
    /// Exactly one row of aggregates over the whole set, even if that is empty. [`cross`](Self::cross) hands it to other rows.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// let prices = Environment::new().from_elements([4_i64, 6]);
    /// assert_eq!(prices.summarize(|all| (all.count(), all.mean(|p| p))).collect()?, [(2, Some(5.0))]);
    /// let dear = prices.filter_by(|p| p.gt(9));
    /// assert_eq!(dear.summarize(|all| (all.sum(|p| p), all.min(|p| p))).collect()?, [(0, None)]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[doc(alias("agg"))]
    #[track_caller]
    pub fn summarize<C: Columns>(&self, columns: impl FnOnce(Subgroup<T, ()>) -> C) -> DataSet<C::Record> {
        self.grouped().project(|plan, mut groups| {
            // A distinct count groups by its argument first.
            groups.partitions = self.env.parallelism();
            let result =
                typed::trace_group(&self.shape(), (&groups.key, &[]), groups.row_order(plan), |_| (), columns)?;
            Ok((summary(groups.aggregate(plan, result.aggregates.clone()), &result.aggregates), result))
        })
    }
}

/// The one row of `aggregates` without keys, which an empty input would not have.
pub(super) fn summary(row: Plan, aggregates: &[Aggregate]) -> Plan {
    or_else_row(&row, aggregates.iter().map(Aggregate::of_no_values).collect())
}

/// The first row of a plan, or else these literals.
pub(super) fn or_else_row(row: &Plan, values: Vec<Expr>) -> Plan {
    let scan = Op::Scan { table: Arc::new(SequenceTable { first: 0, last: 0, partitions: 1 }), leaves: vec![0] };
    let fallback = Plan::new(scan, Vec::new(), [Field::new("row", ColumnType::Int64, false)], 1).select(values);
    row.union(&fallback).then_in(Op::First(1), 1)
}
