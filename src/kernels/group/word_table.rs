//! A hash table from rows of words to consecutive numbers, with linear probing.

use crate::data::PoolVec;
use crate::kernels::hash::{hash_words, prefetch};

pub(super) struct WordTable {
    width: usize,
    /// The upper half of a key's hash above its number plus one, or 0. That is all that growing needs to read.
    slots: PoolVec<u64>,
    /// The keys by number.
    words: PoolVec<u64>,
}

const HASH_BITS: u64 = !(u32::MAX as u64);

impl WordTable {
    pub fn new(width: usize) -> Self {
        Self { width, slots: PoolVec::new(), words: PoolVec::new() }
    }

    pub fn len(&self) -> usize {
        self.words.len() / self.width
    }

    pub fn words(&self) -> &[u64] {
        &self.words
    }

    pub fn assign(&mut self, keys: &[u64]) -> PoolVec<u32> {
        self.make_room(keys.len() / self.width);
        // A constant width unrolls the hashing, comparing and copying.
        match self.width {
            1 => self.assign_rows(keys, 1),
            2 => self.assign_rows(keys, 2),
            3 => self.assign_rows(keys, 3),
            4 => self.assign_rows(keys, 4),
            width => self.assign_rows(keys, width),
        }
    }

    /// The numbers of those keys that have one.
    pub fn find(&self, keys: &[u64]) -> PoolVec<u32> {
        let number_of = |key: &[u64]| {
            let hash = hash_words(key) & HASH_BITS;
            let probes = (home(hash, self.slots.len())..).map(|at| self.slots[at & (self.slots.len() - 1)]);
            let mut numbers = probes
                .take_while(|&slot| slot != 0)
                .filter(|slot| slot & HASH_BITS == hash)
                .map(|slot| slot as u32 - 1);
            numbers.find(|&number| self.words[number as usize * self.width..][..self.width] == *key)
        };
        keys.chunks_exact(self.width).filter(|_| !self.slots.is_empty()).filter_map(number_of).collect()
    }

    #[inline(always)]
    fn assign_rows(&mut self, keys: &[u64], width: usize) -> PoolVec<u32> {
        const BLOCK: usize = 128;
        let mut numbers = PoolVec::scratch(keys.len() / width);
        let mut len = self.len();
        self.words.resize_scratch(len * width + keys.len());
        let (slots, words) = (&mut *self.slots, &mut *self.words);
        let is_same = |a: &[u64], b: &[u64]| a.iter().zip(b).fold(0, |differences, (a, b)| differences | (a ^ b)) == 0;
        let (mut hashes, mut unsettled) = ([0; BLOCK], [0; BLOCK]);

        for (keys, numbers) in keys.chunks(BLOCK * width).zip(numbers.chunks_mut(BLOCK)) {
            for (hash, key) in hashes.iter_mut().zip(keys.chunks_exact(width)) {
                *hash = hash_words(key) & HASH_BITS;
                prefetch(slots, home(*hash, slots.len()));
            }
            // Most keys are in their home slot. Settling those without a branch lets their cache misses overlap.
            let mut misses = 0;
            for (row, (number, key)) in numbers.iter_mut().zip(keys.chunks_exact(width)).enumerate() {
                let slot = slots[home(hashes[row], slots.len())];
                let is_likely = (slot & HASH_BITS == hashes[row]) & (slot != 0);
                *number = if is_likely { slot as u32 - 1 } else { 0 };
                unsettled[misses] = row;
                misses += usize::from(!(is_likely & is_same(&words[*number as usize * width..][..width], key)));
            }
            for &row in &unsettled[..misses] {
                let (hash, key) = (hashes[row], &keys[row * width..][..width]);
                let mut at = home(hash, slots.len());
                numbers[row] = loop {
                    let slot = slots[at];
                    if slot == 0 {
                        words[len * width..][..width].copy_from_slice(key);
                        len += 1;
                        slots[at] = hash | len as u64;
                        break len as u32 - 1;
                    }
                    let number = slot as u32 - 1;
                    if slot & HASH_BITS == hash && is_same(&words[number as usize * width..][..width], key) {
                        break number;
                    }
                    at = (at + 1) & (slots.len() - 1);
                };
            }
        }
        self.words.truncate(len * width);
        numbers
    }

    /// Keeps the table at most half full, even if every one of `rows` keys is new.
    fn make_room(&mut self, rows: usize) {
        let needed = 2 * (self.len() + rows);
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

/// From the low end of the stored bits, since the keys of a bucket may share the high end.
#[inline]
fn home(hash: u64, capacity: usize) -> usize {
    (hash >> 32) as usize & (capacity - 1)
}
