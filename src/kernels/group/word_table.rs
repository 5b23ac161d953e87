//! A hash table from rows of words to consecutive numbers, with linear probing.
//!
//! While its keys are single words within a range that their rows have paid for, an array stands in for the slots.

use super::dense_numbers::DenseNumbers;
use super::slots::{HASH_BITS, Slots};
use crate::data::PoolVec;
use crate::kernels::cache::{prefetch, read_ahead_of};
use crate::kernels::hash::hash_words;
use crate::kernels::simd::vectorized;
use crate::kernels::word::bounds;

pub(super) struct WordTable {
    width: usize,
    slots: Slots,
    /// The keys by number.
    words: PoolVec<u64>,
    /// If there is one, the slots are empty.
    dense: Option<DenseNumbers>,
    /// The least and the greatest key, for as long as an array could span them.
    range: Option<(u64, u64)>,
    rows_seen: u64,
    most_cells: u64,
}

/// An array is cleared in less time than it saves over this many cells' worth of rows.
const CELLS_PER_ROW: u64 = 16;

/// The keys whose cache misses overlap.
const BLOCK: usize = 128;
/// So few keys and their slots stay in cache, and most have their home slot.
const CACHED_KEYS: usize = 1 << 12;

/// A constant width unrolls the hashing, comparing and copying.
macro_rules! with_constant {
    ($width:ident = $value:expr, $call:expr) => {
        match $value {
            $width @ 1 => $call,
            $width @ 2 => $call,
            $width @ 3 => $call,
            $width @ 4 => $call,
            $width => $call,
        }
    };
}

impl WordTable {
    /// `most_cells` limits the array.
    pub fn new(width: usize, most_cells: usize) -> Self {
        let range = (width == 1 && most_cells > 0).then_some((u64::MAX, 0));
        Self {
            width,
            slots: Slots::default(),
            words: PoolVec::new(),
            dense: None,
            range,
            rows_seen: 0,
            most_cells: most_cells as u64,
        }
    }

    /// The least and the greatest key, while an array stands in for the slots.
    pub fn dense_bounds(&self) -> Option<(u64, u64)> {
        self.dense.as_ref().and(self.range)
    }

    pub fn has_close_keys(&self) -> bool {
        self.range.is_some()
    }

    pub fn len(&self) -> usize {
        self.words.len() / self.width
    }

    pub fn words(&self) -> &[u64] {
        &self.words
    }

    pub fn assign(&mut self, keys: &[u64]) -> PoolVec<u32> {
        self.choose_index(keys);
        if let Some(dense) = &mut self.dense {
            return dense.assign(keys, &mut self.words);
        }
        vectorized(
            #[inline(always)]
            || with_constant!(width = self.width, self.assign_runs(keys, width)),
        )
    }

    /// Spares the table from growing until it has so many more keys.
    pub fn reserve(&mut self, keys: usize) {
        if self.range.is_none() {
            self.slots.make_room(self.len(), keys);
        }
    }

    /// The numbers of those keys that have one.
    pub fn find(&self, keys: &[u64]) -> PoolVec<u32> {
        match &self.dense {
            Some(dense) => keys.iter().filter_map(|&key| dense.find(key)).collect(),
            None if self.words.is_empty() => PoolVec::new(),
            None => with_constant!(width = self.width, self.find_rows(keys, width)),
        }
    }

    fn choose_index(&mut self, keys: &[u64]) {
        let Some((least, greatest)) = self.range.filter(|_| !keys.is_empty()) else { return };
        let new = bounds(keys);
        let range = (least.min(new.0), greatest.max(new.1));
        self.rows_seen += keys.len() as u64;
        self.range = Some(range).filter(|(least, greatest)| greatest - least < self.most_cells);
        match &mut self.dense {
            Some(dense) if self.range.is_some() => dense.cover(range),
            Some(_) => {
                self.dense = None;
                let known = std::mem::take(&mut self.words);
                self.assign(&known);
            }
            None if self.range.is_some() && range.1 - range.0 < CELLS_PER_ROW * self.rows_seen => {
                (self.dense, self.slots) = (Some(DenseNumbers::new(range, &self.words)), Slots::default());
            }
            None => {}
        }
    }

    /// Sorted or clustered keys come in runs, of which only the first row is looked up.
    #[inline(always)]
    fn assign_runs(&mut self, keys: &[u64], width: usize) -> PoolVec<u32> {
        let rows = || keys.chunks_exact(width);
        let repeats = rows().zip(rows().skip(1)).take(BLOCK).filter(|(key, next)| are_equal(key, next)).count();
        if 4 * repeats < BLOCK {
            return self.assign_rows(keys, width);
        }
        let (mut firsts, mut runs, mut run) = (PoolVec::scratch(keys.len()), PoolVec::scratch(keys.len() / width), 0);
        let (slots, mut last) = (&mut *firsts, &keys[..width]);
        for (key, own) in rows().zip(runs.iter_mut()) {
            run += usize::from(!are_equal(key, std::mem::replace(&mut last, key)));
            slots[run * width..][..width].copy_from_slice(key);
            *own = run as u32;
        }
        let numbers = self.assign_rows(&firsts[..(run + 1) * width], width);
        runs.iter_mut().for_each(|run| *run = numbers[*run as usize]);
        runs
    }

    #[inline(always)]
    fn assign_rows(&mut self, keys: &[u64], width: usize) -> PoolVec<u32> {
        let (mut numbers, mut len, mut block) = (PoolVec::scratch(keys.len() / width), self.len(), Block::new());
        self.slots.make_room(len, numbers.len());
        self.words.resize_scratch(len * width + keys.len());
        let (slots, words, mut are_most_new) = (&mut self.slots, &mut *self.words, false);
        for (keys, numbers) in keys.chunks(BLOCK * width).zip(numbers.chunks_mut(BLOCK)) {
            let known_before = len;
            if len <= CACHED_KEYS && !are_most_new {
                block.settle_in_cache(Known { slots, words, width }, keys, numbers);
            } else {
                block.hash(slots, keys, width);
                if !are_most_new {
                    block.settle_most(Known { slots, words, width }, len, keys, numbers);
                }
            }
            for (row, hash) in block.unsettled() {
                let key = &keys[row * width..][..width];
                numbers[row] = Known { slots, words, width }.search(hash, key).unwrap_or_else(|free| {
                    words[len * width..][..width].copy_from_slice(key);
                    slots.fill(free, hash, len as u32);
                    len += 1;
                    len as u32 - 1
                });
            }
            are_most_new = 8 * (len - known_before) > 7 * BLOCK;
        }
        self.words.truncate(len * width);
        numbers
    }

    #[inline(always)]
    fn find_rows(&self, keys: &[u64], width: usize) -> PoolVec<u32> {
        let (mut numbers, mut block) = (PoolVec::scratch(keys.len() / width), Block::new());
        let known = Known { slots: &self.slots, words: &self.words, width };
        for (keys, numbers) in keys.chunks(BLOCK * width).zip(numbers.chunks_mut(BLOCK)) {
            block.hash(known.slots, keys, width);
            block.settle_most(known, self.len(), keys, numbers);
            for (row, hash) in block.unsettled() {
                numbers[row] = known.search(hash, &keys[row * width..][..width]).unwrap_or(u32::MAX);
            }
        }
        numbers.iter().copied().filter(|&number| number != u32::MAX).collect()
    }
}

#[derive(Clone, Copy)]
struct Known<'a> {
    slots: &'a Slots,
    words: &'a [u64],
    width: usize,
}

impl Known<'_> {
    /// The key's number, or else the free slot for it.
    #[inline(always)]
    fn search(self, hash: u64, key: &[u64]) -> Result<u32, usize> {
        self.slots.search(hash, |number| self.is(number, key))
    }

    #[inline(always)]
    fn is(self, number: u32, key: &[u64]) -> bool {
        are_equal(&self.words[number as usize * self.width..][..self.width], key)
    }
}

#[inline(always)]
fn are_equal(a: &[u64], b: &[u64]) -> bool {
    a.iter().zip(b).fold(0, |differences, (a, b)| differences | (a ^ b)) == 0
}

/// Each step is a pass with no branch on the data, so that the cache misses of many rows overlap.
struct Block {
    hashes: [u64; BLOCK],
    /// The first `misses` are the rows that still lack a number.
    unsettled: [u8; BLOCK],
    misses: usize,
}

impl Block {
    fn new() -> Self {
        Self { hashes: [0; BLOCK], unsettled: [0; BLOCK], misses: 0 }
    }

    #[inline(always)]
    fn hash(&mut self, slots: &Slots, keys: &[u64], width: usize) {
        read_ahead_of(keys);
        for (hash, key) in self.hashes.iter_mut().zip(keys.chunks_exact(width)) {
            *hash = hash_words(key) & HASH_BITS;
            slots.prefetch(*hash);
        }
        (self.unsettled, self.misses) = (std::array::from_fn(|row| row as u8), keys.len() / width);
    }

    /// Numbers the keys that are in or near their home slot.
    #[inline(always)]
    fn settle_most(&mut self, known: Known, len: usize, keys: &[u64], numbers: &mut [u32]) {
        let guesses = numbers.iter_mut().zip(&self.hashes);
        if 16 * len < known.slots.capacity() {
            guesses.for_each(|(number, &hash)| *number = known.slots.guess::<1>(hash));
        } else {
            for (number, &hash) in guesses {
                *number = known.slots.guess::<3>(hash);
                prefetch(known.words, number.saturating_sub(1) as usize * known.width);
            }
        }
        let mut misses = 0;
        for (row, (number, key)) in numbers.iter_mut().zip(keys.chunks_exact(known.width)).enumerate() {
            let is_guessed = *number != 0;
            *number = number.saturating_sub(1);
            self.unsettled[misses] = row as u8;
            misses += usize::from(!(is_guessed & known.is(*number, key)));
        }
        self.misses = misses;
    }

    /// Hashes the keys and numbers those in their home slot, in one pass, since no load has to be waited for.
    #[inline(always)]
    fn settle_in_cache(&mut self, known: Known, keys: &[u64], numbers: &mut [u32]) {
        read_ahead_of(keys);
        let (mut misses, rows) = (0, numbers.iter_mut().zip(&mut self.hashes).zip(keys.chunks_exact(known.width)));
        for (row, ((number, hash), key)) in rows.enumerate() {
            *hash = hash_words(key) & HASH_BITS;
            let guess = known.slots.at_home(*hash);
            *number = guess.saturating_sub(1);
            self.unsettled[misses % BLOCK] = row as u8;
            misses += usize::from(!((guess != 0) & known.is(*number, key)));
        }
        self.misses = misses;
    }

    #[inline(always)]
    fn unsettled(&self) -> impl Iterator<Item = (usize, u64)> {
        self.unsettled[..self.misses].iter().map(|&row| (row.into(), self.hashes[usize::from(row)]))
    }
}
