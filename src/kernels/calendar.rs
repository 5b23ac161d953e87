//! The proleptic Gregorian calendar, for every `i32` of days since 1970, which is more than chrono's dates cover.

use arrow::array::{Array, ArrayRef};

use super::simd::vectorized;
use crate::data::{PoolVec, values};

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

pub fn date_part(part: DatePart, dates: &ArrayRef) -> ArrayRef {
    #[inline(always)]
    fn each(dates: &ArrayRef, part: impl Fn(i64) -> i32) -> ArrayRef {
        let days = values::<i32>(dates);
        let parts = vectorized(
            #[inline(always)]
            || PoolVec::from_exact(days.iter().map(|&day| part(day.into()))),
        );
        parts.into_array(dates.nulls().cloned())
    }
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
