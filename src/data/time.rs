//! Times as microseconds, which is how columns hold them. Finer digits are dropped.

use chrono::{DateTime, NaiveDateTime, NaiveTime, TimeDelta, Timelike};

pub const MICROS_PER_SECOND: i64 = 1_000_000;
pub const MICROS_PER_DAY: i64 = 86_400 * MICROS_PER_SECOND;

/// A leap second counts as the last microsecond before it.
#[inline]
pub fn time_to_micros(time: NaiveTime) -> i64 {
    i64::from(time.num_seconds_from_midnight()) * MICROS_PER_SECOND + i64::from(time.nanosecond() / 1000).min(999_999)
}

#[inline]
pub fn time_from_micros(micros: i64) -> Option<NaiveTime> {
    let seconds = u32::try_from(micros.div_euclid(MICROS_PER_SECOND)).ok()?;
    NaiveTime::from_num_seconds_from_midnight_opt(seconds, micros.rem_euclid(MICROS_PER_SECOND) as u32 * 1000)
}

#[inline]
pub fn timestamp_to_micros(timestamp: NaiveDateTime) -> i64 {
    i64::from(timestamp.date().to_epoch_days()) * MICROS_PER_DAY + time_to_micros(timestamp.time())
}

#[inline]
pub fn timestamp_from_micros(micros: i64) -> Option<NaiveDateTime> {
    DateTime::from_timestamp_micros(micros).map(|instant| instant.naive_utc())
}

/// Saturates at about 292,000 years.
#[inline]
pub fn duration_to_micros(duration: TimeDelta) -> i64 {
    duration.num_microseconds().unwrap_or(if duration < TimeDelta::zero() { i64::MIN } else { i64::MAX })
}
