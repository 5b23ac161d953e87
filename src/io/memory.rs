//! A collection that the program handed over, as a table.

use std::sync::Arc;

use super::{OpenTable, Table};
use crate::data::Chunk;
use crate::error::Result;
use crate::operators::Stored;
use crate::runtime::{Job, Source};

#[derive(Clone)]
pub struct MemoryTable(pub Arc<[Chunk]>);

impl Table for MemoryTable {
    fn describe(&self) -> String {
        "collection".to_owned()
    }

    fn open(&self, _: &Job) -> Result<Arc<dyn OpenTable>> {
        Ok(Arc::new(self.clone()))
    }
}

impl OpenTable for MemoryTable {
    fn estimated_rows(&self) -> u64 {
        self.0.iter().map(|chunk| chunk.len() as u64).sum()
    }

    fn scan(self: Arc<Self>, leaves: &[usize], job: &Job) -> Result<Arc<dyn Source>> {
        Ok(Arc::new(Stored::from_chunks(self.0.iter().map(|chunk| chunk.project(leaves)), job.sizes().morsel_rows)))
    }
}
