//! Between lists and the columns of a wide row.

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::buffer::NullBuffer;
use hashbrown::HashMap;

use super::bits::test_each;
use super::combine::concat;
use super::gather::flatten;
use super::list::ListParts;
use crate::data::{Column, PoolVec, values};

/// The number that each text has in `places`, or null.
pub fn places_of(texts: &ArrayRef, places: &HashMap<String, u32>) -> ArrayRef {
    let place = |text: Option<&str>| text.and_then(|text| places.get(text).copied()).unwrap_or(u32::MAX);
    let places = PoolVec::from_exact(texts.as_string_view().iter().map(place));
    let nulls = NullBuffer::new(test_each(&places, |&place| place != u32::MAX));
    places.into_array(Some(nulls))
}

/// Lists of `width` items each. An item goes to the place that its first leaf has, and the other places are null.
pub fn spread(lists: &ArrayRef, width: usize) -> ArrayRef {
    let parts = ListParts::of(lists);
    let (places, mut items) = (&parts.leaves[0], PoolVec::filled(u32::MAX, lists.len() * width));
    let numbers = values::<u32>(places);
    for (row, slots) in items.chunks_mut(width).enumerate() {
        parts
            .range(row)
            .filter(|&item| places.is_valid(item))
            .for_each(|item| slots[numbers[item] as usize] = item as u32);
    }
    let nulls = NullBuffer::new(test_each(&items, |&item| item != u32::MAX));
    items.iter_mut().for_each(|item| *item = if *item == u32::MAX { 0 } else { *item });
    let rows = items.into_scalars();
    ListParts { offsets: even_offsets(lists.len(), width), ..parts }.map_leaves(|leaf| {
        flatten(&Column::Indexed { values: leaf.clone(), rows: rows.clone(), nulls: Some(nulls.clone()) })
    })
}

/// For each bundle a list of its parts, which have one type, each after one of the `labels`.
pub fn labelled_parts(bundles: &ArrayRef, labels: &ArrayRef) -> ArrayRef {
    let (len, width) = (bundles.len(), labels.len());
    let parts = concat(&ListParts::of(bundles).leaves).expect("joining arrays on one thread cannot fail");
    let each = |row_of: &dyn Fn(usize, usize) -> usize| {
        let mut rows = PoolVec::with_capacity(len * width);
        (0..len).for_each(|row| rows.extend((0..width).map(|part| row_of(row, part) as u32)));
        rows.into_scalars()
    };
    let labels = Column::Flat(labels.clone()).select(&each(&|_, part| part));
    let parts = Column::Flat(parts).select(&each(&|row, part| part * len + row));
    ListParts { offsets: even_offsets(len, width), leaves: vec![flatten(&labels), flatten(&parts)], nulls: None }
        .into_array()
}

fn even_offsets(len: usize, width: usize) -> arrow::buffer::ScalarBuffer<i64> {
    PoolVec::from_exact((0..len + 1).map(|row| (row * width) as i64)).into_scalars()
}
