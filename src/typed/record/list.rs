//! Vectors, arrays and maps. Each is one column of lists, whose items have leaves of their own.

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, Hash};
use std::marker::PhantomData;
use std::sync::Arc;

use arrow::array::AsArray;

use super::{IntoRecord, LeafSink, LeafSource, ListView, Reader, Record, Writer};
use crate::data::{ColumnType, ListKind, ListType, PoolVec, Shape};
use crate::error::Result;
use crate::kernels::list::{in_key_order, list_array};
use crate::typed::arena::Handle;
use crate::typed::{Col, Columns};

/// A record that is stored as a list of `T`.
pub trait Collection<T: Record>: Sized {
    const KIND: ListKind;

    fn from_items(items: impl ExactSizeIterator<Item = T>) -> Self;

    #[inline]
    fn refill(&mut self, items: &T::LeafReader<'_>, rows: std::ops::Range<usize>) {
        *self = Self::from_items(rows.map(|row| items.read(row)));
    }
}

macro_rules! collection {
    (impl[$($generics:tt)*] $C:ty: $Item:ty) => {
        impl<$($generics)*> Record for $C {
            type Cols = Col<Self>;
            type View<'a> = ListView<'a, $Item, Self>;
            type OptionalCols = Col<Option<Self>>;
            type NullableCols = Col<Option<Self>>;
            type LeafReader<'a> = ListReader<'a, $Item, Self>;
            type LeafWriter = ListWriter<$Item, Self>;
            const NEEDS_PRESENCE: bool = false;

            fn record_shape() -> Shape {
                Shape::Leaf(ColumnType::List(Arc::new(ListType { item: <$Item>::record_shape(), kind: Self::KIND })))
            }

            fn nullable_cols(_: Handle, next: &mut Handle) -> Self::NullableCols {
                Col::take_handles(next)
            }
        }
    };
}

collection!(impl[T: Record] Vec<T>: T);
collection!(impl[T: Record, const N: usize] [T; N]: T);
collection!(impl[K: Record + Ord, V: Record] BTreeMap<K, V>: (K, V));
collection!(impl[K: Record + Eq + Hash, V: Record, S: Hasher] HashMap<K, V, S>: (K, V));

/// The hashers that a `HashMap` in a record may have.
pub trait Hasher: BuildHasher + Default + Send + Sync + 'static {}

impl<S: BuildHasher + Default + Send + Sync + 'static> Hasher for S {}

impl<T: Record> Collection<T> for Vec<T> {
    const KIND: ListKind = ListKind::Vec;

    #[inline]
    fn from_items(items: impl ExactSizeIterator<Item = T>) -> Self {
        items.collect()
    }

    #[inline]
    fn refill(&mut self, items: &T::LeafReader<'_>, mut rows: std::ops::Range<usize>) {
        self.truncate(rows.len());
        self.iter_mut().zip(&mut rows).for_each(|(item, row)| items.read_into(row, item));
        self.extend(rows.map(|row| items.read(row)));
    }
}

impl<T: Record, const N: usize> Collection<T> for [T; N] {
    const KIND: ListKind = ListKind::Array(N);

    #[inline]
    fn from_items(mut items: impl ExactSizeIterator<Item = T>) -> Self {
        std::array::from_fn(|_| items.next().expect("the readers of files check the length of an array"))
    }
}

impl<K: Record + Ord, V: Record> Collection<(K, V)> for BTreeMap<K, V> {
    const KIND: ListKind = ListKind::Map;

    fn from_items(items: impl ExactSizeIterator<Item = (K, V)>) -> Self {
        items.collect()
    }
}

impl<K: Record + Eq + Hash, V: Record, S: Hasher> Collection<(K, V)> for HashMap<K, V, S> {
    const KIND: ListKind = ListKind::Map;

    fn from_items(items: impl ExactSizeIterator<Item = (K, V)>) -> Self {
        items.collect()
    }
}

macro_rules! written_in_order {
    ($(impl[$($generics:tt)*] $C:ty => $Record:ty;)*) => {$(
        impl<$($generics)*> IntoRecord for $C {
            type Record = $Record;

            #[inline]
            fn write_leaves(items: &Self, writer: &mut <Self::Record as Record>::LeafWriter) {
                writer.push(items.iter());
            }
        }
    )*};
}

written_in_order! {
    impl[T: IntoRecord] Vec<T> => Vec<T::Record>;
    impl[T: IntoRecord] [T] => Vec<T::Record>;
    impl[T: IntoRecord, const N: usize] [T; N] => [T::Record; N];
    impl[K: IntoRecord<Record: Ord>, V: IntoRecord] BTreeMap<K, V> => BTreeMap<K::Record, V::Record>;
    impl[K: IntoRecord<Record: Eq + Hash>, V: IntoRecord, S: Hasher] HashMap<K, V, S> => HashMap<K::Record, V::Record, S>;
}

pub struct ListReader<'a, T: Record, C> {
    offsets: &'a [i64],
    items: T::LeafReader<'a>,
    collection: PhantomData<fn() -> C>,
}

impl<T: Record, C> ListReader<'_, T, C> {
    #[inline]
    fn range(&self, row: usize) -> std::ops::Range<usize> {
        self.offsets[row] as usize..self.offsets[row + 1] as usize
    }
}

impl<T: Record, C> Clone for ListReader<'_, T, C> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Record, C> Copy for ListReader<'_, T, C> {}

impl<'a, T: Record, C: Collection<T>> Reader<'a> for ListReader<'a, T, C> {
    type Row = C;
    type View = ListView<'a, T, C>;

    fn open(leaves: &mut LeafSource<'a>) -> Result<Self> {
        let lists = leaves.take().as_list::<i64>();
        let items = Reader::open(&mut LeafSource::new(lists.values().as_struct().columns(), &[]))?;
        Ok(Self { offsets: lists.value_offsets(), items, collection: PhantomData })
    }

    #[inline]
    fn view(&self, row: usize) -> Self::View {
        ListView::new(self.items, self.range(row))
    }

    #[inline]
    fn read(&self, row: usize) -> C {
        C::from_items(self.range(row).map(|item| self.items.read(item)))
    }

    #[inline]
    fn read_into(&self, row: usize, target: &mut C) {
        target.refill(&self.items, self.range(row));
    }
}

pub struct ListWriter<T: Record, C> {
    collection: PhantomData<fn() -> C>,
    offsets: PoolVec<i64>,
    items: T::LeafWriter,
}

impl<T: Record, C> ListWriter<T, C> {
    #[inline]
    pub(super) fn push<V: IntoRecord<Record = T>>(&mut self, items: impl ExactSizeIterator<Item = V>) {
        self.offsets.push(self.offsets[self.offsets.len() - 1] + items.len() as i64);
        items.for_each(|item| V::write_leaves(&item, &mut self.items));
    }
}

impl<T: Record, C: Collection<T>> Writer for ListWriter<T, C> {
    fn with_capacity(rows: usize) -> Self {
        let mut offsets = PoolVec::with_capacity(rows + 1);
        offsets.push(0);
        Self { offsets, items: Writer::with_capacity(rows), collection: PhantomData }
    }

    #[inline]
    fn push_absent(&mut self) {
        self.push(std::iter::empty::<T>());
    }

    fn finish(self, leaves: &mut LeafSink) {
        let mut items = LeafSink::default();
        self.items.finish(&mut items);
        let item = T::record_shape();
        leaves.push(|nulls| {
            let lists = list_array(&item, self.offsets.into_scalars(), items.arrays, nulls);
            if C::KIND == ListKind::Map { in_key_order(&lists, &item) } else { lists }
        });
    }
}
