//! Sorting: a range exchange into buckets that fit the cache, then each bucket by itself. Nothing is left to merge.
//!
//! A bucket that is too large for one task's memory is cut into ranges again.

mod top_k;

use std::sync::Arc;

pub use top_k::top_k;

use super::{Chained, FromFn};
use crate::data::Field;
use crate::error::Result;
use crate::kernels::combine::concat_chunks;
use crate::kernels::sort::{SortColumn, sort_chunk};
use crate::kernels::workers::ThisThread;
use crate::runtime::exchange::{EqualKeys, Parcel, Ranges, collect};
use crate::runtime::{Job, Output, Pile, Pushed, Stream};

/// Sorts each partition of `input`, stably and on all threads.
pub fn sort_partitions(job: &Job, input: &Stream, fields: &[Field], order: &[SortColumn]) -> Result<Stream> {
    let mut parcels = collect(job, input)?.into_iter().peekable();
    let mut sorted = Vec::new();
    for morsels in input.partitions() {
        let own = std::iter::from_fn(|| parcels.next_if(|parcel| parcel.morsel < morsels.end));
        let own: Vec<_> = own.map(|parcel| Parcel { morsel: parcel.morsel - morsels.start, ..parcel }).collect();
        let ranges = Ranges::fitting(job, &[(&own, order)], EqualKeys::Spread { morsels: morsels.len() })?;
        let buckets = ranges.exchange(job, own, order)?;
        let (job, fields, order) = (job.clone(), fields.to_vec(), order.to_vec());
        sorted.push(FromFn::source(buckets.len(), move |bucket, output| {
            sort_pile(&job, buckets.take(bucket), &fields, &order, output)
        }));
    }
    let sizes: Vec<_> = sorted.iter().map(|source| source.morsels()).collect();
    Ok(job.stream(Arc::new(Chained::new(sorted))).with_partition_sizes(sizes))
}

/// Sorts any number of rows, stably and on this thread.
pub fn sort_pile(job: &Job, pile: Pile, fields: &[Field], order: &[SortColumn], output: Output) -> Pushed {
    let sort_in_memory = |pile: Pile, output: Output| {
        job.make_room(2 * pile.weight())?;
        let rows = concat_chunks(&pile.load()?, fields, &ThisThread)?;
        output(sort_chunk(rows, order))
    };
    let (rows, weight, most) = (pile.len(), pile.weight(), job.sizes().task_bytes);
    if weight <= most || pile.0.len() == 1 {
        return sort_in_memory(pile, output);
    }
    // Numbered by position, so that the rows of a common key are spread evenly.
    const PLACES: usize = 256;
    let numbered = pile.0.into_iter().scan(0, |before, kept| {
        let morsel = std::mem::replace(before, *before + kept.len()) * PLACES / rows;
        Some(Parcel { bucket: 0, morsel, rows: kept })
    });
    let (parcels, local) = (Vec::from_iter(numbered), job.by_itself());
    let count = (2 * weight / most).clamp(8, PLACES);
    let ranges = Ranges::exactly(&local, &[(&parcels, order)], count, EqualKeys::Spread { morsels: PLACES })?;
    let buckets = ranges.exchange(&local, parcels, order)?;
    (0..count).map(|bucket| buckets.take(bucket)).try_for_each(|part| match part.len() == rows {
        // Only a key whose rows nearly all lie in one chunk stays together.
        true => sort_in_memory(part, output),
        false => sort_pile(job, part, fields, order, output),
    })
}
