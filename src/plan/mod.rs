//! The untyped logical plan: what to compute, over flat lists of leaf columns.

mod build;
mod join;
mod print;
mod query;

use std::ops::Deref;
use std::sync::Arc;

pub(crate) use build::field_of;
pub use join::JoinHint;
pub(crate) use join::JoinOp;
pub(crate) use print::{list, write_tree};
pub(crate) use query::Query;

use crate::data::Field;
use crate::expr::{Aggregate, Expr, SortExpr};
use crate::io::Table;
use crate::runtime::Operator;

/// An operator and everything below it. Plans are immutable and share their inputs.
#[derive(Clone)]
pub(crate) struct Plan(Arc<Node>);

pub(crate) struct Node {
    pub op: Op,
    pub inputs: Vec<Plan>,
    pub fields: Arc<[Field]>,
    /// The number of logical partitions of the result.
    pub partitions: usize,
}

/// Expressions refer to the columns of the input by position.
#[derive(Clone)]
pub(crate) enum Op {
    /// Some leaves of the table's record.
    Scan {
        table: Arc<dyn Table>,
        leaves: Vec<usize>,
    },
    /// Some columns of one of the [`Query`]'s shared sets, numbered as the set was before it was pruned.
    Reuse {
        set: usize,
        columns: Vec<usize>,
    },
    Project(Vec<Expr>),
    /// Conjuncts, each of which guards those after it.
    Filter(Vec<Expr>),
    /// A row closure. It reads every column, and nothing moves past it.
    Closure {
        name: &'static str,
        operator: Arc<dyn Operator>,
    },
    Union,
    First(usize),
    /// A stable sort of the whole set, or of each partition.
    Sort {
        order: Vec<SortExpr>,
        per_partition: bool,
    },
    /// The first rows of a sort of the whole set.
    TopK {
        order: Vec<SortExpr>,
        limit: usize,
    },
    /// A row of keys and aggregates per group. With no keys that is one row, or none if the input is empty.
    Aggregate {
        keys: Vec<Expr>,
        aggregates: Vec<Aggregate>,
    },
    FirstPerGroup {
        keys: Vec<Expr>,
        order: Vec<SortExpr>,
        limit: usize,
    },
    Join(JoinOp),
}

impl Plan {
    pub fn new(op: Op, inputs: Vec<Plan>, fields: impl Into<Arc<[Field]>>, partitions: usize) -> Self {
        Self(Arc::new(Node { op, inputs, fields: fields.into(), partitions }))
    }

    /// The same operator over other inputs with the same columns.
    pub fn with_inputs(&self, inputs: Vec<Plan>) -> Self {
        Self::new(self.op.clone(), inputs, self.fields.clone(), self.partitions)
    }

    pub fn map_inputs(&self, mut rewrite: impl FnMut(&Plan) -> Plan) -> Self {
        self.with_inputs(self.inputs.iter().map(|input| crate::stack::grow(|| rewrite(input))).collect())
    }

    /// Tells apart two nodes that look alike.
    pub fn address(&self) -> *const Node {
        Arc::as_ptr(&self.0)
    }

    pub fn width(&self) -> usize {
        self.fields.len()
    }

    pub fn column(&self, index: usize) -> Expr {
        Expr::column(index, &self.fields[index])
    }

    pub fn columns(&self) -> impl Iterator<Item = Expr> {
        (0..self.width()).map(|index| self.column(index))
    }
}

impl Deref for Plan {
    type Target = Node;

    fn deref(&self) -> &Node {
        &self.0
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        crate::stack::grow(|| self.inputs.clear());
    }
}
