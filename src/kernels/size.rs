//! Estimates how much memory rows take, without counting the buffers that they merely share with others.

use arrow::array::{Array, ArrayRef, AsArray};

use super::list::{ListParts, is_list};
use crate::data::{Chunk, View};

/// About what an array costs beside its values, which counts when a filter leaves a few rows of each chunk.
pub const ARRAY_BYTES: usize = 256;

/// Whether the arrays of a wide chunk cost more than its values.
pub fn is_mostly_overhead(bytes: usize, width: usize) -> bool {
    width > 32 && bytes < ARRAY_BYTES * width
}

/// What a batch aims to take, however wide its rows are.
pub const BATCH_BYTES: usize = 2 << 20;

/// The rows of a batch, from 1 to `most`.
pub fn batch_rows_of(row_bytes: usize, most: usize) -> usize {
    (BATCH_BYTES / row_bytes.max(1)).clamp(1, most)
}

/// What the values would take as flat columns of their own.
pub fn bytes_of(chunk: &Chunk) -> usize {
    let share = |source: &ArrayRef| bytes_of_array(source) as f64 * chunk.len() as f64 / source.len().max(1) as f64;
    chunk.sources().map(|source| share(source) as usize).sum()
}

fn bytes_of_array(array: &dyn Array) -> usize {
    match array.as_string_view_opt() {
        Some(texts) if texts.data_buffers().is_empty() => size_of::<u128>() * array.len(),
        Some(texts) => size_of::<u128>() * array.len() + long_text_bytes(texts.views()),
        None if is_list(array) => {
            let leaves = ListParts::of(array).leaves;
            size_of::<i64>() * array.len() + leaves.iter().map(|leaf| bytes_of_array(leaf)).sum::<usize>()
        }
        None => array.data_type().primitive_width().unwrap_or(1) * array.len(),
    }
}

/// The bytes of the strings that do not fit their views, judged by a sample.
pub fn long_text_bytes(views: &[u128]) -> usize {
    const SAMPLES: usize = 32;
    // Odd, so that it does not fall in step with rows that alternate.
    let stride = (views.len() / SAMPLES) | 1;
    let sampled: usize = views.iter().step_by(stride).filter(|view| !view.is_inline()).map(View::text_len).sum();
    sampled * views.len() / views.len().div_ceil(stride).max(1)
}
