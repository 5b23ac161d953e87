//! A user's own aggregate, whose inputs and states travel as bundles.

use arrow::array::ArrayRef;

use super::Accumulator;
use crate::data::ColumnType;
use crate::error::Result;
use crate::expr::{Custom, CustomStates, bundle_array};
use crate::kernels::list::ListParts;

pub struct Bundled {
    states: Box<dyn CustomStates>,
    ty: ColumnType,
    groups: usize,
}

impl Bundled {
    pub fn new(custom: &Custom) -> Self {
        Self { states: custom.states(), ty: custom.ty().clone(), groups: 0 }
    }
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
