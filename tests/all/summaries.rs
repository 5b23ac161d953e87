//! Summaries, subgroups, and the aggregates beyond sums and extremes.

use std::collections::{BTreeMap, BTreeSet};

use arrowset::ErrorKind;
use arrowset::prelude::*;

use crate::harness::{Random, assert_fails, assert_rows, float_key};

type Row = (i32, Option<String>, Option<f64>, Decimal<2>, i32);

fn rows() -> Vec<Row> {
    Random::seeded(4).rows(300, |r, number| {
        (r.0.i32(0..30).min(r.0.i32(0..30)), r.maybe(Random::text), r.maybe(Random::float), r.decimal(), number)
    })
}

/// What `result` makes of each group of [`rows`], beside its key.
fn per_group<R>(result: impl Fn(Vec<Row>) -> R) -> Vec<(i32, R)> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    rows().into_iter().for_each(|row| groups.entry(row.0).or_default().push(row));
    groups.into_iter().map(|(key, rows)| (key, result(rows))).collect()
}

fn different<T: Ord>(values: impl Iterator<Item = T>) -> i64 {
    BTreeSet::from_iter(values).len() as i64
}

#[test]
fn a_summary_is_one_row_with_or_without_input() {
    let summary = |above: i32| {
        move |env: &Environment| {
            env.from_elements([4, 6, 6]).filter_by(|n| n.gt(above)).summarize(|all| {
                let numbers =
                    (all.count(), all.count_distinct(|n| n), all.sum(|n| n), all.min(|n| n), all.median(|n| n));
                let product = all.aggregate(|n| n, 1, |product, n| *product *= n, |product, other| *product *= other);
                let tests = (all.any(|n| n.eq(4)), all.all(|n| n.eq(4)));
                (numbers, tests, product, all.collect(|n| n), all.last(|n| (n, n + 1)))
            })
        }
    };
    assert_rows(
        summary(0),
        [((3_i64, 2_i64, 16_i64, Some(4), Some(6.0)), (true, false), 144, vec![4, 6, 6], Some((6, 7)))],
    );
    assert_rows(
        summary(9),
        [((0_i64, 0_i64, 0_i64, None::<i32>, None::<f64>), (false, true), 1, vec![0; 0], None::<(i32, i32)>)],
    );
    assert_rows(|env| summary(9)(env).select(|_| lit(1)), [1]);
    assert_rows(|env| summary(0)(env).filter_by(|s| s.0.0.eq(0)).select(|s| s.0.0), [0_i64; 0]);
}

#[test]
fn a_filter_guards_its_aggregates_and_later_filters() {
    let rows = [(1, Some(0)), (1, Some(2)), (1, Some(6)), (1, None), (2, Some(0))];
    assert_rows(
        |env| {
            env.from_elements(rows).group_by(|r| r.0).select(|g| {
                let quotient = |r: Cols<(i32, Option<i32>)>| 6 / r.1.unwrap_or(0);
                let safe = g.filter(|r| r.1.ne(0));
                let large = safe.filter(|r| quotient(r).gt(1));
                (g.key, g.count(), safe.sum(quotient), large.count(), large.first(quotient), safe.collect(quotient))
            })
        },
        [(1, 4_i64, 4_i64, 1_i64, Some(3), vec![3, 1]), (2, 1, 0, 0, None, vec![])],
    );
}

#[test]
fn distinct_counts_alone_and_among_other_aggregates() {
    let groups = |env: &Environment| env.from_elements(rows()).group_by(|r| r.0);
    let texts = |rows: &[Row]| different(rows.iter().filter_map(|r| r.1.clone()));
    assert_rows(
        |env| groups(env).select(|g| (g.key, (g.count(), g.count_distinct(|r| r.1), g.sum(|r| r.4), g.max(|r| r.4)))),
        per_group(|rows| {
            (rows.len() as i64, texts(&rows), rows.iter().map(|r| i64::from(r.4)).sum::<i64>(), rows[rows.len() - 1].4)
        }),
    );
    assert_rows(
        |env| {
            groups(env).select(|g| {
                (g.key, (g.count_distinct(|r| r.1), g.count_distinct(|r| r.2), g.count_distinct(|r| (r.1, r.3))))
            })
        },
        per_group(|rows| {
            let floats = different(rows.iter().filter_map(|r| r.2.map(float_key)));
            (texts(&rows), floats, different(rows.iter().map(|r| (&r.1, r.3))))
        }),
    );
}

#[test]
fn first_last_and_collect_follow_the_sort_and_then_the_input() {
    for is_sorted in [false, true] {
        assert_rows(
            |env| {
                let groups = env.from_elements(rows()).group_by(|r| r.0);
                let groups = if is_sorted { groups.sort_group(|r| r.1.desc()) } else { groups };
                let ends = groups.select(|g| (g.key, (g.first(|r| r), g.last(|r| (r.1, r.4)))));
                let lists = groups.select(|g| (g.key, g.collect(|r| (r.1, r.3))));
                ends.join(&lists).where_(|e| e.0).equal_to(|l| l.0).select(|(e, l)| (e.0, (e.1, l.1)))
            },
            per_group(|mut rows| {
                rows.sort_by_key(|r| is_sorted.then(|| std::cmp::Reverse(r.1.clone())));
                let last = rows[rows.len() - 1].clone();
                ((rows[0].clone(), (last.1, last.4)), Vec::from_iter(rows.into_iter().map(|r| (r.1, r.3))))
            }),
        );
    }
}

#[test]
fn arg_min_and_arg_max_skip_none_and_break_ties_by_the_value() {
    assert_rows(
        |env| {
            env.from_elements(rows()).group_by(|r| r.0).select(|g| {
                (g.key, (g.arg_min(|r| r.4, |r| r.1), g.arg_max(|r| r.4, |r| r.2), g.arg_min(|r| r.4, |r| r.3)))
            })
        },
        per_group(|rows| {
            let by_text = rows.iter().filter(|r| r.1.is_some()).min_by_key(|r| &r.1);
            let by_float = rows.iter().rev().filter(|r| r.2.is_some()).max_by_key(|r| r.2.map(float_key));
            (by_text.map(|r| r.4), by_float.map(|r| r.4), rows.iter().min_by_key(|r| r.3).unwrap().4)
        }),
    );
}

#[test]
fn quantiles_interpolate_and_variance_is_of_a_sample() {
    let values = |env: &Environment| env.from_elements([Some(40), None, Some(10), Some(30), Some(20), Some(50)]);
    let at = |fraction| move |env: &Environment| values(env).summarize(|all| all.quantile(|n| n, fraction));
    for (fraction, expected) in [(0.0, 10.0), (0.25, 20.0), (0.6875, 37.5), (1.0, 50.0)] {
        assert_rows(at(fraction), [Some(expected)]);
    }
    assert_fails(at(95.0), ErrorKind::Plan, &["from 0 to 1, not 95"]);
    assert_rows(|env| values(env).summarize(|all| all.variance(|n| n).round_to(9)), [Some(250.0)]);
}

#[test]
fn a_custom_state_crosses_exchanges_and_its_panic_is_an_error() {
    type Tally = BTreeMap<Option<String>, i64>;
    assert_rows(
        |env| {
            env.from_elements(rows()).group_by(|r| r.0).select(|g| {
                let add = |tally: &mut Tally, text: Option<&str>| *tally.entry(text.map(From::from)).or_default() += 1;
                let merge = |tally: &mut Tally, other: Tally| {
                    other.into_iter().for_each(|(text, count)| *tally.entry(text).or_default() += count);
                };
                (g.key, g.filter(|r| r.4.lt(100)).aggregate(|r| r.1, Tally::new(), add, merge))
            })
        },
        per_group(|rows| {
            let mut tally = Tally::new();
            rows.into_iter().filter(|r| r.4 < 100).for_each(|r| *tally.entry(r.1).or_default() += 1);
            tally
        }),
    );
    assert_fails(
        |env| env.from_elements([1]).summarize(|all| all.aggregate(|n| n, 0, |_, _| panic!("no sum"), |_, _| ())),
        ErrorKind::Closure,
        &["`aggregate`", "no sum"],
    );
}
