//! What may stand beside a column: another column, or a plain value.
//!
//! All plain numbers share an impl whose results do not depend on the number's type. So `(price + 1).gt(0)` has a known
//! type while that of `1` is still open.

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, Utc};

use super::Col;
use super::numbers::{Adapts, Arithmetic};
use super::term::Term;
use super::value::{EitherNullable, Nullable, Plain, Same, Value};
use crate::data::Decimal;
use crate::typed::IntoRecord;
use crate::typed::record::{NoReference, Primitive};

/// A plain value.
pub trait Literal: IntoRecord<Record: Plain> {}

impl<T: Primitive> Literal for T where [T; 0]: NoReference {}
impl<const S: u8> Literal for Decimal<S> {}
impl Literal for bool {}
impl Literal for NaiveDate {}
impl Literal for NaiveTime {}
impl Literal for NaiveDateTime {}
impl Literal for DateTime<Utc> {}
impl Literal for TimeDelta {}
impl Literal for char {}
#[cfg(feature = "uuid")]
impl Literal for uuid::Uuid {}
impl<T: IntoRecord> Literal for Vec<T> {}
impl<T: IntoRecord, const N: usize> Literal for [T; N] {}
impl Literal for String {}
impl<L: Literal> Literal for &L {}
impl Literal for &str {}

type Family<T> = <T as Plain>::Family;

/// The other side of `+ - * / %` with a `Col<T>`.
#[diagnostic::on_unimplemented(
    message = "no arithmetic between a column of `{T}` and `{Self}`",
    label = "wrong operand",
    note = "both sides must be numbers, and a plain float goes only with a float column",
    note = "for a fraction, write `dec!(0.5)` to stay exact or `lit(0.5)` to get an `f64`"
)]
pub trait Operand<T> {
    type Sum: Value;
    type Product: Value;
    type Quotient: Value;
    type ProductScale;

    fn into_term(self) -> Term;
}

#[diagnostic::do_not_recommend]
impl<T: Value<Plain: Arithmetic<U::Plain>>, U: Value> Operand<T> for Col<U> {
    type Sum = EitherNullable<T, U, <T::Plain as Arithmetic<U::Plain>>::Sum>;
    type Product = EitherNullable<T, U, <T::Plain as Arithmetic<U::Plain>>::Product>;
    type Quotient = EitherNullable<T, U, <T::Plain as Arithmetic<U::Plain>>::Quotient>;
    type ProductScale = <T::Plain as Arithmetic<U::Plain>>::ProductScale;

    fn into_term(self) -> Term {
        self.term()
    }
}

#[diagnostic::do_not_recommend]
impl<T: Value<Plain: Arithmetic<Self>>, const S: u8> Operand<T> for Decimal<S> {
    type Sum = Nullable<T, <T::Plain as Arithmetic<Self>>::Sum>;
    type Product = Nullable<T, <T::Plain as Arithmetic<Self>>::Product>;
    type Quotient = Nullable<T, <T::Plain as Arithmetic<Self>>::Quotient>;
    type ProductScale = <T::Plain as Arithmetic<Self>>::ProductScale;

    fn into_term(self) -> Term {
        Term::literal(self)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Value, L: Primitive + Literal + Adapts<T::Plain>> Operand<T> for L {
    type Sum = T;
    type Product = T;
    type Quotient = Nullable<T, <T::Plain as Plain>::Quotient>;
    type ProductScale = Decimal<0>;

    fn into_term(self) -> Term {
        Term::literal(self)
    }
}

/// The other side of a comparison, or of `&` or `|`, with a `Col<T>`.
#[diagnostic::on_unimplemented(
    message = "a column of `{T}` cannot be compared or combined with `{Self}`",
    label = "wrong operand",
    note = "a number goes with any number, and every other type only with itself; test for `None` with `is_none()`"
)]
pub trait Comparand<T> {
    type Output: Value<Plain = bool>;

    fn into_term(self) -> Term;
}

#[diagnostic::do_not_recommend]
impl<T: Value, U: Value> Comparand<T> for Col<U>
where
    Family<T::Plain>: Same<Family<U::Plain>>,
{
    type Output = EitherNullable<T, U, bool>;

    fn into_term(self) -> Term {
        self.term()
    }
}

#[diagnostic::do_not_recommend]
impl<T: Value, L: Literal> Comparand<T> for L
where
    Family<T::Plain>: Same<Family<L::Record>>,
{
    type Output = Nullable<T, bool>;

    fn into_term(self) -> Term {
        Term::literal(self)
    }
}

/// The argument of `unwrap_or` on a `Col<Option<T>>`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot stand in for a missing `{T}`",
    label = "wrong operand",
    note = "give a plain value that fits `{T}`, or a `Col<{T}>`"
)]
pub trait Fallback<T> {
    fn into_term(self) -> Term;
}

impl<T> Fallback<T> for Col<T> {
    fn into_term(self) -> Term {
        self.term()
    }
}

#[diagnostic::do_not_recommend]
impl<T: Plain, L: Literal> Fallback<T> for L
where
    T::Family: Same<Family<L::Record>>,
{
    fn into_term(self) -> Term {
        Term::literal(self)
    }
}
