//! What an aggregate computes, and the type of its result. The accumulators are operators' business.

use std::fmt;

use super::Expr;
use crate::data::ColumnType;

/// One value for each group. Nulls in the argument are skipped.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Aggregate {
    pub function: AggregateFunction,
    /// Only a count of rows has none.
    pub argument: Option<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AggregateFunction {
    Count,
    Sum,
    Min,
    Max,
    Mean,
    Median,
    /// Of a sample, so null below two values.
    StdDev,
    /// The value of whichever row is at hand.
    Any,
}

impl Aggregate {
    pub fn ty(&self) -> ColumnType {
        use AggregateFunction::{Any, Count, Max, Mean, Median, Min, StdDev, Sum};
        match (self.function, self.argument.as_ref().map(Expr::ty)) {
            (Count, _) | (_, None) => ColumnType::Int64,
            (Mean | Median | StdDev, _) => ColumnType::Float64,
            (Sum, Some(ty)) if ty.is_signed() => ColumnType::Int64,
            (Sum, Some(ty)) if ty.is_unsigned() => ColumnType::UInt64,
            (Sum, Some(ty)) if ty.is_float() => ColumnType::Float64,
            (Sum | Min | Max | Any, Some(ty)) => ty.clone(),
        }
    }

    pub fn map_exprs(&self, change: &dyn Fn(&Expr) -> Expr) -> Self {
        Self { argument: self.argument.as_ref().map(change), ..self.clone() }
    }

    /// Whether the result can be null for a group that has rows.
    pub fn nullable(&self) -> bool {
        match self.function {
            AggregateFunction::Count => false,
            AggregateFunction::StdDev => true,
            _ => self.argument.as_ref().is_some_and(Expr::nullable),
        }
    }
}

impl fmt::Display for Aggregate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.argument {
            Some(argument) => write!(f, "{}({argument})", self.function),
            None => write!(f, "{}()", self.function),
        }
    }
}

impl fmt::Display for AggregateFunction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Count => "count",
            Self::Sum => "sum",
            Self::Min => "min",
            Self::Max => "max",
            Self::Mean => "mean",
            Self::Median => "median",
            Self::StdDev => "std_dev",
            Self::Any => "any",
        })
    }
}
