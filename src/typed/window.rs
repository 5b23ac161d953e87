//! The functions of a window.

use std::cell::RefCell;

use super::arena::{self, Handle};
use super::col::{Nullable, Nullness, Optional};
use super::columns::{handles_of, record_of};
use super::group::{as_one_value, quantile_at};
use super::trace::{Selected, select};
use super::{Col, Columns, Record, SingleColumn, SummableColumn, opaque_debug, shape_of};
use crate::data::Shape;
use crate::error::{Error, Result};
use crate::expr::aggregate::count::Count;
use crate::expr::aggregate::count_distinct::CountDistinct;
use crate::expr::aggregate::mean::Mean;
use crate::expr::aggregate::min_max::Max;
use crate::expr::aggregate::min_max::Min;
use crate::expr::aggregate::sum::Sum;
use crate::expr::aggregate::variance::Variance;
use crate::expr::{AggregateFunction, Expr, SortExpr, WindowCall, WindowFunction};

/// The rows of the current row's group, in order, as the closure of [`window`](crate::GroupedDataSet::window) sees them.
///
/// Each function takes columns of the current row, which may be the results of other functions, and computes them for
/// every row of the group. So a `when` around a call does not guard its argument; put the `when` inside.
pub struct Window {
    first_input: Handle,
    inputs: usize,
    /// What ranks tie on.
    order: Vec<Expr>,
    calls: RefCell<Vec<WindowCall>>,
}

/// The columns of a neighbour, which are optional once, never twice.
type Neighbour<C> = <Optional as Nullness>::Cols<<C as Columns>::Record>;

/// Places and neighbours.
impl Window {
    /// The row's place in its group, from 1.
    pub fn row_number(&self) -> Col<i64> {
        self.one(WindowFunction::RowNumber, Ok(Vec::new()))
    }

    /// As [`row_number`](Self::row_number), and rows with equal sort keys share the first one's: 1, 2, 2, 4.
    pub fn rank(&self) -> Col<i64> {
        self.one(WindowFunction::Rank, self.sort_keys())
    }

    /// As [`rank`](Self::rank), without gaps: 1, 2, 2, 3.
    pub fn dense_rank(&self) -> Col<i64> {
        self.one(WindowFunction::DenseRank, self.sort_keys())
    }

    /// The value so many rows earlier, or `None` if the group has no such row.
    pub fn lag<C: Columns>(&self, value: C, rows: usize) -> Neighbour<C> {
        self.neighbour(&WindowFunction::Lag(rows), value)
    }

    /// The value so many rows later, or `None` if the group has no such row.
    pub fn lead<C: Columns>(&self, value: C, rows: usize) -> Neighbour<C> {
        self.neighbour(&WindowFunction::Lead(rows), value)
    }

    /// The value in the group's first row.
    pub fn first<C: Columns>(&self, value: C) -> C {
        C::take_handles(&mut arena::add_record(self.each(&WindowFunction::First, record_of(value))))
    }

    /// The value in the group's last row.
    pub fn last<C: Columns>(&self, value: C) -> C {
        C::take_handles(&mut arena::add_record(self.each(&WindowFunction::Last, record_of(value))))
    }

    /// The sum up to and including this row. An optional column gives `None` until its first value.
    pub fn running_sum<C: SummableColumn>(&self, column: C) -> Col<C::Sum> {
        let widened = leaves_of(column).map(|terms| vec![terms[0].cast(&terms[0].ty().of_sum())]);
        self.one(WindowFunction::RunningSum, widened)
    }
}

/// Aggregates of the whole group, each as [`Group`](crate::Group)'s method of that name.
impl Window {
    /// The number of rows.
    pub fn count(&self) -> Col<i64> {
        self.one(WindowFunction::Whole(Count.into()), Ok(Vec::new()))
    }

    /// The number of different values.
    pub fn count_distinct<C: Columns>(&self, columns: C) -> Col<i64> {
        let value = record_of(columns).map(|(shape, leaves)| vec![as_one_value(leaves, &shape)]);
        self.one(WindowFunction::Whole(CountDistinct.into()), value)
    }

    /// The sum.
    pub fn sum<C: SummableColumn>(&self, column: C) -> Col<C::Sum> {
        self.whole(Sum.into(), column)
    }

    /// The smallest value.
    pub fn min<C: SingleColumn>(&self, column: C) -> Col<C::Record> {
        self.whole(Min.into(), column)
    }

    /// The largest value.
    pub fn max<C: SingleColumn>(&self, column: C) -> Col<C::Record> {
        self.whole(Max.into(), column)
    }

    /// The arithmetic mean.
    pub fn mean<C: SummableColumn>(&self, column: C) -> Col<Nullable<C::Record, f64>> {
        self.whole(Mean.into(), column)
    }

    /// The middle value.
    pub fn median<C: SummableColumn>(&self, column: C) -> Col<Nullable<C::Record, f64>> {
        self.quantile(column, 0.5)
    }

    /// The value at a `fraction` of the way through the sorted values.
    pub fn quantile<C: SummableColumn>(&self, column: C, fraction: f64) -> Col<Nullable<C::Record, f64>> {
        quantile_at(fraction).map_or_else(|error| Col::new(arena::add(Err(error))), |at| self.whole(at, column))
    }

    /// The sample variance.
    pub fn variance<C: SummableColumn>(&self, column: C) -> Col<Option<f64>> {
        self.whole(Variance.into(), column)
    }

    /// The sample standard deviation.
    pub fn std_dev<C: SummableColumn>(&self, column: C) -> Col<Option<f64>> {
        self.variance(column).sqrt()
    }

    fn whole<V>(&self, function: AggregateFunction, column: impl Columns) -> Col<V> {
        self.one(WindowFunction::Whole(function), leaves_of(column))
    }

    fn one<V>(&self, function: WindowFunction, arguments: Result<Vec<Expr>>) -> Col<V> {
        Col::new(arena::add(arguments.and_then(|arguments| self.register(WindowCall { function, arguments }))))
    }

    /// A call for each leaf.
    fn each(&self, function: &WindowFunction, record: Result<(Shape, Vec<Expr>)>) -> Result<(Shape, Vec<Expr>)> {
        let call = |leaf| self.register(WindowCall { function: function.clone(), arguments: vec![leaf] });
        record.and_then(|(shape, leaves)| Ok((shape, leaves.into_iter().map(call).collect::<Result<_>>()?)))
    }

    fn neighbour<C: Columns>(&self, function: &WindowFunction, value: C) -> Neighbour<C> {
        let with_presence =
            record_of(value).map(|(shape, leaves)| (shape, [vec![Expr::boolean(true)], leaves].concat()));
        Optional::cols::<C::Record>(arena::add_after_presence(self.each(function, with_presence)))
    }

    /// The column of a call's results. Equal calls share one.
    fn register(&self, call: WindowCall) -> Result<Expr> {
        // Fails inside another closure, whose columns would mean something else here.
        arena::expr(self.first_input)?;
        let (field, mut calls) = (call.field(), self.calls.borrow_mut());
        let position = calls.iter().position(|known| *known == call).unwrap_or_else(|| {
            calls.push(call);
            calls.len() - 1
        });
        Ok(Expr::column(self.inputs + position, &field))
    }

    fn sort_keys(&self) -> Result<Vec<Expr>> {
        if self.order.is_empty() {
            return Err(Error::plan("a rank needs an order, and this window has none")
                .with_help("call `sort_group`, or on a whole set `sort_by`, directly before `window`"));
        }
        Ok(self.order.clone())
    }
}

fn leaves_of(columns: impl Columns) -> Result<Vec<Expr>> {
    arena::exprs(&handles_of(columns))
}

/// The calls, and the leaves of the result. Each reads the leaves of `T` and then a column for each call before it.
pub fn trace_window<T: Record, C: Columns>(
    input: &Shape,
    order: &[SortExpr],
    closure: impl FnOnce(T::Cols, &Window) -> C,
) -> Result<(Vec<WindowCall>, Selected)> {
    let (inputs, mut calls) = (input.leaves(), Vec::new());
    let closure = |mut next: Handle| {
        let order = order.iter().map(|key| key.expr.clone()).collect();
        let window = Window { first_input: next, inputs: inputs.len(), order, calls: RefCell::default() };
        let result = closure(Columns::take_handles(&mut next), &window);
        calls = window.calls.into_inner();
        handles_of(result)
    };
    let result = select(&inputs, input, shape_of::<C::Record>(), Box::new(closure))?;
    Ok((calls, result))
}

opaque_debug!([] Window);
