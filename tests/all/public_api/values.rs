//! The methods of times, lists, maps and strings, with their types spelt out. It is only compiled.

#![expect(dead_code, reason = "nothing calls it")]
#![expect(clippy::type_complexity, reason = "only the types matter")]

use std::collections::{BTreeMap, HashMap};

use arrowset::prelude::*;
use arrowset::{OptionCols, RowCols, Zoned};

type Instant = DateTime<Utc>;

fn zones(at: Col<Instant>, local: Col<Option<NaiveDateTime>>, days: Col<Option<u8>>) {
    let z: Zoned<Instant> = at.in_zone("UTC").clone();
    let _: (Col<NaiveDateTime>, Col<TimeDelta>, Col<String>) = (z.naive_local(), z.offset(), z.format("%F"));
    let _: (Col<NaiveDate>, Col<NaiveTime>) = (z.date(), z.time());
    let _: [Col<i32>; 6] = [z.year(), z.quarter(), z.month(), z.day(), z.day_of_year(), z.weekday()];
    let _: [Col<i32>; 5] = [z.iso_week(), z.iso_year(), z.hour(), z.minute(), z.second()];
    let _: [Col<Instant>; 4] = [z.start_of_year(), z.start_of_quarter(), z.start_of_month(), z.start_of_week()];
    let _: [Col<Instant>; 4] = [z.start_of_day(), at.start_of_day(), z.truncate(TimeDelta::hours(1)), z.add_months(1)];
    let _: [Col<Option<Instant>>; 3] = [z.add_days(days), local.and_zone("UTC"), local.try_and_zone("UTC")];
}

fn epochs(at: Col<Instant>, n: Col<f64>) {
    let _: [Col<i64>; 4] = [at.timestamp(), at.timestamp_millis(), at.timestamp_micros(), at.timestamp_nanos()];
    let _: [Col<Instant>; 4] =
        [n.from_timestamp(), n.from_timestamp_millis(), n.from_timestamp_micros(), n.from_timestamp_nanos()];
}

fn series(env: &Environment) {
    let _: DataSet<NaiveDate> = env.generate_series(date!(2024 - 01 - 01), date!(2024 - 12 - 01), Months::new(1));
    let _: DataSet<NaiveTime> = env.generate_series(time!(09:00), time!(17:00:00.5), TimeDelta::hours(1));
    let _: (NaiveDateTime, Instant) = (datetime!(2024-01-01 00:00), datetime!(2024-01-01 00:00:00 UTC));
}

fn lists(list: Col<Vec<i32>>, pairs: Col<Option<[(u8, String); 2]>>, n: Col<Option<i64>>) {
    let _: [Col<bool>; 3] = [list.contains(1), list.any(|x| x.gt(n)), list.all(|x| x.gt(0))];
    let _: [Col<Option<i32>>; 5] = [list.first(), list.last(), list.get(n), list.min_item(), list.max_item()];
    let _: (Col<i64>, Col<Option<f64>>, Col<Option<bool>>) = (list.sum(), list.mean(), list.contains(n));
    let _: [Col<Vec<i32>>; 4] = [list.slice(1..=2), list.sort(), list.reverse(), list.unique()];
    let _: [Col<Vec<i32>>; 2] = [list.filter(|x| x.gt(0)), list.sort_by(|x| x.desc())];
    let _: (Col<Option<Vec<i32>>>, OptionCols<(u8, String)>) = (list.slice(n..), pairs.get(1));
    let _: Col<Option<String>> = pairs.map(|pair| pair.1).join(", ");
}

fn maps(map: Col<BTreeMap<String, Option<i32>>>, other: Col<Option<HashMap<i64, bool>>>) {
    let _: (Col<Option<i32>>, Col<bool>, Col<Vec<String>>) = (map.get("a"), map.contains_key("a"), map.keys());
    let _: (Col<Option<bool>>, Col<Option<Vec<bool>>>) = (other.get(1), other.values());
}

fn strings(text: Col<String>, n: Col<u8>) {
    let _: [Col<String>; 4] =
        [text.pad_start(3, '0'), text.pad_end(n, ' '), text.strip_prefix("a"), text.strip_suffix(text)];
    let _: [Col<String>; 6] = [
        text.substring(..),
        text.substring(n..n),
        text.substring(n..),
        text.substring(..n),
        text.substring(n..=n),
        text.substring(..=n),
    ];
    let _: Col<Option<String>> = text.substring(..text.find("a"));
}

fn numbers(count: Col<i64>, price: Col<Option<Decimal<2>>>, small: Col<f32>, row: RowCols) {
    let _: [Col<f64>; 3] = [count * 100.0, 1.0 / count, row.cast_field("a")];
    let _: [Col<Option<f64>>; 3] = [price - 0.5, 0.5 % price, row.try_cast_field::<f64>(0)];
    let _: [Col<f32>; 4] = [small * 2.0, 2.0 * small, small * 2.0_f32, small * 2.0_f64];
}
