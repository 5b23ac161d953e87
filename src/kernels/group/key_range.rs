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

/// The values of a type whose words lie between two bounds.
#[derive(Clone)]
pub struct KeySpan {
    pub(super) ty: ColumnType,
    pub(super) least: u64,
    pub(super) greatest: u64,
}

impl KeySpan {
    pub fn len(&self) -> usize {
        usize::try_from(self.greatest - self.least).map_or(usize::MAX, |gap| gap.saturating_add(1))
    }

    /// With room for the keys that have not shown up yet.
    pub fn with_margin(self) -> Self {
        let margin = (self.greatest - self.least) / 64;
        Self { least: self.least.saturating_sub(margin), greatest: self.greatest.saturating_add(margin), ..self }
    }

    pub fn covering(self, other: Self) -> Self {
        Self { least: self.least.min(other.least), greatest: self.greatest.max(other.greatest), ..self }
    }

    pub fn pieces(&self, len: usize) -> impl Iterator<Item = Self> {
        (self.least..=self.greatest).step_by(len).map(move |least| Self {
            ty: self.ty.clone(),
            least,
            greatest: least.saturating_add(len as u64 - 1).min(self.greatest),
        })
    }

    /// How many of the ascending `keys` lie in or before this span.
    pub fn rows_up_to_end(&self, keys: &ArrayRef) -> usize {
        with_native!(keys.data_type(),
            T => values::<T>(keys).partition_point(|key| key.word() <= self.greatest),
            _ => unreachable!("a span is of numbers")
        )
    }
}

pub struct KeyRange {
    span: KeySpan,
    seen: PoolVec<u64>,
}

impl KeyRange {
    pub fn new(span: KeySpan) -> Self {
        Self { seen: PoolVec::filled(0, span.len().div_ceil(64)), span }
    }

    pub fn span(&self) -> &KeySpan {
        &self.span
    }

    /// The group of each row, unless some key is out of range.
    pub fn assign(&mut self, key: &Column) -> Option<PoolVec<u32>> {
        let (key, least, mut farthest) = (flatten(key), self.span.least, 0);
        let groups = with_native!(key.data_type(),
            T => vectorized(#[inline(always)] || PoolVec::from_exact(values::<T>(&key).iter().map(|value| {
                farthest = value.word().wrapping_sub(least).max(farthest);
                value.word().wrapping_sub(least) as u32
            }))),
            _ => return None
        );
        let seen = (farthest < self.span.len() as u64).then_some(&mut *self.seen)?;
        groups.iter().for_each(|&group| seen[group as usize / 64] |= 1 << (group % 64));
        Some(groups)
    }

    /// The groups that have rows, and their keys, which ascend.
    pub fn into_keys(self) -> (Rows, ArrayRef) {
        let groups = set_rows(&BooleanBuffer::new(self.seen.into_buffer(), 0, self.span.len()));
        let words = groups.iter().map(|&group| self.span.least + u64::from(group));
        let keys = with_native!(self.span.ty.physical(),
            T => PoolVec::from_exact(words.map(T::from_word)).into_array(None),
            _ => unreachable!("a span is of numbers")
        );
        (groups, keys)
    }
}
