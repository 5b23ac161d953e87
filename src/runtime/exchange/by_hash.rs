//! Radix partitioning: rows go to buckets by the top bits of their key's hash.

use super::{Buckets, Parcel, split_into_buckets};
use crate::data::{Chunk, PoolVec};
use crate::error::Result;
use crate::kernels::gather::retain;
use crate::kernels::hash::{BUCKET_BITS, hash_chunk};
use crate::kernels::size::{ARRAY_BYTES, bytes_of};
use crate::runtime::{Job, Pushed, Sink, Sizes, Stream};

/// One worker's rows on their way into buckets.
///
/// It holds rows back until each bucket gets a fair number of them. A small input is therefore still whole when the
/// number of buckets is chosen, and is never cut finer than its size calls for.
pub struct HashPartitioner {
    job: Job,
    keys: Vec<usize>,
    keeps_order: bool,
    waiting: Vec<(usize, Chunk)>,
    waiting_buckets: PoolVec<u8>,
    waiting_bytes: usize,
    /// Cut as finely as the hash allows.
    parcels: Vec<Parcel>,
    rows: usize,
}

/// Runs a stream into a partitioner per worker. With `keeps_order`, each bucket will have its rows in stream order.
pub fn partition_by_hash(
    job: &Job,
    stream: &Stream,
    keys: &[usize],
    keeps_order: bool,
) -> Result<Vec<HashPartitioner>> {
    job.run(stream, &HashSink { job, keys, keeps_order })
}

impl HashPartitioner {
    pub fn new(job: &Job, keys: Vec<usize>, keeps_order: bool) -> Self {
        let (waiting, waiting_buckets, parcels) = Default::default();
        Self { job: job.clone(), keys, keeps_order, waiting, waiting_buckets, waiting_bytes: 0, parcels, rows: 0 }
    }

    pub fn push(&mut self, morsel: usize, chunk: &Chunk) -> Result<()> {
        let chunk = retain(chunk);
        let buckets = hash_chunk(&chunk.project(&self.keys));
        let buckets = PoolVec::from_exact(buckets.iter().map(|hash| (hash >> (u64::BITS - BUCKET_BITS)) as u8));
        self.waiting_buckets.extend_from_slice(&buckets);
        self.rows += chunk.len();
        self.waiting_bytes += bytes_of(&chunk) + ARRAY_BYTES;
        self.waiting.push((morsel, chunk));
        let Sizes { morsel_rows, task_bytes, .. } = self.job.sizes();
        let is_full = self.waiting_buckets.len() >= 2 * morsel_rows || self.waiting_bytes >= task_bytes / 2;
        if is_full { self.cut_waiting(0) } else { Ok(()) }
    }

    pub fn is_empty(&self) -> bool {
        self.rows == 0
    }

    /// The rows that all partitioners of all ranks have taken.
    pub fn total_rows(job: &Job, partitioners: &[Self]) -> Result<usize> {
        job.total(partitioners.iter().map(|partitioner| partitioner.rows).sum())
    }

    /// Exchanges the rows into as many buckets as suit `planned_rows`, which must be the same on every rank.
    pub fn exchange(job: &Job, mut partitioners: Vec<Self>, planned_rows: usize) -> Result<Buckets> {
        partitioners.retain(|partitioner| !partitioner.is_empty());
        let buckets = planned_rows.div_ceil(job.sizes().bucket_rows_among(planned_rows));
        let bits = buckets.next_power_of_two().ilog2().min(BUCKET_BITS);
        let spare_bits = BUCKET_BITS - bits;
        let parcels = job.map(partitioners, |mut partitioner| {
            partitioner.cut_waiting(spare_bits)?;
            partitioner.parcels.iter_mut().for_each(|parcel| parcel.bucket >>= spare_bits);
            Ok(partitioner.parcels)
        })?;
        Buckets::exchange(job, parcels.into_iter().flatten().collect(), 1 << bits)
    }

    fn cut_waiting(&mut self, spare_bits: u32) -> Result<()> {
        let mask = (u32::MAX << spare_bits) as u8;
        self.waiting_buckets.iter_mut().for_each(|bucket| *bucket &= mask);
        let mut buckets = &*self.waiting_buckets;
        for together in self.waiting.chunk_by(|a, b| !self.keeps_order || a.0 == b.0) {
            let chunks: Vec<_> = together.iter().map(|(_, chunk)| chunk.clone()).collect();
            let (own, later) = buckets.split_at(chunks.iter().map(Chunk::len).sum());
            self.parcels.extend(split_into_buckets(&self.job, together[0].0, &chunks, own, 1 << BUCKET_BITS)?);
            buckets = later;
        }
        self.waiting.clear();
        self.waiting_buckets.clear();
        self.waiting_bytes = 0;
        Ok(())
    }
}

struct HashSink<'a> {
    job: &'a Job,
    keys: &'a [usize],
    keeps_order: bool,
}

impl Sink for HashSink<'_> {
    type Local = HashPartitioner;

    fn start(&self) -> HashPartitioner {
        HashPartitioner::new(self.job, self.keys.to_vec(), self.keeps_order)
    }

    fn push(&self, partitioner: &mut HashPartitioner, morsel: usize, chunk: Chunk) -> Pushed {
        Ok(partitioner.push(morsel, &chunk)?)
    }
}
