//! Sorting: a range exchange into buckets that fit the cache, then each bucket by itself. Nothing is left to merge.

mod top_k;

use std::sync::Arc;

pub use top_k::top_k;

use super::{Chained, PerBucket};
use crate::data::Field;
use crate::error::Result;
use crate::kernels::combine::concat_chunks;
use crate::kernels::sort::{SortColumn, sort_chunk};
use crate::kernels::workers::ThisThread;
use crate::runtime::exchange::{EqualKeys, Parcel, Ranges, collect};
use crate::runtime::{Job, Stream};

/// Sorts each partition of `input`, stably and on all threads.
pub fn sort_partitions(job: &Job, input: &Stream, fields: &[Field], order: &[SortColumn]) -> Result<Stream> {
    let mut parcels = collect(job, input, "a sort")?.into_iter().peekable();
    let mut sorted = Vec::new();
    for morsels in input.partitions() {
        let own = std::iter::from_fn(|| parcels.next_if(|parcel| parcel.morsel < morsels.end));
        let own: Vec<_> = own.map(|parcel| Parcel { morsel: parcel.morsel - morsels.start, ..parcel }).collect();
        let ranges = Ranges::fitting(job, &[(&own, order)], EqualKeys::Spread { morsels: morsels.len() })?;
        let buckets = ranges.exchange(job, own, order)?;
        let (fields, order) = (fields.to_vec(), order.to_vec());
        sorted.push(PerBucket::source(buckets.len(), move |bucket, output| {
            output(sort_chunk(concat_chunks(&buckets.take(bucket), &fields, &ThisThread)?, &order))
        }));
    }
    let sizes: Vec<_> = sorted.iter().map(|source| source.morsels()).collect();
    Ok(job.stream(Arc::new(Chained::new(sorted))).with_partition_sizes(sizes))
}
