//! The sink that keeps a stream's rows as they are, for an exchange or a result.

use super::Parcel;
use crate::data::Chunk;
use crate::error::Result;
use crate::kernels::gather::retain;
use crate::runtime::{Job, Pushed, Sink, Stream};

/// This rank's rows in order, as flat chunks. `holder` names who wants them, for when memory runs out.
pub fn collect(job: &Job, stream: &Stream, holder: &str) -> Result<Vec<Parcel>> {
    let mut parcels: Vec<_> = job.run(stream, &Collect { holder })?.into_iter().flatten().collect();
    parcels.sort_by_key(|parcel| parcel.morsel);
    Ok(parcels)
}

pub fn rows_in(parcels: &[Parcel]) -> usize {
    parcels.iter().map(|parcel| parcel.chunk.len()).sum()
}

struct Collect<'a> {
    holder: &'a str,
}

impl Sink for Collect<'_> {
    type Local = Vec<Parcel>;

    fn name(&self) -> &str {
        self.holder
    }

    fn start(&self) -> Vec<Parcel> {
        Vec::new()
    }

    fn push(&self, parcels: &mut Vec<Parcel>, morsel: usize, chunk: Chunk) -> Pushed {
        parcels.push(Parcel { bucket: 0, morsel, chunk: retain(&chunk) });
        Ok(())
    }
}
