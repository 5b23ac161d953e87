//! What may stand beside a column: another column, or a plain value.
//!
//! All plain numbers share an impl. So `(price + 1).gt(0)` has a known
//! type while that of `1` is still open.

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, Utc};

use super::Col;
use super::plain_number::{Adapts, Outcome};
use super::term::Term;
use super::value::{EitherNullable, Nullable, Plain, Same, Value};
use crate::data::Decimal;
use crate::typed::IntoRecord;
use crate::typed::record::{NoReference, Primitive};

/// A plain value.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a plain value",
    note = "a plain value is a number, `bool`, `char`, string, date, time, list or enum without data"
)]
pub trait Literal: IntoRecord<Record: Plain> {}

#[diagnostic::do_not_recommend]
impl<T: Primitive> Literal for T where [T; 0]: NoReference {}
#[doc(hidden)]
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

/// One of `+ - * / %`.
pub trait Operator {
    /// The result for a column of `T` and a plain number that takes its type.
    type BesidePlain<T: Value>: Value;
}

macro_rules! operators {
    ($($Op:ident => $BesidePlain:ty,)*) => {$(
        pub struct $Op;

        impl Operator for $Op {
            type BesidePlain<T: Value> = $BesidePlain;
        }
    )*};
}

operators! {
    Plus => T,
    Minus => T,
    Times => T,
    Over => Nullable<T, <T::Plain as Plain>::Quotient>,
    Modulo => T,
}

/// `Self` may stand on the left of `Op`, with `Right` on its right.
#[diagnostic::on_unimplemented(message = "no such arithmetic between `{Self}` and `{Right}`")]
pub trait Combines<Right, Op> {
    type Output: Plain;
    /// A decimal with a scale that has to be checked.
    type Scale;
}

/// `Op` with the column on its right: a duration can be divided by a number, but no number by a duration.
pub struct Reversed<Op>(Op);

/// The right side of `+ - * / %` with a `Col<T>`.
#[diagnostic::on_unimplemented(
    message = "no arithmetic between a column of `{T}` and `{Self}`",
    label = "wrong operand",
    note = "a number goes with any number, but a plain `f32` only with a float column",
    note = "dates and timestamps subtract from their like and take a `TimeDelta`; strings have `concat`"
)]
pub trait Operand<T, Op> {
    type Output: Value;
    type Scale;

    fn into_term(self) -> Term;
}

#[diagnostic::do_not_recommend]
impl<T: Value<Plain: Combines<U::Plain, Op>>, U: Value, Op> Operand<T, Op> for Col<U> {
    type Output = EitherNullable<T, U, <T::Plain as Combines<U::Plain, Op>>::Output>;
    type Scale = <T::Plain as Combines<U::Plain, Op>>::Scale;

    fn into_term(self) -> Term {
        self.term()
    }
}

/// Plain values that keep their own type.
macro_rules! typed_operands {
    ($([$($generics:tt)*] $Right:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: Value<Plain: Combines<Self, Op>>, Op, $($generics)*> Operand<T, Op> for $Right {
            type Output = Nullable<T, <T::Plain as Combines<Self, Op>>::Output>;
            type Scale = <T::Plain as Combines<Self, Op>>::Scale;

            fn into_term(self) -> Term {
                Term::literal(self)
            }
        }
    )*};
}

typed_operands!([const S: u8] Decimal<S>, [] NaiveDate, [] NaiveTime, [] NaiveDateTime, [] DateTime<Utc>, [] TimeDelta);

#[diagnostic::do_not_recommend]
impl<T: Value, Op: Operator, L: Primitive + Literal + Adapts<T::Plain, Op>> Operand<T, Op> for L {
    type Output = <L::Result as Outcome>::Of<T, Op>;
    type Scale = Decimal<0>;

    fn into_term(self) -> Term {
        Term::literal(self)
    }
}

/// The other side of a comparison, or of `&` or `|`, with a `Col<T>`.
#[diagnostic::on_unimplemented(
    message = "a column of `{T}` cannot be compared or combined with `{Self}`",
    label = "wrong operand",
    note = "a number goes with any number, and every other type only with itself; test for `None` with `is_none()`",
    note = "write a time as `date!(..)` or `datetime!(..)`; a timestamp's `date()` goes with a date"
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
