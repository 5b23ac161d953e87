//! Numbers the distinct keys of a column set 0, 1, 2 and so on, in the order in which they first appear.

mod direct;
mod key_words;
mod list_numbers;
mod word_table;

use arrow::array::ArrayRef;

use crate::data::{Column, Field, PoolVec};
use direct::DirectCache;
use key_words::KeyWords;
use word_table::WordTable;

/// Any key becomes a few words, and one hash table maps those to groups. Where keys come from a small domain, an array
/// in front of the table remembers its answers.
pub struct GroupTable {
    keys: KeyWords,
    table: WordTable,
    cache: Option<DirectCache>,
}

impl GroupTable {
    /// With no keys, all rows are one group.
    pub fn new(fields: &[Field]) -> Self {
        Self { cache: Some(DirectCache::new(fields)), ..Self::for_bucket(fields) }
    }

    /// For keys that were picked by their hash, and so fill no domain.
    pub fn for_bucket(fields: &[Field]) -> Self {
        let keys = KeyWords::new(fields);
        Self { table: WordTable::new(keys.width()), keys, cache: None }
    }

    pub fn len(&self) -> usize {
        self.table.len()
    }

    /// The group of each row.
    pub fn assign(&mut self, keys: &[Column], rows: usize) -> PoolVec<u32> {
        let mut look_up = |keys: &[Column], rows| self.table.assign(&self.keys.encode(keys, rows));
        if keys.is_empty() {
            look_up(keys, rows.min(1));
            return PoolVec::filled(0, rows);
        }
        let cached = self.cache.as_mut().and_then(|cache| cache.assign(keys, &mut look_up));
        cached.unwrap_or_else(|| look_up(keys, rows))
    }

    /// The groups of those rows whose keys have been seen.
    pub fn find(&mut self, keys: &[Column], rows: usize) -> PoolVec<u32> {
        self.table.find(&self.keys.encode(keys, rows))
    }

    /// The key of each group.
    pub fn into_keys(self) -> Vec<ArrayRef> {
        self.keys.decode(self.table.words())
    }
}
