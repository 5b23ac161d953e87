//! Picks some of the items of each list.

use std::ops::Range;

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::buffer::{BooleanBuffer, NullBuffer, ScalarBuffer};

use super::count_before;
use crate::data::{Column, ColumnType, PoolVec, null_array, values};
use crate::kernels::bits::{set_rows, test_each};
use crate::kernels::elementwise::{broadcast_nulls, value_at};
use crate::kernels::gather::flatten;
use crate::kernels::list::ListParts;
use crate::kernels::span::{Span, from_start};

/// The lists of a column in any form. Many rows may share a long one, so no item is copied until it is picked.
struct Lists<'a> {
    column: &'a Column,
    offsets: &'a [i64],
    leaves: &'a [ArrayRef],
}

impl<'a> Lists<'a> {
    fn of(column: &'a Column) -> Self {
        let lists = column.source().as_list::<i64>();
        Self { column, offsets: lists.value_offsets(), leaves: lists.values().as_struct().columns() }
    }

    /// Where a row's items are in the leaves. A null may have any.
    #[inline]
    fn range(&self, row: usize) -> Range<usize> {
        let list = match self.column {
            Column::Flat(_) => row,
            Column::Constant { .. } => 0,
            Column::Indexed { rows, .. } => rows[row] as usize,
        };
        self.offsets[list] as usize..self.offsets[list + 1] as usize
    }
}

/// The column, or if its source has more items than a `u32` numbers, a copy of its own lists.
fn addressable(lists: &Column) -> Column {
    let fits = |lists: &Column| lists.source().as_list::<i64>().values().len() < u32::MAX as usize;
    let lists = if fits(lists) { lists.clone() } else { flatten(lists).into() };
    assert!(fits(&lists), "the lists of a batch must have fewer than 2^32 items");
    lists
}

/// One leaf of the item at a position of each list, or null where there is none.
pub fn item_at(lists: &Column, positions: &ArrayRef, leaf: usize, ty: &ColumnType) -> ArrayRef {
    const NONE: u32 = u32::MAX;
    let (len, column) = (lists.len(), addressable(lists));
    let (lists, wanted) = (Lists::of(&column), values::<i64>(positions));
    if lists.leaves[leaf].is_empty() {
        return null_array(ty, len);
    }
    let mut rows = PoolVec::from_exact((0..len).map(|row| {
        let items = lists.range(row);
        let position = from_start(value_at(wanted, row), items.len());
        if (0..items.len() as i64).contains(&position) { (items.start + position as usize) as u32 } else { NONE }
    }));
    let found = NullBuffer::new(test_each(&rows, |&row| row != NONE));
    rows.iter_mut().for_each(|row| *row = if *row == NONE { 0 } else { *row });
    let given = NullBuffer::union(column.validity().as_ref(), broadcast_nulls(positions, len).as_ref());
    let nulls = NullBuffer::union(given.as_ref(), Some(&found));
    flatten(&Column::Indexed { values: lists.leaves[leaf].clone(), rows: rows.into_scalars(), nulls })
}

pub fn slice(lists: &Column, span: &Span) -> ArrayRef {
    /// A loop of a fixed length has no exit to mispredict.
    const SHORT: usize = 8;
    let (len, column) = (lists.len(), addressable(lists));
    let (lists, nulls) = (Lists::of(&column), NullBuffer::union(column.validity().as_ref(), span.nulls(len).as_ref()));
    let (mut firsts, mut offsets) = (PoolVec::<u32>::scratch(len), PoolVec::filled(0, len + 1));
    for row in 0..len {
        let items = lists.range(row);
        let part =
            span.within(row, if nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) { 0 } else { items.len() });
        (firsts[row], offsets[row + 1]) = ((items.start + part.start) as u32, offsets[row] + part.len() as i64);
    }
    let mut picked = PoolVec::scratch(offsets[len] as usize + SHORT);
    for (&first, bounds) in firsts.iter().zip(offsets.windows(2)) {
        let (start, end) = (bounds[0] as usize, bounds[1] as usize);
        let number = |slots: &mut [u32]| (0..).zip(slots).for_each(|(step, slot)| *slot = first.wrapping_add(step));
        if end - start <= SHORT { number(&mut picked[start..][..SHORT]) } else { number(&mut picked[start..end]) }
    }
    picked.truncate(offsets[len] as usize);
    let parts = ListParts { offsets: offsets.into_scalars(), leaves: lists.leaves.to_vec(), nulls };
    with_items(parts, picked.into_scalars())
}

/// The items whose bit is set.
pub fn filter(lists: ListParts, kept: &BooleanBuffer) -> ArrayRef {
    with_items(ListParts { offsets: count_before(kept, &lists.offsets).into_scalars(), ..lists }, set_rows(kept))
}

pub fn reverse(lists: &ArrayRef) -> ArrayRef {
    let parts = ListParts::of(lists);
    let mut items = PoolVec::from_exact(0..parts.items() as u32);
    (0..lists.len()).for_each(|row| items[parts.range(row)].reverse());
    with_items(parts, items.into_scalars())
}

/// Lists with these offsets, whose items are those rows of the leaves.
pub(super) fn with_items(lists: ListParts, items: ScalarBuffer<u32>) -> ArrayRef {
    lists.map_leaves(|leaf| flatten(&Column::Flat(leaf.clone()).select(&items)))
}

/// Consecutive runs of rows with about `most_items` each, where flattening them all at once could take much more.
pub fn runs(lists: &Column, most_items: usize) -> Vec<Range<usize>> {
    let (mut runs, mut start, mut items) = (Vec::new(), 0, 0);
    if !matches!(lists, Column::Flat(_)) {
        let source = Lists::of(lists);
        for row in 0..lists.len() {
            if items >= most_items {
                runs.push(start..row);
                (start, items) = (row, 0);
            }
            items += source.range(row).len();
        }
    }
    runs.push(start..lists.len());
    runs
}
