//! Brings Arrow's dates, times and durations, in any unit, to the days and nanoseconds of columns.

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::datatypes::{DataType, Field, TimeUnit};

use super::calendar::Calendar;
use crate::data::time::{MAX_DURATION, MAX_TIMESTAMP, NANOS_PER_DAY, NANOS_PER_SECOND, split_nanos, timestamp_at};
use crate::data::{ColumnType, PoolVec};
use crate::error::{Error, ErrorKind, Result};
use crate::kernels::clock::map_nanos;
use crate::kernels::decimal_width::{is_narrow, narrow};
use crate::kernels::elementwise::{map_checked, map_values};

/// The zone of timestamps whose file does not say whether they are in UTC or in none, as with Parquet's `INT96`.
pub const EITHER_ZONE: &str = "";
const JULIAN_DAY_OF_1970: i64 = 2_440_588;

/// What an input's counts mean.
#[derive(Clone, Copy)]
pub struct Retiming {
    nanos_per_count: i64,
    calendar: Calendar,
}

/// The field type for one of Arrow's types of time.
pub fn time_type(ty: &DataType) -> Option<ColumnType> {
    Some(match ty {
        DataType::Date32 | DataType::Date64 => ColumnType::Date,
        DataType::Time32(_) | DataType::Time64(_) => ColumnType::Time,
        DataType::Timestamp(_, Some(zone)) if **zone != *EITHER_ZONE => ColumnType::UtcTimestamp,
        DataType::Timestamp(..) => ColumnType::Timestamp,
        DataType::Duration(_) => ColumnType::Duration,
        _ => return None,
    })
}

pub fn unit_of(ty: &DataType) -> Option<TimeUnit> {
    use DataType::{Duration, Time32, Time64, Timestamp};
    if let Time32(unit) | Time64(unit) | Timestamp(unit, _) | Duration(unit) = ty { Some(*unit) } else { None }
}

pub fn nanos_per(unit: TimeUnit) -> i64 {
    match unit {
        TimeUnit::Second => NANOS_PER_SECOND,
        TimeUnit::Millisecond => 1_000_000,
        TimeUnit::Microsecond => 1000,
        TimeUnit::Nanosecond => 1,
    }
}

impl Retiming {
    /// `from` is the type of `field`, or that of the values of its dictionary.
    pub fn between(field: &Field, from: &DataType, to: &ColumnType) -> Option<Self> {
        let nanos_per_count = match from {
            DataType::Date32 => NANOS_PER_DAY,
            DataType::Date64 => nanos_per(TimeUnit::Millisecond),
            _ => nanos_per(unit_of(from)?),
        };
        let fits = match (from, to) {
            (DataType::Date32 | DataType::Date64, ColumnType::Timestamp) => true,
            (DataType::Timestamp(_, Some(zone)), ColumnType::UtcTimestamp) if **zone == *EITHER_ZONE => true,
            (_, ColumnType::Int64) => nanos_per_count == 1,
            _ => time_type(from).as_ref() == Some(to),
        };
        fits.then(|| Self { nanos_per_count, calendar: Calendar::of(field) })
    }

    /// The array holds counts as `i32` or `i64`, nanoseconds as `i128`, or the twelve bytes of an `INT96`.
    pub fn apply(self, counts: &ArrayRef, ty: &ColumnType) -> Result<ArrayRef> {
        if *ty == ColumnType::Date && counts.data_type() == &DataType::Int32 {
            return Ok(self.calendar.dates(counts));
        }
        let nanos = self.calendar.timestamps(self.nanos(counts))?;
        let within =
            |least: i128, most: i128| map_nanos(&nanos, |nanos| (0_u8, !(least..=most).contains(&nanos))).is_ok();
        let is_in_range = match ty {
            ColumnType::Date => return days_of(&nanos),
            ColumnType::Time => within(0, i128::from(NANOS_PER_DAY) - 1),
            ColumnType::Int64 => is_narrow(&nanos),
            ColumnType::Duration => is_narrow(&nanos) || within(-MAX_DURATION, MAX_DURATION),
            _ => is_narrow(&nanos) || within(-MAX_TIMESTAMP, MAX_TIMESTAMP),
        };
        if is_in_range { Ok(nanos) } else { Err(out_of_range(ty)) }
    }

    fn nanos(self, counts: &ArrayRef) -> ArrayRef {
        let factor = self.nanos_per_count;
        match counts.data_type() {
            DataType::Int32 => narrow(map_values(counts, |count: i32| i128::from(count) * i128::from(factor))),
            DataType::Int64 if factor == 1 => counts.clone(),
            DataType::Int64 => {
                // A comparison vectorizes, where a multiplication that reports its overflow does not.
                let most = (i64::MAX / factor).unsigned_abs();
                map_checked(counts, |count: i64| (count.wrapping_mul(factor), count.unsigned_abs() > most))
                    .unwrap_or_else(|_| map_values(counts, |count: i64| i128::from(count) * i128::from(factor)))
            }
            DataType::FixedSizeBinary(_) => {
                let (values, _) = counts.as_fixed_size_binary().value_data().as_chunks();
                let nanos = PoolVec::from_exact(values[..counts.len()].iter().map(int96_nanos));
                narrow(nanos.into_array(counts.nulls().cloned()))
            }
            _ => narrow(counts.clone()),
        }
    }
}

/// The nanoseconds of the day come first, and then its Julian day number.
pub fn int96_nanos(bytes: &[u8; 12]) -> i128 {
    let time = i64::from_le(bytemuck::pod_read_unaligned(&bytes[..8]));
    let day = i32::from_le(bytemuck::pod_read_unaligned(&bytes[8..]));
    let nanos = timestamp_at(i64::from(day) - JULIAN_DAY_OF_1970, time);
    // Spark counts in an `i64` of microseconds, which wraps for its last 6,683 years.
    if nanos < -MAX_TIMESTAMP { nanos + (1000 << 64) } else { nanos }
}

fn days_of(nanos: &ArrayRef) -> Result<ArrayRef> {
    let days = map_nanos(nanos, |nanos| {
        let (day, time) = split_nanos(nanos, NANOS_PER_DAY);
        (day as i32, time != 0 || i32::try_from(day).is_err())
    });
    days.map_err(|_| {
        Error::new(ErrorKind::Data, "a date has a time of day, or is outside the range of NaiveDate")
            .with_help("declare the field as `NaiveDateTime`")
    })
}

fn out_of_range(ty: &ColumnType) -> Error {
    Error::new(ErrorKind::Data, format!("a value is outside the range of {ty}"))
        .with_help("correct the input, or read a struct that leaves this column out")
}
