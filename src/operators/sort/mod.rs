//! Sorting: a range exchange into buckets that fit the cache, then each bucket by itself. Nothing is left to merge.

mod top_k;

use std::sync::Arc;

pub use top_k::top_k;

use super::FromFn;
use crate::data::Field;
use crate::error::Result;
use crate::kernels::sort::SortColumn;
use crate::runtime::exchange::{EqualKeys, MaterializedRows, Ranges, ShuffleBlock, collect};
use crate::runtime::{Job, Stream, external_sort};

/// Cuts each partition of `input` into ranges of its keys.
pub fn exchange_ranges(job: &Job, input: Stream, order: &[SortColumn]) -> Result<MaterializedRows> {
    let (mut blocks, partitions) = (collect(job, &input)?.into_iter().peekable(), input.partitions().to_vec());
    drop(input);
    let in_ranges = |morsels: std::ops::Range<usize>| {
        let own = std::iter::from_fn(|| blocks.next_if(|block| block.morsel < morsels.end));
        let own: Vec<_> = own.map(|block| ShuffleBlock { morsel: block.morsel - morsels.start, ..block }).collect();
        Ranges::fitting(job, &[(&own, order)], EqualKeys::Spread { morsels: morsels.len() })?.exchange(job, own, order)
    };
    partitions.into_iter().map(in_ranges).collect::<Result<_>>().map(MaterializedRows::concatenate)
}

/// Sorts each of those ranges, stably.
pub fn sort_ranges(job: &Job, ranges: Arc<MaterializedRows>, fields: &[Field], order: &[SortColumn]) -> Stream {
    let (runner, fields, order, sizes) =
        (job.clone(), fields.to_vec(), order.to_vec(), ranges.partition_sizes().to_vec());
    let sorted = FromFn::source(ranges.len(), move |bucket, output| {
        external_sort(&runner, ranges.take(bucket), &fields, &order, output)
    });
    job.stream(sorted).with_partition_sizes(sizes)
}
