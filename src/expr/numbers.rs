//! The table of mixed numbers, at run time. `typed` states the same table to the compiler.

use super::ArithmeticOp;
use crate::data::ColumnType::{
    self, Bool, Decimal, Duration, Float32, Float64, Int16, Int32, Int64, Time, Timestamp, UtcTimestamp,
};
use crate::data::MAX_DECIMAL_DIGITS;

/// The type that holds every value of both sides of a join key, if there is one.
pub fn common_key_type(left: &ColumnType, right: &ColumnType) -> Option<ColumnType> {
    let candidates = [left, right, &Int16, &Int32, &Int64, &Decimal(0)];
    candidates.into_iter().find(|common| is_lossless(left, common) && is_lossless(right, common)).cloned()
}

/// The types that the operands are cast to, and that of the result.
pub(super) fn arithmetic_types(op: ArithmeticOp, left: &ColumnType, right: &ColumnType) -> [ColumnType; 3] {
    let all = |ty: ColumnType| [ty.clone(), ty.clone(), ty];
    match (left, right) {
        (Duration, factor) if factor.is_integer() => [Duration, Int64, Duration],
        (factor, Duration) if factor.is_integer() => [Int64, Duration, Duration],
        (Duration, point) | (point, Duration) => [left.clone(), right.clone(), point.clone()],
        (Time | Timestamp | UtcTimestamp, _) => [left.clone(), right.clone(), Duration],
        (Float64, _) | (_, Float64) => all(Float64),
        (Float32, _) | (_, Float32) => all(Float32),
        (Decimal(_), _) | (_, Decimal(_)) => {
            let (left, right) = (scale(left), scale(right));
            match op {
                ArithmeticOp::Multiply => {
                    assert!(left + right <= MAX_DECIMAL_DIGITS, "the typed layer refuses a larger scale");
                    [Decimal(left), Decimal(right), Decimal(left + right)]
                }
                ArithmeticOp::Divide => [Decimal(left), Decimal(right), Float64],
                _ => all(Decimal(left.max(right))),
            }
        }
        _ => all(common_key_type(left, right).filter(ColumnType::is_integer).unwrap_or(Int64)),
    }
}

/// The types that the operands are cast to. No cast can fail, and the kernel bridges what still differs.
pub(super) fn comparison_types(left: &ColumnType, right: &ColumnType) -> [ColumnType; 2] {
    let beside = |ty: &ColumnType, other: &ColumnType| match (ty, other) {
        (Decimal(_), Float32 | Float64) => other.clone(),
        (Float32 | Float64 | Decimal(_), Decimal(_)) => ty.clone(),
        (Decimal(_), _) => ty.clone(),
        (_, Decimal(_)) => Decimal(0),
        _ => common_key_type(ty, other).unwrap_or_else(|| if is_lossless(ty, &Float64) { Float64 } else { ty.clone() }),
    };
    [beside(left, right), beside(right, left)]
}

pub(super) fn cast_can_fail(from: &ColumnType, to: &ColumnType) -> bool {
    match (from, to) {
        (Float64, Float32) => true,
        (_, Float32 | Float64) => false,
        (Decimal(from), Decimal(to)) => to > from,
        (Bool, Decimal(scale)) => *scale == MAX_DECIMAL_DIGITS,
        (Bool, _) => false,
        _ => !is_lossless(from, to),
    }
}

fn is_lossless(from: &ColumnType, to: &ColumnType) -> bool {
    const DIGITS_OF_U64: u8 = 20;
    match to {
        _ if from == to => true,
        Decimal(scale) => from.is_integer() && scale + DIGITS_OF_U64 <= MAX_DECIMAL_DIGITS,
        Float32 | Float64 => (from.is_integer() || from.is_float()) && from.width() < to.width(),
        _ => (from.is_unsigned() && to.is_integer() || from.is_signed() && to.is_signed()) && from.width() < to.width(),
    }
}

fn scale(ty: &ColumnType) -> u8 {
    if let Decimal(scale) = ty { *scale } else { 0 }
}
