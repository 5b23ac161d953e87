//! Any number of rows in order, which can be measured and cut up without reading them.

use super::SpillableBatch;
use crate::data::Chunk;
use crate::error::Result;
use crate::kernels::combine::join_chunks;
use crate::kernels::size::is_mostly_overhead;
use crate::runtime::{Output, Pushed};

/// What a hash table or a sort adds to each row.
const INDEX_BYTES: usize = 16;

#[derive(Clone, Default)]
pub struct SpillableBatches(pub Vec<SpillableBatch>);

impl SpillableBatches {
    pub fn len(&self) -> usize {
        self.0.iter().map(SpillableBatch::len).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().all(|batch| batch.len() == 0)
    }

    /// About what the rows take once they are loaded and indexed.
    pub fn weight(&self) -> usize {
        self.0.iter().map(weight_of).sum()
    }

    /// One chunk at a time, each let go of as it is loaded.
    pub fn into_chunks(self) -> impl Iterator<Item = Result<Chunk>> {
        self.0.into_iter().map(SpillableBatch::into_chunk)
    }

    /// All at once. Thin slices of wide rows are joined on the way.
    pub fn load(self) -> Result<Vec<Chunk>> {
        const JOINED_AT_ONCE: usize = 16;
        let (mut chunks, mut thin) = (Vec::with_capacity(self.0.len()), 0);
        for batch in self.0 {
            let (bytes, chunk) = (batch.bytes(), batch.into_chunk()?);
            thin = if is_mostly_overhead(bytes, chunk.width()) { thin + 1 } else { 0 };
            chunks.push(chunk);
            if thin == JOINED_AT_ONCE {
                let slices = chunks.split_off(chunks.len() - std::mem::take(&mut thin));
                chunks.push(join_chunks(&slices)?);
            }
        }
        Ok(chunks)
    }

    pub fn push_to(self, output: Output) -> Pushed {
        self.into_chunks().try_for_each(|chunk| output(chunk?))
    }

    /// Consecutive runs of at most this weight, or of one chunk. There is always at least one.
    pub fn into_runs(self, weight: usize) -> Vec<Self> {
        let (mut blocks, mut block, mut filled) = (Vec::new(), Self::default(), 0);
        for batch in self.0 {
            if filled > 0 && filled + weight_of(&batch) > weight {
                blocks.push(std::mem::take(&mut block));
                filled = 0;
            }
            filled += weight_of(&batch);
            block.0.push(batch);
        }
        blocks.push(block);
        blocks
    }
}

impl<K: Into<SpillableBatch>> FromIterator<K> for SpillableBatches {
    fn from_iter<I: IntoIterator<Item = K>>(rows: I) -> Self {
        Self(rows.into_iter().map(Into::into).collect())
    }
}

fn weight_of(batch: &SpillableBatch) -> usize {
    batch.bytes() + INDEX_BYTES * batch.len()
}
