//! Asks for memory before a loop needs it.
//!
//! The processor's own prefetcher follows only a few streams, and loses each in the pauses between batches.

use crate::data::PoolVec;
pub(crate) use crate::data::prefetch;

const LINE_BYTES: usize = 64;
/// Enough for a loop that does little with each item to outlast a load from main memory.
const LEAD_BYTES: usize = 2048;

/// For one of many runs that are written by turns, and has reached `index`.
#[inline(always)]
pub fn prefetch_next_line<T>(items: &[T], index: usize) {
    prefetch(items, index + LINE_BYTES / size_of::<T>());
}

/// For a loop that reads `items` in order, and has reached `index`.
#[inline(always)]
pub fn read_ahead<T>(items: &[T], index: usize) {
    prefetch(items, index + LEAD_BYTES / size_of::<T>());
}

/// For a loop that is about to pass over all of `block`, and then goes on.
#[inline(always)]
pub fn read_ahead_of<T>(block: &[T]) {
    (0..block.len()).step_by(LINE_BYTES / size_of::<T>()).for_each(|index| read_ahead(block, index));
}

/// Converts values when neither they nor their new place may be in cache. Blocks let the inner loop vectorize.
#[inline(always)]
pub fn map_reading_ahead<T, U: bytemuck::Pod>(values: &[T], mut convert: impl FnMut(&T) -> U) -> PoolVec<U> {
    const BLOCK: usize = 32;
    let mut converted = PoolVec::scratch(values.len());
    let ((slots, last_slots), (blocks, rest)) = (converted.as_chunks_mut::<BLOCK>(), values.as_chunks::<BLOCK>());
    for (slots, block) in slots.iter_mut().zip(blocks) {
        read_ahead_of(block);
        read_ahead_of(slots);
        slots.iter_mut().zip(block).for_each(|(slot, value)| *slot = convert(value));
    }
    last_slots.iter_mut().zip(rest).for_each(|(slot, value)| *slot = convert(value));
    converted
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reading_ahead_converts_like_a_plain_loop_at_every_length() {
        for len in 0..100 {
            let values = Vec::from_iter(0..len);
            let expected = Vec::from_iter(values.iter().map(|value| 3 * value + 1));
            assert_eq!(*map_reading_ahead(&values, |value: &u32| 3 * value + 1), expected);
        }
    }
}
