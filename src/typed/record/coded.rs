//! The records that a column holds as an integer, of which not every value may stand for one.

use std::marker::PhantomData;

use arrow::array::Array;
use chrono::{NaiveDate, NaiveTime};

use super::{LeafSource, Reader};
use crate::data::time::{time_from_nanos, time_to_nanos};
use crate::data::{ColumnType, Native, values, write_value};
use crate::error::{Error, ErrorKind, Result};
use crate::kernels::bits::test_each;

pub trait Coded: Sized {
    type Code: Native + Into<i128>;

    fn column_type() -> ColumnType;

    fn to_code(&self) -> Self::Code;

    fn from_code(code: Self::Code) -> Option<Self>;

    /// Whether [`from_code`](Self::from_code) gives a value.
    #[inline]
    fn is_valid(code: Self::Code) -> bool {
        Self::from_code(code).is_some()
    }
}

/// Makes a [`Coded`] type a record of one column.
#[doc(hidden)]
#[macro_export]
macro_rules! __coded_record {
    ($T:ty) => {
        impl $crate::IntoRecord for $T {
            type Record = $T;

            #[inline]
            fn write_leaves(value: &Self, writer: &mut <Self as $crate::Record>::LeafWriter) {
                writer.push($crate::__private::Coded::to_code(value));
            }
        }

        impl $crate::Record for $T {
            type Cols = $crate::Col<Self>;
            type View<'a> = Self;
            type OptionalCols = $crate::Col<::core::option::Option<Self>>;
            type NullableCols = $crate::Col<::core::option::Option<Self>>;
            type LeafReader<'a> = $crate::__private::CodedReader<'a, Self>;
            type LeafWriter = $crate::__private::NativeWriter<<Self as $crate::__private::Coded>::Code>;
            const NEEDS_PRESENCE: bool = false;

            fn record_shape() -> $crate::__private::Shape {
                $crate::__private::Shape::Leaf(<Self as $crate::__private::Coded>::column_type())
            }

            fn nullable_cols(_: $crate::__private::Handle, next: &mut $crate::__private::Handle) -> Self::NullableCols {
                $crate::Columns::take_handles(next)
            }
        }
    };
}

macro_rules! coded {
    ($T:ty: $variant:ident as $Code:ty, $to_code:expr, $from_code:expr $(, valid: $least:expr, $greatest:expr)?) => {
        impl Coded for $T {
            type Code = $Code;

            fn column_type() -> ColumnType {
                ColumnType::$variant
            }

            #[inline]
            fn to_code(&self) -> $Code {
                $to_code(*self)
            }

            #[inline]
            fn from_code(code: $Code) -> Option<Self> {
                $from_code(code)
            }

            $(#[inline]
            fn is_valid(code: $Code) -> bool {
                ($least.to_code()..=$greatest.to_code()).contains(&code)
            })?
        }

        __coded_record!($T);
    };
}

coded!(NaiveDate: Date as i32, |date: Self| date.to_epoch_days(), Self::from_epoch_days, valid: Self::MIN, Self::MAX);
coded!(NaiveTime: Time as i64, time_to_nanos, time_from_nanos);
coded!(char: Char as u32, u32::from, Self::from_u32);
#[cfg(feature = "uuid")]
coded!(uuid::Uuid: Uuid as i128, |id: Self| id.as_u128() as i128 ^ i128::MIN,
    |code: i128| Some(Self::from_u128((code ^ i128::MIN) as u128)));

pub struct CodedReader<'a, T: Coded>(&'a [T::Code], PhantomData<T>);

impl<T: Coded> Clone for CodedReader<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Coded> Copy for CodedReader<'_, T> {}

impl<'a, T: Coded> Reader<'a> for CodedReader<'a, T> {
    type Row = T;
    type View = T;

    fn open(leaves: &mut LeafSource<'a>) -> Result<Self> {
        let array = leaves.take();
        let codes = values::<T::Code>(array);
        match test_each(codes, |&code| !T::is_valid(code)).set_indices().find(|&row| array.is_valid(row)) {
            None => Ok(Self(codes, PhantomData)),
            Some(row) => Err(out_of_range(codes[row].into(), &T::column_type())),
        }
    }

    #[inline]
    fn view(&self, row: usize) -> T {
        self.read(row)
    }

    #[inline]
    fn read(&self, row: usize) -> T {
        T::from_code(self.0[row]).expect("`open` checked every value")
    }
}

pub(super) fn out_of_range(code: i128, ty: &ColumnType) -> Error {
    let mut text = Vec::new();
    write_value(code, ty, &mut text);
    let message = format!("expected a {ty}, found {}, which is outside its range", String::from_utf8_lossy(&text));
    Error::new(ErrorKind::Data, message).with_help("drop such rows with `filter_by`, which compares any value")
}
