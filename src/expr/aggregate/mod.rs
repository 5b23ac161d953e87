//! Aggregate functions. Each is a file that implements [`Definition`], and one line below.

mod accumulator;
mod split;

use std::any::Any;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

pub use accumulator::Accumulator;
use accumulator::offer;
use arrow::array::ArrayRef;
pub use split::Split;

use super::{Expr, Scalar};
use crate::data::{ColumnType, Field};
use crate::error::Result;
use crate::kernels::sliding::Statistic;

pub mod any;
pub mod count;
pub mod count_distinct;
pub mod custom;
pub mod mean;
pub mod min_max;
pub mod mode;
pub mod ordered;
pub mod quantile;
pub mod sketch;
pub mod sum;
pub mod variance;

/// One value for each group. Nulls in the argument are skipped. Several columns go in or out as [a bundle](Expr::bundle).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Aggregate {
    pub function: AggregateFunction,
    /// Only a count of rows has none.
    pub argument: Option<Expr>,
}

#[derive(Clone, Debug)]
pub struct AggregateFunction(Arc<dyn Definition>);

/// All that the planner and the operators know of a function. Only the first three methods are needed.
pub trait Definition: Equality + fmt::Debug + Send + Sync {
    fn name(&self) -> &'static str;

    fn result_type(&self, argument: &ColumnType) -> ColumnType;

    /// For an argument that [`input`](Self::input) has prepared. It sees no nulls.
    fn accumulator(&self, input: &Expr) -> Box<dyn Accumulator>;

    /// What a plan shows after the argument.
    fn constants(&self) -> String {
        String::new()
    }

    /// A hash of what it depends on and a plan does not show. It must be the same in every process.
    fn digest(&self) -> u64 {
        0
    }

    /// What the accumulator reads. With `None` it only counts rows.
    fn input(&self, argument: &Expr) -> Option<Expr> {
        Some(argument.clone())
    }

    /// The columns of a state that can be merged. `None` if it keeps all its values, and so would gain nothing.
    fn partial_columns(&self, _input: &ColumnType) -> Option<usize> {
        Some(1)
    }

    /// The result where there is nothing to aggregate.
    fn of_no_values(&self, result: &ColumnType) -> Expr {
        Expr::literal(Scalar::Null, result)
    }

    fn nulls(&self) -> Nulls {
        Nulls::WithoutValues
    }

    /// Whether its accumulator does without a row for some groups, and without their being numbered as they appear.
    fn allows_empty_groups(&self, _input: &ColumnType) -> bool {
        false
    }

    /// The function that makes its result from its results for the parts of a group. The optimizer may then split it.
    fn merged_by(&self) -> Option<AggregateFunction> {
        None
    }

    /// Another function whose accumulator it shares, and whose values it needs counted.
    fn derived_from(&self) -> Option<AggregateFunction> {
        None
    }

    /// What gives its result over a sliding frame, if merging states cannot.
    fn statistic(&self) -> Option<Statistic> {
        None
    }

    /// Makes the result from what the accumulator gave.
    fn finish(&self, _aggregate: &Aggregate, state: &ArrayRef, _counts: Option<&[i64]>) -> Result<ArrayRef> {
        Ok(state.clone())
    }
}

/// Where a function's result is null.
#[derive(Clone, Copy, PartialEq)]
pub enum Nulls {
    /// For a group without values, unless it has a result for those. The operator counts the values to tell.
    WithoutValues,
    /// The same, but the accumulator marks them itself.
    MarkedWithoutValues,
    /// Wherever the accumulator says, even for a group with values.
    Marked,
    /// The accumulator also sees the nulls of its argument, and may pass one on.
    Seen,
}

/// Compares functions of any two types.
pub trait Equality: Any {
    fn equals(&self, other: &dyn Any) -> bool;
}

impl<T: Any + PartialEq> Equality for T {
    fn equals(&self, other: &dyn Any) -> bool {
        other.downcast_ref() == Some(self)
    }
}

impl AggregateFunction {
    pub fn is<T: Definition>(&self) -> bool {
        (&*self.0 as &dyn Any).is::<T>()
    }
}

impl<T: Definition> From<T> for AggregateFunction {
    fn from(definition: T) -> Self {
        Self(Arc::new(definition))
    }
}

impl std::ops::Deref for AggregateFunction {
    type Target = dyn Definition;

    fn deref(&self) -> &Self::Target {
        &*self.0
    }
}

impl PartialEq for AggregateFunction {
    fn eq(&self, other: &Self) -> bool {
        Equality::equals(&*self.0, &*other.0 as &dyn Any)
    }
}

impl Eq for AggregateFunction {}

impl Hash for AggregateFunction {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name().hash(state);
    }
}

impl Aggregate {
    pub fn count_of_rows() -> Self {
        Self { function: count::Count.into(), argument: None }
    }

    pub fn ty(&self) -> ColumnType {
        self.argument.as_ref().map_or(ColumnType::Int64, |argument| self.function.result_type(argument.ty()))
    }

    pub fn map_exprs(&self, change: &dyn Fn(&Expr) -> Expr) -> Self {
        Self { argument: self.argument.as_ref().map(change), ..self.clone() }
    }

    /// Adds each different argument to `exprs`. Returns those, and the aggregates over a projection of them.
    pub fn over_columns(mut exprs: Vec<Expr>, aggregates: &[Self]) -> (Vec<Expr>, Vec<Self>) {
        let mut column_of = |argument: &Expr| {
            let column = exprs.iter().position(|known| known == argument).unwrap_or_else(|| {
                exprs.push(argument.clone());
                exprs.len() - 1
            });
            Expr::column(column, &argument.field())
        };
        let aggregates =
            aggregates.iter().map(|own| Self { argument: own.argument.as_ref().map(&mut column_of), ..own.clone() });
        let aggregates = aggregates.collect();
        (exprs, aggregates)
    }

    /// Whether the result can be null for a group that has rows.
    pub fn nullable(&self) -> bool {
        let may_skip_all = self.argument.as_ref().is_some_and(Expr::nullable);
        self.function.nulls() == Nulls::Marked || (may_skip_all && self.of_no_values().nullable())
    }

    pub fn of_no_values(&self) -> Expr {
        self.function.of_no_values(&self.ty())
    }

    /// A column for the results, named after this.
    pub fn field(&self) -> Field {
        Field::new(self.to_string(), self.ty(), self.nullable())
    }
}

impl fmt::Display for Aggregate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let argument = self.argument.as_ref().map(Expr::to_string).unwrap_or_default();
        write!(f, "{}({argument}{})", self.function.name(), self.function.constants())
    }
}
