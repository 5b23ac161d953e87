//! Functions of timestamps in a time zone.

use std::sync::Arc;

use arrow::array::ArrayRef;
use jiff::fmt::temporal::DateTimeParser;

use super::Method;
use crate::data::ColumnType::{Timestamp, UtcTimestamp};
use crate::error::{Error, Result};
use crate::expr::Expr;
use crate::kernels::hash::hash_of;
use crate::kernels::zone::{Choice, Zone};

/// A zone with the name that the program gave.
#[derive(Clone)]
pub struct TimeZone {
    name: Arc<str>,
    pub(super) rules: Arc<Zone>,
    /// Of its rules, in which the machines of a cluster may differ.
    digest: u64,
}

impl TimeZone {
    pub fn named(name: &str) -> Result<Self> {
        // The parser would also take `UTC+2` as POSIX does, for two hours behind UTC.
        let rules = match name.starts_with(['+', '-']) {
            true => DateTimeParser::new().parse_time_zone(name),
            false => jiff::tz::TimeZone::get(name),
        };
        let rules = rules.ok().filter(|rules| !rules.is_unknown()).ok_or_else(|| {
            Error::plan(format!("{name:?} is not a known time zone")).with_help(
                match jiff::tz::db().is_definitively_empty() {
                    true => "this machine has no time zone rules: install `tzdata`, or set `TZDIR` to their directory",
                    false => "use a name such as \"Europe/Berlin\" or \"UTC\", or an offset such as \"+05:30\"",
                },
            )
        })?;
        let zone = Zone::new(&rules);
        let digest = hash_of(&zone);
        Ok(Self { name: name.into(), rules: zone.into(), digest })
    }

    fn method(&self, name: &str, kernel: impl Fn(&Zone, &[&ArrayRef]) -> ArrayRef + Send + Sync + 'static) -> Method {
        let rules = self.rules.clone();
        Method::new(name, move |args| kernel(&rules, args)).in_zone(self)
    }
}

impl Method {
    /// Adds the zone to its constants.
    pub(super) fn in_zone(self, zone: &TimeZone) -> Self {
        let comma = if self.constants.is_empty() { "" } else { ", " };
        Self { constants: format!("{}{comma}{:?}", self.constants, zone.name), digest: zone.digest, ..self }
    }
}

impl Expr {
    pub fn local_time(&self, zone: &TimeZone) -> Self {
        zone.method("in_zone", |zone, args| zone.local_times(args[0])).on(&[self], Timestamp)
    }

    pub fn and_zone(&self, zone: &TimeZone) -> Self {
        zone.method("and_zone", |zone, args| zone.instants(args[0])).on(&[self], UtcTimestamp)
    }

    pub fn try_and_zone(&self, zone: &TimeZone) -> Self {
        let method = zone.method("try_and_zone", |zone, args| zone.unambiguous_instants(args[0]));
        method.adding_nulls(true).on(&[self], UtcTimestamp)
    }

    /// The instant of a local time that was computed from the instant `origin`.
    pub fn and_zone_from(&self, zone: &TimeZone, origin: &Self, choice: Choice) -> Self {
        let name = match choice {
            Choice::SameOffset => "and_zone_of",
            Choice::Second => "and_zone_from",
            Choice::FirstStart => "first_start_before",
            Choice::LatestStart => "latest_start_before",
        };
        zone.method(name, move |zone, args| zone.instants_from(args[0], args[1], choice))
            .on(&[self, origin], UtcTimestamp)
    }
}
