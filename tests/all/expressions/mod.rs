//! The expressions of column closures.

mod conditions;
mod items;
mod lists;
mod numbers;
mod options;
mod text;
mod time;
mod zones;

use std::fmt::Debug;

use arrowset::ErrorKind;
use arrowset::prelude::*;

use crate::harness::{assert_fails, assert_ordered};

/// Selecting `columns` from `rows` yields `expected`.
#[track_caller]
fn check<V, C, E>(
    rows: impl IntoIterator<Item = V> + Clone + Sync,
    columns: impl Fn(Cols<V::Record>) -> C + Sync,
    expected: impl IntoIterator<Item = E>,
) where
    V: IntoRecord,
    C: Columns<Record: Debug>,
    E: IntoRecord<Record = C::Record> + Debug,
{
    assert_ordered(|env| env.from_elements(rows.clone()).select(&columns), expected);
}

/// Selecting `columns` from `rows` fails with an error of this kind, whose message has all these parts.
#[track_caller]
fn check_fails<V: IntoRecord, C: Columns<Record: Debug>>(
    rows: impl IntoIterator<Item = V> + Clone + Sync,
    columns: impl Fn(Cols<V::Record>) -> C + Sync,
    kind: ErrorKind,
    parts: &[&str],
) {
    assert_fails(|env| env.from_elements(rows.clone()).select(&columns), kind, parts);
}

fn date(text: &str) -> NaiveDate {
    text.parse().unwrap()
}
