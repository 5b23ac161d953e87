//! The untyped logical plan: what to compute, over flat lists of leaf columns.

mod build;
mod closure;
mod digest;
mod exprs;
mod join;
mod loops;
mod notes;
mod print;
mod query;

use std::ops::Deref;
use std::panic::Location;
use std::sync::{Arc, OnceLock};

pub(crate) use closure::{Body, ClosureOp, GroupScope, Grouping};
pub use join::JoinHint;
pub(crate) use join::{AsOf, JoinOp};
pub(crate) use loops::{LoopDependency, LoopId, LoopOp};
pub(crate) use notes::Notes;
pub(crate) use print::{DEEPEST_INDENT, list};
pub(crate) use query::{CachedRows, Query, SharedSet};

use crate::data::Field;
use crate::expr::{Aggregate, Expr, SortExpr, WindowCall};
use crate::io::Table;
use crate::operators::group::Reducer;
use crate::operators::row_id::RowId;
use crate::runtime::CacheId;
use crate::runtime::exchange::Partitioner;

/// An operator and everything below it. Plans are immutable and share their inputs.
#[derive(Clone)]
pub(crate) struct Plan(Arc<Node>);

pub(crate) struct Node {
    pub op: Op,
    pub inputs: Vec<Plan>,
    pub fields: Arc<[Field]>,
    /// The number of logical partitions of the result.
    pub partitions: usize,
    pub varies: LoopDependency,
    /// Whether a closure here or below would show that rows were skipped.
    pub is_observed: bool,
    pub notes: Notes,
    origin: OnceLock<&'static Location<'static>>,
}

/// The call in the program that made an operator. One that the optimizer has added may have none.
pub(crate) type Origin = Option<&'static Location<'static>>;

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
        varies: LoopDependency,
    },
    Project(Vec<Expr>),
    /// Conjuncts, each of which guards those after it.
    Filter(Vec<Expr>),
    Closure(ClosureOp),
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
    /// A row per group: the keys, and then the one record that a user's closure has made of its rows.
    Reduce {
        keys: Vec<Expr>,
        reducer: Reducer,
    },
    FirstPerGroup {
        grouping: Grouping,
        limit: usize,
    },
    /// Adds a column for each call. With no keys the rows keep their order, which the calls depend on.
    Window {
        grouping: Grouping,
        calls: Vec<WindowCall>,
    },
    Join(JoinOp),
    Partition(Scheme),
    /// Puts a column in front of the input's.
    RowId(RowId),
    /// Repeats each row this many times on average, by the random id in front of it.
    Repeat(f64),
    /// Replaces the last column, a list, by the leaves of its item, with a row for each item.
    Explode,
    CountPerPartition,
    /// In a query that finds the cache filled, it has the number of its `rows` and no input.
    Cache {
        id: CacheId,
        rows: Option<usize>,
    },
    Iterate(LoopOp),
    /// The last round's result, or the workset.
    LoopState(LoopId),
    /// A solution set cannot be read, only looked up. Joining or co-grouping it replaces this node by a `LookUp`.
    SolutionSet {
        id: LoopId,
        keys: Vec<Expr>,
    },
    /// The rows of the solution set whose keys are among the input's rows.
    LookUp(LoopId),
}

/// How rows are placed in partitions.
#[derive(Clone)]
pub(crate) enum Scheme {
    /// By hash, unless there is a partitioner.
    Keyed {
        keys: Vec<Expr>,
        partitioner: Option<Arc<dyn Partitioner>>,
    },
    Range(Vec<SortExpr>),
    RoundRobin,
    /// Consecutive runs, which keep the order.
    Runs,
}

impl Plan {
    pub fn new(op: Op, inputs: Vec<Plan>, fields: impl Into<Arc<[Field]>>, partitions: usize) -> Self {
        Self::noted(op, inputs, fields.into(), partitions, Notes::default())
    }

    fn noted(op: Op, inputs: Vec<Plan>, fields: Arc<[Field]>, partitions: usize, notes: Notes) -> Self {
        let of_inputs = inputs.iter().fold(LoopDependency::Never, |varies, input| varies.and(input.varies));
        let varies = match op {
            Op::Iterate(_) => LoopDependency::Never,
            Op::Reuse { varies, .. } => varies,
            Op::LoopState(id)
            | Op::SolutionSet { id, .. }
            | Op::LookUp(id)
            | Op::Closure(ClosureOp { in_loop: Some(id), .. }) => of_inputs.and(LoopDependency::With(id)),
            _ => of_inputs,
        };
        let is_observed = matches!(op, Op::Closure(ClosureOp { is_observed: true, .. }))
            || inputs.iter().any(|input| input.is_observed);
        Self(Arc::new(Node { op, inputs, fields, partitions, varies, is_observed, notes, origin: OnceLock::new() }))
    }

    /// A changed form of this operator.
    fn revised(&self, op: Op, inputs: Vec<Plan>, partitions: usize, notes: &Notes) -> Self {
        Self::noted(op, inputs, self.fields.clone(), partitions, notes.clone()).made_at(self.origin())
    }

    /// The same operator over other inputs with the same columns.
    pub fn with_inputs(&self, inputs: Vec<Plan>) -> Self {
        if inputs.iter().map(Self::address).eq(self.inputs.iter().map(Self::address)) {
            return self.clone();
        }
        self.revised(self.op.clone(), inputs, self.partitions, &self.notes)
    }

    /// Another operator with the same inputs and columns.
    pub fn with_op(&self, op: Op) -> Self {
        self.revised(op, self.inputs.clone(), self.partitions, &self.notes)
    }

    pub fn with_partitions(&self, partitions: usize) -> Self {
        self.revised(self.op.clone(), self.inputs.clone(), partitions, &self.notes)
    }

    pub fn with_notes(&self, notes: &Notes) -> Self {
        if *notes == self.notes {
            return self.clone();
        }
        self.revised(self.op.clone(), self.inputs.clone(), self.partitions, notes)
    }

    /// For an operator that a rewrite has made of the `written` one.
    pub fn in_place_of(&self, written: &Self) -> Self {
        self.with_notes(&written.notes).made_at(written.origin())
    }

    pub fn origin(&self) -> Origin {
        self.origin.get().copied()
    }

    /// Gives an origin to the new operators at the top of the plan.
    pub fn made_at(self, origin: Origin) -> Self {
        fn mark(plan: &Plan, origin: &'static Location<'static>) {
            if plan.origin.set(origin).is_ok() {
                plan.inputs.iter().for_each(|input| crate::stack::grow(|| mark(input, origin)));
            }
        }
        origin.into_iter().for_each(|origin| mark(&self, origin));
        self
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
