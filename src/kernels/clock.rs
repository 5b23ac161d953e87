//! Times, timestamps and durations, which are all microseconds.

use arrow::array::ArrayRef;

use super::elementwise::{Checked, flag_none, map_values, zip_checked};
use crate::data::time::MICROS_PER_DAY;

/// How many whole `UNIT`s have passed since the last whole `CYCLE`.
pub fn clock_part<const UNIT: i64, const CYCLE: i64>(times: &ArrayRef) -> ArrayRef {
    map_values(times, |micros: i64| (micros.rem_euclid(CYCLE) / UNIT) as i32)
}

/// Rounds toward zero.
pub fn whole_units<const UNIT: i64>(durations: &ArrayRef) -> ArrayRef {
    map_values(durations, |micros: i64| micros / UNIT)
}

/// The multiple of a positive `step` at or before each time. One that no `i64` holds is beyond chrono's years anyway.
pub fn truncate(times: &ArrayRef, step: i64) -> ArrayRef {
    map_values(times, |micros: i64| micros.saturating_sub(micros.rem_euclid(step)))
}

pub fn dates_of(timestamps: &ArrayRef) -> ArrayRef {
    map_values(timestamps, |micros: i64| micros.div_euclid(MICROS_PER_DAY) as i32)
}

pub fn times_of(timestamps: &ArrayRef) -> ArrayRef {
    map_values(timestamps, |micros: i64| micros.rem_euclid(MICROS_PER_DAY))
}

pub fn timestamps_of(dates: &ArrayRef, times: &ArrayRef) -> Checked {
    zip_checked(&map_values(dates, |day: i32| i64::from(day)), times, |day, time| flag_none(timestamp(day, time)))
}

#[inline(always)]
pub(super) fn timestamp(day: i64, time: i64) -> Option<i64> {
    day.checked_mul(MICROS_PER_DAY)?.checked_add(time)
}
