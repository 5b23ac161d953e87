//! The types of single values, beyond numbers and strings.

use arrowset::prelude::*;

use crate::harness::{assert_ordered, assert_rows};

fn at(text: &str) -> NaiveDateTime {
    text.parse().unwrap()
}

#[test]
fn times_compare_group_and_sort() {
    let stamps = ["2024-02-29T12:00:00.000001", "1500-06-01T00:00:00", "9999-12-31T23:59:59", "1500-06-01T00:00:00"];
    let rows = stamps.map(at).map(|t| (t, t.and_utc(), t.time(), t - at("2000-01-01T00:00:00"), 'é'));
    assert_ordered(|env| env.from_elements(rows).sort_by(|r| r.3), [1, 3, 0, 2].map(|row| rows[row]));
    assert_ordered(|env| env.from_elements(rows).filter_by(|r| r.1.gt(rows[0].1) & r.4.eq('é')), [rows[2]]);
    assert_rows(
        |env| env.from_elements(rows).group_by(|r| r.2).select(|g| (g.max(|r| r.0), g.count())),
        [(rows[0].0, 1_i64), (rows[1].0, 2), (rows[2].0, 1)],
    );
}
