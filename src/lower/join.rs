//! Chooses a join's strategy and build side. `benches/join_strategies.rs` is where the thresholds come from.

use super::physical::{JoinStrategy, Physical, Step};
use crate::operators::join::{Join, JoinInput, Side};
use crate::plan::{JoinHint, JoinOp, Varies};

/// Up to here a shared table mostly stays in cache, and nothing beats streaming the other side past it.
const LARGEST_CACHED_TABLE: f64 = 1e6;
/// A probe side this many times larger is not worth holding and partitioning, whatever the table's size.
const STREAMED_PROBE_RATIO: f64 = 4.0;

pub(super) fn lower(
    op: &JoinOp,
    inputs: &mut [Physical],
    partitions: usize,
    default_hint: JoinHint,
    in_delta_loop: bool,
) -> Step {
    let takes_default =
        op.hint == JoinHint::OptimizerChooses && default_hint.suits(op.kind) && op.partitioner.is_none();
    let (strategy, build_side) = match if takes_default { default_hint } else { op.hint } {
        JoinHint::OptimizerChooses => choose(op, &inputs[0], &inputs[1], in_delta_loop),
        JoinHint::BroadcastHashFirst => (JoinStrategy::Broadcast, Side::Left),
        JoinHint::BroadcastHashSecond => (JoinStrategy::Broadcast, Side::Right),
        JoinHint::RepartitionHashFirst => (JoinStrategy::Repartition, Side::Left),
        JoinHint::RepartitionHashSecond => (JoinStrategy::Repartition, Side::Right),
        JoinHint::RepartitionSortMerge => (JoinStrategy::SortMerge, Side::Right),
    };
    let [probe, build] = [0, 1].map(|side| {
        let input = &mut inputs[side];
        JoinInput {
            keys: input.columns_for(&op.keys[side]),
            fields: input.fields.clone(),
            payload: input.logical.width(),
        }
    });
    let (kind, nulls_equal, condition) = (op.kind, op.nulls_equal, op.condition.clone());
    let join = Join {
        kind,
        build_side: Side::Right,
        build,
        probe,
        nulls_equal,
        condition,
        partitioner: op.partitioner.clone(),
        partitions,
    };
    Step::Join { join: join.building(build_side), strategy }
}

fn choose(op: &JoinOp, left: &Physical, right: &Physical, in_delta_loop: bool) -> (JoinStrategy, Side) {
    let input = |side| if side == Side::Left { left } else { right };
    let rows = |side| input(side).rows;
    let smaller = if left.rows < right.rows { Side::Left } else { Side::Right };
    // Its tables are built once. In a delta loop that also keeps a round's cost in proportion to its workset.
    let unchanging = [Side::Left, Side::Right].into_iter().find(|&side| {
        let is_unchanging =
            input(side).logical.varies == Varies::Never && input(side.other()).logical.varies != Varies::Never;
        is_unchanging && !op.keys[0].is_empty() && (in_delta_loop || side == smaller)
    });
    match unchanging {
        Some(side) if op.kind.preserves(side) || op.partitioner.is_some() => return (JoinStrategy::Repartition, side),
        Some(side) => return (JoinStrategy::Broadcast, side),
        None if op.partitioner.is_some() => return (JoinStrategy::Repartition, smaller),
        None => {}
    }
    let is_worth_sharing = |side: &Side| {
        let is_small = rows(*side) <= LARGEST_CACHED_TABLE || rows(*side) * STREAMED_PROBE_RATIO <= rows(side.other());
        // With no key to partition by, sharing is the only way to use more than one thread.
        !op.kind.preserves(*side) && (is_small || op.keys[0].is_empty())
    };
    match [smaller, smaller.other()].into_iter().find(is_worth_sharing) {
        Some(side) => (JoinStrategy::Broadcast, side),
        None => (JoinStrategy::RepartitionOrMerge, smaller),
    }
}
