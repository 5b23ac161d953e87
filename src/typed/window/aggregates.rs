//! The aggregates of a row's group, or of its frame.

use super::{Window, leaves_of};
use crate::data::{ColumnType, Field, Shape};
use crate::error::Result;
use crate::expr::aggregate::count::Count;
use crate::expr::aggregate::count_distinct::CountDistinct;
use crate::expr::aggregate::mean::Mean;
use crate::expr::aggregate::min_max::{Max, Min};
use crate::expr::aggregate::quantile::Quantile;
use crate::expr::aggregate::sum::Sum;
use crate::expr::aggregate::variance::Moment;
use crate::expr::{AggregateFunction, Expr, Frame, SortExpr, WindowFunction};
use crate::typed::col::{Nullable, Nullness};
use crate::typed::columns::record_of;
use crate::typed::group::{as_one_value, check_fraction, sum_or_zero};
use crate::typed::{Col, Columns, Group, SingleColumn, SummableColumn, arena, trace_group};

/// Aggregates of the whole group or of a [`Frame`](super::Frame), each as [`Group`]'s method of that name.
impl<N: Nullness> Window<N> {
    /// The number of rows.
    pub fn count(&self) -> Col<i64> {
        self.col(self.aggregate(Count.into(), Ok(Expr::boolean(true))))
    }

    /// The number of different values.
    pub fn count_distinct<C: Columns>(&self, columns: C) -> Col<i64> {
        let value = record_of(columns).map(|(shape, leaves)| as_one_value(leaves, &shape));
        self.col(self.aggregate(CountDistinct.into(), value))
    }

    /// The sum.
    pub fn sum<C: SummableColumn>(&self, column: C) -> Col<C::Sum> {
        sum_or_zero(arena::add(self.aggregate(Sum.into(), single(column))))
    }

    /// The smallest value.
    pub fn min<C: SingleColumn>(&self, column: C) -> Col<N::Value<C::Record>> {
        self.col(self.aggregate(Min.into(), single(column)))
    }

    /// The largest value.
    pub fn max<C: SingleColumn>(&self, column: C) -> Col<N::Value<C::Record>> {
        self.col(self.aggregate(Max.into(), single(column)))
    }

    /// The arithmetic mean.
    pub fn mean<C: SummableColumn>(&self, column: C) -> Col<N::Value<Nullable<C::Record, f64>>> {
        self.col(self.aggregate(Mean.into(), single(column)))
    }

    /// The middle value.
    pub fn median<C: SummableColumn>(&self, column: C) -> Col<N::Value<Nullable<C::Record, f64>>> {
        self.quantile(column, 0.5)
    }

    /// The value at a `fraction` of the way through the sorted values.
    pub fn quantile<C: SummableColumn>(&self, column: C, fraction: f64) -> Col<N::Value<Nullable<C::Record, f64>>> {
        self.col(self.aggregate(Quantile(fraction).into(), check_fraction(fraction).and(single(column))))
    }

    /// The sample variance.
    pub fn variance<C: SummableColumn>(&self, column: C) -> Col<Option<f64>> {
        self.col(self.aggregate(Moment::Variance.into(), single(column)))
    }

    /// The sample standard deviation.
    pub fn std_dev<C: SummableColumn>(&self, column: C) -> Col<Option<f64>> {
        self.variance(column).sqrt()
    }

    /// Any aggregates that a [`Group`] has, of the values of some columns in these rows.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// let bids = Environment::new().from_elements([("Ada", 30), ("Bo", 25), ("Cy", 10)]);
    /// let leaders = bids.window(|bid, w| w.rows(-1..=0).summarize(bid, |g| g.arg_max(|b| b.0, |b| b.1)));
    /// assert_eq!(leaders.select(|name| name.expect("a frame has its row")).collect()?, ["Ada", "Ada", "Bo"]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn summarize<C: Columns, R: Columns>(
        &self,
        columns: C,
        aggregates: impl FnOnce(Group<C::Record, (), N>) -> R,
    ) -> R {
        let results = record_of(columns).and_then(|(shape, mut leaves)| {
            let place = Expr::column(leaves.len(), &Field::new("row_number()", ColumnType::Int64, false));
            let order = vec![SortExpr { expr: place, descending: false, nulls_first: false }];
            let selected = trace_group(&shape, (&Shape::Tuple(Vec::new()), &[]), order, |_| (), aggregates)?;
            leaves.push(self.register(WindowFunction::RowNumber, Vec::new())?);
            let results = selected.aggregates.into_iter().map(|aggregate| {
                let argument = aggregate.argument.map(|argument| argument.substitute(&|leaf| leaves[leaf].clone()));
                self.aggregate(aggregate.function, Ok(argument.unwrap_or(Expr::boolean(true))))
            });
            let results = results.collect::<Result<Vec<_>>>()?;
            Ok((selected.shape, selected.exprs.iter().map(|expr| expr.substitute(&|at| results[at].clone())).collect()))
        });
        R::take_handles(&mut arena::add_record(results))
    }

    fn aggregate(&self, function: AggregateFunction, argument: Result<Expr>) -> Result<Expr> {
        self.in_frame(|frame| WindowFunction::Aggregate(function, frame), argument?)
    }
}

/// Aggregates of the rows up to and including the current one. An optional column gives `None` until its first value.
impl Window {
    /// The sum so far.
    #[doc(alias("cum_sum"))]
    pub fn running_sum<C: SummableColumn>(&self, column: C) -> Col<C::Sum> {
        let widened = single(column).map(|terms| vec![terms.cast(&terms.ty().of_sum())]);
        self.one(WindowFunction::RunningSum, widened)
    }

    /// The number of values so far that are not `None`.
    pub fn running_count<C: SingleColumn>(&self, column: C) -> Col<i64> {
        self.running(Count.into(), column)
    }

    /// The smallest value so far.
    pub fn running_min<C: SingleColumn>(&self, column: C) -> Col<C::Record> {
        self.running(Min.into(), column)
    }

    /// The largest value so far.
    pub fn running_max<C: SingleColumn>(&self, column: C) -> Col<C::Record> {
        self.running(Max.into(), column)
    }

    /// The mean so far.
    pub fn running_mean<C: SummableColumn>(&self, column: C) -> Col<Nullable<C::Record, f64>> {
        self.running(Mean.into(), column)
    }

    fn running<V>(&self, function: AggregateFunction, column: impl Columns) -> Col<V> {
        self.one(WindowFunction::Aggregate(function, Frame::RUNNING), leaves_of(column))
    }
}

fn single(column: impl Columns) -> Result<Expr> {
    Ok(leaves_of(column)?.remove(0))
}
