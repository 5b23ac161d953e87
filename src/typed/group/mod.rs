//! The aggregates of a group.

mod custom;
mod ordered;
mod statistics;

use std::marker::PhantomData;

pub(super) use statistics::check_fraction;

use super::arena::{self, Handle};
use super::col::{Nullable, Nullness, Optional, Required};
use super::columns::handles_of;
use super::{Col, Cols, Columns, Condition, Record, Selected, SingleColumn, SummableColumn, shape_of, trace_record};
use crate::data::Shape;
use crate::error::{Error, Result};
use crate::expr::aggregate::count::Count;
use crate::expr::aggregate::count_distinct::CountDistinct;
use crate::expr::aggregate::mean::Mean;
use crate::expr::aggregate::min_max::Max;
use crate::expr::aggregate::min_max::Min;
use crate::expr::aggregate::sum::Sum;
use crate::expr::{Aggregate, AggregateFunction, Expr};
use crate::typed::opaque_debug;

/// One group of rows of `T`, as the closure of a grouped `select` sees it.
///
/// Each aggregate takes a column closure over a row and returns a column, so aggregates compose:
/// `g.sum(|r| r.price) / g.count()`. They skip `None`. A group is never empty, so a result is optional only if its
/// argument is, and is then `None` when all of the group's values are. A [`Subgroup`] may be empty.
#[must_use = "a group does nothing until one of its aggregates is selected"]
pub struct Group<T, K, N = Required> {
    /// The columns that the rows were grouped by.
    pub key: K,
    scope: Handle,
    /// What a row must meet to count. It reads the row's columns, and the scope only keeps it.
    condition: Option<Handle>,
    /// In grouping sets, the number of keys. After their columns come those that say which a set lacks.
    totals: Option<usize>,
    row: PhantomData<fn() -> (T, N)>,
}

/// A [`Group`] that may have no rows, from [`Group::filter`] or [`DataSet::summarize`](crate::DataSet::summarize).
///
/// Without rows, a count is 0, and so is a sum unless its column is optional. What needs a value, such as `min`, `mean`
/// or `first`, is optional.
pub type Subgroup<T, K> = Group<T, K, Optional>;

impl<T: Record, K: Copy, N: Nullness> Group<T, K, N> {
    pub(super) fn new(key: K, scope: Handle) -> Self {
        Self { key, scope, condition: None, totals: None, row: PhantomData }
    }

    pub(crate) fn with_totals(self, keys: usize) -> Self {
        Self { totals: Some(keys), ..self }
    }

    /// Whether this group of a [rollup](crate::GroupedDataSet::rollup) or its kin is a total over all values of one key.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// let shops = Environment::new().from_elements([Some(7), None]).group_by(|shop| shop);
    /// let counts = shops.rollup().select(|g| (g.key, g.is_total(g.key), g.count()));
    /// assert_eq!(counts.sort_by(|c| c).collect()?, [(Some(7), false, 1), (None, false, 1), (None, true, 2)]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn is_total(&self, key: impl SingleColumn) -> Col<bool> {
        let flag = arena::expr(handles_of(key)[0]).and_then(|key| match (self.totals, &key.columns()[..]) {
            (Some(keys), &[position]) if position < keys => arena::expr(self.scope.plus(keys + position)),
            _ => Err(Error::plan("`is_total` needs one of the keys of a rollup, a cube or grouping sets")
                .with_help("give it a part of the group's `key`, as in `g.is_total(g.key.0)`")),
        });
        Col::new(arena::add(flag))
    }

    /// Those rows of the group that meet a condition, which guards the arguments of their aggregates.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// let scores = Environment::new().from_elements([(1, 90), (1, 40), (2, 30)]);
    /// let passes = scores.group_by(|s| s.0).select(|g| {
    ///     let passed = g.filter(|s| s.1.ge(50));
    ///     (g.key, passed.count(), passed.min(|s| s.1))
    /// });
    /// assert_eq!(passes.sort_by(|p| p.0).collect()?, [(1, 1, Some(90)), (2, 0, None)]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn filter<C: Condition>(&self, condition: impl FnOnce(Cols<T>) -> C) -> Subgroup<T, K> {
        let condition = self.column(condition).and_then(|condition| self.narrowed(condition));
        Group { condition: Some(arena::add(condition)), totals: self.totals, ..Group::new(self.key, self.scope) }
    }

    /// The number of rows.
    pub fn count(&self) -> Col<i64> {
        Col::new(match self.condition {
            None => self.add(Ok(Aggregate::count_of_rows())),
            Some(_) => self.over(Count.into(), Ok(Expr::boolean(true))),
        })
    }

    /// The number of different values of a column or a tuple of columns. `None` does not count.
    #[doc(alias("n_unique"))]
    pub fn count_distinct<C: Columns>(&self, columns: impl FnOnce(Cols<T>) -> C) -> Col<i64> {
        let value = self.trace(columns).map(|value| as_one_value(value.exprs, &value.shape));
        Col::new(self.over(CountDistinct.into(), value))
    }

    /// The sum, as an `i64`, a `u64`, an `f64` or a decimal of the same scale. Overflow is an error.
    pub fn sum<C: SummableColumn>(&self, column: impl FnOnce(Cols<T>) -> C) -> Col<C::Sum> {
        sum_or_zero(self.over(Sum.into(), self.column(column)))
    }

    /// The smallest value. NaN counts as the largest float.
    pub fn min<C: SingleColumn>(&self, column: impl FnOnce(Cols<T>) -> C) -> Col<N::Value<C::Record>> {
        Col::new(self.over(Min.into(), self.column(column)))
    }

    /// The largest value. NaN counts as the largest float.
    pub fn max<C: SingleColumn>(&self, column: impl FnOnce(Cols<T>) -> C) -> Col<N::Value<C::Record>> {
        Col::new(self.over(Max.into(), self.column(column)))
    }

    /// The arithmetic mean, as an `f64`.
    #[doc(alias("avg"))]
    pub fn mean<C: SummableColumn>(
        &self,
        column: impl FnOnce(Cols<T>) -> C,
    ) -> Col<N::Value<Nullable<C::Record, f64>>> {
        Col::new(self.over(Mean.into(), self.column(column)))
    }

    /// Whether a condition is true for some row.
    pub fn any<C: Condition>(&self, condition: impl FnOnce(Cols<T>) -> C) -> Col<bool> {
        Col::new(or_else(self.over(Max.into(), self.column(condition)), |_| Expr::boolean(false)))
    }

    /// Whether a condition is false for no row.
    pub fn all<C: Condition>(&self, condition: impl FnOnce(Cols<T>) -> C) -> Col<bool> {
        Col::new(or_else(self.over(Min.into(), self.column(condition)), |_| Expr::boolean(true)))
    }

    fn column<C: SingleColumn>(&self, column: impl FnOnce(Cols<T>) -> C) -> Result<Expr> {
        Ok(self.trace(column)?.exprs.remove(0))
    }

    fn trace<C: Columns>(&self, columns: impl FnOnce(Cols<T>) -> C) -> Result<Selected> {
        trace_record::<T, C>(&arena::grouped(self.scope)?, columns)
    }

    fn narrowed(&self, condition: Expr) -> Result<Expr> {
        // A `None` before `&` would not guard what follows.
        let guard = |earlier: Expr| if earlier.nullable() { earlier.unwrap_or(Expr::boolean(false)) } else { earlier };
        self.condition.map_or(Ok(condition.clone()), |earlier| Ok(guard(arena::expr(earlier)?).and(condition)))
    }

    /// The aggregate of `argument` in the rows that meet the condition.
    fn over(&self, function: AggregateFunction, argument: Result<Expr>) -> Handle {
        self.add(argument.and_then(|argument| {
            let argument = match self.condition {
                Some(condition) => argument.only_where(&arena::expr(condition)?),
                None => argument,
            };
            Ok(Aggregate { function, argument: Some(argument) })
        }))
    }

    fn add(&self, aggregate: Result<Aggregate>) -> Handle {
        arena::add_aggregate(self.scope, aggregate, N::IS_OPTIONAL)
    }
}

/// A sum of no rows is zero, unless its column is optional.
pub(super) fn sum_or_zero<S: Record>(sum: Handle) -> Col<S> {
    Col::new(if shape_of::<S>().is_optional() { sum } else { or_else(sum, |sum| Expr::zero(sum.ty())) })
}

fn or_else(column: Handle, fallback: fn(&Expr) -> Expr) -> Handle {
    arena::add(
        arena::expr(column).map(|value| if value.nullable() { value.unwrap_or(fallback(&value)) } else { value }),
    )
}

/// One column that is equal where the records are, and null where they are `None`.
pub(super) fn as_one_value(mut leaves: Vec<Expr>, shape: &Shape) -> Expr {
    match shape {
        _ if leaves.len() == 1 && shape.is_single_value() => leaves.remove(0),
        Shape::Optional(_) => Expr::bundle(leaves.clone()).only_where(&leaves[0]),
        _ => Expr::bundle(leaves),
    }
}

impl<T, K: Copy, N> Clone for Group<T, K, N> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, K: Copy, N> Copy for Group<T, K, N> {}

opaque_debug!([T, K, N] Group<T, K, N>);
