//! The sinks that keep a stream's rows as they are, for an exchange or a result.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::{MaterializedRows, ShuffleBlock};
use crate::data::Chunk;
use crate::error::Result;
use crate::kernels::combine::join_chunks;
use crate::kernels::gather::retain;
use crate::kernels::size::bytes_of;
use crate::runtime::{Job, Pushed, Sink, Sizes, SpillableBatch, SpillableBatches, Stream};

/// The rows in order, as flat chunks that may be spilled.
pub fn collect(job: &Job, stream: &Stream) -> Result<Vec<ShuffleBlock>> {
    collect_with(job, stream, &|chunk| job.keep(chunk))
}

/// The rows with the morsels and the partitions that they had.
pub fn materialize(job: &Job, stream: &Stream) -> Result<MaterializedRows> {
    Ok(MaterializedRows::by_morsel(collect(job, stream)?, stream.partition_sizes()))
}

/// The rows in order, in memory. `holder` names who wants them, for when they do not fit.
pub fn collect_in_memory(job: &Job, stream: &Stream, holder: &str) -> Result<Vec<Chunk>> {
    // Not every buffer comes from the pool, so the rows are also counted for themselves.
    let bytes = AtomicUsize::new(0);
    let blocks = collect_with(job, stream, &|chunk| {
        let batch = SpillableBatch::from(chunk);
        match bytes.fetch_add(batch.bytes(), Relaxed) {
            before if before > job.memory().limit() => Err(job.out_of_memory(holder)),
            before => job.check_memory(holder, before + batch.bytes(), 0).map(|()| batch),
        }
    })?;
    SpillableBatches::from_iter(blocks).load()
}

pub fn rows_in(blocks: &[ShuffleBlock]) -> usize {
    blocks.iter().map(|block| block.rows.len()).sum()
}

type Keep<'a> = &'a (dyn Fn(Chunk) -> Result<SpillableBatch> + Sync);

fn collect_with(job: &Job, stream: &Stream, keep: Keep) -> Result<Vec<ShuffleBlock>> {
    let workers = job.run(stream, &Collect { keep, sizes: job.sizes() })?;
    let mut blocks: Vec<_> = workers.into_iter().flat_map(|worker| worker.blocks).collect();
    blocks.sort_by_key(|block| block.morsel);
    Ok(blocks)
}

/// Joins the small chunks that a filter leaves, since whatever one thread does between two stages costs by the chunk.
struct Collect<'a> {
    keep: Keep<'a>,
    sizes: Sizes,
}

#[derive(Default)]
struct Worker {
    blocks: Vec<ShuffleBlock>,
    small: Vec<Chunk>,
    small_rows: usize,
    small_bytes: usize,
}

impl Sink for Collect<'_> {
    type Local = Worker;

    fn start(&self) -> Worker {
        Worker::default()
    }

    fn push(&self, worker: &mut Worker, morsel: usize, chunk: Chunk) -> Pushed {
        let (chunk, Sizes { batch_rows, task_bytes, .. }) = (retain(&chunk), self.sizes);
        let is_small = chunk.len() <= batch_rows.div_ceil(4);
        if !is_small || worker.small_rows + chunk.len() > batch_rows {
            self.end_morsel(worker, morsel)?;
        }
        worker.small_rows += chunk.len();
        worker.small_bytes += if is_small { bytes_of(&chunk) } else { 0 };
        worker.small.push(chunk);
        if !is_small || worker.small_bytes > task_bytes / 16 {
            self.end_morsel(worker, morsel)?;
        }
        Ok(())
    }

    fn end_morsel(&self, worker: &mut Worker, morsel: usize) -> Result<()> {
        let Worker { blocks, mut small, .. } = std::mem::take(worker);
        worker.blocks = blocks;
        let joined = if small.len() > 1 { Some(join_chunks(&small)?) } else { small.pop() };
        if let Some(chunk) = joined {
            worker.blocks.push(ShuffleBlock { bucket: 0, morsel, rows: (self.keep)(chunk)? });
        }
        Ok(())
    }
}
