//! Cuts a bucket that is too large for one task's memory into parts that fit, by a fresh hash of the same keys.
//!
//! No hash parts the rows of one key. So each cut also sets aside the key that seems most common, and the part that
//! holds nothing else is handed over whatever its size.

use super::split_into_buckets;
use crate::data::{Field, PoolVec};
use crate::error::Result;
use crate::kernels::hash::{hash_chunk, mix};
use crate::kernels::sort::{NormalizedKeys, SortColumn, Splitters};
use crate::runtime::{Job, Pushed, SpillableBatches};

const MOST_PARTS: usize = 64;

/// The keys that the inputs of a bucket were exchanged by.
pub struct BucketKeys {
    order: Vec<SortColumn>,
    /// Where each input has them.
    columns: Vec<Vec<usize>>,
    /// How many of the first inputs a task holds whole. The others stream by.
    held: usize,
}

/// All the rows of some keys from each input, in the order in which they came.
pub struct SubPartition {
    pub inputs: Vec<SpillableBatches>,
    /// Whether it is too large to load. All its rows then have one key.
    pub is_oversized: bool,
}

impl BucketKeys {
    pub fn new(fields: impl IntoIterator<Item = Field>, columns: Vec<Vec<usize>>, held: usize) -> Self {
        let key = |(column, field)| SortColumn::ascending(column, Field { nullable: true, ..field });
        Self { order: fields.into_iter().enumerate().map(key).collect(), columns, held }
    }

    /// A bucket that fits is its own only part.
    pub fn in_parts(
        &self,
        job: &Job,
        inputs: Vec<SpillableBatches>,
        finish: &mut dyn FnMut(SubPartition) -> Pushed,
    ) -> Pushed {
        self.visit(job, inputs, self.order.is_empty(), 1, finish)
    }

    fn visit(
        &self,
        job: &Job,
        inputs: Vec<SpillableBatches>,
        is_one_key: bool,
        depth: u64,
        finish: &mut dyn FnMut(SubPartition) -> Pushed,
    ) -> Pushed {
        let (weight, most) =
            (inputs[..self.held].iter().map(SpillableBatches::weight).sum::<usize>(), job.sizes().task_bytes);
        if weight <= most || is_one_key {
            job.check_stop()?;
            job.make_room(2 * weight.min(most))?;
            return finish(SubPartition { inputs, is_oversized: weight > most });
        }
        let parts = self.cut(job, inputs, (2 * weight / most).min(MOST_PARTS), depth)?;
        let mut parts =
            parts.into_iter().enumerate().filter(|(_, inputs)| !inputs.iter().all(SpillableBatches::is_empty));
        parts
            .try_for_each(|(part, inputs)| crate::stack::grow(|| self.visit(job, inputs, part == 0, depth + 1, finish)))
    }

    /// The common key's part, and then `count` others.
    fn cut(
        &self,
        job: &Job,
        inputs: Vec<SpillableBatches>,
        count: usize,
        depth: u64,
    ) -> Result<Vec<Vec<SpillableBatches>>> {
        let common = self.common_key(&inputs)?;
        let mut parts = vec![vec![SpillableBatches::default(); inputs.len()]; count + 1];
        for (side, batches) in inputs.into_iter().enumerate() {
            for run in batches.into_runs(job.sizes().task_bytes / 2) {
                job.check_stop()?;
                let (chunks, mut part_of_row) = (run.load()?, PoolVec::new());
                for keys in chunks.iter().map(|chunk| chunk.project(&self.columns[side])) {
                    let standings = common.standings(&NormalizedKeys::new(&keys, &self.order));
                    part_of_row.extend(hash_chunk(&keys).iter().zip(&*standings).map(|(&hash, &[less, not_more])| {
                        let fresh = mix(hash ^ mix(depth)) >> 32;
                        if less < not_more { 0 } else { 1 + ((fresh * count as u64) >> 32) as u8 }
                    }));
                }
                for block in split_into_buckets(job, 0, &chunks, &part_of_row, count + 1)? {
                    parts[block.bucket][side].0.push(block.rows);
                }
            }
        }
        Ok(parts)
    }

    /// A key that has more than half the rows of the largest chunk has their median hash.
    fn common_key(&self, inputs: &[SpillableBatches]) -> Result<Splitters> {
        let held = inputs[..self.held].iter().zip(&self.columns);
        let chunks = held.flat_map(|(batches, columns)| batches.0.iter().map(move |batch| (batch, columns)));
        let (largest, columns) = chunks.max_by_key(|(batch, _)| batch.len()).expect("only rows have weight");
        let keys = largest.load()?.project(columns);
        let (hashes, mut rows) = (hash_chunk(&keys), Vec::from_iter(0..keys.len()));
        let (_, &mut median, _) = rows.select_nth_unstable_by_key(keys.len() / 2, |&row| hashes[row]);
        Ok(Splitters::new(NormalizedKeys::new(&keys.slice(median, 1), &self.order)))
    }
}
