//! The methods of dates and times.

use arrowset::ErrorKind;
use arrowset::prelude::*;

use super::{check, check_fails, date};

fn at(text: &str) -> NaiveDateTime {
    text.parse().unwrap()
}

#[test]
fn the_parts_of_a_date_agree_with_chrono() {
    let around = |day: &str| date(day).iter_days().take(70);
    let starts = ["1899-12-25", "1969-12-25", "1999-12-25", "2020-12-25", "2024-12-25", "-0001-12-25"];
    let days: Vec<_> = starts.into_iter().flat_map(around).chain([NaiveDate::MIN, NaiveDate::MAX]).collect();
    let expected = days.iter().map(|d| {
        let numbers =
            [d.quarter(), d.month(), d.day(), d.ordinal(), d.weekday().number_from_monday(), d.iso_week().week()];
        let [quarter, month, day, day_of_year, weekday, week] = numbers.map(u32::cast_signed);
        (d.year(), quarter, month, day, day_of_year, weekday, week, d.iso_week().year())
    });
    let parts = |d: Col<NaiveDate>| {
        (d.year(), d.quarter(), d.month(), d.day(), d.day_of_year(), d.weekday(), d.iso_week(), d.iso_year())
    };
    check(&days, parts, expected);
    check([None, Some(date("1995-03-15"))], |d| d.year(), [None, Some(1995)]);
}

#[test]
fn timestamps_before_1970_have_parts_and_round_down() {
    let rows = [at("1969-11-30T23:58:57.000006")];
    check(
        rows,
        |t| (t.year(), t.day(), t.hour(), t.minute(), t.second(), t.microsecond()),
        [(1969, 30, 23, 58, 57, 6)],
    );
    check(rows, |t| (t.date(), t.date().and_time(t.time())), [(date("1969-11-30"), rows[0])]);
    check(rows, |t| t.truncate(TimeDelta::minutes(15)), [at("1969-11-30T23:45:00")]);
    let starts = ["1969-01-01", "1969-10-01", "1969-11-01", "1969-11-24"].map(|day| date(day).and_time(NaiveTime::MIN));
    check(
        rows,
        |t| (t.start_of_year(), t.start_of_quarter(), t.start_of_month(), t.start_of_week()),
        [<(_, _, _, _)>::from(starts)],
    );
    check_fails(rows, |t| t.truncate(TimeDelta::zero()), ErrorKind::Plan, &["at least a nanosecond"]);
}

#[test]
fn dates_and_timestamps_add_and_subtract() {
    let expected = [(date("2024-02-29"), date("2023-02-28"), date("2024-01-30"), date("2024-02-01"))];
    check(
        [date("2024-01-31")],
        |d| (d.add_months(1), d.add_months(-11), d.add_days(-1), d + TimeDelta::hours(47)),
        expected,
    );
    check([(date("2024-03-01"), date("2024-02-01"))], |(a, b)| (a - b).num_days(), [29_i64]);
    let (start, end) = (at("2024-01-01T10:00:00"), at("2024-01-01T11:30:00.5"));
    check([(start, Some(end)), (start, None)], |(a, b)| b - a, [Some(end - start), None]);
    check([(start, end)], |(a, b)| (a + (b - a) / 2, (a - b).num_hours()), [(start + (end - start) / 2, -1_i64)]);
    check([end - start], |span| span.as_seconds_f64(), [5400.5]);
    check_fails([NaiveDate::MAX], |d| d.add_days(i64::MAX), ErrorKind::Arithmetic, &["overflow", "add_days"]);
}

#[test]
fn a_duration_is_scaled_and_a_date_moved_by_any_integer() {
    let (span, day) = (TimeDelta::minutes(6), date("2024-01-31"));
    let (twice, half) = (span * 2, span / 2);
    check([span], |s| (2 * s, s * 2_usize, s / 2_isize), [(twice, twice, half)]);
    check(
        [(span, 2_usize, -2_isize)],
        |(s, u, i)| (s * u, u * s, s / u, i * s, s / i),
        [(twice, twice, half, -twice, -half)],
    );
    let expected = [(date("2024-02-02"), date("2023-11-30"), date("2024-02-01"))];
    check([(day, 2_usize, -2_isize)], |(d, u, i)| (d.add_days(u), d.add_months(i), d.add_days(1_usize)), expected);
    check_fails([day], |d| d.add_days(usize::MAX), ErrorKind::Arithmetic, &["does not fit"]);
}

#[test]
fn a_format_must_suit_its_type() {
    check([Some(at("2024-02-09T07:05:00")), None], |t| t.format("%e %b %Y, %H:%M"), [Some(" 9 Feb 2024, 07:05"), None]);
    check_fails([date("2024-02-09")], |d| d.format("%H"), ErrorKind::Plan, &["does not have"]);
    check_fails([date("2024-02-09")], |d| d.format("%Q"), ErrorKind::Plan, &["starts no specifier"]);
    check_fails([date("2024-02-09")], |d| d.format("yyyy-MM-dd"), ErrorKind::Plan, &["%Y-%m-%d"]);
}
