//! The aggregates that describe how values are spread, and how two columns go together.

use super::{Group, as_one_value};
use crate::data::ColumnType;
use crate::error::{Error, Result};
use crate::expr::Expr;
use crate::expr::aggregate::mode::Mode;
use crate::expr::aggregate::quantile::Quantile;
use crate::expr::aggregate::sketch::{ApproxCountDistinct, ApproxQuantile};
use crate::expr::aggregate::variance::Moment;
use crate::typed::col::{Nullable, Nullness};
use crate::typed::{Col, Cols, Columns, Record, SingleColumn, SummableColumn};

impl<T: Record, K: Copy, N: Nullness> Group<T, K, N> {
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
        Col::new(self.over(Quantile(fraction).into(), check_fraction(fraction).and(self.column(column))))
    }

    /// The sample variance, which is `None` for fewer than two values.
    pub fn variance<C: SummableColumn>(&self, column: impl FnOnce(Cols<T>) -> C) -> Col<Option<f64>> {
        Col::new(self.over(Moment::Variance.into(), self.column(column)))
    }

    /// The sample standard deviation, which is `None` for fewer than two values.
    pub fn std_dev<C: SummableColumn>(&self, column: impl FnOnce(Cols<T>) -> C) -> Col<Option<f64>> {
        self.variance(column).sqrt()
    }

    /// As [`quantile`](Self::quantile), from a t-digest of a few kilobytes in place of all the values.
    ///
    /// Its rank is usually within 1% of the one asked for, and closer near the ends. It may differ from run to run.
    pub fn approx_quantile<C: SummableColumn>(
        &self,
        column: impl FnOnce(Cols<T>) -> C,
        fraction: f64,
    ) -> Col<N::Value<Nullable<C::Record, f64>>> {
        Col::new(self.over(ApproxQuantile(fraction).into(), check_fraction(fraction).and(self.column(column))))
    }

    /// As [`count_distinct`](Self::count_distinct), from a HyperLogLog sketch of at most 16 kB. The standard error is 0.8%.
    pub fn approx_count_distinct<C: Columns>(&self, columns: impl FnOnce(Cols<T>) -> C) -> Col<i64> {
        let value = self.trace(columns).map(|value| as_one_value(value.exprs, &value.shape));
        Col::new(self.over(ApproxCountDistinct.into(), value))
    }

    /// The most common value, and of several the smallest.
    pub fn mode<C: SingleColumn>(&self, column: impl FnOnce(Cols<T>) -> C) -> Col<N::Value<C::Record>> {
        Col::new(self.over(Mode.into(), self.column(column)))
    }

    /// The sample covariance of the rows that have both values, which is `None` for fewer than two.
    pub fn covariance<X: SummableColumn, Y: SummableColumn>(
        &self,
        columns: impl FnOnce(Cols<T>) -> (X, Y),
    ) -> Col<Option<f64>> {
        Col::new(self.over(Moment::Covariance.into(), self.trace(columns).map(|pair| as_floats(&pair.exprs))))
    }

    /// Pearson's correlation in the rows that have both values. It is `None` for none, and NaN if one column does not vary.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// let points = Environment::new().from_elements([(1, 8.0), (2, 6.0), (3, 4.0)]);
    /// assert_eq!(points.summarize(|all| all.correlation(|p| (p.0, p.1)).unwrap_or(0).round()).collect()?, [-1.0]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn correlation<X: SummableColumn, Y: SummableColumn>(
        &self,
        columns: impl FnOnce(Cols<T>) -> (X, Y),
    ) -> Col<Option<f64>> {
        Col::new(self.over(Moment::Correlation.into(), self.trace(columns).map(|pair| as_floats(&pair.exprs))))
    }
}

/// A bundle that is null where any part is.
fn as_floats(parts: &[Expr]) -> Expr {
    let bundle = Expr::bundle(parts.iter().map(|part| part.cast(&ColumnType::Float64)).collect());
    let are_present = parts.iter().filter(|part| part.nullable()).map(|part| part.is_null().not());
    are_present.reduce(|all, next| all.and(next)).map_or(bundle.clone(), |all| bundle.only_where(&all))
}

pub(in crate::typed) fn check_fraction(fraction: f64) -> Result<()> {
    (0.0..=1.0).contains(&fraction).then_some(()).ok_or_else(|| {
        Error::plan(format!("`quantile` needs a fraction from 0 to 1, not {fraction}"))
            .with_help("the 95th percentile is 0.95")
    })
}
