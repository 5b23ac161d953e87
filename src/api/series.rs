//! Dates or times at a step, computed from a sequence of numbers.

use chrono::{DateTime, Datelike, Months, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, Utc};

use super::{DataSet, Environment};
use crate::data::time::{NANOS_PER_DAY, duration_to_nanos};
use crate::error::{Error, Result};
use crate::typed::{Col, Value, lit};

impl Environment {
    /// The dates, times or timestamps from `first` up to and including `last`, at a step of a `TimeDelta` or of `Months`.
    ///
    /// They are made as they are needed, on all threads. A negative `TimeDelta` counts down. Months are counted from
    /// `first`, so a day that one month lacks comes back in the next.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// let ends = Environment::new().generate_series(date!(2024-01-31), date!(2024-04-15), Months::new(1));
    /// assert_eq!(ends.collect()?, [date!(2024-01-31), date!(2024-02-29), date!(2024-03-31)]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn generate_series<T: Value + Copy, S: Step<T>>(&self, first: T, last: T, step: S) -> DataSet<T> {
        match step.steps(first, last) {
            Ok(steps) => self.generate_sequence(0, steps).select(|steps| step.after(first, steps)),
            Err(error) => DataSet::new(self, Err(error)),
        }
    }
}

#[diagnostic::on_unimplemented(
    message = "a series of `{T}` cannot have a step of `{Self}`",
    note = "dates and timestamps take a `TimeDelta` or `Months`, and times a `TimeDelta`; numbers have `generate_sequence`"
)]
pub trait Step<T>: Copy {
    /// How many fit between the two. It is negative if `first` is beyond `last`.
    fn steps(self, first: T, last: T) -> Result<i64>;

    fn after(self, first: T, steps: Col<i64>) -> Col<T>;
}

impl Step<NaiveDate> for TimeDelta {
    fn steps(self, first: NaiveDate, last: NaiveDate) -> Result<i64> {
        if duration_to_nanos(self) % i128::from(NANOS_PER_DAY) != 0 {
            return Err(Error::plan(format!("a series of `NaiveDate` needs a step of whole days, not {self}"))
                .with_help("for hours, give it timestamps such as `datetime!(2024-03-04 00:00)`"));
        }
        steps_within(last - first, self)
    }

    fn after(self, first: NaiveDate, steps: Col<i64>) -> Col<NaiveDate> {
        lit(first).add_days(steps * self.num_days())
    }
}

impl Step<NaiveTime> for TimeDelta {
    fn steps(self, first: NaiveTime, last: NaiveTime) -> Result<i64> {
        steps_within(last - first, self)
    }

    fn after(self, first: NaiveTime, steps: Col<i64>) -> Col<NaiveTime> {
        (NaiveDate::default().and_time(first) + steps * self).time()
    }
}

macro_rules! timestamps {
    ($($T:ty),*) => {$(
        impl Step<$T> for TimeDelta {
            fn steps(self, first: $T, last: $T) -> Result<i64> {
                steps_within(last - first, self)
            }

            fn after(self, first: $T, steps: Col<i64>) -> Col<$T> {
                first + steps * self
            }
        }
    )*};
}

timestamps!(NaiveDateTime, DateTime<Utc>);

macro_rules! months {
    ($($T:ty),*) => {$(
        impl Step<$T> for Months {
            fn steps(self, first: $T, last: $T) -> Result<i64> {
                let month = |time: $T| 12 * i64::from(time.year()) + i64::from(time.month());
                let months = month(last) - month(first);
                let in_last_month = u32::try_from(months).ok().and_then(|months| first.checked_add_months(Self::new(months)));
                let whole_months = months - i64::from(in_last_month.is_some_and(|time| time > last));
                whole_months.checked_div_euclid(self.as_u32().into()).ok_or_else(no_step)
            }

            fn after(self, first: $T, steps: Col<i64>) -> Col<$T> {
                lit(first).add_months(steps * self.as_u32())
            }
        }
    )*};
}

months!(NaiveDate, NaiveDateTime, DateTime<Utc>);

fn steps_within(span: TimeDelta, step: TimeDelta) -> Result<i64> {
    let (span, step) = (duration_to_nanos(span), duration_to_nanos(step));
    let steps = (span * step.signum()).checked_div_euclid(step.abs()).ok_or_else(no_step)?;
    i64::try_from(steps.max(-1))
        .map_err(|_| Error::plan(format!("a series would have {steps} steps")).with_help("use a longer step"))
}

fn no_step() -> Error {
    Error::plan("a series needs a step that is not zero").with_help("give one such as `TimeDelta::days(1)`")
}
