//! As-of joins, against a search of every pair and against DuckDB.

use std::fmt::Debug;

use arrowset::prelude::*;
use arrowset::{AsOfJoinBuilder, ErrorKind};

use crate::harness::{Random, assert_fails, assert_rows};
use crate::recorded::recorded;

/// A key, a value and a number.
type Item<V> = (Option<i8>, Option<V>, i32);

#[derive(Clone, Copy, PartialEq)]
enum Look {
    Backward,
    Forward,
    Nearest,
}

const RULES: [(Look, bool); 6] = [
    (Look::Backward, false),
    (Look::Backward, true),
    (Look::Forward, false),
    (Look::Forward, true),
    (Look::Nearest, false),
    (Look::Nearest, true),
];

fn with_rule<L: Record, R: Record, O>(
    join: AsOfJoinBuilder<L, R, O>,
    (look, is_strict): (Look, bool),
) -> AsOfJoinBuilder<L, R, O> {
    let join = if is_strict { join.strict() } else { join };
    match look {
        Look::Backward => join,
        Look::Forward => join.forward(),
        Look::Nearest => join.nearest(),
    }
}

/// `gap` is the second value less the first.
fn nearest<V: Copy>(
    (own, others): (&Item<V>, &[Item<V>]),
    ((look, is_strict), has_keys, tolerance): ((Look, bool), bool, f64),
    gap: impl Fn(V, V) -> f64,
) -> Option<i32> {
    let of_key = others.iter().filter(|other| !has_keys || own.0.is_some() && own.0 == other.0);
    let gaps = of_key.filter_map(|other| Some((gap(own.1?, other.1?), other.2)));
    let is_allowed =
        |gap: f64| if gap == 0.0 { !is_strict } else { look != if gap < 0.0 { Look::Forward } else { Look::Backward } };
    let rank =
        |&(gap, number): &(f64, i32)| (gap.abs(), gap < 0.0, if look == Look::Forward { number } else { -number });
    let allowed = gaps.filter(|&(gap, _)| gap.abs() <= tolerance && is_allowed(gap));
    allowed.min_by(|a, b| rank(a).partial_cmp(&rank(b)).unwrap()).map(|(_, number)| number)
}

macro_rules! assert_every_rule {
    ($rows:expr, $value:expr, $gap:expr, $within:expr, $tolerance:expr) => {{
        let mut random = Random::seeded(3);
        let item = |random: &mut Random, number| {
            (random.maybe(|it| it.one_of(&[1_i8, 1, 1, 2, 3])), random.maybe($value), number)
        };
        let [left, right] = $rows.map(|rows| random.rows(rows, item));
        let cases = || {
            RULES
                .into_iter()
                .enumerate()
                .map(|(case, rule)| (case as i32, rule, case % 3 != 0, case % 4 == 1 || case == 4))
        };
        let query = |env: &Environment| {
            let (a, b) = (env.from_elements(left.clone()), env.from_elements(right.clone()));
            let results = cases().map(|(case, rule, has_keys, is_limited)| {
                let join = with_rule(a.left_outer_join(&b).as_of(|a| a.1, |b| b.1), rule);
                let join = if is_limited { join.within($within) } else { join };
                let pairs = if has_keys { join.where_(|a| a.0).equal_to(|b| b.0) } else { join.without_keys() };
                pairs.select(|(a, b)| (lit(case), a.2, b.2))
            });
            results.reduce(|all, next| all.union(&next)).unwrap()
        };
        let expected = cases().flat_map(|(case, rule, has_keys, is_limited)| {
            let (how, right) = ((rule, has_keys, if is_limited { $tolerance } else { f64::INFINITY }), &right);
            left.iter().map(move |own| (case, own.2, nearest((own, right), how, $gap)))
        });
        assert_rows(query, expected);
    }};
}

#[test]
fn integers_with_many_ties() {
    assert_every_rule!([16, 30], |it| it.0.u8(..6) * 2, |a, b| f64::from(b) - f64::from(a), 2, 2.0);
}

#[test]
fn floats_without_nan() {
    assert_every_rule!([12, 12], |it| it.float() as f32, |a, b| if a == b { 0.0 } else { f64::from(b - a) }, 2.5, 2.5);
}

#[test]
fn timestamps_of_both_widths() {
    let at =
        |it: &mut Random| NaiveDate::from_ymd_opt(it.one_of(&[1000, 2024, 2024, 9000]), 3, it.0.u32(1..6)).unwrap();
    let gap = |a: NaiveDateTime, b: NaiveDateTime| (b - a).num_days() as f64;
    assert_every_rule!([12, 12], |it| at(it).and_time(NaiveTime::MIN), gap, TimeDelta::hours(36), 1.5);
}

/// Large enough for every loop of the search, and for buckets of real sizes.
#[test]
fn many_rows_under_every_hint() {
    let mut random = Random::seeded(5);
    let item = |it: &mut Random, number| {
        (it.maybe(|it| it.one_of(&[0_i8, 1, 1, 1, 2])), it.maybe(|it| it.0.i32(..) >> 21), number)
    };
    let [left, right] = [200, 30_000].map(|rows| random.rows(rows, item));
    let env = Environment::builder().parallelism(2).build();
    let (a, b) = (env.from_elements(left.clone()), env.from_elements(right.clone()));
    for rule in [RULES[0], RULES[3], RULES[5]] {
        let gap = |a, b| f64::from(b - a);
        let expected = Vec::from_iter(left.iter().map(|own| nearest((own, &right), (rule, true, f64::INFINITY), gap)));
        for hint in [JoinHint::OptimizerChooses, JoinHint::BroadcastHashSecond, JoinHint::RepartitionHashSecond] {
            let join = with_rule(a.left_outer_join(&b).hint(hint).as_of(|a| a.1, |b| b.1), rule);
            let pairs = join.where_(|a| a.0).equal_to(|b| b.0).sort_by(|(a, _)| a.2);
            assert_eq!(pairs.select(|(_, b)| b.2).collect().unwrap(), expected, "{hint:?}");
        }
    }
}

#[derive(Record, Clone, Debug)]
pub struct Event {
    pub id: i32,
    pub symbol: Option<String>,
    pub time: Option<NaiveDateTime>,
}

#[test]
fn as_duckdb() {
    let [trades, quotes] = ["joins/trades", "joins/quotes"].map(recorded::<Event>);
    let query = |env: &Environment| {
        let (trades, quotes) = (env.from_elements(trades.clone()), env.from_elements(quotes.clone()));
        let join = trades.left_outer_join(&quotes).as_of(|t| t.time, |q| q.time);
        let keyed = |join: AsOfJoinBuilder<Event, Event, _>| join.where_(|t| t.symbol).equal_to(|q| q.symbol);
        let ids = |way, pairs: DataSet<(Event, Option<Event>)>| pairs.select(|(t, q)| (lit(way), t.id, q.id));
        let inner = trades.join(&quotes).as_of(|t| t.time, |q| q.time).without_keys();
        ids("backward", keyed(join.clone()))
            .union(&ids("before", keyed(join.clone().strict())))
            .union(&ids("forward", keyed(join.clone().forward())))
            .union(&ids("after", join.forward().strict().without_keys()))
            .union(&inner.select(|(t, q)| (lit("inner"), t.id, q.id.some())))
    };
    assert_rows(query, recorded::<(String, i32, Option<i32>)>("joins/as_of"));
}

#[test]
fn nothing_above_changes_which_row_is_nearest() {
    let query = |env: &Environment| {
        let trades = env.from_elements([(1, 10), (1, 20), (2, 10), (3, 10)]);
        let quotes = env.from_elements([(1, 5, 100), (1, 9, 200), (1, 15, 100), (2, 1, 100), (2, 1, 300), (2, 1, 300)]);
        let inner = trades.join(&quotes).as_of(|t| t.1, |q| q.1).where_(|t| t.0).equal_to(|q| q.0);
        let left = trades.left_outer_join(&quotes).as_of(|t| t.1, |q| q.1).where_(|t| t.0).equal_to(|q| q.0);
        let (wanted, keys) = (env.from_elements([100]), env.from_elements([1, 2]));
        let joined = inner.join(&wanted).where_(|(_, q)| q.2).equal_to(|w| w).flat();
        let joined = joined.semi_join(&keys).where_(|(t, ..)| t.0).equal_to(|key| key);
        let sums =
            left.group_by(|(t, _)| t.0).select(|g| (lit("sum"), g.key, g.sum(|(_, q)| q.2.unwrap_or(0)).cast::<i32>()));
        (inner.filter_by(|(_, q)| q.2.eq(100)).select(|(t, _)| (lit("inner filter"), t.0, t.1)))
            .union(&left.filter_by(|(t, q)| q.1.lt(t.1 - 2)).select(|(t, _)| (lit("left filter"), t.0, t.1)))
            .union(&joined.select(|(t, ..)| (lit("join"), t.0, t.1)))
            .union(&inner.sort_by(|(_, q)| (q.2, q.1)).first(1).select(|(t, _)| (lit("first"), t.0, t.1)))
            .union(&sums)
    };
    let filtered =
        [("inner filter", 1, 20), ("left filter", 1, 20), ("left filter", 2, 10), ("join", 1, 20), ("first", 1, 20)];
    assert_rows(query, filtered.into_iter().chain([("sum", 1, 300), ("sum", 2, 300), ("sum", 3, 0)]));
}

#[test]
fn dates_decimals_and_empty_sides() {
    let day = |day| NaiveDate::from_ymd_opt(2024, 3, day).unwrap();
    let dates = |env: &Environment| {
        let join = env.from_elements([day(2), day(3)]).join(&env.from_elements([day(1)]));
        join.as_of(|a| a, |b| b).within(TimeDelta::hours(47)).without_keys()
    };
    assert_rows(dates, [(day(2), day(1))]);
    let prices = |env: &Environment| {
        let (a, b) = (env.from_elements([dec!(1.10), dec!(1.11)]), env.from_elements([dec!(1.00)]));
        let near = |b| a.left_outer_join(b).as_of(|a| a, |b| b).within(0.1).without_keys();
        near(&b).union(&near(&b.first(0)))
    };
    assert_rows(prices, [(dec!(1.10), Some(dec!(1.00))), (dec!(1.11), None), (dec!(1.10), None), (dec!(1.11), None)]);
}

#[test]
fn in_a_loop() {
    let query = |env: &Environment| {
        let (stops, walkers) =
            (env.from_elements([(1, 3), (1, 5), (1, 9), (1, 12), (2, 4)]), env.from_elements([(1, 0), (1, 4), (2, 0)]));
        walkers.iterate(2, |walkers| {
            let next = walkers.join(&stops).as_of(|w| w.1, |s| s.1).forward().strict();
            next.where_(|w| w.0).equal_to(|s| s.0).select(|(_, stop)| stop)
        })
    };
    assert_rows(query, [(1, 5), (1, 9)]);
}

#[test]
fn misuse_is_explained() {
    fn refused<T: Record + Debug>(query: impl Fn(DataSet<(i32, String)>) -> DataSet<T> + Sync, parts: &[&str]) {
        assert_fails(|env| query(env.from_elements([(1, "a")])), ErrorKind::Plan, parts);
    }
    refused(|a| a.join(&a).as_of(|a| a.1, |b| b.1).without_keys(), &["needs numbers, dates", "String"]);
    refused(|a| a.semi_join(&a).as_of(|a| a.0, |b| b.0).without_keys(), &["semi join has no `as_of`"]);
    refused(|a| a.join_with_huge(&a).as_of(|a| a.0, |b| b.0).without_keys(), &["cannot take BroadcastHashFirst"]);
    refused(|a| a.join(&a).as_of(|a| a.0, |b| b.0).within(-1).without_keys(), &["`within(-1)`", "negative"]);
    refused(|a| a.join(&a).as_of(|a| a.0, |b| b.0).within(0.5).without_keys(), &["`within(0.5)`", "i32"]);
    refused(|a| a.join(&a).as_of(|a| a.0, |b| b.0).within(TimeDelta::days(1)).without_keys(), &["i32", "a number"]);
}
