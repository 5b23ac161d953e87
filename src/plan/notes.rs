//! What a program has said about an operator, beside what it computes.

use std::sync::Arc;

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Notes {
    pub name: Option<Arc<str>>,
    pub min_memory: Option<usize>,
    pub preferred_memory: Option<usize>,
}

impl Notes {
    /// What an error calls the operator that `method` made.
    pub fn title(&self, method: &str) -> Arc<str> {
        self.name.as_ref().map_or_else(|| format!("`{method}`"), |name| format!("`{method}` named {name:?}")).into()
    }

    /// An operator that has notes stays in the plan, even if a rewrite leaves it nothing to do.
    pub fn are_empty(&self) -> bool {
        *self == Self::default()
    }
}
