//! The only way in which rows or facts pass between ranks.
//!
//! Every rank runs the same program and so makes the same calls here in the same order. Anything that shapes the rest
//! of a job, such as a number of buckets or the bounds of a range, is decided from what all ranks gathered.

mod by_hash;
mod by_partitioner;
mod by_range;
mod census;
mod collect;
mod in_process;
mod parts;
mod routes;
mod wire;

pub use by_hash::{HashPartitioner, partition_by_hash};
pub use by_partitioner::{ByHash, Partitioner, exchange_by};
pub use by_range::{EqualKeys, Ranges};
pub use census::Census;
pub use collect::{collect, collect_everywhere, rows_in};
pub use in_process::InProcessRank;
pub use parts::{BucketKeys, Part};
pub use routes::{Buckets, broadcast, gather, owner, split_into_buckets};

use super::Kept;
use crate::data::Chunk;
use crate::error::{Error, Result};

/// Rows on their way to a bucket.
#[derive(Clone)]
pub struct Parcel {
    pub bucket: usize,
    /// The morsel that the rows came from, by which a receiver restores their order.
    pub morsel: usize,
    pub rows: Kept,
}

/// For rows whose bucket and order do not matter.
impl From<Chunk> for Parcel {
    fn from(chunk: Chunk) -> Self {
        Self { bucket: 0, morsel: 0, rows: chunk.into() }
    }
}

impl From<Parcel> for Kept {
    fn from(parcel: Parcel) -> Self {
        parcel.rows
    }
}

/// Connects the ranks of a job. Each call returns once every rank has made it.
pub trait Transport: Send + Sync {
    fn rank(&self) -> usize;

    /// The number of ranks, this one included.
    fn peers(&self) -> usize;

    /// Sends `outgoing[rank]` to each rank, and returns what was sent here, by sender and then in the order given.
    fn exchange(&self, outgoing: Vec<Vec<Parcel>>) -> Result<Vec<Parcel>>;

    /// Every rank's value, by rank.
    fn all_gather(&self, value: u64) -> Result<Vec<u64>>;

    /// Ends a job. If it failed anywhere, every rank gets that error, from this call or the one that it is waiting in.
    fn conclude(&self, failure: Option<&Error>) -> Result<()>;
}

/// The transport of a job on one machine, which hands chunks over as they are.
pub struct Alone;

impl Transport for Alone {
    fn rank(&self) -> usize {
        0
    }

    fn peers(&self) -> usize {
        1
    }

    fn exchange(&self, mut outgoing: Vec<Vec<Parcel>>) -> Result<Vec<Parcel>> {
        Ok(outgoing.swap_remove(0))
    }

    fn all_gather(&self, value: u64) -> Result<Vec<u64>> {
        Ok(vec![value])
    }

    fn conclude(&self, _failure: Option<&Error>) -> Result<()> {
        Ok(())
    }
}
