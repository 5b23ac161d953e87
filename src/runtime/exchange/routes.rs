//! Where parcels go: to the owner of their bucket, to the first rank, or to all.

use parking_lot::Mutex;

use super::Parcel;
use crate::data::Chunk;
use crate::error::Result;
use crate::kernels::combine::{Places, scatter_chunks};
use crate::runtime::{Job, Pile};

/// The rows that an exchange brought to this rank. The buckets of other ranks are empty.
///
/// A bucket is the unit of everything that follows: one task takes it, works on it in cache, and frees it.
pub struct Buckets(Vec<Mutex<Pile>>);

impl Buckets {
    /// Sends each parcel to the rank that owns its bucket.
    pub fn exchange(job: &Job, parcels: Vec<Parcel>, count: usize) -> Result<Self> {
        let mut outgoing = vec![Vec::new(); job.transport().peers()];
        parcels.into_iter().for_each(|parcel| outgoing[owner(job, parcel.bucket, count)].push(parcel));
        let mut buckets: Vec<Mutex<Pile>> = (0..count).map(|_| Mutex::default()).collect();
        send(job, outgoing)?.into_iter().for_each(|parcel| buckets[parcel.bucket].get_mut().0.push(parcel.rows));
        Ok(Self(buckets))
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// A bucket's rows, in the order of the morsels that they came from.
    pub fn take(&self, bucket: usize) -> Pile {
        std::mem::take(&mut self.0[bucket].lock())
    }

    /// The same rows, left in place.
    pub fn peek(&self, bucket: usize) -> Pile {
        self.0[bucket].lock().clone()
    }
}

/// The rank that owns one of `count` buckets or morsels. The first rank owns the first.
pub fn owner(job: &Job, index: usize, count: usize) -> usize {
    index * job.transport().peers() / count
}

/// Gives every rank the parcels of all, in order.
pub fn broadcast(job: &Job, parcels: Vec<Parcel>) -> Result<Vec<Parcel>> {
    job.transport().broadcast(job, parcels).map(in_order)
}

/// Gives the first rank the parcels of all, in order.
pub fn gather(job: &Job, parcels: Vec<Parcel>) -> Result<Vec<Parcel>> {
    let mut outgoing = vec![Vec::new(); job.transport().peers()];
    outgoing[0] = parcels;
    send(job, outgoing)
}

fn send(job: &Job, outgoing: Vec<Vec<Parcel>>) -> Result<Vec<Parcel>> {
    job.transport().exchange(job, outgoing).map(in_order)
}

fn in_order(mut received: Vec<Parcel>) -> Vec<Parcel> {
    received.sort_by_key(|parcel| parcel.morsel);
    received
}

/// Cuts the rows of `chunks` into a parcel per bucket. They are copied once, or not at all if the buckets ascend.
pub fn split_into_buckets<B: Copy + Ord + Into<u32>>(
    job: &Job,
    morsel: usize,
    chunks: &[Chunk],
    bucket_of_row: &[B],
    buckets: usize,
) -> Result<Vec<Parcel>> {
    let mut parcels = Vec::new();
    if bucket_of_row.is_sorted() {
        let mut rest = bucket_of_row;
        for chunk in chunks {
            let mut offset = 0;
            while offset < chunk.len() {
                let len = rest[..chunk.len() - offset].partition_point(|&bucket| bucket == rest[0]);
                parcels.push(Parcel { bucket: rest[0].into() as usize, morsel, rows: chunk.slice(offset, len).into() });
                (offset, rest) = (offset + len, &rest[len..]);
            }
        }
    } else {
        let places = Places::new(bucket_of_row, buckets);
        let scattered = scatter_chunks(chunks, &places)?;
        for (bucket, rows) in places.ranges().enumerate().filter(|(_, rows)| !rows.is_empty()) {
            parcels.push(Parcel { bucket, morsel, rows: scattered.slice(rows.start, rows.len()).into() });
        }
    }
    job.keep_together(parcels.iter().map(|parcel| &parcel.rows))?;
    Ok(parcels)
}
