//! Dates and times that are not spelt as we write them: strings as in CSV, and numbers that count from 1970.

use chrono::TimeDelta;

use super::JsonReadOptions;
use crate::data::ColumnType;
use crate::data::time::{NANOS_PER_DAY, duration_from_nanos, duration_to_nanos, timestamp_from_nanos};
use crate::data::unscaled::power_of_ten;
use crate::error::Result;
use crate::io::csv::{Convention, Notation};
use crate::io::text::values;

pub struct Times {
    notation: Notation,
    epoch_unit: Option<TimeDelta>,
}

impl Times {
    pub fn new(options: &JsonReadOptions) -> Result<Self> {
        Ok(Self { notation: Notation::of_dates(&options.date_formats)?, epoch_unit: options.epoch_unit })
    }

    /// Whether what looks like ISO 8601 is that, since no format can claim it.
    pub fn are_standard(&self) -> bool {
        !self.notation.has_date_formats()
    }

    /// As days since 1970.
    pub fn date(&self, text: &[u8], is_string: bool) -> Option<i32> {
        if is_string {
            return self.notation.date(text, &Convention::default);
        }
        let (nanos, day) = (self.time(text, false, &ColumnType::Timestamp)?, i128::from(NANOS_PER_DAY));
        (nanos % day == 0).then_some((nanos / day) as i32)
    }

    /// A time of day, a timestamp or a duration, in nanoseconds.
    pub fn time(&self, text: &[u8], is_string: bool, ty: &ColumnType) -> Option<i128> {
        const SCALE: u8 = 9;
        if is_string {
            return self.notation.time(text, ty, &Convention::default);
        }
        let (scaled, one) =
            (values::exact(text, SCALE)?.checked_mul(duration_to_nanos(self.epoch_unit?))?, power_of_ten(SCALE));
        (scaled % one == 0).then_some(scaled / one).filter(|&nanos| match ty {
            ColumnType::Time => false,
            ColumnType::Duration => duration_from_nanos(nanos).is_some(),
            _ => timestamp_from_nanos(nanos).is_some(),
        })
    }
}
