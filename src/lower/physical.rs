//! The physical plan: a tree of algorithms, whose keys are all plain columns.

use std::sync::Arc;

use crate::data::Field;
use crate::expr::{Expr, SortExpr, WindowCall};
use crate::io::OpenTable;
use crate::kernels::sort::SortColumn;
use crate::operators::Cache;
use crate::operators::group::{Combiner, GroupInput};
use crate::operators::join::Join;
use crate::operators::label::Label;
use crate::plan::{ClosureOp, Grouping, LoopOp, Plan};
use crate::runtime::exchange::Partitioner;
use crate::runtime::meter::OperatorId;

pub(super) struct Physical {
    /// Greater than those of its inputs, and of the shared sets that it reuses.
    pub id: OperatorId,
    pub step: Step,
    pub inputs: Vec<Physical>,
    /// What this node does, and the columns and partitions of its result.
    pub logical: Plan,
    /// Keys that the consumer needs, which are added to the result.
    pub computed: Vec<Expr>,
    /// The logical columns and then the computed ones.
    pub fields: Vec<Field>,
    /// An estimate, where a join or a printed plan has asked for one.
    pub rows: Option<f64>,
}

pub(super) enum Step {
    Scan {
        table: Arc<dyn OpenTable>,
        leaves: Vec<usize>,
        /// Conjuncts of the filter above, by which the table may skip rows.
        filters: Vec<Expr>,
    },
    Reuse {
        set: usize,
        columns: Vec<usize>,
    },
    Project(Vec<Expr>),
    Filter(Vec<Expr>),
    Union,
    First(usize),
    Sort {
        order: Vec<SortColumn>,
        per_partition: bool,
    },
    TopK {
        order: Vec<SortColumn>,
        limit: usize,
    },
    /// `inputs` are the keys and then what the combiner reads.
    Aggregate {
        inputs: Vec<Expr>,
        keys: Vec<Field>,
        combiner: Arc<dyn Combiner>,
    },
    FirstPerGroup {
        input: GroupInput,
        limit: usize,
    },
    Window {
        input: GroupInput,
        calls: Vec<WindowCall>,
    },
    Join(PlannedJoin),
    Closure {
        op: ClosureOp,
        grouped: Vec<GroupInput>,
    },
    Partition(Placement),
    Label(Label),
    Repeat(f64),
    Explode,
    CountPerPartition,
    Cache(Cache),
    Iterate {
        op: LoopOp,
        solution_keys: Option<[Vec<usize>; 2]>,
    },
    LoopState,
    LookUp,
}

pub(super) enum Placement {
    Keyed { keys: Vec<usize>, partitioner: Arc<dyn Partitioner> },
    Range(Vec<SortColumn>),
    RoundRobin,
    Runs,
}

pub(super) struct PlannedJoin {
    pub join: Join,
    pub strategy: JoinStrategy,
    /// Whether sizes alone led to this, so that true ones may lead to another strategy or build side.
    pub is_free: bool,
}

#[derive(Clone, Copy)]
pub(super) enum JoinStrategy {
    Broadcast,
    Repartition,
    SortMerge,
    /// Merges if both sides turn out to be sorted.
    RepartitionOrMerge,
}

impl Physical {
    /// Where the values of `keys` are, after adding a column for each that has to be computed.
    pub fn columns_for<'a>(&mut self, keys: impl IntoIterator<Item = &'a Expr>) -> Vec<usize> {
        let mut column_for = |key: &Expr| {
            key.as_column().unwrap_or_else(|| {
                self.computed.push(key.clone());
                self.fields.push(key.field());
                self.fields.len() - 1
            })
        };
        keys.into_iter().map(&mut column_for).collect()
    }

    pub fn sort_columns(&mut self, order: &[SortExpr]) -> Vec<SortColumn> {
        let columns = self.columns_for(order.iter().map(|key| &key.expr));
        let sort_column = |(column, key): (usize, &SortExpr)| SortColumn {
            column,
            field: self.fields[column].clone(),
            descending: key.descending,
            nulls_first: key.nulls_first,
        };
        columns.into_iter().zip(order).map(sort_column).collect()
    }

    pub fn grouped(&mut self, grouping: &Grouping) -> GroupInput {
        let (keys, order) = (self.columns_for(&grouping.keys), self.sort_columns(&grouping.order));
        GroupInput { keys, order, fields: self.fields.clone(), payload: self.logical.width() }
    }
}

impl Drop for Physical {
    fn drop(&mut self) {
        crate::stack::grow(|| self.inputs.clear());
    }
}
