//! Estimates of sizes, worked out only when a choice needs them.
//!
//! Filters are taken to be independent of each other and of keys, and of two keys that are joined, the one with fewer
//! values is taken to have no value that the other lacks.

mod key_ranges;
mod sample;
mod tables;

use std::sync::Arc;

use hashbrown::HashMap;
use tables::Tables;

use crate::data::{ColumnType, Field};
use crate::expr::Expr;
use crate::io::{Catalog, OpenTable, Table};
use crate::operators::join::JoinKind;
use crate::plan::{JoinOp, LoopId, Node, Op, Plan, Query, SharedSet};

/// The share of rows that a condition is taken to keep where it cannot be tried.
const GUESSED_SHARE: f64 = 0.3;
/// Keeps products of estimates finite.
const MOST_ROWS: f64 = 1e24;

pub(crate) struct Statistics<'a> {
    tables: Tables<'a>,
    shared: Vec<SharedSet>,
    /// The first state of each loop.
    loops: HashMap<LoopId, Plan>,
    /// The plan is kept so that its address is not used again.
    known: HashMap<Question, (Plan, Option<f64>)>,
}

/// A node's rows, or the distinct values of one of its columns.
type Question = (*const Node, Option<usize>);

/// How many values the keys of a join range over. A pair of rows matches once in that many times.
pub(super) struct KeyDomain {
    pub values: f64,
    pub if_independent: f64,
}

impl<'a> Statistics<'a> {
    pub fn new(catalog: &'a Catalog) -> Self {
        Self { tables: Tables::new(catalog), shared: Vec::new(), loops: HashMap::new(), known: HashMap::new() }
    }

    /// Takes note of the sets that the plans of `query` reuse, and of the tables that they scan.
    pub fn follow(&mut self, query: &Query) {
        self.tables.catalog.open_all(query.tables());
        self.shared.clone_from(&query.shared);
    }

    pub fn enter_loop(&mut self, id: LoopId, first_state: &Plan) {
        self.loops.insert(id, first_state.clone());
    }

    pub fn rows(&mut self, plan: &Plan) -> f64 {
        self.remembered(plan, None, |statistics| Some(statistics.estimate_rows(plan))).unwrap_or(1.0)
    }

    pub(super) fn exact_rows(&mut self, table: &Arc<dyn Table>) -> Option<u64> {
        self.tables.observe(|tables| tables.catalog.open(table).ok()?.exact_rows())
    }

    pub(super) fn exact_range(&mut self, table: &Arc<dyn Table>, leaf: usize) -> Option<[i128; 2]> {
        self.tables.observe(|tables| tables.catalog.open(table).ok()?.exact_range(leaf))
    }

    /// Whether a table can give so many scattered rows for much less than all of them. Each costs a page of every column.
    pub(super) fn fetching_pays(&mut self, table: &Arc<dyn Table>, rows: usize) -> bool {
        let (catalog, page_rows) = (self.tables.catalog, self.tables.catalog.job.sizes().batch_rows);
        let pays =
            |open: Arc<dyn OpenTable>| open.has_positions() && open.estimated_rows() >= (rows * page_rows) as u64;
        self.tables.observe(|_| catalog.open(table).is_ok_and(pays))
    }

    /// Whether it is better to hold a scan's rows than to make it again.
    pub(super) fn holding_pays(&mut self, table: &Arc<dyn Table>, fields: &[Field]) -> bool {
        const USUAL_STRING_BYTES: usize = 48;
        let bytes = |field: &Field| if field.ty == ColumnType::String { USUAL_STRING_BYTES } else { field.ty.width() };
        let (catalog, row_bytes) = (self.tables.catalog, fields.iter().map(bytes).sum::<usize>() as u64);
        let room = catalog.job.memory().limit() as u64 / 8;
        let pays =
            |open: Arc<dyn OpenTable>| !open.can_skip() && open.estimated_rows().saturating_mul(row_bytes) <= room;
        table.is_parsed() && self.tables.observe(|_| catalog.open(table).is_ok_and(pays))
    }

    /// The values that each of some equal keys ranges over. One that nothing is known of refers to the smallest.
    pub(super) fn key_values(&mut self, keys: &[(&Plan, &Expr)]) -> Vec<f64> {
        let crowding = keys.iter().zip(self.crowding(keys));
        let known: Vec<_> =
            crowding.map(|((plan, key), factor)| Some((self.distinct(plan, key)? / factor).max(1.0))).collect();
        let most =
            keys.iter().zip(&known).map(|((plan, _), known)| known.unwrap_or_else(|| self.unfiltered_rows(plan)));
        let fewest = most.fold(MOST_ROWS, f64::min);
        known.into_iter().map(|known| known.unwrap_or(fewest)).collect()
    }

    /// The number of groups that `keys` form.
    pub(super) fn groups(&mut self, plan: &Plan, keys: &[Expr]) -> f64 {
        if keys.is_empty() {
            return 1.0;
        }
        let (rows, possible) =
            (self.rows(plan), keys.iter().map(|key| self.distinct(plan, key)).product::<Option<f64>>());
        possible.map_or(rows * GUESSED_SHARE, |possible| sample::distinct_among(rows, possible.min(MOST_ROWS)))
    }

    /// The share of the rows of `input` that meet `conjunct`.
    pub(super) fn kept(&mut self, input: &Plan, conjunct: &Expr) -> f64 {
        self.kept_by_all(input, std::slice::from_ref(conjunct))
    }

    pub(super) fn key_domain(&mut self, inputs: [&Plan; 2], keys: [&[Expr]; 2]) -> KeyDomain {
        let pairs = keys[0].iter().zip(keys[1]);
        let each: Vec<_> = pairs
            .map(|(a, b)| self.key_values(&[(inputs[0], a), (inputs[1], b)]).into_iter().fold(1.0, f64::max))
            .collect();
        let if_independent = each.iter().product::<f64>().min(MOST_ROWS);
        // Several keys most often make up the key of the smaller table.
        let smaller = self.unfiltered_rows(inputs[0]).min(self.unfiltered_rows(inputs[1]));
        KeyDomain { values: if_independent.min(each.into_iter().fold(smaller, f64::max)), if_independent }
    }

    /// The rows of the largest set that the nearest filters and joins have narrowed down to `plan`.
    fn unfiltered_rows(&mut self, plan: &Plan) -> f64 {
        const SEARCHED_NODES: usize = 32;
        let (mut unvisited, mut most, mut visited) = (vec![plan], 1.0, 0);
        while let Some(plan) = unvisited.pop() {
            visited += 1;
            match &plan.op {
                Op::Filter(_) | Op::Project(_) if visited < SEARCHED_NODES => unvisited.push(&plan.inputs[0]),
                Op::Join(join) if visited < SEARCHED_NODES => {
                    unvisited.extend(&plan.inputs[..1 + usize::from(join.kind.yields_pairs())]);
                }
                _ => most = self.rows(plan).max(most),
            }
        }
        most
    }

    /// The values that `expr` ranges over, of which filters on other columns may have left fewer.
    fn distinct(&mut self, plan: &Plan, expr: &Expr) -> Option<f64> {
        if *expr.ty() == ColumnType::Bool {
            return Some(2.0);
        }
        let mut of_column = |column| self.remembered(plan, Some(column), |it| it.estimate_distinct(plan, column));
        Some(expr.columns().into_iter().map(&mut of_column).product::<Option<f64>>()?.min(MOST_ROWS))
    }

    fn remembered(
        &mut self,
        plan: &Plan,
        column: Option<usize>,
        estimate: impl FnOnce(&mut Self) -> Option<f64>,
    ) -> Option<f64> {
        if let Some((_, known)) = self.known.get(&(plan.address(), column)) {
            return *known;
        }
        let value = crate::stack::grow(|| estimate(self)).map(|value| value.clamp(1.0, MOST_ROWS));
        self.known.insert((plan.address(), column), (plan.clone(), value));
        value
    }

    fn estimate_rows(&mut self, plan: &Plan) -> f64 {
        let inputs = &plan.inputs[..];
        let mut total = |inputs: &[Plan]| inputs.iter().map(|input| self.rows(input)).sum::<f64>();
        match &plan.op {
            Op::Scan { table, .. } => self.tables.observe(|tables| tables.rows(table)),
            Op::Reuse { set, .. } => self.rows(&self.shared[*set].plan.clone()),
            Op::Filter(conjuncts) => total(inputs) * self.kept_by_all(&inputs[0], conjuncts),
            Op::First(limit) | Op::TopK { limit, .. } => total(inputs).min(*limit as f64),
            Op::Aggregate { keys, .. } | Op::Reduce { keys, .. } => self.groups(&inputs[0], keys),
            Op::FirstPerGroup { grouping, limit } => {
                total(inputs).min(*limit as f64 * self.groups(&inputs[0], &grouping.keys))
            }
            Op::Join(join) => self.rows_of_join(join, [&inputs[0], &inputs[1]]),
            Op::Closure(closure) => total(&inputs[..closure.given.len()]),
            Op::Iterate(op) => self.rows(&inputs[if op.solution_keys.is_some() { 2 } else { 0 }]),
            Op::LoopState(id) => self.loops.get(id).cloned().map_or(1.0, |first| self.rows(&first)),
            Op::Cache { rows, .. } => rows.map_or_else(|| total(inputs), |rows| rows as f64),
            Op::Repeat(mean) => total(inputs) * mean,
            Op::CountPerPartition => plan.partitions as f64,
            _ => total(inputs),
        }
    }

    fn rows_of_join(&mut self, join: &JoinOp, inputs: [&Plan; 2]) -> f64 {
        let [left, right] = inputs.map(|input| self.rows(input));
        let domain = self.key_domain(inputs, [&join.keys[0], &join.keys[1]]).values;
        let pairs = left * right / domain * if join.condition.is_empty() { 1.0 } else { GUESSED_SHARE };
        match join.kind {
            _ if join.as_of.is_some() => left,
            JoinKind::Inner => pairs,
            JoinKind::LeftOuter => pairs.max(left),
            JoinKind::RightOuter => pairs.max(right),
            JoinKind::FullOuter => pairs.max(left).max(right),
            JoinKind::Semi => pairs.min(left),
            JoinKind::Anti => (left - pairs).max(left * GUESSED_SHARE),
        }
    }

    fn kept_by_all(&mut self, input: &Plan, conjuncts: &[Expr]) -> f64 {
        let (open, closed): (Vec<_>, Vec<_>) = conjuncts.iter().cloned().partition(|each| !each.calls_closure());
        let scan = if let Op::Filter(_) = input.op { &input.inputs[0] } else { input };
        let tried = match &scan.op {
            Op::Scan { table, leaves } if !open.is_empty() => {
                self.tables.observe(|tables| tables.kept(table, leaves, &scan.fields, &open))
            }
            _ => None,
        };
        let guessed = if tried.is_some() { closed.len() } else { conjuncts.len() };
        // Conjuncts are seldom independent, so each further one counts for less.
        tried.unwrap_or(1.0) * GUESSED_SHARE.powf((guessed as f64).sqrt())
    }

    fn estimate_distinct(&mut self, plan: &Plan, column: usize) -> Option<f64> {
        let inputs = &plan.inputs;
        let mut passed_on = |input: usize, column: usize| self.distinct(&inputs[input], &inputs[input].column(column));
        match &plan.op {
            Op::Scan { table, leaves } => self.tables.observe(|tables| tables.distinct(table, leaves[column])),
            Op::Reuse { set, columns, .. } => {
                let set = self.shared[*set].clone();
                self.distinct(&set.plan, &set.plan.column(set.position(columns[column])))
            }
            Op::Project(exprs) => self.distinct(&inputs[0], &exprs[column]),
            Op::Aggregate { keys, .. } if column < keys.len() => self.distinct(&inputs[0], &keys[column]),
            Op::Filter(conjuncts) => {
                let own: Vec<_> =
                    conjuncts.iter().filter(|each| each.reads_within(column..column + 1)).cloned().collect();
                Some(passed_on(0, column)? * self.kept_by_all(&inputs[0], &own))
            }
            Op::Join(_) => match column.checked_sub(inputs[0].width()) {
                None => passed_on(0, column),
                Some(column) => passed_on(1, column),
            },
            Op::Window { .. } if column < inputs[0].width() => passed_on(0, column),
            Op::Union
            | Op::Sort { .. }
            | Op::Partition(_)
            | Op::First(_)
            | Op::TopK { .. }
            | Op::FirstPerGroup { .. } => {
                (0..inputs.len()).try_fold(1.0, |most, input| Some(passed_on(input, column)?.max(most)))
            }
            _ => None,
        }
    }
}
