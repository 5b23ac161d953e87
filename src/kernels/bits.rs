//! Bitmasks: packing the results of tests into them, and turning them into row numbers.

use arrow::buffer::BooleanBuffer;

use super::simd::vectorized;
use crate::data::{PoolVec, Rows};

const WORD: usize = u64::BITS as usize;

/// The positions of the set bits of each byte.
static SET_BITS: [[u8; 8]; 256] = {
    let mut table = [[0; 8]; 256];
    let mut byte = 0;
    while byte < table.len() {
        let (mut rest, mut found) = (byte, 0);
        while rest != 0 {
            table[byte][found] = rest.trailing_zeros() as u8;
            rest &= rest - 1;
            found += 1;
        }
        byte += 1;
    }
    table
};

/// One bit for each value. Pass a `move` closure, since what one borrows is loaded anew after every bounds check.
#[inline]
pub fn test_each<T>(values: &[T], test: impl Fn(&T) -> bool) -> BooleanBuffer {
    test_pairs(values, values, move |value, _| test(value))
}

/// One bit for each pair of values. Both slices have the same length.
#[inline]
pub fn test_pairs<A, B>(left: &[A], right: &[B], test: impl Fn(&A, &B) -> bool) -> BooleanBuffer {
    let mut words = PoolVec::<u64>::scratch(left.len().div_ceil(WORD));
    let ((left_blocks, left_rest), (right_blocks, right_rest)) = (left.as_chunks::<WORD>(), right.as_chunks::<WORD>());
    let slots = &mut words[..];
    vectorized(
        #[inline(always)]
        move || {
            for ((word, left), right) in slots.iter_mut().zip(left_blocks).zip(right_blocks) {
                *word = test_block(left, right, &test);
            }
            if let Some(last) = slots.get_mut(left_blocks.len()) {
                *last = test_block(left_rest, right_rest, &test);
            }
        },
    );
    BooleanBuffer::new(words.into_buffer(), 0, left.len())
}

/// Tests vectorize when they write bytes, and one multiplication then moves eight of those into a byte of bits.
#[inline(always)]
fn test_block<A, B>(left: &[A], right: &[B], test: &impl Fn(&A, &B) -> bool) -> u64 {
    let mut flags = [0; WORD];
    for ((flag, left), right) in flags.iter_mut().zip(left).zip(right) {
        *flag = u8::from(test(left, right));
    }
    let mut bytes = [0; 8];
    for (byte, eight) in bytes.iter_mut().zip(flags.as_chunks().0) {
        *byte = (u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
    }
    u64::from_ne_bytes(bytes)
}

/// `bits[rows[i]]`.
pub fn gather_bits(bits: &BooleanBuffer, rows: &[u32]) -> BooleanBuffer {
    if bits.len() <= u32::BITS as usize {
        let table = bits.bit_chunks().remainder_bits() as u32;
        test_each(rows, move |&row| table.wrapping_shr(row) & 1 == 1)
    } else if bits.len() <= rows.len() {
        let table = to_bytes(bits);
        let table = &table[..];
        test_each(rows, move |&row| table[row as usize] != 0)
    } else {
        test_each(rows, move |&row| bits.value(row as usize))
    }
}

/// A 0 or a 1 for each bit.
pub fn to_bytes(bits: &BooleanBuffer) -> PoolVec<u8> {
    let mut bytes = PoolVec::scratch(bits.len().next_multiple_of(8));
    for (eight, &byte) in bytes.as_chunks_mut().0.iter_mut().zip(bits.sliced().iter()) {
        // Each lane keeps its own bit of the byte, and the addition carries that bit to the top of the lane.
        let lanes = (u64::from(byte) * 0x0101_0101_0101_0101) & 0x8040_2010_0804_0201;
        *eight = (((lanes + 0x7f7f_7f7f_7f7f_7f7f) >> 7) & 0x0101_0101_0101_0101).to_le_bytes();
    }
    bytes.truncate(bits.len());
    bytes
}

pub fn count_set(bits: &BooleanBuffer) -> usize {
    vectorized(
        #[inline(always)]
        || bits.bit_chunks().iter_padded().map(|word| word.count_ones() as usize).sum(),
    )
}

/// The positions of the set bits, in order.
pub fn set_rows(bits: &BooleanBuffer) -> Rows {
    let count = count_set(bits);
    if count < bits.len() / 32 {
        return bits.set_indices_u32().collect::<PoolVec<_>>().into_scalars();
    }
    let mut rows = PoolVec::scratch(count + 8);
    let slots = &mut rows[..];
    vectorized(
        #[inline(always)]
        || {
            // Each byte writes eight rows and keeps those that are set, so no branch depends on the data.
            let (mut filled, mut first_row) = (0, 0_u32);
            for word in bits.bit_chunks().iter_padded() {
                for byte in word.to_le_bytes() {
                    for (slot, bit) in slots[filled..filled + 8].iter_mut().zip(SET_BITS[usize::from(byte)]) {
                        *slot = first_row + u32::from(bit);
                    }
                    filled += byte.count_ones() as usize;
                    first_row += 8;
                }
            }
        },
    );
    rows.truncate(count);
    rows.into_scalars()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_one_bit_at_a_time() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let density = random.choice([0, 1, 50, 99, 100]).unwrap();
            let flags: Vec<bool> = (0..random.usize(10..300)).map(|_| random.u8(..100) < density).collect();
            let offset = random.usize(..10);
            let (bits, flags) = (test_each(&flags, |flag| *flag).slice(offset, flags.len() - offset), &flags[offset..]);
            assert!(bits.iter().eq(flags.iter().copied()));
            assert!(to_bytes(&bits).iter().copied().eq(flags.iter().map(|&flag| u8::from(flag))));
            assert!(set_rows(&bits).iter().map(|&row| row as usize).eq((0..flags.len()).filter(|&row| flags[row])));
            let rows: Vec<u32> = (0..150).map(|_| random.u32(..flags.len() as u32)).collect();
            assert!(gather_bits(&bits, &rows).iter().eq(rows.iter().map(|&row| flags[row as usize])));
        }
    }
}
