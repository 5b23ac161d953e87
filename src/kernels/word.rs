//! Fixed-width values as `u64` words, which is how keys are hashed, packed and sorted.
//!
//! Words compare as the values do as keys: the two zeros are one value, and all NaNs are one value above the others.

use arrow::array::{Array, ArrayRef, AsArray};

use super::cache::map_reading_ahead;
use super::decimal_width::widen;
use super::simd::vectorized;
use crate::data::{Native, PoolVec, values, with_native};

const SIGN: u64 = 1 << 63;

pub trait KeyWord: Native {
    const LEAST: Self;
    const GREATEST: Self;

    /// No wider than the value itself.
    fn word(self) -> u64;

    /// Ignores the bits above the value's own.
    fn from_word(word: u64) -> Self;

    #[inline]
    fn is_before(self, other: Self) -> bool {
        self.word() < other.word()
    }
}

macro_rules! integer_words {
    ($($integer:ty => $unsigned:ty),*) => {$(
        impl KeyWord for $integer {
            const LEAST: Self = Self::MIN;
            const GREATEST: Self = Self::MAX;

            #[inline]
            fn word(self) -> u64 {
                (self ^ Self::MIN) as $unsigned as u64
            }

            #[inline]
            fn from_word(word: u64) -> Self {
                word as Self ^ Self::MIN
            }
        }
    )*};
}
integer_words!(i8 => u8, i16 => u16, i32 => u32, i64 => u64, u8 => u8, u16 => u16, u32 => u32, u64 => u64);

macro_rules! float_words {
    ($($float:ty => $bits:ty, $signed:ty);*) => {$(
        impl KeyWord for $float {
            const LEAST: Self = Self::NEG_INFINITY;
            const GREATEST: Self = Self::NAN;

            #[inline]
            fn word(self) -> u64 {
                // Adding zero turns -0.0 into 0.0.
                let bits = if self.is_nan() { Self::NAN.abs() } else { self + 0.0 }.to_bits() as $signed;
                (bits ^ (bits >> (<$bits>::BITS - 1) | <$signed>::MIN)) as $bits as u64
            }

            #[inline]
            fn from_word(word: u64) -> Self {
                let bits = word as $signed;
                Self::from_bits((bits ^ (!bits >> (<$bits>::BITS - 1) | <$signed>::MIN)) as $bits)
            }
        }
    )*};
}
float_words!(f32 => u32, i32; f64 => u64, i64);

/// One word says all only about a value that fits an `i64`. [`wide_words`] is exact.
impl KeyWord for i128 {
    const LEAST: Self = Self::MIN;
    const GREATEST: Self = Self::MAX;

    /// The same as for the narrow form of a decimal, so that both hash alike.
    #[inline]
    fn word(self) -> u64 {
        (self as i64).word()
            ^ ((self.wrapping_sub(self as i64 as i128) >> 64) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }

    #[inline]
    fn from_word(word: u64) -> Self {
        i64::from_word(word).into()
    }

    #[inline]
    fn is_before(self, other: Self) -> bool {
        self < other
    }
}

/// The word of each value of a number or `Boolean` array. Nulls get 0.
pub fn words(array: &dyn Array) -> PoolVec<u64> {
    let mut words = with_native!(array.data_type(),
        T => map_reading_ahead(values::<T>(array), |value| value.word()),
        _ => PoolVec::from_exact(array.as_boolean().values().iter().map(u64::from))
    );
    fill_nulls(&mut words, array, 0);
    words
}

/// The high and the low words of a decimal array of either width. Nulls get 0.
pub fn wide_words(array: &ArrayRef) -> [PoolVec<u64>; 2] {
    let wide = widen(array);
    let wide = values::<i128>(&wide);
    let mut halves = [
        PoolVec::from_exact(wide.iter().map(|&value| (value >> 64) as u64 ^ SIGN)),
        PoolVec::from_exact(wide.iter().map(|&value| value as u64)),
    ];
    halves.iter_mut().for_each(|half| fill_nulls(half, array, 0));
    halves
}

pub fn from_wide_words(high: u64, low: u64) -> i128 {
    (((high ^ SIGN) as i128) << 64) | low as i128
}

/// Overwrites the items that stand for the nulls of `array`.
pub fn fill_nulls<T: Copy>(items: &mut [T], array: &dyn Array, filler: T) {
    if let Some(nulls) = array.nulls().filter(|nulls| nulls.null_count() > 0) {
        (!nulls.inner()).set_indices().for_each(|row| items[row] = filler);
    }
}

/// The least and the greatest of some words.
pub fn bounds(words: &[u64]) -> (u64, u64) {
    vectorized(
        #[inline(always)]
        || words.iter().fold((u64::MAX, 0), |(least, greatest), &word| (least.min(word), greatest.max(word))),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn float_words_keep_order_and_come_back() {
        let ascending = [f64::NEG_INFINITY, -2.5, -f64::MIN_POSITIVE, 0.0, 1e-320, 7.0, f64::INFINITY, f64::NAN];
        assert!(ascending.map(f64::word).is_sorted_by(|a, b| a < b));
        assert!(ascending.map(|value| (value as f32).word()).is_sorted());
        for value in ascending {
            assert_eq!(f64::from_word(value.word()).to_bits(), value.to_bits());
            assert_eq!(f32::from_word((value as f32).word()).to_bits(), (value as f32 + 0.0).to_bits());
        }
    }

    #[test]
    fn zeros_are_one_key_and_so_are_nans() {
        assert_eq!((-0.0_f64).word(), 0.0_f64.word());
        assert_eq!(f64::from_bits(0xfff8_0000_0000_0007).word(), f64::NAN.word());
    }

    #[test]
    fn a_decimal_has_one_word_in_both_widths() {
        for value in [i64::MIN, -1, 0, 42, i64::MAX] {
            assert_eq!(i128::from(value).word(), value.word());
        }
    }
}
