//! Tuples. A tuple of records is a record, and the same goes for their readers, writers, columns and sort keys.

use super::{IntoRecord, LeafSink, LeafSource, Reader, Record, Writer};
use crate::data::Shape;
use crate::error::Result;
use crate::typed::arena::Handle;
use crate::typed::columns::Composite;
use crate::typed::{Columns, OptionCols, SortKey, SortOrder};

macro_rules! tuple {
    ($($T:ident $index:tt)+) => {
        impl<$($T: IntoRecord),+> IntoRecord for ($($T,)+) {
            type Record = ($($T::Record,)+);

            #[inline]
            fn write_leaves(value: &Self, writer: &mut <Self::Record as Record>::LeafWriter) {
                $($T::write_leaves(&value.$index, &mut writer.$index);)+
            }
        }

        impl<$($T: Record),+> Record for ($($T,)+) {
            type Cols = ($($T::Cols,)+);
            type View<'a> = ($($T::View<'a>,)+);
            type OptionalCols = OptionCols<Self>;
            type NullableCols = OptionCols<Self>;
            type LeafReader<'a> = ($($T::LeafReader<'a>,)+);
            type LeafWriter = ($($T::LeafWriter,)+);

            fn record_shape() -> Shape {
                Shape::Tuple(vec![$($T::record_shape()),+])
            }

            fn nullable_cols(presence: Handle, next: &mut Handle) -> OptionCols<Self> {
                OptionCols::with_presence(presence, next)
            }
        }

        impl<$($T: Record),+> Composite for ($($T,)+) {
            type Fields = ($($T::NullableCols,)+);

            fn nullable_fields(presence: Handle, next: &mut Handle) -> Self::Fields {
                ($($T::nullable_cols(presence, next),)+)
            }
        }

        impl<'a, $($T: Reader<'a>),+> Reader<'a> for ($($T,)+) {
            type Row = ($($T::Row,)+);
            type View = ($($T::View,)+);

            fn open(leaves: &mut LeafSource<'a>) -> Result<Self> {
                Ok(($($T::open(leaves)?,)+))
            }

            #[inline]
            fn view(&self, row: usize) -> Self::View {
                ($(self.$index.view(row),)+)
            }

            #[inline]
            fn read(&self, row: usize) -> Self::Row {
                ($(self.$index.read(row),)+)
            }

            #[inline]
            fn read_into(&self, row: usize, target: &mut Self::Row) {
                $(self.$index.read_into(row, &mut target.$index);)+
            }

            #[inline]
            fn prefetch(value: &Self::Row) {
                $($T::prefetch(&value.$index);)+
            }
        }

        impl<$($T: Writer),+> Writer for ($($T,)+) {
            fn with_capacity(rows: usize) -> Self {
                ($($T::with_capacity(rows),)+)
            }

            #[inline]
            fn push_absent(&mut self) {
                $(self.$index.push_absent();)+
            }

            fn finish(self, leaves: &mut LeafSink) {
                $(self.$index.finish(leaves);)+
            }
        }

        impl<$($T: Columns),+> Columns for ($($T,)+) {
            type Record = ($($T::Record,)+);
            type JoinKey = ($($T::JoinKey,)+);

            fn take_handles(next: &mut Handle) -> Self {
                ($($T::take_handles(next),)+)
            }

            fn push_handles(columns: &Self, handles: &mut Vec<Handle>) {
                $($T::push_handles(&columns.$index, handles);)+
            }
        }

        impl<$($T: SortKey),+> SortKey for ($($T,)+) {
            fn push_orders(key: Self, orders: &mut Vec<SortOrder>) {
                $($T::push_orders(key.$index, orders);)+
            }
        }
    };
}

tuple!(A 0);
tuple!(A 0 B 1);
tuple!(A 0 B 1 C 2);
tuple!(A 0 B 1 C 2 D 3);
tuple!(A 0 B 1 C 2 D 3 E 4);
tuple!(A 0 B 1 C 2 D 3 E 4 F 5);
tuple!(A 0 B 1 C 2 D 3 E 4 F 5 G 6);
tuple!(A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7);
tuple!(A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8);
tuple!(A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9);
tuple!(A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10);
tuple!(A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11);
