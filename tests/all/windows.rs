//! Window functions.

use arrowset::ErrorKind;
use arrowset::prelude::*;

use crate::harness::{Random, assert_fails, assert_ordered, assert_rows};

type Row = (Option<i32>, Option<String>, Option<i32>, i32);

fn rows() -> Vec<Row> {
    Random::seeded(9).rows(200, |r, number| {
        (r.maybe(|r| r.0.i32(0..12)), r.maybe(Random::text), r.maybe(|r| r.0.i32(-9..9)), number)
    })
}

/// What `result` makes of each row's group, by descending text, and its place there.
fn per_row<R>(result: impl Fn(&[Row], usize) -> R) -> Vec<R> {
    let mut rows = rows();
    rows.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.cmp(&a.1)));
    let groups = rows.chunk_by(|a, b| a.0 == b.0);
    groups.flat_map(|group| (0..group.len()).map(|place| result(group, place))).collect()
}

fn groups(env: &Environment) -> arrowset::GroupedDataSet<Row, Col<Option<i32>>> {
    env.from_elements(rows()).group_by(|r| r.0).sort_group(|r| r.1.desc())
}

#[test]
fn places_and_ranks() {
    assert_rows(
        |env| groups(env).window(|r, w| (r.3, w.row_number(), w.rank(), w.dense_rank(), w.count())),
        per_row(|group, place| {
            let rank = group.iter().position(|r| r.1 == group[place].1).unwrap() + 1;
            let dense_rank = group[..=place].chunk_by(|a, b| a.1 == b.1).count();
            (group[place].3, place as i64 + 1, rank as i64, dense_rank as i64, group.len() as i64)
        }),
    );
}

#[test]
fn neighbours_are_optional_once() {
    assert_rows(
        |env| groups(env).window(|r, w| (r.3, w.lag(r.2, 1), w.lead((r.1, r.3), 2), w.first(r.3), w.last(r.1))),
        per_row(|group, place| {
            let lag = place.checked_sub(1).and_then(|before| group[before].2);
            let lead = group.get(place + 2).map(|r| (r.1.clone(), r.3));
            (group[place].3, lag, lead, group[0].3, group[group.len() - 1].1.clone())
        }),
    );
    assert_ordered(
        |env| env.from_elements([1, 2]).window(|n, w| (w.lag(n, 0), w.lead(n, usize::MAX))),
        [(Some(1), None::<i32>), (Some(2), None)],
    );
}

#[test]
fn sums_skip_none_and_unused_calls_are_dropped() {
    let sum = |rows: &[Row]| rows.iter().filter_map(|r| r.2.map(i64::from)).reduce(|a, b| a + b);
    let sums = |env: &Environment| {
        groups(env).window(|r, w| (r.3, w.lag(r.1, 1), w.running_sum(r.2), w.sum(r.2), w.max(w.running_sum(r.2))))
    };
    assert_rows(
        |env| sums(env).select(|s| (s.0, s.2, s.3, s.4)),
        per_row(|group, place| {
            let peak = (0..group.len()).filter_map(|last| sum(&group[..=last])).max();
            (group[place].3, sum(&group[..=place]), sum(group), peak)
        }),
    );
    assert!(!sums(&Environment::new()).select(|s| s.4).explain().unwrap().contains("lag("));
}

#[test]
fn a_later_filter_does_not_change_the_window() {
    assert_rows(
        |env| groups(env).window(|r, w| (r.3, w.row_number())).filter_by(|r| r.0.lt(50)),
        per_row(|group, place| (group[place].3, place as i64 + 1)).into_iter().filter(|r| r.0 < 50),
    );
}

#[test]
fn clicks_split_into_visits_in_one_expression() {
    let at = |minutes| DateTime::UNIX_EPOCH + TimeDelta::minutes(minutes);
    let clicks = [("a", 100), ("b", 5), ("a", 0), ("a", 30), ("a", 61), ("b", 36), ("a", 70)];
    assert_rows(
        |env| {
            let clicks = env.from_elements(clicks.map(|(user, minutes)| (user, at(minutes))));
            let visits = clicks.group_by(|c| c.0).sort_group(|c| c.1).window(|(user, at), w| {
                (user, w.running_sum(when((at - w.lag(at, 1)).le(TimeDelta::minutes(30)), 0).otherwise(1)))
            });
            visits.group_by(|visit| visit).select(|g| (g.key.0, g.key.1, g.count()))
        },
        [("a", 1_i64, 2_i64), ("a", 2, 3), ("b", 1, 1), ("b", 2, 1)],
    );
}

#[test]
fn a_whole_set_keeps_its_order() {
    let expected = (1..=300_i64).map(|n| (n, n * (n + 1) / 2, 150.5));
    assert_ordered(
        |env| env.generate_sequence(1, 300).window(|n, w| (w.row_number(), w.running_sum(n), w.mean(n))),
        expected,
    );
    let prices = |env: &Environment| env.from_elements([dec!(1.50), dec!(92233720368547758.07), dec!(1.50)]);
    assert_ordered(
        |env| prices(env).sort_by(|p| p).window(|p, w| (w.rank(), w.running_sum(p))),
        [(1_i64, dec!(1.50)), (1, dec!(3.00)), (3, dec!(92233720368547761.07))],
    );
    assert_rows(|env| prices(env).first(0).window(|_, w| w.count()), [0_i64; 0]);
    assert_fails(|env| prices(env).window(|_, w| w.rank()), ErrorKind::Plan, &["a rank needs an order"]);
}

#[test]
fn a_running_sum_does_not_wrap() {
    let sums = |env: &Environment| env.from_elements([i64::MAX, 1]).window(|n, w| w.running_sum(n));
    assert_fails(sums, ErrorKind::Arithmetic, &["overflow in `running_sum(value)`"]);
}
