//! Makes a tree of unions one union, so that a row passes one operator however many sets were put together.

use crate::plan::{Op, Plan};

pub(super) fn rewrite(plan: &Plan) -> Plan {
    if !matches!(plan.op, Op::Union) {
        return plan.map_inputs(rewrite);
    }
    let (mut parts, mut unvisited) = (Vec::new(), Vec::from_iter(plan.inputs.iter().rev()));
    while let Some(input) = unvisited.pop() {
        match input.op {
            Op::Union if input.notes.are_empty() => unvisited.extend(input.inputs.iter().rev()),
            _ => parts.push(crate::stack::grow(|| rewrite(input))),
        }
    }
    plan.with_inputs(parts)
}
