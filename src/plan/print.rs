//! Plans as text: an operator a line, with its inputs indented below it.

use std::fmt::{self, Display, Formatter};

use super::{JoinHint, Op, Plan, Query};
use crate::data::Field;
use crate::expr::Expr;

impl Display for Query {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (number, set) in self.shared.iter().enumerate() {
            writeln!(f, "  Shared set {}", number + 1)?;
            write_tree(f, &set.plan, 2, |plan| &plan.inputs)?;
        }
        self.outputs.iter().try_for_each(|plan| write_tree(f, plan, 1, |plan| &plan.inputs))
    }
}

/// Writes a line for `root` and each node below it.
pub(crate) fn write_tree<N: Display>(
    f: &mut Formatter<'_>,
    root: &N,
    depth: usize,
    inputs: fn(&N) -> &[N],
) -> fmt::Result {
    /// Keeps the text of a very long chain linear in size.
    const DEEPEST_INDENT: usize = 60;
    let mut unwritten = vec![(root, depth)];
    while let Some((node, depth)) = unwritten.pop() {
        writeln!(f, "{}{node}", "  ".repeat(depth.min(DEEPEST_INDENT)))?;
        unwritten.extend(inputs(node).iter().rev().map(|input| (input, depth + 1)));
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
        let names = || list(self.fields.iter().map(|field| &field.name));
        match &self.op {
            Op::Scan { table, .. } => write!(f, "Scan {} [{}]", table.describe(), names()),
            Op::Reuse { set, .. } => write!(f, "Reuse shared set {} [{}]", set + 1, names()),
            Op::Project(exprs) => write!(f, "Select [{}]", list(exprs.iter().zip(&*self.fields).map(assignment))),
            Op::Filter(conjuncts) => write!(f, "Filter {}", joined(conjuncts, " and ")),
            Op::Closure { name, .. } => write!(f, "Closure {name} [{}]", names()),
            Op::Union => f.write_str("Union"),
            Op::First(limit) => write!(f, "First {limit}"),
            Op::Sort { order, per_partition: false } => write!(f, "Sort by {}", list(order)),
            Op::Sort { order, per_partition: true } => write!(f, "Sort each partition by {}", list(order)),
            Op::TopK { order, limit } => write!(f, "Top {limit} by {}", list(order)),
            Op::Aggregate { keys, aggregates } if keys.is_empty() => write!(f, "Aggregate [{}]", list(aggregates)),
            Op::Aggregate { keys, aggregates } if aggregates.is_empty() => write!(f, "Distinct [{}]", list(keys)),
            Op::Aggregate { keys, aggregates } => write!(f, "Aggregate [{}] per {}", list(aggregates), list(keys)),
            Op::FirstPerGroup { keys, order, limit } => {
                let by = if order.is_empty() { "" } else { " by " };
                write!(f, "First {limit}{by}{} per {}", list(order), list(keys))
            }
            Op::Join(join) => {
                let equals = if join.nulls_equal { "is" } else { "==" };
                let keys =
                    join.keys[0].iter().zip(&join.keys[1]).map(|(left, right)| format!("{left} {equals} {right}"));
                let terms = joined(keys.chain(join.condition.iter().map(Expr::to_string)), " and ");
                write!(f, "Join ({}) on {}", join.kind, if terms.is_empty() { "every pair" } else { &terms })?;
                if join.hint == JoinHint::OptimizerChooses { Ok(()) } else { write!(f, ", hint {:?}", join.hint) }
            }
        }
    }
}

fn assignment((expr, field): (&Expr, &Field)) -> String {
    let value = expr.to_string();
    if value == *field.name { value } else { format!("{} = {value}", field.name) }
}
