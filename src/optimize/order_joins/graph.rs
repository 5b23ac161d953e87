//! Adjacent joins, with the filters and selects between them, as relations and what connects those.
//!
//! The columns of all the relations are numbered in one sequence, and every expression here is over that sequence.

use super::Set;
use crate::expr::Expr;
use crate::operators::join::{JoinKind, Side};
use crate::optimize::push_down_filters::can_move;
use crate::plan::{JoinHint, JoinOp, LoopDependency, Op, Origin, Plan};

/// Joins further down make a graph of their own.
const MOST_RELATIONS: usize = 24;
/// The most filters and selects between two joins of a graph.
const LONGEST_GAP: usize = 8;

#[derive(Default)]
pub(super) struct Graph {
    pub relations: Vec<Relation>,
    /// Keys that are all equal, each with the one relation that it reads.
    pub classes: Vec<Vec<(usize, Expr)>>,
    pub filters: Vec<Condition>,
    /// The columns of the result.
    pub outputs: Vec<Expr>,
    /// The inner joins as written, each with the relations that its keys read.
    pub written_joins: Vec<(Set, Plan)>,
    /// The relation of each column.
    owners: Vec<usize>,
    equalities: Vec<[Expr; 2]>,
    joins: usize,
}

pub(super) struct Relation {
    pub plan: Plan,
    pub first_column: usize,
    pub dependent: Option<DependentJoin>,
}

/// The right side of a semi, anti or left outer join. It can follow any set that has the relations which it reads.
pub(super) struct DependentJoin {
    pub join: JoinOp,
    pub needs: Set,
    pub written: Plan,
}

pub(super) struct Condition {
    pub conjunct: Expr,
    pub needs: Set,
    /// The input that it was written over, and its form there.
    pub written: (Plan, Expr),
    pub origin: Origin,
}

impl Graph {
    /// `None` if there is no order to choose.
    pub fn of(root: &Plan) -> Option<Self> {
        if matches!(root.op, Op::Project(_)) || !leads_to_join(root, root.partitions) {
            return None;
        }
        let mut graph = Self::default();
        graph.outputs = graph.take_apart(root, vec![false; root.width()], root.partitions);
        for keys in std::mem::take(&mut graph.equalities) {
            graph.equate(keys)?;
        }
        (graph.relations.len() > 2).then_some(graph)
    }

    /// Returns the columns of `plan`. Those that are `tested` by a key or a filter may come to be computed early.
    fn take_apart(&mut self, plan: &Plan, mut tested: Vec<bool>, partitions: usize) -> Vec<Expr> {
        if self.joins + 1 == MOST_RELATIONS || !leads_to_join(plan, partitions) {
            return self.add(plan);
        }
        let input = &plan.inputs[0];
        match &plan.op {
            Op::Filter(conjuncts) => {
                mark(&mut tested, conjuncts);
                let columns = self.take_apart(input, tested, partitions);
                for written in conjuncts {
                    let conjunct = written.substitute(&|column| columns[column].clone());
                    let needs = self.read_by([&conjunct]);
                    let written = (input.clone(), written.clone());
                    self.filters.push(Condition { conjunct, needs, written, origin: plan.origin() });
                }
                columns
            }
            Op::Project(exprs) => {
                let early: Vec<_> = exprs.iter().zip(tested).filter(|(_, is)| *is).map(|(e, _)| e.clone()).collect();
                if !early.iter().all(can_move) {
                    return self.add(plan);
                }
                let mut tested = vec![false; input.width()];
                mark(&mut tested, &early);
                over(exprs, &self.take_apart(input, tested, partitions))
            }
            Op::Join(join) => self.take_join_apart(plan, join, tested),
            _ => self.add(plan),
        }
    }

    fn take_join_apart(&mut self, plan: &Plan, join: &JoinOp, mut tested: Vec<bool>) -> Vec<Expr> {
        self.joins += 1;
        tested.resize(plan.pair_columns(Side::Right).end, false);
        mark(&mut tested, &join.condition);
        let mut tested_right = tested.split_off(plan.inputs[0].width());
        mark(&mut tested, &join.keys[0]);
        mark(&mut tested_right, &join.keys[1]);
        let left = self.take_apart(&plan.inputs[0], tested, plan.partitions);
        let right = match join.kind {
            JoinKind::Inner => self.take_apart(&plan.inputs[1], tested_right, plan.partitions),
            _ => self.add(&plan.inputs[1]),
        };
        let keys = [over(&join.keys[0], &left), over(&join.keys[1], &right)];
        let mut pair = [left, right].concat();
        if join.kind == JoinKind::Inner {
            self.equalities.extend(keys[0].iter().zip(&keys[1]).map(|(a, b)| [a.clone(), b.clone()]));
            self.written_joins.push((self.read_by(keys.iter().flatten()), plan.clone()));
            return pair;
        }
        let (condition, own) = (over(&join.condition, &pair), self.relations.len() - 1);
        let needs = self.read_by(keys[0].iter().chain(&condition)) & !(1 << own);
        let join = JoinOp { keys, condition, ..join.clone() };
        self.relations[own].dependent = Some(DependentJoin { join, needs, written: plan.clone() });
        // The join's own fields say which columns it pads.
        let first = self.relations[own].first_column;
        pair.truncate(plan.inputs[0].width());
        let padded = plan.fields[pair.len()..].iter().enumerate();
        pair.extend(padded.map(|(column, field)| Expr::column(first + column, field)));
        pair
    }

    fn add(&mut self, plan: &Plan) -> Vec<Expr> {
        let first_column = self.owners.len();
        self.owners.resize(first_column + plan.width(), self.relations.len());
        self.relations.push(Relation { plan: plan.clone(), first_column, dependent: None });
        plan.fields.iter().enumerate().map(|(column, field)| Expr::column(first_column + column, field)).collect()
    }

    /// Puts two keys in one class. `None` unless each reads just one relation, and that of an inner join.
    fn equate(&mut self, keys: [Expr; 2]) -> Option<()> {
        let mut merged = Vec::new();
        for key in keys {
            let read = self.read_by([&key]);
            let relation = read.is_power_of_two().then(|| read.ilog2() as usize)?;
            let member = self.relations[relation].dependent.is_none().then_some((relation, key))?;
            match self.classes.iter().position(|class| class.contains(&member)) {
                Some(class) => merged.extend(self.classes.remove(class)),
                None if merged.contains(&member) => {}
                None => merged.push(member),
            }
        }
        self.classes.push(merged);
        Some(())
    }

    fn read_by<'a>(&self, exprs: impl IntoIterator<Item = &'a Expr>) -> Set {
        let mut read = 0;
        exprs.into_iter().for_each(|expr| expr.for_each_column(&mut |column| read |= 1 << self.owners[column]));
        read
    }
}

impl Relation {
    /// An expression that reads only this relation, over the columns of its plan.
    pub fn own(&self, expr: &Expr) -> Expr {
        expr.substitute(&|column| self.plan.column(column - self.first_column))
    }
}

/// Whether `plan` is a join that may move, or a few operators that may move above one.
fn leads_to_join(mut plan: &Plan, partitions: usize) -> bool {
    for _ in 0..=LONGEST_GAP {
        match &plan.op {
            _ if plan.varies != LoopDependency::Never || plan.partitions != partitions => break,
            Op::Join(join) => return is_movable(join),
            _ if !plan.notes.are_empty() => break,
            Op::Filter(conjuncts) if conjuncts.iter().all(can_move) => plan = &plan.inputs[0],
            // It moves to the top, where it sees no row that it would not have seen.
            Op::Project(exprs) if !exprs.iter().any(Expr::calls_closure) => plan = &plan.inputs[0],
            _ => break,
        }
    }
    false
}

fn is_movable(join: &JoinOp) -> bool {
    let is_of_a_kind = match join.kind {
        JoinKind::Inner => join.condition.is_empty() && !join.nulls_equal,
        JoinKind::LeftOuter | JoinKind::Semi | JoinKind::Anti => join.as_of.is_none(),
        JoinKind::RightOuter | JoinKind::FullOuter => false,
    };
    let is_free = join.hint == JoinHint::OptimizerChooses && join.partitioner.is_none();
    is_of_a_kind && is_free && join.keys.iter().flatten().chain(&join.condition).all(can_move)
}

fn mark(tested: &mut [bool], exprs: &[Expr]) {
    exprs.iter().for_each(|expr| expr.for_each_column(&mut |column| tested[column] = true));
}

fn over(exprs: &[Expr], columns: &[Expr]) -> Vec<Expr> {
    exprs.iter().map(|expr| expr.substitute(&|column| columns[column].clone())).collect()
}
