//! What a window computes for each row from the other rows of its group.

use std::fmt;

use super::{Aggregate, AggregateFunction, Expr};
use crate::data::{ColumnType, Field};

/// The arguments read the input's columns, and then those of the calls before this one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct WindowCall {
    pub function: WindowFunction,
    pub arguments: Vec<Expr>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum WindowFunction {
    RowNumber,
    /// Neighbours with equal arguments tie.
    Rank,
    DenseRank,
    Lag(usize),
    Lead(usize),
    First,
    Last,
    /// The argument has the type of a sum already.
    RunningSum,
    Whole(AggregateFunction),
}

impl WindowCall {
    /// What this is, if it gives all the rows of a group the same aggregate.
    pub fn as_aggregate(&self) -> Option<Aggregate> {
        let WindowFunction::Whole(function) = &self.function else { return None };
        Some(Aggregate { function: function.clone(), argument: self.arguments.first().cloned() })
    }

    /// A column for the results, named after this.
    pub fn field(&self) -> Field {
        use WindowFunction as F;
        let of_argument = |adds_nulls| (self.arguments[0].ty().clone(), adds_nulls || self.arguments[0].nullable());
        let (ty, nullable) = match (&self.function, self.as_aggregate()) {
            (_, Some(aggregate)) => return aggregate.field(),
            (F::Lag(_) | F::Lead(_), _) => of_argument(true),
            (F::First | F::Last | F::RunningSum, _) => of_argument(false),
            _ => (ColumnType::Int64, false),
        };
        Field::new(self.to_string(), ty, nullable)
    }
}

impl fmt::Display for WindowCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let argument = || &self.arguments[0];
        match self.function {
            WindowFunction::RowNumber => f.write_str("row_number()"),
            WindowFunction::Rank => f.write_str("rank()"),
            WindowFunction::DenseRank => f.write_str("dense_rank()"),
            WindowFunction::Lag(rows) => write!(f, "lag({}, {rows})", argument()),
            WindowFunction::Lead(rows) => write!(f, "lead({}, {rows})", argument()),
            WindowFunction::First => write!(f, "first({})", argument()),
            WindowFunction::Last => write!(f, "last({})", argument()),
            WindowFunction::RunningSum => write!(f, "running_sum({})", argument()),
            WindowFunction::Whole(_) => self.as_aggregate().iter().try_for_each(|aggregate| aggregate.fmt(f)),
        }
    }
}
