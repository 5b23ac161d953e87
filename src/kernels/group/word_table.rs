//! A hash table from rows of words to consecutive numbers, with linear probing.
//!
//! While its keys are single words within a range that their rows have paid for, an array stands in for the slots.

use super::dense_numbers::DenseNumbers;
use crate::data::PoolVec;
use crate::kernels::cache::{prefetch, read_ahead_of};
use crate::kernels::hash::hash_words;
use crate::kernels::word::bounds;

pub(super) struct WordTable {
    width: usize,
    /// The upper half of a key's hash above its number plus one, or 0. That is all that growing needs to read.
    slots: PoolVec<u64>,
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

const HASH_BITS: u64 = !(u32::MAX as u64);
/// The keys whose cache misses overlap.
const BLOCK: usize = 128;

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
            slots: PoolVec::new(),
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
        self.make_room(keys.len() / self.width);
        with_constant!(width = self.width, self.assign_rows(keys, width))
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
                (self.dense, self.slots) = (Some(DenseNumbers::new(range, &self.words)), PoolVec::new());
            }
            None => {}
        }
    }

    #[inline(always)]
    fn assign_rows(&mut self, keys: &[u64], width: usize) -> PoolVec<u32> {
        let (mut numbers, mut len, mut block) = (PoolVec::scratch(keys.len() / width), self.len(), Block::new());
        self.words.resize_scratch(len * width + keys.len());
        let (slots, words) = (&mut *self.slots, &mut *self.words);
        for (keys, numbers) in keys.chunks(BLOCK * width).zip(numbers.chunks_mut(BLOCK)) {
            for (row, hash) in block.settle_most(Known { slots, words, width }, len, keys, numbers) {
                let key = &keys[row * width..][..width];
                numbers[row] = Known { slots, words, width }.search(hash, key).unwrap_or_else(|free| {
                    words[len * width..][..width].copy_from_slice(key);
                    len += 1;
                    slots[free] = hash | len as u64;
                    len as u32 - 1
                });
            }
        }
        self.words.truncate(len * width);
        numbers
    }

    #[inline(always)]
    fn find_rows(&self, keys: &[u64], width: usize) -> PoolVec<u32> {
        let (mut numbers, mut block) = (PoolVec::scratch(keys.len() / width), Block::new());
        let known = Known { slots: &self.slots, words: &self.words, width };
        for (keys, numbers) in keys.chunks(BLOCK * width).zip(numbers.chunks_mut(BLOCK)) {
            for (row, hash) in block.settle_most(known, self.len(), keys, numbers) {
                numbers[row] = known.search(hash, &keys[row * width..][..width]).unwrap_or(u32::MAX);
            }
        }
        numbers.iter().copied().filter(|&number| number != u32::MAX).collect()
    }

    /// Keeps the table at most half full, even if every one of `rows` keys is new.
    fn make_room(&mut self, rows: usize) {
        /// Up to here the slots stay in cache, and spare ones save branches.
        const FEW_KEYS: usize = 1 << 14;
        let needed = 2 * (self.len() + rows).max(2 * self.len().min(FEW_KEYS));
        if needed <= self.slots.len() {
            return;
        }
        let capacity = needed.next_power_of_two();
        let old = std::mem::replace(&mut self.slots, PoolVec::filled(0, capacity));
        let slots = &mut *self.slots;
        for &slot in old.iter().filter(|&&slot| slot != 0) {
            let mut at = home(slot & HASH_BITS, capacity);
            while slots[at] != 0 {
                at = (at + 1) & (capacity - 1);
            }
            slots[at] = slot;
        }
    }
}

#[derive(Clone, Copy)]
struct Known<'a> {
    slots: &'a [u64],
    words: &'a [u64],
    width: usize,
}

impl Known<'_> {
    /// The key's number, or else the free slot for it.
    #[inline(always)]
    fn search(self, hash: u64, key: &[u64]) -> Result<u32, usize> {
        let mut at = home(hash, self.slots.len());
        loop {
            match self.slots[at] {
                0 => return Err(at),
                slot if slot & HASH_BITS == hash && self.is(slot as u32 - 1, key) => return Ok(slot as u32 - 1),
                _ => at = (at + 1) & (self.slots.len() - 1),
            }
        }
    }

    /// The number plus one of a key with this hash in the first `STEPS` slots, or 0.
    #[inline(always)]
    fn guess<const STEPS: usize>(self, hash: u64) -> u32 {
        let near = (0..STEPS).map(|step| self.slots[(home(hash, self.slots.len()) + step) & (self.slots.len() - 1)]);
        near.fold(0, |found, slot| std::hint::select_unpredictable(slot & HASH_BITS == hash, slot as u32, found))
    }

    #[inline(always)]
    fn is(self, number: u32, key: &[u64]) -> bool {
        let own = &self.words[number as usize * self.width..][..self.width];
        own.iter().zip(key).fold(0, |differences, (a, b)| differences | (a ^ b)) == 0
    }
}

struct Block {
    hashes: [u64; BLOCK],
    unsettled: [usize; BLOCK],
}

impl Block {
    fn new() -> Self {
        Self { hashes: [0; BLOCK], unsettled: [0; BLOCK] }
    }

    /// Numbers the keys that are in or near their home slot, and returns the other rows with their hashes.
    ///
    /// Each step is a pass with no branch on the data, so that the cache misses of many rows overlap.
    #[inline(always)]
    fn settle_most(
        &mut self,
        known: Known,
        len: usize,
        keys: &[u64],
        numbers: &mut [u32],
    ) -> impl Iterator<Item = (usize, u64)> + use<'_> {
        read_ahead_of(keys);
        let keys = || keys.chunks_exact(known.width);
        for (hash, key) in self.hashes.iter_mut().zip(keys()) {
            *hash = hash_words(key) & HASH_BITS;
            prefetch(known.slots, home(*hash, known.slots.len()));
        }
        let guesses = numbers.iter_mut().zip(&self.hashes);
        if 16 * len < known.slots.len() {
            guesses.for_each(|(number, &hash)| *number = known.guess::<1>(hash));
        } else {
            for (number, &hash) in guesses {
                *number = known.guess::<3>(hash);
                prefetch(known.words, number.saturating_sub(1) as usize * known.width);
            }
        }
        let mut misses = 0;
        for (row, (number, key)) in numbers.iter_mut().zip(keys()).enumerate() {
            let is_guessed = *number != 0;
            *number = number.saturating_sub(1);
            self.unsettled[misses] = row;
            misses += usize::from(!(is_guessed & known.is(*number, key)));
        }
        self.unsettled[..misses].iter().map(|&row| (row, self.hashes[row]))
    }
}

/// From the low end of the stored bits, since the keys of a bucket may share the high end.
#[inline]
fn home(hash: u64, capacity: usize) -> usize {
    (hash >> 32) as usize & (capacity - 1)
}
