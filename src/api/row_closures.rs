//! The operators whose closure takes one row or one partition. Each plain form is the rich form with nothing lent.

use std::sync::Arc;

use super::rich::{Call, sure};
use super::{DataSet, Rich};
use crate::data::Chunk;
use crate::error::{BoxError, Result};
use crate::operators::closure::Closure;
use crate::plan::{Body, GroupScope, Grouping};
use crate::typed::{Collector, IntoRecord, Lender, Loan, Record, Rows, View, closures};

/// A `try_` form takes a closure that can fail. Its error fails the job, and is the source of the job's error.
impl<T: Record> DataSet<T> {
    /// Turns each row into another by a row closure.
    ///
    /// The closure gets whole, owned rows. [`Columns::apply`](crate::Columns::apply) and
    /// [`flat_map_borrowed`](Self::flat_map_borrowed) copy no strings.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// assert_eq!(env.from_elements([1, 2]).map(|n| format!("#{n}")).collect()?, ["#1", "#2"]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn map<U: IntoRecord>(&self, function: impl Fn(T) -> U + Send + Sync + 'static) -> DataSet<U::Record> {
        self.rich().map(move |row, ()| function(row))
    }

    /// [`map`](Self::map) that can fail.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// use std::{error::Error, num::ParseIntError};
    ///
    /// let error = Environment::new().from_elements(["1", "two"]).try_map(|text| text.parse::<i32>()).collect().unwrap_err();
    /// assert!(error.source().is_some_and(|source| source.is::<ParseIntError>()));
    /// ```
    #[track_caller]
    pub fn try_map<U: IntoRecord, E: Into<BoxError>>(
        &self,
        function: impl Fn(T) -> Result<U, E> + Send + Sync + 'static,
    ) -> DataSet<U::Record> {
        self.rich().try_map(move |row, ()| function(row))
    }

    /// Keeps the rows for which a row closure is true.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// assert_eq!(env.from_elements([3_u32, 4]).filter(|n| n.is_power_of_two()).collect()?, [4]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn filter(&self, predicate: impl Fn(&T) -> bool + Send + Sync + 'static) -> Self {
        self.rich().filter(move |row, ()| predicate(row))
    }

    /// [`filter`](Self::filter) that can fail.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// let large = env.from_elements(["7", "70"]).try_filter(|text| text.parse::<i32>().map(|n| n > 10));
    /// assert_eq!(large.collect()?, ["70"]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn try_filter<E: Into<BoxError>>(
        &self,
        predicate: impl Fn(&T) -> Result<bool, E> + Send + Sync + 'static,
    ) -> Self {
        self.rich().try_filter(move |row, ()| predicate(row))
    }

    /// Turns each row into all the rows that a row closure returns.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// assert_eq!(env.from_elements([2, 3]).flat_map(|n| 0..n).collect()?, [0, 1, 0, 1, 2]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn flat_map<I: IntoIterator<Item = U>, U: IntoRecord>(
        &self,
        function: impl Fn(T) -> I + Send + Sync + 'static,
    ) -> DataSet<U::Record> {
        self.rich().flat_map(move |row, ()| function(row))
    }

    /// [`flat_map`](Self::flat_map) that can fail.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// assert_eq!(env.from_elements(["2"]).try_flat_map(|text| text.parse::<i32>().map(|n| 0..n)).collect()?, [0, 1]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn try_flat_map<I: IntoIterator<Item = U>, U: IntoRecord, E: Into<BoxError>>(
        &self,
        function: impl Fn(T) -> Result<I, E> + Send + Sync + 'static,
    ) -> DataSet<U::Record> {
        self.rich().try_flat_map(move |row, ()| function(row))
    }

    /// Turns each row into all the rows that a row closure collects. They may borrow from the input.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// let lines = Environment::new().from_elements(["to be", "or not"]);
    /// let words = lines.flat_map_into(|line, out| line.split(' ').for_each(|word| out.collect(word)));
    /// assert_eq!(words.collect()?, ["to", "be", "or", "not"]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn flat_map_into<U: Record>(
        &self,
        function: impl Fn(T, &mut Collector<U>) + Send + Sync + 'static,
    ) -> DataSet<U> {
        self.rich().flat_map_into(move |row, out, ()| function(row, out))
    }

    /// [`flat_map_into`](Self::flat_map_into) that can fail.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// let numbers = env.from_elements(["1 2"]).try_flat_map_into(|line, out| {
    ///     line.split(' ').try_for_each(|word| word.parse::<i32>().map(|n| out.collect(n)))
    /// });
    /// assert_eq!(numbers.collect()?, [1, 2]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn try_flat_map_into<U: Record, E: Into<BoxError>>(
        &self,
        function: impl Fn(T, &mut Collector<U>) -> Result<(), E> + Send + Sync + 'static,
    ) -> DataSet<U> {
        self.rich().try_flat_map_into(move |row, out, ()| function(row, out))
    }

    /// [`flat_map_into`](Self::flat_map_into) that is lent a [`View`] of each row, so that no string is copied for it.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// let visits = Environment::new().from_elements([("https://a.org/x", 3), ("none", 4)]);
    /// let hosts = visits.flat_map_borrowed(|(url, seconds), out| {
    ///     if let Some(host) = url.split('/').nth(2) {
    ///         out.collect((host, seconds));
    ///     }
    /// });
    /// assert_eq!(hosts.collect()?, [("a.org".to_owned(), 3)]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn flat_map_borrowed<U: Record>(
        &self,
        function: impl Fn(View<'_, T>, &mut Collector<U>) + Send + Sync + 'static,
    ) -> DataSet<U> {
        self.rich().flat_map_borrowed(move |row, out, ()| function(row, out))
    }

    /// [`flat_map_borrowed`](Self::flat_map_borrowed) that can fail.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// let texts = Environment::new().from_elements(["1", "two"]);
    /// assert!(texts.try_flat_map_borrowed(|text, out| text.parse::<i32>().map(|n| out.collect(n))).collect().is_err());
    /// ```
    #[track_caller]
    pub fn try_flat_map_borrowed<U: Record, E: Into<BoxError>>(
        &self,
        function: impl Fn(View<'_, T>, &mut Collector<U>) -> Result<(), E> + Send + Sync + 'static,
    ) -> DataSet<U> {
        self.rich().try_flat_map_borrowed(move |row, out, ()| function(row, out))
    }

    /// Calls a row closure once for each logical partition, even an empty one, with its rows in order.
    ///
    /// They are computed as the closure asks for them, so their number is not known in advance.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// let sums = env.generate_sequence(1, 4).map_partition(|rows, out| out.collect(rows.sum::<i64>()));
    /// assert_eq!(sums.collect()?, [3, 7]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn map_partition<U: Record>(
        &self,
        function: impl Fn(Rows<'_, T>, &mut Collector<U>) + Send + Sync + 'static,
    ) -> DataSet<U> {
        self.rich().map_partition(move |rows, out, ()| function(rows, out))
    }

    /// [`map_partition`](Self::map_partition) that can fail.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// let sizes = env.generate_sequence(1, 4).try_map_partition(|rows, out| u8::try_from(rows.count()).map(|n| out.collect(n)));
    /// assert_eq!(sizes.collect()?, [2, 2]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn try_map_partition<U: Record, E: Into<BoxError>>(
        &self,
        function: impl Fn(Rows<'_, T>, &mut Collector<U>) -> Result<(), E> + Send + Sync + 'static,
    ) -> DataSet<U> {
        self.rich().try_map_partition(move |rows, out, ()| function(rows, out))
    }
}

impl<T: Record, L: Lender> Rich<DataSet<T>, L> {
    /// [`DataSet::map`] with a loan.
    #[track_caller]
    pub fn map<U: IntoRecord>(
        &self,
        function: impl Fn(T, Loan<'_, L>) -> U + Send + Sync + 'static,
    ) -> DataSet<U::Record> {
        self.try_map(move |row, loan| sure(function(row, loan)))
    }

    /// [`DataSet::try_map`] with a loan.
    #[track_caller]
    pub fn try_map<U: IntoRecord, E: Into<BoxError>>(
        &self,
        function: impl Fn(T, Loan<'_, L>) -> Result<U, E> + Send + Sync + 'static,
    ) -> DataSet<U::Record> {
        self.over_rows("map", closures::map(self.lenders.clone(), function))
    }

    /// [`DataSet::filter`] with a loan.
    #[track_caller]
    pub fn filter(&self, predicate: impl Fn(&T, Loan<'_, L>) -> bool + Send + Sync + 'static) -> DataSet<T> {
        self.try_filter(move |row, loan| sure(predicate(row, loan)))
    }

    /// [`DataSet::try_filter`] with a loan.
    #[track_caller]
    pub fn try_filter<E: Into<BoxError>>(
        &self,
        predicate: impl Fn(&T, Loan<'_, L>) -> Result<bool, E> + Send + Sync + 'static,
    ) -> DataSet<T> {
        let body = Body::Rows(closures::filter(self.lenders.clone(), predicate));
        self.finish_as(self.call("filter", body), Ok(self.input.shape()))
    }

    /// [`DataSet::flat_map`] with a loan.
    #[track_caller]
    pub fn flat_map<I: IntoIterator<Item = U>, U: IntoRecord>(
        &self,
        function: impl Fn(T, Loan<'_, L>) -> I + Send + Sync + 'static,
    ) -> DataSet<U::Record> {
        self.try_flat_map(move |row, loan| sure(function(row, loan)))
    }

    /// [`DataSet::try_flat_map`] with a loan.
    #[track_caller]
    pub fn try_flat_map<I: IntoIterator<Item = U>, U: IntoRecord, E: Into<BoxError>>(
        &self,
        function: impl Fn(T, Loan<'_, L>) -> Result<I, E> + Send + Sync + 'static,
    ) -> DataSet<U::Record> {
        let closure = closures::emit(self.lenders.clone(), move |row, out: &mut Collector<U::Record>, loan| {
            for result in function(row, loan)? {
                out.collect(result);
                if out.is_closed() {
                    break;
                }
            }
            Ok::<(), E>(())
        });
        self.over_rows("flat_map", closure)
    }

    /// [`DataSet::flat_map_into`] with a loan.
    #[track_caller]
    pub fn flat_map_into<U: Record>(
        &self,
        function: impl Fn(T, &mut Collector<U>, Loan<'_, L>) + Send + Sync + 'static,
    ) -> DataSet<U> {
        self.try_flat_map_into(move |row, out, loan| {
            function(row, out, loan);
            sure(())
        })
    }

    /// [`DataSet::try_flat_map_into`] with a loan.
    #[track_caller]
    pub fn try_flat_map_into<U: Record, E: Into<BoxError>>(
        &self,
        function: impl Fn(T, &mut Collector<U>, Loan<'_, L>) -> Result<(), E> + Send + Sync + 'static,
    ) -> DataSet<U> {
        self.over_rows("flat_map_into", closures::emit(self.lenders.clone(), function))
    }

    /// [`DataSet::flat_map_borrowed`] with a loan.
    #[track_caller]
    pub fn flat_map_borrowed<U: Record>(
        &self,
        function: impl Fn(View<'_, T>, &mut Collector<U>, Loan<'_, L>) + Send + Sync + 'static,
    ) -> DataSet<U> {
        self.try_flat_map_borrowed(move |row, out, loan| {
            function(row, out, loan);
            sure(())
        })
    }

    /// [`DataSet::try_flat_map_borrowed`] with a loan.
    #[track_caller]
    pub fn try_flat_map_borrowed<U: Record, E: Into<BoxError>>(
        &self,
        function: impl Fn(View<'_, T>, &mut Collector<U>, Loan<'_, L>) -> Result<(), E> + Send + Sync + 'static,
    ) -> DataSet<U> {
        self.over_rows("flat_map_borrowed", closures::emit_borrowed::<T, _, _, _>(self.lenders.clone(), function))
    }

    /// [`DataSet::map_partition`] with a loan.
    #[track_caller]
    pub fn map_partition<U: Record>(
        &self,
        function: impl Fn(Rows<'_, T>, &mut Collector<U>, Loan<'_, L>) + Send + Sync + 'static,
    ) -> DataSet<U> {
        self.try_map_partition(move |rows, out, loan| {
            function(rows, out, loan);
            sure(())
        })
    }

    /// [`DataSet::try_map_partition`] with a loan.
    #[track_caller]
    pub fn try_map_partition<U: Record, E: Into<BoxError>>(
        &self,
        function: impl Fn(Rows<'_, T>, &mut Collector<U>, Loan<'_, L>) -> Result<(), E> + Send + Sync + 'static,
    ) -> DataSet<U> {
        let closure = closures::groups(self.lenders.clone(), function);
        self.in_place(
            "map_partition",
            Body::Groups { closure, groupings: vec![Grouping::default()], scope: GroupScope::EveryPartition },
        )
    }

    #[track_caller]
    pub(super) fn over_rows<U: Record>(&self, method: &'static str, closure: Arc<dyn Closure<Chunk>>) -> DataSet<U> {
        self.in_place(method, Body::Rows(closure))
    }

    #[track_caller]
    fn in_place<U: Record>(&self, method: &'static str, body: Body) -> DataSet<U> {
        self.finish(self.call(method, body))
    }

    fn call(&self, method: &'static str, body: Body) -> Result<Call> {
        self.input.plan().map(|plan| Call {
            method,
            inputs: vec![(plan.clone(), self.input.shape())],
            body,
            partitions: plan.partitions,
        })
    }
}
