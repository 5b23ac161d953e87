//! What a window computes for each row from the other rows of its group.

use std::fmt;
use std::ops::Bound;

use super::aggregate::count::Count;
use super::{Aggregate, AggregateFunction, Expr, Scalar};
use crate::data::{ColumnType, Field};

/// The arguments read the input's columns, and then those of the calls before this one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct WindowCall {
    pub function: WindowFunction,
    /// A function with a frame has one value, and then the sort keys that the frame depends on.
    pub arguments: Vec<Expr>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum WindowFunction {
    RowNumber,
    Ntile(usize),
    /// In this and the next three, neighbours with equal arguments tie.
    Rank,
    DenseRank,
    PercentRank,
    CumeDist,
    Lag(usize),
    Lead(usize),
    FillForward,
    FillBackward,
    /// The argument has the type of a sum already.
    RunningSum,
    First(Frame),
    Last(Frame),
    Aggregate(AggregateFunction, Frame),
}

/// The rows of its group that a row's aggregate is taken over.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Frame {
    /// The offsets from the row to the first of them, and to the one after the last.
    Rows([i64; 2]),
    /// Each side that is bounded stops at the rows whose sort keys are those of the row.
    Peers([Bound<()>; 2]),
    Range(RangeFrame),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RangeFrame {
    /// Offsets from the row's one sort key, in the direction of the sort: literals in the key's unit, or durations.
    pub bounds: [Bound<Expr>; 2],
    pub descending: bool,
    pub nulls_first: bool,
}

impl Frame {
    pub const GROUP: Self = Self::Rows([i64::MIN, i64::MAX]);
    pub const RUNNING: Self = Self::Rows([i64::MIN, 1]);

    /// If so, it is never empty.
    pub fn has_current_row(&self) -> bool {
        match self {
            Self::Rows([start, end]) => *start <= 0 && *end > 0,
            Self::Peers(bounds) => !bounds.contains(&Bound::Excluded(())),
            Self::Range(range) => range.bounds.iter().zip([1.0, -1.0]).all(|(bound, inwards)| match bound {
                Bound::Included(offset) => inwards * RangeFrame::size_of(offset) <= 0.0,
                Bound::Excluded(offset) => inwards * RangeFrame::size_of(offset) < 0.0,
                Bound::Unbounded => true,
            }),
        }
    }
}

impl RangeFrame {
    /// Roughly, but with the right sign.
    pub fn size_of(offset: &Expr) -> f64 {
        match offset.as_literal() {
            Some(&Scalar::Exact(offset)) => offset as f64,
            Some(&Scalar::Float(bits)) => f64::from_bits(bits),
            _ => f64::NAN,
        }
    }
}

impl WindowCall {
    pub fn as_aggregate(&self) -> Option<Aggregate> {
        let WindowFunction::Aggregate(function, _) = &self.function else { return None };
        let counts_rows = function.is::<Count>() && self.arguments[0] == Expr::boolean(true);
        Some(Aggregate { function: function.clone(), argument: (!counts_rows).then(|| self.arguments[0].clone()) })
    }

    /// A column for the results, named after this.
    pub fn field(&self) -> Field {
        use WindowFunction as F;
        let of_argument = |adds_nulls| (self.arguments[0].ty().clone(), adds_nulls || self.arguments[0].nullable());
        let (ty, nullable) = match (&self.function, self.as_aggregate()) {
            (F::Aggregate(_, frame), Some(aggregate)) => (
                aggregate.ty(),
                aggregate.nullable() || !frame.has_current_row() && aggregate.of_no_values().nullable(),
            ),
            (F::Lag(_) | F::Lead(_), _) => of_argument(true),
            (F::First(frame) | F::Last(frame), _) => of_argument(!frame.has_current_row()),
            (F::FillForward | F::FillBackward | F::RunningSum, _) => of_argument(false),
            (F::PercentRank | F::CumeDist, _) => (ColumnType::Float64, false),
            _ => (ColumnType::Int64, false),
        };
        Field::new(self.to_string(), ty, nullable)
    }
}

impl fmt::Display for WindowCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let argument = || &self.arguments[0];
        match &self.function {
            WindowFunction::RowNumber => f.write_str("row_number()"),
            WindowFunction::Ntile(tiles) => write!(f, "ntile({tiles})"),
            WindowFunction::Rank => f.write_str("rank()"),
            WindowFunction::DenseRank => f.write_str("dense_rank()"),
            WindowFunction::PercentRank => f.write_str("percent_rank()"),
            WindowFunction::CumeDist => f.write_str("cume_dist()"),
            WindowFunction::Lag(rows) => write!(f, "lag({}, {rows})", argument()),
            WindowFunction::Lead(rows) => write!(f, "lead({}, {rows})", argument()),
            WindowFunction::FillForward => write!(f, "fill_forward({})", argument()),
            WindowFunction::FillBackward => write!(f, "fill_backward({})", argument()),
            WindowFunction::RunningSum => write!(f, "running_sum({})", argument()),
            WindowFunction::First(frame) => write!(f, "{frame}first({})", argument()),
            WindowFunction::Last(frame) => write!(f, "{frame}last({})", argument()),
            WindowFunction::Aggregate(_, frame) => {
                self.as_aggregate().iter().try_for_each(|own| write!(f, "{frame}{own}"))
            }
        }
    }
}

/// Much as the call that makes it, with the dot that follows.
impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (method, [start, end]) = match self {
            _ if *self == Self::GROUP => return Ok(()),
            &Self::Rows([start, end]) => {
                let bound =
                    |is_open, offset: i64| if is_open { Bound::Unbounded } else { Bound::Included(offset.to_string()) };
                ("rows", [bound(start == i64::MIN, start), bound(end == i64::MAX, end.saturating_sub(1))])
            }
            Self::Peers(bounds) => ("range", bounds.map(|bound| bound.map(|()| "0".to_owned()))),
            Self::Range(range) => ("range", range.bounds.each_ref().map(|bound| bound.as_ref().map(Expr::to_string))),
        };
        let (start, end) = match (start, end) {
            (Bound::Excluded(start), end) => (format!("after {start}"), end),
            (Bound::Included(start), end) => (start, end),
            (Bound::Unbounded, end) => (String::new(), end),
        };
        match end {
            Bound::Included(end) => write!(f, "{method}({start}..={end})."),
            Bound::Excluded(end) => write!(f, "{method}({start}..{end})."),
            Bound::Unbounded => write!(f, "{method}({start}..)."),
        }
    }
}
