//! Drops every column that nothing above it reads, down to the scans.
//!
//! A key is always read: `distinct` on `(a, b)` needs `b` even if only `a` is used afterwards.

use std::collections::BTreeSet;

use crate::data::{Field, without_side};
use crate::expr::{Expr, SortExpr, WindowCall};
use crate::operators::join::Side;
use crate::plan::{Grouping, JoinOp, Op, Plan, Query, SharedSet};

pub(super) fn rewrite(query: &mut Query) {
    let mut pruner = Pruner { reused: vec![BTreeSet::new(); query.shared.len()] };
    for plan in &mut query.outputs {
        *plan = pruner.exactly(plan, &all_of(plan));
    }
    // Last first, so that every consumer of a set has had its say.
    for (number, set) in query.shared.iter_mut().enumerate().rev() {
        let columns: Vec<_> = pruner.reused[number].iter().copied().collect();
        let needed: Vec<_> = columns.iter().map(|&column| set.position(column)).collect();
        *set = SharedSet { plan: pruner.exactly(&set.plan, &needed), columns };
    }
}

struct Pruner {
    /// The columns that are read from each shared set.
    reused: Vec<BTreeSet<usize>>,
}

/// A plan that yields at least the columns asked of it.
struct Pruned {
    plan: Plan,
    /// The former numbers of its columns, ascending.
    columns: Vec<usize>,
}

impl Pruner {
    fn exactly(&mut self, plan: &Plan, needed: &[usize]) -> Plan {
        let pruned = self.prune(plan, needed);
        pruned.plan.pick(&needed.iter().map(|&column| pruned.position(column)).collect::<Vec<_>>())
    }

    /// For an operator that holds its input, and so should not be given a column too many.
    fn held<'a>(&mut self, input: &Plan, needed: &[usize], exprs: impl IntoIterator<Item = &'a Expr>) -> Pruned {
        let columns = with_columns_of(needed, exprs);
        Pruned { plan: self.exactly(input, &columns), columns }
    }

    fn prune(&mut self, plan: &Plan, needed: &[usize]) -> Pruned {
        let Pruned { plan: pruned, columns } = crate::stack::grow(|| self.prune_node(plan, needed));
        Pruned { plan: pruned.in_place_of(plan), columns }
    }

    fn prune_node(&mut self, plan: &Plan, needed: &[usize]) -> Pruned {
        let yielding = |op: Op, inputs: Vec<Plan>, columns: Vec<usize>| {
            let fields: Vec<Field> = pick(&plan.fields, &columns);
            Pruned { plan: Plan::new(op, inputs, fields, plan.partitions), columns }
        };
        let passing = |op: Op, input: Pruned| Pruned { plan: input.plan.then_in(op, plan.partitions), ..input };

        match &plan.op {
            Op::Scan { table, leaves } => {
                yielding(Op::Scan { table: table.clone(), leaves: pick(leaves, needed) }, Vec::new(), needed.to_vec())
            }
            Op::Reuse { set, columns, varies } => {
                self.reused[*set].extend(pick(columns, needed));
                yielding(
                    Op::Reuse { set: *set, columns: pick(columns, needed), varies: *varies },
                    Vec::new(),
                    needed.to_vec(),
                )
            }
            Op::Project(exprs) => {
                let exprs = pick(exprs, needed);
                let input = self.prune(&plan.inputs[0], &Expr::columns_of(&exprs));
                let exprs = input.remap_all(&exprs);
                let fields: Vec<_> =
                    needed.iter().zip(&exprs).map(|(&at, expr)| well_named(&plan.fields[at], expr)).collect();
                Pruned {
                    plan: Plan::new(Op::Project(exprs), vec![input.plan], fields, plan.partitions),
                    columns: needed.to_vec(),
                }
            }
            Op::Filter(conjuncts) => {
                let input = self.prune(&plan.inputs[0], &with_columns_of(needed, conjuncts));
                passing(input.remap_op(&plan.op), input)
            }

            Op::Closure(_)
            | Op::Cache { .. }
            | Op::Reduce { .. }
            | Op::LoopState(_)
            | Op::SolutionSet { .. }
            | Op::LookUp(_) => {
                Pruned { plan: plan.map_inputs(|input| self.exactly(input, &all_of(input))), columns: all_of(plan) }
            }
            Op::Iterate(op) => {
                // Of a termination set it only matters whether it has rows.
                let is_read = |input: usize| input != 2 || op.solution_keys.is_some();
                let columns = |index, input| if is_read(index) { all_of(input) } else { Vec::new() };
                let inputs =
                    plan.inputs.iter().enumerate().map(|(index, input)| self.exactly(input, &columns(index, input)));
                yielding(plan.op.clone(), inputs.collect(), all_of(plan))
            }
            Op::CountPerPartition => {
                yielding(Op::CountPerPartition, vec![self.exactly(&plan.inputs[0], &[])], all_of(plan))
            }
            Op::RowId(_) => {
                let read: Vec<_> = needed.iter().filter_map(|column| column.checked_sub(1)).collect();
                let columns = [0].into_iter().chain(read.iter().map(|column| column + 1)).collect();
                yielding(plan.op.clone(), vec![self.exactly(&plan.inputs[0], &read)], columns)
            }
            Op::Explode => {
                let list = plan.inputs[0].width() - 1;
                let passed = &needed[..needed.partition_point(|&column| column < list)];
                let input = self.exactly(&plan.inputs[0], &[passed, &[list]].concat());
                yielding(Op::Explode, vec![input], passed.iter().copied().chain(list..plan.width()).collect())
            }
            Op::Repeat(_) => passing(plan.op.clone(), self.held(&plan.inputs[0], &[&[0], needed].concat(), [])),
            Op::Union => yielding(
                Op::Union,
                plan.inputs.iter().map(|input| self.exactly(input, needed)).collect(),
                needed.to_vec(),
            ),
            Op::First(_) | Op::Partition(_) | Op::Sort { .. } | Op::TopK { .. } | Op::FirstPerGroup { .. } => {
                let input = self.held(&plan.inputs[0], needed, &plan.op.exprs());
                passing(input.remap_op(&plan.op), input)
            }
            Op::Aggregate { keys, aggregates } => {
                let results: Vec<_> = needed.iter().filter_map(|column| column.checked_sub(keys.len())).collect();
                let op = Op::Aggregate { keys: keys.clone(), aggregates: pick(aggregates, &results) };
                let input = self.prune(&plan.inputs[0], &Expr::columns_of(&op.exprs()));
                let columns = (0..keys.len()).chain(results.iter().map(|result| keys.len() + result)).collect();
                yielding(input.remap_op(&op), vec![input.plan], columns)
            }

            Op::Window { grouping, calls } => self.prune_window(plan, grouping, calls, needed),
            Op::Join(join) => self.prune_join(plan, join, needed),
        }
    }

    fn prune_window(&mut self, plan: &Plan, grouping: &Grouping, calls: &[WindowCall], needed: &[usize]) -> Pruned {
        let width = plan.inputs[0].width();
        let mut read = BTreeSet::from_iter(needed.iter().copied());
        for (position, call) in calls.iter().enumerate().rev() {
            if read.contains(&(width + position)) {
                read.extend(Expr::columns_of(&call.arguments));
            }
        }
        let results = read.split_off(&width);
        let keys = grouping.keys.iter().chain(exprs_of(&grouping.order));
        let input = self.held(&plan.inputs[0], &Vec::from_iter(read), keys);
        let columns: Vec<_> = input.columns.iter().chain(&results).copied().collect();
        let moved = |former: usize| Expr::column(columns.partition_point(|&kept| kept < former), &plan.fields[former]);
        let calls = results.iter().map(|result| &calls[result - width]).map(|call| WindowCall {
            function: call.function.clone(),
            arguments: call.arguments.iter().map(|argument| argument.substitute(&moved)).collect(),
        });
        let grouping = Grouping { keys: input.remap_all(&grouping.keys), order: input.remap_order(&grouping.order) };
        Pruned { plan: input.plan.window(grouping, calls.collect(), plan.partitions), columns }
    }

    fn prune_join(&mut self, plan: &Plan, join: &JoinOp, needed: &[usize]) -> Pruned {
        let left_width = plan.inputs[0].width();
        let read = with_columns_of(needed, &join.condition);
        let (of_left, of_right) = read.split_at(read.partition_point(|&column| column < left_width));
        let of_right: Vec<_> = of_right.iter().map(|column| column - left_width).collect();
        let left = self.held(&plan.inputs[0], of_left, join.exprs_of(Side::Left));
        let right = self.held(&plan.inputs[1], &of_right, join.exprs_of(Side::Right));

        let in_pair = |column: usize| match column.checked_sub(left_width) {
            None => left.plan.column(left.position(column)),
            Some(column) => Expr::column(left.columns.len() + right.position(column), &plan.inputs[1].fields[column]),
        };
        let condition = join.condition.iter().map(|conjunct| conjunct.substitute(&in_pair)).collect();
        let mut join = JoinOp { condition, ..join.clone() };
        join.map_exprs_of(Side::Left, &|expr| left.remap(expr));
        join.map_exprs_of(Side::Right, &|expr| right.remap(expr));
        let of_right = right.columns.iter().map(|column| left_width + column).filter(|_| join.kind.yields_pairs());
        let columns = left.columns.iter().copied().chain(of_right).collect();
        Pruned { plan: join.over(left.plan, right.plan, plan.partitions), columns }
    }
}

impl Pruned {
    fn position(&self, former: usize) -> usize {
        self.columns.partition_point(|&column| column < former)
    }

    fn remap(&self, expr: &Expr) -> Expr {
        expr.substitute(&|column| self.plan.column(self.position(column)))
    }

    fn remap_op(&self, op: &Op) -> Op {
        op.map_exprs(&|expr| self.remap(expr)).unwrap_or_else(|| op.clone())
    }

    fn remap_all(&self, exprs: &[Expr]) -> Vec<Expr> {
        exprs.iter().map(|expr| self.remap(expr)).collect()
    }

    fn remap_order(&self, order: &[SortExpr]) -> Vec<SortExpr> {
        order.iter().map(|key| SortExpr { expr: self.remap(&key.expr), ..*key }).collect()
    }
}

/// A tuple's column is better known, in a plan or an error, by the name of the column that it copies.
/// So is one that has only lost its side of a join.
fn well_named(field: &Field, expr: &Expr) -> Field {
    let is_positional = |part: &str| part.strip_prefix('_').is_some_and(|number| number.parse::<usize>().is_ok());
    let is_unnamed = &*field.name == "value" || field.name.split('.').all(is_positional);
    let copied = expr.as_column().map(|_| expr.field().name);
    let better = copied.filter(|name| is_unnamed || without_side(name) == without_side(&field.name));
    Field { name: better.unwrap_or_else(|| field.name.clone()), ..field.clone() }
}

fn all_of(plan: &Plan) -> Vec<usize> {
    (0..plan.width()).collect()
}

fn pick<T: Clone>(items: &[T], positions: &[usize]) -> Vec<T> {
    positions.iter().map(|&position| items[position].clone()).collect()
}

fn exprs_of(order: &[SortExpr]) -> impl Iterator<Item = &Expr> {
    order.iter().map(|key| &key.expr)
}

fn with_columns_of<'a>(columns: &[usize], exprs: impl IntoIterator<Item = &'a Expr>) -> Vec<usize> {
    let mut columns = [columns, &Expr::columns_of(exprs)].concat();

    columns.sort_unstable();
    columns.dedup();
    columns
}
