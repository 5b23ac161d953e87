//! Any number of rows in order, which can be measured and cut up without reading them.

use super::Kept;
use crate::data::Chunk;
use crate::error::Result;
use crate::runtime::{Output, Pushed};

/// What a hash table or a sort adds to each row.
const INDEX_BYTES: usize = 16;

#[derive(Clone, Default)]
pub struct Pile(pub Vec<Kept>);

impl Pile {
    pub fn len(&self) -> usize {
        self.0.iter().map(Kept::len).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().all(|kept| kept.len() == 0)
    }

    /// About what the rows take once they are loaded and indexed.
    pub fn weight(&self) -> usize {
        self.0.iter().map(weight_of).sum()
    }

    /// One chunk at a time, each let go of as it is loaded.
    pub fn into_chunks(self) -> impl Iterator<Item = Result<Chunk>> {
        self.0.into_iter().map(Kept::into_chunk)
    }

    /// All at once.
    pub fn load(self) -> Result<Vec<Chunk>> {
        self.into_chunks().collect()
    }

    pub fn push_to(self, output: Output) -> Pushed {
        self.into_chunks().try_for_each(|chunk| output(chunk?))
    }

    /// Consecutive runs of at most this weight, or of one chunk. There is always at least one.
    pub fn into_blocks(self, weight: usize) -> Vec<Self> {
        let (mut blocks, mut block, mut filled) = (Vec::new(), Self::default(), 0);
        for kept in self.0 {
            if filled > 0 && filled + weight_of(&kept) > weight {
                blocks.push(std::mem::take(&mut block));
                filled = 0;
            }
            filled += weight_of(&kept);
            block.0.push(kept);
        }
        blocks.push(block);
        blocks
    }
}

impl<K: Into<Kept>> FromIterator<K> for Pile {
    fn from_iter<I: IntoIterator<Item = K>>(rows: I) -> Self {
        Self(rows.into_iter().map(Into::into).collect())
    }
}

fn weight_of(kept: &Kept) -> usize {
    kept.bytes() + INDEX_BYTES * kept.len()
}
