//! The methods of date and time columns, and the table of their arithmetic.

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, Utc};

use super::numbers::{Integer, Signed};
use super::operand::{Combines, Comparand, Minus, Over, Plus, Reversed, Times};
use super::plain_number::{Beside, Kept};
use super::term::Term;
use super::value::{EitherNullable, Plain};
use super::{Col, Nullable, Value};
use crate::data::time::{NANOS_PER_DAY as DAY, NANOS_PER_SECOND as SECOND, duration_to_nanos};
use crate::data::{ColumnType, Decimal};
use crate::kernels::calendar::{DatePart, Period};

const MINUTE: i64 = 60 * SECOND;
const HOUR: i64 = 60 * MINUTE;

macro_rules! classes {
    ($($Class:ident, $message:literal: $($T:ty),*;)*) => {$(
        #[diagnostic::on_unimplemented(message = $message)]
        pub trait $Class {}

        $(impl $Class for $T {})*
    )*};
}

classes! {
    HasDate, "this method needs dates or timestamps, not `{Self}`": NaiveDate, NaiveDateTime, DateTime<Utc>;
    HasTime, "this method needs times or timestamps, not `{Self}`": NaiveTime, NaiveDateTime, DateTime<Utc>;
    HasNanoseconds, "this method needs times, timestamps or durations, not `{Self}`": NaiveTime, NaiveDateTime, DateTime<Utc>, TimeDelta;
    Timestamp, "this method needs timestamps, not `{Self}`": NaiveDateTime, DateTime<Utc>;
    Formatted, "a format needs dates, times or timestamps, not `{Self}`": NaiveDate, NaiveTime, NaiveDateTime, DateTime<Utc>;
}

macro_rules! cells {
    ($($A:ty, $Op:ident, $B:ty => $Output:ty;)*) => {$(
        impl Combines<$B, $Op> for $A {
            type Output = $Output;
            type Scale = Decimal<0>;
        }
    )*};
}

macro_rules! table {
    (points: $($Point:ty),*; factors: $($Factor:ty),*) => {
        cells! {
            $(
                $Point, Minus, $Point => TimeDelta;
                $Point, Plus, TimeDelta => $Point;
                $Point, Minus, TimeDelta => $Point;
                TimeDelta, Plus, $Point => $Point;
            )*
            $(
                TimeDelta, Times, $Factor => TimeDelta;
                $Factor, Times, TimeDelta => TimeDelta;
                TimeDelta, Over, $Factor => TimeDelta;
            )*
            NaiveTime, Minus, NaiveTime => TimeDelta;
            TimeDelta, Plus, TimeDelta => TimeDelta;
            TimeDelta, Minus, TimeDelta => TimeDelta;
        }
    };
}

table!(points: NaiveDate, NaiveDateTime, DateTime<Utc>; factors: i8, i16, i32, i64, isize, u8, u16, u32, u64, usize);

impl<T: Integer> Beside<TimeDelta, Times> for T {
    type Result = Kept;
}

impl<T: Integer> Beside<TimeDelta, Reversed<Times>> for T {
    type Result = Kept;
}

impl<T: Integer> Beside<TimeDelta, Over> for T {
    type Result = Kept;
}

impl Signed for TimeDelta {}

/// A number of days, months or characters.
#[diagnostic::on_unimplemented(message = "expected an integer or a column of integers, found `{Self}`")]
pub trait Count {
    type Value: Value;

    fn into_term(self) -> Term;
}

impl<T: Value<Plain: Integer>> Count for Col<T> {
    type Value = T;

    fn into_term(self) -> Term {
        self.term()
    }
}

#[diagnostic::do_not_recommend]
impl<T: Integer + Plain> Count for T {
    type Value = i64;

    fn into_term(self) -> Term {
        Term::literal(self)
    }
}

/// Methods without arguments, each of which passes its own name on.
macro_rules! methods {
    ($Result:ty, |$value:ident, $name:ident| $($(#[$doc:meta])* $method:ident: $expr:expr,)*) => {$(
        $(#[$doc])*
        pub fn $method(self) -> Col<$Result> {
            let $name = stringify!($method);
            self.derive(&|$value| Ok($expr))
        }
    )*};
}

/// Dates and timestamps. A `DateTime<Utc>` has the date that it has in UTC.
impl<T: Value<Plain: HasDate>> Col<T> {
    methods! { Nullable<T, i32>, |date, name|
        /// The year.
        year: date.date_part(name, DatePart::Year),
        /// The quarter, from 1 to 4.
        quarter: date.date_part(name, DatePart::Quarter),
        /// The month, from 1 to 12.
        month: date.date_part(name, DatePart::Month),
        /// The day of the month, from 1.
        day: date.date_part(name, DatePart::Day),
        /// The day of the year, from 1.
        day_of_year: date.date_part(name, DatePart::DayOfYear),
        /// The day of the week, from 1 for Monday to 7 for Sunday.
        weekday: date.date_part(name, DatePart::Weekday),
        /// The week by ISO 8601, from 1 to 53. It starts on Monday and belongs to [`iso_year`](Self::iso_year).
        iso_week: date.date_part(name, DatePart::IsoWeek),
        /// The year of this week's Thursday.
        iso_year: date.date_part(name, DatePart::IsoYear),
    }

    methods! { T, |date, name|
        /// The first day of the year, at midnight.
        start_of_year: date.start_of(name, Period::Year),
        /// The first day of the quarter, at midnight.
        start_of_quarter: date.start_of(name, Period::Quarter),
        /// The first day of the month, at midnight.
        start_of_month: date.start_of(name, Period::Month),
        /// The Monday of the week, at midnight.
        start_of_week: date.start_of(name, Period::Week),
    }

    /// So many days later, or earlier if the number is negative.
    pub fn add_days<N: Count>(self, days: N) -> Col<EitherNullable<T, N::Value, T::Plain>> {
        self.combine(days.into_term(), &|date, days| Ok(date.add_days(days)))
    }

    /// So many months later, or earlier if the number is negative. A day that the month lacks becomes its last.
    pub fn add_months<N: Count>(self, months: N) -> Col<EitherNullable<T, N::Value, T::Plain>> {
        self.combine(months.into_term(), &|date, months| Ok(date.add_months(months)))
    }
}

/// Times and timestamps.
impl<T: Value<Plain: HasTime>> Col<T> {
    methods! { Nullable<T, i32>, |time, name|
        /// The hour, from 0 to 23.
        hour: time.clock_part::<HOUR, DAY>(name),
        /// The minute, from 0 to 59.
        minute: time.clock_part::<MINUTE, HOUR>(name),
        /// The second, from 0 to 59.
        second: time.clock_part::<SECOND, MINUTE>(name),
        /// The microseconds since the whole second.
        microsecond: time.clock_part::<1000, SECOND>(name),
        /// The nanoseconds since the whole second.
        nanosecond: time.clock_part::<1, SECOND>(name),
    }
}

/// Times, timestamps and durations.
impl<T: Value<Plain: HasNanoseconds>> Col<T> {
    /// Rounds down to a multiple of `step`, counted from 1970 or from midnight: `at.truncate(TimeDelta::hours(1))`.
    pub fn truncate(self, step: TimeDelta) -> Self {
        self.derive(&|time| time.truncate(duration_to_nanos(step)))
    }
}

/// Timestamps.
impl<T: Value<Plain: Timestamp>> Col<T> {
    /// The date.
    pub fn date(self) -> Col<Nullable<T, NaiveDate>> {
        self.derive(&|timestamp| Ok(timestamp.date()))
    }

    /// Midnight of the same day.
    pub fn start_of_day(self) -> Self {
        self.derive(&|timestamp| timestamp.truncate(DAY.into()))
    }

    /// The time of day.
    pub fn time(self) -> Col<Nullable<T, NaiveTime>> {
        self.derive(&|timestamp| Ok(timestamp.time()))
    }
}

/// Dates, times and timestamps.
impl<T: Value<Plain: Formatted>> Col<T> {
    /// The text in a format of [`chrono::format::strftime`], such as `"%d.%m.%Y"`.
    pub fn format(self, format: &str) -> Col<Nullable<T, String>> {
        self.derive(&|time| time.format(format, None))
    }
}

impl<T: Value<Plain = NaiveDate>> Col<T> {
    /// The timestamp of this date at a time of day. `NaiveTime::MIN` is midnight.
    pub fn and_time<R: Comparand<NaiveTime>>(self, time: R) -> Col<EitherNullable<T, R::Output, NaiveDateTime>> {
        self.combine(time.into_term(), &|date, time| Ok(date.and_time(time)))
    }
}

impl<T: Value<Plain = NaiveDateTime>> Col<T> {
    methods! { Nullable<T, DateTime<Utc>>, |timestamp, name|
        /// The instant at which UTC has this date and time.
        and_utc: timestamp.relabel(name, ColumnType::UtcTimestamp),
    }
}

impl<T: Value<Plain = DateTime<Utc>>> Col<T> {
    methods! { Nullable<T, NaiveDateTime>, |instant, name|
        /// The date and time in UTC.
        naive_utc: instant.relabel(name, ColumnType::Timestamp),
    }
}

/// Durations.
impl<T: Value<Plain = TimeDelta>> Col<T> {
    methods! { Nullable<T, i64>, |duration, name|
        /// The whole days, rounded toward zero as all these are.
        num_days: duration.whole_units::<DAY>(name),
        /// The whole hours.
        num_hours: duration.whole_units::<HOUR>(name),
        /// The whole minutes.
        num_minutes: duration.whole_units::<MINUTE>(name),
        /// The whole seconds.
        num_seconds: duration.whole_units::<SECOND>(name),
        /// The whole milliseconds.
        num_milliseconds: duration.whole_units::<1_000_000>(name),
        /// The whole microseconds.
        num_microseconds: duration.whole_units::<1000>(name),
        /// The nanoseconds, which overflow past 292 years.
        num_nanoseconds: duration.whole_units::<1>(name),
    }

    /// The seconds, with their fraction.
    pub fn as_seconds_f64(self) -> Col<Nullable<T, f64>> {
        self.derive(&|duration| Ok(duration.seconds("as_seconds_f64")))
    }
}
