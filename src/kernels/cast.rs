//! Checked conversions between number types, and from `bool` to a number.
//!
//! An integer takes the whole part, a decimal rounds half away from zero, and a float takes the nearest value.

use arrow::array::{Array, ArrayRef, AsArray};

use super::arithmetic::{self, ArithmeticOp};
use super::bits::to_bytes;
use super::decimal_width::{narrow, widen};
use super::elementwise::{Checked, OnFailure, flag_none, map_values, map_with};
use crate::data::{ColumnType, Native, PoolVec, unscaled, with_native};

pub fn cast(array: &ArrayRef, from: &ColumnType, to: &ColumnType) -> Checked {
    cast_with(array, from, to, OnFailure::Fail)
}

pub fn cast_with(array: &ArrayRef, from: &ColumnType, to: &ColumnType, on_failure: OnFailure) -> Checked {
    use ColumnType::{Bool, Decimal, Float32, Float64, UInt8};
    match (from, to) {
        _ if from == to => Ok(array.clone()),
        (Bool, _) => {
            let bytes = to_bytes(array.as_boolean().values()).into_array(array.nulls().cloned());
            cast_with(&bytes, &UInt8, to, on_failure)
        }
        (&Decimal(from), &Decimal(to)) => rescale(array, from, to, on_failure),
        (&Decimal(scale), Float64) => Ok(convert(array, |unscaled| unscaled::to_f64(unscaled, scale))),
        (&Decimal(scale), Float32) => Ok(convert(array, |unscaled| nearest_f32(unscaled, scale))),
        (Decimal(0), _) => between_natives(array, to, on_failure),
        (&Decimal(scale), _) => {
            between_natives(&convert(array, |unscaled| unscaled / unscaled::power_of_ten(scale)), to, on_failure)
        }
        (_, &Decimal(scale)) if from.is_float() => {
            let floats = cast(array, from, &Float64)?;
            map_with(&floats, on_failure, |value| flag_none(unscaled::from_f64(value, scale))).map(narrow)
        }
        (_, &Decimal(scale)) => {
            let whole = between_natives(array, to, OnFailure::Fail).unwrap_or_else(|_| to_wide_integers(array));
            rescale(&whole, 0, scale, on_failure)
        }
        _ => between_natives(array, to, on_failure),
    }
}

/// The physical values of any type that is held as integers, as `i128`.
pub fn to_wide_integers(array: &ArrayRef) -> ArrayRef {
    convert(array, |integer| integer)
}

/// Going through an `f64` rounds twice, which matters only where that lies halfway between two `f32`s.
#[inline]
fn nearest_f32(unscaled: i128, scale: u8) -> f32 {
    const DROPPED_BITS: u32 = f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS;
    let wide = unscaled::to_f64(unscaled, scale);
    if wide.to_bits().trailing_zeros() != DROPPED_BITS - 1 {
        return wide as f32;
    }
    format!("{unscaled}e-{scale}").parse().expect("digits with an exponent are a float")
}

fn rescale(decimals: &ArrayRef, from: u8, to: u8, on_failure: OnFailure) -> Checked {
    let one_by_one =
        || map_with(&widen(decimals), on_failure, |value| flag_none(unscaled::rescale(value, from, to))).map(narrow);
    match to.checked_sub(from) {
        Some(0) => Ok(decimals.clone()),
        Some(places) => {
            let factor = narrow(PoolVec::filled(unscaled::power_of_ten(places), 1).into_array(None));
            arithmetic::decimals(ArithmeticOp::Multiply, (decimals, from), (&factor, places)).or_else(|_| one_by_one())
        }
        None => one_by_one(),
    }
}

/// Applies a function that cannot fail to integers or unscaled decimals.
fn convert<T: Native>(array: &ArrayRef, step: impl Fn(i128) -> T) -> ArrayRef {
    with_native!(array.data_type(),
        A => map_values(array, |value: A| step(value.to_integer())),
        other => unreachable!("a cast from {other}")
    )
}

fn between_natives(array: &ArrayRef, to: &ColumnType, on_failure: OnFailure) -> Checked {
    fn from<A: Number>(array: &ArrayRef, to: &ColumnType, on_failure: OnFailure) -> Checked {
        with_native!(to.physical(),
            T => map_with(array, on_failure, A::to::<T>),
            other => unreachable!("a cast to {other}")
        )
    }
    if array.data_type() == &to.physical() {
        return Ok(array.clone());
    }
    with_native!(array.data_type(), A => from::<A>(array, to, on_failure), other => unreachable!("a cast from {other}"))
}

/// Every conversion passes through `i128` or `f64`, which the compiler then removes. The flags mark failures.
trait Number: Native {
    fn to<T: Number>(self) -> (T, bool);
    fn from_integer(value: i128) -> (Self, bool);
    fn from_float(value: f64) -> (Self, bool);

    #[inline(always)]
    fn to_integer(self) -> i128 {
        self.to().0
    }
}

macro_rules! integers {
    ($($T:ty),*) => {$(
        impl Number for $T {
            #[inline(always)]
            fn to<T: Number>(self) -> (T, bool) {
                T::from_integer(self.into())
            }

            #[inline(always)]
            fn from_integer(value: i128) -> (Self, bool) {
                (value as Self, i128::from(value as Self) != value)
            }

            #[inline(always)]
            fn from_float(value: f64) -> (Self, bool) {
                // Both bounds are zero or a power of two, so they are exact.
                (value as Self, !(Self::MIN as f64..Self::MAX as f64 + 1.0).contains(&value.trunc()))
            }
        }
    )*};
}

macro_rules! floats {
    ($($T:ty),*) => {$(
        impl Number for $T {
            #[inline(always)]
            fn to<T: Number>(self) -> (T, bool) {
                T::from_float(self.into())
            }

            #[inline(always)]
            fn from_integer(value: i128) -> (Self, bool) {
                (value as Self, false)
            }

            #[inline(always)]
            fn from_float(value: f64) -> (Self, bool) {
                (value as Self, value.is_finite() && (value as Self).is_infinite())
            }
        }
    )*};
}

integers!(i8, i16, i32, i64, i128, u8, u16, u32, u64);
floats!(f32, f64);

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::values;

    #[test]
    fn a_decimal_is_rounded_to_an_f32_once() {
        let halfway = 16_777_217 * unscaled::power_of_ten(20);
        let decimals = PoolVec::from_exact([halfway - 1, halfway, halfway + 1].into_iter()).into_array(None);
        let floats = cast(&decimals, &ColumnType::Decimal(20), &ColumnType::Float32).unwrap();
        assert_eq!(values::<f32>(&floats), [16_777_216.0, 16_777_216.0, 16_777_218.0]);
    }
}
