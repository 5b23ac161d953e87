//! Chooses a join's strategy and build side. `benches/join_strategies.rs` is where the thresholds come from.

use super::physical::{JoinStrategy, Physical, PlannedJoin};
use crate::operators::join::{Join, JoinInput, Side};
use crate::plan::{JoinHint, JoinOp, Varies};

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

pub(super) fn lower(
    op: &JoinOp,
    inputs: &mut [Physical],
    partitions: usize,
    default_hint: JoinHint,
    in_delta_loop: bool,
) -> PlannedJoin {
    let [probe, build] = [0, 1].map(|side| {
        let input = &mut inputs[side];
        JoinInput {
            keys: input.columns_for(&op.keys[side]),
            fields: input.fields.clone(),
            payload: input.logical.width(),
        }
    });
    let (kind, nulls_equal, condition, partitioner) =
        (op.kind, op.nulls_equal, op.condition.clone(), op.partitioner.clone());
    let join = Join { kind, build_side: Side::Right, build, probe, nulls_equal, condition, partitioner, partitions };
    let rows = [0, 1].map(|side| inputs[side].rows.unwrap_or(0.0));

    let takes_default =
        op.hint == JoinHint::OptimizerChooses && default_hint.suits(op.kind) && op.partitioner.is_none();
    let bound = match if takes_default { default_hint } else { op.hint } {
        JoinHint::OptimizerChooses => by_circumstance(op, inputs, rows, in_delta_loop),
        JoinHint::BroadcastHashFirst => Some((JoinStrategy::Broadcast, Side::Left)),
        JoinHint::BroadcastHashSecond => Some((JoinStrategy::Broadcast, Side::Right)),
        JoinHint::RepartitionHashFirst => Some((JoinStrategy::Repartition, Side::Left)),
        JoinHint::RepartitionHashSecond => Some((JoinStrategy::Repartition, Side::Right)),
        JoinHint::RepartitionSortMerge => Some((JoinStrategy::SortMerge, Side::Right)),
    };
    let (strategy, build_side) = bound.unwrap_or_else(|| by_size(&join, rows));
    PlannedJoin { join: join.building(build_side), strategy, is_free: bound.is_none() }
}

pub(super) fn smaller([left, right]: [f64; 2]) -> Side {
    if left < right { Side::Left } else { Side::Right }
}

/// What a loop or a partitioner calls for.
fn by_circumstance(
    op: &JoinOp,
    inputs: &[Physical],
    rows: [f64; 2],
    in_delta_loop: bool,
) -> Option<(JoinStrategy, Side)> {
    let changes = |side: Side| inputs[side as usize].logical.varies != Varies::Never;
    // Its tables are built once. In a delta loop that also keeps a round's cost in proportion to its workset.
    let unchanging = Side::BOTH.into_iter().find(|&side| {
        let is_comparable = rows[side as usize] <= KEPT_TABLE_RATIO * rows[side.other() as usize];
        let pays = in_delta_loop || side == smaller(rows) || is_comparable && !op.kind.preserves(side);
        !changes(side) && changes(side.other()) && !op.keys[0].is_empty() && pays
    });
    match unchanging {
        Some(side) if op.kind.preserves(side) || op.partitioner.is_some() => Some((JoinStrategy::Repartition, side)),
        Some(side) => Some((JoinStrategy::Broadcast, side)),
        None => op.partitioner.is_some().then_some((JoinStrategy::Repartition, smaller(rows))),
    }
}

/// `rows` are those of the left input and of the right.
pub(super) fn by_size(join: &Join, rows: [f64; 2]) -> (JoinStrategy, Side) {
    let is_worth_sharing = |side: &Side| {
        let (own, other) = (rows[*side as usize], rows[side.other() as usize]);
        let is_cached = own <= LARGEST_CACHED_TABLE.min(TINY_TABLE.max(other * STREAMED_PROBE_RATIO));
        // With no key to partition by, sharing is the only way to use more than one thread.
        let is_worth = is_cached || own * STREAMED_PROBE_RATIO <= other || join.build.keys.is_empty();
        is_worth && !join.kind.preserves(*side)
    };
    match [smaller(rows), smaller(rows).other()].into_iter().find(is_worth_sharing) {
        Some(side) => (JoinStrategy::Broadcast, side),
        None => (JoinStrategy::RepartitionOrMerge, smaller(rows)),
    }
}

/// Whether it pays to hold the probe side of a shared table, to see if both are sorted.
pub(super) fn may_merge(rows: [f64; 2], build_side: Side) -> bool {
    let (build, probe) = (rows[build_side as usize], rows[build_side.other() as usize]);
    build >= SMALLEST_MERGED_TABLE && probe <= 2.0 * STREAMED_PROBE_RATIO * build
}
