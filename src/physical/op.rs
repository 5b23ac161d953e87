//! What the nodes of a physical plan do. Their keys are all plain columns.

use std::sync::Arc;

use super::{JoinPlanner, JoinStrategy, NodeId};
use crate::data::Field;
use crate::expr::Expr;
use crate::io::OpenTable;
use crate::kernels::sort::SortColumn;
use crate::operators::group::{Combiner, GroupInput};
use crate::operators::join::Join;
use crate::operators::row_id::RowId;
use crate::operators::window::Window;
use crate::plan::{ClosureOp, LoopOp, Origin};
use crate::runtime::CacheId;
use crate::runtime::exchange::Partitioner;

#[derive(Clone)]
pub enum Op {
    /// It may skip rows by `filters`, and by its inputs, which are runtime filters for the `filtered` columns.
    Scan {
        table: Arc<dyn OpenTable>,
        leaves: Vec<usize>,
        filters: Vec<Expr>,
        filtered: Vec<usize>,
        /// No row after so many is needed.
        limit: Option<usize>,
    },
    /// Some columns of a shared set.
    Reuse(Vec<usize>),
    Project(Vec<Expr>),
    Filter(Vec<Expr>),
    /// Tests a column of its first input against its second, if that pays for the `rows` that it is expected to save work on.
    RuntimeFilter {
        column: usize,
        rows: f64,
    },
    Union,
    RowId(RowId),
    Repeat(f64),
    Explode,
    /// Its inputs are its rows, and then its broadcast sets.
    Closure {
        op: ClosureOp,
        grouped: Vec<GroupInput>,
    },
    /// Passes on what its exchange has gathered.
    Limit,
    Sort(Vec<SortColumn>),
    Aggregate(Arc<Aggregate>),
    FirstPerGroup {
        input: GroupInput,
        limit: usize,
    },
    /// It `keeps_buckets` if a reader needs the rows of each group in one morsel.
    Window {
        window: Arc<Window>,
        keeps_buckets: bool,
    },
    CountPerPartition,
    /// Its inputs are the left and the right, or for a merge the exchange of both. Zone maps follow them.
    Join(Arc<Join>, JoinStrategy),
    /// The least and the greatest in each range of a join's build side.
    ZoneMap(Arc<Join>),
    LoopState,
    LookUp,
    /// Stands for one of its inputs.
    Adaptive(Adaptive),

    // The pipeline breakers.
    Exchange(Exchange),
    /// Holds its input as it is. An optional one does so only if a join asks for its size, and otherwise streams.
    Buffer {
        is_optional: bool,
    },
    BuildTable(Arc<Join>),
    /// Makes a runtime filter of a column, if that pays for the most rows that it may see.
    BuildFilter {
        column: usize,
        most_rows: f64,
    },
    /// Chooses a join's strategy from the buffers of its sides, knowing which of their tables a loop has kept.
    ChooseJoin {
        planner: Arc<JoinPlanner>,
        sides: [NodeId; 2],
        tables: [Option<NodeId>; 2],
    },
    Cache(CacheId),
    /// Its inputs are as in [`LoopOp`]. `solution_keys` are the key columns of the last two.
    Iterate {
        op: LoopOp,
        solution_keys: Option<[Vec<usize>; 2]>,
    },
    Sink {
        position: usize,
        description: String,
        origin: Origin,
    },
}

#[derive(Clone)]
pub enum Exchange {
    /// Into buckets that fit the cache, in each of which the rows may keep their order.
    Hash {
        keys: Vec<usize>,
        keeps_order: bool,
    },
    /// By hash or by range, after each worker has aggregated what it can.
    PreAggregate(Arc<Aggregate>),
    /// By hash, without the rows that cannot be among the first of their group.
    FirstOfGroups {
        input: GroupInput,
        limit: usize,
    },
    /// Into ranges that fit the cache, for the whole set or for each partition.
    SortRanges {
        order: Vec<SortColumn>,
        per_partition: bool,
    },
    /// Both sides of a join, at the same keys.
    JoinRanges(Arc<Join>),
    /// The first rows, or with an order the best.
    Gather {
        limit: usize,
        order: Option<Vec<SortColumn>>,
    },
    /// All rows to every task.
    Broadcast,
    /// This and those below make one bucket for each logical partition.
    Keyed {
        keys: Vec<usize>,
        partitioner: Arc<dyn Partitioner>,
    },
    Range(Vec<SortColumn>),
    RoundRobin,
    /// This many consecutive runs. It moves no rows if there are enough morsels.
    Runs(usize),
}

pub struct Aggregate {
    /// The keys, and then what the combiner reads.
    pub inputs: Vec<Expr>,
    pub keys: Vec<Field>,
    pub combiner: Arc<dyn Combiner>,
}

/// A choice that needs true sizes.
#[derive(Clone)]
pub struct Adaptive {
    /// The [`Op::ChooseJoin`] that makes it.
    pub chooser: NodeId,
    /// The strategy that each input is for.
    pub strategies: Vec<JoinStrategy>,
    /// The one that the estimates point to.
    pub planned: JoinStrategy,
    /// A node that every alternative reads, so that its stages need not wait for the choice.
    pub common: NodeId,
}

impl Op {
    pub fn is_breaker(&self) -> bool {
        matches!(
            self,
            Self::Exchange(_)
                | Self::Buffer { .. }
                | Self::BuildTable(_)
                | Self::BuildFilter { .. }
                | Self::ChooseJoin { .. }
                | Self::Cache(_)
                | Self::Iterate { .. }
                | Self::Sink { .. }
        )
    }

    /// Whether it leaves the rows of its inputs for another reader.
    pub fn only_looks(&self) -> bool {
        matches!(self, Self::BuildFilter { .. } | Self::ChooseJoin { .. })
    }
}

impl Adaptive {
    /// The position of the input for a strategy.
    pub fn position(&self, strategy: JoinStrategy) -> usize {
        self.strategies.iter().position(|&own| own == strategy).expect("each strategy that can be chosen has its input")
    }
}
