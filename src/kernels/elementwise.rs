//! The loops that expression kernels share. In all of them an array of length 1 stands for any number of rows.
//!
//! A kernel that can fail computes every row, nulls included, and only ORs the failures together. It looks for the row
//! at fault afterwards, so the loop has no exit and vectorizes.

use arrow::array::{Array, ArrayRef};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use bytemuck::Pod;

use super::simd::vectorized;
use crate::data::{Native, PoolVec, values};

/// The first row, nulls aside, that has no result.
#[derive(Debug)]
pub struct FailedRow(pub usize);

pub type Checked = Result<ArrayRef, FailedRow>;

/// What becomes of a row that has no result.
#[derive(Clone, Copy)]
pub enum OnFailure {
    Fail,
    Null,
}

impl OnFailure {
    /// The validity of `len` results, given that of the operands.
    pub fn settle(
        self,
        len: usize,
        nulls: Option<&NullBuffer>,
        fails: &dyn Fn(usize) -> bool,
    ) -> Result<Option<NullBuffer>, FailedRow> {
        let is_valid = |row| nulls.is_none_or(|nulls| nulls.is_valid(row));
        match self {
            Self::Fail => {
                (0..len).find(|&row| is_valid(row) && fails(row)).map_or(Ok(nulls.cloned()), |row| Err(FailedRow(row)))
            }
            Self::Null => Ok(Some(BooleanBuffer::collect_bool(len, |row| is_valid(row) && !fails(row)).into())),
        }
    }
}

/// The rows that two operands stand for.
pub fn broadcast_len(left: usize, right: usize) -> usize {
    if left == 1 { right } else { left }
}

/// The validity of an operand over `len` rows.
pub fn broadcast_nulls(array: &dyn Array, len: usize) -> Option<NullBuffer> {
    let nulls = array.nulls().filter(|nulls| nulls.null_count() > 0)?;
    Some(if nulls.len() == len { nulls.clone() } else { NullBuffer::new_null(len) })
}

/// The rows where neither operand is null.
pub fn both_valid(left: &dyn Array, right: &dyn Array) -> Option<NullBuffer> {
    let len = broadcast_len(left.len(), right.len());
    NullBuffer::union(broadcast_nulls(left, len).as_ref(), broadcast_nulls(right, len).as_ref())
}

#[inline(always)]
pub fn value_at<T: Copy>(values: &[T], row: usize) -> T {
    values[row.min(values.len() - 1)]
}

/// The results of `step`, and whether it flagged any value.
#[inline(always)]
pub fn map_flagged<A: Copy, T: Pod>(values: &[A], step: impl Fn(A) -> (T, bool)) -> (PoolVec<T>, bool) {
    let mut results = PoolVec::scratch(values.len());
    let mut any_flagged = false;
    for (slot, &value) in results.iter_mut().zip(values) {
        let (result, flagged) = step(value);
        *slot = result;
        any_flagged |= flagged;
    }
    (results, any_flagged)
}

/// The results of `step`, and whether it flagged any pair.
#[inline]
pub fn zip_flagged<A: Copy, B: Copy, T: Pod>(
    left: &[A],
    right: &[B],
    step: impl Fn(A, B) -> (T, bool),
) -> (PoolVec<T>, bool) {
    vectorized(
        #[inline(always)]
        || match (left, right) {
            (_, &[right]) => map_flagged(left, |left| step(left, right)),
            (&[left], _) => map_flagged(right, |right| step(left, right)),
            _ => {
                let mut results = PoolVec::scratch(left.len());
                let mut any_flagged = false;
                for ((slot, &left), &right) in results.iter_mut().zip(left).zip(right) {
                    let (result, flagged) = step(left, right);
                    *slot = result;
                    any_flagged |= flagged;
                }
                (results, any_flagged)
            }
        },
    )
}

/// Applies a `step` that cannot fail.
#[inline]
pub fn map_values<A: Native, T: Native>(array: &dyn Array, step: impl Fn(A) -> T) -> ArrayRef {
    let values = values::<A>(array);
    let results = vectorized(
        #[inline(always)]
        || map_flagged(values, |value| (step(value), false)).0,
    );
    results.into_array(array.nulls().cloned())
}

/// Applies a `step` that flags its failures.
#[inline]
pub fn map_checked<A: Native, T: Native>(array: &dyn Array, step: impl Fn(A) -> (T, bool)) -> Checked {
    map_with(array, OnFailure::Fail, step)
}

#[inline]
pub fn map_with<A: Native, T: Native>(
    array: &dyn Array,
    on_failure: OnFailure,
    step: impl Fn(A) -> (T, bool),
) -> Checked {
    let values = values::<A>(array);
    let (results, any_failed) = map_flagged(values, &step);
    if any_failed {
        return Ok(results.into_array(on_failure.settle(values.len(), array.nulls(), &|row| step(values[row]).1)?));
    }
    Ok(results.into_array(array.nulls().cloned()))
}

/// Applies a `step` that flags its failures.
#[inline]
pub fn zip_checked<A: Native, T: Native>(
    left: &dyn Array,
    right: &dyn Array,
    step: impl Fn(A, A) -> (T, bool),
) -> Checked {
    let nulls = both_valid(left, right);
    let (left, right) = (values::<A>(left), values::<A>(right));
    let (results, any_failed) = zip_flagged(left, right, &step);
    if any_failed {
        OnFailure::Fail
            .settle(results.len(), nulls.as_ref(), &|row| step(value_at(left, row), value_at(right, row)).1)?;
    }
    Ok(results.into_array(nulls))
}

/// An optional result in the form that a step returns.
#[inline(always)]
pub fn flag_none<T: Default>(result: Option<T>) -> (T, bool) {
    let failed = result.is_none();
    (result.unwrap_or_default(), failed)
}
