//! Brings Arrow's dates, times and durations, in any unit, to the units of columns.

use arrow::array::{Array, ArrayRef};
use arrow::datatypes::{DataType, TimeUnit};

use crate::data::ColumnType;
use crate::data::time::{MICROS_PER_DAY, MICROS_PER_SECOND};
use crate::error::{Error, ErrorKind, Result};
use crate::kernels::elementwise::map_checked;

/// The zone of timestamps whose file does not say whether they are in UTC or in none, as with Parquet's `INT96`.
pub const EITHER_ZONE: &str = "";

/// What an input's counts are multiplied and divided by.
#[derive(Clone, Copy)]
pub struct Retiming {
    factor: i64,
    divisor: i64,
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

impl Retiming {
    pub fn between(from: &DataType, to: &ColumnType) -> Option<Self> {
        use DataType::{Date32, Date64, Duration, Time32, Time64, Timestamp};
        let is_either =
            matches!((from, to), (Timestamp(_, Some(zone)), ColumnType::UtcTimestamp) if **zone == *EITHER_ZONE);
        let (factor, divisor) = match (from, to) {
            (Date32, ColumnType::Timestamp) => (MICROS_PER_DAY, 1),
            (Date64, ColumnType::Timestamp) => (1000, 1),
            (Date64, ColumnType::Date) => (1, MICROS_PER_DAY / 1000),
            // The only way to keep the digits that microseconds lack.
            (
                Time64(TimeUnit::Nanosecond) | Timestamp(TimeUnit::Nanosecond, _) | Duration(TimeUnit::Nanosecond),
                ColumnType::Int64,
            ) => (1, 1),
            _ if time_type(from).as_ref() != Some(to) && !is_either => return None,
            (Time32(unit) | Time64(unit) | Timestamp(unit, _) | Duration(unit), _) => match unit {
                TimeUnit::Second => (MICROS_PER_SECOND, 1),
                TimeUnit::Millisecond => (1000, 1),
                TimeUnit::Microsecond => (1, 1),
                TimeUnit::Nanosecond => (1, 1000),
            },
            _ => (1, 1),
        };
        Some(Self { factor, divisor })
    }

    /// The array is one of `i32` or `i64`.
    pub fn apply(self, counts: &ArrayRef, ty: &ColumnType) -> Result<ArrayRef> {
        if (self.factor, self.divisor) == (1, 1) && *ty != ColumnType::Time {
            return Ok(counts.clone());
        }
        let range = if *ty == ColumnType::Time { 0..=MICROS_PER_DAY - 1 } else { i64::MIN..=i64::MAX };
        let retime = |count: i64| {
            // A duration is cut towards zero, as chrono does, and a point in time towards the past.
            let count = if *ty == ColumnType::Duration { count / self.divisor } else { count.div_euclid(self.divisor) };
            let (count, overflowed) = count.overflowing_mul(self.factor);
            (count, overflowed || !range.contains(&count))
        };
        let retimed = match (counts.data_type(), ty) {
            (DataType::Int32, _) => map_checked(counts, |count: i32| retime(count.into())),
            (_, ColumnType::Date) => {
                map_checked(counts, |count| (retime(count).0 as i32, i32::try_from(retime(count).0).is_err()))
            }
            _ => map_checked(counts, retime),
        };
        retimed.map_err(|_| {
            Error::new(ErrorKind::Data, format!("a value is outside the range of {ty}"))
                .with_help("correct the input, or read a struct that leaves this column out")
        })
    }
}
