//! What the processes of a cluster compare beside the text of an operator, in which long constants are cut.

use super::{Body, ClosureOp, Grouping, LoopOp, Op};
use crate::expr::{Aggregate, Expr, WindowCall};
use crate::kernels::hash::hash_of;
use crate::operators::join::Side;

impl Op {
    /// A hash of all its expressions that is the same in every process.
    pub fn digest(&self) -> u64 {
        let of_function = |aggregate: Aggregate| aggregate.function.digest();
        let functions: Vec<_> = match self {
            Self::Aggregate { aggregates, .. } => aggregates.iter().cloned().map(of_function).collect(),
            Self::Window { calls, .. } => calls.iter().filter_map(WindowCall::as_aggregate).map(of_function).collect(),
            _ => Vec::new(),
        };
        hash_of((Vec::from_iter(self.all_exprs().iter().map(Expr::digest)), functions))
    }

    /// Every operator is listed, so that a new one cannot be forgotten.
    fn all_exprs(&self) -> Vec<Expr> {
        let of_grouping = |Grouping { keys, order }: &Grouping| {
            Vec::from_iter(keys.iter().chain(order.iter().map(|key| &key.expr)).cloned())
        };
        match self {
            Self::Project(_) | Self::Filter(_) | Self::Sort { .. } | Self::TopK { .. } => self.exprs(),
            Self::Aggregate { .. } | Self::FirstPerGroup { .. } | Self::Partition(_) => self.exprs(),
            Self::Closure(ClosureOp { body: Body::Groups { groupings, .. }, .. }) => {
                groupings.iter().flat_map(of_grouping).collect()
            }
            Self::Window { grouping, calls } => {
                of_grouping(grouping).into_iter().chain(calls.iter().flat_map(|call| call.arguments.clone())).collect()
            }
            Self::Join(join) => {
                Side::BOTH.into_iter().flat_map(|side| join.exprs_of(side)).chain(&join.condition).cloned().collect()
            }
            Self::Reduce { keys, .. } | Self::SolutionSet { keys, .. } => keys.clone(),
            Self::Iterate(LoopOp { solution_keys, .. }) => solution_keys.clone().unwrap_or_default(),
            Self::Closure(ClosureOp { body: Body::Rows(_), .. }) | Self::Scan { .. } | Self::Reuse { .. } => Vec::new(),
            Self::Union | Self::First(_) | Self::RowId(_) | Self::Repeat(_) | Self::Explode => Vec::new(),
            Self::CountPerPartition | Self::Cache { .. } | Self::LoopState(_) | Self::LookUp(_) => Vec::new(),
        }
    }
}
