//! Window frames, fills and relative ranks.

use std::ops::Bound;

use arrowset::prelude::*;
use arrowset::{ErrorKind, GroupedDataSet};

use crate::harness::{Random, assert_fails, assert_ordered};
use crate::recorded::{assert_recorded, recorded};

#[derive(Record)]
struct Reading {
    id: i32,
    sensor: Option<i32>,
    tick: Option<i32>,
    day: Option<NaiveDate>,
    level: Option<i32>,
    label: Option<String>,
    weight: f64,
}

fn readings(env: &Environment) -> DataSet<Reading> {
    env.from_elements(recorded::<Reading>("frames/readings"))
}

fn sensors(env: &Environment) -> GroupedDataSet<Reading, Col<Option<i32>>> {
    readings(env).group_by(|r| r.sensor)
}

#[test]
fn frames_of_rows() {
    assert_recorded("frames/rolling", |env| {
        sensors(env).sort_group(|r| r.tick).window(|r, w| {
            let f = w.rows(-3..=1);
            let (mean, variance) = (f.mean(r.level).round_to(6), f.variance(r.weight).round_to(6));
            let held = (f.quantile(r.weight, 0.25), f.count_distinct(r.label), f.first(r.label), f.last(r.id));
            (r.id, f.count(), f.sum(r.level), f.min(r.level), f.max(r.label), mean, variance, held)
        })
    });
}

#[test]
fn frames_that_may_be_empty() {
    assert_recorded("frames/ahead", |env| {
        sensors(env).sort_group(|r| r.tick).window(|r, w| {
            let f = w.rows(2..8);
            let others = f.summarize(r, |g| (g.collect(|r| r.id), g.covariance(|r| (r.id, r.weight)).round_to(6)));
            (
                r.id,
                f.count(),
                f.sum(r.id),
                f.min(r.id),
                f.median(r.level),
                f.count_distinct(r.level),
                f.first(r.id),
                others,
            )
        })
    });
}

#[test]
fn frames_of_values() {
    assert_recorded("frames/days", |env| {
        sensors(env).sort_group(|r| r.day).window(|r, w| {
            let f = w.range((Bound::Excluded(-TimeDelta::days(4)), Bound::Included(TimeDelta::hours(5))));
            (r.id, f.count(), f.sum(r.level), f.max(r.weight), f.median(r.weight))
        })
    });
    assert_recorded("frames/descending", |env| {
        readings(env).sort_by(|r| r.tick.desc().nulls_first()).window(|r, w| {
            let (near, later) = (w.range(-2..=1), w.range(20..));
            (r.id, near.count(), near.sum(r.level), later.count(), later.min(r.weight))
        })
    });
    assert_recorded("frames/floats", |env| {
        sensors(env)
            .sort_group(|r| r.weight.desc())
            .window(|r, w| (r.id, w.range(-0.75..=0.25).count(), w.range(-0.75..0.5).sum(r.id)))
    });
    assert_recorded("frames/peers", |env| {
        sensors(env)
            .sort_group(|r| (r.label, r.tick))
            .window(|r, w| (r.id, w.range(..=0).count(), w.range(..=0).sum(r.level)))
    });
}

#[test]
fn running_aggregates_and_fills() {
    assert_recorded("frames/running", |env| {
        sensors(env).sort_group(|r| r.tick).window(|r, w| {
            let running = (
                w.running_count(r.level),
                w.running_min(r.level),
                w.running_max(r.weight),
                w.running_mean(r.level).round_to(6),
            );
            (r.id, running, w.fill_forward(r.level), w.fill_backward(r.label), w.rows(..=0).median(r.weight))
        })
    });
}

#[test]
fn relative_ranks() {
    assert_recorded("frames/ranks", |env| {
        sensors(env)
            .sort_group(|r| r.tick)
            .window(|r, w| (r.id, w.percent_rank(), w.cume_dist(), w.ntile(4), w.ntile(40)))
    });
}

#[test]
fn random_frames_agree_with_a_plain_loop() {
    let mut random = Random::seeded(4);
    for _ in 0..6 {
        let len = random.0.usize(1..70);
        let values = random.rows(len, |r, _| r.maybe(|r| r.0.i64(0..5)));
        let start = random.0.i64(-40..20);
        let end = start + random.0.i64(0..50);
        let expected = (0..len as i64).map(|row| {
            let [from, to] = [row + start, row + end + 1].map(|at| at.clamp(0, len as i64) as usize);
            let own = Vec::from_iter(values[from..to].iter().flatten().copied());
            let times = |value: &i64| own.iter().filter(|other| *other == value).count();
            let mode = own.iter().copied().min_by_key(|value| (std::cmp::Reverse(times(value)), *value));
            let bits = own.iter().fold(0_u8, |bits, value| bits | 1 << value);
            (own.iter().copied().reduce(|a, b| a + b), mode, bits, i64::from(bits.count_ones()), own.last().copied())
        });
        assert_ordered(
            |env| {
                env.from_elements(values.clone()).window(|value, w| {
                    w.rows(start..=end).summarize(value, |g| {
                        let add = |bits: &mut u8, value: Option<i64>| *bits |= value.map_or(0, |value| 1 << value);
                        let bits = g.aggregate(|v| v, 0, add, |bits, other| *bits |= other);
                        (
                            g.sum(|v| v),
                            g.mode(|v| v),
                            bits,
                            g.approx_count_distinct(|v| v),
                            g.filter(|v| v.is_some()).last(|v| v),
                        )
                    })
                })
            },
            expected,
        );
    }
}

#[test]
fn random_frames_of_sums_and_extremes_agree_with_a_plain_loop() {
    let mut random = Random::seeded(5);
    for round in 0..8 {
        let (len, start) = (random.0.usize(1..70), random.0.i64(-12..6));
        let end = start + random.0.i64(0..14);
        // Some sums need more than two floats.
        let (shifts, large) = if round % 2 == 0 { (8, 9) } else { (112, i64::MAX / 16) };
        let rows = random.rows(len, |r, _| {
            r.maybe(|r| (r.0.i8(..), f64::from(r.0.i8(..)) * 2_f64.powi(r.0.i32(0..shifts)), r.0.i64(-large..large)))
        });
        let expected = (0..len as i64).map(|row| {
            let [from, to] = [row + start, row + end + 1].map(|at| at.clamp(0, len as i64) as usize);
            let own = || rows[from..to].iter().flatten();
            (
                own().map(|row| i64::from(row.0)).reduce(|a, b| a + b),
                own().map(|row| row.1 as i128).reduce(|a, b| a + b).map(|sum| sum as f64),
                own().map(|row| row.2).reduce(|a, b| a + b),
                own().map(|row| row.0).min(),
                own().map(|row| row.1).reduce(f64::max),
            )
        });
        let apart = |row: &Option<(i8, f64, i64)>| (row.map(|row| row.0), row.map(|row| row.1), row.map(|row| row.2));
        assert_ordered(
            |env| {
                env.from_elements(rows.iter().map(apart)).window(|(small, float, large), w| {
                    let frame = w.rows(start..=end);
                    (frame.sum(small), frame.sum(float), frame.sum(large), frame.min(small), frame.max(float))
                })
            },
            expected,
        );
    }
}

#[test]
fn a_large_value_leaves_no_trace_in_later_frames() {
    let sums =
        |env: &Environment| env.from_elements([1e300, f64::NAN, 1.0, 2.0, 4.0]).window(|x, w| w.rows(-1..=0).sum(x));
    assert_ordered(sums, [1e300, f64::NAN, f64::NAN, 3.0, 6.0]);
}

#[test]
fn offsets_reach_past_the_ends_of_a_type() {
    let counts = |env: &Environment| {
        let keys = env.from_elements([0, 1, u64::MAX]).sort_by(|n| n);
        keys.window(|_, w| {
            (w.range(-5..=5).count(), w.rows(i64::MIN..=i64::MAX).count(), w.rows(i64::MAX - 1..).count())
        })
    };
    assert_ordered(counts, [(2_i64, 3_i64, 0_i64), (2, 3, 0), (1, 3, 0)]);
    let floats = [f64::NEG_INFINITY, -0.0, 0.0, f64::INFINITY, f64::NAN, f64::NAN];
    assert_ordered(
        |env| env.from_elements(floats).sort_by(|x| x).window(|_, w| w.range(-1..=1).count()),
        [1_i64, 2, 2, 1, 2, 2],
    );
}

#[test]
fn a_grouping_after_a_window_sees_each_large_group_whole() {
    let totals = |env: &Environment| {
        let numbered =
            env.generate_sequence(0, 199).select(|n| n / 150).group_by(|n| n).window(|n, w| (n, w.row_number()));
        numbered.group_by(|r| r.0).select(|g| (g.key, g.max(|r| r.1))).sort_by(|r| r.0)
    };
    assert_ordered(totals, [(0_i64, 150_i64), (1, 50)]);
}

#[test]
fn a_large_group_stays_in_one_partition() {
    let sizes = |env: &Environment| {
        let numbered = env.generate_sequence(1, 200).group_by(|_| lit(1)).window(|_, w| w.row_number());
        numbered.count_elements_per_partition().select(|(_, rows)| rows).filter_by(|rows| rows.gt(0))
    };
    assert_ordered(sizes, [200_i64]);
}

#[test]
fn wrong_frames_are_refused() {
    let six = 6;
    assert_fails(
        |env| readings(env).window(|_, w| w.rows(six..=0).count()),
        ErrorKind::Plan,
        &["`rows(6..=0)`", "negative"],
    );
    assert_fails(
        |env| readings(env).window(|_, w| w.range(-1..=0).count()),
        ErrorKind::Plan,
        &["`range` needs an order"],
    );
    let by_day = |env: &Environment| sensors(env).sort_group(|r| r.day);
    assert_fails(|env| by_day(env).window(|_, w| w.range(-1..=0).count()), ErrorKind::Plan, &["`day`", "`TimeDelta`"]);
    let by_two = |env: &Environment| by_day(env).sort_group(|r| r.id).window(|_, w| w.range(-1..=0).count());
    assert_fails(by_two, ErrorKind::Plan, &["needs one sort key"]);
    assert_fails(|env| readings(env).window(|_, w| w.ntile(0)), ErrorKind::Plan, &["at least one part"]);
}
