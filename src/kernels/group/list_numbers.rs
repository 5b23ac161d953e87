//! Numbers the distinct lists of a key column, so that a word can stand for each.

use arrow::array::ArrayRef;
use hashbrown::HashTable;

use crate::data::{Column, ColumnType, PoolVec, Rows, null_array};
use crate::kernels::combine::concat;
use crate::kernels::gather::{flatten, retain_column};
use crate::kernels::hash::{mix, text_digests};
use crate::kernels::list::key_bytes;

#[derive(Default)]
pub(super) struct ListNumbers {
    /// The hash of each list, and its number.
    known: HashTable<(u64, usize)>,
    /// The key bytes of the lists end to end, and where those of each lie.
    bytes: Vec<u8>,
    ranges: Vec<std::ops::Range<usize>>,
    /// The lists in the order of their numbers.
    pieces: Vec<ArrayRef>,
}

impl ListNumbers {
    /// A null gets a number too.
    pub fn assign(&mut self, lists: &ArrayRef) -> PoolVec<u64> {
        let (keys, mut new_rows) = (key_bytes(lists), PoolVec::new());
        let numbers = PoolVec::from_exact(text_digests(&keys).iter().enumerate().map(|(row, &digest)| {
            let (key, hash) = (keys.value(row), mix(digest));
            let is_same =
                |&(known, number): &(u64, usize)| known == hash && self.bytes[self.ranges[number].clone()] == *key;
            let entry = self.known.entry(hash, is_same, |&(hash, _)| hash).or_insert_with(|| {
                new_rows.push(row as u32);
                self.ranges.push(self.bytes.len()..self.bytes.len() + key.len());
                self.bytes.extend_from_slice(key);
                (hash, self.ranges.len() - 1)
            });
            entry.get().1 as u64
        }));
        if !new_rows.is_empty() {
            self.pieces.push(retain_column(&Column::Flat(lists.clone()).select(&new_rows.into_scalars())));
        }
        numbers
    }

    pub fn lists(&self, numbers: Rows, ty: &ColumnType) -> ArrayRef {
        if self.pieces.is_empty() {
            return null_array(ty, 0);
        }
        let values = concat(&self.pieces).expect("one thread's copying cannot fail");
        flatten(&Column::Flat(values).select(&numbers))
    }
}
