//! Tells every rank how many rows each morsel has, without moving any.

use super::{Parcel, broadcast};
use crate::data::Chunk;
use crate::error::Result;
use crate::runtime::Job;

/// The morsels of a stream that has been collected, as all ranks hold them.
pub struct Census {
    /// The rows before each morsel, and then those of the whole stream.
    starts: Vec<usize>,
    owners: Vec<usize>,
}

impl Census {
    pub fn take(job: &Job, parcels: &[Parcel], morsels: usize) -> Result<Self> {
        let rank = job.transport().rank();
        let sizes = parcels.iter().map(|parcel| Parcel {
            bucket: rank,
            morsel: parcel.morsel,
            rows: Chunk::new(Vec::new(), parcel.rows.len()).into(),
        });
        let (mut starts, mut owners) = (vec![0; morsels + 1], vec![0; morsels]);
        for size in broadcast(job, sizes.collect())? {
            starts[size.morsel + 1] += size.rows.len();
            owners[size.morsel] = size.bucket;
        }
        (0..morsels).for_each(|morsel| starts[morsel + 1] += starts[morsel]);
        Ok(Self { starts, owners })
    }

    pub fn total(&self) -> usize {
        self.starts[self.owners.len()]
    }

    pub fn rows_in(&self, morsels: std::ops::Range<usize>) -> usize {
        self.starts[morsels.end] - self.starts[morsels.start]
    }

    /// The rank that holds a morsel's rows, if it has any.
    pub fn owner(&self, morsel: usize) -> usize {
        self.owners[morsel]
    }

    /// Each of this rank's parcels, which are in order, with the position of its first row in the whole stream.
    pub fn positioned(&self, parcels: Vec<Parcel>) -> Vec<(usize, Parcel)> {
        let mut next = self.starts.clone();
        let with_position = |parcel: Parcel| {
            next[parcel.morsel] += parcel.rows.len();
            (next[parcel.morsel] - parcel.rows.len(), parcel)
        };
        parcels.into_iter().map(with_position).collect()
    }
}
