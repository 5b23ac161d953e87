//! Makes one value of the items of each list, which are single values. A `None` among them is skipped.

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::buffer::BooleanBuffer;

use super::count_before;
use crate::data::{ColumnType, MAX_DECIMAL_DIGITS, PoolVec, bool_array, values};
use crate::kernels::bits::test_pairs;
use crate::kernels::cast::{cast, to_wide_integers};
use crate::kernels::decimal_width::narrow;
use crate::kernels::elementwise::{Checked, FailedRow};
use crate::kernels::list::ListParts;
use crate::kernels::logic::{fill_nulls, rows_with};
use crate::kernels::text::build_texts;

/// Whether some item is `value`.
pub fn any_is(lists: &ArrayRef, value: bool) -> ArrayRef {
    let lists = ListParts::of(lists);
    let before = count_before(&rows_with(&lists.leaves[0], value, lists.items()), &lists.offsets);
    bool_array(test_pairs(&before[..lists.rows()], &before[1..], |start, end| start < end), lists.nulls)
}

/// The number of items that are not `None`.
pub fn value_counts(lists: &ArrayRef) -> ArrayRef {
    let lists = ListParts::of(lists);
    let valid =
        lists.leaves[0].nulls().map_or_else(|| BooleanBuffer::new_set(lists.items()), |nulls| nulls.inner().clone());
    let before = count_before(&valid, &lists.offsets);
    PoolVec::from_exact(before.windows(2).map(|pair| pair[1] - pair[0])).into_array(lists.nulls)
}

/// Sums of floats as `f64`, and of any other number as a decimal of its scale.
pub fn totals(lists: &ArrayRef, item: &ColumnType) -> Checked {
    let lists = ListParts::of(lists);
    let ranges = (0..lists.rows()).map(|row| lists.range(row));
    let items_as = |ty: ColumnType| cast(&lists.leaves[0], item, &ty).expect("the type is wider");
    if item.is_float() {
        let items = fill_nulls(&items_as(ColumnType::Float64), &PoolVec::filled(0.0_f64, 1).into_array(None));
        let items = values::<f64>(&items);
        let sums = ranges.map(|range| items[range].iter().fold(0.0, |sum, item| sum + item));
        return Ok(PoolVec::from_exact(sums).into_array(lists.nulls.clone()));
    }
    if item.width() < size_of::<i64>() {
        // Differences of a running sum need no loop over each list, whose end would be mispredicted.
        let items = fill_nulls(&items_as(ColumnType::Int64), &PoolVec::filled(0_i64, 1).into_array(None));
        let (mut before, mut sum) = (PoolVec::scratch(lists.items() + 1), 0_i64);
        for (slot, &item) in before.iter_mut().zip(values::<i64>(&items).iter().chain(&[0])) {
            (*slot, sum) = (sum, sum.wrapping_add(item));
        }
        let sums = ranges.map(|range| before[range.end].wrapping_sub(before[range.start]));
        return Ok(PoolVec::from_exact(sums).into_array(lists.nulls.clone()));
    }
    let items = fill_nulls(&to_wide_integers(&lists.leaves[0]), &PoolVec::filled(0_i128, 1).into_array(None));
    let (items, mut sums) = (values::<i128>(&items), PoolVec::scratch(lists.rows()));
    for (row, range) in ranges.enumerate() {
        let sum = items[range].iter().try_fold(0_i128, |sum, &item| sum.checked_add(item));
        sums[row] =
            sum.filter(|sum| sum.unsigned_abs() < 10_u128.pow(MAX_DECIMAL_DIGITS.into())).ok_or(FailedRow(row))?;
    }
    Ok(narrow(sums.into_array(lists.nulls.clone())))
}

pub fn join(lists: &ArrayRef, separator: &str) -> ArrayRef {
    let lists = ListParts::of(lists);
    let texts = lists.leaves[0].as_string_view();
    build_texts(lists.rows(), lists.nulls.clone(), |row, out| {
        for (position, item) in lists.range(row).filter(|&item| texts.is_valid(item)).enumerate() {
            out.extend([if position == 0 { "" } else { separator }, texts.value(item)]);
        }
    })
}
