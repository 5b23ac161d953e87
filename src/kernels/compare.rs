//! Comparisons over whole columns. They are exact and never fail, and floats compare as in Rust.

use std::cmp::Ordering;
use std::fmt;

use arrow::array::{Array, ArrayRef, AsArray, GenericByteViewArray};
use arrow::buffer::{BooleanBuffer, Buffer};
use arrow::datatypes::{ByteViewType, DataType};

use super::bits::{test_each, test_pairs, to_bytes};
use super::cast::cast;
use super::decimal_width::{same_width, widen};
use super::elementwise::{both_valid, zip_flagged};
use super::list::key_bytes;
use crate::data::{ColumnType, PoolVec, View, bool_array, unscaled, values, with_native};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CompareOp {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl CompareOp {
    /// The same test with its operands exchanged.
    pub fn flipped(self) -> Self {
        match self {
            Self::Equal | Self::NotEqual => self,
            Self::Less => Self::Greater,
            Self::LessOrEqual => Self::GreaterOrEqual,
            Self::Greater => Self::Less,
            Self::GreaterOrEqual => Self::LessOrEqual,
        }
    }

    pub fn is_less(self) -> bool {
        matches!(self, Self::Less | Self::LessOrEqual)
    }

    /// `<=` for `<`, and `>=` for `>`.
    pub fn or_equal(self) -> Self {
        match self {
            Self::Less => Self::LessOrEqual,
            Self::Greater => Self::GreaterOrEqual,
            other => other,
        }
    }
}

impl fmt::Display for CompareOp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Equal => "==",
            Self::NotEqual => "!=",
            Self::Less => "<",
            Self::LessOrEqual => "<=",
            Self::Greater => ">",
            Self::GreaterOrEqual => ">=",
        })
    }
}

/// The operands have one type, or are two decimals, or are an `f64` and a 64-bit integer.
pub fn compare(op: CompareOp, left: (&ArrayRef, &ColumnType), right: (&ArrayRef, &ColumnType)) -> ArrayRef {
    use ColumnType::{Decimal, Float64};
    let bits = match (left.1, right.1) {
        (a, b) if a == b => same_type(op, left.0, right.0),
        (&Decimal(from), &Decimal(to)) if from < to => same_type(op, &raise_scale(left.0, from, to), right.0),
        (Decimal(_), _) | (Float64, _) => return compare(op.flipped(), right, left),
        _ => natives(op, &differences(left.0, values(right.0)), &[0.0]),
    };
    bool_array(bits, both_valid(left.0, right.0))
}

/// A value that outgrows 38 digits saturates, and so still lies beyond every decimal.
fn raise_scale(decimals: &ArrayRef, from: u8, to: u8) -> ArrayRef {
    cast(decimals, &ColumnType::Decimal(from), &ColumnType::Decimal(to)).unwrap_or_else(|_| {
        let (wide, factor) = (widen(decimals), unscaled::power_of_ten(to - from));
        PoolVec::from_exact(values::<i128>(&wide).iter().map(|value| value.saturating_mul(factor))).into_array(None)
    })
}

/// Floats with the sign of `integer - float`. An integer that rounds to the float is compared as an integer.
fn differences(integers: &ArrayRef, floats: &[f64]) -> PoolVec<f64> {
    #[inline(always)]
    fn difference(integer: i128, float: f64) -> (f64, bool) {
        let rounded = integer as f64;
        (if rounded == float { (integer - float as i128) as f64 } else { rounded - float }, false)
    }
    match integers.data_type() {
        DataType::Int64 => zip_flagged(values::<i64>(integers), floats, |a, b| difference(a.into(), b)).0,
        _ => zip_flagged(values::<u64>(integers), floats, |a, b| difference(a.into(), b)).0,
    }
}

fn same_type(op: CompareOp, left: &ArrayRef, right: &ArrayRef) -> BooleanBuffer {
    let (left, right) = &same_width(left, right);
    with_native!(left.data_type(),
        T => natives(op, values::<T>(left), values::<T>(right)),
        DataType::Boolean => natives(op, &to_bytes(left.as_boolean().values()), &to_bytes(right.as_boolean().values())),
        DataType::LargeList(_) => texts(op, &key_bytes(left), &key_bytes(right)),
        _ => texts(op, left.as_string_view(), right.as_string_view()),
    )
}

fn natives<T: Copy + PartialOrd>(op: CompareOp, left: &[T], right: &[T]) -> BooleanBuffer {
    match op {
        CompareOp::Equal => test(left, right, T::eq),
        CompareOp::Less => test(left, right, T::lt),
        CompareOp::LessOrEqual => test(left, right, T::le),
        CompareOp::NotEqual => !&natives(CompareOp::Equal, left, right),
        CompareOp::Greater | CompareOp::GreaterOrEqual => natives(op.flipped(), right, left),
    }
}

fn texts<T: ByteViewType>(
    op: CompareOp,
    left: &GenericByteViewArray<T>,
    right: &GenericByteViewArray<T>,
) -> BooleanBuffer {
    let (left_views, right_views): (&[u128], &[u128]) = (left.views(), right.views());
    let buffers = (&left.data_buffers()[..], &right.data_buffers()[..]);
    let is_short_constant = |views: &[u128]| matches!(views, [view] if view.is_inline());
    match op {
        CompareOp::Equal if is_short_constant(left_views) || is_short_constant(right_views) => {
            test(left_views, right_views, u128::eq)
        }
        CompareOp::Equal => test(left_views, right_views, |a, b| {
            let length_and_prefix_match = *a as u64 == *b as u64;
            length_and_prefix_match && if a.is_inline() { a == b } else { a.text(buffers.0) == b.text(buffers.1) }
        }),
        CompareOp::Less => test(left_views, right_views, |a, b| order_of_texts(a, b, buffers).is_lt()),
        CompareOp::NotEqual => !&texts(CompareOp::Equal, left, right),
        CompareOp::GreaterOrEqual => !&texts(CompareOp::Less, left, right),
        CompareOp::Greater | CompareOp::LessOrEqual => texts(op.flipped(), right, left),
    }
}

#[inline]
fn order_of_texts(left: &u128, right: &u128, buffers: (&[Buffer], &[Buffer])) -> Ordering {
    let prefix = |view: &u128| ((view >> 32) as u32).swap_bytes();
    prefix(left).cmp(&prefix(right)).then_with(|| left.text(buffers.0).cmp(right.text(buffers.1)))
}

#[inline]
fn test<T: Copy>(left: &[T], right: &[T], holds: impl Fn(&T, &T) -> bool) -> BooleanBuffer {
    match (left, right) {
        (_, &[right]) => test_each(left, move |left| holds(left, &right)),
        (&[left], _) => test_each(right, move |right| holds(&left, right)),
        _ => test_pairs(left, right, holds),
    }
}
