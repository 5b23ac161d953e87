//! Physical plans as text: each stage as a tree, with the alternative that the estimates point to.

use std::fmt::{self, Display, Formatter};

use hashbrown::HashMap;

use super::{Exchange, JoinStrategy, NodeId, Op, PhysicalPlan};
use crate::kernels::sort::SortColumn;
use crate::operators::join::Side;
use crate::plan::{DEEPEST_INDENT, list};

impl Display for PhysicalPlan {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (mut is_planned, mut stages) = (vec![false; self.nodes.len()], HashMap::new());
        self.sinks.iter().for_each(|&sink| is_planned[sink] = true);
        for id in (0..self.nodes.len()).rev() {
            if is_planned[id] {
                self.planned_inputs(id).for_each(|(input, _)| is_planned[input] = true);
            }
        }
        for stage in (0..self.nodes.len()).filter(|&id| is_planned[id] && self[id].op.is_breaker()) {
            stages.insert(stage, stages.len() + 1);
            writeln!(f, "  Stage {}", stages.len())?;
            let mut unwritten = vec![((stage, false), 2)];
            while let Some(((id, is_adaptive), depth)) = unwritten.pop() {
                f.write_str(&"  ".repeat(DEEPEST_INDENT.min(depth)))?;
                if let Some(number) = stages.get(&id).filter(|_| id != stage) {
                    writeln!(f, "From stage {number}")?;
                    continue;
                }
                self.write_node(f, id, is_adaptive)?;
                unwritten.extend(self.planned_inputs(id).rev().map(|input| (input, depth + 1)));
            }
        }
        Ok(())
    }
}

impl PhysicalPlan {
    /// Each with whether true sizes may put another in its place.
    fn planned_inputs(&self, id: NodeId) -> impl DoubleEndedIterator<Item = (NodeId, bool)> {
        let is_built = matches!(self[id].op, Op::BuildTable(_));
        self[id].inputs.iter().map(move |&input| {
            let is_streamed = matches!(self[input].op, Op::Buffer { is_optional: true }) && !is_built;
            let input = if is_streamed { self[input].inputs[0] } else { input };
            match &self[input].op {
                Op::Adaptive(adaptive) => (self[input].inputs[adaptive.position(adaptive.planned)], true),
                _ => (input, false),
            }
        })
    }

    fn write_node(&self, f: &mut Formatter<'_>, id: NodeId, is_adaptive: bool) -> fmt::Result {
        let rows = self[id].rows.filter(|_| !self[id].is_added).map(|rows| match rows.round() {
            1.0 => "about 1 row".to_owned(),
            rows => format!("about {rows} rows"),
        });
        let notes = Vec::from_iter(
            self.strategy(id).into_iter().chain(is_adaptive.then_some("adaptive")).chain(rows.as_deref()),
        );
        match notes.is_empty() {
            true => writeln!(f, "{}", self.describe(id)),
            false => writeln!(f, "{}  ({})", self.describe(id), notes.join("; ")),
        }
    }

    pub fn describe(&self, id: NodeId) -> String {
        let node = &self[id];
        let names = |columns: &[usize]| list(columns.iter().map(|&column| &node.fields[column].name));
        let sorted = |order: &[SortColumn]| list(order.iter().map(|key| &key.field.name));
        let by_hash = |keys: String| {
            if keys.is_empty() { "Exchange to one task".into() } else { format!("Exchange by the hash of {keys}") }
        };
        match &node.op {
            _ if !node.is_added => node.logical.to_string(),
            Op::Sink { description, .. } => description.clone(),
            Op::RuntimeFilter { column, .. } => format!("Runtime filter on {}", names(&[*column])),
            Op::BuildFilter { column, .. } => format!("Build a runtime filter of {}", names(&[*column])),
            Op::BuildTable(join) => format!("Build a table [{}]", names(&join.build.keys)),
            Op::Project(_) => format!("Compute {}", names(&[node.fields.len() - 1])),
            Op::ZoneMap(_) => "Map the least and the greatest of each range".into(),
            Op::ChooseJoin { .. } => "Choose the join's strategy".into(),
            Op::Exchange(Exchange::Hash { keys, .. }) => by_hash(names(keys)),
            Op::Exchange(Exchange::FirstOfGroups { input, .. }) => {
                by_hash(names(&input.keys)) + ", without the rows that are beaten"
            }
            Op::Exchange(Exchange::PreAggregate(aggregate)) => {
                by_hash(list(aggregate.keys.iter().map(|key| &key.name)))
                    + if aggregate.combiner.has_partial_form() { ", pre-aggregated" } else { "" }
            }
            Op::Exchange(Exchange::SortRanges { order, .. }) if order.is_empty() => "Exchange in runs".into(),
            Op::Exchange(Exchange::SortRanges { order, .. } | Exchange::Range(order)) => {
                format!("Exchange by ranges of {}", sorted(order))
            }
            Op::Exchange(Exchange::JoinRanges(_)) => "Exchange both sides by ranges of their keys".into(),
            Op::Exchange(Exchange::Gather { limit, .. }) => format!("Exchange to one task, {limit} from each"),
            Op::Exchange(Exchange::Broadcast) => "Exchange to every task".into(),
            Op::Exchange(Exchange::Keyed { keys, .. }) => format!("Exchange by a closure of {}", names(keys)),
            Op::Exchange(Exchange::RoundRobin | Exchange::Runs(_)) => "Exchange in runs".into(),
            _ => "Buffer".into(),
        }
    }

    /// The exchange that a node reads, and its algorithm.
    pub fn strategy(&self, id: NodeId) -> Option<&'static str> {
        let input = self[id].inputs.first().map(|&input| &self[input]);
        let exchange = input.and_then(|input| {
            if let (Op::Exchange(exchange), true) = (&input.op, input.is_added) { Some(exchange) } else { None }
        });
        Some(match (&self[id].op, exchange) {
            (Op::Scan { table, filters, .. }, _) if table.can_skip() && !filters.is_empty() => {
                "may skip parts by the filter above"
            }
            (Op::Join(join, strategy), _) => strategy.describe(!join.build.compared.is_empty()),
            (op, _) if op.is_breaker() => return None,
            (_, Some(Exchange::Gather { .. })) => "per worker, then gather exchange",
            (_, Some(Exchange::SortRanges { .. })) => "range exchange, radix sort",
            (_, Some(Exchange::PreAggregate(aggregate))) if aggregate.combiner.has_partial_form() => {
                "per worker, then hash exchange"
            }
            (_, Some(_)) => "hash exchange",
            (Op::Aggregate(_) | Op::FirstPerGroup { .. } | Op::Window { .. }, None) => "in the buckets of its input",
            _ => return None,
        })
    }
}

impl JoinStrategy {
    fn describe(self, is_searched: bool) -> &'static str {
        match (self, self.build_side()) {
            (Self::Merge, _) => "range exchange, sort-merge",
            (Self::Ranges(_), _) => "range exchange, sort-merge of the ranges that overlap",
            (Self::Repartition(_), Side::Left) if is_searched => "hash exchange, sorted tables of the first input",
            (Self::Repartition(_), Side::Right) if is_searched => "hash exchange, sorted tables of the second input",
            (_, Side::Left) if is_searched => "broadcast exchange, one sorted table of the first input",
            (_, Side::Right) if is_searched => "broadcast exchange, one sorted table of the second input",
            (Self::Repartition(_), Side::Left) => "hash exchange, tables of the first input",
            (Self::Repartition(_), Side::Right) => "hash exchange, tables of the second input",
            (_, Side::Left) => "broadcast exchange, one table of the first input",
            (_, Side::Right) => "broadcast exchange, one table of the second input",
        }
    }
}
