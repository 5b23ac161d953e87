//! The proleptic Gregorian calendar, for every `i32` of days since 1970, which is more than chrono's dates cover.
//!
//! Each kernel takes dates or timestamps, and tells them apart by their width.

use arrow::array::{Array, ArrayRef};
use arrow::datatypes::DataType;

use super::clock::{checked_timestamp, dates_of};
use super::decimal_width::{narrow, widen};
use super::elementwise::{Checked, flag_none, map_values, zip_checked};
use crate::data::time::{NANOS_PER_DAY, split_nanos, timestamp_at};

const DAYS_IN_400_YEARS: u64 = 146_097;
const DAYS_IN_4_YEARS: u32 = 1461;
const DAYS_FROM_MARCH_TO_JANUARY: u32 = 306;
/// Whole cycles of 400 years, enough to make every day positive.
const CYCLES: i64 = 15_000;
/// From 1 March of the first of those years to 1970-01-01.
const DAYS_BEFORE_1970: i64 = 719_468 + CYCLES * DAYS_IN_400_YEARS as i64;

#[derive(Clone, Copy)]
pub enum DatePart {
    Year,
    Quarter,
    Month,
    Day,
    DayOfYear,
    Weekday,
    IsoWeek,
    IsoYear,
}

#[derive(Clone, Copy)]
pub enum Period {
    Year,
    Quarter,
    Month,
    Week,
}

pub fn date_part(part: DatePart, array: &ArrayRef) -> ArrayRef {
    #[inline(always)]
    fn each(dates: &ArrayRef, part: impl Fn(i64) -> i32) -> ArrayRef {
        map_values(dates, |day: i32| part(day.into()))
    }
    let dates = &if holds_dates(array) { array.clone() } else { dates_of(array) };
    // An ISO week belongs to the year of its Thursday.
    let thursday = |day: i64| day - days_since_monday(day) + 3;
    match part {
        DatePart::Year => each(dates, |day| Civil::of(day).year),
        DatePart::Quarter => each(dates, |day| (Civil::of(day).month as i32 + 2) / 3),
        DatePart::Month => each(dates, |day| Civil::of(day).month as i32),
        DatePart::Day => each(dates, |day| Civil::of(day).day as i32),
        DatePart::DayOfYear => each(dates, day_of_year),
        DatePart::Weekday => each(dates, |day| days_since_monday(day) as i32 + 1),
        DatePart::IsoWeek => each(dates, |day| (day_of_year(thursday(day)) + 6) / 7),
        DatePart::IsoYear => each(dates, |day| Civil::of(thursday(day)).year),
    }
}

/// A start that the physical type cannot hold saturates. It is beyond chrono's years anyway.
pub fn start_of(period: Period, array: &ArrayRef) -> ArrayRef {
    let first_of = |day: i64, months: u32| {
        let Civil { year, month, .. } = Civil::of(day);
        Civil { year, month: (month - 1) / months * months + 1, day: 1 }.days()
    };
    let start = |day: i64| match period {
        Period::Year => first_of(day, 12),
        Period::Quarter => first_of(day, 3),
        Period::Month => first_of(day, 1),
        Period::Week => day - days_since_monday(day),
    };
    if holds_dates(array) {
        return map_values(array, |day: i32| start(day.into()).max(i32::MIN.into()) as i32);
    }
    narrow(map_values(&dates_of(array), |day: i32| timestamp_at(start(day.into()), 0)))
}

pub fn add_days(array: &ArrayRef, days: &ArrayRef) -> Checked {
    shift(array, days, i64::checked_add)
}

/// A day that the new month lacks becomes its last.
pub fn add_months(array: &ArrayRef, months: &ArrayRef) -> Checked {
    shift(array, months, |day, months| {
        let from = Civil::of(day);
        let month = (12 * i64::from(from.year) + i64::from(from.month) - 1).checked_add(months)?;
        let first_of = |month: i64| {
            Civil { year: month.div_euclid(12) as i32, month: month.rem_euclid(12) as u32 + 1, day: 1 }.days()
        };
        (month.unsigned_abs() < (12 * 400 * (CYCLES - 1)) as u64)
            .then(|| (first_of(month) + i64::from(from.day)).min(first_of(month + 1)) - 1)
    })
}

/// Moves each value to the day that `step` gives for its own day and its count. A timestamp keeps its time.
#[inline]
fn shift(array: &ArrayRef, counts: &ArrayRef, step: impl Fn(i64, i64) -> Option<i64>) -> Checked {
    if holds_dates(array) {
        let moved = |day, count| i32::try_from(step(day, count)?).ok();
        return zip_checked(&map_values(array, |day: i32| i64::from(day)), counts, |day, count| {
            flag_none(moved(day, count))
        });
    }
    let moved = |nanos: i128, count: i128| {
        let (day, time) = split_nanos(nanos, NANOS_PER_DAY);
        step((day as i32).into(), count as i64).map_or((0, true), |day| checked_timestamp(day, time))
    };
    zip_checked(&widen(array), &widen(counts), moved).map(narrow)
}

fn holds_dates(array: &ArrayRef) -> bool {
    *array.data_type() == DataType::Int32
}

#[inline(always)]
fn days_since_monday(day: i64) -> i64 {
    (day + 3).rem_euclid(7)
}

#[inline(always)]
fn day_of_year(day: i64) -> i32 {
    (day - Civil { month: 1, day: 1, ..Civil::of(day) }.days()) as i32 + 1
}

/// A date as people write it. Its conversions count years from 1 March, so that a leap day is the last of its year.
#[derive(Clone, Copy)]
struct Civil {
    year: i32,
    month: u32,
    day: u32,
}

impl Civil {
    #[inline(always)]
    fn of(days: i64) -> Self {
        let quarter_days = 4 * (days + DAYS_BEFORE_1970) as u64 + 3;
        let (century, quarter_days) = (quarter_days / DAYS_IN_400_YEARS, (quarter_days % DAYS_IN_400_YEARS) as u32 | 3);
        let (year, day) = (quarter_days / DAYS_IN_4_YEARS, quarter_days % DAYS_IN_4_YEARS / 4);
        let year = 100 * century as i64 + i64::from(year) + i64::from(day >= DAYS_FROM_MARCH_TO_JANUARY) - 400 * CYCLES;
        // From March on, every five months have 153 days.
        Self { year: year as i32, month: ((5 * day + 2) / 153 + 2) % 12 + 1, day: (5 * day + 2) % 153 / 5 + 1 }
    }

    #[inline(always)]
    fn days(self) -> i64 {
        let year = i64::from(self.year) - i64::from(self.month < 3) + 400 * CYCLES;
        let day = (153 * ((self.month + 9) % 12) + 2) / 5 + self.day - 1;
        365 * year + year / 4 - year / 100 + year / 400 + i64::from(day) - DAYS_BEFORE_1970
    }
}
