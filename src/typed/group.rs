//! The aggregates of a group.

use std::marker::PhantomData;

use super::arena::{self, Handle};
use super::col::Nullable;
use super::{Col, Cols, Columns, Record, SingleColumn, SummableColumn, trace};
use crate::error::Result;
use crate::expr::{Aggregate, AggregateFunction, Expr};

/// One group of rows of `T`, as the closure of a grouped `select` sees it.
///
/// Each aggregate takes a column closure over a row and returns a column, so aggregates compose:
/// `g.sum(|r| r.price) / g.count()`. They skip `None`. A group is never empty, so a result is optional only if its
/// argument is, and is then `None` when all of the group's values are.
pub struct Group<T, K> {
    /// The columns that the rows were grouped by.
    pub key: K,
    scope: Handle,
    row: PhantomData<fn() -> T>,
}

impl<T: Record, K: Columns> Group<T, K> {
    pub(super) fn new(first_key: Handle) -> Self {
        Self { key: K::take_handles(&mut { first_key }), scope: first_key, row: PhantomData }
    }

    /// The number of rows.
    pub fn count(&self) -> Col<i64> {
        Col::new(aggregate(self.scope, AggregateFunction::Count, Ok(Vec::new())))
    }

    /// The sum, as an `i64`, a `u64`, an `f64` or a decimal of the same scale. Overflow is an error.
    pub fn sum<C: SummableColumn>(&self, column: impl FnOnce(Cols<T>) -> C) -> Col<C::Sum> {
        self.aggregate(AggregateFunction::Sum, column)
    }

    /// The smallest value. NaN counts as the largest float.
    pub fn min<C: SingleColumn>(&self, column: impl FnOnce(Cols<T>) -> C) -> Col<C::Record> {
        self.aggregate(AggregateFunction::Min, column)
    }

    /// The largest value. NaN counts as the largest float.
    pub fn max<C: SingleColumn>(&self, column: impl FnOnce(Cols<T>) -> C) -> Col<C::Record> {
        self.aggregate(AggregateFunction::Max, column)
    }

    /// The arithmetic mean, as an `f64`.
    pub fn mean<C: SummableColumn>(&self, column: impl FnOnce(Cols<T>) -> C) -> Col<Nullable<C::Record, f64>> {
        self.aggregate(AggregateFunction::Mean, column)
    }

    /// The middle value, or the mean of the two middle values, as an `f64`.
    pub fn median<C: SummableColumn>(&self, column: impl FnOnce(Cols<T>) -> C) -> Col<Nullable<C::Record, f64>> {
        self.aggregate(AggregateFunction::Median, column)
    }

    /// The sample standard deviation, which is `None` for fewer than two values.
    pub fn std_dev<C: SummableColumn>(&self, column: impl FnOnce(Cols<T>) -> C) -> Col<Option<f64>> {
        self.aggregate(AggregateFunction::StdDev, column)
    }

    fn aggregate<C: Columns, V>(&self, function: AggregateFunction, column: impl FnOnce(Cols<T>) -> C) -> Col<V> {
        Col::new(aggregate(self.scope, function, trace::<T, C>(column)))
    }
}

fn aggregate(group: Handle, function: AggregateFunction, arguments: Result<Vec<Expr>>) -> Handle {
    arena::add_aggregate(group, arguments.map(|mut arguments| Aggregate { function, argument: arguments.pop() }))
}

impl<T, K: Copy> Clone for Group<T, K> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, K: Copy> Copy for Group<T, K> {}
