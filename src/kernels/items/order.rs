//! Orders the items of each list as keys are ordered: the zeros are equal, and NaN is the greatest float.

use arrow::array::{Array, ArrayRef};
use arrow::compute::SortOptions;
use arrow::datatypes::DataType;
use arrow::row::Rows;

use super::pick::{filter, with_items};
use crate::data::PoolVec;
use crate::kernels::bits::test_each;
use crate::kernels::decimal_width::narrow;
use crate::kernels::list::{ListParts, ordered_rows};
use crate::kernels::word::words;

/// Something for each item that compares as the item should.
enum Keys {
    Words(PoolVec<u64>),
    Rows(Rows),
}

impl Keys {
    fn of(leaves: &[ArrayRef], order: &[SortOptions]) -> Self {
        if let ([leaf], [order]) = (leaves, order)
            && leaf.null_count() == 0
            && let leaf =
                if matches!(leaf.data_type(), DataType::Decimal128(..)) { narrow(leaf.clone()) } else { leaf.clone() }
            && leaf.data_type().primitive_width().is_some_and(|bytes| bytes <= size_of::<u64>())
        {
            let mut words = words(&leaf);
            if order.descending {
                words.iter_mut().for_each(|word| *word = !*word);
            }
            return Self::Words(words);
        }
        Self::Rows(ordered_rows(leaves, order))
    }

    /// Each direction has `None` last.
    fn of_items(lists: &ListParts, descending: bool) -> Self {
        Self::of(&lists.leaves, &vec![SortOptions { descending, nulls_first: false }; lists.leaves.len()])
    }

    /// The items, with those of each list in order. Equal ones stay as they were.
    fn sorted(&self, lists: &ListParts) -> PoolVec<u32> {
        let mut items = PoolVec::from_exact(0..lists.items() as u32);
        for row in 0..lists.rows() {
            let own = &mut items[lists.range(row)];
            match self {
                Self::Words(words) => own.sort_by_key(|&item| words[item as usize]),
                Self::Rows(rows) => own.sort_by_key(|&item| rows.row(item as usize)),
            }
        }
        items
    }

    fn are_equal(&self, a: usize, b: usize) -> bool {
        match self {
            Self::Words(words) => words[a] == words[b],
            Self::Rows(rows) => rows.row(a) == rows.row(b),
        }
    }
}

/// Each of `keys` has a value for every item.
pub fn sort_by(lists: ListParts, keys: &[ArrayRef], order: &[SortOptions]) -> ArrayRef {
    if keys.is_empty() {
        return lists.into_array();
    }
    let items = Keys::of(keys, order).sorted(&lists);
    with_items(lists, items.into_scalars())
}

pub fn sort(lists: &ArrayRef) -> ArrayRef {
    let lists = ListParts::of(lists);
    let items = Keys::of_items(&lists, false).sorted(&lists);
    with_items(lists, items.into_scalars())
}

/// Keeps the first of equal items.
pub fn unique(lists: &ArrayRef) -> ArrayRef {
    let lists = ListParts::of(lists);
    let keys = Keys::of_items(&lists, false);
    let (items, mut is_first) = (keys.sorted(&lists), PoolVec::filled(1_u8, lists.items()));
    for pair in (0..lists.rows()).flat_map(|row| items[lists.range(row)].windows(2)) {
        is_first[pair[1] as usize] = u8::from(!keys.are_equal(pair[0] as usize, pair[1] as usize));
    }
    filter(lists, &test_each(&is_first, |&flag| flag != 0))
}

/// The position of the least or the greatest item of each list, which is a `None` only if all are. An empty list gets 0.
pub fn extreme_positions(lists: &ArrayRef, is_greatest: bool) -> ArrayRef {
    let lists = ListParts::of(lists);
    let keys = Keys::of_items(&lists, is_greatest);
    let position = |row| {
        let items = lists.range(row);
        let first = match &keys {
            Keys::Words(words) => items.clone().min_by_key(|&item| words[item]),
            Keys::Rows(rows) => items.clone().min_by_key(|&item| rows.row(item)),
        };
        first.map_or(0, |item| (item - items.start) as i64)
    };
    PoolVec::from_exact((0..lists.rows()).map(position)).into_array(lists.nulls.clone())
}
