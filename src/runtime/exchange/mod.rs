//! The only way in which rows pass from one stage to the next: tasks cut them into blocks, which are sorted into buckets.

mod by_hash;
mod by_partitioner;
mod by_range;
mod collect;
mod materialized;
mod parts;

pub use by_hash::{HashPartitioner, HashShuffle, partition_by_hash};
pub use by_partitioner::{ByHash, Partitioner, exchange_by};
pub use by_range::{EqualKeys, Ranges};
pub use collect::{collect, collect_in_memory, materialize, rows_in};
pub use materialized::{MaterializedRows, split_into_buckets};
pub use parts::{BucketKeys, SubPartition};

use super::SpillableBatch;

/// Rows on their way to a bucket.
#[derive(Clone)]
pub struct ShuffleBlock {
    pub bucket: usize,
    /// The morsel that the rows came from, by which a reader restores their order.
    pub morsel: usize,
    pub rows: SpillableBatch,
}

impl From<ShuffleBlock> for SpillableBatch {
    fn from(block: ShuffleBlock) -> Self {
        block.rows
    }
}
