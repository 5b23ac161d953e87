//! Entries sorted by their slot, behind a directory of where each slot starts.
//!
//! Nothing is chained, so the entries of a slot lie side by side however many they are. It is built by counting sort, each
//! range of slots by one task, with no atomics.

use std::ops::Range;

use bytemuck::Pod;

use crate::data::PoolVec;
use crate::error::Result;
use crate::kernels::combine::BucketOrder;
use crate::kernels::workers::{Workers, split_mut};

/// Arbitrary entries after the last, so that a probe may read ahead without looking at a slot's length.
pub(super) const SPARE_ENTRIES: usize = 8;

pub(super) struct Directory<E> {
    /// Slot `s` is `entries[starts[s]..starts[s + 1]]`.
    pub starts: PoolVec<u32>,
    pub entries: PoolVec<E>,
}

impl<E: Pod + Send + Sync> Directory<E> {
    /// `items_of` gives the items of some of the rows. Each has a slot, and becomes an entry.
    pub fn build<I: Pod + Send + Sync>(
        rows: usize,
        slot_bits: u32,
        workers: &impl Workers,
        items_of: impl Fn(Range<usize>) -> PoolVec<I> + Sync,
        slot_of: impl Fn(&I) -> usize + Sync,
        entry_of: impl Fn(&I) -> E + Sync,
    ) -> Result<Self> {
        let step = workers.task_rows_among(rows);
        let range_bits = (4 * (rows / step)).next_power_of_two().ilog2().min(slot_bits).min(8);
        let inner_bits = slot_bits - range_bits;
        let runs = workers.map((0..rows).step_by(step).collect(), |first| {
            let items = items_of(first..rows.min(first + step));
            Ok(group_by_range(items, range_bits, |item| (slot_of(item) >> inner_bits) as u8))
        })?;

        let len_of = |range: usize| runs.iter().map(|(_, ranges)| ranges[range].len()).sum::<usize>();
        let lens: Vec<usize> = (0..1 << range_bits).map(len_of).collect();
        let total = lens.iter().sum::<usize>();
        let (mut entries, mut starts) =
            (PoolVec::scratch(total + SPARE_ENTRIES), PoolVec::scratch((1 << slot_bits) + 1));
        starts[1 << slot_bits] = total as u32;
        let firsts = lens.iter().scan(0, |next, len| Some(std::mem::replace(next, *next + len) as u32));
        let outputs = starts.chunks_mut(1 << inner_bits).zip(split_mut(&mut entries, lens.clone()));
        workers.map(outputs.zip(firsts).enumerate().collect(), |(range, ((starts, entries), first))| {
            let items = || runs.iter().flat_map(|(run, ranges)| &run[ranges[range].clone()]);
            let mask = starts.len() - 1;
            starts.fill(0);
            items().for_each(|item| starts[slot_of(item) & mask] += 1);
            starts.iter_mut().fold(first, |end, slot| {
                *slot += end;
                *slot
            });
            // Filling each slot from its end leaves the directory at the starts.
            items().rev().for_each(|item| {
                let start = &mut starts[slot_of(item) & mask];
                *start -= 1;
                entries[(*start - first) as usize] = entry_of(item);
            });
            Ok(())
        })?;
        Ok(Self { starts, entries })
    }

    pub fn longest_slot(&self) -> usize {
        self.starts.iter().zip(&self.starts[1..]).fold(0, |longest, (start, end)| longest.max(end - start)) as usize
    }

    /// Gives each entry its own position for a row, and returns the rows that they had.
    pub fn renumber(&mut self, row_of: impl Fn(&mut E) -> &mut u32) -> PoolVec<u32> {
        let len = self.entries.len() - SPARE_ENTRIES;
        let entries = self.entries[..len].iter_mut().enumerate();
        PoolVec::from_exact(entries.map(|(position, entry)| std::mem::replace(row_of(entry), position as u32)))
    }
}

fn group_by_range<I: Pod>(
    items: PoolVec<I>,
    range_bits: u32,
    range_of: impl Fn(&I) -> u8,
) -> (PoolVec<I>, Vec<Range<usize>>) {
    if range_bits == 0 {
        let whole = std::iter::once(0..items.len()).collect();
        return (items, whole);
    }
    let places = BucketOrder::new(&PoolVec::from_exact(items.iter().map(range_of)), 1 << range_bits);
    (places.arrange(items.iter().copied()), places.ranges().collect())
}
