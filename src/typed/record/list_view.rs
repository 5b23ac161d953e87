//! A list that is lent to a closure.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;

use super::list::{Collection, ListWriter};
use super::{IntoRecord, Reader, Record, View};
use crate::typed::opaque_debug;

/// The [`View`] of a `Vec<T>`, or of the array or map `C`. A map's items are pairs of a key and a value.
pub struct ListView<'a, T: Record, C = Vec<T>> {
    items: T::LeafReader<'a>,
    start: usize,
    end: usize,
    collection: PhantomData<fn() -> C>,
}

impl<'a, T: Record, C> ListView<'a, T, C> {
    #[inline]
    pub(super) fn new(items: T::LeafReader<'a>, Range { start, end }: Range<usize>) -> Self {
        Self { items, start, end, collection: PhantomData }
    }

    /// The number of items.
    pub fn len(&self) -> usize {
        self.end - self.start
    }

    /// Whether there are no items.
    pub fn is_empty(&self) -> bool {
        self.start == self.end
    }

    /// The item at a position, counted from 0.
    pub fn get(&self, position: usize) -> Option<View<'a, T>> {
        (position < self.len()).then(|| self.items.view(self.start + position))
    }

    /// The items in their order.
    pub fn iter(&self) -> ListIter<'a, T> {
        ListIter { items: self.items, rows: self.start..self.end }
    }

    /// Owned copies of the items.
    pub fn to_vec(&self) -> Vec<T> {
        (self.start..self.end).map(|row| self.items.read(row)).collect()
    }
}

impl<T: Record, C> Clone for ListView<'_, T, C> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Record, C> Copy for ListView<'_, T, C> {}

impl<'a, T: Record<View<'a>: fmt::Debug>, C> fmt::Debug for ListView<'a, T, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

impl<T: Record, C: Collection<T> + Record<LeafWriter = ListWriter<T, C>>> IntoRecord for ListView<'_, T, C> {
    type Record = C;

    #[inline]
    fn write_leaves(list: &Self, writer: &mut ListWriter<T, C>) {
        writer.push(list.iter());
    }
}

impl<'a, T: Record, C> IntoIterator for ListView<'a, T, C> {
    type Item = View<'a, T>;
    type IntoIter = ListIter<'a, T>;

    fn into_iter(self) -> ListIter<'a, T> {
        self.iter()
    }
}

/// The items of a [`ListView`].
pub struct ListIter<'a, T: Record> {
    items: T::LeafReader<'a>,
    rows: Range<usize>,
}

impl<'a, T: Record> Iterator for ListIter<'a, T> {
    type Item = View<'a, T>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.rows.next().map(|row| self.items.view(row))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.rows.size_hint()
    }
}

impl<T: Record> DoubleEndedIterator for ListIter<'_, T> {
    #[inline]
    fn next_back(&mut self) -> Option<Self::Item> {
        self.rows.next_back().map(|row| self.items.view(row))
    }
}

impl<T: Record> ExactSizeIterator for ListIter<'_, T> {}

impl<T: Record> Clone for ListIter<'_, T> {
    fn clone(&self) -> Self {
        Self { items: self.items, rows: self.rows.clone() }
    }
}

opaque_debug!([T: Record] ListIter<'_, T>);
