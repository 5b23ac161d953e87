//! The operators that make few rows of the rows of a group. A whole set is a grouping with no key.

use std::sync::Arc;

use super::grouped::GroupBy;
use super::rich::{Call, sure};
use super::{DataSet, GroupedDataSet, Rich};
use crate::error::{BoxError, Result};
use crate::operators::closure::Closure;
use crate::operators::group::Groups;
use crate::plan::{Body, Op, Reach};
use crate::typed::{self, Collector, Cols, Columns, Lenders, Loan, Record, Rows, SortOrder, closures};

/// For a type with the methods `grouped` and `rich`. `$rows` says in the docs what is reduced.
macro_rules! reductions {
    ($rows:literal) => {
        #[doc = concat!("Combines the rows of ", $rows, " into one, two at a time. No rows give no result.")]
        ///
        /// Each thread combines what it has before rows are exchanged, so the closure must be associative and
        /// commutative, and leave the key as it is. After `sort_group` it takes the rows in that order instead.
        pub fn reduce(&self, function: impl Fn(T, T) -> T + Send + Sync + 'static) -> DataSet<T> {
            self.try_reduce(move |a, b| sure(function(a, b)))
        }

        /// [`reduce`](Self::reduce) that can fail.
        pub fn try_reduce<E: Into<BoxError>>(&self, function: impl Fn(T, T) -> Result<T, E> + Send + Sync + 'static) -> DataSet<T> {
            self.grouped().reduce_early(function)
        }

        #[doc = concat!("Calls a row closure once with the rows of ", $rows, ", of which there is at least one.")]
        pub fn reduce_group<U: Record>(&self, function: impl Fn(Rows<'_, T>, &mut Collector<U>) + Send + Sync + 'static) -> DataSet<U> {
            self.rich().reduce_group(move |rows, out, ()| function(rows, out))
        }

        /// [`reduce_group`](Self::reduce_group) that can fail.
        pub fn try_reduce_group<U: Record, E: Into<BoxError>>(&self, function: impl Fn(Rows<'_, T>, &mut Collector<U>) -> Result<(), E> + Send + Sync + 'static) -> DataSet<U> {
            self.rich().try_reduce_group(move |rows, out, ()| function(rows, out))
        }

        /// As [`reduce_group`](Self::reduce_group) within each partition. Nothing is exchanged, so results are partial.
        pub fn combine_group<U: Record>(&self, function: impl Fn(Rows<'_, T>, &mut Collector<U>) + Send + Sync + 'static) -> DataSet<U> {
            self.rich().combine_group(move |rows, out, ()| function(rows, out))
        }

        /// [`combine_group`](Self::combine_group) that can fail.
        pub fn try_combine_group<U: Record, E: Into<BoxError>>(&self, function: impl Fn(Rows<'_, T>, &mut Collector<U>) -> Result<(), E> + Send + Sync + 'static) -> DataSet<U> {
            self.rich().try_combine_group(move |rows, out, ()| function(rows, out))
        }

        #[doc = concat!("The row of ", $rows, " with the least key. Of several, the first; `None` loses to any value.")]
        pub fn min_by<C: Columns>(&self, key: impl FnOnce(Cols<T>) -> C) -> DataSet<T> {
            self.grouped().first_by(|row| key(row).asc())
        }

        #[doc = concat!("The row of ", $rows, " with the greatest key. Of several, the first; `None` loses to any value.")]
        pub fn max_by<C: Columns>(&self, key: impl FnOnce(Cols<T>) -> C) -> DataSet<T> {
            self.grouped().first_by(|row| key(row).desc())
        }
    };
}

macro_rules! rich_reductions {
    () => {
        /// [`GroupedDataSet::reduce`] with a loan. It takes the rows in order, and only after the exchange.
        pub fn reduce(&self, function: impl Fn(T, T, Loan<'_, L>) -> T + Send + Sync + 'static) -> DataSet<T> {
            self.try_reduce(move |a, b, loan| sure(function(a, b, loan)))
        }

        /// [`GroupedDataSet::try_reduce`] with a loan.
        pub fn try_reduce<E: Into<BoxError>>(
            &self,
            function: impl Fn(T, T, Loan<'_, L>) -> Result<T, E> + Send + Sync + 'static,
        ) -> DataSet<T> {
            self.finish(self.input.grouped().after_exchange("reduce", closures::fold(self.lenders.clone(), function)))
        }

        /// [`GroupedDataSet::reduce_group`] with a loan.
        pub fn reduce_group<U: Record>(
            &self,
            function: impl Fn(Rows<'_, T>, &mut Collector<U>, Loan<'_, L>) + Send + Sync + 'static,
        ) -> DataSet<U> {
            self.try_reduce_group(move |rows, out, loan| sure(function(rows, out, loan)))
        }

        /// [`GroupedDataSet::try_reduce_group`] with a loan.
        pub fn try_reduce_group<U: Record, E: Into<BoxError>>(
            &self,
            function: impl Fn(Rows<'_, T>, &mut Collector<U>, Loan<'_, L>) -> Result<(), E> + Send + Sync + 'static,
        ) -> DataSet<U> {
            self.finish(
                self.input.grouped().after_exchange("reduce_group", closures::groups(self.lenders.clone(), function)),
            )
        }

        /// [`GroupedDataSet::combine_group`] with a loan.
        pub fn combine_group<U: Record>(
            &self,
            function: impl Fn(Rows<'_, T>, &mut Collector<U>, Loan<'_, L>) + Send + Sync + 'static,
        ) -> DataSet<U> {
            self.try_combine_group(move |rows, out, loan| sure(function(rows, out, loan)))
        }

        /// [`GroupedDataSet::try_combine_group`] with a loan.
        pub fn try_combine_group<U: Record, E: Into<BoxError>>(
            &self,
            function: impl Fn(Rows<'_, T>, &mut Collector<U>, Loan<'_, L>) -> Result<(), E> + Send + Sync + 'static,
        ) -> DataSet<U> {
            self.finish(self.input.grouped().in_partitions(closures::groups(self.lenders.clone(), function)))
        }
    };
}

impl<T: Record> DataSet<T> {
    reductions!("the whole set");
}

impl<T: Record, K> GroupedDataSet<T, K> {
    reductions!("each group");

    fn grouped(&self) -> &Self {
        self
    }

    fn reduce_early<E: Into<BoxError>>(
        &self,
        function: impl Fn(T, T) -> Result<T, E> + Send + Sync + 'static,
    ) -> DataSet<T> {
        if self.groups.as_ref().is_ok_and(|groups| !groups.grouping.order.is_empty() || groups.partitioner.is_some()) {
            return self.rich().try_reduce(move |a, b, ()| function(a, b));
        }
        let reduced = self.derive(|plan, groups| {
            typed::closed_shape::<T>()?;
            let (keys, partitions) = (groups.grouping.keys, groups.partitions);
            let (reducer, record) = (closures::reducer(keys.len(), function), keys.len()..keys.len() + plan.width());
            let reduced = plan.reduce(keys, reducer, partitions);
            Ok(reduced.project(record.map(|column| reduced.column(column)).collect(), plan.fields.clone()))
        });
        reduced.tidied_by(1)
    }

    fn first_by(&self, key: impl FnOnce(Cols<T>) -> SortOrder) -> DataSet<T> {
        self.derive(|plan, mut groups| {
            groups.grouping.order.splice(..0, typed::trace_order::<T, _>(&self.input.shape(), key)?);
            Ok(match groups.grouping.keys.is_empty() {
                true => plan.then_in(Op::TopK { order: groups.grouping.order, limit: 1 }, 1),
                false => groups.first(plan, 1),
            })
        })
    }

    fn after_exchange(&self, method: &'static str, closure: Arc<dyn Closure<Groups>>) -> Result<Call> {
        let (plan, GroupBy { grouping, partitioner, partitions, .. }) = (self.input.plan()?, self.groups.clone()?);
        let body = Body::Groups { closure, groupings: vec![grouping], reach: Reach::WholeSet(partitioner) };
        Ok(Call { method, inputs: vec![(plan.clone(), self.input.shape())], body, partitions })
    }

    fn in_partitions(&self, closure: Arc<dyn Closure<Groups>>) -> Result<Call> {
        let (plan, groups) = (self.input.plan()?, self.groups.clone()?);
        let plan = groups.placed(plan, groups.grouping.keys.clone());
        let body = Body::Groups { closure, groupings: vec![groups.grouping], reach: Reach::Partition };
        Ok(Call {
            method: "combine_group",
            partitions: plan.partitions,
            inputs: vec![(plan, self.input.shape())],
            body,
        })
    }
}

impl<T: Record, L: Lenders> Rich<DataSet<T>, L> {
    rich_reductions!();
}

impl<T: Record, K, L: Lenders> Rich<GroupedDataSet<T, K>, L> {
    rich_reductions!();
}
