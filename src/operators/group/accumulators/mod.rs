//! The running states of aggregates, each a column with a value per group.

mod any;
mod extreme;
mod statistics;
mod sum;

pub use sum::{mean, narrow_sum};

use arrow::array::ArrayRef;

use crate::data::{ColumnType, with_native};
use crate::error::Result;
use crate::expr::Expr;

/// Is called once per chunk, and then runs a typed loop.
pub trait Accumulator: Send {
    /// Makes room for this many groups, before any row of them comes.
    fn grow(&mut self, groups: usize);

    /// Adds a row to each of `groups`. `input` is the argument, if there is one.
    fn update(&mut self, groups: &[u32], input: &[ArrayRef]) -> Result<()>;

    /// Adds the states that [`into_partial`](Self::into_partial) gave.
    fn merge(&mut self, groups: &[u32], partial: &[ArrayRef]) -> Result<()> {
        self.update(groups, partial)
    }

    fn into_partial(self: Box<Self>) -> Result<Vec<ArrayRef>> {
        Ok(vec![self.finish()?])
    }

    fn finish(self: Box<Self>) -> Result<ArrayRef>;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StateKind {
    Count,
    Sum,
    Min,
    Max,
    Any,
    Moments,
    Median,
}

impl StateKind {
    pub fn partial_columns(self) -> usize {
        if self == Self::Moments { 3 } else { 1 }
    }

    pub fn accumulator(self, argument: Option<&Expr>) -> Box<dyn Accumulator> {
        match (self, argument) {
            (Self::Count, _) | (_, None) => Box::new(sum::Count::default()),
            (Self::Sum, Some(argument)) => sum::accumulator(argument),
            (Self::Min, Some(argument)) => extreme_of::<false>(argument.ty()),
            (Self::Max, Some(argument)) => extreme_of::<true>(argument.ty()),
            (Self::Any, _) => Box::new(any::AnyValue::default()),
            (Self::Moments, _) => Box::new(statistics::Moments::default()),
            (Self::Median, _) => Box::new(statistics::Median::default()),
        }
    }
}

fn extreme_of<const IS_MAX: bool>(ty: &ColumnType) -> Box<dyn Accumulator> {
    match ty {
        ColumnType::Decimal(_) => Box::new(extreme::Number::<i128, IS_MAX>::default()),
        ColumnType::List(_) => Box::new(extreme::List::<IS_MAX>::new(ty)),
        ColumnType::Bool => Box::new(extreme::Flag::<IS_MAX>::default()),
        _ => with_native!(ty.physical(),
            T => Box::new(extreme::Number::<T, IS_MAX>::default()),
            _ => Box::new(extreme::Text::<IS_MAX>::default())
        ),
    }
}
