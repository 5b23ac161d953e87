//! The type of arithmetic between a column and a plain number: the column's, or `f64` for a float beside an exact column.
//!
//! The compiler may know no more of either type than that it is some integer or some float, and must still see the result.
//! A trait can tell only one of those kinds by a single impl. So two traits answer, and the first that is able to settles it.

use chrono::TimeDelta;

use super::numbers::{Integer, Number};
use super::operand::Operator;
use super::value::{Nullable, Value};
use crate::data::Decimal;

/// A plain integer or float that may follow a `Column` and `Op`.
pub trait Adapts<Column, Op> {
    type Result: Outcome;
}

impl<N, Column, Op, R: Outcome> Adapts<Column, Op> for N
where
    N: Beside<Column, Op, Result = R>,
    Column: Takes<N, Op, Result = R>,
{
    type Result = R;
}

pub trait Outcome {
    type Of<T: Value, Op: Operator>: Value;
}

pub struct Kept;
pub struct Float;

impl Outcome for Kept {
    type Of<T: Value, Op: Operator> = Op::BesidePlain<T>;
}

impl Outcome for Float {
    type Of<T: Value, Op: Operator> = Nullable<T, f64>;
}

/// Answers for any plain integer, and for any plain float beside an exact column.
pub trait Beside<Column, Op> {
    type Result;
}

impl<N: Integer, Column: Number, Op> Beside<Column, Op> for N {
    type Result = Kept;
}

impl<Column: AnyFloat, Op> Beside<Column, Op> for f32 {
    type Result = Kept;
}

impl<Column: WithF64, Op> Beside<Column, Op> for f64 {
    type Result = Column::Result;
}

pub trait WithF64 {
    type Result;
}

impl<T: Integer> WithF64 for T {
    type Result = Float;
}

impl<const S: u8> WithF64 for Decimal<S> {
    type Result = Float;
}

impl WithF64 for f32 {
    type Result = Kept;
}

impl WithF64 for f64 {
    type Result = Kept;
}

/// Answers for any column of floats. For the others it repeats what [`Beside`] says.
pub trait Takes<N, Op> {
    type Result;
}

pub trait AnyFloat {}

impl AnyFloat for f32 {}
impl AnyFloat for f64 {}

impl<Column: AnyFloat, N, Op> Takes<N, Op> for Column {
    type Result = Kept;
}

macro_rules! exact {
    ($($(impl[$($generics:tt)*])? for $Column:ty),*) => {$(
        impl<N: Beside<Self, Op>, Op, $($($generics)*)?> Takes<N, Op> for $Column {
            type Result = N::Result;
        }
    )*};
}

exact!(for i8, for i16, for i32, for i64, for isize, for u8, for u16, for u32, for u64, for usize);
exact!(impl[const S: u8] for Decimal<S>, for TimeDelta);
