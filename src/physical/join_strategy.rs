//! Chooses a join's strategy and build side, from estimates and then from true sizes.
//!
//! `benches/join_strategies.rs` is where the thresholds come from.

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::operators::join::{Join, JoinKind, Side, are_sorted, are_sparse, has_hot_key};
use crate::plan::{JoinHint, JoinOp, LoopDependency, Plan};
use crate::runtime::exchange::{ShuffleBlock, rows_in};
use crate::runtime::{Job, SpillableBatches};

/// Up to here a shared table mostly stays in cache, and nothing beats streaming the other side past it.
const LARGEST_CACHED_TABLE: f64 = 1e6;
/// A table of this size is built in no time.
const TINY_TABLE: f64 = 3e4;
/// A probe side this many times larger is not worth holding and partitioning, whatever the table's size.
const STREAMED_PROBE_RATIO: f64 = 4.0;
/// From here on a hashed table misses the cache so often that merging is faster, if nothing has to be sorted.
const SMALLEST_MERGED_TABLE: f64 = 5e5;
/// A loop keeps a table of the side that does not change, unless the other is this many times smaller.
const KEPT_TABLE_RATIO: f64 = 16.0;
/// With fewer rows in its table, a cross takes less time than copying the probe side to share it out.
const SMALLEST_SPREAD_TABLE: usize = 8;

/// Each but the merge has its build side.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum JoinStrategy {
    Broadcast(Side),
    /// The same, with the probe side shared out first, since each of its rows meets the whole table.
    BroadcastToRuns(Side),
    Repartition(Side),
    Merge,
    /// Each side is cut into its own ranges. It is for a join that skips pairs, and has no keys or a hot one.
    Ranges(Side),
}

/// All that the choice depends on, but for the sides' rows.
pub struct JoinPlanner {
    pub(super) sizing: Sizing,
    pub(super) join: std::sync::Arc<Join>,
}

/// What is known before the sides are lowered.
#[derive(Clone, Copy)]
pub(super) struct Sizing {
    kind: JoinKind,
    has_keys: bool,
    /// Whether tables are searched, by inequalities or as of a value.
    is_searched: bool,
    is_as_of: bool,
    /// Whether the rows of one key can be shared out, as they can if few of its pairs are looked at.
    can_split_keys: bool,
    /// The estimates for the left side and the right.
    rows: [f64; 2],
    /// What a hint, a partitioner or a loop calls for.
    pub required: Option<JoinStrategy>,
}

/// A side that has run.
pub struct BufferedSide {
    pub rows: usize,
    /// Whether there is room for a table of it.
    pub fits: bool,
    /// Its rows, unless they are on other machines.
    pub blocks: Option<Vec<ShuffleBlock>>,
}

impl BufferedSide {
    pub fn of(job: &Job, blocks: Vec<ShuffleBlock>) -> Self {
        let fits = job.can_build_table(SpillableBatches::from_iter(blocks.clone()).weight());
        Self { rows: rows_in(&blocks), fits, blocks: Some(blocks) }
    }
}

pub enum Decision {
    Use(JoinStrategy),
    /// It takes a look at this side too.
    Buffer(Side),
}

impl JoinStrategy {
    pub fn exchanges_both(self) -> bool {
        matches!(self, Self::Repartition(_) | Self::Merge)
    }

    pub fn build_side(self) -> Side {
        match self {
            Self::Broadcast(side) | Self::BroadcastToRuns(side) | Self::Repartition(side) | Self::Ranges(side) => side,
            Self::Merge => Side::Right,
        }
    }
}

impl Sizing {
    /// `default_hint` stands in for a missing one that it suits.
    pub fn new(op: &JoinOp, inputs: &[Plan], rows: [f64; 2], default_hint: JoinHint, in_delta_loop: bool) -> Self {
        let takes_default = op.hint == JoinHint::OptimizerChooses && default_hint.suits(op) && op.partitioner.is_none();
        let (has_keys, is_as_of) = (!op.keys[0].is_empty(), op.as_of.is_some());
        let is_searched = is_as_of || !op.inequalities.is_empty();
        let can_split_keys = is_searched || !op.kind.yields_pairs() && !op.condition.is_empty();
        let free = Self { kind: op.kind, has_keys, is_searched, is_as_of, can_split_keys, rows, required: None };
        let required = match if takes_default { default_hint } else { op.hint } {
            JoinHint::OptimizerChooses => by_circumstance(op, inputs, rows, in_delta_loop),
            JoinHint::BroadcastHashFirst => Some(JoinStrategy::Broadcast(Side::Left)),
            JoinHint::BroadcastHashSecond => Some(JoinStrategy::Broadcast(Side::Right)),
            JoinHint::RepartitionHashFirst => Some(JoinStrategy::Repartition(Side::Left)),
            JoinHint::RepartitionHashSecond => Some(JoinStrategy::Repartition(Side::Right)),
            JoinHint::RepartitionSortMerge if is_searched => Some(free.ranges()),
            JoinHint::RepartitionSortMerge => Some(JoinStrategy::Merge),
        };
        Self { required, ..free }
    }

    /// The side that runs first. Its keys filter the other, and its true size may change the plan.
    pub fn first_side(&self) -> Side {
        self.required.map_or(smaller(self.rows), JoinStrategy::build_side)
    }

    pub fn planned(&self) -> JoinStrategy {
        self.required.unwrap_or_else(|| self.by_size(self.rows, 1))
    }

    /// Those that [`JoinPlanner::decide`] may choose.
    pub fn alternatives(&self) -> Vec<JoinStrategy> {
        let sides = match self.required {
            Some(JoinStrategy::Broadcast(side)) => vec![side],
            Some(only) => return vec![only],
            None if self.is_as_of => vec![Side::Right],
            None => Side::BOTH.into(),
        };
        let mut all = Vec::from_iter(sides.iter().map(|&side| JoinStrategy::Repartition(side)));
        for side in sides.into_iter().filter(|&side| !self.kind.preserves(side)) {
            all.push(JoinStrategy::Broadcast(side));
            all.extend((!self.has_keys && !self.is_as_of).then_some(JoinStrategy::BroadcastToRuns(side)));
        }
        all.extend((self.required.is_none() && self.has_keys && !self.is_as_of).then_some(JoinStrategy::Merge));
        all.extend(self.can_split_keys.then(|| self.ranges()));
        all
    }

    /// Its tasks settle the rows of the probe side.
    fn ranges(&self) -> JoinStrategy {
        JoinStrategy::Ranges(if self.kind == JoinKind::RightOuter { Side::Left } else { Side::Right })
    }

    /// Each of `machines` would build its own copy of a shared table.
    fn by_size(&self, rows: [f64; 2], machines: usize) -> JoinStrategy {
        let is_worth_sharing = |side: &Side| {
            let (own, other) = (rows[*side as usize], rows[side.other() as usize]);
            let is_cached = own <= LARGEST_CACHED_TABLE.min(TINY_TABLE.max(other * STREAMED_PROBE_RATIO));
            let is_outweighed = own * STREAMED_PROBE_RATIO.max(machines as f64) <= other;
            // With no key to partition by, sharing is the only way to use more than one thread.
            (is_cached || is_outweighed || !self.has_keys && !self.is_searched) && !self.kind.preserves(*side)
        };
        let shared = [smaller(rows), smaller(rows).other()].into_iter().find(is_worth_sharing);
        match shared {
            Some(side) => JoinStrategy::Broadcast(side),
            None if self.is_searched && !self.has_keys => self.ranges(),
            None => JoinStrategy::Repartition(if self.is_as_of { Side::Right } else { smaller(rows) }),
        }
    }
}

impl JoinPlanner {
    /// `has_table` says whose table a loop has kept.
    pub fn decide(
        &self,
        job: &Job,
        buffered: &[Option<BufferedSide>; 2],
        has_table: [bool; 2],
        machines: usize,
    ) -> Result<Decision> {
        let (Self { sizing, join }, mut rows) = (self, self.sizing.rows);
        let (first, is_free) = (sizing.first_side(), sizing.required.is_none());
        for side in [first, first.other()] {
            let Some(own) = &buffered[side as usize] else { return Ok(Decision::Buffer(side)) };
            rows[side as usize] = own.rows as f64;
            let looks_misjudged = own.rows > job.sizes().morsel_rows && smaller(rows) != first;
            if !(is_free && looks_misjudged) {
                break;
            }
        }
        let strategy = sizing.required.unwrap_or_else(|| sizing.by_size(rows, machines));
        let (side, other) = (strategy.build_side(), strategy.build_side().other());
        let Some(build) = &buffered[side as usize] else { return Ok(Decision::Buffer(side)) };
        let (build_rows, probe_rows) = (rows[side as usize], rows[other as usize]);
        let fits = has_table[side as usize] || build.fits;
        let is_shared = fits && matches!(strategy, JoinStrategy::Broadcast(_));
        if sizing.can_split_keys && !is_shared {
            // Rows on other machines cannot be sampled. Ranges suit any keys, but are worth their cost only for a search.
            let is_hot = |blocks: &Vec<_>| has_hot_key(job, join.input(side), blocks);
            if !sizing.has_keys || build.blocks.as_ref().map_or(Ok(sizing.is_searched), is_hot)? {
                return Ok(Decision::Use(sizing.ranges()));
            }
        }

        // Seeing whether the probe side of a shared table is sorted means holding it, which pays only for a close call.
        let is_close_call =
            build_rows >= SMALLEST_MERGED_TABLE && probe_rows <= 2.0 * STREAMED_PROBE_RATIO * build_rows;
        if is_free
            && sizing.has_keys
            && !sizing.is_as_of
            && (strategy.exchanges_both() || is_close_call)
            && let Some(blocks) = &build.blocks
            && are_sorted(join, join.input(side), blocks)?
            && (strategy.exchanges_both() || are_sparse(join.input(side), blocks)?)
        {
            let Some(probe) = &buffered[other as usize] else { return Ok(Decision::Buffer(other)) };
            if are_sorted(join, join.input(other), probe.blocks.as_deref().unwrap_or_default())? {
                return Ok(Decision::Use(JoinStrategy::Merge));
            }
        }
        let is_worth_spreading = !sizing.is_as_of
            && build.rows >= SMALLEST_SPREAD_TABLE
            && build_rows * probe_rows > job.sizes().morsel_rows as f64;
        Ok(Decision::Use(match strategy {
            JoinStrategy::Broadcast(_) if !fits => JoinStrategy::Repartition(side),
            JoinStrategy::Broadcast(_) if !sizing.has_keys && is_worth_spreading => JoinStrategy::BroadcastToRuns(side),
            _ => strategy,
        }))
    }
}

fn smaller([left, right]: [f64; 2]) -> Side {
    if left < right { Side::Left } else { Side::Right }
}

/// What a loop or a partitioner calls for.
fn by_circumstance(op: &JoinOp, inputs: &[Plan], rows: [f64; 2], in_delta_loop: bool) -> Option<JoinStrategy> {
    let changes = |side: Side| inputs[side as usize].varies != LoopDependency::Never;
    let can_build = |side: Side| op.as_of.is_none() || side == Side::Right;
    // Its tables are built once. In a delta loop that also keeps a round's cost in proportion to its workset.
    let unchanging = Side::BOTH.into_iter().find(|&side| {
        let is_comparable = rows[side as usize] <= KEPT_TABLE_RATIO * rows[side.other() as usize];
        let pays = in_delta_loop || side == smaller(rows) || is_comparable && !op.kind.preserves(side);
        !changes(side) && changes(side.other()) && !op.keys[0].is_empty() && pays && can_build(side)
    });
    match unchanging {
        Some(side) if op.kind.preserves(side) || op.partitioner.is_some() => Some(JoinStrategy::Repartition(side)),
        Some(side) => Some(JoinStrategy::Broadcast(side)),
        None => op.partitioner.is_some().then_some(JoinStrategy::Repartition(if can_build(smaller(rows)) {
            smaller(rows)
        } else {
            Side::Right
        })),
    }
}
