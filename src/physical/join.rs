//! Lowers a join: the nodes of each strategy that it may use, and the one that chooses among them.

use std::sync::Arc;

use super::builder::Operator;
use super::join_strategy::Sizing;
use super::lower::Lowering;
use super::runtime_filters::Pushed;
use super::{Adaptive, Exchange, JoinPlanner, JoinStrategy, NodeId, Op, PhysicalPlan};
use crate::error::Result;
use crate::expr::{Expr, Inequality};
use crate::kernels::sort::SortColumn;
use crate::operators::join::{Join, JoinInput, JoinKind, Side, zone_fields};
use crate::plan::{AsOf, JoinOp, LoopDependency, Plan};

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

        let searched = infallible_inequalities(logical, op);
        let (first_rows, first_input) =
            self.side(operator, (op, &searched), first, std::mem::take(&mut pushed[first as usize]))?;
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
        let (common, second_input) = self.side(operator, (op, &searched), first.other(), filters)?;
        let second_rows =
            self.plan.add_step(operator, Op::Buffer { is_optional: strategies != [JoinStrategy::Merge] }, common);
        let built_filters = Vec::from_iter(self.filters[offered].iter().filter_map(|filter| filter.node));

        let (kind, nulls_equal, condition) = (op.kind, op.nulls_equal, op.condition.clone());
        let inequalities = searched.iter().map(|inequality| inequality.op).collect();
        let (build, probe, as_of) = (first_input, second_input, op.as_of.as_ref().map(AsOf::rule));
        let join = Join { kind, build_side: first, build, probe, nulls_equal, condition, inequalities, as_of };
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
        (op, searched): (&JoinOp, &[Inequality]),
        side: Side,
        filters: Vec<Pushed>,
    ) -> Result<(NodeId, JoinInput)> {
        let id = self.lower(&operator.plan.inputs[side as usize], filters)?;
        let node = &mut self.plan.nodes[id];
        let keys = node.columns_for(&op.keys[side as usize]);
        let as_of = node.columns_for(op.as_of.iter().map(|as_of| &as_of.values[side as usize]));
        let first = operator.plan.pair_columns(side).start;
        let column = |column: usize| Expr::column(column, &node.fields[column]);
        let operands = searched.iter().map(|each| each.operands[side as usize].substitute(&|at| column(at - first)));
        let compared = as_of.into_iter().map(column).chain(operands).collect();
        Ok((id, JoinInput { keys, fields: node.fields.to_vec(), payload: node.width(), compared }))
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
                        None => Exchange::Hash { keys, keeps_order: join.as_of.is_some() && side == Side::Right },
                    };
                    *input = plan.add_step(operator, Op::Exchange(exchange), *input);
                }
                plan.nodes[inputs[build]].after = after.to_vec();
            }
            JoinStrategy::Ranges(_) => {
                for (side, input) in Side::BOTH.into_iter().zip(&mut inputs) {
                    *input = plan.add_ranges(operator, join.input(side), *input);
                }
                plan.nodes[inputs[build]].after = after.to_vec();
                for side in [build, 1 - build].into_iter().take(1 + usize::from(join.kind == JoinKind::FullOuter)) {
                    inputs.push(plan.add_zone_map(operator, &sides.joins[side], inputs[side]));
                }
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

impl PhysicalPlan {
    /// Cuts a side into ranges of its keys and its first compared value.
    fn add_ranges(&mut self, operator: Operator, side: &JoinInput, mut input: NodeId) -> NodeId {
        let value = side.compared.first().map(|value| {
            value.as_column().unwrap_or_else(|| {
                let columns = side.fields.iter().enumerate().map(|(column, field)| Expr::column(column, field));
                input = self.add_step(operator, Op::Project(columns.chain([value.clone()]).collect()), input);
                self.nodes[input].fields = side.fields.iter().cloned().chain([value.field()]).collect();
                side.fields.len()
            })
        });
        let by = |column: usize| SortColumn::ascending(column, self[input].fields[column].clone());
        let order = side.keys.iter().copied().chain(value).map(by).collect();
        self.add_step(operator, Op::Exchange(Exchange::SortRanges { order, per_partition: false }), input)
    }

    /// Gives every task the zone map of the `ranges` of the join's build side.
    fn add_zone_map(&mut self, operator: Operator, join: &Arc<Join>, ranges: NodeId) -> NodeId {
        self.nodes[ranges].readers += 1;
        let zones = self.add_step(operator, Op::ZoneMap(join.clone()), ranges);
        self.nodes[zones].fields = zone_fields(&join.build).into();
        self.add_step(operator, Op::Exchange(Exchange::Broadcast), zones)
    }
}

/// What a condition asks of one side alone guards that side's operands, and keeps the rows that fail it out of the search.
fn infallible_inequalities(plan: &Plan, op: &JoinOp) -> Vec<Inequality> {
    let guard = |side| {
        let own =
            op.condition.iter().filter(|each| each.reads_within(plan.pair_columns(side)) && !each.calls_closure());
        own.cloned().reduce(|all, next| all.and(next))
    };
    op.inequalities.iter().map(|inequality| inequality.infallible(Side::BOTH.map(guard))).collect()
}
