//! The sinks that keep a stream's rows as they are, for an exchange or a result.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::{Parcel, broadcast};
use crate::data::Chunk;
use crate::error::Result;
use crate::kernels::combine::join_chunks;
use crate::kernels::gather::retain;
use crate::kernels::size::bytes_of;
use crate::runtime::{Job, Kept, Pile, Pushed, Sink, Sizes, Stream};

/// This rank's rows in order, as flat chunks that may be spilled.
pub fn collect(job: &Job, stream: &Stream) -> Result<Vec<Parcel>> {
    collect_with(job, stream, &|chunk| job.keep(chunk))
}

/// The rows of all ranks in order, in memory. `holder` names who wants them, for when they do not fit.
pub fn collect_everywhere(job: &Job, stream: &Stream, holder: &str) -> Result<Vec<Chunk>> {
    // Not every buffer comes from the pool, so the rows are also counted for themselves.
    let bytes = AtomicUsize::new(0);
    let own = collect_with(job, stream, &|chunk| {
        let kept = Kept::from(chunk);
        if bytes.fetch_add(kept.bytes(), Relaxed) > job.memory().limit() {
            return Err(job.out_of_memory(holder));
        }
        job.check_memory(holder, 0).map(|()| kept)
    })?;
    Pile::from_iter(broadcast(job, own)?).load()
}

pub fn rows_in(parcels: &[Parcel]) -> usize {
    parcels.iter().map(|parcel| parcel.rows.len()).sum()
}

type Keep<'a> = &'a (dyn Fn(Chunk) -> Result<Kept> + Sync);

fn collect_with(job: &Job, stream: &Stream, keep: Keep) -> Result<Vec<Parcel>> {
    let workers = job.run(stream, &Collect { keep, sizes: job.sizes() })?;
    let mut parcels: Vec<_> = workers.into_iter().flat_map(|worker| worker.parcels).collect();
    parcels.sort_by_key(|parcel| parcel.morsel);
    Ok(parcels)
}

/// Joins the small chunks that a filter leaves, since whatever one thread does between two stages costs by the chunk.
struct Collect<'a> {
    keep: Keep<'a>,
    sizes: Sizes,
}

#[derive(Default)]
struct Worker {
    parcels: Vec<Parcel>,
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
        let Worker { parcels, mut small, .. } = std::mem::take(worker);
        worker.parcels = parcels;
        let joined = if small.len() > 1 { Some(join_chunks(&small)?) } else { small.pop() };
        if let Some(chunk) = joined {
            worker.parcels.push(Parcel { bucket: 0, morsel, rows: (self.keep)(chunk)? });
        }
        Ok(())
    }
}
