//! The sinks that keep a stream's rows as they are, for an exchange or a result.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::{Parcel, broadcast};
use crate::data::Chunk;
use crate::error::Result;
use crate::kernels::gather::retain;
use crate::runtime::{Job, Kept, Pile, Pushed, Sink, Stream};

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
    let mut parcels: Vec<_> = job.run(stream, &Collect(keep))?.into_iter().flatten().collect();
    parcels.sort_by_key(|parcel| parcel.morsel);
    Ok(parcels)
}

struct Collect<'a>(Keep<'a>);

impl Sink for Collect<'_> {
    type Local = Vec<Parcel>;

    fn start(&self) -> Vec<Parcel> {
        Vec::new()
    }

    fn push(&self, parcels: &mut Vec<Parcel>, morsel: usize, chunk: Chunk) -> Pushed {
        parcels.push(Parcel { bucket: 0, morsel, rows: self.0(retain(&chunk))? });
        Ok(())
    }
}
