//! Dates and times that are written in a program, and checked when it is compiled.
//!
//! Each macro declares a constant, since `cargo check` does not evaluate a `const` block.

use chrono::{NaiveDate, NaiveTime};

use super::parse_literal;

/// A [`NaiveDate`], checked at compile time: `date!(2024-03-04)`.
///
/// ```compile_fail
/// arrowset::date!(2023-02-29);
/// ```
#[macro_export]
macro_rules! date {
    ($year:tt - $month:tt - $day:tt) => {{
        const DATE: $crate::chrono::NaiveDate = $crate::__private::date_literal(
            ::core::stringify!($year),
            ::core::stringify!($month),
            ::core::stringify!($day),
        );
        DATE
    }};
}

/// A [`NaiveTime`], checked at compile time: `time!(09:30)`, `time!(09:30:15)` or `time!(09:30:15.250)`.
#[macro_export]
macro_rules! time {
    ($hour:tt : $minute:tt) => {
        $crate::time!($hour : $minute : 00)
    };
    ($hour:tt : $minute:tt : $second:tt) => {{
        const TIME: $crate::chrono::NaiveTime =
            $crate::__private::time_literal(::core::stringify!($hour), ::core::stringify!($minute), ::core::stringify!($second));
        TIME
    }};
}

/// A `NaiveDateTime` of a [`date!`] and a [`time!`], or a `DateTime<Utc>` if `UTC` follows them.
///
/// ```
/// # use arrowset::prelude::*;
/// let noon = date!(2024-03-04).and_time(time!(12:00));
/// assert_eq!(datetime!(2024-03-04 12:00), noon);
/// assert_eq!(datetime!(2024-03-04 12:00:00.000 UTC), noon.and_utc());
/// ```
#[macro_export]
macro_rules! datetime {
    ($year:tt - $month:tt - $day:tt $hour:tt $(: $rest:tt)+) => {
        $crate::date!($year - $month - $day).and_time($crate::time!($hour $(: $rest)+))
    };
    ($year:tt - $month:tt - $day:tt $hour:tt $(: $rest:tt)+ UTC) => {
        $crate::datetime!($year - $month - $day $hour $(: $rest)+).and_utc()
    };
}

/// The value of [`date!`].
pub const fn date_literal(year: &str, month: &str, day: &str) -> NaiveDate {
    assert!(year.len() == 4, "write a date as in 2024-03-04, with four digits for the year");
    NaiveDate::from_ymd_opt(whole(year) as i32, whole(month), whole(day)).expect("there is no such day in the calendar")
}

/// The value of [`time!`].
pub const fn time_literal(hour: &str, minute: &str, second: &str) -> NaiveTime {
    let (digits, places) = parse_literal(second);
    assert!(places <= 9, "a time has at most nine digits after the point");
    assert!(digits < 60 * 10_i128.pow(places as u32), "the seconds of a time are below 60");
    let nanos = digits as u64 * 10_u64.pow(9 - places as u32);
    let (second, fraction) = ((nanos / 1_000_000_000) as u32, (nanos % 1_000_000_000) as u32);
    NaiveTime::from_hms_nano_opt(whole(hour), whole(minute), second, fraction).expect("a time is from 00:00 to 23:59")
}

const fn whole(digits: &str) -> u32 {
    match u32::from_str_radix(digits, 10) {
        Ok(number) => number,
        Err(_) => panic!("write a date as in 2024-03-04, and a time as in 09:30:15"),
    }
}
