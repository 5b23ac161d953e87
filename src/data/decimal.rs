//! The decimal type of records and row closures.

use std::fmt;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Div, Mul, Neg, Sub, SubAssign};
use std::str::FromStr;

use super::scale::{Scale, ValidScale};
use super::{MAX_DECIMAL_DIGITS, parse_decimal, unscaled, write_decimal};
use crate::error::{Error, ErrorKind};

/// An exact number of up to 38 digits, `S` of them after the point.
///
/// The operators follow the rules of columns: decimals add at the larger scale, multiply at the sum of the scales and
/// divide to `f64`. They panic on overflow and on division by zero, in release builds too. In a row closure that fails
/// the job with an error.
///
/// ```
/// use arrowset::{Decimal, dec};
///
/// let price: Decimal<2> = "19.99".parse()?;
/// let net = price * (1 - dec!(0.05));
/// assert_eq!(net, dec!(18.9905));
/// assert_eq!(net.rescale::<2>(), Some(dec!(18.99)));
/// # Ok::<(), arrowset::Error>(())
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Decimal<const S: u8>(pub(crate) i128);

/// An exact [`Decimal`] literal. Its scale is the number of places written, so `dec!(1.50)` is a `Decimal<2>`.
#[macro_export]
macro_rules! dec {
    ($number:literal) => {
        const {
            $crate::Decimal::<{ $crate::__private::parse_literal(::core::stringify!($number)).1 }>::from_unscaled(
                $crate::__private::parse_literal(::core::stringify!($number)).0,
            )
        }
    };
}

/// The unscaled value and the scale of the argument of [`dec!`].
pub const fn parse_literal(text: &str) -> (i128, u8) {
    let (mut magnitude, mut sign, mut scale, mut is_fraction) = (0_i128, 1, 0, false);
    let mut rest = text.as_bytes();
    while let [byte, later @ ..] = rest {
        match *byte {
            b'0'..=b'9' => {
                magnitude = magnitude.saturating_mul(10).saturating_add((*byte - b'0') as i128);
                scale += is_fraction as u8;
            }
            b'.' => is_fraction = true,
            b'-' => sign = -1,
            b'_' | b' ' => {}
            _ => panic!("`dec!` takes a plain number such as 12.50, with no exponent, suffix or quotes"),
        }
        rest = later;
    }
    (sign * magnitude, scale)
}

impl<const S: u8> Decimal<S> {
    /// Zero.
    pub const ZERO: Self = Self::from_unscaled(0);

    pub(crate) const SCALE: u8 = {
        assert!(S <= MAX_DECIMAL_DIGITS, "a Decimal has at most 38 places");
        S
    };

    /// The number `unscaled` × 10<sup>-S</sup>.
    ///
    /// # Panics
    /// If `unscaled` has more than 38 digits.
    pub const fn from_unscaled(unscaled: i128) -> Self {
        Self::or_overflow(unscaled::in_range(unscaled))
    }

    /// This number × 10<sup>S</sup>.
    pub const fn to_unscaled(self) -> i128 {
        self.0
    }

    /// The nearest `f64`.
    pub fn to_f64(self) -> f64 {
        unscaled::to_f64(self.0, Self::SCALE)
    }

    /// This number at another scale, rounded half away from zero. `None` if that takes more than 38 digits.
    pub fn rescale<const TO: u8>(self) -> Option<Decimal<TO>> {
        unscaled::rescale(self.0, Self::SCALE, Decimal::<TO>::SCALE).map(Decimal)
    }

    /// The absolute value.
    pub const fn abs(self) -> Self {
        Self(self.0.abs())
    }

    /// The sum, or `None` if it has more than 38 digits.
    pub fn checked_add(self, other: Self) -> Option<Self> {
        unscaled::add(self.0, other.0).map(Self)
    }

    /// The difference, or `None` if it has more than 38 digits.
    pub fn checked_sub(self, other: Self) -> Option<Self> {
        unscaled::subtract(self.0, other.0).map(Self)
    }

    #[track_caller]
    const fn or_overflow(unscaled: Option<i128>) -> Self {
        let _ = Self::SCALE;
        Self(unscaled.expect("overflow: a Decimal has at most 38 digits"))
    }

    fn at_larger_scale<const TO: u8>(self) -> Decimal<TO> {
        Decimal::or_overflow(unscaled::rescale(self.0, S, TO))
    }
}

/// The integers that mix with decimals.
pub trait Integer: Copy + Into<i128> {}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl Integer for $integer {}
    )*};
}

integers!(i8, i16, i32, i64, u8, u16, u32, u64);

/// Panics if the result has more than 38 digits, which takes a scale above 18.
impl<const S: u8, I: Integer> From<I> for Decimal<S> {
    fn from(integer: I) -> Self {
        Decimal::<0>(integer.into()).at_larger_scale()
    }
}

// Only `i64` goes on the left, because `1 - discount` could not infer its type among several.
macro_rules! additive {
    ($Op:ident $op:ident, $Assign:ident $assign:ident, $checked:path) => {
        impl<const A: u8, const B: u8, const MAX: u8> $Op<Decimal<B>> for Decimal<A>
        where
            Self: Scale<Max<Decimal<B>> = Decimal<MAX>>,
            Decimal<B>: Scale,
        {
            type Output = Decimal<MAX>;

            fn $op(self, other: Decimal<B>) -> Decimal<MAX> {
                Decimal::or_overflow($checked(self.at_larger_scale::<MAX>().0, other.at_larger_scale::<MAX>().0))
            }
        }

        impl<const S: u8, I: Integer> $Op<I> for Decimal<S> {
            type Output = Self;

            fn $op(self, other: I) -> Self {
                Self::or_overflow($checked(self.0, Self::from(other).0))
            }
        }

        impl<const S: u8> $Op<Decimal<S>> for i64 {
            type Output = Decimal<S>;

            fn $op(self, other: Decimal<S>) -> Decimal<S> {
                Decimal::or_overflow($checked(Decimal::<S>::from(self).0, other.0))
            }
        }

        impl<const S: u8> $Assign for Decimal<S> {
            fn $assign(&mut self, other: Self) {
                *self = Self::or_overflow($checked(self.0, other.0));
            }
        }
    };
}

additive!(Add add, AddAssign add_assign, unscaled::add);
additive!(Sub sub, SubAssign sub_assign, unscaled::subtract);

impl<const A: u8, const B: u8, const SUM: u8> Mul<Decimal<B>> for Decimal<A>
where
    Self: Scale<Plus<Decimal<B>> = Decimal<SUM>>,
    Decimal<B>: Scale,
    Decimal<SUM>: ValidScale,
{
    type Output = Decimal<SUM>;

    fn mul(self, other: Decimal<B>) -> Decimal<SUM> {
        Decimal::or_overflow(unscaled::multiply(self.0, other.0))
    }
}

impl<const S: u8, I: Integer> Mul<I> for Decimal<S> {
    type Output = Self;

    fn mul(self, other: I) -> Self {
        Self::or_overflow(unscaled::multiply(self.0, other.into()))
    }
}

impl<const S: u8> Mul<Decimal<S>> for i64 {
    type Output = Decimal<S>;

    fn mul(self, other: Decimal<S>) -> Decimal<S> {
        other * self
    }
}

impl<const A: u8, const B: u8> Div<Decimal<B>> for Decimal<A> {
    type Output = f64;

    fn div(self, other: Decimal<B>) -> f64 {
        assert!(other.0 != 0, "division of a Decimal by zero");
        unscaled::divide(self.0 as f64, A, other.0 as f64, B)
    }
}

impl<const S: u8, I: Integer> Div<I> for Decimal<S> {
    type Output = f64;

    fn div(self, other: I) -> f64 {
        self / Decimal::<0>::from(other)
    }
}

impl<const S: u8> Div<Decimal<S>> for i64 {
    type Output = f64;

    fn div(self, other: Decimal<S>) -> f64 {
        Decimal::<0>::from(self) / other
    }
}

impl<const S: u8> Neg for Decimal<S> {
    type Output = Self;

    fn neg(self) -> Self {
        Self(-self.0)
    }
}

impl<const S: u8> Sum for Decimal<S> {
    fn sum<I: Iterator<Item = Self>>(mut terms: I) -> Self {
        Self::or_overflow(terms.try_fold(0, |sum, term| unscaled::add(sum, term.0)))
    }
}

impl<'a, const S: u8> Sum<&'a Self> for Decimal<S> {
    fn sum<I: Iterator<Item = &'a Self>>(terms: I) -> Self {
        terms.copied().sum()
    }
}

/// Reads a plain number such as `-12.5`. One with too many places is an error, and is not rounded.
impl<const S: u8> FromStr for Decimal<S> {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        parse_decimal(text.as_bytes(), Self::SCALE).map(Self).ok_or_else(|| {
            Error::new(ErrorKind::Data, format!("expected Decimal<{S}>, found {text:?}"))
                .with_help(format!("write a plain number of at most 38 digits, at most {S} of them after the point"))
        })
    }
}

/// Writes all `S` places, or as many as a precision such as `{:.2}` asks for, rounded half away from zero.
impl<const S: u8> fmt::Display for Decimal<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        format(self.0, Self::SCALE, f)
    }
}

impl<const S: u8> fmt::Debug for Decimal<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

fn format(value: i128, scale: u8, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let places = f.precision().unwrap_or(scale.into());
    let kept = places.min(scale.into()) as u8;
    let rounded = unscaled::rescale(value, scale, kept).unwrap_or(value);
    let mut text = Vec::new();
    write_decimal(rounded.abs(), kept, &mut text);
    if kept == 0 && places > 0 {
        text.push(b'.');
    }
    text.resize(text.len() + places - usize::from(kept), b'0');
    f.pad_integral(rounded >= 0, "", &String::from_utf8_lossy(&text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_literal_has_the_scale_that_is_written() {
        assert_eq!(dec!(1_000.50), Decimal::<2>::from_unscaled(100_050));
        assert_eq!(dec!(-0.005), Decimal::<3>::from_unscaled(-5));
        assert_eq!(dec!(7), Decimal::<0>::from(7));
    }

    #[test]
    fn arithmetic_follows_the_rules_of_columns() {
        assert_eq!(dec!(1.5) + dec!(0.25) - 1, dec!(0.75));
        assert_eq!((1 - dec!(0.05)) * dec!(10.0) * 2_u8, dec!(19.000));
        assert_eq!([dec!(0.3) / dec!(0.10), dec!(1.0) / 4, 1 / dec!(0.5)], [3.0, 0.25, 2.0]);
        assert_eq!([dec!(1.5), -dec!(0.7)].iter().sum::<Decimal<1>>(), dec!(0.8));
    }

    #[test]
    fn overflow_is_never_silent() {
        let largest = Decimal::<2>::from_unscaled(10_i128.pow(38) - 1);
        assert_eq!(largest.checked_add(dec!(0.01)), None);
        assert_eq!(largest.rescale::<3>(), None);
        assert!(std::panic::catch_unwind(|| largest * 2).is_err());
        assert!(std::panic::catch_unwind(|| largest / 0).is_err());
    }

    #[test]
    fn prints_and_parses() {
        let value: Decimal<3> = "-2.675".parse().unwrap();
        assert_eq!(format!("{value} {value:.2} {value:>9.4} {:.1}", dec!(3)), "-2.675 -2.68   -2.6750 3.0");
        assert_eq!("2.675".parse::<Decimal<2>>().unwrap_err().kind(), ErrorKind::Data);
    }
}
