//! Dates and times to and from text in a `strftime` format.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef};
use chrono::format::{Item, Parsed, StrftimeItems};
use chrono::{FixedOffset, NaiveDate};

use super::convert::parse_each;
use super::rewrite::build_texts;
use crate::data::time::{is_misparsed, time_from_nanos, time_to_nanos, timestamp_from_nanos, timestamp_to_nanos};
use crate::data::{ColumnType, values};
use crate::kernels::cast::to_wide_integers;
use crate::kernels::decimal_width::narrow;
use crate::kernels::elementwise::{Checked, FailedRow, OnFailure};
use crate::kernels::zone::Zone;

/// A format for dates, times or timestamps.
pub struct TimeFormat {
    items: Vec<Item<'static>>,
    ty: ColumnType,
    /// In which instants are printed, if not in UTC.
    pub zone: Option<Arc<Zone>>,
}

impl TimeFormat {
    /// `None` if the format is malformed.
    pub fn new(format: &str, ty: &ColumnType) -> Option<Self> {
        Some(Self { items: StrftimeItems::new(format).parse_to_owned().ok()?, ty: ty.clone(), zone: None })
    }

    /// Whether the type has all that the format shows.
    pub fn can_print(&self) -> bool {
        self.write(0, &self.ty, &mut String::new()).is_some()
    }

    /// Whether the format shows all that the type needs. A specifier that only parses gets the benefit of the doubt.
    pub fn can_parse(&self) -> bool {
        let mut sample = String::new();
        self.write(0, &ColumnType::UtcTimestamp, &mut sample).is_none() || self.read(&sample).is_some()
    }

    pub fn print(&self, array: &ArrayRef) -> Checked {
        let (integers, mut failed) = (to_wide_integers(array), None);
        let integers = values::<i128>(&integers);
        let texts = build_texts(array.len(), array.nulls().cloned(), |row, out| {
            if self.write(integers[row], &self.ty, out).is_none() {
                failed.get_or_insert(FailedRow(row));
            }
        });
        failed.map_or(Ok(texts), Err)
    }

    pub fn parse(&self, texts: &ArrayRef, on_failure: OnFailure) -> Checked {
        match self.ty {
            ColumnType::Date => parse_each(texts, on_failure, |text| Some(self.read(text)? as i32)),
            _ => parse_each(texts, on_failure, |text| self.read(text)).map(narrow),
        }
    }

    fn write(&self, value: i128, ty: &ColumnType, out: &mut String) -> Option<()> {
        let items = self.items.iter();
        let text = match ty {
            ColumnType::Date => NaiveDate::from_epoch_days(value as i32)?.format_with_items(items),
            ColumnType::Time => time_from_nanos(value as i64)?.format_with_items(items),
            ColumnType::Timestamp => timestamp_from_nanos(value)?.format_with_items(items),
            _ if let Some(zone) = &self.zone => {
                let offset = FixedOffset::east_opt(zone.offset_at(value) as i32)?;
                timestamp_from_nanos(value)?.and_utc().with_timezone(&offset).format_with_items(items)
            }
            _ => timestamp_from_nanos(value)?.and_utc().format_with_items(items),
        };
        text.write_to(out).ok()
    }

    fn read(&self, text: &str) -> Option<i128> {
        let mut parsed = Parsed::new();
        chrono::format::parse(&mut parsed, text, self.items.iter()).ok().filter(|()| !is_misparsed(&parsed, text))?;
        Some(match self.ty {
            ColumnType::Date => parsed.to_naive_date().ok()?.to_epoch_days().into(),
            ColumnType::Time => time_to_nanos(parsed.to_naive_time().ok()?).into(),
            ColumnType::Timestamp => timestamp_to_nanos(parsed.to_naive_datetime_with_offset(0).ok()?),
            _ => timestamp_to_nanos(parsed.to_datetime().ok()?.naive_utc()),
        })
    }
}
