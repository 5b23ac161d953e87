//! The logical operator of a row closure.

use std::sync::Arc;

use super::LoopId;
use crate::data::{Chunk, Shape};
use crate::expr::{Expr, SortExpr};
use crate::operators::closure::{Closure, Forwarded};
use crate::operators::group::Groups;
use crate::runtime::exchange::Partitioner;

/// It reads every column, and nothing moves past it. Its inputs are its rows, and then its broadcast sets.
#[derive(Clone)]
pub(crate) struct ClosureOp {
    /// The method that took the closure, such as `map`.
    pub method: &'static str,
    pub body: Body,
    /// Whether it has asked for its partition's index or for state.
    pub needs_partitions: bool,
    /// Whether it has state or adds to a total, and so must see every row.
    pub is_observed: bool,
    /// The loop whose superstep or aggregators it has asked for.
    pub in_loop: Option<LoopId>,
    /// The record of each input of rows.
    pub given: Vec<Shape>,
    pub made: Shape,
    pub forwarded: Vec<Forwarded>,
}

#[derive(Clone)]
pub(crate) enum Body {
    Rows(Arc<dyn Closure<Chunk>>),
    /// With a grouping per input.
    Groups {
        closure: Arc<dyn Closure<Groups>>,
        groupings: Vec<Grouping>,
        scope: GroupScope,
    },
}

/// With no keys, all the rows in scope are one group.
#[derive(Clone, Default)]
pub(crate) struct Grouping {
    pub keys: Vec<Expr>,
    pub order: Vec<SortExpr>,
}

/// From how far the rows of a group are brought together.
#[derive(Clone)]
pub(crate) enum GroupScope {
    WholeSet(Option<Arc<dyn Partitioner>>),
    Partition,
    /// A partition with no rows is a group too.
    EveryPartition,
}
