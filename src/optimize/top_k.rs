//! Makes `first` after a sort one operator, which never holds more than the rows that it will give.
//!
//! A sort of each partition is left alone unless there is just one: the first rows are then only the first partition's.

use crate::plan::{Op, Plan};

/// For more rows than this, sorting everything is as fast.
const LARGEST_LIMIT: usize = 1 << 16;

pub(super) fn rewrite(plan: &Plan) -> Plan {
    let plan = plan.map_inputs(rewrite);
    match plan.op {
        Op::First(limit @ 1..=LARGEST_LIMIT) => match top_of(&plan.inputs[0], limit) {
            Some(top) if plan.notes.are_empty() => top,
            Some(top) => plan.with_inputs(vec![top]),
            None => plan,
        },
        _ => plan,
    }
}

fn top_of(plan: &Plan, limit: usize) -> Option<Plan> {
    match &plan.op {
        Op::Sort { order, per_partition } if !per_partition || plan.partitions == 1 => {
            Some(plan.inputs[0].then_in(Op::TopK { order: order.clone(), limit }, 1).in_place_of(plan))
        }
        Op::Project(_) => {
            Some(plan.with_inputs(vec![crate::stack::grow(|| top_of(&plan.inputs[0], limit))?]).with_partitions(1))
        }
        _ => None,
    }
}
