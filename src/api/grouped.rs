//! A data set grouped by a key.

use std::marker::PhantomData;

use super::DataSet;
use crate::error::Result;
use crate::expr::{Expr, SortExpr};
use crate::plan::{Op, Plan};
use crate::typed::{self, Cols, Columns, Group, Record, SortKey, shape_of};

/// The rows of a data set in groups with equal keys `K`. Rows whose key is `None` form a group too.
#[must_use = "a grouping does nothing until it is aggregated"]
pub struct GroupedDataSet<T, K> {
    pub(super) input: DataSet<T>,
    pub(super) grouping: Result<Grouping>,
    key: PhantomData<fn() -> K>,
}

#[derive(Clone, Default)]
pub(super) struct Grouping {
    pub keys: Vec<Expr>,
    pub order: Vec<SortExpr>,
}

impl<T: Record> DataSet<T> {
    /// Groups the rows by a column or a tuple of columns.
    pub fn group_by<K: Columns>(&self, key: impl FnOnce(Cols<T>) -> K) -> GroupedDataSet<T, K> {
        let grouping = typed::trace::<T, K>(key).map(|keys| Grouping { keys, order: Vec::new() });
        GroupedDataSet { input: self.clone(), grouping, key: PhantomData }
    }
}

impl<T: Record, K: Columns> GroupedDataSet<T, K> {
    /// One row per group, from its key and aggregates, in no particular order.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// let sales = Environment::new().from_elements([(1, 10_i64), (2, 5), (1, 30)]);
    /// let totals = sales.group_by(|s| s.0).select(|g| (g.key, g.sum(|s| s.1), g.count()));
    /// assert_eq!(totals.sort_by(|t| t.0).collect()?, [(1, 40, 2), (2, 5, 1)]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn select<C: Columns>(&self, columns: impl FnOnce(Group<T, K>) -> C) -> DataSet<C::Record> {
        self.derive(|plan, grouping| {
            let (aggregates, results) = typed::trace_group::<T, K, C>(&grouping.keys, columns)?;
            let groups = plan.aggregate(grouping.keys, aggregates, self.input.env.parallelism());
            Ok(groups.project(results, shape_of::<C::Record>().leaves()))
        })
    }

    /// Orders the rows within each group. A further call adds a minor key.
    pub fn sort_group<S: SortKey>(&self, keys: impl FnOnce(Cols<T>) -> S) -> Self {
        let grouping = self.grouping.clone().and_then(|mut grouping| {
            grouping.order.extend(typed::trace_order::<T, S>(keys)?);
            Ok(grouping)
        });
        Self { grouping, ..self.clone() }
    }

    /// At most the first `n` rows of each group, by [`sort_group`](Self::sort_group) and then in input order.
    pub fn first(&self, n: usize) -> DataSet<T> {
        self.derive(|plan, Grouping { keys, order }| {
            Ok(plan.then_in(Op::FirstPerGroup { keys, order, limit: n }, self.input.env.parallelism()))
        })
    }

    pub(super) fn derive<U>(&self, step: impl FnOnce(&Plan, Grouping) -> Result<Plan>) -> DataSet<U> {
        self.input.derive(|plan| step(plan, self.grouping.clone()?))
    }
}

impl<T, K> Clone for GroupedDataSet<T, K> {
    fn clone(&self) -> Self {
        Self { input: self.input.clone(), grouping: self.grouping.clone(), key: PhantomData }
    }
}
