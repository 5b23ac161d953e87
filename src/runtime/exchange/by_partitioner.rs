//! An exchange into exactly as many buckets as there are logical partitions, by a rule on each row's key.

use super::{MaterializedRows, ShuffleBlock, split_into_buckets};
use crate::data::{Chunk, PoolVec};
use crate::error::Result;
use crate::kernels::gather::retain;
use crate::kernels::hash::hash_chunk;
use crate::kernels::size::bytes_of;
use crate::runtime::{Job, Pushed, Sink, Sizes, Stream};

pub trait Partitioner: Send + Sync {
    /// For each row of `keys`, a partition below `count`.
    fn partitions(&self, keys: &Chunk, count: usize) -> Result<PoolVec<u32>>;
}

/// Sends equal keys to one partition.
pub struct ByHash;

impl Partitioner for ByHash {
    fn partitions(&self, keys: &Chunk, count: usize) -> Result<PoolVec<u32>> {
        let hashes = hash_chunk(keys);
        Ok(PoolVec::from_exact(hashes.iter().map(|hash| (((hash >> 32) * count as u64) >> 32) as u32)))
    }
}

/// Each bucket has its rows in stream order.
pub fn exchange_by(
    job: &Job,
    stream: &Stream,
    keys: &[usize],
    partitioner: &dyn Partitioner,
    count: usize,
) -> Result<MaterializedRows> {
    let workers = job.run(stream, &Partitioning { job, keys, partitioner, count })?;
    Ok(MaterializedRows::exchange(workers.into_iter().flat_map(|worker| worker.blocks).collect(), count))
}

struct Partitioning<'a> {
    job: &'a Job,
    keys: &'a [usize],
    partitioner: &'a dyn Partitioner,
    count: usize,
}

#[derive(Default)]
struct Worker {
    waiting: Vec<Chunk>,
    partition_of_waiting: PoolVec<u32>,
    waiting_bytes: usize,
    blocks: Vec<ShuffleBlock>,
}

impl Sink for Partitioning<'_> {
    type Local = Worker;

    fn start(&self) -> Worker {
        Worker::default()
    }

    fn push(&self, worker: &mut Worker, morsel: usize, chunk: Chunk) -> Pushed {
        let chunk = retain(&chunk);
        worker
            .partition_of_waiting
            .extend_from_slice(&self.partitioner.partitions(&chunk.project(self.keys), self.count)?);
        worker.waiting_bytes += bytes_of(&chunk);
        worker.waiting.push(chunk);
        let Sizes { morsel_rows, task_bytes, .. } = self.job.sizes();
        if worker.partition_of_waiting.len() >= morsel_rows || worker.waiting_bytes >= task_bytes / 2 {
            self.end_morsel(worker, morsel)?;
        }
        Ok(())
    }

    fn end_morsel(&self, worker: &mut Worker, morsel: usize) -> Result<()> {
        worker.blocks.extend(split_into_buckets(
            self.job,
            morsel,
            &worker.waiting,
            &worker.partition_of_waiting,
            self.count,
        )?);
        worker.waiting.clear();
        worker.waiting_bytes = 0;
        worker.partition_of_waiting.clear();
        Ok(())
    }
}
