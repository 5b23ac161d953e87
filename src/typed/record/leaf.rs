//! The records that are one column each.

use std::marker::PhantomData;

use arrow::array::{Array, ArrayRef, AsArray, StringViewArray};
use arrow::buffer::BooleanBuffer;
use bytemuck::Pod;
use chrono::{DateTime, NaiveDateTime, TimeDelta, Utc};

use super::coded::out_of_range;
use super::{IntoRecord, LeafSink, LeafSource, Reader, Record, Writer};
use crate::data::time::{duration_from_nanos, duration_to_nanos, timestamp_from_nanos, timestamp_to_nanos};
use crate::data::{ColumnType, Decimal, Native, PoolVec, Shape, TextBuilder, View, bool_array, prefetch, values};
use crate::error::Result;
use crate::kernels::bits::test_each;
use crate::kernels::decimal_width::{is_narrow, narrow};
use crate::typed::arena::Handle;
use crate::typed::col::{FloatKey, IntegerKey};
use crate::typed::{Col, Columns};

/// An integer or a float.
///
/// These share one impl of each trait. That lets the compiler see a column in `(2, "a")` before it knows the type of `2`.
// The compiler names this trait in place of `Record` where it looks for an associated type.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a record, so it cannot be stored in columns",
    label = "not a record",
    note = "put `#[derive(Record)]` on a type of your own, and `#[record(as = .., to = .., from = ..)]` on a field of a foreign type"
)]
pub trait Primitive: Pod + Send + Sync {
    /// The type itself, but for `usize` and `isize`.
    type Stored: Native;
    const TYPE: ColumnType;
    type Key;
}

/// Implemented for `[T; 0]` where `T` is primitive. For all the compiler knows, another crate could make a reference
/// `Primitive`, and then two impls of `IntoRecord` would overlap. No other crate can implement this.
pub trait NoReference {}

/// Implemented for no type.
pub trait Never {}

/// The compiler takes a lone impl without checking its bounds, and would go on to blame each later call on a set of a type
/// that is no record. This second one makes it check, so that there is one error.
#[doc(hidden)]
#[diagnostic::do_not_recommend]
impl<T: Never> IntoRecord for T
where
    [T; 0]: Never,
{
    type Record = bool;

    fn write_leaves(_: &Self, _: &mut BoolWriter) {}
}

macro_rules! primitives {
    ($Key:ty: $($primitive:ty => $variant:ident $Stored:ty),*) => {$(
        impl Primitive for $primitive {
            const TYPE: ColumnType = ColumnType::$variant;
            type Stored = $Stored;
            type Key = $Key;
        }

        impl NoReference for [$primitive; 0] {}
    )*};
}

primitives!(IntegerKey: i8 => Int8 i8, i16 => Int16 i16, i32 => Int32 i32, i64 => Int64 i64, isize => Int64 i64);
primitives!(IntegerKey: u8 => UInt8 u8, u16 => UInt16 u16, u32 => UInt32 u32, u64 => UInt64 u64, usize => UInt64 u64);
primitives!(FloatKey: f32 => Float32 f32, f64 => Float64 f64);

macro_rules! leaf {
    (
        impl[$($generics:tt)*] $T:ty $(where [$($bounds:tt)*])?: $ty:expr,
        view: $View:ty, reader: $Reader:ty, writer: $Writer:ty, stored: |$value:ident| $stored:expr
        $(, $further:item)?
    ) => {
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> IntoRecord for $T $(where $($bounds)*)? {
            type Record = $T;

            #[inline]
            fn write_leaves($value: &Self, writer: &mut $Writer) {
                writer.0.push($stored);
            }

            $($further)?
        }

        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Record for $T $(where $($bounds)*)? {
            type Cols = Col<$T>;
            type View<'a> = $View;
            type OptionalCols = Col<Option<$T>>;
            type NullableCols = Col<Option<$T>>;
            type LeafReader<'a> = $Reader;
            type LeafWriter = $Writer;
            const NEEDS_PRESENCE: bool = false;

            fn record_shape() -> Shape {
                Shape::Leaf($ty)
            }

            fn nullable_cols(_: Handle, next: &mut Handle) -> Self::NullableCols {
                Col::take_handles(next)
            }
        }
    };
}

leaf!(impl[T: Primitive] T where [[T; 0]: NoReference]: T::TYPE,
    view: T, reader: &'a [T], writer: NativeWriter<T::Stored>, stored: |value| bytemuck::cast(*value),
    #[inline]
    fn column_of_numbers(len: usize, row: impl FnMut(usize) -> T) -> Option<ArrayRef> {
        Some(PoolVec::<T::Stored>::from_exact((0..len).map(row).map(bytemuck::cast)).into_array(None))
    }
);
leaf!(impl[] bool: ColumnType::Bool,
    view: bool, reader: &'a BooleanBuffer, writer: BoolWriter, stored: |value| u8::from(*value));
leaf!(impl[] String: ColumnType::String,
    view: &'a str, reader: &'a StringViewArray, writer: TextWriter, stored: |value| value);
leaf!(impl[const S: u8] Decimal<S>: ColumnType::Decimal(Self::SCALE),
    view: Decimal<S>, reader: WideReader<'a, Self>, writer: WideWriter, stored: |value| value.0);
leaf!(impl[] NaiveDateTime: ColumnType::Timestamp,
    view: Self, reader: WideReader<'a, Self>, writer: WideWriter, stored: |value| timestamp_to_nanos(*value));
leaf!(impl[] DateTime<Utc>: ColumnType::UtcTimestamp,
    view: Self, reader: WideReader<'a, Self>, writer: WideWriter, stored: |value| timestamp_to_nanos(value.naive_utc()));
leaf!(impl[] TimeDelta: ColumnType::Duration,
    view: Self, reader: WideReader<'a, Self>, writer: WideWriter, stored: |value| duration_to_nanos(*value));

impl IntoRecord for str {
    type Record = String;

    #[inline]
    fn write_leaves(value: &Self, writer: &mut TextWriter) {
        writer.0.push(value);
    }
}

/// The items of a [`Reader`] whose view is the value itself.
macro_rules! read_by_copy {
    ($T:ty, |$reader:ident, $row:ident| $value:expr) => {
        type Row = $T;
        type View = $T;

        #[inline]
        fn view(&self, row: usize) -> $T {
            self.read(row)
        }

        #[inline]
        fn read(&self, $row: usize) -> $T {
            let $reader = self;
            $value
        }
    };
}

impl<'a, T: Primitive> Reader<'a> for &'a [T] {
    read_by_copy!(T, |values, row| values[row]);

    fn open(leaves: &mut LeafSource<'a>) -> Result<Self> {
        const { assert!(size_of::<T>() == size_of::<T::Stored>(), "`usize` and `isize` are records only on 64-bit targets") };
        Ok(bytemuck::cast_slice(values::<T::Stored>(leaves.take())))
    }
}

impl<'a> Reader<'a> for &'a BooleanBuffer {
    read_by_copy!(bool, |bits, row| bits.value(row));

    fn open(leaves: &mut LeafSource<'a>) -> Result<Self> {
        Ok(leaves.take().as_boolean().values())
    }
}

impl<'a> Reader<'a> for &'a StringViewArray {
    type Row = String;
    type View = &'a str;

    fn open(leaves: &mut LeafSource<'a>) -> Result<Self> {
        Ok(leaves.take().as_string_view())
    }

    #[inline]
    fn view(&self, row: usize) -> &'a str {
        self.value(row)
    }

    #[inline]
    fn read(&self, row: usize) -> String {
        text_reading_ahead(self, row).to_owned()
    }

    #[inline]
    fn read_into(&self, row: usize, target: &mut String) {
        text_reading_ahead(self, row).clone_into(target);
    }

    #[inline]
    fn prefetch(value: &String) {
        prefetch(value.as_bytes(), 0);
    }
}

/// After a join or an exchange, neighbouring rows have their strings far apart.
#[inline]
fn text_reading_ahead(texts: &StringViewArray, row: usize) -> &str {
    const ROWS_AHEAD: usize = 8;
    texts.views().get(row + ROWS_AHEAD).into_iter().for_each(|later| later.prefetch_text(texts.data_buffers()));
    texts.value(row)
}

/// A record whose column has two widths. Every `i64` stands for a value.
pub trait Wide: Record + Copy {
    fn from_integer(integer: i128) -> Option<Self>;
}

macro_rules! wide {
    ($([$($generics:tt)*] $T:ty: $from_integer:expr;)*) => {$(
        impl<$($generics)*> Wide for $T {
            #[inline]
            fn from_integer(integer: i128) -> Option<Self> {
                $from_integer(integer)
            }
        }
    )*};
}

wide! {
    [const S: u8] Decimal<S>: |unscaled| Some(Decimal(unscaled));
    [] NaiveDateTime: timestamp_from_nanos;
    [] DateTime<Utc>: |nanos| timestamp_from_nanos(nanos).map(|timestamp| timestamp.and_utc());
    [] TimeDelta: duration_from_nanos;
}

#[derive(Clone, Copy)]
pub enum WideReader<'a, T> {
    Narrow(&'a [i64]),
    Wide(&'a [i128], PhantomData<T>),
}

impl<'a, T: Wide> Reader<'a> for WideReader<'a, T> {
    read_by_copy!(T, |integers, row| {
        let integer = match integers {
            Self::Narrow(values) => values[row].into(),
            Self::Wide(values, _) => values[row],
        };
        T::from_integer(integer).expect("`open` checked every value")
    });

    fn open(leaves: &mut LeafSource<'a>) -> Result<Self> {
        let array = leaves.take();
        if is_narrow(array) {
            return Ok(Self::Narrow(values(array)));
        }
        let integers = values::<i128>(array);
        match (0..integers.len()).find(|&row| T::from_integer(integers[row]).is_none() && array.is_valid(row)) {
            None => Ok(Self::Wide(integers, PhantomData)),
            Some(row) => Err(out_of_range(integers[row], &T::record_shape().leaves()[0].ty)),
        }
    }
}

macro_rules! writer {
    ($Writer:ident $(<$T:ident>)? ($Builder:ty), absent: $absent:expr, |$built:ident, $nulls:ident| $array:expr) => {
        pub struct $Writer$(<$T>)?($Builder);

        impl$(<$T: Native>)? Writer for $Writer$(<$T>)? {
            fn with_capacity(rows: usize) -> Self {
                Self(<$Builder>::with_capacity(rows))
            }

            #[inline]
            fn push_absent(&mut self) {
                self.0.push($absent);
            }

            fn finish(self, leaves: &mut LeafSink) {
                let $built = self.0;
                leaves.push(|$nulls| $array);
            }
        }
    };
}

writer!(NativeWriter<T>(PoolVec<T>), absent: T::default(), |values, nulls| values.into_array(nulls));
writer!(BoolWriter(PoolVec<u8>), absent: 0, |bytes, nulls| bool_array(test_each(&bytes, |&byte| byte != 0), nulls));
writer!(TextWriter(TextBuilder), absent: "", |texts, nulls| texts.finish(nulls));
writer!(WideWriter(PoolVec<i128>), absent: 0, |values, nulls| narrow(values.into_array(nulls)));

impl<T: Native> NativeWriter<T> {
    #[inline]
    pub fn push(&mut self, value: T) {
        self.0.push(value);
    }
}
