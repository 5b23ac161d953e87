//! Converts numbers to the types that hold all their values.

use arrow::array::{Array, ArrayRef, AsArray, PrimitiveArray};
use arrow::datatypes::{ArrowPrimitiveType, DataType};

use crate::data::{ColumnType, Native, PoolVec, unscaled, values};

/// The pairs for which Rust has `From`.
pub fn widening(from: &ColumnType, to: &ColumnType) -> Option<fn(&dyn Array) -> ArrayRef> {
    macro_rules! pairs {
        ($($from:ident $narrow:ty => $($to:ident $wide:ty),+;)*) => {
            match (from, to) {
                $($((ColumnType::$from, ColumnType::$to) => Some(widen::<$narrow, $wide>),)+)*
                _ => None,
            }
        };
    }
    pairs! {
        Int8 i8 => Int16 i16, Int32 i32, Int64 i64, Float32 f32, Float64 f64;
        Int16 i16 => Int32 i32, Int64 i64, Float32 f32, Float64 f64;
        Int32 i32 => Int64 i64, Float64 f64;
        UInt8 u8 => UInt16 u16, UInt32 u32, UInt64 u64, Int16 i16, Int32 i32, Int64 i64, Float32 f32, Float64 f64;
        UInt16 u16 => UInt32 u32, UInt64 u64, Int32 i32, Int64 i64, Float32 f32, Float64 f64;
        UInt32 u32 => UInt64 u64, Int64 i64, Float64 f64;
        Float32 f32 => Float64 f64;
    }
}

fn widen<A: Native, B: Native + From<A>>(array: &dyn Array) -> ArrayRef {
    convert_each(array.as_primitive::<A::Arrow>(), B::from)
}

pub fn convert_each<A: ArrowPrimitiveType, B: Native>(
    array: &PrimitiveArray<A>,
    convert: impl Fn(A::Native) -> B,
) -> ArrayRef {
    PoolVec::from_exact(array.values().iter().map(|&value| convert(value))).into_array(array.nulls().cloned())
}

/// `None` if a value gets too many digits.
pub fn rescale(array: &ArrayRef, power: u32) -> Option<ArrayRef> {
    match array.data_type() {
        DataType::Int8 => rescale_values::<i8>(array, power),
        DataType::Int16 => rescale_values::<i16>(array, power),
        DataType::Int32 => rescale_values::<i32>(array, power),
        DataType::Int64 if power == 0 => Some(array.clone()),
        DataType::Int64 => rescale_values::<i64>(array, power),
        DataType::UInt8 => rescale_values::<u8>(array, power),
        DataType::UInt16 => rescale_values::<u16>(array, power),
        DataType::UInt32 => rescale_values::<u32>(array, power),
        DataType::UInt64 => rescale_values::<u64>(array, power),
        _ => rescale_values::<i128>(array, power),
    }
}

fn rescale_values<T: Native + Into<i128>>(array: &dyn Array, power: u32) -> Option<ArrayRef> {
    let magnitude = |value: T| value.into().unsigned_abs();
    let largest = match array.nulls() {
        Some(nulls) => nulls.valid_indices().map(|row| magnitude(values::<T>(array)[row])).max(),
        None => values::<T>(array).iter().copied().map(magnitude).max(),
    };
    let factor = 10_i128.saturating_pow(power);
    let largest = largest.unwrap_or(0).saturating_mul(factor.unsigned_abs());
    // Only the arbitrary values at null positions can wrap.
    let (array, scaled) = (array.as_primitive::<T::Arrow>(), |value: T| value.into().wrapping_mul(factor));
    if i64::try_from(largest).is_ok() {
        return Some(convert_each(array, |value| scaled(value) as i64));
    }
    unscaled::in_range(largest.try_into().ok()?).map(|_| convert_each(array, scaled))
}
