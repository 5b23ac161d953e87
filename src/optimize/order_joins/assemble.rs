//! Makes a plan of a graph and a tree of joins, with each filter as early as its columns allow.

use super::Set;
use super::graph::Graph;
use super::search::Tree;
use crate::expr::Expr;
use crate::operators::join::JoinKind;
use crate::plan::{JoinOp, Plan};

/// It has the same columns as the `written` plan.
pub(super) fn plan_of(graph: &Graph, tree: &Tree, written: &Plan) -> Plan {
    let whole = Subplan::of(graph, tree, written.partitions, &mut graph.written_joins.clone());
    whole.plan.project(whole.own(&graph.outputs), written.fields.clone()).made_at(written.origin())
}

struct Subplan {
    plan: Plan,
    set: Set,
    /// The graph's number for each of the plan's columns.
    columns: Vec<usize>,
}

impl Subplan {
    /// `unplaced` are the written inner joins that no new one has taken the name and the line of.
    fn of(graph: &Graph, tree: &Tree, partitions: usize, unplaced: &mut Vec<(Set, Plan)>) -> Self {
        let sides = match tree {
            Tree::Join(sides) => sides,
            Tree::Relation(number) => {
                let relation = &graph.relations[*number];
                let columns = (relation.first_column..).take(relation.plan.width()).collect();
                let part = Self { plan: relation.plan.clone(), set: 1 << number, columns };
                return if relation.dependent.is_some() { part } else { part.filtered(graph, &[]) };
            }
        };
        let [left, right] = sides.each_ref().map(|side| Self::of(graph, side, partitions, unplaced));
        let columns = [&left.columns[..], &right.columns].concat();
        let dependent = match sides[1] {
            Tree::Relation(number) => graph.relations[number].dependent.as_ref(),
            Tree::Join(_) => None,
        };
        let (join, filtered) = match dependent {
            Some(dependent) => (dependent_join(&dependent.join, &left, &right, &columns), vec![left.set]),
            None => (inner(graph, &left, &right), vec![left.set, right.set]),
        };
        let written =
            dependent.map_or_else(|| take_closest(unplaced, [left.set, right.set]), |own| own.written.clone());
        let plan = join.over(left.plan, right.plan, partitions).in_place_of(&written);
        Self { columns: columns[..plan.width()].to_vec(), plan, set: left.set | right.set }.filtered(graph, &filtered)
    }

    /// Adds the filters that none of the `filtered` sets below could take.
    fn filtered(self, graph: &Graph, filtered: &[Set]) -> Self {
        let is_due = |needs: Set| needs & !self.set == 0 && filtered.iter().all(|below| needs & !below != 0);
        let due = graph.filters.iter().filter(|filter| is_due(filter.needs));
        let origin = due.clone().find_map(|filter| filter.origin);
        Self { plan: self.plan.filter(self.own(due.map(|filter| &filter.conjunct))).made_at(origin), ..self }
    }

    fn own<'a>(&self, exprs: impl IntoIterator<Item = &'a Expr>) -> Vec<Expr> {
        exprs
            .into_iter()
            .map(|expr| expr.substitute(&|column| self.plan.column(position(&self.columns, column))))
            .collect()
    }

    /// Those of a class's keys here that no join below has equated.
    fn keys_in(&self, class: &[(usize, Expr)]) -> Vec<Expr> {
        let here: Vec<_> = class.iter().filter(|(relation, _)| self.set >> relation & 1 == 1).collect();
        let are_equated = here.iter().any(|(relation, _)| *relation != here[0].0);
        self.own(here.iter().map(|(_, key)| key).take(if are_equated { 1 } else { here.len() }))
    }
}

/// The written join whose keys have most to do with both sides. There are as many of those as there are new ones.
fn take_closest(unplaced: &mut Vec<(Set, Plan)>, sides: [Set; 2]) -> Plan {
    let shared_sides = |&position: &usize| sides.iter().filter(|&side| side & unplaced[position].0 != 0).count();
    unplaced.remove((0..unplaced.len()).max_by_key(shared_sides).unwrap_or(0)).1
}

fn inner(graph: &Graph, left: &Subplan, right: &Subplan) -> JoinOp {
    let mut pairs = Vec::new();
    for class in &graph.classes {
        let (of_left, of_right) = (left.keys_in(class), right.keys_in(class));
        if let (Some(first_left), Some(first_right)) = (of_left.first(), of_right.first()) {
            pairs.extend(of_left.iter().map(|key| (key.clone(), first_right.clone())));
            pairs.extend(of_right[1..].iter().map(|key| (first_left.clone(), key.clone())));
        }
    }
    let (left, right) = pairs.into_iter().unzip();
    JoinOp { keys: [left, right], ..JoinOp::new(JoinKind::Inner) }
}

fn dependent_join(join: &JoinOp, left: &Subplan, right: &Subplan, columns: &[usize]) -> JoinOp {
    let pair = [&*left.plan.fields, &*right.plan.fields].concat();
    let in_pair = |column| Expr::column(position(columns, column), &pair[position(columns, column)]);
    let condition = join.condition.iter().map(|conjunct| conjunct.substitute(&in_pair)).collect();
    JoinOp { keys: [left.own(&join.keys[0]), right.own(&join.keys[1])], condition, ..join.clone() }
}

fn position(columns: &[usize], column: usize) -> usize {
    columns.iter().position(|&own| own == column).expect("an expression is placed above the relations that it reads")
}
