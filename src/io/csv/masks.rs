//! Classifies 64 bytes at a time, as masks whose lowest bit stands for the first byte.

pub const BLOCK: usize = 64;

/// The bytes of `block` that are one of `wanted`.
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
#[inline(always)]
pub fn matching<const N: usize>(block: &[u8; BLOCK], wanted: [u8; N]) -> u64 {
    use std::arch::x86_64::{
        __m128i, _mm_cmpeq_epi8, _mm_movemask_epi8, _mm_or_si128, _mm_set1_epi8, _mm_setzero_si128,
    };

    let mut mask = 0;
    for (position, lane) in bytemuck::cast::<_, [__m128i; 4]>(*block).into_iter().enumerate() {
        // SAFETY: these need only SSE2, which the `cfg` above guarantees.
        let bits = unsafe {
            let equal = wanted.map(|byte| _mm_cmpeq_epi8(lane, _mm_set1_epi8(byte as i8)));
            _mm_movemask_epi8(equal.into_iter().fold(_mm_setzero_si128(), |a, b| _mm_or_si128(a, b)))
        };
        mask |= u64::from(bits as u16) << (16 * position);
    }
    mask
}

#[cfg(not(all(target_arch = "x86_64", target_feature = "sse2")))]
pub use matching_anywhere as matching;

/// Compares in a loop that vectorizes on any processor, then gathers eight flags with each multiplication.
#[cfg(any(test, not(all(target_arch = "x86_64", target_feature = "sse2"))))]
#[inline(always)]
pub fn matching_anywhere<const N: usize>(block: &[u8; BLOCK], wanted: [u8; N]) -> u64 {
    let flags = block.map(|byte| wanted.iter().fold(0, |flag, &one| flag | u8::from(byte == one)));
    let gather = |flags: &[u8; 8]| u64::from_le_bytes(*flags).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    flags.as_chunks().0.iter().rev().fold(0, |mask, flags| mask << 8 | gather(flags))
}

/// Follows the quotes of a text from block to block, just as [`Syntax::step`](super::syntax::Syntax::step) would.
pub struct Quoting {
    /// All ones if the last block ended inside quotes.
    inside: u64,
    /// Whether its last byte was a delimiter, or a closing quote.
    delimiter: u64,
    closing: u64,
    pub has_doubled_quotes: bool,
}

impl Quoting {
    pub fn at_record_start() -> Self {
        Self { inside: 0, delimiter: 1, closing: 0, has_doubled_quotes: false }
    }

    pub fn is_inside(&self) -> bool {
        self.inside != 0
    }

    /// Returns the bytes of the next block that are inside quotes, and those that wrongly follow a closing quote.
    #[inline(always)]
    pub fn next(&mut self, mut quotes: u64, delimiters: u64) -> (u64, u64) {
        let after_delimiter = delimiters << 1 | self.delimiter;
        self.delimiter = delimiters >> 63;
        if quotes | self.closing == 0 {
            return (self.inside, 0);
        }
        loop {
            let inside = prefix_parity(quotes) ^ self.inside;
            let (opening, closing) = (quotes & inside, quotes & !inside);
            let after_closing = closing << 1 | self.closing;
            let stray = opening & !(after_delimiter | after_closing);
            if stray == 0 {
                (self.inside, self.closing) = ((inside as i64 >> 63) as u64, closing >> 63);
                self.has_doubled_quotes |= opening & after_closing != 0;
                return (inside, after_closing & !(delimiters | quotes));
            }
            // The first stray quote is text, which changes the meaning of all that follow it.
            quotes ^= stray & stray.wrapping_neg();
        }
    }
}

/// Each bit tells whether an odd number of bits is set up to and including it.
#[inline(always)]
fn prefix_parity(mask: u64) -> u64 {
    [1, 2, 4, 8, 16, 32].into_iter().fold(mask, |parity, shift| parity ^ parity << shift)
}

/// The positions of the set bits, rising.
#[inline(always)]
pub fn set_bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lowest
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_ways_of_matching_find_the_same_bytes() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..500 {
            let block = std::array::from_fn(|_| random.u8(125..131));
            let expected: Vec<_> = (0..BLOCK).filter(|&at| matches!(block[at], 126 | 129)).collect();
            assert_eq!(Vec::from_iter(set_bits(matching(&block, [126, 129]))), expected);
            assert_eq!(Vec::from_iter(set_bits(matching_anywhere(&block, [126, 129]))), expected);
        }
    }
}
