//! Operators that place rows in logical partitions, or that need a partition's rows in one place.

use std::sync::Arc;

use super::{FromFn, Stored};
use crate::data::{Chunk, PoolVec};
use crate::error::Result;
use crate::kernels::gather::retain;
use crate::kernels::sort::SortColumn;
use crate::runtime::exchange::{Buckets, Census, EqualKeys, Parcel, Ranges, collect, split_into_buckets};
use crate::runtime::{Halt, Job, Pile, Source, Stream};

/// A partition per bucket.
pub fn from_buckets(job: &Job, buckets: Buckets) -> Stream {
    let count = buckets.len();
    job.stream(FromFn::source(count, move |bucket, output| buckets.take(bucket).push_to(output))).in_partitions(count)
}

/// Partitions of about one size, in which keys ascend from each to the next. Equal keys share one.
pub fn by_range(job: &Job, input: &Stream, order: &[SortColumn], count: usize) -> Result<Stream> {
    let parcels = collect(job, input)?;
    let ranges = Ranges::exactly(job, &[(&parcels, order)], count, EqualKeys::Together)?;
    Ok(from_buckets(job, ranges.exchange(job, parcels, order)?))
}

/// Deals the rows out one by one.
pub fn round_robin(job: &Job, input: &Stream, count: usize) -> Result<Stream> {
    by_position(job, input, count, |position, _| position % count)
}

/// Cuts the rows into `count` runs and keeps their order. That is free unless there are too few morsels to share out.
pub fn in_runs(job: &Job, input: Stream, count: usize) -> Result<Stream> {
    match input.partitions().len() {
        already if already == count => Ok(input),
        _ if input.morsels() >= count => Ok(input.in_partitions(count)),
        _ => by_position(job, &input, count, |position, rows| position * count / rows),
    }
}

/// `partition_of` takes a row's position and the number of rows.
fn by_position(
    job: &Job,
    input: &Stream,
    count: usize,
    partition_of: impl Fn(usize, usize) -> usize + Sync,
) -> Result<Stream> {
    let parcels = collect(job, input)?;
    let census = Census::take(job, &parcels, input.morsels())?;
    let cut = job.map(census.positioned(parcels), |(first, Parcel { morsel, rows, .. })| {
        let chunk = rows.load()?;
        let partitions = PoolVec::from_exact(
            (first..first + chunk.len()).map(|position| partition_of(position, census.total()) as u32),
        );
        split_into_buckets(job, morsel, &[chunk], &partitions, count)
    })?;
    Ok(from_buckets(job, Buckets::exchange(job, cut.into_iter().flatten().collect(), count)?))
}

/// The same rows in the same partitions, each now wholly on the rank that owns it.
pub fn made_real(job: &Job, input: Stream) -> Result<Stream> {
    if job.transport().peers() == 1 {
        return Ok(input);
    }
    let partitions = input.partitions();
    let mut parcels = collect(job, &input)?;
    parcels
        .iter_mut()
        .for_each(|parcel| parcel.bucket = partitions.partition_point(|morsels| morsels.end <= parcel.morsel));
    Ok(from_buckets(job, Buckets::exchange(job, parcels, partitions.len())?))
}

/// All the rows of one real partition. A closure that pulls its rows cannot pause, so they are read beforehand.
pub fn rows_of(job: &Job, input: &Stream, partition: usize) -> Result<Pile, Halt> {
    let mut rows = Pile::default();
    for morsel in input.partitions()[partition].clone() {
        input.read(morsel, &mut |chunk| {
            rows.0.push(job.keep(retain(&chunk))?);
            Ok(())
        })?;
    }
    Ok(rows)
}

/// A row per partition: its index and its number of rows.
pub fn count_per_partition(job: &Job, input: &Stream) -> Result<Arc<dyn Source>> {
    let census = Census::take(job, &collect(job, input)?, input.morsels())?;
    let row = |(index, morsels): (usize, &std::ops::Range<usize>)| {
        let count = PoolVec::filled(census.rows_in(morsels.clone()) as i64, 1).into_array(None);
        Parcel {
            bucket: 0,
            morsel: index,
            rows: Chunk::from_arrays([PoolVec::filled(index as i32, 1).into_array(None), count], 1).into(),
        }
    };
    let rows = input.partitions().iter().enumerate().map(row).filter(|_| job.transport().rank() == 0);
    Ok(Arc::new(Stored::from_parcels(rows.collect(), input.partitions().len())))
}
