//! The operators of `std::ops` on columns.

use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Rem, Sub};

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, Utc};

use super::Col;
use super::numbers::Signed;
use super::operand::{Combines, Comparand, Minus, Modulo, Operand, Over, Plus, Reversed, Times};
use super::plain_number::{Adapts, Outcome};
use super::term::{self, Term};
use super::value::{Condition, Nullable, Value};
use crate::data::{Decimal, ValidScale};
use crate::expr::{ArithmeticOp, Expr};

macro_rules! arithmetic {
    ($Trait:ident $method:ident, $op:ident, $Op:ident: $($Left:ty),*) => {
        impl<T: Value, R: Operand<T, $Op, Scale: ValidScale>> $Trait<R> for Col<T> {
            type Output = Col<R::Output>;

            fn $method(self, other: R) -> Self::Output {
                Col::new(term::arithmetic(ArithmeticOp::$op, self.term(), other.into_term()))
            }
        }

        // One integer type and one float type go on the left, because `1 - discount` could not infer its type among several.
        arithmetic!(@plain i64, $Trait $method, $op, $Op);
        arithmetic!(@plain f64, $Trait $method, $op, $Op);
        arithmetic!(@typed [const S: u8] Decimal<S>, $Trait $method, $op, $Op);
        $(arithmetic!(@typed [] $Left, $Trait $method, $op, $Op);)*
    };
    (@plain $Left:ty, $Trait:ident $method:ident, $op:ident, $Op:ident) => {
        arithmetic!(@left [] $Left: [Adapts<T::Plain, Reversed<$Op>>]
            => <<Self as Adapts<T::Plain, Reversed<$Op>>>::Result as Outcome>::Of<T, $Op>, $Trait $method, $op);
    };
    (@typed $generics:tt $Left:ty, $Trait:ident $method:ident, $op:ident, $Op:ident) => {
        arithmetic!(@left $generics $Left: [Combines<T::Plain, $Op, Scale: ValidScale>]
            => Nullable<T, <Self as Combines<T::Plain, $Op>>::Output>, $Trait $method, $op);
    };
    (@left [$($generics:tt)*] $Left:ty: [$($bound:tt)*] => $Output:ty, $Trait:ident $method:ident, $op:ident) => {
        impl<T: Value, $($generics)*> $Trait<Col<T>> for $Left
        where
            Self: $($bound)*,
        {
            type Output = Col<$Output>;

            fn $method(self, column: Col<T>) -> Self::Output {
                Col::new(term::arithmetic(ArithmeticOp::$op, Term::literal(self), column.term()))
            }
        }
    };
}

arithmetic!(Add add, Add, Plus: NaiveDate, NaiveDateTime, DateTime<Utc>, TimeDelta);
arithmetic!(Sub sub, Subtract, Minus: NaiveDate, NaiveTime, NaiveDateTime, DateTime<Utc>, TimeDelta);
arithmetic!(Mul mul, Multiply, Times: TimeDelta);
arithmetic!(Div div, Divide, Over: TimeDelta);
arithmetic!(Rem rem, Remainder, Modulo:);

impl<T: Value<Plain: Signed>> Neg for Col<T> {
    type Output = Self;

    fn neg(self) -> Self {
        self.derive(&|number| Ok(number.negated()))
    }
}

macro_rules! logic {
    ($Op:ident $method:ident, $connect:path) => {
        impl<T: Value, R: Comparand<T>> $Op<R> for Col<T>
        where
            Self: Condition,
        {
            type Output = Col<R::Output>;

            fn $method(self, other: R) -> Self::Output {
                Col::new(term::connect($connect, self.term(), other.into_term()))
            }
        }

        impl<T: Value> $Op<Col<T>> for bool
        where
            Col<T>: Condition,
        {
            type Output = Col<T>;

            fn $method(self, column: Col<T>) -> Col<T> {
                Col::new(term::connect($connect, Term::literal(self), column.term()))
            }
        }
    };
}

logic!(BitAnd bitand, Expr::and);
logic!(BitOr bitor, Expr::or);

impl<T: Value> Not for Col<T>
where
    Self: Condition,
{
    type Output = Self;

    fn not(self) -> Self {
        self.derive(&|condition| Ok(condition.not()))
    }
}
