//! The slots of a hash table with linear probing, whose keys are numbered and kept elsewhere.

use std::hint::select_unpredictable;

use crate::data::PoolVec;
use crate::kernels::cache::prefetch;

/// The part of a hash that a slot keeps. That is all that growing needs to read.
pub(super) const HASH_BITS: u64 = !(u32::MAX as u64);
/// So many slots are looked at with no branch between them.
const WINDOW: usize = 4;

/// Each has a hash above its key's number plus one, or 0.
#[derive(Default)]
pub(super) struct Slots(PoolVec<u64>);

impl Slots {
    pub fn capacity(&self) -> usize {
        self.0.len()
    }

    /// Keeps the table at most half full, even if `more` keys follow the `known` ones.
    pub fn make_room(&mut self, known: usize, more: usize) {
        /// Up to here the slots stay in cache, and spare ones save branches.
        const FEW_KEYS: usize = 1 << 14;
        let needed = 2 * (known + more).max(2 * known.min(FEW_KEYS));
        if needed <= self.capacity() {
            return;
        }
        let mut old = std::mem::replace(&mut self.0, PoolVec::filled(0, needed.next_power_of_two()));
        let (old, mut count) = (&mut *old, 0);
        for at in 0..old.len() {
            old[count] = old[at];
            count += usize::from(old[at] != 0);
        }
        for &slot in &old[..count] {
            let Err(free) = self.search(slot & HASH_BITS, |_| false) else { continue };
            self.0[free] = slot;
        }
    }

    #[inline(always)]
    pub fn prefetch(&self, hash: u64) {
        prefetch(&self.0, self.home(hash));
    }

    /// The number plus one of a key with this hash in the first `STEPS` slots, or 0.
    #[inline(always)]
    pub fn guess<const STEPS: usize>(&self, hash: u64) -> u32 {
        let near = (0..STEPS).map(|step| self.0[(self.home(hash) + step) & (self.capacity() - 1)]);
        near.fold(0, |found, slot| select_unpredictable(slot & HASH_BITS == hash, slot as u32, found))
    }

    /// The number plus one of whichever key is in the first slot for this hash, or 0.
    #[inline(always)]
    pub fn at_home(&self, hash: u64) -> u32 {
        self.0[self.home(hash)] as u32
    }

    /// The number of the key that `is_wanted`, or else the free slot for it.
    #[inline(always)]
    pub fn search(&self, hash: u64, is_wanted: impl Fn(u32) -> bool) -> Result<u32, usize> {
        let (slots, mut at) = (&*self.0, self.home(hash));
        loop {
            if let Some(window) = slots[at..].first_chunk::<{ WINDOW + 1 }>() {
                let ends_search = |slot: u64| (slot == 0) | (slot & HASH_BITS == hash);
                at += (0..WINDOW)
                    .rev()
                    .fold(WINDOW, |first, step| select_unpredictable(ends_search(window[step]), step, first));
            }
            match slots[at] {
                0 => return Err(at),
                slot if slot & HASH_BITS == hash && is_wanted(slot as u32 - 1) => return Ok(slot as u32 - 1),
                _ => at = (at + 1) & (slots.len() - 1),
            }
        }
    }

    #[inline(always)]
    pub fn fill(&mut self, free: usize, hash: u64, number: u32) {
        self.0[free] = hash | u64::from(number + 1);
    }

    /// From the low end of the stored bits, since the keys of a bucket may share the high end.
    #[inline(always)]
    fn home(&self, hash: u64) -> usize {
        (hash >> 32) as usize & (self.capacity() - 1)
    }
}
