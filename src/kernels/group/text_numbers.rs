//! Numbers the distinct strings of a key column, so that half a word can stand for each.

use std::slice;

use arrow::array::{ArrayRef, AsArray, StringViewArray};
use arrow::buffer::NullBuffer;

use super::direct::DirectCache;
use super::slots::{HASH_BITS, Slots};
use crate::data::{Column, Field, PoolVec, Rows, TextBuilder, View};
use crate::kernels::cache::prefetch;
use crate::kernels::gather::flatten;
use crate::kernels::hash::{mix, text_digest};
use crate::kernels::word::fill_nulls;

/// The strings whose cache misses overlap.
const BLOCK: usize = 64;
/// No string has this view, since the bytes after its end are zeros.
const NULL_VIEW: u128 = 1 << 32;

pub(super) struct TextNumbers {
    table: TextTable,
    cache: DirectCache,
}

#[derive(Default)]
struct TextTable {
    slots: Slots,
    /// By number. A null is an empty one.
    texts: TextBuilder,
    null: Option<u32>,
}

impl TextNumbers {
    pub fn new(field: &Field) -> Self {
        Self { table: TextTable::default(), cache: DirectCache::new(slice::from_ref(field)) }
    }

    /// A null gets a number too.
    pub fn assign(&mut self, key: &Column) -> PoolVec<u32> {
        let mut look_up = |keys: &[Column], _| self.table.assign(flatten(&keys[0]).as_string_view());
        let keys = slice::from_ref(key);
        self.cache.assign(keys, &mut look_up).unwrap_or_else(|| look_up(keys, key.len()))
    }

    pub fn reserve(&mut self, texts: usize) {
        self.table.slots.make_room(self.table.texts.len(), texts);
    }

    pub fn into_texts(self, numbers: Rows) -> ArrayRef {
        let TextTable { texts, null, .. } = self.table;
        let nulls = null.map(|null| NullBuffer::from_iter((0..texts.len() as u32).map(|number| number != null)));
        flatten(&Column::Flat(texts.finish(nulls)).select(&numbers))
    }
}

impl TextTable {
    fn assign(&mut self, texts: &StringViewArray) -> PoolVec<u32> {
        let buffers = &texts.data_buffers()[..];
        self.assign_by(texts, |view| mix(text_digest(view, buffers)))
    }

    /// Each step is a pass over a block of rows, and asks for the memory that the next needs.
    #[inline(always)]
    fn assign_by(&mut self, texts: &StringViewArray, hash: impl Fn(&u128) -> u64) -> PoolVec<u32> {
        let (buffers, mut views) = (&texts.data_buffers()[..], PoolVec::from_exact(texts.views().iter().copied()));
        fill_nulls(&mut views, texts, NULL_VIEW);
        self.slots.make_room(self.texts.len(), views.len());
        let (mut numbers, mut last) = (PoolVec::scratch(views.len()), (u128::MAX, 0));
        let (mut rows, mut hashes, mut guesses) = ([0; BLOCK], [0; BLOCK], [0; BLOCK]);
        for (block, numbers) in numbers.chunks_mut(BLOCK).enumerate() {
            let (views, later) = views[block * BLOCK..].split_at(numbers.len());
            later.iter().take(BLOCK).for_each(|view| view.prefetch_text(buffers));
            // A join or a dictionary repeats the very same view, often many times in a row.
            let (mut count, mut runs, number_before) = (0, [0; BLOCK], last.1);
            for (row, &view) in views.iter().enumerate() {
                rows[count] = row;
                count += usize::from(view != std::mem::replace(&mut last.0, view));
                runs[row] = count;
            }
            for (own, &row) in hashes.iter_mut().zip(&rows[..count]) {
                *own = hash(&views[row]) & HASH_BITS;
                self.slots.prefetch(*own);
            }
            for (guess, &hash) in guesses.iter_mut().zip(&hashes[..count]) {
                *guess = self.slots.guess::<3>(hash).wrapping_sub(1);
                prefetch(self.texts.views(), *guess as usize);
            }
            let guessed = guesses[..count].iter().filter_map(|&guess| self.texts.views().get(guess as usize));
            guessed.for_each(|view| self.texts.prefetch_text(view));
            let mut of_run = [number_before; BLOCK + 1];
            for run in 0..count {
                let view = &views[rows[run]];
                let is_guessed = guesses[run] != u32::MAX && self.is(guesses[run], view, view.text(buffers));
                of_run[run + 1] = if is_guessed {
                    guesses[run]
                } else {
                    self.find_or_add(hashes[run], view, texts, block * BLOCK + rows[run])
                };
            }
            numbers.iter_mut().zip(runs).for_each(|(number, run)| *number = of_run[run]);
            last.1 = of_run[count];
        }
        numbers
    }

    #[inline(always)]
    fn is(&self, number: u32, view: &u128, text: &[u8]) -> bool {
        let own = &self.texts.views()[number as usize];
        match view.is_inline() {
            true => *view == if self.null == Some(number) { NULL_VIEW } else { *own },
            false => *own as u64 == *view as u64 && self.texts.long_text(*own) == text,
        }
    }

    #[inline(always)]
    fn find_or_add(&mut self, hash: u64, view: &u128, texts: &StringViewArray, row: usize) -> u32 {
        let text = if *view == NULL_VIEW { "" } else { texts.value(row) };
        self.slots.search(hash, |number| self.is(number, view, text.as_bytes())).unwrap_or_else(|free| {
            let number = self.texts.len() as u32;
            self.slots.fill(free, hash, number);
            self.texts.push(text);
            self.null = self.null.or((*view == NULL_VIEW).then_some(number));
            number
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn texts_with_one_hash_stay_apart() {
        let texts = [Some("the first long text"), Some("the firsT long text"), None, Some(""), Some("short")];
        let (mut table, numbers) = (TextTable::default(), [0, 1, 1, 2, 2, 3, 4, 0, 3, 2].repeat(20));
        let batch = StringViewArray::from_iter(numbers.iter().map(|&number| texts[number as usize]));
        assert_eq!(*table.assign_by(&batch, |_| 7 << 32), numbers);
        assert_eq!(*table.assign_by(&batch.slice(3, 70), |_| 7 << 32), numbers[3..73]);
    }
}
