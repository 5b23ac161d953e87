//! The first rows of a stream, found without reading all of it.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::Stored;
use crate::data::Chunk;
use crate::error::Result;
use crate::kernels::gather::retain;
use crate::runtime::exchange::{Parcel, gather};
use crate::runtime::{Halt, Job, Pushed, Sink, Source, Stream};

/// With `reads_all`, the rest of the stream still runs, and its rows are dropped.
pub fn first_rows(job: &Job, input: &Stream, limit: usize, reads_all: bool) -> Result<Arc<dyn Source>> {
    let workers = job.run(input, &Limit { job, limit, reads_all, taken: 0.into() })?;
    let (mut parcels, mut wanted) = (Vec::new(), limit);
    for mut parcel in gather(job, workers.into_iter().flat_map(|worker| worker.parcels).collect())? {
        if wanted == 0 {
            break;
        }
        if parcel.rows.len() > wanted {
            parcel.rows = parcel.rows.load()?.slice(0, wanted).into();
        }
        wanted -= parcel.rows.len();
        parcels.push(parcel);
    }
    Ok(Arc::new(Stored::from_parcels(parcels, input.morsels())))
}

/// Morsels are taken in order, so once those taken hold enough rows, no later one matters.
struct Limit<'a> {
    job: &'a Job,
    limit: usize,
    reads_all: bool,
    taken: AtomicUsize,
}

#[derive(Default)]
struct Taken {
    parcels: Vec<Parcel>,
    rows: usize,
}

impl Sink for Limit<'_> {
    type Local = Taken;

    fn start(&self) -> Taken {
        Taken::default()
    }

    fn push(&self, taken: &mut Taken, morsel: usize, chunk: Chunk) -> Pushed {
        let chunk = retain(&chunk.slice(0, chunk.len().min(self.limit - taken.rows)));
        taken.rows += chunk.len();
        self.taken.fetch_add(chunk.len(), Relaxed);
        if !chunk.is_empty() {
            taken.parcels.push(Parcel { bucket: 0, morsel, rows: self.job.keep(chunk)? });
        }
        // Only this worker's own rows are sure to come before the rest of its morsel.
        if taken.rows == self.limit && !self.reads_all { Err(Halt::Enough) } else { Ok(()) }
    }

    fn is_satisfied(&self) -> bool {
        self.taken.load(Relaxed) >= self.limit && !self.reads_all
    }
}
