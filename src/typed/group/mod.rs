//! The aggregates of a group.

mod custom;
mod ordered;

use std::marker::PhantomData;

use super::arena::{self, Handle};
use super::col::{Nullable, Nullness, Optional, Required};
use super::{Col, Cols, Columns, Condition, Record, Selected, SingleColumn, SummableColumn, shape_of, trace_record};
use crate::data::Shape;
use crate::error::{Error, Result};
use crate::expr::aggregate::count::Count;
use crate::expr::aggregate::count_distinct::CountDistinct;
use crate::expr::aggregate::mean::Mean;
use crate::expr::aggregate::min_max::Max;
use crate::expr::aggregate::min_max::Min;
use crate::expr::aggregate::quantile::Quantile;
use crate::expr::aggregate::sum::Sum;
use crate::expr::aggregate::variance::Variance;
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
    row: PhantomData<fn() -> (T, N)>,
}

/// A [`Group`] that may have no rows, from [`Group::filter`] or [`DataSet::summarize`](crate::DataSet::summarize).
///
/// Without rows, a count is 0, and so is a sum unless its column is optional. What needs a value, such as `min`, `mean`
/// or `first`, is optional.
pub type Subgroup<T, K> = Group<T, K, Optional>;

impl<T: Record, K: Copy, N: Nullness> Group<T, K, N> {
    pub(super) fn new(key: K, scope: Handle) -> Self {
        Self { key, scope, condition: None, row: PhantomData }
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
        Group { condition: Some(arena::add(condition)), ..Group::new(self.key, self.scope) }
    }

    /// The number of rows.
    pub fn count(&self) -> Col<i64> {
        Col::new(match self.condition {
            None => self.add(Ok(Aggregate::count_of_rows())),
            Some(_) => self.over(Count.into(), Ok(Expr::boolean(true))),
        })
    }

    /// The number of different values of a column or a tuple of columns. `None` does not count.
    pub fn count_distinct<C: Columns>(&self, columns: impl FnOnce(Cols<T>) -> C) -> Col<i64> {
        let value = self.trace(columns).map(|value| as_one_value(value.exprs, &value.shape));
        Col::new(self.over(CountDistinct.into(), value))
    }

    /// The sum, as an `i64`, a `u64`, an `f64` or a decimal of the same scale. Overflow is an error.
    pub fn sum<C: SummableColumn>(&self, column: impl FnOnce(Cols<T>) -> C) -> Col<C::Sum> {
        let sum = self.over(Sum.into(), self.column(column));
        let is_optional = matches!(shape_of::<C::Sum>(), Shape::Optional(_));
        Col::new(if N::IS_OPTIONAL && !is_optional { or_else(sum, |sum| Expr::zero(sum.ty())) } else { sum })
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
    pub fn mean<C: SummableColumn>(
        &self,
        column: impl FnOnce(Cols<T>) -> C,
    ) -> Col<N::Value<Nullable<C::Record, f64>>> {
        Col::new(self.over(Mean.into(), self.column(column)))
    }

    /// The middle value, or the mean of the two middle values, as an `f64`.
    pub fn median<C: SummableColumn>(
        &self,
        column: impl FnOnce(Cols<T>) -> C,
    ) -> Col<N::Value<Nullable<C::Record, f64>>> {
        self.quantile(column, 0.5)
    }

    /// The exact value at a `fraction`, from 0 to 1, of the way through the sorted values. Between two it is interpolated.
    pub fn quantile<C: SummableColumn>(
        &self,
        column: impl FnOnce(Cols<T>) -> C,
        fraction: f64,
    ) -> Col<N::Value<Nullable<C::Record, f64>>> {
        Col::new(match quantile_at(fraction) {
            Ok(function) => self.over(function, self.column(column)),
            Err(error) => arena::add(Err(error)),
        })
    }

    /// The sample variance, which is `None` for fewer than two values.
    pub fn variance<C: SummableColumn>(&self, column: impl FnOnce(Cols<T>) -> C) -> Col<Option<f64>> {
        Col::new(self.over(Variance.into(), self.column(column)))
    }

    /// The sample standard deviation, which is `None` for fewer than two values.
    pub fn std_dev<C: SummableColumn>(&self, column: impl FnOnce(Cols<T>) -> C) -> Col<Option<f64>> {
        self.variance(column).sqrt()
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

pub(super) fn quantile_at(fraction: f64) -> Result<AggregateFunction> {
    if !(0.0..=1.0).contains(&fraction) {
        return Err(Error::plan(format!("`quantile` needs a fraction from 0 to 1, not {fraction}"))
            .with_help("the 95th percentile is 0.95"));
    }
    Ok(Quantile(fraction).into())
}

impl<T, K: Copy, N> Clone for Group<T, K, N> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, K: Copy, N> Copy for Group<T, K, N> {}

opaque_debug!([T, K, N] Group<T, K, N>);
