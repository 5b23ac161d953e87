//! Iterations. A loop is one node, and its body is the part of that node's inputs which depends on the loop.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::expr::Expr;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct LoopId(u64);

impl LoopId {
    pub fn new() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Relaxed))
    }
}

/// Which loop's rounds a plan changes with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LoopDependency {
    Never,
    With(LoopId),
    /// Always a fault of the program.
    WithSeveral,
}

impl LoopDependency {
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Never, one) | (one, Self::Never) => one,
            _ if self == other => self,
            _ => Self::WithSeveral,
        }
    }
}

/// The inputs of a bulk loop are its first state, its next state, and perhaps a set that ends it by being empty.
///
/// Those of a delta loop are its first workset, its next workset, its first solution set, and the changes to that.
#[derive(Clone)]
pub(crate) struct LoopOp {
    pub id: LoopId,
    pub max_rounds: usize,
    /// The key of the solution set, in a delta loop.
    pub solution_keys: Option<Vec<Expr>>,
}
