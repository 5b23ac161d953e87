//! Joins by inequalities: their rows against nested loops, and how few pairs they look at.

use std::fmt::Debug;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use arrowset::prelude::*;
use arrowset::{Condition, ErrorKind};

use crate::as_of_joins::Event;
use crate::harness::{HINTS, Random, assert_fails, assert_rows};
use crate::recorded::recorded;

type Numbered<T> = DataSet<(T, i32)>;
type Count = Arc<AtomicUsize>;

/// The numbers of the rows of each kind of join, with -1 for a missing side.
fn every_kind<L: Record, R: Record, C: Condition>(
    (a, b): (&Numbered<L>, &Numbered<R>),
    on: impl Fn(Cols<L>, Cols<R>) -> C,
) -> DataSet<(String, i32, i32)> {
    let on = |l: Cols<(L, i32)>, r: Cols<(R, i32)>| on(l.0, r.0);
    (a.cross(b).filter_by(|(l, r)| on(l, r)).select(|(l, r)| (lit("inner"), l.1, r.1)))
        .union(&a.left_outer_join(b).on(on).select(|(l, r)| (lit("left"), l.1, r.1.unwrap_or(-1))))
        .union(&a.right_outer_join(b).on(on).select(|(l, r)| (lit("right"), l.1.unwrap_or(-1), r.1)))
        .union(&a.full_outer_join(b).on(on).select(|(l, r)| (lit("full"), l.1.unwrap_or(-1), r.1.unwrap_or(-1))))
        .union(&a.semi_join(b).on(on).select(|l| (lit("semi"), l.1, lit(-1))))
        .union(&a.anti_join(b).on(on).select(|l| (lit("anti"), l.1, lit(-1))))
}

fn by_nested_loops<L, R>(
    left: &[(L, i32)],
    right: &[(R, i32)],
    matches: impl Fn(&L, &R) -> bool,
) -> Vec<(String, i32, i32)> {
    let pairs = left.iter().flat_map(|l| right.iter().filter(|r| matches(&l.0, &r.0)).map(|r| (l.1, r.1)));
    let pairs = Vec::from_iter(pairs);
    let (semi, anti): (Vec<_>, Vec<_>) =
        left.iter().map(|l| (l.1, -1)).partition(|l| pairs.iter().any(|pair| pair.0 == l.0));
    let right_only = Vec::from_iter(right.iter().map(|r| (-1, r.1)).filter(|r| pairs.iter().all(|pair| pair.1 != r.1)));
    let kinds = [
        ("inner", pairs.clone()),
        ("left", [&pairs[..], &anti].concat()),
        ("right", [&pairs[..], &right_only].concat()),
        ("full", [&pairs[..], &anti, &right_only].concat()),
        ("semi", semi),
        ("anti", anti),
    ];
    kinds.into_iter().flat_map(|(kind, rows)| rows.into_iter().map(move |(l, r)| (kind.to_owned(), l, r))).collect()
}

#[track_caller]
fn assert_random<L: Record + Clone + Debug + Sync, R: Record + Clone + Debug + Sync, C: Condition>(
    (left, right): (impl Fn(&mut Random) -> L, impl Fn(&mut Random) -> R),
    on: impl Fn(Cols<L>, Cols<R>) -> C + Sync,
    matches: impl Fn(&L, &R) -> bool,
) {
    let mut random = Random::seeded(11);
    let (left, right) =
        (random.rows(13, |it, number| (left(it), number)), random.rows(11, |it, number| (right(it), number)));
    let query =
        |env: &Environment| every_kind((&env.from_elements(left.clone()), &env.from_elements(right.clone())), &on);
    assert!(query(&Environment::new()).explain().unwrap().matches("searching by").count() >= 6);
    assert_rows(query, by_nested_loops(&left, &right, matches));
}

#[test]
fn a_float_in_an_interval() {
    let sides = (Random::float, |it: &mut Random| (it.float(), it.float()));
    assert_random(sides, |x, (low, high)| x.ge(low) & x.lt(high), |x, (low, high)| x >= low && x < high);
}

#[test]
fn overlapping_intervals_of_a_hot_key() {
    let interval = |it: &mut Random| {
        let start = it.0.u8(..12);
        (it.maybe(|it| it.one_of(&[1, 1, 1, 1, 2])), it.maybe(|_| start), start + it.one_of(&[0, 1, 2, 100]))
    };
    let overlap = |a: &(Option<i32>, Option<u8>, u8), b: &(_, Option<u8>, u8)| {
        a.0.is_some() && a.0 == b.0 && a.1.is_some_and(|start| start < b.2) && b.1.is_some_and(|start| start < a.2)
    };
    assert_random((interval, interval), |a, b| a.0.eq(b.0) & a.1.lt(b.2) & b.1.lt(a.2), overlap);
}

#[test]
fn two_unrelated_inequalities_on_strings_and_wide_decimals() {
    let row = |it: &mut Random| (it.text(), it.decimal());
    assert_random((row, row), |a, b| a.0.gt(b.0) & a.1.ge(b.1), |a, b| a.0 > b.0 && a.1 >= b.1);
}

#[test]
fn one_inequality_between_an_integer_and_a_float() {
    const EDGE: i64 = 1 << 53;
    let sides = (|it: &mut Random| EDGE + it.0.i64(-2..4), |it: &mut Random| (EDGE + it.0.i64(-2..4)) as f64);
    assert_random(sides, |a, b| a.gt(b), |&a, &b| a > b as i64);
}

#[test]
fn a_distance_between_floats_is_rounded_as_written() {
    let tenths = |it: &mut Random| f64::from(it.0.u8(..8)) / 10.0;
    assert_random((tenths, tenths), |a, b| (a - b).abs().le(0.1), |a, b| (a - b).abs() <= 0.1);
}

#[test]
fn a_distance_between_dates() {
    let day = |it: &mut Random| NaiveDate::from_ymd_opt(2024, 3, it.0.u32(1..9)).unwrap();
    let (least, most) = (TimeDelta::hours(-30), TimeDelta::days(2));
    assert_random((day, day), |a, b| (a - b).gt(least) & (a - b).le(most), |&a, &b| a - b > least && a - b <= most);
}

#[test]
fn a_bound_fails_only_where_the_program_reaches_it() {
    // The guard reads both sides, so the bounds are computed for rows on which they overflow.
    let sides = (|it: &mut Random| it.0.u8(..8), |it: &mut Random| (it.one_of(&[0, 1, 3, 5, 255]), it.0.u8(..3)));
    assert_random(
        sides,
        |x, (t, d)| (t.ge(d) & t.lt(200) | x.gt(100)) & x.gt(t - d) & x.le(t + d),
        |&x, &(t, d)| t >= d && t < 200 && x > t - d && x <= t + d,
    );
    let underflows = |env: &Environment| {
        let (points, centres) = (env.from_elements([0_u8; 5]), env.from_elements([9_u8, 9, 9, 1, 9, 9]));
        points.left_outer_join(&centres).on(|x, t| x.gt(t - 2) & x.lt(t + 2))
    };
    assert_fails(underflows, ErrorKind::Arithmetic, &["overflow: 1 - 2"]);
    let day = |day| NaiveDate::from_ymd_opt(2024, 3, day).unwrap();
    let guarded = |env: &Environment| {
        let spans = env.from_elements([1, 2, i64::MAX, 3, 9].map(|days| (day(1), days)));
        let pairs = spans.left_outer_join(&env.from_elements([3, 4, 20, 21].map(day)));
        let pairs = pairs.on(|(start, days), day| (days.lt(5) | day.lt(start)) & day.le(start.add_days(days)));
        pairs.filter_by(|(_, day)| day.is_some()).select(|(span, day)| (span.1, day.day()))
    };
    assert_rows(guarded, [(2_i64, Some(3)), (3, Some(3)), (3, Some(4))]);
}

#[test]
fn a_band_of_time_as_duckdb() {
    let [trades, quotes] = ["joins/trades", "joins/quotes"].map(recorded::<Event>);
    let query = |env: &Environment| {
        let (join, d) = (
            env.from_elements(trades.clone()).full_outer_join(&env.from_elements(quotes.clone())),
            TimeDelta::minutes(3),
        );
        join.on(|t, q| t.symbol.eq(q.symbol) & t.time.between(q.time - d, q.time + d)).select(|(t, q)| (t.id, q.id))
    };
    assert_rows(query, recorded::<(Option<i32>, Option<i32>)>("joins/band"));
}

/// Large enough for a tree of several levels.
#[test]
fn a_few_wide_intervals_among_narrow_ones() {
    let mut random = Random::seeded(2);
    let points = random.rows(150, |it, number| (it.0.i64(0..50_000), number));
    let intervals = random.rows(3000, |it, number| {
        let start = it.0.i64(0..50_000);
        ((start, start + if number % 700 == 0 { 20_000 } else { it.0.i64(0..9) }), number)
    });
    let env = Environment::new();
    let sides = (&env.from_elements(points.clone()), &env.from_elements(intervals.clone()));
    let mut rows = every_kind(sides, |x, (low, high)| x.between(low, high)).collect().unwrap();
    let mut expected = by_nested_loops(&points, &intervals, |x, (low, high)| low <= x && x <= high);
    rows.sort();
    expected.sort();
    assert_eq!(rows, expected);
}

/// A condition that is always true, and the number of pairs that it has seen.
fn counter() -> (impl Fn(Col<i64>, Col<i64>) -> Col<bool>, Count) {
    let seen = Arc::new(AtomicUsize::new(0));
    let shared = seen.clone();
    (move |a, b| (a, b).apply_with(&shared, |_, seen| seen.fetch_add(1, Relaxed) < usize::MAX), seen)
}

#[test]
fn only_the_pairs_in_a_band_are_looked_at() {
    let env = Environment::new();
    let rows = env.generate_sequence(1, 20_000).select(|n| (n / 19_000, n));
    for hint in HINTS {
        let (counts, seen) = counter();
        let keyless = rows.join(&rows).hint(hint).on(|a, b| counts(a.1, b.1) & a.1.between(b.1 - 1, b.1 + 1));
        let keyed = rows.join(&rows).hint(hint).where_(|a| a.0).equal_to(|b| b.0).select(|(a, b)| (a.1, b.1));
        let keyed = keyed.filter_by(|(a, b)| counts(a, b) & (a - b).abs().lt(2));
        assert_eq!((keyless.count().unwrap(), keyed.count().unwrap()), (59_998, 59_996), "{hint:?}");
        assert_eq!(seen.load(Relaxed), 59_998 + 59_996, "{hint:?}");
    }
}

#[test]
fn a_semi_or_anti_join_stops_at_the_first_match() {
    let env = Environment::new();
    let rows = env.generate_sequence(1, 20_000).select(|n| (n / 19_000, n));
    for hint in HINTS.into_iter().filter(|&hint| hint != JoinHint::BroadcastHashFirst) {
        let (counts, seen) = counter();
        let semi = rows.semi_join(&rows).hint(hint).on(|a, b| a.0.eq(b.0) & counts(a.1, b.1) & a.1.ne(b.1));
        let anti = rows.anti_join(&rows).hint(hint).on(|a, b| counts(a.1, b.1) & a.1.lt(b.1));
        assert_eq!((semi.count().unwrap(), anti.collect().unwrap()), (20_000, vec![(1, 20_000)]), "{hint:?}");
        assert!(seen.load(Relaxed) <= 2 * 8 * 20_000, "{hint:?}: {seen:?}");
    }
}

#[test]
fn a_residual_condition_on_a_hot_key() {
    let mut random = Random::seeded(4);
    let [left, right] =
        [14, 30].map(|rows| random.rows(rows, |it, number| ((it.one_of(&[1, 1, 1, 2]), it.0.i32(0..40)), number)));
    let query = |env: &Environment| {
        let sides = (&env.from_elements(left.clone()), &env.from_elements(right.clone()));
        every_kind(sides, |a, b| a.0.eq(b.0) & ((a.1 + b.1) % 17).eq(0))
    };
    assert_rows(query, by_nested_loops(&left, &right, |a, b| a.0 == b.0 && (a.1 + b.1) % 17 == 0));
    let without_keys = |env: &Environment| {
        env.generate_sequence(1, 9).anti_join(&env.generate_sequence(1, 30)).on(|a, b| (a * b).eq(42))
    };
    assert_rows(without_keys, [1_i64, 4, 5, 8, 9]);
}

#[test]
fn explain_shows_the_search() {
    let env = Environment::new();
    let (many, few) = (env.generate_sequence(1, 5_000_000), env.from_elements([(1_i64, 5_i64)]));
    let shared = many.cross(&few).filter_by(|(x, (low, high))| x.between(low, high)).explain().unwrap();
    assert!(shared.contains("searching by value >= right._0 and value <= right._1"), "{shared}");
    assert!(shared.contains("one sorted table of the second input"), "{shared}");
    let large = many.semi_join(&many).on(|a, b| a.lt(b)).explain().unwrap();
    assert!(large.contains("sort-merge of the ranges that overlap"), "{large}");
}
