//! Three-valued logic, and the kernels that choose between two values.

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use arrow::datatypes::DataType;

use super::combine::concat;
use super::decimal_width::same_width;
use super::elementwise::{broadcast_len, broadcast_nulls, value_at};
use super::gather::flatten;
use crate::data::{Column, PoolVec, bool_array, values, with_native};

/// The rows, out of `len`, that hold `Some(value)`.
pub fn rows_with(booleans: &dyn Array, value: bool, len: usize) -> BooleanBuffer {
    let bits = booleans.as_boolean().values();
    let matching = match bits.len() {
        1 if bits.value(0) == value => BooleanBuffer::new_set(len),
        1 => BooleanBuffer::new_unset(len),
        _ if value => bits.clone(),
        _ => !bits,
    };
    match broadcast_nulls(booleans, len) {
        Some(nulls) => &matching & nulls.inner(),
        None => matching,
    }
}

/// AND if `decisive` is false, OR if it is true: that value on either side settles the result, even beside a null.
pub fn connect(decisive: bool, left: &dyn Array, right: &dyn Array) -> ArrayRef {
    let len = broadcast_len(left.len(), right.len());
    let both = |value| &rows_with(left, value, len) & &rows_with(right, value, len);
    let either = |value| &rows_with(left, value, len) | &rows_with(right, value, len);
    let rows = |value| if value == decisive { either(value) } else { both(value) };
    let trues = rows(true);
    let nulls = (left.null_count() + right.null_count() > 0).then(|| NullBuffer::new(&trues | &rows(false)));
    bool_array(trues, nulls)
}

pub fn not(booleans: &dyn Array) -> ArrayRef {
    bool_array(!booleans.as_boolean().values(), booleans.nulls().cloned())
}

/// The values of `array`, and those of `fallback` where it is null.
pub fn fill_nulls(array: &ArrayRef, fallback: &ArrayRef) -> ArrayRef {
    let len = broadcast_len(array.len(), fallback.len());
    match broadcast_nulls(array, len) {
        Some(nulls) if nulls.null_count() == len && fallback.len() == len => fallback.clone(),
        None if array.len() == len => array.clone(),
        nulls => choose(&nulls.map_or_else(|| BooleanBuffer::new_set(len), NullBuffer::into_inner), array, fallback),
    }
}

/// The values of `if_true` where the condition is true, and those of `otherwise` where it is false or null.
pub fn if_else(condition: &ArrayRef, if_true: &ArrayRef, otherwise: &ArrayRef) -> ArrayRef {
    let len = broadcast_len(condition.len(), broadcast_len(if_true.len(), otherwise.len()));
    choose(&rows_with(condition, true, len), if_true, otherwise)
}

/// For each bit, the value of `if_set` or that of `if_unset`.
fn choose(mask: &BooleanBuffer, if_set: &ArrayRef, if_unset: &ArrayRef) -> ArrayRef {
    let (if_set, if_unset) = &same_width(if_set, if_unset);
    with_native!(if_set.data_type(),
        T => {
            let sides = [values::<T>(if_unset), values::<T>(if_set)];
            let chosen = mask.iter().enumerate().map(|(row, bit)| value_at(sides[usize::from(bit)], row));
            let nulls_where = |side: &ArrayRef, unused: BooleanBuffer| {
                broadcast_nulls(side, mask.len()).map(|nulls| NullBuffer::new(nulls.inner() | &unused))
            };
            let nulls = NullBuffer::union(nulls_where(if_set, !mask).as_ref(), nulls_where(if_unset, mask.clone()).as_ref());
            PoolVec::from_exact(chosen).into_array(nulls.filter(|nulls| nulls.null_count() > 0))
        },
        DataType::Boolean => {
            let holding = |value| {
                &(mask & &rows_with(if_set, value, mask.len())) | &(&!mask & &rows_with(if_unset, value, mask.len()))
            };
            let (trues, has_nulls) = (holding(true), if_set.null_count() + if_unset.null_count() > 0);
            let nulls = has_nulls.then(|| NullBuffer::new(&trues | &holding(false)));
            bool_array(trues, nulls)
        },
        _ => {
            let both = concat(&[if_unset.clone(), if_set.clone()]).expect("this thread is never stopped");
            let sides = [(0, if_unset.len()), (if_unset.len(), if_set.len())];
            let rows = mask.iter().enumerate().map(|(row, bit)| {
                let (first, len) = sides[usize::from(bit)];
                (first + row.min(len - 1)) as u32
            });
            flatten(&Column::Flat(both).select(&PoolVec::from_exact(rows).into_scalars()))
        }
    )
}
