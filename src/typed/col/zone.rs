//! Instants as the clocks and calendars of a time zone show them.

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, Utc};

use super::time::Count;
use super::value::EitherNullable;
use super::{Col, Nullable, Value};
use crate::error::Result;
use crate::expr::TimeZone;
use crate::kernels::zone::Choice;
use crate::typed::opaque_debug;

/// A column of instants in a time zone, from [`Col::in_zone`].
///
/// Its fields are those of the local time. What moves or truncates it gives instants again.
///
/// ```
/// # use arrowset::prelude::*;
/// // The clocks go forward in the following night.
/// let times = Environment::new().from_elements([datetime!(2024-03-30 11:00 UTC)]);
/// let local = times.select(|at| {
///     let berlin = at.in_zone("Europe/Berlin");
///     (berlin.hour(), berlin.add_days(1))
/// });
/// assert_eq!(local.collect()?, [(12, datetime!(2024-03-31 10:00 UTC))]);
/// # Ok::<(), arrowset::Error>(())
/// ```
#[must_use = "take a field, or `naive_local`, to get a column"]
pub struct Zoned<T> {
    instant: Col<T>,
    zone: Result<TimeZone>,
}

impl<T: Value<Plain = DateTime<Utc>>> Col<T> {
    /// These instants in a zone, given by a name such as `"Europe/Berlin"` or an offset such as `"+05:30"`.
    ///
    /// The rules are those that the system has. If it has no such zone, the job fails before it starts.
    pub fn in_zone(self, zone: &str) -> Zoned<T> {
        Zoned { instant: self, zone: TimeZone::named(zone) }
    }
}

impl<T: Value<Plain = NaiveDateTime>> Col<T> {
    /// The instant at which the clocks of a [zone](Self::in_zone) show this date and time.
    ///
    /// A time that they show twice is the second. One that they skip moves on by the length of the gap, as 02:30 to 03:30.
    pub fn and_zone(self, zone: &str) -> Col<Nullable<T, DateTime<Utc>>> {
        self.derive(&|local| Ok(local.and_zone(&TimeZone::named(zone)?)))
    }

    /// As [`and_zone`](Self::and_zone), and a time that is repeated or skipped gives `None`.
    pub fn try_and_zone(self, zone: &str) -> Col<Option<DateTime<Utc>>> {
        self.derive(&|local| Ok(local.try_and_zone(&TimeZone::named(zone)?)))
    }
}

macro_rules! local_fields {
    ($($method:ident: $Field:ty,)*) => {$(
        #[doc = concat!("The local [`", stringify!($method), "`](Col::", stringify!($method), ").")]
        pub fn $method(&self) -> Col<Nullable<T, $Field>> {
            Col::new(self.local().$method().handle)
        }
    )*};
}

macro_rules! starts {
    ($($method:ident: $period:literal,)*) => {$(
        #[doc = concat!("The first instant of the local ", $period, ", even if midnight is repeated or skipped.")]
        pub fn $method(&self) -> Col<T> {
            self.instant_of(self.local().$method(), Choice::FirstStart)
        }
    )*};
}

impl<T: Value<Plain = DateTime<Utc>>> Zoned<T> {
    /// The local date and time.
    pub fn naive_local(&self) -> Col<Nullable<T, NaiveDateTime>> {
        Col::new(self.local().handle)
    }

    /// How far the local time is ahead of UTC.
    pub fn offset(&self) -> Col<Nullable<T, TimeDelta>> {
        Col::new((self.local() - Col::<DateTime<Utc>>::new(self.instant.handle).naive_utc()).handle)
    }

    local_fields! {
        date: NaiveDate,
        time: NaiveTime,
        year: i32,
        quarter: i32,
        month: i32,
        day: i32,
        day_of_year: i32,
        weekday: i32,
        iso_week: i32,
        iso_year: i32,
        hour: i32,
        minute: i32,
        second: i32,
    }

    /// The local time in a [`format`](Col::format) of chrono's. `%z` and `%Z` show the offset.
    pub fn format(&self, format: &str) -> Col<Nullable<T, String>> {
        self.instant.derive(&|instant| instant.format(format, Some(&self.zone.clone()?)))
    }

    starts! {
        start_of_year: "year",
        start_of_quarter: "quarter",
        start_of_month: "month",
        start_of_week: "week",
        start_of_day: "day",
    }

    /// The instant at which the local time was last a multiple of `step`, so the two passes of a repeated hour stay apart.
    ///
    /// If the clocks skipped that time, it is the end of the gap. Whole days begin as in [`start_of_day`](Self::start_of_day).
    pub fn truncate(&self, step: TimeDelta) -> Col<T> {
        let choice = if step < TimeDelta::days(1) { Choice::LatestStart } else { Choice::FirstStart };
        self.instant_of(self.local().truncate(step), choice)
    }

    /// The same local time so many days later, however long they are.
    ///
    /// A time that is repeated keeps the offset that it had. One that is skipped moves on by the length of the gap.
    pub fn add_days<N: Count>(&self, days: N) -> Col<EitherNullable<T, N::Value, DateTime<Utc>>> {
        self.instant_of(self.local().add_days(days), Choice::SameOffset)
    }

    /// The same local time so many months later. A day that the month lacks becomes its last.
    ///
    /// A time that is repeated or skipped is read as by [`and_zone`](Col::and_zone), but adding 0 changes nothing.
    pub fn add_months<N: Count>(&self, months: N) -> Col<EitherNullable<T, N::Value, DateTime<Utc>>> {
        self.instant_of(self.local().add_months(months), Choice::Second)
    }

    /// Its type leaves out whether it is optional, which the public methods put back.
    fn local(&self) -> Col<NaiveDateTime> {
        self.instant.derive(&|instant| Ok(instant.local_time(&self.zone.clone()?)))
    }

    fn instant_of<L, U>(&self, local: Col<L>, choice: Choice) -> Col<U> {
        local
            .combine(self.instant.term(), &|local, origin| Ok(local.and_zone_from(&self.zone.clone()?, origin, choice)))
    }
}

impl<T> Clone for Zoned<T> {
    fn clone(&self) -> Self {
        Self { instant: self.instant, zone: self.zone.clone() }
    }
}

opaque_debug!([T] Zoned<T>);
