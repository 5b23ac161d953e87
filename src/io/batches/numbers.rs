//! Converts numbers to other types. A value that would change is refused.

use arrow::array::{Array, ArrayRef, AsArray, PrimitiveArray};
use arrow::datatypes::{ArrowPrimitiveType, DataType};

use crate::data::{ColumnType, Native, PoolVec, unscaled, values};
use crate::error::{Error, ErrorKind, Result};
use crate::kernels::cast::cast;
use crate::kernels::elementwise::{FailedRow, map_checked};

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

/// Integers of 64 bits or unscaled decimals, as the floats that print as they do.
pub fn exact_floats(array: &ArrayRef, scale: u8) -> Result<ArrayRef> {
    let convert = |value: i128| {
        let float = unscaled::to_f64(value, scale);
        let is_exact = match scale {
            0 => float as i128 == value,
            _ => value.unsigned_abs() < 10_u128.pow(f64::DIGITS) || unscaled::from_f64(float, scale) == Some(value),
        };
        (float, !is_exact)
    };
    let (floats, ty) = match array.data_type() {
        DataType::UInt64 => (map_checked(array, |value: u64| convert(value.into())), ColumnType::UInt64),
        DataType::Int64 if scale == 0 => (map_checked(array, |value: i64| convert(value.into())), ColumnType::Int64),
        DataType::Int64 => (map_checked(array, |value: i64| convert(value.into())), ColumnType::Decimal(scale)),
        _ => (map_checked(array, convert), ColumnType::Decimal(scale)),
    };
    floats.map_err(|_| {
        Error::new(ErrorKind::Data, "a number has more digits than an f64 holds")
            .with_help(format!("declare the field as `{ty}`"))
    })
}

/// Floats without a fraction, as integers of the type `ty`.
pub fn whole_floats(array: &ArrayRef, ty: &ColumnType) -> Result<ArrayRef> {
    let floats = if array.data_type() == &DataType::Float32 { widen::<f32, f64>(array) } else { array.clone() };
    let whole = map_checked(&floats, |value: f64| (value, value.fract() != 0.0));
    whole.and_then(|whole| cast(&whole, &ColumnType::Float64, ty)).map_err(|FailedRow(row)| {
        Error::new(ErrorKind::Data, format!("expected {ty}, found {:?}", values::<f64>(&floats)[row]))
            .with_help("declare the field as `f64`")
    })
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
