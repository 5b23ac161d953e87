//! Groups that need no table: every number of a range is one, whether or not a row has it.
//!
//! Where the groups outgrow the cache, that halves the misses of an aggregation.

use arrow::array::ArrayRef;
use arrow::buffer::BooleanBuffer;

use crate::data::{Column, ColumnType, PoolVec, Rows, values, with_native};
use crate::kernels::bits::set_rows;
use crate::kernels::gather::flatten;
use crate::kernels::simd::vectorized;
use crate::kernels::word::KeyWord;

/// The array of a shorter range stays in cache anyway.
const SHORTEST: u64 = 1 << 14;
/// The share of a range that must have been seen.
const FILLED: u64 = 4;

pub struct KeyRange {
    ty: ColumnType,
    least: u64,
    len: usize,
    seen: PoolVec<u64>,
}

impl KeyRange {
    /// With a margin for the keys that have not shown up yet.
    pub(super) fn around((least, greatest): (u64, u64), keys: usize, ty: ColumnType) -> Option<Self> {
        let span = Some(greatest - least).filter(|span| (SHORTEST..FILLED * keys as u64).contains(span))?;
        let (least, greatest) = (least.saturating_sub(span / 64), greatest.saturating_add(span / 64));
        let len = (greatest - least) as usize + 1;
        Some(Self { ty, least, len, seen: PoolVec::filled(0, len.div_ceil(64)) })
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// The group of each row, unless some key is out of range.
    pub fn assign(&mut self, key: &Column) -> Option<PoolVec<u32>> {
        let (key, least, mut farthest) = (flatten(key), self.least, 0);
        let groups = with_native!(key.data_type(),
            T => vectorized(#[inline(always)] || PoolVec::from_exact(values::<T>(&key).iter().map(|value| {
                farthest = value.word().wrapping_sub(least).max(farthest);
                value.word().wrapping_sub(least) as u32
            }))),
            _ => return None
        );
        let seen = (farthest < self.len as u64).then_some(&mut *self.seen)?;
        groups.iter().for_each(|&group| seen[group as usize / 64] |= 1 << (group % 64));
        Some(groups)
    }

    /// The groups that have rows, and their keys.
    pub fn into_keys(self) -> (Rows, ArrayRef) {
        let groups = set_rows(&BooleanBuffer::new(self.seen.into_buffer(), 0, self.len));
        let words = groups.iter().map(|&group| self.least + u64::from(group));
        let keys = with_native!(self.ty.physical(),
            T => PoolVec::from_exact(words.map(T::from_word)).into_array(None),
            _ => unreachable!("a range is of numbers")
        );
        (groups, keys)
    }
}
