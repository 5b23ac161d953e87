//! Functions of dates, times, timestamps and durations.

use super::{Fault, Method};
use crate::data::ColumnType::{self, Date, Decimal, Duration, Float64, Int32, Int64, Time, Timestamp, UtcTimestamp};
use crate::data::time::{MAX_DURATION, MAX_TIMESTAMP, NANOS_PER_DAY};
use crate::error::{Error, Result};
use crate::expr::{ArithmeticOp, Expr, Scalar};
use crate::kernels::calendar::{self, DatePart, Period};
use crate::kernels::cast::cast;
use crate::kernels::clock;

impl Expr {
    pub fn date_part(&self, name: &str, part: DatePart) -> Self {
        Method::new(name, move |args| calendar::date_part(part, args[0])).on(&[self], Int32)
    }

    pub fn start_of(&self, name: &str, period: Period) -> Self {
        Method::new(name, move |args| calendar::start_of(period, args[0])).on(&[self], self.ty().clone())
    }

    pub fn add_days(&self, days: &Self) -> Self {
        Method::checked("add_days", Some(Fault::overflow(self.ty())), |args| calendar::add_days(args[0], args[1]))
            .on(&[self, &days.cast(&Int64)], self.ty().clone())
    }

    pub fn add_months(&self, months: &Self) -> Self {
        Method::checked("add_months", Some(Fault::overflow(self.ty())), |args| calendar::add_months(args[0], args[1]))
            .on(&[self, &months.cast(&Int64)], self.ty().clone())
    }

    pub fn clock_part<const UNIT: i64, const CYCLE: i64>(&self, name: &str) -> Self {
        Method::new(name, |args| clock::clock_part::<UNIT, CYCLE>(args[0])).on(&[self], Int32)
    }

    pub fn whole_units<const UNIT: i64>(&self, name: &str) -> Self {
        let fault = (MAX_DURATION / i128::from(UNIT) > i64::MAX.into()).then(|| Fault::overflow(&Int64));
        Method::checked(name, fault, |args| clock::whole_units::<UNIT>(args[0])).on(&[self], Int64)
    }

    pub fn since_epoch<const UNIT: i64>(&self, name: &str) -> Self {
        let fault = (MAX_TIMESTAMP / i128::from(UNIT) >= i64::MAX.into()).then(|| Fault::overflow(&Int64));
        Method::checked(name, fault, |args| clock::units_since_epoch::<UNIT>(args[0])).on(&[self], Int64)
    }

    /// Of a number of units that have 10 to the power of `digits` nanoseconds.
    pub fn after_epoch(&self, name: &str, digits: u8) -> Self {
        let help = "check the unit of the numbers, or filter out such rows first";
        let (fault, ty) = (Fault { help, ..Fault::overflow(&UtcTimestamp) }, self.ty().clone());
        Method::checked(name, Some(fault), move |args| clock::as_timestamps(cast(args[0], &ty, &Decimal(digits))?))
            .on(&[self], UtcTimestamp)
    }

    /// A duration as an `f64`.
    pub fn seconds(&self, name: &str) -> Self {
        Method::checked(name, None, |args| cast(args[0], &Decimal(9), &Float64)).on(&[self], Float64)
    }

    pub fn truncate(&self, nanos: i128) -> Result<Self> {
        let step = Self::literal(Scalar::Exact(nanos), &Duration);
        if nanos <= 0 {
            return Err(Error::plan(format!("`truncate` needs a step of at least a nanosecond, not {step}")));
        }
        let method = Method::new("truncate", move |args| clock::truncate(args[0], nanos));
        Ok(method.with_constants(format_args!("{step}")).on(&[self], self.ty().clone()))
    }

    pub fn date(&self) -> Self {
        Method::new("date", |args| clock::dates_of(args[0])).on(&[self], Date)
    }

    pub fn time(&self) -> Self {
        Method::new("time", |args| clock::times_of(args[0])).on(&[self], Time)
    }

    pub fn and_time(&self, time: &Self) -> Self {
        Method::checked("and_time", Some(Fault::overflow(&Timestamp)), |args| clock::timestamps_of(args[0], args[1]))
            .on(&[self, time], Timestamp)
    }

    /// The same nanoseconds as another kind of timestamp.
    pub fn relabel(&self, name: &str, ty: ColumnType) -> Self {
        Method::new(name, |args| args[0].clone()).on(&[self], ty)
    }

    /// A sum or a difference with a date in it. As in chrono, only the whole days of a duration move a date.
    pub(in crate::expr) fn date_arithmetic(op: ArithmeticOp, left: &Self, right: &Self) -> Self {
        let midnight = |date: &Self| date.and_time(&Self::literal(Scalar::Exact(0), &Time));
        let days = |duration: &Self| duration.whole_units::<NANOS_PER_DAY>("num_days");
        match (left.ty(), op, right.ty()) {
            (Date, _, Date) => Self::arithmetic(op, midnight(left), midnight(right)),
            (Date, ArithmeticOp::Add, _) => left.add_days(&days(right)),
            (Date, ..) => left.add_days(&days(right).negated()),
            _ => right.add_days(&days(left)),
        }
    }
}
