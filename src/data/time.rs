//! Times as nanoseconds, which is how columns hold them.
//!
//! An `i64` of them covers only the years 1677 to 2262, so timestamps and durations have two widths, as decimals do.

use chrono::format::Parsed;
use chrono::{Datelike, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, Timelike};

pub const NANOS_PER_SECOND: i64 = 1_000_000_000;
pub const NANOS_PER_DAY: i64 = 86_400 * NANOS_PER_SECOND;
/// About 292,000 years, which a file can hold in microseconds. The days of such a timestamp fit an `i32`.
pub const MAX_TIMESTAMP: i128 = i64::MAX as i128 * 1000;
/// That of `TimeDelta`.
pub const MAX_DURATION: i128 = i64::MAX as i128 * 1_000_000;

/// The whole units, rounded down, and the rest. Dividing 128 bits is a call, so it is done only where needed.
#[inline(always)]
pub fn split_nanos(nanos: i128, unit: i64) -> (i64, i64) {
    match i64::try_from(nanos) {
        Ok(nanos) => (nanos.div_euclid(unit), nanos.rem_euclid(unit)),
        Err(_) => (nanos.div_euclid(unit.into()) as i64, nanos.rem_euclid(unit.into()) as i64),
    }
}

#[inline(always)]
pub fn timestamp_at(day: i64, time: i64) -> i128 {
    i128::from(day) * i128::from(NANOS_PER_DAY) + i128::from(time)
}

/// A leap second, which no file can hold, counts as the last microsecond before it.
#[inline]
pub fn time_to_nanos(time: NaiveTime) -> i64 {
    let fraction = Some(i64::from(time.nanosecond())).filter(|&nanos| nanos < NANOS_PER_SECOND);
    i64::from(time.num_seconds_from_midnight()) * NANOS_PER_SECOND + fraction.unwrap_or(NANOS_PER_SECOND - 1000)
}

#[inline]
pub fn time_from_nanos(nanos: i64) -> Option<NaiveTime> {
    let seconds = u32::try_from(nanos.div_euclid(NANOS_PER_SECOND)).ok()?;
    NaiveTime::from_num_seconds_from_midnight_opt(seconds, nanos.rem_euclid(NANOS_PER_SECOND) as u32)
}

#[inline]
pub fn timestamp_to_nanos(timestamp: NaiveDateTime) -> i128 {
    timestamp_at(timestamp.date().to_epoch_days().into(), time_to_nanos(timestamp.time()))
}

#[inline]
pub fn timestamp_from_nanos(nanos: i128) -> Option<NaiveDateTime> {
    let (day, time) = split_nanos(nanos, NANOS_PER_DAY);
    Some(NaiveDate::from_epoch_days(day.try_into().ok()?)?.and_time(time_from_nanos(time)?))
}

#[inline]
pub fn duration_to_nanos(duration: TimeDelta) -> i128 {
    i128::from(duration.num_seconds()) * i128::from(NANOS_PER_SECOND) + i128::from(duration.subsec_nanos())
}

#[inline]
pub fn duration_from_nanos(nanos: i128) -> Option<TimeDelta> {
    let (seconds, fraction) = split_nanos(nanos, NANOS_PER_SECOND);
    TimeDelta::new(seconds, fraction as u32).filter(|_| nanos.unsigned_abs() <= MAX_DURATION as u128)
}

/// Whether chrono has parsed `text` to another time than it spells.
///
/// Its `%Y` takes the 24 of `03/04/24` for a year in antiquity, it drops digits past the ninth, and a column has no
/// place for its leap second.
pub fn is_misparsed(parsed: &Parsed, text: &str) -> bool {
    let is_short = |day: NaiveDate| (0..1000).contains(&day.year()) && !text.contains(&format!("{:04}", day.year()));
    let is_too_fine =
        |fraction: &str| fraction.bytes().take_while(u8::is_ascii_digit).skip(9).any(|digit| digit != b'0');
    parsed.year().is_some() && parsed.to_naive_date().is_ok_and(is_short)
        || parsed.nanosecond().is_some() && text.split('.').skip(1).any(is_too_fine)
        || parsed.second() == Some(60)
}
