//! What a job has found out about the tables that it scans.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use super::sample::Sample;
use crate::data::Field;
use crate::error::Result;
use crate::expr::Expr;
use crate::io::{OpenTable, Table};
use crate::runtime::Job;

/// A range of integers with this many rows for each of its values is taken to be full.
const ROWS_PER_VALUE_OF_A_FULL_RANGE: f64 = 8.0;

pub(super) struct Tables<'a> {
    job: &'a Job,
    /// By address.
    known: HashMap<*const (), Known>,
}

struct Known {
    /// Keeps the address from being used again.
    table: Arc<dyn Table>,
    /// Estimates pass over a failure, which lowering reports.
    open: Result<Arc<dyn OpenTable>>,
    distinct: HashMap<usize, Option<f64>>,
    /// By the leaves that some conjuncts read, and those conjuncts over just them.
    kept: HashMap<(Vec<usize>, Vec<Expr>), Option<f64>>,
}

impl<'a> Tables<'a> {
    pub fn new(job: &'a Job) -> Self {
        Self { job, known: HashMap::new() }
    }

    pub fn open(&mut self, table: &Arc<dyn Table>) -> Result<Arc<dyn OpenTable>> {
        self.known(table).open.clone()
    }

    /// Side by side, since each may wait for a store. What a cancelled job leaves unopened is opened when it is asked for.
    pub fn open_all(&mut self, mut tables: Vec<&Arc<dyn Table>>) {
        let (job, mut seen) = (self.job, HashSet::new());
        tables.retain(|table| !self.known.contains_key(&address(table)) && seen.insert(address(table)));
        let opened = job.map(tables, |table| Ok(Known::new(table, job))).unwrap_or_default();
        self.known.extend(opened.into_iter().map(|known| (address(&known.table), known)));
    }

    pub fn rows(&mut self, table: &Arc<dyn Table>) -> f64 {
        self.open(table).map_or(0.0, |table| table.estimated_rows() as f64)
    }

    pub fn distinct(&mut self, table: &Arc<dyn Table>, leaf: usize) -> Option<f64> {
        let (job, rows) = (self.job, self.rows(table));
        let Known { open: Ok(table), distinct, .. } = self.known(table) else { return None };
        *distinct.entry(leaf).or_insert_with(|| {
            let most = table.value_range(leaf).map_or(rows, |range| range.min(rows));
            if most * ROWS_PER_VALUE_OF_A_FULL_RANGE <= rows {
                return Some(most);
            }
            Sample::take(job, table, &[leaf], &[]).map(|sample| sample.distinct(rows).min(most))
        })
    }

    /// The share of rows that meet `conjuncts`, which are over a scan of `leaves`. `None` if they cannot be tried.
    pub fn kept(
        &mut self,
        table: &Arc<dyn Table>,
        leaves: &[usize],
        fields: &[Field],
        conjuncts: &[Expr],
    ) -> Option<f64> {
        let read = Expr::columns_of(conjuncts);
        let in_sample = |column: usize| Expr::column(read.partition_point(|&own| own < column), &fields[column]);
        let conjuncts = conjuncts.iter().map(|conjunct| conjunct.substitute(&in_sample)).collect();
        let job = self.job;
        let Known { open: Ok(table), kept, .. } = self.known(table) else { return None };
        *kept
            .entry((read.iter().map(|&column| leaves[column]).collect(), conjuncts))
            .or_insert_with_key(|(leaves, conjuncts)| Sample::take(job, table, leaves, conjuncts)?.kept(conjuncts))
    }

    fn known(&mut self, table: &Arc<dyn Table>) -> &mut Known {
        self.known.entry(address(table)).or_insert_with(|| Known::new(table, self.job))
    }
}

impl Known {
    fn new(table: &Arc<dyn Table>, job: &Job) -> Self {
        Self { table: table.clone(), open: table.open(job), distinct: HashMap::new(), kept: HashMap::new() }
    }
}

fn address(table: &Arc<dyn Table>) -> *const () {
    Arc::as_ptr(table).cast()
}
