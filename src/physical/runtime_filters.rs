//! Sends the keys of one side of a join down the other side, to the lowest nodes at which rows may be dropped by them.

use super::builder::Operator;
use super::lower::Lowering;
use super::{NodeId, Op};
use crate::expr::Expr;
use crate::operators::join::RuntimeFilter;
use crate::plan::{self, Plan};

/// How many operators below its join a filter may pass.
const DEEPEST: usize = 64;
/// Comparisons cost less than a filter's lookups, so they run first if they keep at most this share of a scan's rows.
const FEW_KEPT: f64 = 0.1;

/// A key that a join can make a filter of.
pub(super) struct Offer {
    join: Plan,
    side: NodeId,
    key: usize,
    /// The one that builds it, once it has a use.
    pub node: Option<NodeId>,
}

/// An offer on its way down.
#[derive(Clone, Copy)]
pub(super) struct Pushed {
    offer: usize,
    pub column: usize,
    operators_left: usize,
    /// Whether rows are tested further up, so that a scan is only to skip by it.
    only_skips: bool,
}

/// Where the filters that have reached an operator go.
pub(super) struct Placement {
    /// For each of its inputs.
    pub below: Vec<Vec<Pushed>>,
    /// With the rows that each is expected to save work on.
    pub here: Vec<(Pushed, f64)>,
}

impl Pushed {
    pub fn new(offer: usize, column: usize) -> Self {
        Self { offer, column, operators_left: DEEPEST, only_skips: false }
    }
}

impl Lowering<'_, '_> {
    pub(super) fn offer_filter(&mut self, join: &Plan, side: NodeId, key: usize) -> usize {
        self.filters.push(Offer { join: join.clone(), side, key, node: None });
        self.filters.len() - 1
    }

    pub(super) fn place_filters(&mut self, plan: &Plan, filters: Vec<Pushed>) -> Placement {
        let mut placement = Placement { below: vec![Vec::new(); plan.inputs.len()], here: Vec::new() };
        let compares_first = !filters.is_empty() && self.compares_first(plan);
        for filter in filters {
            let origins = plan.origins(filter.column);
            match filter.operators_left.checked_sub(origins.len()) {
                Some(operators_left) if !origins.is_empty() && !compares_first => {
                    origins.into_iter().for_each(|(input, column)| {
                        placement.below[input].push(Pushed { column, operators_left, ..filter })
                    });
                }
                _ => {
                    let rows = self.statistics.rows(if compares_first { &plan.inputs[0] } else { plan });
                    if rows >= RuntimeFilter::ROWS_PER_KEY {
                        placement.here.push((filter, rows));
                        placement
                            .below
                            .iter_mut()
                            .filter(|_| compares_first)
                            .for_each(|scan| scan.push(Pushed { only_skips: true, ..filter }));
                    }
                }
            }
        }
        placement
    }

    /// The node that builds a filter, for one more reader.
    pub(super) fn use_filter(&mut self, (filter, rows): (Pushed, f64)) -> NodeId {
        let Offer { join, side, key, node } = &mut self.filters[filter.offer];
        let id = *node.get_or_insert_with(|| {
            let id = self.plan.add_step(
                Operator { plan: join, rows: None },
                Op::BuildFilter { column: *key, most_rows: 0.0 },
                *side,
            );
            self.plan.nodes[id].readers = 0;
            id
        });
        let node = &mut self.plan.nodes[id];
        node.readers += 1;
        if let Op::BuildFilter { most_rows, .. } = &mut node.op {
            *most_rows = most_rows.max(rows);
        }
        id
    }

    pub(super) fn add_filters(&mut self, operator: Operator, mut input: NodeId, filters: Vec<(Pushed, f64)>) -> NodeId {
        for (filter, rows) in filters.into_iter().filter(|(filter, _)| !filter.only_skips) {
            let (op, built) = (Op::RuntimeFilter { column: filter.column, rows }, self.use_filter((filter, rows)));
            input = self.plan.add_step_varying(operator, op, vec![input, built], operator.plan.varies);
            self.plan.nodes[input].rows = self.plan[self.plan[input].inputs[0]].rows;
            self.plan.note_clustering(input);
        }
        input
    }

    fn compares_first(&mut self, plan: &Plan) -> bool {
        let (plan::Op::Filter(conjuncts), [input]) = (&plan.op, &plan.inputs[..]) else { return false };
        matches!(input.op, plan::Op::Scan { .. })
            && conjuncts.iter().all(Expr::only_compares)
            && self.statistics.rows(plan) <= FEW_KEPT * self.statistics.rows(input)
    }
}
