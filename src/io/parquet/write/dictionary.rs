//! Finds the distinct values of a column chunk, and gives up early if they are too many to pay.

use arrow::array::ArrayRef;
use bytemuck::Pod;

use super::stored::PhysicalEncoding;
use crate::data::PoolVec;
use crate::kernels::hash::{BUCKET_BITS, hash_rows};

/// With fewer rows for each entry, Snappy alone does about as well.
const ROWS_PER_ENTRY: usize = 8;
const MAX_ENTRIES: usize = 1 << 15;
const MAX_TEXT_BYTES: usize = 1 << 20;
/// Hashing goes a block at a time, so that giving up wastes little of it.
const BLOCK_ROWS: usize = 2048;
const VACANT: u16 = u16::MAX;

pub struct Dictionary<V> {
    pub entries: PoolVec<V>,
    /// One per value.
    pub codes: PoolVec<u16>,
}

impl<V: Pod> Dictionary<V> {
    /// `values` are those of `array`, which has no nulls.
    pub fn build(stored: &impl PhysicalEncoding<V>, array: &ArrayRef, values: &[V]) -> Option<Self> {
        let most = Some((values.len() / ROWS_PER_ENTRY).min(MAX_ENTRIES)).filter(|&most| most > 0)?;
        let mut table = PoolVec::filled(VACANT, (4 * most).next_power_of_two());
        let (mut entries, mut codes) = (PoolVec::scratch(most), PoolVec::scratch(values.len()));
        let (slots, known) = (&mut *table, &mut *entries);
        let (mut count, mut text_bytes, shift) = (0, 0, u64::BITS - slots.len().ilog2());
        for (block, (values, codes)) in values.chunks(BLOCK_ROWS).zip(codes.chunks_mut(BLOCK_ROWS)).enumerate() {
            let hashes = hash_rows(&[array.slice(block * BLOCK_ROWS, values.len())], values.len());
            for ((value, hash), code) in values.iter().zip(&*hashes).zip(codes) {
                // Rows that come from one bucket of a join or a grouping share the top bits.
                let mut slot = (hash << BUCKET_BITS >> shift) as usize;
                while slots[slot] != VACANT && !stored.same(&known[usize::from(slots[slot])], value) {
                    slot = (slot + 1) & (slots.len() - 1);
                }
                if slots[slot] == VACANT {
                    text_bytes += stored.extra_bytes(value);
                    *known.get_mut(count).filter(|_| text_bytes <= MAX_TEXT_BYTES)? = *value;
                    slots[slot] = count as u16;
                    count += 1;
                }
                *code = slots[slot];
            }
        }
        entries.truncate(count);
        Some(Self { entries, codes })
    }

    /// The bits of a code.
    pub fn width(&self) -> u8 {
        self.entries.len().next_power_of_two().ilog2().max(1) as u8
    }

    /// The entries that some of `codes` stand for, each once, which are cheaper to compare than all the values.
    pub fn entries_among(&self, codes: &[u16]) -> PoolVec<V> {
        let mut used = vec![false; self.entries.len()];
        codes.iter().for_each(|&code| used[usize::from(code)] = true);
        self.entries.iter().zip(used).filter_map(|(&entry, used)| used.then_some(entry)).collect()
    }
}
