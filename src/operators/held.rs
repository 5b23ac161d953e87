//! A stream's rows, kept so that they can be streamed again.

use std::sync::{Arc, OnceLock};

use super::Stored;
use crate::error::Result;
use crate::runtime::exchange::{Census, Parcel, collect, rows_in};
use crate::runtime::{Job, Source, Stream};

/// Rows that can be looked at, and then streamed once more in the same order and partitions.
pub struct Collected {
    pub parcels: Vec<Parcel>,
    partition_sizes: Vec<usize>,
}

impl Collected {
    /// Takes the stream, so that the tables and buckets behind it are freed.
    pub fn new(job: &Job, stream: Stream) -> Result<Self> {
        let partition_sizes = stream.partition_sizes();
        Ok(Self { parcels: collect(job, &stream)?, partition_sizes })
    }

    /// Sends the parcels to other ranks.
    pub fn routed(self, route: impl FnOnce(Vec<Parcel>) -> Result<Vec<Parcel>>) -> Result<Self> {
        Ok(Self { parcels: route(self.parcels)?, ..self })
    }

    /// Each morsel is freed once it has been read.
    pub fn replay(self, job: &Job) -> Stream {
        let rows = Stored::from_parcels(self.parcels, self.partition_sizes.iter().sum()).once();
        job.stream(rows).with_partition_sizes(self.partition_sizes)
    }
}

/// Rows that can be streamed any number of times. They keep their order, their partitions and their ranks.
#[derive(Clone)]
pub struct Held {
    rows: Arc<Stored>,
    partition_sizes: Vec<usize>,
}

impl Held {
    pub fn collect(job: &Job, stream: &Stream) -> Result<Self> {
        Ok(Self::new(stream, collect(job, stream)?))
    }

    /// `parcels` were collected from `stream`.
    fn new(stream: &Stream, parcels: Vec<Parcel>) -> Self {
        let partition_sizes = stream.partition_sizes();
        Self { rows: Arc::new(Stored::from_parcels(parcels, stream.morsels())), partition_sizes }
    }

    /// As [`collect`](Self::collect), with small morsels joined, and the number of rows on all ranks.
    ///
    /// Without that, a loop whose body has a union would have more morsels with every round.
    pub fn collect_compactly(job: &Job, stream: &Stream) -> Result<(Self, usize)> {
        let mut parcels = collect(job, stream)?;
        let census = Census::take(job, &parcels, stream.morsels())?;
        let mut renumbered = vec![0; stream.morsels()];
        let mut partition_sizes = Vec::new();
        let mut morsels = 0;
        for partition in stream.partitions() {
            let morsels_before = morsels;
            let mut first_joined = None;
            for old in partition.clone().filter(|&old| census.rows_in(old..old + 1) > 0) {
                let has_room = |first| {
                    census.rows_in(first..old) < job.sizes().batch_rows && census.owner(first) == census.owner(old)
                };
                if !first_joined.is_some_and(has_room) {
                    first_joined = Some(old);
                    morsels += 1;
                }
                renumbered[old] = morsels - 1;
            }
            partition_sizes.push(morsels - morsels_before);
        }
        parcels.iter_mut().for_each(|parcel| parcel.morsel = renumbered[parcel.morsel]);
        Ok((Self { rows: Arc::new(Stored::from_parcels(parcels, morsels)), partition_sizes }, census.total()))
    }

    pub fn stream(&self, job: &Job) -> Stream {
        job.stream(self.rows.clone()).with_partition_sizes(self.partition_sizes.iter().copied())
    }
}

/// Rows that outlive their job, and their number on all ranks.
#[derive(Clone, Default)]
pub struct Cache(Arc<OnceLock<(Held, usize)>>);

impl Cache {
    /// `None` until a job has filled the cache.
    pub fn rows(&self) -> Option<usize> {
        self.0.get().map(|&(_, rows)| rows)
    }

    pub fn stream(&self, job: &Job, input: impl FnOnce() -> Result<Stream>) -> Result<Stream> {
        if let Some((held, _)) = self.0.get() {
            return Ok(held.stream(job));
        }
        let input = input()?;
        let parcels = collect(job, &input)?;
        // This also waits for the other ranks, so that none fills its cache unless all do.
        let rows = job.total(rows_in(&parcels))?;
        Ok(self.0.get_or_init(|| (Held::new(&input, parcels), rows)).0.stream(job))
    }
}
