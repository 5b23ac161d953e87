//! The methods of date and time columns.

use chrono::NaiveDate;

use super::{Col, Nullable, Value};
use crate::kernels::calendar::DatePart;

#[diagnostic::on_unimplemented(message = "this method needs a column of dates or timestamps, not of `{Self}`")]
pub trait HasDate {}

impl HasDate for NaiveDate {}

macro_rules! date_parts {
    ($($(#[$doc:meta])* $method:ident: $part:ident,)*) => {$(
        $(#[$doc])*
        pub fn $method(self) -> Col<Nullable<T, i32>> {
            self.derive(&|date| Ok(date.date_part(stringify!($method), DatePart::$part)))
        }
    )*};
}

/// Dates.
impl<T: Value<Plain: HasDate>> Col<T> {
    date_parts! {
        /// The year.
        year: Year,
        /// The quarter, from 1 to 4.
        quarter: Quarter,
        /// The month, from 1 to 12.
        month: Month,
        /// The day of the month, from 1.
        day: Day,
        /// The day of the year, from 1.
        day_of_year: DayOfYear,
        /// The day of the week, from 1 for Monday to 7 for Sunday.
        weekday: Weekday,
        /// The week by ISO 8601, from 1 to 53. It starts on Monday and belongs to [`iso_year`](Self::iso_year).
        iso_week: IsoWeek,
        /// The year of this week's Thursday.
        iso_year: IsoYear,
    }
}
