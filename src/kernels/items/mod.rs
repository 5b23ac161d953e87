//! Looks into the list of each row.

mod order;
mod pick;
mod reduce;

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::buffer::{BooleanBuffer, NullBuffer};
pub use order::{extreme_positions, sort, sort_by, unique};
pub use pick::{filter, item_at, reverse, runs, slice};
pub use reduce::{any_is, join, totals, value_counts};

use super::bits::test_pairs;
use super::gather::flatten;
use super::simd::vectorized;
use crate::data::{Column, ColumnType, PoolVec, View, null_array};

/// The items of each list, or the bytes of each string.
pub fn lengths(array: &ArrayRef) -> ArrayRef {
    let lengths = match array.as_string_view_opt() {
        Some(texts) => PoolVec::from_exact(texts.views().iter().map(|view| view.text_len() as i64)),
        None => PoolVec::from_exact(array.as_list::<i64>().offsets().windows(2).map(|pair| pair[1] - pair[0])),
    };
    lengths.into_array(array.nulls().cloned())
}

/// One leaf of the item at `position` of each list, or null where there is none.
pub fn items_at(array: &ArrayRef, position: usize, leaf: usize, ty: &ColumnType) -> ArrayRef {
    let (lists, len) = (array.as_list::<i64>(), array.len());
    let (offsets, items) = (lists.value_offsets(), lists.values().as_struct().column(leaf));
    if items.is_empty() {
        return null_array(ty, len);
    }
    let found = test_pairs(&offsets[..len], &offsets[1..], |start, end| position < (end - start) as usize);
    let row_of = |&start: &i64| (start as usize).saturating_add(position).min(items.len() - 1) as u32;
    let rows = PoolVec::from_exact(offsets[..len].iter().map(row_of)).into_scalars();
    let nulls = NullBuffer::union(array.nulls(), Some(&NullBuffer::new(found)));
    flatten(&Column::Indexed { values: items.clone(), rows, nulls })
}

/// For each offset, how many of the bits before it are set.
fn count_before(bits: &BooleanBuffer, offsets: &[i64]) -> PoolVec<i64> {
    vectorized(
        #[inline(always)]
        || {
            let words =
                bits.bit_chunks().iter_padded().chain([0]).scan(0, |count, word| {
                    Some([word, std::mem::replace(count, *count + u64::from(word.count_ones()))])
                });
            let words: PoolVec<[u64; 2]> = words.collect();
            PoolVec::from_exact(offsets.iter().map(|&offset| {
                let [word, before] = words[offset as usize / 64];
                before as i64 + i64::from((word & !(u64::MAX << (offset % 64))).count_ones())
            }))
        },
    )
}
