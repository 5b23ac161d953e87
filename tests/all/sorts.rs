//! Sorts and top-k against the standard library's stable sort.

use std::cmp::Reverse;

use arrowset::prelude::*;

use crate::harness::{Harness, Random, assert_ordered, float_key, succeeded};

type Row = (Option<String>, f64, Option<Decimal<2>>, i8, i32);

fn rows(count: usize) -> Vec<Row> {
    Random::seeded(11)
        .rows(count, |r, number| (r.maybe(Random::text), r.float(), r.maybe(Random::decimal), r.0.i8(-2..2), number))
}

fn assert_sorts<S: SortKey, K: Ord>(keys: impl Fn(Cols<Row>) -> S + Sync, key: impl Fn(&Row) -> K) {
    let numbers = |mut rows: Vec<Row>| {
        rows.sort_by_key(&key);
        rows.into_iter().map(|row| row.4).collect::<Vec<_>>()
    };
    let few = rows(150);
    assert_ordered(|env| env.from_elements(few.clone()).sort_by(&keys).select(|r| r.4), numbers(few.clone()));
    assert_ordered(
        |env| env.from_elements(few.clone()).sort_by(&keys).select(|r| r.4).first(9),
        numbers(few.clone())[..9].to_vec(),
    );

    // Enough for several buckets of the normal size, and for the radix passes.
    let many = rows(70_000);
    let sorted = Environment::new().from_elements(many.clone()).sort_by(&keys).select(|r| r.4);
    assert!(sorted.collect().unwrap() == numbers(many));
}

#[test]
fn strings_by_their_bytes_with_none_last() {
    assert_sorts(|r| r.0, |r| (r.0.is_none(), r.0.clone()));
}

#[test]
fn descending_strings_with_none_first_then_floats() {
    assert_sorts(|r| (r.0.desc().nulls_first(), r.1), |r| (r.0.is_some(), Reverse(r.0.clone()), float_key(r.1)));
}

#[test]
fn descending_floats_then_decimals_of_both_widths() {
    assert_sorts(|r| (r.1.desc(), r.2.desc()), |r| (Reverse(float_key(r.1)), Reverse(r.2)));
}

#[test]
fn a_computed_key_with_few_values_is_stable() {
    assert_sorts(|r| r.3 * r.3, |r| r.3 * r.3);
}

#[test]
fn wide_keys_that_are_all_different() {
    let spread = |number: i32| i64::from(number).wrapping_mul(0x5851_f42d_4c95_7f2d) >> (number % 50);
    assert_sorts(|r| r.4.apply(spread), |r| spread(r.4));
}

#[test]
fn sorted_and_reversed_input() {
    assert_sorts(|r| r.4, |r| r.4);
    assert_sorts(|r| r.4.desc(), |r| Reverse(r.4));
}

#[test]
fn top_k_of_fewer_rows_than_k() {
    assert_ordered(|env| env.from_elements([3, 1, 2]).sort_by(|n| n).first(10), [1, 2, 3]);
    assert_ordered(|env| env.from_elements([3, 1, 2]).sort_by(|n| n).first(0), [0; 0]);
}

#[test]
fn a_second_sort_is_the_major_one_but_a_chained_sort_partition_is_minor() {
    let rows = [(2, 1), (1, 2), (2, 0), (1, 1)];
    assert_ordered(|env| env.from_elements(rows).sort_by(|r| r.0).sort_by(|r| r.1), [(2, 0), (1, 1), (2, 1), (1, 2)]);
    assert_ordered(
        |env| env.from_elements(rows).sort_partition(|r| r.0).sort_partition(|r| r.1),
        [(1, 1), (1, 2), (2, 0), (2, 1)],
    );
}

#[test]
fn sort_partition_sorts_each_range_of_a_file_by_itself() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("falling.csv");
    std::fs::write(&path, (10..70).rev().map(|n| format!("{n}\n")).collect::<String>()).unwrap();
    for (way, rows) in Harness::with_parallelism(3).collect(|env| env.read_csv::<i32>(&path).sort_partition(|n| n)) {
        let rows = succeeded(way, rows);
        let runs: Vec<_> = rows.chunk_by(|a, b| a < b).rev().collect();
        assert_eq!(runs.concat(), (10..70).collect::<Vec<_>>(), "{way:?}");
        assert!(if way.tiny { runs.len() == 3 } else { runs.len() <= 3 }, "{way:?}: {rows:?}");
    }
}
