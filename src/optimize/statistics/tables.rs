//! What a job has estimated of the tables that it scans. One that cannot be opened is passed over, and lowering reports it.

use std::sync::Arc;

use hashbrown::HashMap;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::sample::{Reach, Sample};
use crate::data::Field;
use crate::expr::Expr;
use crate::io::{Catalog, Table};

/// A range of integers with this many rows for each of its values is taken to be full.
const ROWS_PER_VALUE_OF_A_FULL_RANGE: f64 = 8.0;

pub(super) struct Tables<'a> {
    pub catalog: &'a Catalog<'a>,
    /// By table and leaf.
    distinct: HashMap<(usize, usize), Option<f64>>,
    ranges: HashMap<(usize, usize), Option<[i128; 2]>>,
    /// By table, the leaves that some conjuncts read, and those conjuncts over just them.
    kept: HashMap<(usize, Vec<usize>, Vec<Expr>), Option<f64>>,
    observed: usize,
}

pub fn values_in([least, greatest]: [i128; 2]) -> f64 {
    (greatest - least + 1) as f64
}

impl<'a> Tables<'a> {
    pub fn new(catalog: &'a Catalog) -> Self {
        Self { catalog, distinct: HashMap::new(), ranges: HashMap::new(), kept: HashMap::new(), observed: 0 }
    }

    /// An estimate, which the workers of a cluster take from its driver. They ask for the same ones in the same order.
    pub fn observe<T: Default + Serialize + DeserializeOwned>(&mut self, estimate: impl FnOnce(&mut Self) -> T) -> T {
        self.observed += 1;
        let (job, number) = (self.catalog.job, self.observed);
        job.as_on_driver(|| format!("estimate {number}"), || Ok(estimate(self))).unwrap_or_default()
    }

    pub fn rows(&self, table: &Arc<dyn Table>) -> f64 {
        self.catalog.open(table).map_or(0.0, |table| table.estimated_rows() as f64)
    }

    pub fn range(&mut self, table: &Arc<dyn Table>, leaf: usize) -> Option<[i128; 2]> {
        let find = || self.catalog.open(table).ok()?.value_range(leaf);
        *self.ranges.entry((Catalog::id_of(table), leaf)).or_insert_with(find)
    }

    pub fn distinct(&mut self, table: &Arc<dyn Table>, leaf: usize) -> Option<f64> {
        let (open, rows, range) = (self.catalog.open(table).ok()?, self.rows(table), self.range(table, leaf));
        *self.distinct.entry((Catalog::id_of(table), leaf)).or_insert_with(|| {
            let most = range.map_or(rows, |range| values_in(range).min(rows));
            if most * ROWS_PER_VALUE_OF_A_FULL_RANGE <= rows {
                return Some(most);
            }
            Sample::take(self.catalog.job, &open, &[leaf], &[], Reach::Near)
                .map(|sample| sample.distinct(rows).min(most))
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
        let open = self.catalog.open(table).ok()?;
        let entry =
            self.kept.entry((Catalog::id_of(table), read.iter().map(|&column| leaves[column]).collect(), conjuncts));
        *entry.or_insert_with_key(|(_, leaves, conjuncts)| Sample::kept(self.catalog.job, &open, leaves, conjuncts))
    }
}
