//! Days that Spark 2 and Hive counted in the Julian calendar, as Java's `Date` does before 15 October 1582.
//!
//! A converted day has the year, month and day that its writer was given.

use arrow::array::ArrayRef;
use arrow::datatypes::Field;

use crate::data::time::{NANOS_PER_DAY, split_nanos, timestamp_at};
use crate::error::{Error, ErrorKind, Result};
use crate::kernels::clock::map_nanos;
use crate::kernels::decimal_width::{is_narrow, narrow};
use crate::kernels::elementwise::map_values;

const LABEL: &str = "arrowset:calendar";
const FIRST_GREGORIAN_DAY: i64 = -141_427;
const FIRST_DAY_OF_1900: i64 = -25_567;
/// From 1 March of the year 0 to 1970, in the Julian calendar.
const JULIAN_DAYS_TO_1970: i64 = 719_470;

#[derive(Clone, Copy, PartialEq)]
pub enum Calendar {
    Gregorian,
    Julian,
    /// Instants whose day depends on the writer's time zone, for which Java's rules differ before 1900.
    JulianInOtherZone,
}

impl Calendar {
    pub fn of(field: &Field) -> Self {
        match field.metadata().get(LABEL).map(String::as_str) {
            None => Self::Gregorian,
            Some("julian") => Self::Julian,
            Some(_) => Self::JulianInOtherZone,
        }
    }

    pub fn label(self, field: Field) -> Field {
        let name = match self {
            Self::Gregorian => return field,
            Self::Julian => "julian",
            Self::JulianInOtherZone => "julian in other zone",
        };
        let mut metadata = field.metadata().clone();
        metadata.insert(LABEL.to_owned(), name.to_owned());
        field.with_metadata(metadata)
    }

    pub(super) fn dates(self, days: &ArrayRef) -> ArrayRef {
        if self == Self::Gregorian { days.clone() } else { map_values(days, |day: i32| rebased(day.into()) as i32) }
    }

    pub(super) fn timestamps(self, nanos: ArrayRef) -> Result<ArrayRef> {
        match self {
            // Narrow timestamps start in 1677.
            Self::Julian if !is_narrow(&nanos) => Ok(narrow(map_values(&nanos, |nanos: i128| {
                let (day, time) = split_nanos(nanos, NANOS_PER_DAY);
                timestamp_at(rebased(day), time)
            }))),
            Self::JulianInOtherZone => {
                let is_old = |nanos| (0_u8, nanos < timestamp_at(FIRST_DAY_OF_1900, 0));
                map_nanos(&nanos, is_old).map(|_| nanos.clone()).map_err(|_| {
                    Error::new(ErrorKind::Data, "a timestamp before 1900 is in Spark's legacy calendar").with_help(
                        "write the file again with Spark 3.1 or later, with `spark.sql.parquet.datetimeRebaseModeInWrite` \
                         and `spark.sql.parquet.int96RebaseModeInWrite` set to CORRECTED",
                    )
                })
            }
            _ => Ok(nanos),
        }
    }
}

/// A leap day that the Gregorian calendar lacks becomes 1 March, as in Spark.
fn rebased(day: i64) -> i64 {
    if day >= FIRST_GREGORIAN_DAY {
        return day;
    }
    // Years start on 1 March here, so that a leap day is the last of its year.
    let year = (4 * (day + JULIAN_DAYS_TO_1970) + 3).div_euclid(1461);
    day + 2 - year.div_euclid(100) + year.div_euclid(400)
}

#[cfg(test)]
mod tests {
    use chrono::NaiveDate;

    use super::*;

    #[test]
    fn every_julian_day_keeps_its_year_month_and_day() {
        let mut stored = FIRST_GREGORIAN_DAY;
        for (year, month) in (-500..=1582).flat_map(|year| (1..=12).map(move |month| (year, month))).rev().skip(2) {
            let days = match month {
                10 if year == 1582 => 4,
                2 => 28 + i64::from(year % 4 == 0),
                4 | 6 | 9 | 11 => 30,
                _ => 31,
            };
            stored -= days;
            let first = i64::from(NaiveDate::from_ymd_opt(year, month, 1).unwrap().to_epoch_days());
            assert!((0..days).all(|day| rebased(stored + day) == first + day), "{year}-{month}");
        }
        assert_eq!(rebased(FIRST_GREGORIAN_DAY), FIRST_GREGORIAN_DAY);
    }
}
