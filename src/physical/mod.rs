//! The physical plan: a graph that says all that a job will do.
//!
//! Most nodes stream. A *pipeline breaker*, such as an exchange, a join's table or a sink, takes all its input before
//! anything reads its result. It and the streaming nodes below it are a *stage*, which the scheduler runs as one pipeline.

mod builder;
mod distribution;
mod join;
mod join_strategy;
mod lower;
mod op;
mod print;
mod runtime_filters;

use std::ops::Index;
use std::sync::Arc;

use distribution::Clustering;
use hashbrown::HashMap;
pub use join_strategy::{BufferedSide, Decision, JoinPlanner, JoinStrategy};
pub use lower::{SinkSpec, lower};
pub use op::{Adaptive, Aggregate, Exchange, Op};

use crate::data::Field;
use crate::expr::Expr;
use crate::plan::{LoopDependency, LoopId, Plan};

/// A node's position in its plan. It is greater than those of its inputs.
pub type NodeId = usize;

#[derive(Default)]
pub struct PhysicalPlan {
    pub nodes: Vec<Node>,
    pub sinks: Vec<NodeId>,
    pub loops: HashMap<LoopId, LoopNodes>,
    /// While it is built, the nodes of operators that are not finished.
    uncharged: Vec<NodeId>,
}

pub struct Node {
    pub op: Op,
    pub inputs: Vec<NodeId>,
    /// Breakers that must end before this starts, though it does not read them.
    pub after: Vec<NodeId>,
    /// The operator that this is, or serves.
    pub logical: Plan,
    /// Whether lowering has added it, as it does an exchange before a sort.
    pub is_added: bool,
    /// The node that is charged for its time and memory.
    pub account: NodeId,
    /// Keys that its reader needs, which are added to the result.
    pub computed: Vec<Expr>,
    /// The columns of the result, the computed ones last.
    pub fields: Arc<[Field]>,
    /// An estimate, where a join or a printed plan has asked for one.
    pub rows: Option<f64>,
    pub varies: LoopDependency,
    /// How many pipelines take a breaker's result before it is freed. For one that a loop keeps there is no end.
    pub readers: usize,
    clustering: Option<Clustering>,
}

#[derive(Default)]
pub struct LoopNodes {
    pub iterate: NodeId,
    /// The nodes that run again in each round.
    pub body: Vec<NodeId>,
    /// The breakers that run once, and that every round reads.
    pub invariants: Vec<NodeId>,
}

impl Index<NodeId> for PhysicalPlan {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id]
    }
}
