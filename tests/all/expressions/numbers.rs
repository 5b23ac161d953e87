//! Casts, rounding and the usual maths.

use arrowset::ErrorKind;
use arrowset::prelude::*;

use super::{check, check_fails};
use crate::harness::{assert_fails, assert_ordered};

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

#[test]
fn a_plain_float_makes_an_exact_column_a_float() {
    check(
        [Some(3_u8), None],
        |n| (n * 100.0, n / 2.0, 0.5 - n),
        [(Some(300.0), Some(1.5), Some(-2.5)), (None, None, None)],
    );
    check([dec!(1.50)], |price| (price * 0.5, 3.0 / price, price * 2), [(0.75, 2.0, dec!(3.00))]);
    check([1, 3], |n| (n * 0.5).round().gt(1), [false, true]);
}

#[test]
fn a_result_still_settles_the_open_type_of_its_column() {
    let env = Environment::new();
    let integers: Vec<u64> = env.from_elements([1 << 40]).select(|n| (1 + n) * 2).collect().unwrap();
    let floats: Vec<f32> = env.from_elements([1.5]).select(|x| 1.0 + x * 2.0 - 1).collect().unwrap();
    assert_eq!((integers, floats), (vec![(2 << 40) + 2], vec![3.0]));
}

#[test]
fn a_field_is_cast_from_whatever_it_is() {
    let noon = datetime!(2024-03-04 12:00);
    let rows = |env: &Environment| {
        env.from_elements([(" 12 ", dec!(2.75), true, noon, None::<i8>, "2024-03-04", 300)]).to_rows()
    };
    let numbers = |r: Cols<Row>| {
        (r.cast_field::<f64>(0), r.cast_field::<i32>(1), r.cast_field::<u8>(2), r.cast_field::<Option<f64>>(4))
    };
    assert_ordered(|env| rows(env).select(numbers), [(12.0, 2, 1_u8, None::<f64>)]);
    let others =
        |r: Cols<Row>| (r.cast_field::<String>(1), r.cast_field::<NaiveDate>(3), r.cast_field::<NaiveDate>("_5"));
    assert_ordered(|env| rows(env).select(others), [("2.75", noon.date(), noon.date())]);
    let tried = |r: Cols<Row>| [0, 3, 4, 5, 6].map(|field| r.try_cast_field::<u8>(field)).into();
    assert_ordered(
        |env| rows(env).select::<(_, _, _, _, _)>(tried),
        [(Some(12_u8), None::<u8>, None::<u8>, None::<u8>, None::<u8>)],
    );

    assert_fails(|env| rows(env).select(|r| r.cast_field::<u8>(6)), ErrorKind::Arithmetic, &["300 does not fit u8"]);
    assert_fails(|env| rows(env).select(|r| r.cast_field::<f64>(5)), ErrorKind::Data, &["expected f64", "2024-03-04"]);
    assert_fails(|env| rows(env).select(|r| r.cast_field::<f64>(4)), ErrorKind::Data, &["`_4`", "Option<f64>"]);
    assert_fails(|env| rows(env).select(|r| r.cast_field::<DateTime<Utc>>(3)), ErrorKind::Plan, &["and_zone"]);
    assert_fails(|env| rows(env).select(|r| r.try_cast_field::<f64>("nope")), ErrorKind::Schema, &["nope"]);
}
