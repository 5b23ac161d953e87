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
pub(super) mod wire;

pub use by_hash::{HashPartitioner, partition_by_hash};
pub use by_partitioner::{ByHash, Partitioner, exchange_by};
pub use by_range::{EqualKeys, Ranges};
pub use census::Census;
pub use collect::{collect, collect_everywhere, rows_in};
pub use in_process::InProcessRank;
pub use parts::{BucketKeys, Part};
pub use routes::{Buckets, broadcast, gather, owner, split_into_buckets};

use super::{Job, Kept, Signal};
use crate::data::Chunk;
use crate::error::{Error, ErrorKind, Result};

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

    /// Starts a job. The signal, if there is one, stops it once another rank has doomed it.
    fn begin(&self) -> Result<Option<Signal>> {
        Ok(None)
    }

    /// Sends `outgoing[rank]` to each rank, and returns what was sent here, by sender and then in the order given.
    fn exchange(&self, job: &Job, outgoing: Vec<Vec<Parcel>>) -> Result<Vec<Parcel>>;

    /// An exchange in which every rank is sent the same.
    fn broadcast(&self, job: &Job, parcels: Vec<Parcel>) -> Result<Vec<Parcel>> {
        self.exchange(job, vec![parcels; self.peers()])
    }

    /// Every rank's value, by rank.
    fn all_gather(&self, value: u64) -> Result<Vec<u64>>;

    /// Ends a job. If it failed anywhere, every rank gets that error, from this call or the one that it is waiting in.
    fn conclude(&self, failure: Option<&Error>) -> Result<()>;

    /// The bytes of rows that this rank has sent over a network so far.
    fn sent_bytes(&self) -> u64 {
        0
    }
}

/// The error for a rank that does not do what the first one does.
pub fn astray(rank: usize) -> Error {
    Error::new(ErrorKind::Cluster, format!("rank {rank} runs another plan than rank 0"))
        .with_help("start one build everywhere, over the same files, and never let an action depend on the rank")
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

    fn exchange(&self, _: &Job, mut outgoing: Vec<Vec<Parcel>>) -> Result<Vec<Parcel>> {
        Ok(outgoing.swap_remove(0))
    }

    fn all_gather(&self, value: u64) -> Result<Vec<u64>> {
        Ok(vec![value])
    }

    fn conclude(&self, _failure: Option<&Error>) -> Result<()> {
        Ok(())
    }
}
