//! Conversions between types: casts that give a null, and values to and from text.

use arrow::array::ArrayRef;

use super::{Fault, Method, TimeZone};
use crate::data::ColumnType;
use crate::error::{Error, ErrorKind, Result};
use crate::expr::Expr;
use crate::expr::numbers::cast_can_fail;
use crate::kernels::cast::cast_with;
use crate::kernels::elementwise::{Checked, OnFailure};
use crate::kernels::text::{self, TimeFormat};

impl Expr {
    pub fn try_cast(&self, ty: &ColumnType) -> Self {
        if self.ty() == ty || !cast_can_fail(self.ty(), ty) {
            return self.cast(ty);
        }
        let (from, to) = (self.ty().clone(), ty.clone());
        let kernel = move |args: &[&_]| cast_with(args[0], &from, &to, OnFailure::Null);
        Method::checked(&format!("try_cast::<{ty}>"), None, kernel).adding_nulls(true).on(&[self], ty.clone())
    }

    /// A value of any type as one of any other but a list: by `cast` where that applies, and otherwise by way of its text.
    pub fn convert(&self, ty: &ColumnType, on_failure: OnFailure) -> Result<Self> {
        use ColumnType::{Bool, Date, Time, Timestamp, UtcTimestamp};
        match (self.ty(), ty) {
            (from, to) if from == to => Ok(self.clone()),
            (from, to) if (from.is_number() || *from == Bool) && to.is_number() => Ok(match on_failure {
                OnFailure::Fail => self.cast(to),
                OnFailure::Null => self.try_cast(to),
            }),
            (Timestamp | UtcTimestamp, Date) => Ok(self.date()),
            (Timestamp | UtcTimestamp, Time) => Ok(self.time()),
            (Date, Timestamp) => Ok(self.and_time(&Self::zero(&Time))),
            (Date | Timestamp, UtcTimestamp) | (UtcTimestamp, Timestamp) => {
                Err(Error::plan(format!("`{self}` is a {}, and a cast to {ty} would need a zone", self.ty()))
                    .with_help("take it in its own type, and convert it with `and_zone` or `in_zone`"))
            }
            (_, ColumnType::String) => self.to_text(),
            _ => self.to_text()?.parse(ty, on_failure),
        }
    }

    pub fn parse(&self, ty: &ColumnType, on_failure: OnFailure) -> Result<Self> {
        if let ColumnType::List(_) = ty {
            return Err(Error::plan(format!("a string cannot be parsed as {ty}")).with_help("`split` makes a list"));
        }
        let help = if ty.is_number() {
            "`replace` turns a decimal comma into a point or drops a mark; `try_parse` gives `None` for what is no number"
        } else {
            "`try_parse` gives `None` for such text, and `parse_with` takes the format of a date or time"
        };
        let target = ty.clone();
        let kernel = move |args: &[&_]| text::parse(args[0], &target, on_failure);
        Ok(parser("parse", ty, on_failure, help, kernel).on(&[self], ty.clone()))
    }

    pub fn parse_with(&self, ty: &ColumnType, format: &str, on_failure: OnFailure) -> Result<Self> {
        let parsed = time_format(format, ty)?;
        if !parsed.can_parse() {
            return Err(Error::plan(format!("the format {format:?} lacks a part that a {ty} needs")).with_help(
                "a date needs year, month and day, a time needs hour and minute, and a `DateTime<Utc>` also needs `%z`",
            ));
        }
        let help = "`try_parse_with` gives `None` for such text";
        let method = parser("parse_with", ty, on_failure, help, move |args| parsed.parse(args[0], on_failure));
        Ok(method.with_constants(format_args!("{format:?}")).on(&[self], ty.clone()))
    }

    pub fn to_text(&self) -> Result<Self> {
        match self.ty().clone() {
            ColumnType::String => Ok(self.clone()),
            ty @ ColumnType::List(_) => Err(Error::plan(format!("`{self}` is a {ty}, which has no `to_string`"))
                .with_help("`map` its items to strings, and `join` those")),
            ty => Ok(Method::new("to_string", move |args| text::print(args[0], &ty)).on(&[self], ColumnType::String)),
        }
    }

    pub fn format(&self, format: &str, zone: Option<&TimeZone>) -> Result<Self> {
        if !format.contains('%') {
            return Err(Error::plan(format!("the format {format:?} shows no part of the time"))
                .with_help("write chrono's specifiers, as in \"%Y-%m-%d %H:%M:%S\""));
        }
        let (ty, mut parsed) = (self.ty(), time_format(format, self.ty())?);
        parsed.zone = zone.map(|zone| zone.rules.clone());
        if !parsed.can_print() {
            return Err(Error::plan(format!("the format {format:?} shows a part that a {ty} does not have"))
                .with_help("only times and timestamps have hours, and only a `DateTime<Utc>` has a zone"));
        }
        let problem = format!("expected a value in the range of {ty}, found");
        let fault = Fault { kind: ErrorKind::Data, problem, help: "filter out such rows first" };
        let method = Method::checked("format", Some(fault), move |args| parsed.print(args[0]));
        let method = method.with_constants(format_args!("{format:?}"));
        Ok(zone.into_iter().fold(method, Method::in_zone).on(&[self], ColumnType::String))
    }
}

fn parser(
    name: &str,
    ty: &ColumnType,
    on_failure: OnFailure,
    help: &'static str,
    kernel: impl Fn(&[&ArrayRef]) -> Checked + Send + Sync + 'static,
) -> Method {
    match on_failure {
        OnFailure::Null => Method::checked(&format!("try_{name}::<{ty}>"), None, kernel).adding_nulls(true),
        OnFailure::Fail => {
            let fault = Fault { kind: ErrorKind::Data, problem: format!("expected {ty}, found"), help };
            Method::checked(&format!("{name}::<{ty}>"), Some(fault), kernel)
        }
    }
}

fn time_format(format: &str, ty: &ColumnType) -> Result<TimeFormat> {
    TimeFormat::new(format, ty).ok_or_else(|| {
        Error::plan(format!("the format {format:?} has a `%` that starts no specifier"))
            .with_help("`chrono::format::strftime` lists the specifiers; write `%%` for a percent sign")
    })
}
