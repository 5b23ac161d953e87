//! Gives all copies of a long string one view, so that views can be compared as words.

use std::sync::Arc;

use arrow::array::{Array, AsArray, StringViewArray};
use arrow::buffer::{Buffer, ScalarBuffer};
use hashbrown::HashMap;

use super::word_table::WordTable;
use crate::data::{PoolVec, TextBuilder, View};
use crate::kernels::bits::{set_rows, test_each, test_pairs};
use crate::kernels::cache::prefetch;
use crate::kernels::gather::gather_values;
use crate::kernels::hash::hash_long_text;
use crate::kernels::word::fill_nulls;

/// How many texts ahead of their use they are fetched.
const AHEAD: usize = 8;

pub(super) struct Interner {
    texts: TextBuilder,
    hashes: WordTable,
    /// For each of the hashes, the first text that had it.
    firsts: PoolVec<u128>,
    /// The texts whose hash another had before.
    collided: HashMap<Box<str>, u128>,
}

impl Default for Interner {
    fn default() -> Self {
        let (texts, firsts, collided) = Default::default();
        Self { texts, hashes: WordTable::new(1, 0), firsts, collided }
    }
}

impl Interner {
    /// A null becomes the empty string.
    pub fn views(&mut self, texts: &StringViewArray) -> ScalarBuffer<u128> {
        if texts.data_buffers().is_empty() && texts.null_count() == 0 {
            return texts.views().clone();
        }
        let mut views = PoolVec::new();
        views.extend_from_slice(texts.views());
        fill_nulls(&mut views, texts, 0);
        // A join repeats the very same view, often many times in a row.
        let is_long = test_each(&views, |view| !view.is_inline());
        let (following, previous) = (views.get(1..).unwrap_or_default(), &views[..views.len().saturating_sub(1)]);
        let repeats = set_rows(&test_pairs(following, previous, |view, last| !view.is_inline() & (view == last)));
        let mut later = repeats.iter().peekable();
        let rows = is_long.set_indices_u32().filter(|&row| later.next_if(|&&before| before + 1 == row).is_none());
        let rows: PoolVec<u32> = rows.collect();
        let text = |row: u32| texts.value(row as usize).as_bytes();
        let hashes = PoolVec::from_exact(rows.iter().enumerate().map(|(position, &row)| {
            rows.get(position + AHEAD).into_iter().for_each(|&later| prefetch(text(later), 0));
            hash_long_text(text(row))
        }));
        self.intern(texts, &rows, &hashes, &mut views);
        repeats.iter().for_each(|&before| views[before as usize + 1] = views[before as usize]);
        views.into_scalars()
    }

    /// What the views point into.
    pub fn into_buffers(self) -> Arc<[Buffer]> {
        self.texts.finish(None).as_string_view().data_buffers().clone()
    }

    /// Each step is a pass over all the rows, so that their cache misses overlap.
    fn intern(&mut self, texts: &StringViewArray, rows: &[u32], hashes: &[u64], views: &mut [u128]) {
        let numbers = self.hashes.assign(hashes);
        for (&row, &number) in rows.iter().zip(&*numbers) {
            if number as usize == self.firsts.len() {
                self.firsts.push(self.texts.push_long(texts.value(row as usize)));
            }
        }
        let firsts = gather_values(&self.firsts, &numbers);
        for (position, (&row, &first)) in rows.iter().zip(&*firsts).enumerate() {
            firsts.get(position + AHEAD).into_iter().for_each(|&later| prefetch(self.texts.long_text(later), 0));
            let text = texts.value(row as usize);
            views[row as usize] = match self.texts.long_text(first) == text.as_bytes() {
                true => first,
                false => *self.collided.entry(text.into()).or_insert_with(|| self.texts.push_long(text)),
            };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn texts_with_one_hash_stay_apart() {
        let texts = ["the first long text", "the other long text", "the first long text", "the other long text"];
        let (mut interner, mut views) = (Interner::default(), [0; 4]);
        interner.intern(&StringViewArray::from(texts.to_vec()), &[0, 1, 2, 3], &[7; 4], &mut views);
        assert_eq!(views.map(|view| interner.texts.long_text(view)), texts.map(str::as_bytes));
        assert_eq!(views[..2], views[2..]);
    }
}
