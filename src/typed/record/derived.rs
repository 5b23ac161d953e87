//! What the code from `#[derive(Record)]` calls.

use std::fmt::Display;

use arrow::array::{Array, ArrayRef};

use super::option::OptionReader;
use super::{Coded, IntoRecord, LeafSource, Reader, Record, View};
use crate::data::{ColumnType, Member, Shape, values};
use crate::error::{Error, ErrorKind, Result};
use crate::typed::guard::guard_closure;
use crate::typed::rows::RowBuffer;

/// `<Checked<{ is_record::<T>() }> as Then<T>>::Type` is `T`, if that is a record.
///
/// If not, the constant does not compile, and the compiler says no more of what depends on it. So a bad field is one error.
pub struct Checked<const IS_RECORD: bool>;

pub trait Then<T> {
    type Type;
}

impl<T> Then<T> for Checked<true> {
    type Type = T;
}

pub const fn is_record<T: Record>() -> bool {
    true
}

pub fn member(name: &'static str, shape: Shape, flatten: bool) -> Member {
    Member { flatten, ..Member::new(name, shape) }
}

pub fn struct_shape(name: &'static str, members: Vec<Member>) -> Shape {
    Shape::Struct { name, members }
}

pub fn tuple_shape(items: Vec<Shape>) -> Shape {
    Shape::Tuple(items)
}

pub fn leaves_of<T: Record>(value: impl IntoRecord<Record = T>) -> Vec<ArrayRef> {
    let mut row = RowBuffer::with_capacity(1);
    row.push(value);
    row.into_leaves()
}

/// Unlike a direct call, this tells a closure the type of its argument.
#[inline]
pub fn call<A, R>(argument: A, function: impl FnOnce(A) -> R) -> R {
    function(argument)
}

#[inline]
pub fn prefetch<T: Record>(value: &T) {
    T::LeafReader::prefetch(value);
}

/// Tries the conversion on every row, since reading a row cannot fail.
pub fn open_converted<'a, T: Record, Declared, E: Display>(
    leaves: &mut LeafSource<'a>,
    convert: impl Fn(View<'a, T>) -> Result<Declared, E>,
) -> Result<T::LeafReader<'a>> {
    let (rows, nulls, mut failure) = (leaves.arrays[0].len(), leaves.nulls, None);
    let reader = T::LeafReader::open(leaves)?;
    guard_closure("try_from", &mut || {
        let mut present = (0..rows).filter(|&row| nulls.is_none_or(|nulls| nulls.is_valid(row)));
        failure = present.find_map(|row| convert(reader.view(row)).err());
        Ok(())
    })?;
    failure.map_or(Ok(reader), |cause| {
        let message = format!("a {} is no `{}`: {cause}", T::record_shape(), std::any::type_name::<Declared>());
        Err(Error::new(ErrorKind::Data, message)
            .with_help("drop such rows with `filter_by`, which sees the stored value"))
    })
}

/// The column that tells the variant of an enum with data.
pub struct Variants<'a>(&'a ArrayRef);

impl<'a> LeafSource<'a> {
    pub fn variants(&self) -> Variants<'a> {
        Variants(&self.arrays[0])
    }
}

impl<'a> Variants<'a> {
    /// Opens the column `name`, which must have a value wherever the row is a `variant`.
    pub fn open_field<T: Record, V: Coded<Code = u32>>(
        &self,
        leaves: &mut LeafSource<'a>,
        variant: V,
        name: &str,
    ) -> Result<OptionReader<'a, T>> {
        self.check_field(&leaves.arrays[0], variant.to_code(), &V::column_type(), name)?;
        Reader::open(leaves)
    }

    fn check_field(&self, field: &ArrayRef, variant: u32, ty: &ColumnType, name: &str) -> Result<()> {
        let (Some(nulls), ColumnType::Enum(ty)) = (field.nulls(), ty) else { return Ok(()) };
        let codes = values::<u32>(self.0);
        if !(!nulls.inner()).set_indices().any(|row| codes[row] == variant && self.0.is_valid(row)) {
            return Ok(());
        }
        let message = format!("a {} of the variant `{}` has no `{name}`", ty.name, ty.variants[variant as usize]);
        Err(Error::new(ErrorKind::Data, message).with_help("declare that field of the variant as an `Option`"))
    }
}

/// Makes an enum without data a record of one column, given the code and the two names of each variant.
#[doc(hidden)]
#[macro_export]
macro_rules! __enum_record {
    ($T:ident, $name:literal, $($code:literal $variant:ident $spelling:literal)*) => {
        impl $crate::__private::Coded for $T {
            type Code = ::core::primitive::u32;

            fn column_type() -> $crate::__private::ColumnType {
                $crate::__private::ColumnType::Enum(&$crate::__private::EnumType { name: $name, variants: &[$($spelling),*] })
            }

            #[inline]
            fn to_code(&self) -> ::core::primitive::u32 {
                match self {
                    $(Self::$variant { .. } => $code,)*
                }
            }

            #[inline]
            fn from_code(code: ::core::primitive::u32) -> ::core::option::Option<Self> {
                match code {
                    $($code => ::core::option::Option::Some(Self::$variant {}),)*
                    _ => ::core::option::Option::None,
                }
            }
        }

        $crate::__coded_record!($T);

        impl $crate::__private::Plain for $T {
            type Family = Self;
            type JoinKey = Self;
            type Quotient = Self;
        }

        impl $crate::__private::Literal for $T {}
    };
}
