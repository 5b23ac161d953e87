//! Rounding and the usual functions of numbers.

use std::ops::{Add, Div, Rem};

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::datatypes::DataType;

use super::bits::test_each;
use super::compare::{CompareOp, compare};
use super::decimal_width::{is_narrow, widen};
use super::elementwise::{Checked, both_valid, flag_none, map_checked, map_values, zip_flagged};
use super::logic::{connect, if_else, not};
use crate::data::{ColumnType, bool_array, null_array, unscaled, values};

#[derive(Clone, Copy, PartialEq)]
pub enum Rounding {
    /// Half away from zero.
    Nearest,
    Down,
    Up,
    TowardZero,
}

/// Of signed integers, floats, decimals or durations.
pub fn abs(array: &ArrayRef, ty: &ColumnType) -> Checked {
    match (array.data_type(), ty) {
        (DataType::Int8, _) => map_checked(array, i8::overflowing_abs),
        (DataType::Int16, _) => map_checked(array, i16::overflowing_abs),
        (DataType::Int32, _) => map_checked(array, i32::overflowing_abs),
        (DataType::Int64, _) if ty.has_two_widths() => {
            abs(array, &ColumnType::Int64).or_else(|_| abs(&widen(array), ty))
        }
        (DataType::Int64, _) => map_checked(array, i64::overflowing_abs),
        (DataType::Float32, _) => Ok(map_values(array, f32::abs)),
        (DataType::Float64, _) => Ok(map_values(array, f64::abs)),
        _ => Ok(map_values(array, i128::wrapping_abs)),
    }
}

/// Only [`Rounding::Nearest`] keeps places. It goes by the digits that a float prints as, like a cast to a decimal.
pub fn round_floats(array: &ArrayRef, rounding: Rounding, places: u8) -> ArrayRef {
    #[inline(always)]
    fn each(array: &ArrayRef, round: impl Fn(f64) -> f64) -> ArrayRef {
        match array.data_type() {
            DataType::Float32 => map_values(array, |value: f32| round(value.into()) as f32),
            _ => map_values(array, round),
        }
    }
    match rounding {
        Rounding::Nearest if places > 0 => each(array, |value| {
            unscaled::from_f64(value, places).map_or(value, |digits| unscaled::to_f64(digits, places).copysign(value))
        }),
        Rounding::Nearest => each(array, f64::round),
        Rounding::Down => each(array, f64::floor),
        Rounding::Up => each(array, f64::ceil),
        Rounding::TowardZero => each(array, f64::trunc),
    }
}

/// Makes the last `digits`, of which there is at least one, zeros.
pub fn round_decimals(array: &ArrayRef, rounding: Rounding, digits: u8) -> Checked {
    let unit = unscaled::power_of_ten(digits);
    if is_narrow(array)
        && let Ok(unit) = i64::try_from(unit)
        && let Ok(rounded) = map_checked(array, |value| whole_units(value, unit, rounding).overflowing_mul(unit))
    {
        return Ok(rounded);
    }
    map_checked(&widen(array), |value| flag_none(unscaled::multiply(whole_units(value, unit, rounding), unit)))
}

#[inline(always)]
fn whole_units<T>(value: T, unit: T, rounding: Rounding) -> T
where
    T: Copy + Div<Output = T> + Rem<Output = T> + Add<Output = T> + Into<i128> + From<i8>,
{
    let rest: i128 = (value % unit).into();
    let moves_away_from_zero = match rounding {
        Rounding::Nearest => rest.abs() >= unit.into() / 2,
        Rounding::Down => rest < 0,
        Rounding::Up => rest > 0,
        Rounding::TowardZero => false,
    };
    value / unit + T::from(i8::from(moves_away_from_zero) * rest.signum() as i8)
}

pub fn zip_floats(left: &ArrayRef, right: &ArrayRef, function: fn(f64, f64) -> f64) -> ArrayRef {
    zip_flagged(values(left), values(right), |a, b| (function(a, b), false)).0.into_array(both_valid(left, right))
}

#[inline]
pub fn test_floats(array: &ArrayRef, test: impl Fn(f64) -> bool) -> ArrayRef {
    bool_array(test_each(values(array), |&value| test(value)), array.nulls().cloned())
}

/// The greater or the lesser of each pair, and the left of equals. NaN is the greatest float.
pub fn extreme(is_greater: bool, left: &ArrayRef, right: &ArrayRef, ty: &ColumnType) -> ArrayRef {
    let (low, high) = if is_greater { (right, left) } else { (left, right) };
    let mut takes_left = compare(CompareOp::LessOrEqual, (low, ty), (high, ty));
    if ty.is_float() {
        let or_nan = connect(true, &takes_left, &compare(CompareOp::NotEqual, (high, ty), (high, ty)));
        takes_left = bool_array(or_nan.as_boolean().values().clone(), both_valid(left, right));
    }
    if takes_left.null_count() == 0 {
        return if_else(&takes_left, left, right);
    }
    if_else(&takes_left, left, &if_else(&not(&takes_left), right, &null_array(ty, 1)))
}

/// The number at `weight`, from 0 to 1, of the way between two.
pub fn interpolate(low: f64, high: f64, weight: f64) -> f64 {
    // Unlike a step from one value to the other, this form cannot overflow.
    if weight == 0.0 || low == high { low } else { low * (1.0 - weight) + high * weight }
}
