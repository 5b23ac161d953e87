//! The general index: rows sorted by the slot of their hash, behind a directory of where each slot starts.
//!
//! Nothing is chained, so the rows of a key lie side by side however many they are. It is built by counting sort, each
//! range of slots by one task, with no atomics.

use arrow::array::ArrayRef;
use arrow::buffer::NullBuffer;

use super::pairs::{Matches, PairBuffer, PairSink};
use crate::data::PoolVec;
use crate::error::Result;
use crate::kernels::combine::Places;
use crate::kernels::hash::{BUCKET_BITS, hash_rows, prefetch};
use crate::kernels::workers::{Workers, split_mut};

/// A hash and a row, in 12 bytes.
type Entry = [u32; 3];

/// A probe reads this many entries from its slot's start without looking at the slot's length.
const READ_AHEAD: usize = 2;

pub(super) struct HashedIndex {
    slot_bits: u32,
    /// Slot `s` is `entries[starts[s]..starts[s + 1]]`.
    starts: PoolVec<u32>,
    entries: PoolVec<Entry>,
}

impl HashedIndex {
    pub fn build(
        keys: &[ArrayRef],
        rows: usize,
        matchable: Option<&NullBuffer>,
        workers: &impl Workers,
    ) -> Result<Self> {
        // While the directory fits the cache anyway, spare slots are cheaper than the branches that full ones cost.
        let slots_per_row = if rows <= 1 << 17 { 2 } else { 1 };
        let slot_bits = (rows * slots_per_row).next_power_of_two().ilog2().max(1);
        let step = workers.rows_per_task();
        let range_bits = (4 * (rows / step)).next_power_of_two().ilog2().min(slot_bits).min(8);

        let runs = workers.map((0..rows).step_by(step).collect(), |first| {
            let len = step.min(rows - first);
            let hashes = hash_rows(&keys.iter().map(|key| key.slice(first, len)).collect::<Vec<_>>(), len);
            let entries =
                hashes.iter().zip(first..rows).map(|(&hash, row)| [hash as u32, (hash >> 32) as u32, row as u32]);
            let entries = match matchable {
                None => PoolVec::from_exact(entries),
                Some(matchable) => entries.filter(|entry| matchable.is_valid(entry[2] as usize)).collect(),
            };
            Ok(group_by_range(entries, range_bits))
        })?;

        let len_of = |range: usize| runs.iter().map(|(_, ranges)| ranges[range].len()).sum::<usize>();
        let lens: Vec<usize> = (0..1 << range_bits).map(len_of).collect();
        let total = lens.iter().sum::<usize>();
        let mut entries = PoolVec::scratch(total + READ_AHEAD);
        let mut starts = PoolVec::scratch((1 << slot_bits) + 1);
        starts[1 << slot_bits] = total as u32;
        let firsts = lens.iter().scan(0, |next, len| Some(std::mem::replace(next, *next + len)));
        let outputs = starts.chunks_mut(1 << (slot_bits - range_bits)).zip(split_mut(&mut entries, lens.clone()));
        workers.map(outputs.zip(firsts).enumerate().collect(), |(range, ((starts, entries), first))| {
            let pieces = runs.iter().map(|(run, ranges)| &run[ranges[range].clone()]);
            sort_by_slot(pieces, slot_bits, first as u32, starts, entries);
            Ok(())
        })?;
        Ok(Self { slot_bits, starts, entries })
    }

    /// Gives the pairs whose hashes are equal.
    pub fn probe<E>(&self, hashes: &[u64], matches: Matches, batch: usize, sink: PairSink<E>) -> Result<(), E> {
        /// Enough to overlap the cache misses of a large index, and few enough that their lines stay in the first level.
        const BLOCK: usize = 64;
        let (starts, entries) = (&*self.starts, &*self.entries);
        let mut pairs = PairBuffer::new(batch);
        let mut spans = [(0, 0); BLOCK];
        for (block, here) in hashes.chunks(BLOCK).enumerate() {
            for &hash in hashes.iter().skip((block + 1) * BLOCK).take(BLOCK) {
                prefetch(starts, top_bits(hash, self.slot_bits));
            }
            for (span, &hash) in spans.iter_mut().zip(here) {
                let slot = top_bits(hash, self.slot_bits);
                *span = (starts[slot] as usize, starts[slot + 1] as usize);
                prefetch(entries, span.0);
            }
            for (offset, (&(start, end), &hash)) in spans.iter().zip(here).enumerate() {
                let probe = block * BLOCK + offset;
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

fn group_by_range(entries: PoolVec<Entry>, range_bits: u32) -> (PoolVec<Entry>, Vec<std::ops::Range<usize>>) {
    if range_bits == 0 {
        let whole = std::iter::once(0..entries.len()).collect();
        return (entries, whole);
    }
    let ranges = PoolVec::from_exact(entries.iter().map(|entry| top_bits(hash_of(entry), range_bits) as u8));
    let places = Places::new(&ranges, 1 << range_bits);
    (places.arrange(entries.iter().copied()), places.ranges().collect())
}

/// Fills one range of the directory, and that range's entries, which start at `first` in the whole index.
fn sort_by_slot<'a>(
    pieces: impl DoubleEndedIterator<Item = &'a [Entry]> + Clone,
    slot_bits: u32,
    first: u32,
    starts: &mut [u32],
    entries: &mut [Entry],
) {
    let mask = starts.len() - 1;
    let slot_of = |entry: &Entry| top_bits(hash_of(entry), slot_bits) & mask;
    starts.fill(0);
    pieces.clone().flatten().for_each(|entry| starts[slot_of(entry)] += 1);
    starts.iter_mut().fold(first, |end, slot| {
        *slot += end;
        *slot
    });
    // Filling each slot from its end leaves the directory at the starts.
    pieces.flatten().rev().for_each(|entry| {
        let start = &mut starts[slot_of(entry)];
        *start -= 1;
        entries[(*start - first) as usize] = *entry;
    });
}
