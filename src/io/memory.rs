//! Tables that need no file: a collection that the program handed over, and a sequence of numbers.

use std::sync::Arc;

use super::{OpenTable, Table};
use crate::data::{Chunk, PoolVec};
use crate::error::Result;
use crate::operators::FromFn;
use crate::runtime::exchange::MaterializedRows;
use crate::runtime::{Job, Source};

#[derive(Clone)]
pub struct MemoryTable(pub Arc<[Chunk]>);

impl Table for MemoryTable {
    fn is_in_memory(&self) -> bool {
        true
    }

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

    fn can_be_sampled(&self) -> bool {
        true
    }

    fn scan(self: Arc<Self>, leaves: &[usize], job: &Job) -> Result<Arc<dyn Source>> {
        let rows = job.sizes().morsel_rows_among(self.estimated_rows());
        Ok(Arc::new(MaterializedRows::from_chunks(self.0.iter().map(|chunk| chunk.project(leaves)), rows).reread()))
    }
}

/// The numbers from `first` to `last`, both included.
#[derive(Clone)]
pub struct SequenceTable {
    pub first: i64,
    pub last: i64,
    pub partitions: usize,
}

impl SequenceTable {
    fn len(&self) -> i128 {
        (i128::from(self.last) - i128::from(self.first) + 1).max(0)
    }
}

impl Table for SequenceTable {
    fn describe(&self) -> String {
        format!("sequence {}..={}", self.first, self.last)
    }

    fn open(&self, _: &Job) -> Result<Arc<dyn OpenTable>> {
        Ok(Arc::new(self.clone()))
    }
}

impl OpenTable for SequenceTable {
    fn estimated_rows(&self) -> u64 {
        self.len().try_into().unwrap_or(u64::MAX)
    }

    fn can_be_sampled(&self) -> bool {
        true
    }

    fn scan(self: Arc<Self>, leaves: &[usize], job: &Job) -> Result<Arc<dyn Source>> {
        /// Whoever holds a stream keeps something for each morsel.
        const MOST_MORSELS: u64 = 1 << 16;
        let (rows, batch_rows, leaves) = (self.estimated_rows(), job.sizes().batch_rows, leaves.to_vec());
        let morsels = rows.div_ceil(job.sizes().morsel_rows_among(rows) as u64).clamp(1, MOST_MORSELS) as usize;
        let morsels = morsels.next_multiple_of(self.partitions);
        let start = move |morsel: usize| i128::from(self.first) + self.len() * morsel as i128 / morsels as i128;
        Ok(FromFn::source(morsels, move |morsel, output| {
            let end = start(morsel + 1);
            (start(morsel)..end).step_by(batch_rows).try_for_each(|first| {
                let len = (end - first).min(batch_rows as i128) as usize;
                let numbers = PoolVec::from_exact((0..len).map(|row| first as i64 + row as i64));
                output(Chunk::from_arrays([numbers.into_array(None)], len).project(&leaves))
            })
        }))
    }
}
