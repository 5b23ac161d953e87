//! `reduce`, `reduce_group`, `co_group` and their kin, against plain maps.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use arrowset::ErrorKind;
use arrowset::prelude::*;

use crate::harness::{Random, assert_fails, assert_rows};

type Row = (Option<String>, i32, i32);

fn rows(seed: u64) -> Vec<Row> {
    Random::seeded(seed).rows(60, |random, number| (random.maybe(Random::text), random.0.i32(0..4), number))
}

fn groups(rows: &[Row]) -> BTreeMap<Option<String>, Vec<Row>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    rows.iter().for_each(|row| groups.entry(row.0.clone()).or_default().push(row.clone()));
    groups
}

#[test]
fn reduce_agrees_with_a_fold() {
    let (rows, merge) = (rows(1), |a: Row, b: Row| (a.0, a.1.max(b.1), a.2 + b.2));
    let expected = groups(&rows).into_values().flat_map(|group| group.into_iter().reduce(merge));
    assert_rows(|env| env.from_elements(&rows).group_by(|r| r.0).reduce(merge), expected);
}

#[test]
fn reduce_combines_before_the_exchange() {
    let env = Environment::builder().threads(2).memory_limit(4 << 20).build();
    let sums = env.generate_sequence(1, 1_000_000).group_by(|n| n % 2).reduce(|a, b| a.max(b));
    assert_eq!(sums.sort_by(|n| n).collect().unwrap(), [999_999, 1_000_000]);
}

#[test]
fn a_sorted_group_is_stable_and_reduce_follows_it() {
    let (rows, digest) = (rows(2), |a: Row, b: Row| (a.0, a.1, a.2.wrapping_mul(31).wrapping_add(b.2)));
    let expected = groups(&rows).into_values().flat_map(|mut group| {
        group.sort_by_key(|row| -row.1);
        group.into_iter().reduce(digest)
    });
    assert_rows(|env| env.from_elements(&rows).group_by(|r| r.0).sort_group(|r| r.1.desc()).reduce(digest), expected);
}

#[test]
fn a_closure_may_leave_rows_of_its_group_unread() {
    let rows = rows(3);
    let query = |env: &Environment| {
        env.from_elements(&rows).group_by(|r| r.0).reduce_group(|mut group, out| out.collect(group.next().unwrap()))
    };
    assert_rows(query, groups(&rows).into_values().map(|group| group[0].clone()));
}

#[test]
fn borrowed_rows_go_on_where_owned_ones_stopped() {
    let rows = rows(3);
    let query = |env: &Environment| {
        let copied = env.from_elements(&rows).flat_map_borrowed(|row, out| out.collect(row));
        copied.group_by(|r| r.0).reduce_group(|mut group, out| {
            group.next();
            group.for_each_borrowed(|row| out.collect(row));
        })
    };
    assert_rows(query, groups(&rows).into_values().flat_map(|group| group.into_iter().skip(1)));
    let whole = |env: &Environment| {
        env.from_elements(&rows).reduce_group(|mut all, out| {
            all.next();
            all.for_each_borrowed(|row| out.collect(row));
        })
    };
    assert_rows(whole, &rows[1..]);
}

#[test]
fn of_equal_extremes_the_first_wins_and_none_loses() {
    let rows = [(0, None, 0), (0, Some(5), 1), (0, Some(2), 2), (0, Some(5), 3), (0, Some(2), 4), (1, None, 5)];
    assert_rows(|env| env.from_elements(rows).group_by(|r| r.0).min_by(|r| r.1), [rows[2], rows[5]]);
    assert_rows(|env| env.from_elements(rows).max_by(|r| r.1), [rows[1]]);
}

#[test]
fn distinct_by_keeps_whole_rows() {
    let rows = rows(4);
    let query = |env: &Environment| {
        let all = env.from_elements(&rows);
        all.distinct_by(|r| r.0).semi_join(&all).nulls_equal().where_(|r| r).equal_to(|r| r).select(|r| r.0)
    };
    assert_rows(query, groups(&rows).into_keys());
}

#[test]
fn co_group_meets_every_key_of_either_side_once() {
    let (left, right) = (rows(5), rows(6)[..12].to_vec());
    let numbers =
        |rows: &[Row], key: &Option<String>| rows.iter().filter(|r| r.0 == *key).map(|r| r.2).collect::<Vec<_>>();
    let keys = groups(&[left.clone(), right.clone()].concat()).into_keys();
    let query = |env: &Environment| {
        let lists = env.from_elements(&left).co_group(&env.from_elements(&right)).where_(|r| r.0).equal_to(|r| r.0);
        lists.map(|(l, r)| (Vec::from_iter(l.iter().map(|r| r.2)), Vec::from_iter(r.iter().map(|r| r.2))))
    };
    assert_rows(query, keys.map(|key| (numbers(&left, &key), numbers(&right, &key))));
}

#[test]
fn combine_group_stays_within_partitions() {
    let query = |env: &Environment| {
        let halves = env.from_elements(0..10).partition_custom(|n| n, |n, _| usize::from(n >= 3));
        halves.group_by(|n| n % 2).combine_group(|rows, out| out.collect(rows.sum::<i32>()))
    };
    assert_rows(query, [2, 1, 18, 24]);
}

#[test]
fn a_failure_names_its_operator() {
    let query = |env: &Environment| env.from_elements(0..9).try_reduce(|_, _| Err("no luck")).name("total");
    assert_fails(query, ErrorKind::Closure, &["`reduce` named \"total\"", "no luck"]);
}

#[test]
fn any_condition_joins_as_a_nested_loop_does() {
    let (left, right) = (rows(7)[..14].to_vec(), rows(8)[..11].to_vec());
    let is_match = |l: &Row, r: &Row| l.1 == r.1 && l.2 < r.2;
    let on = |l: Cols<Row>, r: Cols<Row>| r.1.eq(l.1) & l.2.lt(r.2);
    let sets = |env: &Environment| (env.from_elements(&left), env.from_elements(&right));
    let (matched, unmatched): (Vec<_>, Vec<_>) = left.iter().partition(|l| right.iter().any(|r| is_match(l, r)));
    let pairs = left.iter().flat_map(|l| right.iter().filter(|r| is_match(l, r)).map(move |r| (Some(l), Some(r))));
    let alone = right.iter().filter(|r| !left.iter().any(|l| is_match(l, r))).map(|r| (None, Some(r)));
    let all: Vec<_> = pairs.chain(unmatched.iter().map(|&l| (Some(l), None))).chain(alone).collect();

    assert_rows(|env| sets(env).0.full_outer_join(&sets(env).1).on(on), all.clone());
    assert_rows(|env| sets(env).0.semi_join(&sets(env).1).on(on), matched);
    assert_rows(|env| sets(env).0.anti_join(&sets(env).1).on(on), unmatched);
    // The same condition, in a form that yields no key.
    assert_rows(|env| sets(env).0.full_outer_join(&sets(env).1).on(|l, r| (l.1 - r.1).eq(0) & l.2.lt(r.2)), all);
}

#[test]
fn a_condition_keeps_the_meaning_of_its_operators() {
    let floats = |env: &Environment| env.from_elements([f64::NAN, -0.0, 1.0]);
    assert_rows(|env| floats(env).semi_join(&floats(env)).on(|l, r| l.eq(r)), [-0.0, 1.0]);
    let numbers = |env: &Environment| env.from_elements([0, 2, 3]);
    assert_rows(|env| numbers(env).join(&numbers(env)).on(|l, r| l.ne(0) & (6 / l).eq(r)), [(2, 3), (3, 2)]);
}

#[test]
fn a_cross_comes_in_bounded_batches() {
    let env = Environment::builder().threads(2).memory_limit(4 << 20).build();
    let numbers = env.generate_sequence(1, 1500);
    assert_eq!(numbers.cross(&numbers).select(|(a, b)| a * b).sum(|n| n).collect().unwrap(), [1_125_750_i64.pow(2)]);
}

#[test]
fn a_cached_set_is_computed_by_the_first_job_only() {
    let calls = Arc::new(AtomicUsize::new(0));
    let counter = calls.clone();
    let cached = Environment::new().from_elements(0..10).map(move |n| (n, counter.fetch_add(1, Relaxed) < 10)).cache();
    assert_eq!(cached.filter_by(|r| r.0.lt(3)).count().unwrap(), 3);
    assert_eq!(cached.union(&cached).filter_by(|r| r.1).count().unwrap(), 20);
    assert_eq!(calls.load(Relaxed), 10);
}
