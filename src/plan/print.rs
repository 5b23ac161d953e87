//! Plans as text: an operator a line, with its inputs indented below it.

use std::fmt::{self, Display, Formatter};

use super::{AsOf, Body, ClosureOp, Grouping, JoinHint, JoinOp, LoopOp, Op, Plan, Query, Scheme};
use crate::data::{Field, side_names};
use crate::expr::{Expr, Inequality};
use crate::kernels::join::Direction;
use crate::operators::join::Side;
use crate::operators::row_id::RowId;

/// Keeps the text of a very long chain linear in size.
pub(crate) const DEEPEST_INDENT: usize = 60;

impl Display for Query {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (number, set) in self.shared.iter().enumerate() {
            writeln!(f, "  Shared set {}", number + 1)?;
            write_tree(f, &set.plan, 2)?;
        }
        self.outputs.iter().try_for_each(|plan| write_tree(f, plan, 1))
    }
}

/// Writes a line for `root` and each node below it.
fn write_tree(f: &mut Formatter<'_>, root: &Plan, depth: usize) -> fmt::Result {
    let mut unwritten = vec![(root, depth)];
    while let Some((node, depth)) = unwritten.pop() {
        writeln!(f, "{}{node}", "  ".repeat(depth.min(DEEPEST_INDENT)))?;
        unwritten.extend(node.inputs.iter().rev().map(|input| (input, depth + 1)));
    }
    Ok(())
}

pub(crate) fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    joined(items, ", ")
}

fn joined(items: impl IntoIterator<Item = impl Display>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}

/// This node alone.
impl Display for Plan {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.write_op(f)?;
        self.notes.name.iter().try_for_each(|name| write!(f, ", named {name:?}"))
    }
}

impl Plan {
    fn write_op(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let names = || list(self.fields.iter().map(|field| &field.name));
        match &self.op {
            Op::Scan { table, .. } => write!(f, "Scan {} [{}]", table.describe(), names()),
            Op::Reuse { set, .. } => write!(f, "Reuse shared set {} [{}]", set + 1, names()),
            Op::Project(exprs) => write!(f, "Select [{}]", list(exprs.iter().zip(&*self.fields).map(assignment))),
            Op::Filter(conjuncts) if conjuncts.is_empty() => f.write_str("Filter (moved down)"),
            Op::Filter(conjuncts) => {
                write!(f, "Filter {}", joined(conjuncts.iter().map(|each| as_conjunct(each, conjuncts.len())), " and "))
            }
            Op::Closure(ClosureOp { method, body, .. }) => {
                write!(f, "Closure {method} [{}]", names())?;
                let groupings = if let Body::Groups { groupings, .. } = body { &groupings[..] } else { &[] };
                f.write_str(&joined(groupings, " and"))
            }
            Op::Union => f.write_str("Union"),
            Op::First(limit) => write!(f, "First {limit}"),
            Op::Sort { order, per_partition: false } => write!(f, "Sort by {}", list(order)),
            Op::Sort { order, per_partition: true } => write!(f, "Sort each partition by {}", list(order)),
            Op::TopK { order, limit } => write!(f, "Top {limit} by {}", list(order)),
            Op::Aggregate { keys, aggregates } if keys.is_empty() => write!(f, "Aggregate [{}]", list(aggregates)),
            Op::Aggregate { keys, aggregates } if aggregates.is_empty() => write!(f, "Distinct [{}]", list(keys)),
            Op::Aggregate { keys, aggregates } => write!(f, "Aggregate [{}] per {}", list(aggregates), list(keys)),
            Op::Reduce { keys, .. } => write!(f, "Reduce{}", Grouping { keys: keys.clone(), order: Vec::new() }),
            Op::FirstPerGroup { grouping, limit } => write!(f, "First {limit}{grouping}"),
            Op::Window { grouping, calls } => write!(f, "Window [{}]{grouping}", list(calls)),
            Op::Partition(scheme) => write!(f, "Partition into {} {scheme}", self.partitions),
            Op::RowId(RowId::Index) => f.write_str("Number each row by its index"),
            Op::RowId(RowId::Position) => f.write_str("Number each row by its position"),
            Op::RowId(RowId::UniqueId) => f.write_str("Give each row a unique id"),
            Op::RowId(RowId::Random { seed }) => write!(f, "Number each row at random, seed {seed}"),
            Op::Repeat(mean) => write!(f, "Repeat each row {mean} times on average"),
            Op::Explode => write!(f, "Explode {}", self.inputs[0].fields[self.inputs[0].width() - 1].name),
            Op::Cache { .. } => write!(f, "Cache [{}]", names()),
            Op::CountPerPartition => f.write_str("Count each partition"),
            Op::Iterate(LoopOp { max_rounds, solution_keys: None, .. }) => {
                let until = if self.inputs.len() > 2 { ", termination set" } else { "" };
                write!(f, "Iterate {}; inputs: first state, next state{until}", rounds(*max_rounds))
            }
            Op::Iterate(LoopOp { max_rounds, solution_keys: Some(keys), .. }) => {
                write!(f, "Iterate {} per {}; ", rounds(*max_rounds), list(keys))?;
                f.write_str("inputs: first workset, next workset, first solution set, its changes")
            }
            Op::LoopState(_) => write!(f, "From the last round [{}]", names()),
            Op::SolutionSet { .. } => f.write_str("Solution set"),
            Op::LookUp(_) => write!(f, "Look up in the solution set [{}]", names()),
            Op::Join(join) => self.write_join(join, f),
        }
    }

    fn write_join(&self, join: &JoinOp, f: &mut Formatter<'_>) -> fmt::Result {
        let equals = if join.nulls_equal { "is" } else { "==" };
        let names = side_names([&self.inputs[0].fields, &self.inputs[1].fields]);
        let first_of = |side: Side| side as usize * self.inputs[0].width();
        let key = |side: Side, key: &Expr| key.renamed(&|column, _| names[first_of(side) + column].to_string());
        let keys = join.keys[0].iter().zip(&join.keys[1]);
        let keys = keys.map(|(left, right)| format!("{} {equals} {}", key(Side::Left, left), key(Side::Right, right)));
        let in_pair = |expr: &Expr| expr.renamed(&|column, _| names[column].to_string());
        let condition = join.condition.iter().map(in_pair);
        let count = join.keys[0].len() + join.condition.len();
        let terms = joined(keys.chain(condition.map(|each| as_conjunct(&each, count))), " and ");
        write!(f, "Join ({}) on {}", join.kind, if terms.is_empty() { "every pair" } else { &terms })?;
        if let Some(AsOf { values: [left, right], direction, is_strict, tolerance }) = &join.as_of {
            let (left, right) = (key(Side::Left, left), key(Side::Right, right));
            let op = match direction {
                Direction::Backward => ["at or before", "before"],
                Direction::Forward => ["at or after", "after"],
                Direction::Nearest => ["to", "to and other than"],
            };
            write!(f, ", as of the nearest {right} {} {left}", op[usize::from(*is_strict)])?;
            tolerance.iter().try_for_each(|tolerance| write!(f, " within {tolerance}"))?;
        }
        if !join.inequalities.is_empty() {
            let named = |each: &Inequality| Inequality { operands: each.operands.each_ref().map(in_pair), op: each.op };
            write!(f, ", searching by {}", joined(join.inequalities.iter().map(named), " and "))?;
        }
        if join.hint == JoinHint::OptimizerChooses { Ok(()) } else { write!(f, ", hint {:?}", join.hint) }
    }
}

/// One of `count` conditions that are joined by `and`.
fn as_conjunct(condition: &Expr, count: usize) -> String {
    if count > 1 && condition.disjuncts().len() > 1 { format!("({condition})") } else { condition.to_string() }
}

fn assignment((expr, field): (&Expr, &Field)) -> String {
    let value = expr.to_string();
    if value == *field.name { value } else { format!("{} = {value}", field.name) }
}

impl Display for Grouping {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if !self.order.is_empty() {
            write!(f, " by {}", list(&self.order))?;
        }
        if self.keys.is_empty() { Ok(()) } else { write!(f, " per {}", list(&self.keys)) }
    }
}

impl Display for Scheme {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Keyed { keys, partitioner: None } => write!(f, "by the hash of {}", list(keys)),
            Self::Keyed { keys, partitioner: Some(_) } => write!(f, "by a closure of {}", list(keys)),
            Self::Range(order) => write!(f, "by ranges of {}", list(order)),
            Self::RoundRobin => f.write_str("in turn"),
            Self::Runs => f.write_str("in runs"),
        }
    }
}

fn rounds(most: usize) -> String {
    if most == usize::MAX { "any number of rounds".into() } else { format!("up to {most} rounds") }
}
