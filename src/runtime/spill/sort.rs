//! Sorts more rows than a task can load, by cutting them into ranges until each fits.

use super::SpillableBatches;
use crate::data::Field;
use crate::kernels::combine::concat_chunks;
use crate::kernels::sort::{SortColumn, sort_chunk};
use crate::kernels::workers::ThisThread;
use crate::runtime::exchange::{EqualKeys, Ranges, ShuffleBlock};
use crate::runtime::{Job, Output, Pushed};

/// Sorts any number of rows, stably and on this thread.
pub fn external_sort(
    job: &Job,
    batches: SpillableBatches,
    fields: &[Field],
    order: &[SortColumn],
    output: Output,
) -> Pushed {
    let sort_in_memory = |batches: SpillableBatches, output: Output| {
        job.make_room(2 * batches.weight())?;
        let rows = concat_chunks(&batches.load()?, fields, &ThisThread)?;
        output(sort_chunk(rows, order))
    };
    let (rows, weight, most) = (batches.len(), batches.weight(), job.sizes().task_bytes);
    if weight <= most || batches.0.len() == 1 {
        return sort_in_memory(batches, output);
    }
    // Numbered by position, so that the rows of a common key are spread evenly.
    const PLACES: usize = 256;
    let numbered = batches.0.into_iter().scan(0, |before, batch| {
        let morsel = std::mem::replace(before, *before + batch.len()) * PLACES / rows;
        Some(ShuffleBlock { bucket: 0, morsel, rows: batch })
    });
    let (blocks, local) = (Vec::from_iter(numbered), job.on_this_thread());
    let count = (2 * weight / most).clamp(8, PLACES);
    let ranges = Ranges::exactly(&local, &[(&blocks, order)], count, EqualKeys::Spread { morsels: PLACES })?;
    let buckets = ranges.exchange(&local, blocks, order)?;
    (0..count).map(|bucket| buckets.take(bucket)).try_for_each(|part| match part.len() == rows {
        // Only a key whose rows nearly all lie in one chunk stays together.
        true => sort_in_memory(part, output),
        false => external_sort(job, part, fields, order, output),
    })
}
