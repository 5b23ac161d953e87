//! The methods of dates and times.

use arrowset::prelude::*;

use super::{check, date};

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
