//! Comparisons, logic and conditionals.

use arrowset::ErrorKind;
use arrowset::prelude::*;

use super::{check, check_fails, date};

#[test]
fn the_first_true_condition_decides() {
    let size = |n: Col<Option<i32>>| when(n.gt(100), "much more than enough").when(n.gt(10), "some").otherwise("few");
    check([Some(500), Some(50), Some(5), None], size, ["much more than enough", "some", "few", "few"]);
    check([1, 2], |n| when(n.eq(1), true).or_none(), [Some(true), None]);
}

#[test]
fn plain_values_take_the_type_of_the_first_column() {
    check([dec!(1.50), dec!(-2.00)], |d| when(d.lt(0), 0).otherwise(d), [dec!(1.50), dec!(0.00)]);
    check([dec!(1.50), dec!(-2.00)], |d| when(d.gt(0), d).otherwise(0.5), [dec!(1.50), dec!(0.50)]);
    check([(1, Some(7)), (2, None), (3, None)], |(a, b)| when(a.eq(3), a).otherwise(b), [Some(7), None, Some(3)]);
    check_fails([1_u8], |n| when(n.gt(0), n).otherwise(-1), ErrorKind::Plan, &["-1 does not fit u8"]);
}

#[test]
fn a_condition_guards_the_values_and_the_later_conditions() {
    let rows = [(6, 0), (6, 3), (6, 6), (i32::MAX, -1)];
    check(rows, |(a, b)| when(b.eq(0), -1).when((a / b).eq(2), a + 1).otherwise(a / b), [-1, 7, 1, -i32::MAX]);
    check_fails(rows, |(a, b)| when(a.eq(6), a / b).otherwise(0), ErrorKind::Arithmetic, &["6 / 0"]);
    let checked = |n: Col<i32>| n.apply(|n| if n == 0 { panic!("shown a guarded row") } else { n });
    check([0, 4, 0], |n| when(n.ne(0), checked(n)).otherwise(9), [9, 4, 9]);
}

#[test]
fn a_value_that_condition_and_branches_share_is_computed_once() {
    let collatz = |n: Col<i64>| (0..111).fold(n, |n, _| when((n % 2).eq(0), n / 2).otherwise(3 * n + 1));
    check([27_i64, 1, 2, 4], collatz, [1_i64, 1, 2, 4]);
}

#[test]
fn between_counts_both_ends() {
    check([0, 1, 3, 4], |n| n.between(1, 3), [false, true, true, false]);
    check([(5, None), (0, None), (5, Some(5))], |(n, high)| n.between(1, high), [None, Some(false), Some(true)]);
}

#[test]
fn is_in_agrees_with_equality_for_short_and_long_lists() {
    for padding in [0, 20] {
        let integers: Vec<i64> = (1000..1000 + padding).chain([7, -1, 256, i64::MAX]).collect();
        check(
            [Some(7_u8), Some(255), Some(0), None],
            |n| n.is_in(&integers),
            [Some(true), Some(false), Some(false), None],
        );
        check([dec!(7.00), dec!(0.07)], |d| d.is_in(&integers), [true, false]);
        let floats: Vec<f64> = (0..padding).map(|n| 50.0 + n as f64).chain([-0.0, f64::NAN, 0.1]).collect();
        check([0.0, f64::NAN, 0.1, 0.2], |x| x.is_in(&floats), [true, false, true, false]);
        check([0.1_f32, 0.2], |x| x.is_in(&floats), [true, false]);
        check([dec!(0.10), dec!(0.11)], |d| d.is_in(&floats), [true, false]);
        let texts: Vec<_> =
            (0..padding).map(|n| n.to_string()).chain(["", "longer than one view"].map(From::from)).collect();
        check(["", "longer than one view", "longer than one vie!"], |s| s.is_in(&texts), [true, true, false]);
    }
    check([0.5, 0.25], |x| x.is_in([dec!(0.5)]), [true, false]);
    check([date("2024-02-29"), date("2024-03-01")], |d| d.is_in([date("2024-02-29")]), [true, false]);
    check([Some(1), None], |n| n.is_in(Vec::<i32>::new()), [Some(false), None]);
}
