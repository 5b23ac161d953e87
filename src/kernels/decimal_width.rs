//! Moves decimals, timestamps and durations between their two physical types: `i64` while all values fit, and `i128`.

use arrow::array::{Array, ArrayRef};
use arrow::datatypes::DataType;

use super::elementwise::map_checked;
use crate::data::{PoolVec, values};

/// Whether decimals are held as `i64`.
pub fn is_narrow(decimals: &dyn Array) -> bool {
    decimals.data_type() == &DataType::Int64
}

/// The same decimals as `i128`.
pub fn widen(decimals: &ArrayRef) -> ArrayRef {
    if !is_narrow(decimals) {
        return decimals.clone();
    }
    PoolVec::from_exact(values::<i64>(decimals).iter().map(|&value| i128::from(value)))
        .into_array(decimals.nulls().cloned())
}

/// The same decimals as `i64`, if they all fit.
pub fn narrow(decimals: ArrayRef) -> ArrayRef {
    if is_narrow(&decimals) {
        return decimals;
    }
    map_checked(&decimals, |value: i128| (value as i64, i64::try_from(value).is_err())).unwrap_or(decimals)
}

/// Two arrays of one logical type in one physical type. Only a type of two widths ever differs.
pub fn same_width(left: &ArrayRef, right: &ArrayRef) -> (ArrayRef, ArrayRef) {
    if left.data_type() == right.data_type() { (left.clone(), right.clone()) } else { (widen(left), widen(right)) }
}
