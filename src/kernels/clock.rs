//! Times, timestamps and durations, which are all nanoseconds. Each kernel takes either width.

use arrow::array::ArrayRef;

use super::decimal_width::{is_narrow, narrow, widen};
use super::elementwise::{Checked, map_checked, map_values, zip_checked};
use crate::data::Native;
use crate::data::time::{MAX_TIMESTAMP, NANOS_PER_DAY, split_nanos, timestamp_at};

/// Compiled for each width, so that narrow values need no wide division.
#[inline(always)]
pub fn map_nanos<T: Native>(times: &ArrayRef, step: impl Fn(i128) -> (T, bool)) -> Checked {
    if is_narrow(times) { map_checked(times, |nanos: i64| step(nanos.into())) } else { map_checked(times, step) }
}

#[inline(always)]
pub(super) fn map_all_nanos<T: Native>(times: &ArrayRef, step: impl Fn(i128) -> T) -> ArrayRef {
    if is_narrow(times) { map_values(times, |nanos: i64| step(nanos.into())) } else { map_values(times, step) }
}

/// How many whole `UNIT`s have passed since the last whole `CYCLE`.
pub fn clock_part<const UNIT: i64, const CYCLE: i64>(times: &ArrayRef) -> ArrayRef {
    map_all_nanos(times, |nanos| (split_nanos(nanos, CYCLE).1 / UNIT) as i32)
}

/// Rounds toward zero.
pub fn whole_units<const UNIT: i64>(durations: &ArrayRef) -> Checked {
    map_nanos(durations, |nanos| {
        let units = i64::try_from(nanos).map_or_else(|_| nanos / i128::from(UNIT), |nanos| (nanos / UNIT).into());
        (units as i64, i64::try_from(units).is_err())
    })
}

/// Rounds down.
pub fn units_since_epoch<const UNIT: i64>(instants: &ArrayRef) -> Checked {
    map_nanos(instants, |nanos| {
        let units =
            i64::try_from(nanos).map_or_else(|_| nanos.div_euclid(UNIT.into()), |nanos| nanos.div_euclid(UNIT).into());
        (units as i64, i64::try_from(units).is_err())
    })
}

/// The same nanoseconds, if a timestamp can have them.
pub fn as_timestamps(nanos: ArrayRef) -> Checked {
    if is_narrow(&nanos) {
        return Ok(nanos);
    }
    map_checked(&nanos, |nanos: i128| (nanos, nanos.unsigned_abs() > MAX_TIMESTAMP as u128))
}

/// The multiple of a positive `step` at or before each time.
pub fn truncate(times: &ArrayRef, step: i128) -> ArrayRef {
    if let Some(step) = i64::try_from(step).ok().filter(|_| is_narrow(times))
        && let Ok(truncated) = map_checked(times, |nanos: i64| nanos.overflowing_sub(nanos.rem_euclid(step)))
    {
        return truncated;
    }
    narrow(map_all_nanos(times, |nanos| nanos.wrapping_sub(nanos.rem_euclid(step))))
}

pub fn dates_of(timestamps: &ArrayRef) -> ArrayRef {
    map_all_nanos(timestamps, |nanos| split_nanos(nanos, NANOS_PER_DAY).0 as i32)
}

pub fn times_of(timestamps: &ArrayRef) -> ArrayRef {
    map_all_nanos(timestamps, |nanos| split_nanos(nanos, NANOS_PER_DAY).1)
}

pub fn timestamps_of(dates: &ArrayRef, times: &ArrayRef) -> Checked {
    let days = map_values(dates, |day: i32| i128::from(day));
    zip_checked(&days, &widen(times), |day: i128, time| checked_timestamp(day as i64, time as i64)).map(narrow)
}

/// In the form that a step returns.
#[inline(always)]
pub(super) fn checked_timestamp(day: i64, time: i64) -> (i128, bool) {
    let nanos = timestamp_at(day, time);
    (nanos, nanos.abs() > MAX_TIMESTAMP)
}
