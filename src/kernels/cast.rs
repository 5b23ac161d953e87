//! Checked conversions between number types, and from `bool` to a number.
//!
//! An integer takes the whole part, a decimal rounds half away from zero, and a float takes the nearest value.

use arrow::array::{Array, ArrayRef, AsArray};

use super::arithmetic::{self, ArithmeticOp};
use super::bits::to_bytes;
use super::elementwise::{Checked, flag_none, map_checked, narrow, widen};
use crate::data::{ColumnType, Native, PoolVec, unscaled, with_native};

pub fn cast(array: &ArrayRef, from: &ColumnType, to: &ColumnType) -> Checked {
    use ColumnType::{Bool, Decimal, Float64, UInt8};
    match (from, to) {
        _ if from == to => Ok(array.clone()),
        (Bool, _) => cast(&to_bytes(array.as_boolean().values()).into_array(array.nulls().cloned()), &UInt8, to),
        (&Decimal(from), &Decimal(to)) => rescale(array, from, to),
        (&Decimal(scale), _) if to.is_float() => {
            let floats = convert(array, |unscaled| unscaled::to_f64(unscaled, scale))?;
            cast(&floats, &Float64, to)
        }
        (Decimal(0), _) => between_natives(array, to),
        (&Decimal(scale), _) => {
            between_natives(&convert(array, |unscaled| unscaled / unscaled::power_of_ten(scale))?, to)
        }
        (_, &Decimal(scale)) if from.is_float() => {
            let floats = cast(array, from, &Float64)?;
            map_checked(&floats, |value| flag_none(unscaled::from_f64(value, scale))).map(narrow)
        }
        (_, &Decimal(scale)) => {
            let whole = between_natives(array, to).or_else(|_| convert(array, |integer| integer))?;
            rescale(&whole, 0, scale)
        }
        _ => between_natives(array, to),
    }
}

fn rescale(decimals: &ArrayRef, from: u8, to: u8) -> Checked {
    match to.checked_sub(from) {
        Some(0) => Ok(decimals.clone()),
        Some(places) => {
            let factor = narrow(PoolVec::filled(unscaled::power_of_ten(places), 1).into_array(None));
            arithmetic::decimals(ArithmeticOp::Multiply, (decimals, from), (&factor, places))
        }
        None => map_checked(&widen(decimals), |value| flag_none(unscaled::rescale(value, from, to))).map(narrow),
    }
}

/// Applies a function that cannot fail to integers or unscaled decimals.
fn convert<T: Native>(array: &ArrayRef, step: impl Fn(i128) -> T) -> Checked {
    with_native!(array.data_type(),
        A => map_checked(array, |value: A| (step(value.to_integer()), false)),
        other => unreachable!("a cast from {other}")
    )
}

fn between_natives(array: &ArrayRef, to: &ColumnType) -> Checked {
    fn from<A: Number>(array: &ArrayRef, to: &ColumnType) -> Checked {
        with_native!(to.physical(), T => map_checked(array, A::to::<T>), other => unreachable!("a cast to {other}"))
    }
    if array.data_type() == &to.physical() {
        return Ok(array.clone());
    }
    with_native!(array.data_type(), A => from::<A>(array, to), other => unreachable!("a cast from {other}"))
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
