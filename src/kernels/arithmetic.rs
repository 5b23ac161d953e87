//! Checked `+ - * / %` over whole columns.
//!
//! Decimals and times run as `i64`, and a vector is redone as `i128` only if a value overflows.

use std::fmt;

use arrow::array::ArrayRef;
use arrow::datatypes::DataType;

use super::decimal_width::{is_narrow, narrow, widen};
use super::elementwise::{Checked, both_valid, flag_none, zip_checked, zip_flagged};
use crate::data::{Native, unscaled, values};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ArithmeticOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

impl fmt::Display for ArithmeticOp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Multiply => "*",
            Self::Divide => "/",
            Self::Remainder => "%",
        })
    }
}

/// Integers or floats, both of one type.
pub fn numbers(op: ArithmeticOp, left: &ArrayRef, right: &ArrayRef) -> Checked {
    // Overflow is read from the signs, because the `overflowing_` methods do not vectorize.
    macro_rules! integers {
        ($T:ty) => {{
            const ZERO: $T = 0;
            match op {
                ArithmeticOp::Add => zip_checked(left, right, |a: $T, b| {
                    let sum = a.wrapping_add(b);
                    (sum, (sum < a) != (b < ZERO))
                }),
                ArithmeticOp::Subtract => zip_checked(left, right, |a: $T, b| {
                    let difference = a.wrapping_sub(b);
                    (difference, (difference > a) != (b < ZERO))
                }),
                ArithmeticOp::Multiply => zip_checked(left, right, <$T>::overflowing_mul),
                ArithmeticOp::Divide => zip_checked(left, right, |a: $T, b| flag_none(a.checked_div(b))),
                ArithmeticOp::Remainder => {
                    zip_checked(left, right, |a: $T, b| flag_none((b != ZERO).then(|| a.wrapping_rem(b))))
                }
            }
        }};
    }
    macro_rules! floats {
        ($T:ty) => {
            match op {
                ArithmeticOp::Add => zip_checked(left, right, |a: $T, b| (a + b, false)),
                ArithmeticOp::Subtract => zip_checked(left, right, |a: $T, b| (a - b, false)),
                ArithmeticOp::Multiply => zip_checked(left, right, |a: $T, b| (a * b, false)),
                ArithmeticOp::Divide => zip_checked(left, right, |a: $T, b| (a / b, false)),
                ArithmeticOp::Remainder => zip_checked(left, right, |a: $T, b| (a % b, false)),
            }
        };
    }
    match left.data_type() {
        DataType::Int8 => integers!(i8),
        DataType::Int16 => integers!(i16),
        DataType::Int32 => integers!(i32),
        DataType::Int64 if op == ArithmeticOp::Multiply => {
            multiply_small(left, right).map_or_else(|| zip_checked(left, right, i64::overflowing_mul), Ok)
        }
        DataType::Int64 => integers!(i64),
        DataType::UInt8 => integers!(u8),
        DataType::UInt16 => integers!(u16),
        DataType::UInt32 => integers!(u32),
        DataType::UInt64 => integers!(u64),
        DataType::Float32 => floats!(f32),
        DataType::Float64 => floats!(f64),
        other => unreachable!("arithmetic on {other}"),
    }
}

/// The products, if all factors fit 32 bits. Those cannot overflow, and vector units can multiply them.
fn multiply_small(left: &ArrayRef, right: &ArrayRef) -> Option<ArrayRef> {
    let step = |a: i64, b: i64| {
        let is_large = (a.wrapping_add(1 << 31) | b.wrapping_add(1 << 31)) >> 32 != 0;
        (i64::from(a as i32) * i64::from(b as i32), is_large)
    };
    let (a, b) = (values::<i64>(left), values::<i64>(right));
    if step(*a.first()?, *b.first()?).1 {
        return None;
    }
    let (products, any_large) = zip_flagged(a, b, step);
    (!any_large).then(|| products.into_array(both_valid(left, right)))
}

/// Decimals, each with its scale. The scales are equal except in a product or a quotient, which is an `f64`.
pub fn decimals(
    op: ArithmeticOp,
    (left, left_scale): (&ArrayRef, u8),
    (right, right_scale): (&ArrayRef, u8),
) -> Checked {
    let scales = (left_scale, right_scale);
    if is_narrow(left) && is_narrow(right) {
        if op == ArithmeticOp::Divide {
            return divide(left, right, scales, |value: i64| value as f64);
        }
        if let Ok(results) = numbers(op, left, right) {
            return Ok(results);
        }
    }
    let (left, right) = (&widen(left), &widen(right));
    match op {
        ArithmeticOp::Add => zip_checked(left, right, |a, b| flag_none(unscaled::add(a, b))),
        ArithmeticOp::Subtract => zip_checked(left, right, |a, b| flag_none(unscaled::subtract(a, b))),
        ArithmeticOp::Multiply => zip_checked(left, right, |a, b| flag_none(unscaled::multiply(a, b))),
        ArithmeticOp::Divide => divide(left, right, scales, |value: i128| value as f64),
        ArithmeticOp::Remainder => zip_checked(left, right, |a: i128, b| flag_none(a.checked_rem(b))),
    }
}

/// Nanoseconds, with others or with an `i64`. No result may lie further from zero than `limit`.
pub fn times(op: ArithmeticOp, left: &ArrayRef, right: &ArrayRef, limit: i128) -> Checked {
    if is_narrow(left)
        && is_narrow(right)
        && let Ok(results) = numbers(op, left, right)
    {
        return Ok(results);
    }
    let step = match op {
        ArithmeticOp::Add => i128::checked_add,
        ArithmeticOp::Subtract => i128::checked_sub,
        ArithmeticOp::Multiply => i128::checked_mul,
        ArithmeticOp::Divide => i128::checked_div,
        ArithmeticOp::Remainder => i128::checked_rem,
    };
    let within_limit = |a, b| flag_none(step(a, b).filter(|nanos| (-limit..=limit).contains(nanos)));
    zip_checked(&widen(left), &widen(right), within_limit).map(narrow)
}

fn divide<T: Native>(left: &ArrayRef, right: &ArrayRef, scales: (u8, u8), to_float: impl Fn(T) -> f64) -> Checked {
    zip_checked(left, right, |a, b| (unscaled::divide(to_float(a), scales.0, to_float(b), scales.1), b == T::default()))
}
