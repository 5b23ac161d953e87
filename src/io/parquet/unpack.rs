//! Unpacks values of 1 to 32 bits, which lie one after the other with the lowest bit first.

/// So many values fill a whole number of bytes.
pub const GROUP: usize = 8;

/// Unpacks as many whole groups as it can without reading past the bytes, and returns their number.
type Groups = fn(usize, &[u8], &mut [[u32; GROUP]]) -> usize;

/// Fills `out` with the values from the `first` on. `bytes` may go on past them, which saves care at the end.
#[inline]
pub fn unpack(width: usize, bytes: &[u8], first: usize, out: &mut [u32]) {
    unpack_by(fastest_groups, width, bytes, first, out);
}

#[inline(always)]
fn unpack_by(groups: Groups, width: usize, bytes: &[u8], first: usize, out: &mut [u32]) {
    let one_by_one = |first: usize, out: &mut [u32]| {
        for (index, slot) in (first..).zip(out) {
            let bit = index * width;
            *slot = extract(word_at(bytes, bit / 8), bit, width);
        }
    };
    let (head, out) = out.split_at_mut((first.next_multiple_of(GROUP) - first).min(out.len()));
    one_by_one(first, head);
    let first = first + head.len();
    let done = GROUP * groups(width, &bytes[first / GROUP * width..], out.as_chunks_mut().0);
    one_by_one(first + done, &mut out[done..]);
}

#[inline(always)]
fn extract(word: u64, bit: usize, width: usize) -> u32 {
    (word >> (bit % 8) & ((1 << width) - 1)) as u32
}

/// Eight bytes, lowest first, or as many as there are.
#[inline(always)]
pub fn word_at(bytes: &[u8], start: usize) -> u64 {
    match bytes[start..].first_chunk() {
        Some(eight) => u64::from_le_bytes(*eight),
        None => bytes[start..].iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
    }
}

#[inline(always)]
fn fastest_groups(width: usize, bytes: &[u8], out: &mut [[u32; GROUP]]) -> usize {
    #[cfg(target_arch = "x86_64")]
    if width <= avx2::WIDEST && is_x86_feature_detected!("avx2") {
        // SAFETY: the processor has AVX2.
        return unsafe { avx2::groups(width, bytes, out) };
    }
    portable_groups(width, bytes, out)
}

fn portable_groups(width: usize, bytes: &[u8], out: &mut [[u32; GROUP]]) -> usize {
    /// One for each width, so that every shift and offset is a constant.
    fn groups<const WIDTH: usize>(bytes: &[u8], out: &mut [[u32; GROUP]]) -> usize {
        let windows = bytes.windows(WIDTH + size_of::<u64>()).step_by(WIDTH);
        let fill = |(group, window): (&mut [u32; GROUP], &[u8])| {
            let word_at = |bit: usize| u64::from_le(bytemuck::pod_read_unaligned(&window[bit / 8..][..8]));
            *group = std::array::from_fn(|index| extract(word_at(index * WIDTH), index * WIDTH, WIDTH));
        };
        out.iter_mut().zip(windows).map(fill).count()
    }
    macro_rules! by_width {
        ($($width:literal)*) => { [$(groups::<$width>),*][width - 1](bytes, out) };
    }
    by_width!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32)
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;

    use bytemuck::{cast, pod_read_unaligned};

    use super::GROUP;

    /// A value must lie within four bytes, wherever in the first it starts.
    pub const WIDEST: usize = 25;
    const HALF_BYTES: usize = size_of::<__m128i>();

    /// Each half of a register is loaded with four values. A shuffle gives each its own four bytes, and a shift aligns it.
    #[target_feature(enable = "avx2")]
    pub fn groups(width: usize, bytes: &[u8], out: &mut [[u32; GROUP]]) -> usize {
        let (middle, middle_bit) = (4 * width / 8, (4 * width % 8) as i32);
        let starts = _mm256_mullo_epi16(cast([0, 1, 2, 3, 0, 1, 2, 3]), _mm256_set1_epi32(width as i32));
        let starts = _mm256_add_epi32(starts, _mm256_set_m128i(_mm_set1_epi32(middle_bit), _mm_setzero_si128()));
        let first_bytes = _mm256_mullo_epi32(_mm256_srli_epi32::<3>(starts), _mm256_set1_epi8(1));
        let shuffle = _mm256_add_epi32(first_bytes, _mm256_set1_epi32(0x0302_0100));
        let (shifts, mask) = (_mm256_and_si256(starts, _mm256_set1_epi32(7)), _mm256_set1_epi32((1 << width) - 1));

        for (index, group) in out.iter_mut().enumerate() {
            let Some(window) = bytes.get(index * width..index * width + middle + HALF_BYTES) else { return index };
            let halves =
                _mm256_set_m128i(pod_read_unaligned(&window[middle..]), pod_read_unaligned(&window[..HALF_BYTES]));
            *group = cast(_mm256_and_si256(_mm256_srlv_epi32(_mm256_shuffle_epi8(halves, shuffle), shifts), mask));
        }
        out.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_width_unpacks_from_any_position_on_any_processor() {
        let mut random = fastrand::Rng::with_seed(1);
        for width in 1..=32 {
            let bytes: Vec<u8> = (0..25 * width).map(|_| random.u8(..)).collect();
            let bit = |index: usize| u32::from(bytes[index / 8] >> (index % 8) & 1);
            let value = |index: usize| (0..width).map(|place| bit(index * width + place) << place).sum::<u32>();
            for (first, groups) in (0..200).zip([fastest_groups as Groups, portable_groups, fastest_groups].repeat(67))
            {
                let mut found = vec![0; if first % 2 == 0 { 200 - first } else { random.usize(..=200 - first) }];
                unpack_by(groups, width, &bytes, first, &mut found);
                assert_eq!(found, Vec::from_iter((first..first + found.len()).map(value)), "{width} bits");
            }
        }
    }
}
