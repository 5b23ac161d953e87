//! Instants to and from numbers that count from 1970-01-01T00:00:00Z. The names are chrono's.

use chrono::{DateTime, Utc};

use super::numbers::Number;
use super::{Col, Nullable, Value};

macro_rules! units {
    ($($unit:literal, $digits:literal: $to:ident, $from:ident;)*) => {
        /// Instants as numbers. One that an `i64` cannot hold, as in nanoseconds after 2262, fails the job.
        impl<T: Value<Plain = DateTime<Utc>>> Col<T> {$(
            #[doc = concat!("The whole ", $unit, " since 1970, rounded down.")]
            pub fn $to(self) -> Col<Nullable<T, i64>> {
                self.derive(&|instant| Ok(instant.since_epoch::<{ 10_i64.pow($digits) }>(stringify!($to))))
            }
        )*}

        /// Numbers as instants. A fraction is kept to the nanosecond, and a number beyond every timestamp fails the job.
        impl<T: Value<Plain: Number>> Col<T> {$(
            #[doc = concat!("The instant so many ", $unit, " after the start of 1970.")]
            pub fn $from(self) -> Col<Nullable<T, DateTime<Utc>>> {
                self.derive(&|number| Ok(number.after_epoch(stringify!($from), $digits)))
            }
        )*}
    };
}

// A unit has 10 to this power of nanoseconds.
units! {
    "seconds", 9: timestamp, from_timestamp;
    "milliseconds", 6: timestamp_millis, from_timestamp_millis;
    "microseconds", 3: timestamp_micros, from_timestamp_micros;
    "nanoseconds", 0: timestamp_nanos, from_timestamp_nanos;
}
