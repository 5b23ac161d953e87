//! Where a node needs its rows and where its input has them. An exchange is added only where the two differ.

use super::builder::Operator;
use super::{Adaptive, Exchange, NodeId, Op, PhysicalPlan};
use crate::operators::group::GroupInput;
use crate::operators::join::{Join, Side};

/// Rows with equal values in any one of these sets of columns are in one morsel.
#[derive(Clone)]
pub(super) struct Clustering {
    key_sets: Vec<Vec<usize>>,
    /// An adaptive join, if this holds only where that exchanges both its sides.
    join: Option<NodeId>,
}

impl PhysicalPlan {
    /// Adds a node that needs the rows with equal `keys` in one morsel, and the `exchange` that brings them there, if need be.
    ///
    /// A key that is computed is `None`. `others` are the node's further inputs.
    pub(super) fn add_grouping(
        &mut self,
        operator: Operator,
        op: Op,
        (input, others): (NodeId, &[NodeId]),
        keys: &[Option<usize>],
        exchange: Exchange,
    ) -> NodeId {
        let is_enough = |set: &Vec<usize>| set.iter().all(|&column| keys.contains(&Some(column)));
        let provided = self[input].clustering.as_ref().filter(|clustering| clustering.key_sets.iter().any(is_enough));
        // What a loop keeps of an input that does not change is exchanged only once anyway.
        let provided =
            provided.filter(|_| self[input].varies == operator.plan.varies).map(|clustering| clustering.join);
        if provided.is_some() {
            self.keep_clustering(input);
        }
        let add = |plan: &mut Self, exchange: Option<Exchange>| {
            let input = exchange.map_or(input, |exchange| plan.add_step(operator, Op::Exchange(exchange), input));
            plan.add(operator, op.clone(), [&[input], others].concat())
        };
        match provided.map(|join| join.map(|join| self[join].op.clone())) {
            Some(None) => add(self, None),
            Some(Some(Op::Adaptive(join))) => {
                let (in_place, exchanged) = (add(self, None), add(self, Some(exchange)));
                let inputs =
                    join.strategies.iter().map(|strategy| if strategy.exchanges_both() { in_place } else { exchanged });
                self.add(operator, Op::Adaptive(Adaptive { common: input, ..join.clone() }), inputs.collect())
            }
            _ => add(self, Some(exchange)),
        }
    }

    /// A window would otherwise cut a large group into many morsels.
    fn keep_clustering(&mut self, mut id: NodeId) {
        while let Op::Filter(_) | Op::RuntimeFilter { .. } | Op::Project(_) = self[id].op {
            id = self[id].inputs[0];
        }
        if let Op::Window { keeps_buckets, .. } = &mut self.nodes[id].op {
            *keeps_buckets = true;
        }
    }

    /// Notes what a finished operator provides.
    pub(super) fn note_clustering(&mut self, id: NodeId) {
        self.nodes[id].clustering = self.clustering_of(id, id).filter(|clustering| !clustering.key_sets.is_empty());
    }

    fn clustering_of(&self, id: NodeId, operator: NodeId) -> Option<Clustering> {
        let (node, by) = (&self[id], |keys: Vec<usize>| Clustering { key_sets: vec![keys], join: None });
        let of_input = || self[*node.inputs.first()?].clustering.clone();
        let by_own_keys = |input: &GroupInput| {
            (!input.keys.is_empty() && input.keys.iter().all(|&key| key < input.payload))
                .then(|| by(input.keys.clone()))
        };
        match &node.op {
            Op::Filter(_) | Op::RuntimeFilter { .. } => of_input(),
            Op::Project(exprs) => of_input().map(|Clustering { key_sets, join }| {
                let position = |&column: &usize| exprs.iter().position(|expr| expr.as_column() == Some(column));
                Clustering {
                    key_sets: key_sets.iter().filter_map(|set| set.iter().map(position).collect()).collect(),
                    join,
                }
            }),
            Op::Aggregate(aggregate) if !aggregate.keys.is_empty() => Some(by((0..aggregate.keys.len()).collect())),
            Op::FirstPerGroup { input, .. } => by_own_keys(input),
            Op::Window { window, .. } => by_own_keys(&window.input),
            // A user's partitioner makes too few buckets to be worth keeping.
            Op::Join(..) if matches!(self[node.inputs[0]].op, Op::Exchange(Exchange::Keyed { .. })) => None,
            Op::Join(join, strategy) if strategy.exchanges_both() => {
                Some(Clustering { key_sets: key_sets_of(join), join: (id != operator).then_some(operator) })
            }
            Op::Adaptive(Adaptive { strategies, .. }) => {
                let exchanged = strategies.iter().position(|strategy| strategy.exchanges_both())?;
                self.clustering_of(node.inputs[exchanged], operator)
            }
            _ => None,
        }
    }
}

/// The nulls that pad a side are in any bucket.
fn key_sets_of(join: &Join) -> Vec<Vec<usize>> {
    let key_set = |side: Side| {
        let (input, first) = (join.input(side), if side == Side::Left { 0 } else { join.input(Side::Left).payload });
        let is_in_result = !join.kind.pads(side) && (side == Side::Left || join.kind.yields_pairs());
        let are_columns = !input.keys.is_empty() && input.keys.iter().all(|&key| key < input.payload);
        (is_in_result && are_columns).then(|| input.keys.iter().map(|key| first + key).collect())
    };
    Side::BOTH.into_iter().filter_map(key_set).collect()
}
