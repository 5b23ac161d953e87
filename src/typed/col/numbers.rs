//! The table of mixed numbers, for the compiler. `expr` holds the same table for run time, and a test compares them.

use super::operand::{Combines, Minus, Modulo, Over, Plus, Times};
use super::value::Plain;
use crate::data::{Decimal, Scale};

pub struct NumberFamily;
pub struct IntegerKey;
pub struct FloatKey;

#[diagnostic::on_unimplemented(message = "`{Self}` is not a number")]
pub trait Number: Plain {
    /// The type of a sum over rows.
    type Sum: Plain;
}

#[diagnostic::on_unimplemented(message = "`{Self}` is not an integer")]
pub trait Integer {}

#[diagnostic::on_unimplemented(
    message = "a column of `{Self}` cannot be negated",
    note = "only signed integers, floats, decimals and durations can; `cast` an unsigned column first"
)]
pub trait Signed {}

#[diagnostic::on_unimplemented(
    message = "cannot cast a column of `{Self}` to `{Target}`",
    label = "`cast` turns a number or a `bool` into a number",
    note = "for a string use `parse::<T>()` or `to_string()`, for a time `date()`, `timestamp()` or `from_timestamp()`, and for a `bool` `ne(0)`",
    note = "name the type without `Option`: a `None` stays `None`"
)]
pub trait CastsTo<Target> {}

/// The types of the results of two numbers. The order of the two never matters.
pub trait Arithmetic<Other> {
    /// Also of a difference and a remainder.
    type Sum: Plain;
    type Product: Plain;
    type Quotient: Plain;
    /// A decimal with the scale that multiplying has to check.
    type ProductScale;
}

macro_rules! numbers {
    ($Sum:ty: $($T:ty),*) => {$(
        impl Number for $T {
            type Sum = $Sum;
        }
    )*};
}

numbers!(i64: i8, i16, i32, i64, isize);
numbers!(u64: u8, u16, u32, u64, usize);
numbers!(f64: f32, f64);

impl<const S: u8> Number for Decimal<S> {
    type Sum = Self;
}

#[diagnostic::do_not_recommend]
impl<T: crate::data::Integer> Integer for T {}
impl Integer for isize {}
impl Integer for usize {}

impl Signed for i8 {}
impl Signed for i16 {}
impl Signed for i32 {}
impl Signed for i64 {}
impl Signed for isize {}
impl Signed for f32 {}
impl Signed for f64 {}
impl<const S: u8> Signed for Decimal<S> {}

#[diagnostic::do_not_recommend]
impl<T: Number, Target: Number> CastsTo<Target> for T {}
#[diagnostic::do_not_recommend]
impl<Target: Number> CastsTo<Target> for bool {}

macro_rules! operators {
    ($($Op:ident => $Output:ident, $Scale:ty;)*) => {$(
        impl<A: Arithmetic<B>, B> Combines<B, $Op> for A {
            type Output = A::$Output;
            type Scale = $Scale;
        }
    )*};
}

operators! {
    Plus => Sum, Decimal<0>;
    Minus => Sum, Decimal<0>;
    Times => Product, A::ProductScale;
    Over => Quotient, Decimal<0>;
    Modulo => Sum, Decimal<0>;
}

macro_rules! cell {
    ([$($generics:tt)*] $A:ty, $B:ty => $Result:ty, $Quotient:ty) => {
        impl<$($generics)*> Arithmetic<$B> for $A {
            type Sum = $Result;
            type Product = $Result;
            type Quotient = $Quotient;
            type ProductScale = Decimal<0>;
        }
    };
}

macro_rules! table {
    (@row $A:ty, [$($B:ident)*], [$($Result:ident)*]) => {
        $(cell!([] $A, $B => $Result, $Result);)*
    };
    ($columns:tt $($A:ty: $results:tt $WithDecimal:ty, $Quotient:ty;)*) => {$(
        table!(@row $A, $columns, $results);
        cell!([const S: u8] $A, Decimal<S> => $WithDecimal, $Quotient);
        cell!([const S: u8] Decimal<S>, $A => $WithDecimal, $Quotient);
    )*};
}

// After each row: the result beside a decimal, and the quotient beside one.
table! {
           [i8  i16 i32 i64 u8  u16 u32 u64 f32 f64 isize usize]
    i8:    [i8  i16 i32 i64 i16 i32 i64 i64 f32 f64 i64 i64] Decimal<S>, f64;
    i16:   [i16 i16 i32 i64 i16 i32 i64 i64 f32 f64 i64 i64] Decimal<S>, f64;
    i32:   [i32 i32 i32 i64 i32 i32 i64 i64 f32 f64 i64 i64] Decimal<S>, f64;
    i64:   [i64 i64 i64 i64 i64 i64 i64 i64 f32 f64 i64 i64] Decimal<S>, f64;
    isize: [i64 i64 i64 i64 i64 i64 i64 i64 f32 f64 isize i64] Decimal<S>, f64;
    u8:    [i16 i16 i32 i64 u8  u16 u32 u64 f32 f64 i64 u64] Decimal<S>, f64;
    u16:   [i32 i32 i32 i64 u16 u16 u32 u64 f32 f64 i64 u64] Decimal<S>, f64;
    u32:   [i64 i64 i64 i64 u32 u32 u32 u64 f32 f64 i64 u64] Decimal<S>, f64;
    u64:   [i64 i64 i64 i64 u64 u64 u64 u64 f32 f64 i64 u64] Decimal<S>, f64;
    usize: [i64 i64 i64 i64 u64 u64 u64 u64 f32 f64 i64 usize] Decimal<S>, f64;
    f32:   [f32 f32 f32 f32 f32 f32 f32 f32 f32 f64 f32 f32] f32, f32;
    f64:   [f64 f64 f64 f64 f64 f64 f64 f64 f64 f64 f64 f64] f64, f64;
}

impl<const A: u8, const B: u8, const MAX: u8, const SUM: u8> Arithmetic<Decimal<B>> for Decimal<A>
where
    Self: Scale<Max<Decimal<B>> = Decimal<MAX>, Plus<Decimal<B>> = Decimal<SUM>>,
    Decimal<B>: Scale,
{
    type Sum = Decimal<MAX>;
    type Product = Decimal<SUM>;
    type Quotient = f64;
    type ProductScale = Decimal<SUM>;
}
