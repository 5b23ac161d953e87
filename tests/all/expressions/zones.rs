//! Time zones, epoch numbers, literals and series.

use arrowset::ErrorKind;
use arrowset::prelude::*;

use super::{check, check_fails};
use crate::harness::{assert_fails, assert_ordered};
use crate::recorded::recorded;

const NEW_YORK: &str = "America/New_York";

type Instant = Option<DateTime<Utc>>;

#[test]
fn local_times_agree_with_duckdb() {
    let fields = |at: Col<Instant>| {
        (
            at.in_zone(NEW_YORK).naive_local(),
            at.in_zone("Asia/Kathmandu").hour(),
            at.in_zone("Australia/Lord_Howe").date(),
            (at.naive_utc() - TimeDelta::hours(5)).and_zone(NEW_YORK),
            at.timestamp_millis(),
        )
    };
    type Fields = (Option<NaiveDateTime>, Option<i32>, Option<NaiveDate>, Instant, Option<i64>);
    check(recorded::<Instant>("zones/instants"), fields, recorded::<Fields>("zones/fields"));
}

#[test]
fn moving_and_truncating_agree_with_duckdb() {
    let moved = |at: Col<Instant>| {
        let z = at.in_zone(NEW_YORK);
        let (day, week, month) = (z.start_of_day(), z.start_of_week(), z.start_of_month());
        let (quarter, year) = (z.start_of_quarter(), z.start_of_year());
        (z.add_days(1), z.add_days(-1), z.add_months(1), z.add_months(-1), day, week, month, quarter, year)
    };
    type I = Instant;
    let instants = recorded::<Instant>("zones/instants");
    check(&instants, moved, recorded::<(I, I, I, I, I, I, I, I, I)>("zones/moved"));
    let unmoved = |at: Col<Instant>| (at.in_zone(NEW_YORK).add_days(0), at.in_zone(NEW_YORK).add_months(0));
    check(&instants, unmoved, instants.iter().map(|&at| (at, at)));
    let noon = |days: Col<Option<u8>>| lit(datetime!(2024-03-09 17:00 UTC)).in_zone(NEW_YORK).add_days(days);
    check([Some(1_u8), None], noon, [Some(datetime!(2024-03-10 16:00 UTC)), None]);
}

#[test]
fn the_passes_of_a_repeated_hour_stay_apart_and_a_day_stays_whole() {
    let hours = [datetime!(2024-11-03 05:00 UTC), datetime!(2024-11-03 06:00 UTC)];
    let within = hours.map(|hour| hour + TimeDelta::minutes(30));
    check(within, |at| at.in_zone(NEW_YORK).truncate(TimeDelta::hours(1)), hours);
    check(within, |at| at.in_zone(NEW_YORK).offset().num_hours(), [-4_i64, -5]);
    // Havana repeats midnight in November, and skips it in March.
    let times = [datetime!(2024-11-03 04:30 UTC), datetime!(2024-11-03 17:00 UTC), datetime!(2024-03-10 17:00 UTC)];
    let days = [datetime!(2024-11-03 04:00 UTC), datetime!(2024-11-03 04:00 UTC), datetime!(2024-03-10 05:00 UTC)];
    let starts = |at: Col<DateTime<Utc>>| {
        let havana = at.in_zone("America/Havana");
        (havana.start_of_day(), havana.truncate(TimeDelta::days(1)))
    };
    check(times, starts, days.map(|day| (day, day)));
    // At 03:10, the last multiple of 50 minutes was the skipped 02:30.
    let step = TimeDelta::minutes(50);
    check(
        [datetime!(2024-03-10 07:05 UTC)],
        |at| at.in_zone(NEW_YORK).truncate(step),
        [datetime!(2024-03-10 07:00 UTC)],
    );
    let india = |at: Col<DateTime<Utc>>| at.in_zone("+05:30").truncate(TimeDelta::hours(1));
    check([datetime!(2024-01-01 00:00 UTC)], india, [datetime!(2023-12-31 23:30 UTC)]);
}

#[test]
fn a_local_time_that_is_not_one_instant_can_be_found() {
    let locals = [datetime!(2024-03-10 02:30), datetime!(2024-11-03 01:30), datetime!(2024-11-03 02:00)];
    check(locals, |local| local.try_and_zone(NEW_YORK), [None, None, Some(datetime!(2024-11-03 07:00 UTC))]);
}

#[test]
fn a_zone_keeps_every_instant_of_either_width() {
    let last_narrow = DateTime::from_timestamp_nanos(i64::MAX);
    let instants =
        [last_narrow, DateTime::from_timestamp_nanos(i64::MIN), datetime!(0001-01-01 00:00:00.000000001 UTC)];
    for zone in ["Asia/Tokyo", NEW_YORK, "utc"] {
        check(instants, |at| at.in_zone(zone).naive_local().and_zone(zone), instants);
    }
    check([last_narrow], |at| at.in_zone("Asia/Tokyo").format("%F %R %z"), ["2262-04-12 08:47 +0900"]);
}

#[test]
fn an_unknown_zone_fails_without_a_row() {
    for zone in ["Europe/Berlim", "UTC+2", "", "Etc/Unknown", "+2 hours"] {
        let parts = [&*format!("{zone:?} is not a known time zone"), "Europe/Berlin"];
        check_fails([DateTime::<Utc>::MIN_UTC; 0], |at| at.in_zone(zone).hour(), ErrorKind::Plan, &parts);
        check_fails([NaiveDateTime::MIN; 0], |at| at.and_zone(zone), ErrorKind::Plan, &parts);
    }
}

#[test]
fn epoch_numbers_agree_with_chrono() {
    let instants = [datetime!(1969-12-31 23:59:59.999999999 UTC), datetime!(2024-03-04 09:30:15.25 UTC)];
    let numbers = instants
        .map(|at| (at.timestamp(), at.timestamp_millis(), at.timestamp_micros(), at.timestamp_nanos_opt().unwrap()));
    check(instants, |at| (at.timestamp(), at.timestamp_millis(), at.timestamp_micros(), at.timestamp_nanos()), numbers);
    check(numbers, |n| n.3.from_timestamp_nanos(), instants);
    let counts = [-1, 100_000_000_000_i64];
    let expected = counts.map(|n| {
        (DateTime::from_timestamp(n, 0), DateTime::from_timestamp_millis(n), DateTime::from_timestamp_micros(n))
    });
    let from = |n: Col<Option<i64>>| (n.from_timestamp(), n.from_timestamp_millis(), n.from_timestamp_micros());
    check(counts.map(Some), from, expected);
    check([1_709_544_615.123], |seconds| seconds.from_timestamp(), [datetime!(2024-03-04 09:30:15.123 UTC)]);
    check([dec!(-0.5)], |millis| millis.from_timestamp_millis(), [datetime!(1969-12-31 23:59:59.9995 UTC)]);

    check_fails([i64::MAX], |n| n.from_timestamp(), ErrorKind::Arithmetic, &["does not fit DateTime<Utc>", "the unit"]);
    check_fails([f64::NAN], |n| n.from_timestamp(), ErrorKind::Arithmetic, &["NaN"]);
    check_fails([datetime!(2263-01-01 00:00 UTC)], |at| at.timestamp_nanos(), ErrorKind::Arithmetic, &["i64", "2263"]);
}

#[test]
fn a_literal_is_the_value_that_it_spells() {
    assert_eq!(date!(2024 - 08 - 09), "2024-08-09".parse().unwrap());
    assert_eq!(time!(00:09), "00:09:00".parse().unwrap());
    assert_eq!(time!(23:59:08.000000001), "23:59:08.000000001".parse().unwrap());
    const START: DateTime<Utc> = datetime!(2024-02-29 09:30:15 UTC);
    assert_eq!(START, "2024-02-29T09:30:15Z".parse::<DateTime<Utc>>().unwrap());
    check(
        [date!(2024 - 03 - 04)],
        |day| (day.gt(date!(2024 - 03 - 01)), (date!(2024 - 03 - 06) - day).num_days()),
        [(true, 2_i64)],
    );
}

#[test]
fn a_series_ends_at_or_before_its_last_value() {
    let (first, last) = (date!(2024 - 02 - 20), date!(2024 - 04 - 02));
    assert_ordered(|env| env.generate_series(first, last, TimeDelta::days(1)), first.iter_days().take(43));
    assert_ordered(|env| env.generate_series(last, first, TimeDelta::weeks(-4)), [last, date!(2024 - 03 - 05)]);
    assert_ordered(|env| env.generate_series(first, last, Months::new(1)), [first, date!(2024 - 03 - 20)]);
    assert_ordered(|env| env.generate_series(first, first, TimeDelta::days(1 << 30)), [first]);
    assert_ordered(|env| env.generate_series(last, first, TimeDelta::weeks(9)), [first; 0]);
    assert_ordered(|env| env.generate_series(last, date!(2024 - 04 - 01), Months::new(1)), [first; 0]);
    assert_ordered(
        |env| env.generate_series(time!(23:00), time!(23:59), TimeDelta::minutes(40)),
        [time!(23:00), time!(23:40)],
    );
    let leap = datetime!(2000-02-29 12:00 UTC);
    let years = [leap, datetime!(2002-02-28 12:00 UTC), datetime!(2004-02-29 12:00 UTC)];
    assert_ordered(|env| env.generate_series(leap, years[2], Months::new(24)), years);
    let (start, step) = (datetime!(1000-01-01 00:00), TimeDelta::days(300_000));
    assert_ordered(|env| env.generate_series(start, start + step * 2, step), [start, start + step, start + step * 2]);
    assert_ordered(|env| env.generate_series(start, start + step, TimeDelta::microseconds(1)).first(1), [start]);

    assert_fails(|env| env.generate_series(first, last, TimeDelta::zero()), ErrorKind::Plan, &["not zero"]);
    assert_fails(|env| env.generate_series(first, last, Months::new(0)), ErrorKind::Plan, &["not zero"]);
    assert_fails(|env| env.generate_series(first, last, TimeDelta::hours(36)), ErrorKind::Plan, &["whole days"]);
    assert_fails(
        |env| env.generate_series(start, start + step, TimeDelta::nanoseconds(1)),
        ErrorKind::Plan,
        &["longer step"],
    );
}
