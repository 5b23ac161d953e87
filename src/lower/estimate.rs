//! Rough guesses at the size of an operator's result, good enough to tell a join's small side from its large one.

use crate::plan::Op;

/// For operators that have inputs.
pub(super) fn rows(op: &Op, inputs: &[f64]) -> f64 {
    let total: f64 = inputs.iter().sum();
    match op {
        // Conjuncts are seldom independent, so the later ones count for less.
        Op::Filter(conjuncts) => total / (2.0 + 2.0 * conjuncts.len() as f64),
        Op::First(limit) | Op::TopK { limit, .. } => total.min(*limit as f64),
        Op::Aggregate { keys, .. } | Op::Reduce { keys, .. } if keys.is_empty() => 1.0,
        Op::Aggregate { .. } | Op::Reduce { .. } | Op::FirstPerGroup { .. } => total / 4.0,
        Op::Join(join) if !join.kind.yields_pairs() => inputs[0] / 2.0,
        Op::Join(join) if join.keys[0].is_empty() => inputs[0] * inputs[1],
        // Most joins follow a foreign key.
        Op::Join(_) => inputs[0].max(inputs[1]),
        Op::Closure(closure) => inputs[..closure.given.len()].iter().sum(),
        Op::Iterate(op) => inputs[if op.solution_keys.is_some() { 2 } else { 1 }],
        Op::Repeat(mean) => total * mean,
        _ => total,
    }
}
