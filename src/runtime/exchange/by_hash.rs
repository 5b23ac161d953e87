//! Radix partitioning: rows go to buckets by the top bits of their key's hash.

use std::sync::Arc;

use parking_lot::Mutex;

use super::{MaterializedRows, ShuffleBlock, split_into_buckets};
use crate::data::{Chunk, PoolVec};
use crate::error::Result;
use crate::kernels::gather::retain;
use crate::kernels::hash::hash_chunk;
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
    waiting_buckets: PoolVec<u16>,
    waiting_bytes: usize,
    /// Cut as finely as the hash allows.
    blocks: Vec<ShuffleBlock>,
    rows: usize,
}

/// The rows of a hash exchange. Their reader chooses the number of buckets, once it knows the sizes of all its inputs.
pub struct HashShuffle {
    rows: usize,
    is_reread: bool,
    partitioners: Mutex<Vec<HashPartitioner>>,
    buckets: Mutex<Option<Arc<MaterializedRows>>>,
    /// For rows on other machines, gives them in so many buckets.
    remote: Option<Box<dyn Fn(usize) -> MaterializedRows + Send + Sync>>,
}

impl HashShuffle {
    pub fn new(job: &Job, mut partitioners: Vec<HashPartitioner>, is_reread: bool) -> Result<Self> {
        partitioners.retain(|partitioner| !partitioner.is_empty());
        // Rows that are not cut yet cannot spill.
        if !job.can_pin(8 * partitioners.iter().map(|partitioner| partitioner.waiting_bytes).sum::<usize>()) {
            job.map(partitioners.iter_mut().collect(), HashPartitioner::flush)?;
        }
        let rows = partitioners.iter().map(|partitioner| partitioner.rows).sum();
        Ok(Self { rows, is_reread, partitioners: partitioners.into(), buckets: None.into(), remote: None })
    }

    pub fn remote(rows: usize, in_buckets: impl Fn(usize) -> MaterializedRows + Send + Sync + 'static) -> Self {
        let (partitioners, buckets) = Default::default();
        Self { rows, is_reread: true, partitioners, buckets, remote: Some(Box::new(in_buckets)) }
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    /// Gives all the same number of buckets: that of one which has been read before, or else as many as suit `planned_rows`.
    pub fn co_partitioned(job: &Job, shuffles: &[&Self], planned_rows: usize) -> Result<Vec<Arc<MaterializedRows>>> {
        let known = shuffles.iter().find_map(|shuffle| shuffle.buckets.lock().as_ref().map(|buckets| buckets.len()));
        let count = known.unwrap_or_else(|| job.sizes().hash_buckets(planned_rows));
        shuffles.iter().map(|shuffle| shuffle.in_buckets(job, count)).collect()
    }

    /// `count` is a power of two, and the same in every call.
    pub fn in_buckets(&self, job: &Job, count: usize) -> Result<Arc<MaterializedRows>> {
        let (mut buckets, spare_bits) = (self.buckets.lock(), job.sizes().bucket_bits() - count.ilog2());
        if let Some(buckets) = &*buckets {
            return Ok(buckets.clone());
        }
        if let Some(in_buckets) = &self.remote {
            return Ok(Arc::new(in_buckets(count)));
        }
        let blocks = job.map(std::mem::take(&mut self.partitioners.lock()), |mut partitioner: HashPartitioner| {
            partitioner.cut_waiting(spare_bits)?;
            partitioner.blocks.iter_mut().for_each(|block| block.bucket >>= spare_bits);
            Ok(partitioner.blocks)
        })?;
        let exchanged = MaterializedRows::exchange(blocks.into_iter().flatten().collect(), count);
        Ok(buckets.insert(Arc::new(exchanged.reread_if(self.is_reread))).clone())
    }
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
        let (waiting, waiting_buckets, blocks) = Default::default();
        Self { job: job.clone(), keys, keeps_order, waiting, waiting_buckets, waiting_bytes: 0, blocks, rows: 0 }
    }

    pub fn push(&mut self, morsel: usize, chunk: &Chunk) -> Result<()> {
        let chunk = retain(chunk);
        let buckets = hash_chunk(&chunk.project(&self.keys));
        let shift = u64::BITS - self.job.sizes().bucket_bits();
        let buckets = PoolVec::from_exact(buckets.iter().map(|hash| (hash >> shift) as u16));
        self.waiting_buckets.extend_from_slice(&buckets);
        self.rows += chunk.len();
        self.waiting_bytes += bytes_of(&chunk) + ARRAY_BYTES * chunk.width();
        self.waiting.push((morsel, chunk));
        let Sizes { morsel_rows, task_bytes, .. } = self.job.sizes();
        let is_full = self.waiting_buckets.len() >= 2 * morsel_rows || self.waiting_bytes >= task_bytes / 2;
        if is_full { self.cut_waiting(0) } else { Ok(()) }
    }

    pub fn is_empty(&self) -> bool {
        self.rows == 0
    }

    /// Cuts the rows that are held back as finely as any reader may want.
    fn flush(&mut self) -> Result<()> {
        self.cut_waiting(0)
    }

    fn cut_waiting(&mut self, spare_bits: u32) -> Result<()> {
        let mask = (u32::MAX << spare_bits) as u16;
        self.waiting_buckets.iter_mut().for_each(|bucket| *bucket &= mask);
        let mut buckets = &*self.waiting_buckets;
        for together in self.waiting.chunk_by(|a, b| !self.keeps_order || a.0 == b.0) {
            let chunks: Vec<_> = together.iter().map(|(_, chunk)| chunk.clone()).collect();
            let (own, later) = buckets.split_at(chunks.iter().map(Chunk::len).sum());
            self.blocks.extend(split_into_buckets(
                &self.job,
                together[0].0,
                &chunks,
                own,
                1 << self.job.sizes().bucket_bits(),
            )?);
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
