//! Adds nodes to a plan, and sees to it that a loop computes what does not change only once.

use std::sync::Arc;

use super::{Node, NodeId, Op, PhysicalPlan};
use crate::expr::{Expr, SortExpr};
use crate::kernels::sort::SortColumn;
use crate::operators::group::GroupInput;
use crate::plan::{Grouping, LoopDependency, Plan};

/// The logical operator that nodes are being added for.
#[derive(Clone, Copy)]
pub(super) struct Operator<'a> {
    pub plan: &'a Plan,
    pub rows: Option<f64>,
}

impl PhysicalPlan {
    /// Adds the node that yields the rows of the operator.
    pub(super) fn add(&mut self, operator: Operator, op: Op, inputs: Vec<NodeId>) -> NodeId {
        self.push(operator, op, inputs, operator.plan.varies, false)
    }

    /// Adds a node that prepares the rows of one input for the operator.
    pub(super) fn add_step(&mut self, operator: Operator, op: Op, input: NodeId) -> NodeId {
        self.add_step_varying(operator, op, vec![input], self[input].varies)
    }

    pub(super) fn add_step_varying(
        &mut self,
        operator: Operator,
        op: Op,
        inputs: Vec<NodeId>,
        varies: LoopDependency,
    ) -> NodeId {
        let (fields, rows) = (self[inputs[0]].fields.clone(), inputs.iter().map(|&input| self[input].rows).sum());
        let id = self.push(Operator { rows, ..operator }, op, inputs, varies, true);
        self.nodes[id].fields = fields;
        id
    }

    pub(super) fn add_buffer(&mut self, operator: Operator, input: NodeId) -> NodeId {
        self.add_step(operator, Op::Buffer { is_optional: false }, input)
    }

    fn push(
        &mut self,
        operator: Operator,
        op: Op,
        mut inputs: Vec<NodeId>,
        varies: LoopDependency,
        is_added: bool,
    ) -> NodeId {
        inputs.iter_mut().for_each(|input| *input = self.kept_for_loop(operator, *input, varies));
        let id = self.nodes.len();
        if let LoopDependency::With(the_loop) = varies {
            self.loops.entry(the_loop).or_default().body.push(id);
        }
        let has_own_account = matches!(op, Op::RuntimeFilter { .. } | Op::BuildFilter { .. } | Op::Sink { .. });
        self.uncharged.extend((!has_own_account).then_some(id));
        self.nodes.push(Node {
            op,
            inputs,
            after: Vec::new(),
            logical: operator.plan.clone(),
            is_added,
            account: id,
            computed: Vec::new(),
            fields: operator.plan.fields.clone(),
            rows: operator.rows,
            varies,
            readers: 1,
            clustering: None,
        });
        id
    }

    /// Charges a finished operator for the nodes that have had no account since there were `first` of those.
    pub(super) fn charge(&mut self, first: usize, operator: NodeId) {
        self.uncharged.drain(first..).for_each(|id| self.nodes[id].account = operator);
    }

    /// What a node that `varies` reads in place of `input`.
    pub(super) fn kept_for_loop(&mut self, operator: Operator, input: NodeId, varies: LoopDependency) -> NodeId {
        let (LoopDependency::With(the_loop), LoopDependency::Never) = (varies, self[input].varies) else {
            return input;
        };
        let can_be_reread = self[input].is_added && self[input].op.is_breaker();
        let is_run_by_its_reader = matches!(self[input].op, Op::Exchange(super::Exchange::Runs(_)));
        let kept = if can_be_reread && !is_run_by_its_reader { input } else { self.add_buffer(operator, input) };
        if let Op::Buffer { is_optional } = &mut self.nodes[kept].op {
            *is_optional = false;
        }
        self.nodes[kept].readers = usize::MAX;
        self.loops.entry(the_loop).or_default().invariants.push(kept);
        kept
    }
}

impl Node {
    /// Where the values of `keys` are, after adding a column for each that has to be computed.
    pub(super) fn columns_for<'a>(&mut self, keys: impl IntoIterator<Item = &'a Expr>) -> Vec<usize> {
        let mut column_for = |key: &Expr| {
            key.as_column().unwrap_or_else(|| {
                self.computed.push(key.clone());
                self.fields = Arc::from_iter(self.fields.iter().cloned().chain([key.field()]));
                self.fields.len() - 1
            })
        };
        keys.into_iter().map(&mut column_for).collect()
    }

    pub(super) fn sort_columns(&mut self, order: &[SortExpr]) -> Vec<SortColumn> {
        let columns = self.columns_for(order.iter().map(|key| &key.expr));
        let sort_column = |(column, key): (usize, &SortExpr)| SortColumn {
            column,
            field: self.fields[column].clone(),
            descending: key.descending,
            nulls_first: key.nulls_first,
        };
        columns.into_iter().zip(order).map(sort_column).collect()
    }

    pub(super) fn grouped(&mut self, grouping: &Grouping) -> GroupInput {
        let (keys, order) = (self.columns_for(&grouping.keys), self.sort_columns(&grouping.order));
        GroupInput { keys, order, fields: self.fields.to_vec(), payload: self.width() }
    }

    /// The number of its own columns.
    pub fn width(&self) -> usize {
        self.fields.len() - self.computed.len()
    }
}
