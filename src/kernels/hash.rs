//! Hashes keys by value, with a fixed seed, so that equal keys meet whatever their form, chunk or process.
//!
//! The top [`BUCKET_BITS`] of a hash choose a bucket, and tables take their slots from the bits below.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use arrow::array::{Array, ArrayRef, AsArray, GenericByteViewArray};
use arrow::buffer::Buffer;
use arrow::datatypes::ByteViewType;

use super::bits::{set_rows, test_each};
use super::cache::map_reading_ahead;
use super::gather::flatten;
use super::list::{is_list, key_bytes};
use super::word::{fill_nulls, words};
use crate::data::{Chunk, PoolVec, View};

pub const BUCKET_BITS: u32 = 12;

const ODD: [u64; 3] = [0x9e37_79b9_7f4a_7c15, 0xd6e8_feb8_6659_fd93, 0xa076_1d64_78bd_642f];

/// Not the word of a likely value, such as 0, since a join compares every null with every row of the same hash.
const NULL_DIGEST: u64 = 0x2545_f491_4f6c_dd1d;

/// The hash of each row of `keys`. For a single key of up to 64 bits, equal hashes mean equal values or a null.
pub fn hash_rows(keys: &[ArrayRef], rows: usize) -> PoolVec<u64> {
    let mut columns = keys.iter().map(|key| digests(key));
    let mut hashes = columns.next().unwrap_or_else(|| PoolVec::filled(0, rows));
    hashes.iter_mut().for_each(|hash| *hash = mix(*hash));
    for column in columns {
        hashes.iter_mut().zip(&*column).for_each(|(hash, digest)| *hash = mix(hash.rotate_left(29) ^ digest));
    }
    hashes
}

/// The hash of each row, by all its columns.
pub fn hash_chunk(keys: &Chunk) -> PoolVec<u64> {
    hash_rows(&Vec::from_iter(keys.columns().map(|key| flatten(&key))), keys.len())
}

/// Of any value, and the same in every process of one binary.
pub fn hash_of(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

/// A bijection whose upper bits depend on every bit of the input.
#[inline]
pub fn mix(word: u64) -> u64 {
    let word = word.wrapping_mul(ODD[0]);
    (word ^ (word >> 32)).wrapping_mul(ODD[1])
}

/// For a table of one process. Only the upper half is well mixed.
#[inline]
pub fn hash_words(words: &[u64]) -> u64 {
    let digest =
        |hash: u64, pair: &[u64]| pair.get(1).map_or(hash ^ mix(pair[0]), |&second| fold(pair[0] ^ hash, second));
    let hash = words.chunks(2).fold(0, digest);
    if words.len() == 1 { hash } else { hash.wrapping_mul(ODD[0]) }
}

/// For a string that is too long to lie in its view.
#[inline]
fn hash_long_text(text: &[u8]) -> u64 {
    let word_at = |at: usize| bytemuck::pod_read_unaligned::<u64>(&text[at..at + 8]);
    // Two chains, so that their multiplications overlap.
    let step = |[a, b]: [u64; 2], words: [u64; 4]| [fold(words[0] ^ a, words[1]), fold(words[2] ^ b, words[3])];
    let (len, seeds) = (text.len(), [text.len() as u64, ODD[0]]);
    let [a, b] = match text.last_chunk::<32>() {
        Some(&last) => {
            let blocks = text[..len - 1].as_chunks::<32>().0.iter();
            step(blocks.fold(seeds, |chains, &block| step(chains, bytemuck::cast(block))), bytemuck::cast(last))
        }
        None => step(seeds, [word_at(0), word_at(8.min(len - 8)), word_at(len.saturating_sub(16)), word_at(len - 8)]),
    };
    a ^ b.rotate_left(7)
}

#[inline]
fn fold(first: u64, second: u64) -> u64 {
    let product = u128::from(first ^ ODD[1]) * u128::from(second ^ ODD[2]);
    product as u64 ^ (product >> 64) as u64
}

fn digests(array: &dyn Array) -> PoolVec<u64> {
    let mut digests = match array.as_string_view_opt() {
        Some(texts) => text_digests(texts),
        None if is_list(array) => text_digests(&key_bytes(array)),
        None => words(array),
    };
    fill_nulls(&mut digests, array, NULL_DIGEST);
    digests
}

pub fn text_digests<T: ByteViewType>(texts: &GenericByteViewArray<T>) -> PoolVec<u64> {
    view_digests(texts.views(), texts.data_buffers())
}

/// Short and long strings come mixed, so each kind has a pass of its own.
pub fn view_digests(views: &[u128], buffers: &[Buffer]) -> PoolVec<u64> {
    /// After an exchange, neighbouring rows have their strings far apart.
    const AHEAD: usize = 12;
    let mut digests = map_reading_ahead(views, |view| fold(*view as u64, (view >> 64) as u64));
    if !buffers.is_empty() {
        let long = set_rows(&test_each(views, |view| !view.is_inline()));
        for (at, &row) in long.iter().enumerate() {
            long.get(at + AHEAD).into_iter().for_each(|&later| views[later as usize].prefetch_text(buffers));
            digests[row as usize] = hash_long_text(views[row as usize].text(buffers));
        }
    }
    digests
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use arrow::array::{BooleanArray, Int32Array, Int64Array, StringViewArray, UInt64Array};

    use super::*;

    #[test]
    fn a_null_hashes_unlike_the_least_value() {
        let keys: [ArrayRef; 5] = [
            Arc::new(UInt64Array::from(vec![None, Some(0)])),
            Arc::new(Int32Array::from(vec![None, Some(i32::MIN)])),
            Arc::new(Int64Array::from(vec![None, Some(i64::MIN)])),
            Arc::new(BooleanArray::from(vec![None, Some(false)])),
            Arc::new(StringViewArray::from(vec![None, Some("")])),
        ];
        for key in keys {
            let hashes = hash_rows(std::slice::from_ref(&key), 2);
            assert_ne!(hashes[0], hashes[1], "{key:?}");
        }
    }
}
