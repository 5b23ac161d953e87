//! Builds lists and takes them apart, and turns them into bytes where they are keys.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BinaryViewArray, LargeListArray, StructArray, UInt64Array};
use arrow::buffer::{NullBuffer, OffsetBuffer, ScalarBuffer};
use arrow::compute::SortOptions;
use arrow::datatypes::DataType;
use arrow::row::{RowConverter, Rows, SortField};

use super::decimal_width::widen;
use super::gather::flatten;
use super::word::KeyWord;
use crate::data::{Column, PoolVec, Shape, item_field, item_fields, values};

/// Lists of `item`, where row `i` holds the rows `offsets[i]..offsets[i + 1]` of the item's flat `leaves`.
pub fn list_array(
    item: &Shape,
    offsets: ScalarBuffer<i64>,
    leaves: Vec<ArrayRef>,
    nulls: Option<NullBuffer>,
) -> ArrayRef {
    let in_one_width =
        |(leaf, field): (ArrayRef, crate::data::Field)| if field.ty.has_two_widths() { widen(&leaf) } else { leaf };
    ListParts { offsets, leaves: leaves.into_iter().zip(item.leaves()).map(in_one_width).collect(), nulls }.into_array()
}

/// An array of lists, taken apart.
pub struct ListParts {
    /// One more than there are rows, from 0 to the number of items. A null has no items.
    pub offsets: ScalarBuffer<i64>,
    /// The leaves of all the items, end to end.
    pub leaves: Vec<ArrayRef>,
    pub nulls: Option<NullBuffer>,
}

impl ListParts {
    /// Copies no item, unless some are hidden under a null.
    pub fn of(lists: &dyn Array) -> Self {
        let lists = lists.as_list::<i64>();
        let (offsets, nulls) = (lists.offsets(), lists.nulls().filter(|nulls| nulls.null_count() > 0));
        if nulls.is_some_and(|nulls| (!nulls.inner()).set_indices().any(|row| offsets[row] != offsets[row + 1])) {
            return Self::of(&gather_lists(lists, &Vec::from_iter(0..lists.len() as u32), nulls.cloned()));
        }
        let (start, end) = (offsets[0], offsets[lists.len()]);
        let leaves = lists.values().as_struct().columns().iter();
        Self {
            offsets: match start {
                0 => offsets.inner().clone(),
                _ => PoolVec::from_exact(offsets.iter().map(|offset| offset - start)).into_scalars(),
            },
            leaves: leaves.map(|leaf| leaf.slice(start as usize, (end - start) as usize)).collect(),
            nulls: nulls.cloned(),
        }
    }

    pub fn rows(&self) -> usize {
        self.offsets.len() - 1
    }

    /// The row of each item.
    pub fn owners(&self) -> ScalarBuffer<u32> {
        // Each row marks its end, and a running sum of the marks needs no loop over each list.
        let (mut owners, mut row) = (PoolVec::filled(0, self.items() + 1), 0);
        self.offsets[1..].iter().for_each(|&end| owners[end as usize] += 1);
        for owner in owners.iter_mut() {
            row += *owner;
            *owner = row;
        }
        owners.truncate(self.items());
        owners.into_scalars()
    }

    /// The number of items in all the rows.
    pub fn items(&self) -> usize {
        self.offsets[self.offsets.len() - 1] as usize
    }

    /// Where a row's items are in the leaves.
    #[inline]
    pub fn range(&self, row: usize) -> Range<usize> {
        self.offsets[row] as usize..self.offsets[row + 1] as usize
    }

    /// The same lists after `step` has replaced each leaf.
    pub fn map_leaves(self, step: impl Fn(&ArrayRef) -> ArrayRef) -> ArrayRef {
        Self { leaves: self.leaves.iter().map(step).collect(), ..self }.into_array()
    }

    /// The leaves must have the physical types that they have inside a list. [`list_array`] sees to that.
    pub fn into_array(self) -> ArrayRef {
        let fields = item_fields(self.leaves.iter().map(|leaf| leaf.data_type().clone()));
        let items = Arc::new(StructArray::new(fields.clone(), self.leaves, None));
        Arc::new(LargeListArray::new(item_field(fields), OffsetBuffer::new(self.offsets), items, self.nulls))
    }
}

pub fn is_list(array: &dyn Array) -> bool {
    matches!(array.data_type(), DataType::LargeList(_))
}

/// The same array. If it is a slice of lists, its leaves lose the items of other rows, so that nobody looks at those.
pub(super) fn without_hidden_items(array: &ArrayRef) -> ArrayRef {
    if is_list(array) { ListParts::of(array).map_leaves(without_hidden_items) } else { array.clone() }
}

/// Arrow's `take` would allocate outside the pool.
pub(super) fn gather_lists(lists: &dyn Array, rows: &[u32], nulls: Option<NullBuffer>) -> ArrayRef {
    let lists = lists.as_list::<i64>();
    let nulls = NullBuffer::union(nulls.as_ref(), gathered_nulls(lists.nulls(), rows, nulls.as_ref()).as_ref());
    if lists.values().is_empty() {
        let (offsets, leaves) =
            (PoolVec::filled(0, rows.len() + 1).into_scalars(), lists.values().as_struct().columns());
        return ListParts { offsets, leaves: leaves.to_vec(), nulls }.into_array();
    }
    let ranges = Vec::from_iter(rows.iter().enumerate().map(|(at, &row)| {
        let bound = |row: u32| lists.offsets()[row as usize] as usize;
        if nulls.as_ref().is_some_and(|nulls| nulls.is_null(at)) { 0..0 } else { bound(row)..bound(row + 1) }
    }));
    let mut offsets = PoolVec::filled(0, 1);
    ranges.iter().for_each(|range| offsets.push(offsets[offsets.len() - 1] + range.len() as i64));
    let items = || ranges.iter().cloned().flatten();
    let gather = |leaf: &ArrayRef| match u32::try_from(leaf.len()) {
        Ok(_) => {
            let mut picked = PoolVec::with_capacity(offsets[rows.len()] as usize);
            ranges.iter().for_each(|range| picked.extend(range.start as u32..range.end as u32));
            flatten(&Column::Flat(leaf.clone()).select(&picked.into_scalars()))
        }
        Err(_) => arrow::compute::take(leaf, &UInt64Array::from_iter_values(items().map(|item| item as u64)), None)
            .expect("the items are within the leaf"),
    };
    let leaves = lists.values().as_struct().columns().iter().map(gather).collect();
    ListParts { offsets: offsets.into_scalars(), leaves, nulls }.into_array()
}

/// The nulls of some rows. One that is null in `skipped` is not looked up.
fn gathered_nulls(nulls: Option<&NullBuffer>, rows: &[u32], skipped: Option<&NullBuffer>) -> Option<NullBuffer> {
    let is_skipped = |at| skipped.is_some_and(|skipped| skipped.is_null(at));
    nulls.map(|nulls| (0..rows.len()).map(|at| !is_skipped(at) && nulls.is_valid(rows[at] as usize)).collect())
}

/// Bytes that compare as the lists do as keys: item by item, `None` last. A null list gives no bytes.
pub fn key_bytes(lists: &dyn Array) -> BinaryViewArray {
    let rows = key_rows(&[ListParts::of(lists).into_array()]);
    let bytes = rows.iter().enumerate().map(|(row, bytes)| if lists.is_valid(row) { bytes.data() } else { &[] });
    BinaryViewArray::from_iter_values(bytes)
}

/// Sorts the entries of each map by their keys, so that equal maps are equal lists. Of equal keys the last one stays.
pub fn in_key_order(maps: &ArrayRef, entry: &Shape) -> ArrayRef {
    let Shape::Tuple(pair) = entry else { unreachable!("an entry is a key and a value") };
    let parts = ListParts::of(maps);
    let keys = key_rows(&parts.leaves[..pair[0].leaf_count()]);
    let (mut offsets, mut kept, mut entries) = (PoolVec::filled(0, 1), PoolVec::new(), Vec::new());
    for row in 0..maps.len() {
        entries.clear();
        entries.extend(parts.range(row).rev());
        entries.sort_by_key(|&entry| keys.row(entry));
        entries.dedup_by_key(|entry| keys.row(*entry));
        kept.extend(entries.iter().map(|&entry| entry as u64));
        offsets.push(kept.len() as i64);
    }
    let kept = kept.into_array(None);
    ListParts { offsets: offsets.into_scalars(), ..parts }
        .map_leaves(|leaf| arrow::compute::take(leaf, &kept, None).expect("the entries are within the leaves"))
}

/// Bytes that are equal only where the lists are the same in every bit.
pub fn exact_bytes(lists: &ArrayRef) -> Rows {
    encode(std::slice::from_ref(lists), &[SortOptions::default()])
}

/// Bytes for each row of `leaves` that compare as the rows do as keys.
pub(super) fn ordered_rows(leaves: &[ArrayRef], order: &[SortOptions]) -> Rows {
    encode(&Vec::from_iter(leaves.iter().map(as_key)), order)
}

fn key_rows(leaves: &[ArrayRef]) -> Rows {
    ordered_rows(leaves, &vec![SortOptions::default().nulls_last(); leaves.len()])
}

fn encode(leaves: &[ArrayRef], order: &[SortOptions]) -> Rows {
    let fields =
        leaves.iter().zip(order).map(|(leaf, &order)| SortField::new_with_options(leaf.data_type().clone(), order));
    RowConverter::new(fields.collect())
        .and_then(|converter| converter.convert_columns(leaves))
        .expect("every physical type has a row format")
}

/// Makes one value of the two zeros, and one of all NaNs.
fn as_key(leaf: &ArrayRef) -> ArrayRef {
    fn words<T: KeyWord>(leaf: &ArrayRef) -> ArrayRef {
        PoolVec::from_exact(values::<T>(leaf).iter().map(|value| value.word())).into_array(leaf.nulls().cloned())
    }
    match leaf.data_type() {
        DataType::Float32 => words::<f32>(leaf),
        DataType::Float64 => words::<f64>(leaf),
        DataType::LargeList(_) => ListParts::of(leaf).map_leaves(as_key),
        _ => leaf.clone(),
    }
}
