//! A small summary of one key column of a join, which tells most of the values that cannot match.

use arrow::array::ArrayRef;
use arrow::buffer::BooleanBuffer;
use arrow::datatypes::DataType;

use crate::data::{Column, PoolVec, values};
use crate::error::Result;
use crate::kernels::bits::{gather_bits, test_each};
use crate::kernels::gather::flatten;
use crate::kernels::hash::hash_rows;
use crate::kernels::word::{KeyWord, words};
use crate::kernels::workers::Workers;

/// A larger filter would miss the cache as often as the table that it stands before.
const MOST_BITS: u64 = 1 << 25;
/// Up to here a bitmap is worth clearing for however few keys.
const FEW_BITS: u64 = 1 << 23;
/// With three bits set for each key, about one other value in a hundred passes.
const BLOOM_BITS_PER_KEY: u64 = 16;

pub enum KeyFilter {
    /// The keys are likely to fill this range of words.
    Range { least: u64, span: u64 },
    /// A bit for each word from `least` on, and then a clear one that every word out of range is sent to.
    Bitmap { least: u64, bits: PoolVec<u64> },
    /// All the bits of a key are in one word, so that a test is one load.
    Bloom(PoolVec<u64>),
}

impl KeyFilter {
    /// `keys` have no nulls. `range` is their least and greatest word, if a word says all about such a key.
    pub fn build(keys: &[ArrayRef], range: Option<(u64, u64)>, workers: &impl Workers) -> Result<Option<Self>> {
        let count: u64 = keys.iter().map(|part| part.len() as u64).sum();
        Ok(Some(match range.map(|(least, greatest)| (least, greatest - least)) {
            Some((least, span)) if span < count && count > FEW_BITS / 64 => Self::Range { least, span },
            Some((least, span)) if span < (64 * count).clamp(FEW_BITS, MOST_BITS) => {
                let bits = set_bits(keys, (span as usize + 2).div_ceil(64), workers, |part, set| {
                    words(part)
                        .iter()
                        .for_each(|word| set[((word - least) / 64) as usize] |= 1 << ((word - least) % 64));
                })?;
                Self::Bitmap { least, bits }
            }
            _ if count * BLOOM_BITS_PER_KEY > MOST_BITS => return Ok(None),
            _ => {
                let len = (count * BLOOM_BITS_PER_KEY / 64).max(1).next_power_of_two() as usize;
                Self::Bloom(set_bits(keys, len, workers, |part, set| {
                    hashes(part).iter().for_each(|&hash| set[bloom_word(hash, len)] |= bloom_bits(hash));
                })?)
            }
        }))
    }

    /// The values that may be among the keys.
    pub fn test(&self, column: &Column) -> BooleanBuffer {
        match self {
            &Self::Range { least, span } => test_words(column, move |word| word.wrapping_sub(least) <= span),
            Self::Bitmap { least, bits } => {
                let (least, bits, beyond) = (*least, &bits[..], 64 * bits.len() as u64 - 1);
                test_words(column, move |word| {
                    let bit = word.wrapping_sub(least).min(beyond);
                    bits[(bit / 64) as usize] >> (bit % 64) & 1 == 1
                })
            }
            Self::Bloom(bits) => {
                let bits = &bits[..];
                test_each(&hashes(&flatten(column)), move |&hash| {
                    !bits[bloom_word(hash, bits.len())] & bloom_bits(hash) == 0
                })
            }
        }
    }
}

/// For the usual keys this is one loop, with no array in between. A null may pass or not.
fn test_words(column: &Column, test: impl Fn(u64) -> bool) -> BooleanBuffer {
    fn of_type<T: KeyWord>(column: &Column, test: impl Fn(u64) -> bool) -> BooleanBuffer {
        let source = values::<T>(column.source());
        match column {
            Column::Indexed { rows, .. } if 4 * source.len() < rows.len() => {
                gather_bits(&test_each(source, move |value| test(value.word())), rows)
            }
            Column::Indexed { rows, .. } => test_each(rows, move |&row| test(source[row as usize].word())),
            _ => test_each(source, move |value| test(value.word())),
        }
    }
    match (column, column.source().data_type()) {
        (Column::Flat(_) | Column::Indexed { .. }, DataType::Int64) => of_type::<i64>(column, test),
        (Column::Flat(_) | Column::Indexed { .. }, DataType::Int32) => of_type::<i32>(column, test),
        _ => test_each(&words(&flatten(column)), move |&word| test(word)),
    }
}

fn hashes(values: &ArrayRef) -> impl std::ops::Deref<Target = [u64]> {
    hash_rows(std::slice::from_ref(values), values.len())
}

#[inline]
fn bloom_word(hash: u64, len: usize) -> usize {
    (hash >> 26) as usize & (len - 1)
}

#[inline]
fn bloom_bits(hash: u64) -> u64 {
    1 << (hash >> 58) | 1 << (hash >> 52 & 63) | 1 << (hash >> 46 & 63)
}

/// Each task fills words of its own, since threads that write to the same ones wait for each other's cache lines.
fn set_bits(
    keys: &[ArrayRef],
    len: usize,
    workers: &impl Workers,
    add_part: impl Fn(&ArrayRef, &mut [u64]) + Sync,
) -> Result<PoolVec<u64>> {
    let rows = keys.iter().map(|part| part.len()).sum();
    // One thread joins the shares, so each must take much longer to fill than to read.
    let tasks = (rows / len.max(workers.task_rows_among(rows))).clamp(1, (16 * rows / len).isqrt().max(1));
    let shares = workers.map(keys.chunks(keys.len().div_ceil(tasks).max(1)).collect(), |parts| {
        let mut own = PoolVec::filled(0, len);
        parts.iter().for_each(|part| add_part(part, &mut own));
        Ok(own)
    })?;
    let joined = shares.into_iter().reduce(|mut all, own| {
        all.iter_mut().zip(&*own).for_each(|(all, own)| *all |= own);
        all
    });
    Ok(joined.unwrap_or_else(|| PoolVec::filled(0, len)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::PoolVec;
    use crate::kernels::word::bounds;
    use crate::kernels::workers::ThisThread;

    #[test]
    fn every_key_passes_and_few_other_values_do() {
        let array = |values: Vec<i64>| PoolVec::from_exact(values.into_iter()).into_array(None);
        for (count, step) in [(1, 2), (63, 2), (1000, 7), (1000, 1 << 40), (200_000, 1)] {
            let keys = array((0..count).map(|n| (n - 5) * step).collect());
            let others = array((0..1000).map(|n| (n - 500) * step + if step == 1 { 2 * count } else { 1 }).collect());
            let filter = KeyFilter::build(std::slice::from_ref(&keys), Some(bounds(&words(&keys))), &ThisThread);
            let filter = filter.unwrap().unwrap();
            assert!(!filter.test(&keys.clone().into()).has_false());
            assert!(filter.test(&others.into()).count_set_bits() < 30, "{count} keys, {step} apart");
        }
    }
}
