//! Copies chosen rows into a new array, which is how every physical form becomes flat.

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::buffer::NullBuffer;
use arrow::datatypes::DataType;

use super::bits::{gather_bits, set_rows};
use super::cache::{map_reading_ahead, prefetch};
use super::list::{ListParts, gather_lists, is_list, without_hidden_items};
use super::size::long_text_bytes;
use crate::data::{BufferPool, Chunk, Column, PoolVec, Rows, TextBuilder, bool_array, text_array, values, with_native};

/// The column as a plain array. Free if it is one already.
pub fn flatten(column: &Column) -> ArrayRef {
    match column {
        Column::Flat(array) => without_hidden_items(array),
        Column::Constant { value, len: 1 } => value.clone(),
        Column::Constant { value, len } => gather(value, &PoolVec::filled(0, *len), column.validity()),
        Column::Indexed { values, rows, .. } => gather(values, rows, column.validity()),
    }
}

/// The values that are not null, and their rows unless those are all.
pub fn without_nulls(column: &Column) -> (ArrayRef, Option<Rows>) {
    let Some(valid) = column.validity() else { return (flatten(column), None) };
    let valid = set_rows(valid.inner());
    let values = match column {
        Column::Flat(array) => gather(array, &valid, None),
        Column::Constant { value, .. } => gather(value, &[], None),
        Column::Indexed { values, rows, .. } => gather(values, &gather_values(rows, &valid), None),
    };
    (values, Some(valid))
}

/// The chunk in the form in which it may be kept for long: flat, and pinning little that it does not show.
pub fn retain(chunk: &Chunk) -> Chunk {
    Chunk::from_arrays(chunk.columns().map(|column| retain_column(&column)), chunk.len())
}

/// The selected rows, flat and with strings of their own.
pub fn copy_of(chunk: &Chunk) -> Chunk {
    Chunk::from_arrays(chunk.columns().map(|column| compact(&flatten(&column))), chunk.len())
}

/// The values in buffers of the pool, which counts them, and which share nothing with the column's own.
pub fn copy_into_pool(column: &Column) -> Column {
    let every_row = PoolVec::from_exact(0..column.len() as u32).into_scalars();
    Column::Flat(compact(&flatten(&column.select(&every_row))))
}

pub fn retain_column(column: &Column) -> ArrayRef {
    /// Beyond this, the source is a join's table or a sorted bucket, whose strings live on anyway.
    const LARGEST_BATCH: usize = 1 << 14;
    let (array, source) = (flatten(column), column.source());
    let mostly_dropped = source.len() <= LARGEST_BATCH && array.len() < source.len() / 4;
    if mostly_dropped || BufferPool::is_tight() && pins_other_strings(&array) { compact(&array) } else { array }
}

fn pins_other_strings(array: &ArrayRef) -> bool {
    match array.as_string_view_opt() {
        Some(texts) => {
            let allowed = 4 * long_text_bytes(texts.views());
            texts.data_buffers().iter().try_fold(allowed, |left, buffer| left.checked_sub(buffer.len())).is_none()
        }
        None => is_list(array) && ListParts::of(array).leaves.iter().any(pins_other_strings),
    }
}

/// The same array, with its strings copied out of the buffers that they share with others.
pub fn compact(array: &ArrayRef) -> ArrayRef {
    match array.as_string_view_opt() {
        Some(texts) if !texts.data_buffers().is_empty() => {
            let mut builder = TextBuilder::with_capacity(texts.len());
            texts.iter().for_each(|text| builder.push(text.unwrap_or_default()));
            builder.finish(texts.nulls().cloned())
        }
        _ if is_list(array) => ListParts::of(array).map_leaves(compact),
        _ => array.clone(),
    }
}

#[inline]
pub fn gather_values<T: bytemuck::Pod>(values: &[T], rows: &[u32]) -> PoolVec<T> {
    /// The values of a larger array are fetched some rows before they are needed.
    const CACHED_BYTES: usize = 1 << 20;
    const ROWS_AHEAD: usize = 24;
    match as_range(rows) {
        Some(range) => PoolVec::from_exact(values[range].iter().copied()),
        None if size_of_val(values) > CACHED_BYTES => PoolVec::from_exact(rows.iter().enumerate().map(|(at, &row)| {
            rows.get(at + ROWS_AHEAD).into_iter().for_each(|&later| prefetch(values, later as usize));
            values[row as usize]
        })),
        None => map_reading_ahead(rows, move |&row| values[row as usize]),
    }
}

/// A join of inputs that are in the order of their keys often takes rows just as they lie.
fn as_range(rows: &[u32]) -> Option<std::ops::Range<usize>> {
    let (first, last) = (*rows.first()? as usize, *rows.last()? as usize);
    let gaps = || rows.iter().zip(&rows[1..]).fold(0, |gaps, (row, next)| gaps | (next.wrapping_sub(*row) ^ 1));
    (last + 1 == first + rows.len() && gaps() == 0).then_some(first..last + 1)
}

fn gather(array: &ArrayRef, rows: &[u32], nulls: Option<NullBuffer>) -> ArrayRef {
    with_native!(array.data_type(),
        T => gather_values(values::<T>(array), rows).into_array(nulls),
        DataType::Boolean => bool_array(gather_bits(array.as_boolean().values(), rows), nulls),
        DataType::LargeList(_) => gather_lists(array, rows, nulls),
        _ => {
            let texts = array.as_string_view();
            let views = gather_values(texts.views(), rows).into_scalars();
            // SAFETY: each view comes unchanged from a valid array, whose buffers stay with it.
            unsafe { text_array(views, texts.data_buffers().clone(), nulls) }
        }
    )
}
