//! Reorders joins so that the least work is done between the scans and the result.
//!
//! A [`Graph`] takes apart as many adjacent joins as may be moved. [`search`] finds the cheapest tree over its
//! relations, and [`assemble`] makes a plan of that. A join with a hint or a partitioner stays as written.

mod assemble;
mod graph;
mod search;

use graph::Graph;

use super::Statistics;
use crate::plan::Plan;

/// A set of a graph's relations, a bit for each.
type Set = u32;

pub(super) fn rewrite(plan: &Plan, statistics: &mut Statistics) -> Plan {
    let Some(mut graph) = Graph::of(plan) else { return plan.map_inputs(|input| rewrite(input, statistics)) };
    let tree = search::cheapest(&graph, statistics);
    for relation in &mut graph.relations {
        relation.plan = crate::stack::grow(|| rewrite(&relation.plan, statistics));
    }
    assemble::plan_of(&graph, &tree, plan)
}

fn members(set: Set) -> impl Iterator<Item = usize> {
    let rests = std::iter::successors(Some(set), |rest| Some(rest & rest.wrapping_sub(1)));
    rests.take_while(|&rest| rest != 0).map(|rest| rest.trailing_zeros() as usize)
}
