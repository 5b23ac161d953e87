//! Numbers the distinct keys of a column set 0, 1, 2 and so on, in the order in which they first appear.

mod dense_numbers;
mod direct;
mod key_range;
mod key_words;
mod list_numbers;
mod slots;
mod text_numbers;
mod word_table;

use arrow::array::ArrayRef;
use arrow::buffer::ScalarBuffer;

use crate::data::{Column, ColumnType, Field, PoolVec};
use direct::DirectCache;
pub use key_range::{KeyRange, KeySpan};
use key_words::KeyWords;
use word_table::WordTable;

/// Any key becomes a few words, and one hash table maps those to groups. Where keys come from a small domain, an array
/// in front of the table remembers its answers.
pub struct GroupTable {
    keys: KeyWords,
    table: WordTable,
    cache: Option<DirectCache>,
    most_cells: usize,
    /// The key, if it is one number that is never null.
    only_number: Option<ColumnType>,
}

impl GroupTable {
    /// With no keys, all rows are one group. An array from keys to groups may take up to `array_bytes`.
    pub fn new(fields: &[Field], array_bytes: usize) -> Self {
        let (keys, most_cells) = (KeyWords::new(fields), array_bytes / size_of::<u32>());
        let only_number = match fields {
            [only] if !only.nullable && direct::is_discrete(&only.ty) && only.ty != ColumnType::Bool => {
                Some(only.ty.clone())
            }
            _ => None,
        };
        // The table has an array of its own for one plain number.
        let cache = (most_cells > 0 && only_number.is_none()).then(|| DirectCache::new(fields));
        Self { table: WordTable::new(keys.width(), most_cells), keys, cache, most_cells, only_number }
    }

    /// For keys that were picked by their hash, and so fill no domain.
    pub fn for_bucket(fields: &[Field]) -> Self {
        Self::new(fields, 0)
    }

    pub fn len(&self) -> usize {
        self.table.len()
    }

    /// Whether groups are found by one load each, which pays even where they outgrow the cache.
    pub fn is_dense(&self) -> bool {
        self.table.dense_bounds().is_some() && !self.keys.is_one_numbered_text()
    }

    /// Whether it is so, or will be if enough rows come with keys like those so far.
    pub fn may_be_dense(&self) -> bool {
        self.table.has_close_keys() && !self.keys.is_one_numbered_text()
    }

    /// Where the keys lie, if each is one number and they are close together.
    pub fn span(&self) -> Option<KeySpan> {
        let (least, greatest) = self.table.dense_bounds()?;
        Some(KeySpan { ty: self.only_number.clone()?, least, greatest })
    }

    /// Spares the table from growing until it has so many more groups.
    pub fn reserve(&mut self, groups: usize) {
        self.keys.reserve(groups);
        self.table.reserve(groups);
    }

    /// The group of each row.
    pub fn assign(&mut self, keys: &[Column], rows: usize) -> PoolVec<u32> {
        if keys.is_empty() {
            self.look_up(keys, rows.min(1));
            return PoolVec::filled(0, rows);
        }
        let mut cache = self.cache.take();
        let cached = cache.as_mut().and_then(|cache| cache.assign(keys, &mut |keys, rows| self.look_up(keys, rows)));
        self.cache = cache;
        cached.unwrap_or_else(|| self.look_up(keys, rows))
    }

    /// The groups of those rows whose keys have been seen.
    pub fn find(&mut self, keys: &[Column], rows: usize) -> PoolVec<u32> {
        let words = self.encode(keys, rows);
        self.table.find(&words)
    }

    fn look_up(&mut self, keys: &[Column], rows: usize) -> PoolVec<u32> {
        let words = self.encode(keys, rows);
        self.table.assign(&words)
    }

    /// A key that has outgrown its form gets another, and the known keys are entered again, under the same numbers.
    fn encode(&mut self, keys: &[Column], rows: usize) -> ScalarBuffer<u64> {
        loop {
            let outgrown = match self.keys.encode(keys, rows) {
                Ok(words) => return words,
                Err(outgrown) => outgrown,
            };
            let (wider, len) = (self.keys.widened(outgrown), self.len());
            let most_cells = if wider.is_one_numbered_text() { usize::MAX } else { self.most_cells };
            let table = std::mem::replace(&mut self.table, WordTable::new(wider.width(), most_cells));
            // SAFETY: the old table holds only rows that the old keys encoded.
            let known = unsafe { std::mem::replace(&mut self.keys, wider).decode(table.words()) };
            self.look_up(&known.into_iter().map(Column::Flat).collect::<Vec<_>>(), len);
        }
    }

    /// The key of each group.
    pub fn into_keys(self) -> Vec<ArrayRef> {
        // SAFETY: the table holds only rows that these keys encoded, since the two are replaced together.
        unsafe { self.keys.decode(self.table.words()) }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;
    use std::sync::Arc;

    use arrow::array::{AsArray, Int64Array, StringViewArray};

    use super::*;
    use crate::data::values;

    /// The groups of each batch are those of a plain map, whichever index and packing the table has come to use.
    fn assert_numbers<K: Clone + Eq + std::hash::Hash>(
        ty: ColumnType,
        batches: &[Vec<K>],
        array: fn(&[K]) -> ArrayRef,
    ) -> (ArrayRef, Vec<K>) {
        let (mut table, mut plain, mut keys) =
            (GroupTable::new(&[Field::new("key", ty, false)], 4000), HashMap::new(), Vec::new());
        for batch in batches {
            let mut number = |key: &K| {
                *plain.entry(key.clone()).or_insert_with(|| (keys.push(key.clone()), keys.len() as u32 - 1).1)
            };
            let expected: Vec<_> = batch.iter().map(&mut number).collect();
            assert_eq!(*table.assign(&[array(batch).into()], batch.len()), expected);
            assert_eq!(*table.find(&[array(batch).into()], batch.len()), expected);
        }
        (table.into_keys().remove(0), keys)
    }

    #[test]
    fn numbers_survive_every_change_between_an_array_and_a_hash_table() {
        let mut random = fastrand::Rng::with_seed(1);
        for centre in [0, i64::MIN + 2000, i64::MAX - 2000] {
            let batch = |reach: i64| (0..20).map(|_| centre + random.i64(-reach..=reach)).collect();
            let batches = [300, 300, 300, 320, 400, 490, 490, 2000, 5].map(batch);
            let (found, keys) =
                assert_numbers(ColumnType::Int64, &batches, |keys| Arc::new(Int64Array::from(keys.to_vec())));
            assert_eq!(values::<i64>(&found), keys);
        }
    }

    #[test]
    fn numbers_survive_the_first_string_that_outgrows_a_word() {
        let batches = [
            vec!["", "a", "a\0", "seven77", "a"],
            vec!["eight888", "a\0"],
            vec!["well over twelve bytes", "", "eight888"],
        ];
        for batches in [&batches[..1], &batches[..2], &batches[1..], &batches] {
            let (found, keys) =
                assert_numbers(ColumnType::String, batches, |keys| Arc::new(StringViewArray::from(keys.to_vec())));
            assert_eq!(found.as_string_view().iter().flatten().collect::<Vec<_>>(), keys);
        }
    }
}
