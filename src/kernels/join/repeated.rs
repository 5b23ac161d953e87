//! The index for repeated keys that lie close together: a [`Directory`] of rows with a slot for each key.

use std::ops::Range;

use arrow::array::ArrayRef;

use super::directory::{Directory, SPARE_ENTRIES};
use super::pairs::{Matches, PairBuffer, PairSink};
use crate::data::PoolVec;
use crate::error::Result;
use crate::kernels::word::words;
use crate::kernels::workers::Workers;

pub(super) struct RepeatedIndex {
    least: u64,
    /// Its last slot is empty, and every key out of range is sent there.
    pub directory: Directory<u32>,
    /// Whether each entry is its own position, and so need not be read.
    is_renumbered: bool,
}

impl RepeatedIndex {
    /// The keys have no nulls, and their words lie within the bounds.
    pub fn build(key: &ArrayRef, (least, greatest): (u64, u64), workers: &impl Workers) -> Result<Self> {
        let items_of = |rows: Range<usize>| {
            let words = words(&key.slice(rows.start, rows.len()));
            PoolVec::from_exact(words.iter().zip(rows).map(|(word, row)| [(word - least) as u32, row as u32]))
        };
        let slot_bits = (greatest - least + 2).next_power_of_two().ilog2();
        let directory =
            Directory::build(key.len(), slot_bits, workers, items_of, |item| item[0] as usize, |item| item[1])?;
        Ok(Self { least, directory, is_renumbered: false })
    }

    pub fn renumber(&mut self) -> PoolVec<u32> {
        self.is_renumbered = true;
        let mut rows = std::mem::take(&mut self.directory.entries);
        rows.truncate(rows.len() - SPARE_ENTRIES);
        rows
    }

    pub fn probe<E>(&self, key: &ArrayRef, matches: Matches, batch: usize, sink: PairSink<E>) -> Result<(), E> {
        let (starts, entries) = (&*self.directory.starts, &*self.directory.entries);
        let longest = if matches == Matches::First { 1 } else { u32::MAX };
        // A pass of its own lets the cache misses overlap.
        let runs = PoolVec::from_exact(words(key).iter().map(|word| {
            let slot = word.wrapping_sub(self.least).min(starts.len() as u64 - 2) as usize;
            [starts[slot], longest.min(starts[slot + 1] - starts[slot])]
        }));
        let mut pairs = PairBuffer::new(batch);
        for (probe, &[mut start, mut len]) in runs.iter().enumerate() {
            loop {
                let rows = match self.is_renumbered {
                    true => std::array::from_fn(|offset| start.wrapping_add(offset as u32)),
                    false => *entries[start as usize..].first_chunk().expect("there are spare entries"),
                };
                let taken = len.min(SPARE_ENTRIES as u32);
                pairs.make_room(sink)?;
                pairs.offer_run(probe, rows, taken as usize);
                (start, len) = (start + taken, len - taken);
                if len == 0 {
                    break;
                }
            }
        }
        pairs.finish(sink)
    }
}
