//! The general index: a [`Directory`] whose slots come from the keys' hashes.

use std::ops::Range;

use arrow::array::ArrayRef;
use arrow::buffer::NullBuffer;

use super::directory::Directory;
use super::pairs::{Matches, PairBuffer, PairSink};
use crate::data::PoolVec;
use crate::error::Result;
use crate::kernels::cache::prefetch;
use crate::kernels::hash::{BUCKET_BITS, hash_rows};
use crate::kernels::workers::Workers;

/// A hash and a row, in 12 bytes.
type Entry = [u32; 3];

/// A probe reads this many entries from its slot's start without looking at the slot's length.
const READ_AHEAD: usize = 3;

pub(super) struct HashedIndex {
    slot_bits: u32,
    pub directory: Directory<Entry>,
}

impl HashedIndex {
    pub fn build(
        keys: &[ArrayRef],
        rows: usize,
        matchable: Option<&NullBuffer>,
        workers: &impl Workers,
    ) -> Result<Self> {
        // While the directory is small, spare slots are cheaper than the branches that full ones cost.
        let slots_per_row = if rows <= 1 << 20 { 2 } else { 1 };
        let slot_bits = (rows * slots_per_row).next_power_of_two().ilog2().max(1);
        let entries_of = |rows: Range<usize>| {
            let keys: Vec<_> = keys.iter().map(|key| key.slice(rows.start, rows.len())).collect();
            let hashes = hash_rows(&keys, rows.len());
            let entries = hashes.iter().zip(rows).map(|(&hash, row)| [hash as u32, (hash >> 32) as u32, row as u32]);
            match matchable {
                None => PoolVec::from_exact(entries),
                Some(matchable) => entries.filter(|entry| matchable.is_valid(entry[2] as usize)).collect(),
            }
        };
        let slot_of = |entry: &Entry| top_bits(hash_of(entry), slot_bits);
        Ok(Self {
            slot_bits,
            directory: Directory::build(rows, slot_bits, workers, entries_of, slot_of, |entry| *entry)?,
        })
    }

    pub fn renumber(&mut self) -> PoolVec<u32> {
        self.directory.renumber(|entry| &mut entry[2])
    }

    /// Gives the pairs whose hashes are equal.
    pub fn probe<E>(&self, hashes: &[u64], matches: Matches, batch: usize, sink: PairSink<E>) -> Result<(), E> {
        /// The rows between asking for a line and reading it. Asking between the other work hides the cache misses behind it.
        const LEAD: usize = 16;
        let (starts, entries) = (&*self.directory.starts, &*self.directory.entries);
        let slot_of = |hash| top_bits(hash, self.slot_bits);
        let mut pairs = PairBuffer::new(batch);
        for (probe, &hash) in hashes.iter().enumerate() {
            if let Some(&later) = hashes.get(probe + 2 * LEAD) {
                prefetch(starts, slot_of(later));
                let start = starts[slot_of(hashes[probe + LEAD])] as usize;
                prefetch(entries, start);
                prefetch(entries, start + READ_AHEAD);
            }
            let (start, end) = (starts[slot_of(hash)] as usize, starts[slot_of(hash) + 1] as usize);
            pairs.make_room(sink)?;
            if matches == Matches::First {
                let found = entries[start..end].iter().find(|entry| hash_of(entry) == hash);
                found.into_iter().for_each(|entry| pairs.offer(probe, entry[2], true));
                continue;
            }
            for (at, entry) in entries[start..start + READ_AHEAD].iter().enumerate() {
                pairs.offer(probe, entry[2], (start + at < end) & (hash_of(entry) == hash));
            }
            for entry in entries.get(start + READ_AHEAD..end).unwrap_or_default() {
                pairs.make_room(sink)?;
                pairs.offer(probe, entry[2], hash_of(entry) == hash);
            }
        }
        pairs.finish(sink)
    }
}

#[inline]
fn hash_of(entry: &Entry) -> u64 {
    u64::from(entry[0]) | u64::from(entry[1]) << 32
}

/// Skips the bits that all the rows of a bucket share.
#[inline]
fn top_bits(hash: u64, bits: u32) -> usize {
    (hash << BUCKET_BITS >> (u64::BITS - bits)) as usize
}
