//! Casts, rounding and the usual maths.

use arrowset::ErrorKind;
use arrowset::prelude::*;

use super::{check, check_fails};

#[test]
fn a_cast_fails_or_gives_none_outside_the_range() {
    check([Some(255), Some(256), Some(-1), None], |n| n.try_cast::<u8>(), [Some(255_u8), None, None, None]);
    check([-1.9, f64::NAN, 3e9], |x| x.try_cast::<i32>(), [Some(-1), None, None]);
    check([dec!(1.005), dec!(-1.005)], |d| d.cast::<Decimal<2>>(), [dec!(1.01), dec!(-1.01)]);
    check([1e40, 0.25], |x| x.try_cast::<Decimal<2>>(), [None, Some(dec!(0.25))]);
    check([true, false], |flag| flag.cast::<i64>(), [1_i64, 0]);
    check_fails([1, 256], |n| n.cast::<u8>(), ErrorKind::Arithmetic, &["256 does not fit u8"]);
}

#[test]
fn rounding_keeps_the_type() {
    let floats = [(-3.0, -3.0, -2.0, -2.0), (0.0, 0.0, 1.0, 0.0)];
    check([-2.5, 0.4], |x| (x.round(), x.floor(), x.ceil(), x.trunc()), floats);
    let decimals = [(dec!(-3.0), dec!(-3.0), dec!(-2.0), dec!(-2.0)), (dec!(0.0), dec!(0.0), dec!(1.0), dec!(0.0))];
    check([dec!(-2.5), dec!(0.4)], |d| (d.round(), d.floor(), d.ceil(), d.trunc()), decimals);
    check([1.005, -1.005, 1e300, f64::NAN], |x| x.round_to(2), [1.01, -1.01, 1e300, f64::NAN]);
    check([dec!(2.345)], |d| (d.round_to(2), d.round_to(5)), [(dec!(2.350), dec!(2.345))]);
    check([7], |n| n.round(), [7]);
}

#[test]
fn functions_agree_with_f64() {
    let numbers = [-1.0_f64, 0.0, 0.5, 9.0];
    let expected = numbers.map(|x| (x.sqrt(), x.ln(), x.exp(), x.sin(), x.powf(3.0), x.atan2(2.0), x.abs()));
    check(numbers, |x| (x.sqrt(), x.ln(), x.exp(), x.sin(), x.powf(3), x.atan2(2), x.abs()), expected);
    check([Some(dec!(6.25)), None], |d| d.sqrt(), [Some(2.5), None]);
    check([f64::NAN, f64::INFINITY], |x| (x.is_nan(), x.is_finite()), [(true, false), (false, false)]);
    check([f64::NAN, -4.0], |x| (x.min(0), x.max(0)), [(0.0, f64::NAN), (-4.0, 0.0)]);
    check_fails([i8::MIN], |n| n.abs(), ErrorKind::Arithmetic, &["overflow", "-128"]);
}
