//! The tables of one job. Each is opened once, however often it is scanned, so that all scans see the same files.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use parking_lot::Mutex;

use super::{OpenTable, Table};
use crate::error::Result;
use crate::runtime::Job;

pub struct Catalog<'a> {
    pub job: &'a Job,
    tables: Mutex<HashMap<usize, Entry>>,
}

struct Entry {
    /// Keeps its address from being used again.
    _table: Arc<dyn Table>,
    open: Result<Arc<dyn OpenTable>>,
}

impl<'a> Catalog<'a> {
    pub fn new(job: &'a Job) -> Self {
        Self { job, tables: Mutex::default() }
    }

    /// Tells apart the tables that have been opened.
    pub fn id_of(table: &Arc<dyn Table>) -> usize {
        Arc::as_ptr(table).cast::<()>().addr()
    }

    pub fn open(&self, table: &Arc<dyn Table>) -> Result<Arc<dyn OpenTable>> {
        self.tables.lock().entry(Self::id_of(table)).or_insert_with(|| self.entry(table)).open.clone()
    }

    /// Side by side, since each may wait for a store. What a cancelled job leaves unopened is opened when it is asked for.
    pub fn open_all(&self, mut tables: Vec<&Arc<dyn Table>>) {
        let (mut known, mut seen) = (self.tables.lock(), HashSet::new());
        tables.retain(|table| !known.contains_key(&Self::id_of(table)) && seen.insert(Self::id_of(table)));
        known.extend(self.job.map(tables, |table| Ok((Self::id_of(table), self.entry(table)))).unwrap_or_default());
    }

    fn entry(&self, table: &Arc<dyn Table>) -> Entry {
        Entry { _table: table.clone(), open: table.open(self.job) }
    }
}
