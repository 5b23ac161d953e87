//! The methods of number columns.

use super::numbers::{CastsTo, Number};
use super::operand::Comparand;
use super::value::{EitherNullable, Plain};
use super::{Col, Nullable, Value};
use crate::kernels::math::Rounding;

macro_rules! roundings {
    ($($(#[$doc:meta])* $method:ident: $rounding:ident,)*) => {$(
        $(#[$doc])*
        pub fn $method(self) -> Self {
            self.derive(&|number| Ok(number.round(stringify!($method), Rounding::$rounding)))
        }
    )*};
}

macro_rules! float_functions {
    ($($(#[$doc:meta])* $method:ident,)*) => {$(
        $(#[$doc])*
        pub fn $method(self) -> Col<Nullable<T, f64>> {
            self.derive(&|number| Ok(number.float_function(stringify!($method), f64::$method)))
        }
    )*};
}

/// Conversions of numbers.
impl<T: Value> Col<T> {
    /// Converts a number or a `bool` to a number type. A value outside that type's range fails the job.
    ///
    /// An integer takes the whole part, a decimal rounds half away from zero, and a float takes the nearest value.
    pub fn cast<U: Plain>(self) -> Col<Nullable<T, U>>
    where
        T::Plain: CastsTo<U>,
    {
        self.derive(&|number| Ok(number.cast(&U::column_type())))
    }

    /// As [`cast`](Self::cast), and a value outside the type's range gives `None`.
    pub fn try_cast<U: Plain>(self) -> Col<Option<U>>
    where
        T::Plain: CastsTo<U>,
    {
        self.derive(&|number| Ok(number.try_cast(&U::column_type())))
    }
}

/// Numbers. Rounding keeps the type. What gives an `f64` never fails, and is NaN or infinite where `f64`'s method is.
impl<T: Value<Plain: Number>> Col<T> {
    /// The absolute value. That of a signed integer's minimum overflows.
    pub fn abs(self) -> Self {
        self.derive(&|number| Ok(number.abs()))
    }

    roundings! {
        /// The nearest whole number, and of two the one further from zero.
        round: Nearest,
        /// The whole number at or below the value.
        floor: Down,
        /// The whole number at or above the value.
        ceil: Up,
        /// The whole part.
        trunc: TowardZero,
    }

    /// Rounds half away from zero to at most 38 decimal places. An `f64` rounds as it prints, so 1.005 gives 1.01.
    pub fn round_to(self, places: u8) -> Self {
        self.derive(&|number| number.round_to(places))
    }

    float_functions! {
        /// The square root.
        sqrt,
        /// `e` to this power.
        exp,
        /// The natural logarithm.
        ln,
        /// The logarithm to base 2.
        log2,
        /// The logarithm to base 10.
        log10,
        /// The sine of an angle in radians.
        sin,
        /// The cosine of an angle in radians.
        cos,
        /// The tangent of an angle in radians.
        tan,
        /// The arcsine, in radians.
        asin,
        /// The arccosine, in radians.
        acos,
        /// The arctangent, in radians.
        atan,
    }

    /// This number to the power of another.
    pub fn powf<R: Comparand<T>>(self, exponent: R) -> Col<EitherNullable<T, R::Output, f64>> {
        self.combine(exponent.into_term(), &|base, exponent| {
            Ok(base.float_function_of_two("powf", exponent, f64::powf))
        })
    }

    /// The angle of the point `(x, self)`, in radians.
    pub fn atan2<R: Comparand<T>>(self, x: R) -> Col<EitherNullable<T, R::Output, f64>> {
        self.combine(x.into_term(), &|y, x| Ok(y.float_function_of_two("atan2", x, f64::atan2)))
    }

    /// Whether the value is NaN.
    pub fn is_nan(self) -> Col<Nullable<T, bool>> {
        self.derive(&|number| Ok(number.float_test("is_nan", f64::is_nan)))
    }

    /// Whether the value is neither infinite nor NaN.
    pub fn is_finite(self) -> Col<Nullable<T, bool>> {
        self.derive(&|number| Ok(number.float_test("is_finite", f64::is_finite)))
    }
}
