//! The functions of a window.

mod aggregates;
mod frame;

use std::marker::PhantomData;
use std::sync::Arc;

use parking_lot::Mutex;

use super::arena::{self, Handle};
use super::col::{Nullness, Optional, Plain, Required};
use super::columns::{handles_of, record_of};
use super::trace::{Selected, select};
use super::{Col, Columns, Record, opaque_debug, shape_of};
use crate::data::Shape;
use crate::error::{Error, Result};
use crate::expr::{self, Expr, SortExpr, WindowCall, WindowFunction};

/// The rows of the current row's group, in order, as the closure of [`window`](crate::GroupedDataSet::window) sees them.
///
/// Each function takes columns of the current row, which may be the results of other functions, and computes them for
/// every row of the group. So a `when` around a call does not guard its argument; put the `when` inside.
pub struct Window<N = Required> {
    first_input: Handle,
    inputs: usize,
    /// What ranks tie on.
    order: Vec<SortExpr>,
    /// With the sort keys that it depends on.
    frame: Result<(expr::Frame, Vec<Expr>)>,
    calls: Arc<Mutex<Vec<WindowCall>>>,
    nullness: PhantomData<fn() -> N>,
}

/// Some rows around the current one, from [`Window::rows`] or [`Window::range`].
///
/// It may be empty, so its aggregates are those of a [`Subgroup`](crate::Subgroup). Their time does not grow with its length.
pub type Frame = Window<Optional>;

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

    /// The share of the other rows that rank before this one, from 0 to 1. In a group of one row it is 0.
    pub fn percent_rank(&self) -> Col<f64> {
        self.one(WindowFunction::PercentRank, self.sort_keys())
    }

    /// The share of the rows that rank before this one or tie with it, up to 1.
    pub fn cume_dist(&self) -> Col<f64> {
        self.one(WindowFunction::CumeDist, self.sort_keys())
    }

    /// Which of so many consecutive parts of the group the row is in, from 1. The first parts may have one row more.
    pub fn ntile(&self, parts: usize) -> Col<i64> {
        let no_parts = || Error::plan("`ntile` needs at least one part").with_help("`ntile(4)` makes quartiles");
        self.one(WindowFunction::Ntile(parts), (parts > 0).then(Vec::new).ok_or_else(no_parts))
    }

    /// The value so many rows earlier, or `None` if the group has no such row.
    #[doc(alias("shift"))]
    pub fn lag<C: Columns>(&self, value: C, rows: usize) -> Neighbour<C> {
        self.each(value, |leaf| self.register(WindowFunction::Lag(rows), vec![leaf]))
    }

    /// The value so many rows later, or `None` if the group has no such row.
    pub fn lead<C: Columns>(&self, value: C, rows: usize) -> Neighbour<C> {
        self.each(value, |leaf| self.register(WindowFunction::Lead(rows), vec![leaf]))
    }

    /// The value, or where it is `None` the last one before it in the group.
    pub fn fill_forward<V: Plain>(&self, column: Col<Option<V>>) -> Col<Option<V>> {
        self.one(WindowFunction::FillForward, leaves_of(column))
    }

    /// The value, or where it is `None` the next one after it in the group.
    pub fn fill_backward<V: Plain>(&self, column: Col<Option<V>>) -> Col<Option<V>> {
        self.one(WindowFunction::FillBackward, leaves_of(column))
    }

    /// The value in the group's first row.
    pub fn first<C: Columns>(&self, value: C) -> C {
        self.of_every_group(value, WindowFunction::First)
    }

    /// The value in the group's last row.
    pub fn last<C: Columns>(&self, value: C) -> C {
        self.of_every_group(value, WindowFunction::Last)
    }

    fn of_every_group<C: Columns>(&self, value: C, function: fn(expr::Frame) -> WindowFunction) -> C {
        let mut after_presence = self.leaves(value, |leaf| self.in_frame(function, leaf)).plus(1);
        C::take_handles(&mut after_presence)
    }

    fn framed(&self, frame: Result<(expr::Frame, Vec<Expr>)>) -> Frame {
        let (order, calls) = (self.order.clone(), self.calls.clone());
        Window { first_input: self.first_input, inputs: self.inputs, order, frame, calls, nullness: PhantomData }
    }

    fn sort_keys(&self) -> Result<Vec<Expr>> {
        Ok(self.order("a rank")?.iter().map(|key| key.expr.clone()).collect())
    }

    fn order(&self, user: &str) -> Result<&[SortExpr]> {
        if self.order.is_empty() {
            return Err(Error::plan(format!("{user} needs an order, and this window has none"))
                .with_help("call `sort_group`, or on a whole set `sort_by`, directly before `window`"));
        }
        Ok(&self.order)
    }
}

impl Frame {
    /// The value in the frame's first row, or `None` if it is empty.
    pub fn first<C: Columns>(&self, value: C) -> Neighbour<C> {
        self.each(value, |leaf| self.in_frame(WindowFunction::First, leaf))
    }

    /// The value in the frame's last row, or `None` if it is empty.
    pub fn last<C: Columns>(&self, value: C) -> Neighbour<C> {
        self.each(value, |leaf| self.in_frame(WindowFunction::Last, leaf))
    }
}

impl<N> Window<N> {
    fn col<V>(&self, results: Result<Expr>) -> Col<V> {
        Col::new(arena::add(results))
    }

    fn one<V>(&self, function: WindowFunction, arguments: Result<Vec<Expr>>) -> Col<V> {
        self.col(arguments.and_then(|arguments| self.register(function, arguments)))
    }

    fn each<C: Columns>(&self, value: C, call: impl Fn(Expr) -> Result<Expr>) -> Neighbour<C> {
        Optional::cols::<C::Record>(self.leaves(value, call))
    }

    /// A call for the presence of the value, and then one for each leaf.
    fn leaves(&self, value: impl Columns, call: impl Fn(Expr) -> Result<Expr>) -> Handle {
        arena::add_after_presence(record_of(value).and_then(|(shape, leaves)| {
            Ok((shape, [Expr::boolean(true)].into_iter().chain(leaves).map(call).collect::<Result<_>>()?))
        }))
    }

    fn in_frame(&self, function: impl FnOnce(expr::Frame) -> WindowFunction, argument: Expr) -> Result<Expr> {
        let (frame, keys) = self.frame.clone()?;
        self.register(function(frame), [vec![argument], keys].concat())
    }

    /// The column of a call's results. Equal calls share one.
    fn register(&self, function: WindowFunction, arguments: Vec<Expr>) -> Result<Expr> {
        // Fails inside another closure, whose columns would mean something else here.
        arena::expr(self.first_input)?;
        let call = WindowCall { function, arguments: arena::without_items(arguments)? };
        let (field, mut calls) = (call.field(), self.calls.lock());
        let position = calls.iter().position(|known| *known == call).unwrap_or_else(|| {
            calls.push(call);
            calls.len() - 1
        });
        Ok(Expr::column(self.inputs + position, &field))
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
    let (inputs, calls) = (input.leaves(), Arc::default());
    let closure = |mut next: Handle| {
        let (order, frame, calls) = (order.to_vec(), Ok((expr::Frame::GROUP, Vec::new())), Arc::clone(&calls));
        let window = Window { first_input: next, inputs: inputs.len(), order, frame, calls, nullness: PhantomData };
        handles_of(closure(Columns::take_handles(&mut next), &window))
    };
    let result = select(&inputs, input, shape_of::<C::Record>(), Box::new(closure))?;
    Ok((std::mem::take(&mut calls.lock()), result))
}

opaque_debug!([N] Window<N>);
