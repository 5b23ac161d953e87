//! Gives values their rows, since a page leaves the nulls out.

use arrow::buffer::NullBuffer;

use crate::data::{PoolVec, Rows};

const LANES: usize = 8;
/// So many values must follow the last one.
pub const PADDING: usize = LANES;

/// For each bit of each byte, the number of set bits below it.
static RANKS: [[u32; LANES]; 256] = {
    let (mut table, mut cell) = ([[0; LANES]; 256], 0);
    while cell < 256 * LANES {
        let (byte, bit) = (cell / LANES, cell % LANES);
        table[byte][bit] = (byte & ((1 << bit) - 1)).count_ones();
        cell += 1;
    }
    table
};

/// The next of the `padded` values for each row. Only a valid row uses it up.
pub fn spread(padded: &[u32], nulls: &NullBuffer) -> Rows {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("popcnt") {
        #[target_feature(enable = "avx2,popcnt")]
        fn with_avx2(padded: &[u32], nulls: &NullBuffer) -> Rows {
            use bytemuck::cast;
            spread_by(padded, nulls, |values, ranks| {
                cast(std::arch::x86_64::_mm256_permutevar8x32_epi32(cast(values), cast(ranks)))
            })
        }
        // SAFETY: the processor has both features.
        return unsafe { with_avx2(padded, nulls) };
    }
    spread_by(padded, nulls, permute)
}

fn permute(values: [u32; LANES], ranks: [u32; LANES]) -> [u32; LANES] {
    ranks.map(|rank| values[rank as usize % LANES])
}

#[inline(always)]
fn spread_by(
    mut padded: &[u32],
    nulls: &NullBuffer,
    permute: impl Fn([u32; LANES], [u32; LANES]) -> [u32; LANES],
) -> Rows {
    let mut rows = PoolVec::scratch(nulls.len().next_multiple_of(u64::BITS as usize));
    let words = rows.as_chunks_mut::<LANES>().0.as_chunks_mut::<8>().0;
    for (slots, word) in words.iter_mut().zip(nulls.inner().bit_chunks().iter_padded()) {
        for (slots, byte) in slots.iter_mut().zip(word.to_le_bytes()) {
            *slots = permute(*padded.first_chunk().expect("the values are padded"), RANKS[usize::from(byte)]);
            padded = &padded[byte.count_ones() as usize..];
        }
    }
    rows.truncate(nulls.len());
    rows.into_scalars()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_valid_row_gets_the_next_value_on_any_processor() {
        let mut random = fastrand::Rng::with_seed(1);
        for len in 3..200 {
            let nulls = NullBuffer::from_iter((0..len).map(|_| random.usize(..5) >= len % 6)).slice(3, len - 3);
            let values = Vec::from_iter(100..100 + (nulls.len() - nulls.null_count()) as u32);
            let padded = [&values[..], &[0; PADDING]].concat();
            for rows in [spread(&padded, &nulls), spread_by(&padded, &nulls, permute)] {
                assert_eq!(Vec::from_iter(nulls.valid_indices().map(|row| rows[row])), values);
            }
        }
    }
}
