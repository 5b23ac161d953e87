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
    let workers = job.run(input, &Limit { limit, reads_all, taken: 0.into() })?;
    let mut parcels = gather(job, workers.into_iter().flat_map(|worker| worker.parcels).collect())?;
    let mut wanted = limit;
    for parcel in &mut parcels {
        parcel.chunk = parcel.chunk.slice(0, wanted.min(parcel.chunk.len()));
        wanted -= parcel.chunk.len();
    }
    parcels.retain(|parcel| !parcel.chunk.is_empty());
    Ok(Arc::new(Stored::from_parcels(parcels, input.morsels())))
}

/// Morsels are taken in order, so once those taken hold enough rows, no later one matters.
struct Limit {
    limit: usize,
    reads_all: bool,
    taken: AtomicUsize,
}

#[derive(Default)]
struct Taken {
    parcels: Vec<Parcel>,
    rows: usize,
}

impl Sink for Limit {
    type Local = Taken;

    fn name(&self) -> &str {
        "`first`"
    }

    fn start(&self) -> Taken {
        Taken::default()
    }

    fn push(&self, taken: &mut Taken, morsel: usize, chunk: Chunk) -> Pushed {
        let chunk = retain(&chunk.slice(0, chunk.len().min(self.limit - taken.rows)));
        taken.rows += chunk.len();
        self.taken.fetch_add(chunk.len(), Relaxed);
        taken.parcels.extend((!chunk.is_empty()).then_some(Parcel { bucket: 0, morsel, chunk }));
        // Only this worker's own rows are sure to come before the rest of its morsel.
        if taken.rows == self.limit && !self.reads_all { Err(Halt::Enough) } else { Ok(()) }
    }

    fn is_satisfied(&self) -> bool {
        self.taken.load(Relaxed) >= self.limit && !self.reads_all
    }
}
