//! Numbers the distinct strings of a key column, so that half a word can stand for each.

use std::slice;

use arrow::array::{Array, ArrayRef, AsArray, StringViewArray};
use arrow::buffer::NullBuffer;

use super::direct::DirectCache;
use super::slots::{HASH_BITS, Slots};
use crate::data::{Column, Field, PoolVec, Rows, TextBuilder, View, are_same_long_texts};
use crate::kernels::cache::prefetch;
use crate::kernels::gather::{flatten, gather_values};
use crate::kernels::hash::view_digests;
use crate::kernels::word::fill_nulls;

/// The strings whose cache misses overlap.
const BLOCK: usize = 64;
const UNKNOWN: u32 = u32::MAX;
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
        let (mut views, mut runs) = (PoolVec::from_exact(texts.views().iter().copied()), PoolVec::scratch(texts.len()));
        fill_nulls(&mut views, texts, NULL_VIEW);
        // A join or a dictionary repeats the very same view, often many times in a row.
        let (mut firsts, mut count, mut last) = (PoolVec::<u32>::scratch(texts.len()), 0, u128::MAX);
        let (slots, firsts_so_far) = (&mut *views, &mut *firsts);
        for (row, run) in runs.iter_mut().enumerate() {
            (slots[count], firsts_so_far[count]) = (slots[row], row as u32);
            count += usize::from(slots[row] != std::mem::replace(&mut last, slots[row]));
            *run = count as u32 - 1;
        }
        let (views, buffers) = (&views[..count], &texts.data_buffers()[..]);
        let numbers = self.assign_hashed(texts, &firsts[..count], views, &view_digests(views, buffers));
        if count == runs.len() { numbers } else { gather_values(&numbers, &runs) }
    }

    /// For some `rows` of `texts`. Each step is a pass over a block of them, and asks for the memory that the next needs.
    fn assign_hashed(&mut self, texts: &StringViewArray, rows: &[u32], views: &[u128], hashes: &[u64]) -> PoolVec<u32> {
        self.slots.make_room(self.texts.len(), rows.len());
        let (mut numbers, mut unsettled) = (PoolVec::scratch(rows.len()), [0; BLOCK]);
        for (first, numbers) in (0..).step_by(BLOCK).zip(numbers.chunks_mut(BLOCK)) {
            hashes[first..].iter().skip(BLOCK).take(BLOCK).for_each(|hash| self.slots.prefetch(*hash));
            let (known, null) = (self.texts.views(), self.null.unwrap_or(UNKNOWN));
            for (number, hash) in numbers.iter_mut().zip(&hashes[first..]) {
                *number = self.slots.guess::<3>(hash & HASH_BITS).wrapping_sub(1);
                prefetch(known, known.len().min(*number as usize));
            }
            let (mut misses, guessed) = (0, |number: u32| known.get(number as usize).unwrap_or(&u128::MAX));
            for (at, (&number, view)) in numbers.iter().zip(&views[first..]).enumerate() {
                unsettled[misses] = at;
                misses += usize::from(!((guessed(number) == view) & view.is_inline() & (number != null)));
            }
            let with_guess = unsettled[..misses].iter().filter_map(|&at| known.get(numbers[at] as usize));
            with_guess.for_each(|view| self.texts.prefetch_text(view));
            for &at in &unsettled[..misses] {
                let (view, hash) = (&views[first + at], hashes[first + at] & HASH_BITS);
                let text = if *view == NULL_VIEW { "" } else { texts.value(rows[first + at] as usize) };
                if numbers[at] == UNKNOWN || !self.is(numbers[at], view, text.as_bytes()) {
                    numbers[at] = self.find_or_add(hash, view, text);
                }
            }
        }
        numbers
    }

    #[inline(always)]
    fn is(&self, number: u32, view: &u128, text: &[u8]) -> bool {
        let own = &self.texts.views()[number as usize];
        match view.is_inline() {
            true => *view == if self.null == Some(number) { NULL_VIEW } else { *own },
            false => *own as u64 == *view as u64 && are_same_long_texts(self.texts.long_text(*own), text),
        }
    }

    #[inline(always)]
    fn find_or_add(&mut self, hash: u64, view: &u128, text: &str) -> u32 {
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
        let mut views = batch.views().to_vec();
        fill_nulls(&mut views, &batch, NULL_VIEW);
        assert_eq!(*table.assign_hashed(&batch, &Vec::from_iter(0..200), &views, &[7 << 32; 200]), numbers);
        assert_eq!(*TextTable::default().assign(&batch), numbers);
    }
}
