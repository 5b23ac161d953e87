//! A user's own aggregate, whose inputs and states travel as bundles.

use std::fmt;
use std::sync::Arc;

use arrow::array::ArrayRef;

use super::{Accumulator, Definition};
use crate::data::ColumnType;
use crate::error::Result;
use crate::expr::{Expr, bundle_array};
use crate::kernels::list::ListParts;

/// It is equal only to itself.
pub struct Custom {
    /// The state of a group without rows.
    pub initial: Expr,
    pub states: Arc<dyn Fn() -> Box<dyn CustomStates> + Send + Sync>,
}

/// The typed loops of a [`Custom`] aggregate, over a state per group. The arrays are the leaves of records.
pub trait CustomStates: Send {
    fn grow(&mut self, groups: usize);

    fn add(&mut self, groups: &[u32], inputs: &[ArrayRef]) -> Result<()>;

    fn merge(&mut self, groups: &[u32], states: &[ArrayRef]) -> Result<()>;

    fn into_leaves(self: Box<Self>) -> Result<Vec<ArrayRef>>;
}

impl Definition for Custom {
    fn name(&self) -> &'static str {
        "aggregate"
    }

    fn result_type(&self, _: &ColumnType) -> ColumnType {
        self.initial.ty().clone()
    }

    fn digest(&self) -> u64 {
        self.initial.digest()
    }

    fn accumulator(&self, _: &Expr) -> Box<dyn Accumulator> {
        Box::new(Bundled { states: (self.states)(), ty: self.initial.ty().clone(), groups: 0 })
    }

    fn of_no_values(&self, _: &ColumnType) -> Expr {
        self.initial.clone()
    }
}

impl PartialEq for Custom {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.states, &other.states)
    }
}

impl fmt::Debug for Custom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Custom({:?})", self.initial)
    }
}

struct Bundled {
    states: Box<dyn CustomStates>,
    ty: ColumnType,
    groups: usize,
}

impl Accumulator for Bundled {
    fn grow(&mut self, groups: usize) {
        self.groups = groups;
        self.states.grow(groups);
    }

    fn update(&mut self, groups: &[u32], input: &[ArrayRef]) -> Result<()> {
        self.states.add(groups, &ListParts::of(&input[0]).leaves)
    }

    fn merge(&mut self, groups: &[u32], partial: &[ArrayRef]) -> Result<()> {
        self.states.merge(groups, &ListParts::of(&partial[0]).leaves)
    }

    fn finish(self: Box<Self>) -> Result<ArrayRef> {
        Ok(bundle_array(&self.ty, self.states.into_leaves()?, self.groups))
    }
}
