//! What an aggregate computes, and the type of its result. The accumulators are operators' business.

use std::fmt;
use std::sync::Arc;

use arrow::array::ArrayRef;

use super::node::Ignored;
use super::{Expr, Scalar};
use crate::data::{ColumnType, Field, PoolVec, Shape, null_array};
use crate::error::Result;
use crate::kernels::list::list_array;

/// One value for each group. Nulls in the argument are skipped. Several columns go in or out as [a bundle](Expr::bundle).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Aggregate {
    pub function: AggregateFunction,
    /// Only a count of rows has none.
    pub argument: Option<Expr>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum AggregateFunction {
    Count,
    CountDistinct,
    Sum,
    Min,
    Max,
    Mean,
    /// The bits of a fraction from 0 to 1.
    Quantile(u64),
    /// Of a sample, so null below two values.
    Variance,
    /// The value of whichever row is at hand.
    Any,
    /// The bundle that sorts first. Its leading parts have these directions, and the others ascend.
    Pick {
        name: &'static str,
        order: Vec<Direction>,
    },
    /// A list of the bundles, in the order of their leading parts and without those.
    Collect {
        item: Shape,
        order: Vec<Direction>,
    },
    Custom(Custom),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Direction {
    pub descending: bool,
    pub nulls_first: bool,
}

/// A user's aggregate, from bundles of inputs to a bundled state. It is equal only to itself.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Custom {
    /// The state of a group without rows.
    initial: Expr,
    address: usize,
    states: Ignored<Arc<dyn Fn() -> Box<dyn CustomStates> + Send + Sync>>,
}

/// The typed loops of a [`Custom`] aggregate, over a state per group. The arrays are the leaves of records.
pub trait CustomStates: Send {
    fn grow(&mut self, groups: usize);

    fn add(&mut self, groups: &[u32], inputs: &[ArrayRef]) -> Result<()>;

    fn merge(&mut self, groups: &[u32], states: &[ArrayRef]) -> Result<()>;

    fn into_leaves(self: Box<Self>) -> Result<Vec<ArrayRef>>;
}

impl Custom {
    pub fn new(initial: Expr, states: Arc<dyn Fn() -> Box<dyn CustomStates> + Send + Sync>) -> Self {
        Self { initial, address: Arc::as_ptr(&states).addr(), states: Ignored(states) }
    }

    pub fn ty(&self) -> &ColumnType {
        self.initial.ty()
    }

    pub fn states(&self) -> Box<dyn CustomStates> {
        self.states.0()
    }
}

impl Aggregate {
    pub fn ty(&self) -> ColumnType {
        use AggregateFunction as F;
        match (&self.function, self.argument.as_ref().map(Expr::ty)) {
            (F::Count | F::CountDistinct, _) | (_, None) => ColumnType::Int64,
            (F::Mean | F::Quantile(_) | F::Variance, _) => ColumnType::Float64,
            (F::Collect { item, .. }, _) => ColumnType::list_of(item.clone()),
            (F::Custom(custom), _) => custom.ty().clone(),
            (F::Sum, Some(ty)) => ty.of_sum(),
            (F::Min | F::Max | F::Any | F::Pick { .. }, Some(ty)) => ty.clone(),
        }
    }

    pub fn map_exprs(&self, change: &dyn Fn(&Expr) -> Expr) -> Self {
        Self { argument: self.argument.as_ref().map(change), ..self.clone() }
    }

    /// Whether the result can be null for a group that has rows.
    pub fn nullable(&self) -> bool {
        let may_skip_all = self.argument.as_ref().is_some_and(Expr::nullable);
        self.function == AggregateFunction::Variance || (may_skip_all && self.of_no_values().nullable())
    }

    /// The result where there is nothing to aggregate.
    pub fn of_no_values(&self) -> Expr {
        let value = match &self.function {
            AggregateFunction::Count | AggregateFunction::CountDistinct => Scalar::Exact(0),
            AggregateFunction::Collect { item, .. } => {
                let leaves = item.leaves().iter().map(|leaf| null_array(&leaf.ty, 0)).collect();
                Scalar::first_of(&list_array(item, PoolVec::filled(0, 2).into_scalars(), leaves, None), &self.ty())
            }
            AggregateFunction::Custom(custom) => return custom.initial.clone(),
            _ => Scalar::Null,
        };
        Expr::literal(value, &self.ty())
    }

    /// A column for the results, named after this.
    pub fn field(&self) -> Field {
        Field::new(self.to_string(), self.ty(), self.nullable())
    }
}

impl fmt::Display for Aggregate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use AggregateFunction as F;
        let argument = self.argument.as_ref().map(Expr::to_string).unwrap_or_default();
        let name = match self.function {
            F::Count => "count",
            F::CountDistinct => "count_distinct",
            F::Sum => "sum",
            F::Min => "min",
            F::Max => "max",
            F::Mean => "mean",
            F::Quantile(fraction) => return write!(f, "quantile({argument}, {})", f64::from_bits(fraction)),
            F::Variance => "variance",
            F::Any => "any",
            F::Pick { name, .. } => name,
            F::Collect { .. } => "collect",
            F::Custom(_) => "aggregate",
        };
        write!(f, "{name}({argument})")
    }
}

impl fmt::Debug for Custom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Custom({:?})", self.initial)
    }
}
