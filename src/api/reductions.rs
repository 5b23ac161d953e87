//! The operators that make few rows of the rows of a group. A whole set is a grouping with no key.

use std::sync::Arc;

use super::grouped::GroupBy;
use super::rich::{Call, sure};
use super::{DataSet, GroupedDataSet, Rich};
use crate::error::{BoxError, Result};
use crate::operators::closure::Closure;
use crate::operators::group::Groups;
use crate::plan::{Body, GroupScope, Op};
use crate::typed::{self, Collector, Cols, Columns, Lender, Loan, Record, Rows, SortOrder, closures};

/// For a type with the methods `grouped` and `rich`. `$rows` says in the docs what is reduced.
macro_rules! reductions {
    ($rows:literal) => {
        #[doc = concat!("Combines the rows of ", $rows, " into one, two at a time. No rows give no result.")]
        ///
        /// Each thread combines what it has before rows are exchanged, so the closure must be associative and
        /// commutative, and leave the key as it is. After `sort_group` it takes the rows in that order instead.
        ///
        /// ```
        /// # use arrowset::prelude::*;
        /// # let env = Environment::builder().parallelism(2).build();
        /// let numbers = env.from_elements([3, 5, 2]);
        /// assert_eq!(numbers.reduce(|a, b| a * b).collect()?, [30]);
        /// assert_eq!(numbers.group_by(|n| n % 2).reduce(|a, b| a * b).sort_by(|n| n).collect()?, [2, 15]);
        /// # Ok::<(), arrowset::Error>(())
        /// ```
        #[track_caller]
        pub fn reduce(&self, function: impl Fn(T, T) -> T + Send + Sync + 'static) -> DataSet<T> {
            self.try_reduce(move |a, b| sure(function(a, b)))
        }

        /// [`reduce`](Self::reduce) that can fail.
        ///
        /// ```
        /// # use arrowset::prelude::*;
        /// # let env = Environment::builder().parallelism(2).build();
        /// assert!(env.from_elements([200_u8, 100]).try_reduce(|a, b| a.checked_add(b).ok_or("too much")).collect().is_err());
        /// # Ok::<(), arrowset::Error>(())
        /// ```
        #[track_caller]
        pub fn try_reduce<E: Into<BoxError>>(&self, function: impl Fn(T, T) -> Result<T, E> + Send + Sync + 'static) -> DataSet<T> {
            self.grouped().reduce_early(function)
        }

        #[doc = concat!("Calls a row closure once with the rows of ", $rows, ", of which there is at least one.")]
        ///
        /// ```
        /// # use arrowset::prelude::*;
        /// # let env = Environment::builder().parallelism(2).build();
        /// let letters = env.from_elements(['b', 'a']).group_by(|_| lit(0)).sort_group(|letter| letter);
        /// assert_eq!(letters.reduce_group(|rows, out| out.collect(String::from_iter(rows))).collect()?, ["ab"]);
        /// # Ok::<(), arrowset::Error>(())
        /// ```
        #[track_caller]
        pub fn reduce_group<U: Record>(&self, function: impl Fn(Rows<'_, T>, &mut Collector<U>) + Send + Sync + 'static) -> DataSet<U> {
            self.rich().reduce_group(move |rows, out, ()| function(rows, out))
        }

        /// [`reduce_group`](Self::reduce_group) that can fail.
        ///
        /// ```
        /// # use arrowset::prelude::*;
        /// # let env = Environment::builder().parallelism(2).build();
        /// let size = env.from_elements(0..300).try_reduce_group(|rows, out| u8::try_from(rows.count()).map(|n| out.collect(n)));
        /// assert!(size.collect().is_err());
        /// # Ok::<(), arrowset::Error>(())
        /// ```
        #[track_caller]
        pub fn try_reduce_group<U: Record, E: Into<BoxError>>(&self, function: impl Fn(Rows<'_, T>, &mut Collector<U>) -> Result<(), E> + Send + Sync + 'static) -> DataSet<U> {
            self.rich().try_reduce_group(move |rows, out, ()| function(rows, out))
        }

        /// As [`reduce_group`](Self::reduce_group) within each partition. Nothing is exchanged, so results are partial.
        ///
        /// ```
        /// # use arrowset::prelude::*;
        /// # let env = Environment::builder().parallelism(2).build();
        /// let partial_sums = env.generate_sequence(1, 4).combine_group(|rows, out| out.collect(rows.sum::<i64>()));
        /// assert_eq!(partial_sums.collect()?, [3, 7]);
        /// # Ok::<(), arrowset::Error>(())
        /// ```
        #[track_caller]
        pub fn combine_group<U: Record>(&self, function: impl Fn(Rows<'_, T>, &mut Collector<U>) + Send + Sync + 'static) -> DataSet<U> {
            self.rich().combine_group(move |rows, out, ()| function(rows, out))
        }

        /// [`combine_group`](Self::combine_group) that can fail.
        ///
        /// ```
        /// # use arrowset::prelude::*;
        /// # let env = Environment::builder().parallelism(2).build();
        /// let sizes = env.generate_sequence(1, 4).try_combine_group(|rows, out| u8::try_from(rows.count()).map(|n| out.collect(n)));
        /// assert_eq!(sizes.collect()?, [2, 2]);
        /// # Ok::<(), arrowset::Error>(())
        /// ```
        #[track_caller]
        pub fn try_combine_group<U: Record, E: Into<BoxError>>(&self, function: impl Fn(Rows<'_, T>, &mut Collector<U>) -> Result<(), E> + Send + Sync + 'static) -> DataSet<U> {
            self.rich().try_combine_group(move |rows, out, ()| function(rows, out))
        }

        #[doc = concat!("The row of ", $rows, " with the least key. Of several, the first; `None` loses to any value.")]
        ///
        /// ```
        /// # use arrowset::prelude::*;
        /// # let env = Environment::builder().parallelism(2).build();
        /// assert_eq!(env.from_elements([('a', 62), ('b', 58)]).min_by(|lap| lap.1).collect()?, [('b', 58)]);
        /// # Ok::<(), arrowset::Error>(())
        /// ```
        #[track_caller]
        pub fn min_by<C: Columns>(&self, key: impl FnOnce(Cols<T>) -> C) -> DataSet<T> {
            self.grouped().first_by(|row| key(row).asc())
        }

        #[doc = concat!("The row of ", $rows, " with the greatest key. Of several, the first; `None` loses to any value.")]
        ///
        /// ```
        /// # use arrowset::prelude::*;
        /// # let env = Environment::builder().parallelism(2).build();
        /// assert_eq!(env.from_elements([('a', 62), ('b', 58)]).max_by(|lap| lap.1).collect()?, [('a', 62)]);
        /// # Ok::<(), arrowset::Error>(())
        /// ```
        #[track_caller]
        pub fn max_by<C: Columns>(&self, key: impl FnOnce(Cols<T>) -> C) -> DataSet<T> {
            self.grouped().first_by(|row| key(row).desc())
        }
    };
}

macro_rules! rich_reductions {
    () => {
        /// [`GroupedDataSet::reduce`] with a loan. It takes the rows in order, and only after the exchange.
        #[track_caller]
        pub fn reduce(&self, function: impl Fn(T, T, Loan<'_, L>) -> T + Send + Sync + 'static) -> DataSet<T> {
            self.try_reduce(move |a, b, loan| sure(function(a, b, loan)))
        }

        /// [`GroupedDataSet::try_reduce`] with a loan.
        #[track_caller]
        pub fn try_reduce<E: Into<BoxError>>(
            &self,
            function: impl Fn(T, T, Loan<'_, L>) -> Result<T, E> + Send + Sync + 'static,
        ) -> DataSet<T> {
            self.finish(self.input.grouped().after_exchange("reduce", closures::fold(self.lenders.clone(), function)))
        }

        /// [`GroupedDataSet::reduce_group`] with a loan.
        #[track_caller]
        pub fn reduce_group<U: Record>(
            &self,
            function: impl Fn(Rows<'_, T>, &mut Collector<U>, Loan<'_, L>) + Send + Sync + 'static,
        ) -> DataSet<U> {
            self.try_reduce_group(move |rows, out, loan| sure(function(rows, out, loan)))
        }

        /// [`GroupedDataSet::try_reduce_group`] with a loan.
        #[track_caller]
        pub fn try_reduce_group<U: Record, E: Into<BoxError>>(
            &self,
            function: impl Fn(Rows<'_, T>, &mut Collector<U>, Loan<'_, L>) -> Result<(), E> + Send + Sync + 'static,
        ) -> DataSet<U> {
            self.finish(
                self.input.grouped().after_exchange("reduce_group", closures::groups(self.lenders.clone(), function)),
            )
        }

        /// [`GroupedDataSet::combine_group`] with a loan.
        #[track_caller]
        pub fn combine_group<U: Record>(
            &self,
            function: impl Fn(Rows<'_, T>, &mut Collector<U>, Loan<'_, L>) + Send + Sync + 'static,
        ) -> DataSet<U> {
            self.try_combine_group(move |rows, out, loan| sure(function(rows, out, loan)))
        }

        /// [`GroupedDataSet::try_combine_group`] with a loan.
        #[track_caller]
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

    #[track_caller]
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

    #[track_caller]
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
        let body = Body::Groups { closure, groupings: vec![grouping], scope: GroupScope::WholeSet(partitioner) };
        Ok(Call { method, inputs: vec![(plan.clone(), self.input.shape())], body, partitions })
    }

    fn in_partitions(&self, closure: Arc<dyn Closure<Groups>>) -> Result<Call> {
        let (plan, groups) = (self.input.plan()?, self.groups.clone()?);
        let plan = groups.placed(plan, groups.grouping.keys.clone());
        let body = Body::Groups { closure, groupings: vec![groups.grouping], scope: GroupScope::Partition };
        Ok(Call {
            method: "combine_group",
            partitions: plan.partitions,
            inputs: vec![(plan, self.input.shape())],
            body,
        })
    }
}

impl<T: Record, L: Lender> Rich<DataSet<T>, L> {
    rich_reductions!();
}

impl<T: Record, K, L: Lender> Rich<GroupedDataSet<T, K>, L> {
    rich_reductions!();
}
