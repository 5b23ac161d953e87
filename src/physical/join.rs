//! Lowers a join: the nodes of each strategy that it may use, and the one that chooses among them.

use std::sync::Arc;

use super::builder::Operator;
use super::join_strategy::Sizing;
use super::lower::Lowering;
use super::runtime_filters::Pushed;
use super::{Adaptive, Exchange, JoinPlanner, JoinStrategy, NodeId, Op};
use crate::error::Result;
use crate::operators::join::{Join, JoinInput, Side};
use crate::plan::{JoinOp, LoopDependency};

/// The runs for each partition that the probe side of a cross is cut into.
const RUNS_PER_PARTITION: usize = 8;

/// What the strategies of one join have in common.
struct Sides<'a> {
    operator: Operator<'a>,
    op: &'a JoinOp,
    /// With the left as its build side, and with the right.
    joins: [Arc<Join>; 2],
    inputs: [NodeId; 2],
    tables: [Option<NodeId>; 2],
}

impl Lowering<'_, '_> {
    /// `pushed` are the runtime filters for each input that come from joins further up.
    pub(super) fn join(&mut self, operator: Operator, op: &JoinOp, mut pushed: Vec<Vec<Pushed>>) -> Result<NodeId> {
        let logical = operator.plan;
        let rows = [0, 1].map(|side| self.statistics.rows(&logical.inputs[side]));
        let sizing = Sizing::new(op, &logical.inputs, rows, self.default_hint, self.in_delta_loop);
        let (first, strategies) = (sizing.first_side(), sizing.alternatives());

        let (first_rows, first_input) = self.side(operator, op, first, std::mem::take(&mut pushed[first as usize]))?;
        // What a loop computes once must not be filtered by the keys of one round.
        let sends_filters =
            logical.varies == LoopDependency::Never && !op.nulls_equal && op.kind.drops_unmatched(first.other());
        let is_buffered = sends_filters || !matches!(strategies[..], [JoinStrategy::Repartition(_)]);
        let first_rows = if is_buffered { self.plan.add_buffer(operator, first_rows) } else { first_rows };
        let mut filters = std::mem::take(&mut pushed[first.other() as usize]);
        let offered = self.filters.len()..self.filters.len() + if sends_filters { op.keys[0].len() } else { 0 };
        if sends_filters {
            for (&key, other_key) in first_input.keys.iter().zip(&op.keys[first.other() as usize]) {
                let filter = self.offer_filter(logical, first_rows, key);
                filters.extend(other_key.as_column().map(|column| Pushed::new(filter, column)));
            }
        }
        let (common, second_input) = self.side(operator, op, first.other(), filters)?;
        let second_rows =
            self.plan.add_step(operator, Op::Buffer { is_optional: strategies != [JoinStrategy::Merge] }, common);
        let built_filters = Vec::from_iter(self.filters[offered].iter().filter_map(|filter| filter.node));

        let (kind, nulls_equal, condition) = (op.kind, op.nulls_equal, op.condition.clone());
        let join = Join { kind, build_side: first, build: first_input, probe: second_input, nulls_equal, condition };
        let joins = Side::BOTH.map(|side| Arc::new(join.clone().building(side)));
        let inputs = if first == Side::Left { [first_rows, second_rows] } else { [second_rows, first_rows] };
        let mut sides = Sides { operator, op, joins, inputs, tables: [None; 2] };
        if let [only] = strategies[..] {
            return Ok(self.strategy(&mut sides, only, &built_filters));
        }

        // A required build side that does not change is looked at once.
        let varies = if sizing.required.is_some() { self.plan[first_rows].varies } else { logical.varies };
        if sizing.required.is_none() {
            self.plan.kept_for_loop(operator, second_rows, varies);
        }
        let planner = Arc::new(JoinPlanner { sizing, join: sides.joins[0].clone() });
        let choose = |tables| Op::ChooseJoin { planner: planner.clone(), sides: inputs, tables };
        let chooser = self.plan.add_step_varying(operator, choose([None; 2]), vec![first_rows], varies);
        let alternatives = strategies.iter().map(|&strategy| self.strategy(&mut sides, strategy, &[])).collect();
        let node = &mut self.plan.nodes[chooser];
        (node.op, node.after) = (choose(sides.tables), built_filters);
        Ok(self.plan.add(
            operator,
            Op::Adaptive(Adaptive { chooser, strategies, planned: sizing.planned(), common }),
            alternatives,
        ))
    }

    fn side(
        &mut self,
        operator: Operator,
        op: &JoinOp,
        side: Side,
        filters: Vec<Pushed>,
    ) -> Result<(NodeId, JoinInput)> {
        let id = self.lower(&operator.plan.inputs[side as usize], filters)?;
        let node = &mut self.plan.nodes[id];
        let keys = node.columns_for(&op.keys[side as usize]);
        Ok((id, JoinInput { keys, fields: node.fields.to_vec(), payload: node.width() }))
    }

    /// The runtime filters in `after` look at the build side, which an exchange would take away.
    fn strategy(&mut self, sides: &mut Sides, strategy: JoinStrategy, after: &[NodeId]) -> NodeId {
        let (operator, build, plan) = (sides.operator, strategy.build_side() as usize, &mut self.plan);
        let (join, mut inputs) = (&sides.joins[build], sides.inputs.to_vec());
        match strategy {
            JoinStrategy::Broadcast(_) | JoinStrategy::BroadcastToRuns(_) => {
                let add_table = || plan.add_step(operator, Op::BuildTable(join.clone()), inputs[build]);
                inputs[build] = *sides.tables[build].get_or_insert_with(add_table);
                if matches!(strategy, JoinStrategy::BroadcastToRuns(_)) {
                    let runs = Op::Exchange(Exchange::Runs(RUNS_PER_PARTITION * operator.plan.partitions));
                    inputs[1 - build] =
                        plan.add_step_varying(operator, runs, vec![inputs[1 - build]], operator.plan.varies);
                }
            }
            JoinStrategy::Repartition(_) => {
                for (side, input) in Side::BOTH.into_iter().zip(&mut inputs) {
                    let keys = join.input(side).keys.clone();
                    let exchange = match sides.op.partitioner.clone() {
                        Some(partitioner) => Exchange::Keyed { keys, partitioner },
                        None => Exchange::Hash { keys, keeps_order: false },
                    };
                    *input = plan.add_step(operator, Op::Exchange(exchange), *input);
                }
                plan.nodes[inputs[build]].after = after.to_vec();
            }
            JoinStrategy::Merge => {
                let ranges = Op::Exchange(Exchange::JoinRanges(join.clone()));
                inputs = vec![plan.add_step_varying(operator, ranges, inputs, operator.plan.varies)];
                plan.nodes[inputs[0]].after = after.to_vec();
            }
        }
        plan.add(operator, Op::Join(join.clone(), strategy), inputs)
    }
}
