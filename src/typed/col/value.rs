//! The types that one column can hold, and whether they are optional.

use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, Utc};

use super::Col;
use super::numbers::{Number, NumberFamily};
use crate::data::{ColumnType, Decimal};
use crate::typed::arena::Handle;
use crate::typed::record::{Hasher, NoReference, Primitive};
use crate::typed::{Columns, Record};

/// The type of a single column: a number, `bool`, `char`, `String`, date, time, `Uuid`, enum without data, list or map,
/// or an `Option` of one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not the type of a single column",
    note = "a struct, a tuple or an enum with data is several columns; pick one of its fields"
)]
pub trait Value: Record<Cols = Col<Self>> {
    /// This type without its `Option`.
    #[doc(hidden)]
    type Plain: Plain;

    #[doc(hidden)]
    type Nullness: Nullness;
}

/// A [`Value`] that is not an `Option`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a plain column type",
    note = "name the type of one column, such as `i64` or `String`, without `Option`"
)]
pub trait Plain: Record<Cols = Col<Self>, OptionalCols = Col<Option<Self>>> {
    /// Types of one family compare with each other.
    type Family;
    /// Equal for the types that can be joined with each other.
    type JoinKey;
    /// The result of dividing by a plain integer.
    type Quotient: Plain;

    #[doc(hidden)]
    fn column_type() -> ColumnType {
        Self::record_shape().leaves().remove(0).ty
    }
}

#[diagnostic::do_not_recommend]
impl<T: Plain> Value for T {
    type Plain = T;
    type Nullness = Required;
}

impl<T: Plain> Value for Option<T> {
    type Plain = T;
    type Nullness = Optional;
}

#[diagnostic::do_not_recommend]
impl<T: Primitive> Plain for T
where
    [T; 0]: NoReference,
{
    type Family = NumberFamily;
    type JoinKey = T::Key;
    type Quotient = T;
}

#[doc(hidden)]
impl<const S: u8> Plain for Decimal<S> {
    type Family = NumberFamily;
    type JoinKey = Self;
    type Quotient = f64;
}

macro_rules! families_of_one {
    ($($(impl[$($generics:tt)*])? for $T:ty),*) => {$(
        impl$(<$($generics)*>)? Plain for $T {
            type Family = Self;
            type JoinKey = Self;
            type Quotient = Self;
        }
    )*};
}

families_of_one!(for bool, for char, for String);
families_of_one!(for NaiveDate, for NaiveTime, for NaiveDateTime, for DateTime<Utc>, for TimeDelta);
families_of_one!(impl[T: Record] for Vec<T>, impl[T: Record, const N: usize] for [T; N]);
families_of_one!(impl[K: Record + Ord, V: Record] for BTreeMap<K, V>);
families_of_one!(impl[K: Record + Eq + Hash, V: Record, S: Hasher] for HashMap<K, V, S>);
#[cfg(feature = "uuid")]
families_of_one!(for uuid::Uuid);

/// Whether a column is optional, as a type.
pub trait Nullness {
    type Of<T: Plain>: Value<Plain = T, Nullness = Self>;
    type Or<Other: Nullness>: Nullness;
    /// `V`, made optional if this is.
    type Value<V: Value>: Value;
    /// The columns of `R`, made optional if this is.
    type Cols<R: Record>: Columns;
    const IS_OPTIONAL: bool;

    /// The leaves of `R` follow `presence`.
    fn cols<R: Record>(presence: Handle) -> Self::Cols<R>;
}

pub struct Required;
pub struct Optional;

impl Nullness for Required {
    type Of<T: Plain> = T;
    type Or<Other: Nullness> = Other;
    type Value<V: Value> = V;
    type Cols<R: Record> = R::Cols;
    const IS_OPTIONAL: bool = false;

    fn cols<R: Record>(mut next: Handle) -> R::Cols {
        next.take();
        Columns::take_handles(&mut next)
    }
}

impl Nullness for Optional {
    type Of<T: Plain> = Option<T>;
    type Or<Other: Nullness> = Self;
    type Value<V: Value> = Option<V::Plain>;
    type Cols<R: Record> = R::NullableCols;
    const IS_OPTIONAL: bool = true;

    fn cols<R: Record>(mut next: Handle) -> R::NullableCols {
        R::nullable_cols(next.take(), &mut next)
    }
}

/// `T`, optional if `A` is.
pub type Nullable<A, T> = <<A as Value>::Nullness as Nullness>::Of<T>;

/// `T`, optional if `A` or `B` is.
pub type EitherNullable<A, B, T> =
    <<<A as Value>::Nullness as Nullness>::Or<<B as Value>::Nullness> as Nullness>::Of<T>;

/// Equality of types as a trait, since only an unmet trait can have a message of ours.
pub trait Same<T> {}

impl<T> Same<T> for T {}

/// Any [`Col`], as opposed to several columns.
#[diagnostic::on_unimplemented(
    message = "expected a single column, found `{Self}`",
    note = "return one field or expression, such as `|row| row.price`; to pivot on several, `concat` them"
)]
pub trait SingleColumn: Columns<Record: Value> + Sealed {}

/// A [`Col`] of numbers, optional or not.
#[diagnostic::on_unimplemented(
    message = "expected a column of numbers, found `{Self}`",
    note = "only integers, floats and decimals can be summed or averaged; `cast::<i64>()` turns a `bool` into 0 or 1, and `num_milliseconds()` a `TimeDelta` into a number"
)]
pub trait SummableColumn: SingleColumn {
    /// `i64`, `u64`, `f64` or the same decimal, and optional if the column is.
    type Sum: Value;
}

/// A [`Col`] of `bool` or `Option<bool>`.
#[diagnostic::on_unimplemented(
    message = "expected a column of `bool`, found `{Self}`",
    label = "not a condition",
    note = "compare with `eq`, `ne`, `lt`, `le`, `gt` or `ge`, and combine with `&`, `|` and `!`"
)]
pub trait Condition: SingleColumn {}

pub trait Sealed {}

impl<T> Sealed for Col<T> {}

impl<T: Value> SingleColumn for Col<T> {}

#[diagnostic::do_not_recommend]
impl<T: Value<Plain: Number>> SummableColumn for Col<T> {
    type Sum = Nullable<T, <T::Plain as Number>::Sum>;
}

#[diagnostic::do_not_recommend]
impl<T: Value<Plain: Same<bool>>> Condition for Col<T> {}
