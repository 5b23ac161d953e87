//! Finds the cheapest tree of joins: among all of them for a few relations, and greedily for more.

use super::graph::Graph;
use super::{Set, members};
use crate::expr::Expr;
use crate::optimize::Statistics;

/// Trying every tree takes three to the power of the relations in steps.
const MOST_SEARCHED_FULLY: usize = 12;
/// The costs of a row, where probing with one costs 1.
const BUILD_COST: f64 = 3.0;
const BUILD_COST_PER_COLUMN: f64 = 1.0;
const RESULT_COST: f64 = 1.0;
/// A wrong estimate hurts most where it is multiplied.
const CROSS_RESULT_COST: f64 = 10.0;

#[derive(Clone)]
pub(super) enum Tree {
    Relation(usize),
    /// A dependent join is always on the right, alone.
    Join(Box<[Tree; 2]>),
}

pub(super) fn cheapest(graph: &Graph, statistics: &mut Statistics) -> Tree {
    let model = Model::new(graph, statistics);
    if graph.relations.len() <= MOST_SEARCHED_FULLY { model.search_fully() } else { model.search_greedily() }
}

/// The graph in numbers.
struct Model<'a> {
    graph: &'a Graph,
    /// The rows of each relation. For a dependent join, also the factor by which it changes the rows that it follows.
    rows: Vec<(f64, f64)>,
    /// For each class, its relations and the distinct values of each.
    classes: Vec<Vec<(usize, f64)>>,
    /// For two relations that share several keys, how many more pairs match than if the keys were independent.
    correlations: Vec<Vec<(usize, f64)>>,
    filters: Vec<(Set, f64)>,
}

/// The result of joining a set of relations, in whichever order.
#[derive(Clone, Copy)]
struct Joined {
    set: Set,
    rows: f64,
    build_cost: f64,
    /// The relations that share a key with one of these.
    neighbours: Set,
}

impl<'a> Model<'a> {
    fn new(graph: &'a Graph, statistics: &mut Statistics) -> Self {
        let relations = &graph.relations;
        let mut rows = Vec::new();
        for relation in relations {
            let own = statistics.rows(&relation.plan);
            let factor = relation
                .dependent
                .as_ref()
                .map(|dependent| statistics.rows(&dependent.written) / statistics.rows(&dependent.written.inputs[0]));
            rows.push((own, factor.unwrap_or(own)));
        }
        let key_in = |class: &[(usize, Expr)], relation: usize| {
            class.iter().find(|(own, _)| *own == relation).map(|(_, key)| relations[relation].own(key))
        };
        let mut classes = Vec::new();
        for class in &graph.classes {
            let keys: Vec<_> = (0..relations.len()).filter_map(|at| Some((at, key_in(class, at)?))).collect();
            let counts =
                statistics.key_values(&keys.iter().map(|(at, key)| (&relations[*at].plan, key)).collect::<Vec<_>>());
            classes.push(keys.iter().map(|(at, _)| *at).zip(counts).collect());
        }
        let mut correlations = vec![Vec::new(); relations.len()];
        for (later, relation) in relations.iter().enumerate() {
            for (earlier, other) in relations[..later].iter().enumerate() {
                let shared = graph.classes.iter().filter_map(|class| key_in(class, earlier).zip(key_in(class, later)));
                let keys: (Vec<_>, Vec<_>) = shared.unzip();
                if keys.0.len() > 1 {
                    let inputs = [&other.plan, &relation.plan];
                    let domain = statistics.key_domain(inputs, [&keys.0, &keys.1]);
                    correlations[later].push((earlier, domain.if_independent / domain.values));
                }
            }
        }
        let filters =
            graph.filters.iter().map(|filter| (filter.needs, statistics.kept(&filter.written.0, &filter.written.1)));
        Self { graph, rows, classes, correlations, filters: filters.collect() }
    }

    fn joined(&self, set: Set) -> Joined {
        let has = |relation: usize| set >> relation & 1 == 1;
        let (mut rows, mut columns, mut neighbours) = (1.0, 0, 0);
        for relation in members(set) {
            let correlations = self.correlations[relation].iter().filter(|(other, _)| has(*other));
            rows *= self.rows[relation].1 * correlations.fold(1.0, |most, (_, factor)| factor.max(most));
            columns += self.graph.relations[relation].plan.width();
        }
        for class in self.classes.iter().filter(|class| class.iter().any(|(relation, _)| has(*relation))) {
            // The key with the fewest values finds them all in each of the others.
            let counts = class.iter().filter(|(relation, _)| has(*relation)).map(|(_, count)| *count);
            rows /= counts.clone().product::<f64>() / counts.fold(f64::MAX, f64::min);
            neighbours |= class.iter().fold(0, |all, (relation, _)| all | 1 << relation);
        }
        rows *= self.filters.iter().filter(|(needs, _)| needs & !set == 0).map(|(_, kept)| kept).product::<f64>();
        let rows = if self.lone_attachment(set).is_some() { self.rows[set.ilog2() as usize].0 } else { rows.max(1.0) };
        Joined { set, rows, build_cost: rows * (BUILD_COST + BUILD_COST_PER_COLUMN * columns as f64), neighbours }
    }

    /// The relations that `set` needs, if it is a dependent join.
    fn lone_attachment(&self, set: Set) -> Option<Set> {
        let relation = set.is_power_of_two().then(|| &self.graph.relations[set.ilog2() as usize])?;
        relation.dependent.as_ref().map(|dependent| dependent.needs)
    }

    /// The cost of one join, and whether `b` has to be on its left. `None` if the two cannot be joined.
    fn cost(&self, a: &Joined, b: &Joined, result_rows: f64) -> Option<(f64, bool)> {
        let (is_keyed, is_swapped) = match (self.lone_attachment(a.set), self.lone_attachment(b.set)) {
            (None, None) => (a.neighbours & b.set != 0, false),
            (None, Some(needs)) if needs & !a.set == 0 => (true, false),
            (Some(needs), None) if needs & !b.set == 0 => (true, true),
            _ => return None,
        };
        let matching = if a.rows < b.rows { a.build_cost + b.rows } else { b.build_cost + a.rows };
        Some((matching + result_rows * if is_keyed { RESULT_COST } else { CROSS_RESULT_COST }, is_swapped))
    }

    fn search_fully(&self) -> Tree {
        let all = (1 << self.graph.relations.len()) - 1;
        let joined: Vec<_> = (0..=all).map(|set| self.joined(set)).collect();
        // For each set that can be joined, its least cost and the left side that gives it.
        let mut best: Vec<Option<(f64, Set)>> =
            (0..=all).map(|set| set.is_power_of_two().then_some((0.0, set))).collect();
        for set in 1..=all {
            // The lowest relation stays in `a`, so that each split is tried once.
            let rest = set & (set - 1);
            for b in std::iter::successors(Some(rest), |b| Some(b.wrapping_sub(1) & rest)).take_while(|&b| b != 0) {
                let a = set & !b;
                if let (Some((of_a, _)), Some((of_b, _))) = (best[a as usize], best[b as usize])
                    && let Some((own, is_swapped)) =
                        self.cost(&joined[a as usize], &joined[b as usize], joined[set as usize].rows)
                    && best[set as usize].is_none_or(|(least, _)| of_a + of_b + own < least)
                {
                    best[set as usize] = Some((of_a + of_b + own, if is_swapped { b } else { a }));
                }
            }
        }
        tree_of(all, &best)
    }

    fn search_greedily(&self) -> Tree {
        let relations = 0..self.graph.relations.len();
        let mut parts: Vec<_> =
            relations.map(|relation| (self.joined(1 << relation), Tree::Relation(relation))).collect();
        while parts.len() > 1 {
            let pairs = (0..parts.len()).flat_map(|b| (0..b).map(move |a| (a, b)));
            let joins = pairs.filter_map(|(a, b)| {
                let result = self.joined(parts[a].0.set | parts[b].0.set);
                Some((self.cost(&parts[a].0, &parts[b].0, result.rows)?, a, b, result))
            });
            let ((_, is_swapped), a, b, result) = joins
                .min_by(|x, y| x.0.0.total_cmp(&y.0.0))
                .expect("the written order shows that one join is possible");
            let mut sides = [parts[a].1.clone(), parts.remove(b).1];
            sides.rotate_left(usize::from(is_swapped));
            parts[a] = (result, Tree::Join(Box::new(sides)));
        }
        parts.remove(0).1
    }
}

fn tree_of(set: Set, best: &[Option<(f64, Set)>]) -> Tree {
    match best[set as usize].expect("the written order shows that the set can be joined") {
        (_, left) if left == set => Tree::Relation(set.ilog2() as usize),
        (_, left) => Tree::Join(Box::new([tree_of(left, best), tree_of(set & !left, best)])),
    }
}
