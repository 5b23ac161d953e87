//! The physical plan: a tree of algorithms, whose keys are all plain columns.

use std::sync::Arc;

use crate::data::Field;
use crate::expr::Expr;
use crate::io::OpenTable;
use crate::kernels::sort::SortColumn;
use crate::operators::group::Aggregation;
use crate::operators::join::Join;
use crate::plan::Plan;
use crate::runtime::Operator;

pub(super) struct Physical {
    pub step: Step,
    pub inputs: Vec<Physical>,
    /// What this node does, and the columns and partitions of its result.
    pub logical: Plan,
    /// Keys that the consumer needs, which are added to the result.
    pub computed: Vec<Expr>,
    /// The logical columns and then the computed ones.
    pub fields: Vec<Field>,
    /// An estimate.
    pub rows: f64,
}

pub(super) enum Step {
    Scan { table: Arc<dyn OpenTable>, leaves: Vec<usize> },
    Reuse { set: usize, columns: Vec<usize> },
    Project(Vec<Expr>),
    Filter(Vec<Expr>),
    Streaming(Arc<dyn Operator>),
    Union,
    First(usize),
    Sort { order: Vec<SortColumn>, per_partition: bool },
    TopK { order: Vec<SortColumn>, limit: usize },
    Aggregate(Arc<Aggregation>),
    FirstPerGroup { keys: Vec<usize>, order: Vec<SortColumn>, limit: usize },
    Join { join: Join, strategy: JoinStrategy },
}

#[derive(Clone, Copy)]
pub(super) enum JoinStrategy {
    Broadcast,
    Repartition,
    SortMerge,
    /// Merges if both sides turn out to be sorted.
    RepartitionOrMerge,
}

impl Drop for Physical {
    fn drop(&mut self) {
        crate::stack::grow(|| self.inputs.clear());
    }
}
