//! The operators of `std::ops` on columns.

use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Rem, Sub};

use super::Col;
use super::numbers::Signed;
use super::operand::{Comparand, Operand};
use super::term::{self, Term};
use super::value::{Condition, Value};
use crate::data::{Decimal, ValidScale};
use crate::expr::{ArithmeticOp, Expr};

// One integer type and one float type go on the left, because `1 - discount` could not infer its type among several.
macro_rules! arithmetic {
    ($Op:ident $method:ident, $op:ident -> $Result:ident $(, $Check:ident: $Bound:ident)?) => {
        impl<T: Value, R: Operand<T $(, $Check: $Bound)?>> $Op<R> for Col<T> {
            type Output = Col<R::$Result>;

            fn $method(self, other: R) -> Self::Output {
                Col::new(term::arithmetic(ArithmeticOp::$op, self.term(), other.into_term()))
            }
        }

        arithmetic!(@left [] i64, $Op $method, $op -> $Result $(, $Check: $Bound)?);
        arithmetic!(@left [] f64, $Op $method, $op -> $Result $(, $Check: $Bound)?);
        arithmetic!(@left [const S: u8] Decimal<S>, $Op $method, $op -> $Result $(, $Check: $Bound)?);
    };
    (@left [$($generics:tt)*] $Left:ty, $Op:ident $method:ident, $op:ident -> $Result:ident $(, $Check:ident: $Bound:ident)?) => {
        impl<T: Value, $($generics)*> $Op<Col<T>> for $Left
        where
            Self: Operand<T $(, $Check: $Bound)?>,
        {
            type Output = Col<<Self as Operand<T>>::$Result>;

            fn $method(self, column: Col<T>) -> Self::Output {
                Col::new(term::arithmetic(ArithmeticOp::$op, Term::literal(self), column.term()))
            }
        }
    };
}

arithmetic!(Add add, Add -> Sum);
arithmetic!(Sub sub, Subtract -> Sum);
arithmetic!(Mul mul, Multiply -> Product, ProductScale: ValidScale);
arithmetic!(Div div, Divide -> Quotient);
arithmetic!(Rem rem, Remainder -> Sum);

impl<T: Value<Plain: Signed>> Neg for Col<T> {
    type Output = Self;

    fn neg(self) -> Self {
        Self::new(term::negate(self.handle))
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
