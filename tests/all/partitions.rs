//! Logical partitions, labels and samples.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use arrowset::ErrorKind;
use arrowset::prelude::*;

use crate::harness::{Harness, assert_fails, assert_ordered, assert_rows, succeeded};

fn located<T: Record>(set: &DataSet<T>) -> DataSet<(u64, T)> {
    set.with_current_partition().map(|row, partition| (partition.index as u64, row))
}

#[test]
fn ranges_are_balanced_under_skew() {
    let env = Environment::builder().parallelism(4).build();
    let sizes = |keys: DataSet<i64>| {
        keys.partition_by_range(|n| n).count_elements_per_partition().select(|c| c.1).collect().unwrap()
    };
    let cubes = sizes(env.generate_sequence(1, 40_000).select(|n| n * n * n));
    assert!(cubes.iter().all(|size| (9_000..11_000).contains(size)), "{cubes:?}");
    let one_heavy_key = sizes(env.generate_sequence(1, 60_000).map(|n| if n % 2 == 0 { 0 } else { n }));
    assert!(
        one_heavy_key[0] == 30_000 && one_heavy_key[1..].iter().all(|size| (9_000..11_000).contains(size)),
        "{one_heavy_key:?}"
    );
}

#[test]
fn set_parallelism_applies_to_the_operator_before_it() {
    let numbers = |env: &Environment| env.from_elements([5, 1, 4, 2, 3, 0]);
    assert_ordered(
        |env| env.from_elements((0..10).rev()).sort_partition(|n| n).set_parallelism(2),
        (5..10).chain(0..5),
    );
    assert_ordered(|env| numbers(env).rebalance().sort_partition(|n| n).set_parallelism(1), 0..6);
    assert_ordered(
        |env| numbers(env).partition_custom(|n| n, |n, count| n as usize % count).set_parallelism(3),
        [3, 0, 1, 4, 5, 2],
    );
    assert_fails(|env| numbers(env).set_parallelism(0), ErrorKind::Plan, &["set_parallelism", "found 0"]);
}

#[test]
fn a_partitioner_places_groups_and_joins() {
    let numbers = |env: &Environment| env.from_elements([(0, 1), (1, 1), (2, 1), (2, 1)]);
    let reversed = |key: i32, count: usize| count - 1 - key as usize;
    let grouped = |env: &Environment| numbers(env).group_by(|r| r.0).with_partitioner(reversed);
    let expected = [(2_u64, (0, 1)), (1, (1, 1)), (0, (2, 2))];
    assert_rows(|env| located(&grouped(env).sum(|r| r.1).set_parallelism(3)), expected);
    assert_rows(|env| located(&grouped(env).reduce(|a, b| (a.0, a.1 + b.1)).set_parallelism(3)), expected);
    let joined = |env: &Environment| {
        numbers(env).semi_join(&numbers(env)).where_(|r| r.0).with_partitioner(reversed).equal_to(|r| r.0)
    };
    assert_rows(|env| located(&joined(env).set_parallelism(3).select(|r| r.0)), [(2_u64, 0), (1, 1), (0, 2), (0, 2)]);
    let co_grouped = |env: &Environment| {
        numbers(env).co_group(&numbers(env)).where_(|r| r.0).equal_to(|r| r.0).with_partitioner(reversed)
    };
    assert_rows(|env| located(&co_grouped(env).set_parallelism(3).map(|(l, _)| l[0].0)), [(2_u64, 0), (1, 1), (0, 2)]);
}

#[test]
fn a_partition_out_of_range_is_an_error() {
    let query = |env: &Environment| env.from_elements([0, 7]).partition_custom(|n| n, |n, _| n as usize);
    assert_fails(query, ErrorKind::Closure, &["from 0 to 1, found 7"]);
}

#[test]
fn a_sequence_is_cut_into_contiguous_partitions_up_to_its_very_ends() {
    assert_ordered(|env| located(&env.generate_sequence(-1, 2)), [(0_u64, -1_i64), (0, 0), (1, 1), (1, 2)]);
    assert_ordered(|env| env.generate_sequence(i64::MAX - 1, i64::MAX), [i64::MAX - 1, i64::MAX]);
    assert_ordered(|env| env.generate_sequence(1, 0), [0_i64; 0]);
    assert_eq!(Environment::new().generate_sequence(i64::MIN, i64::MAX).first(1).collect().unwrap(), [i64::MIN]);
}

#[test]
fn a_filter_does_not_change_the_indices_before_it() {
    assert_ordered(
        |env| env.from_elements(10..40).zip_with_index().filter_by(|(_, n)| n.ge(38)),
        [(28_i64, 38), (29, 39)],
    );
}

#[test]
fn a_seed_gives_one_sample_on_any_threads_and_ranks() {
    let samples = |env: &Environment, _| {
        let numbers = env.from_elements(0..50);
        let all = [Replacement::With, Replacement::Without]
            .map(|how| numbers.sample(how, 0.5, 7).union(&numbers.sample_with_size(how, 9, 7)));
        all[0].union(&all[1]).sort_by(|n| n).collect()
    };
    let results: Vec<_> =
        Harness::default().run(samples).into_iter().map(|(way, rows)| (way.tiny, succeeded(way, rows))).collect();
    assert!(results.iter().all(|(tiny, rows)| results.iter().all(|other| other.0 != *tiny || other.1 == *rows)));
}

#[test]
fn samples_have_the_size_and_the_spread_asked_for() {
    let numbers = Environment::new().generate_sequence(0, 19_999);
    let summary = |sample: DataSet<i64>| {
        let rows = sample.collect().unwrap();
        assert!((9_500..10_500).contains(&(rows.iter().sum::<i64>() / rows.len() as i64)));
        (rows.len(), sample.distinct().count().unwrap() as usize)
    };
    let (rows, different) = summary(numbers.sample(Replacement::Without, 0.25, 1));
    assert!((4_750..5_250).contains(&rows) && different == rows);
    let (rows, different) = summary(numbers.sample(Replacement::With, 2.0, 2));
    assert!((39_000..41_000).contains(&rows) && (17_000..17_600).contains(&different));
    assert_eq!(summary(numbers.sample_with_size(Replacement::Without, 3_000, 3)), (3_000, 3_000));
    let (rows, different) = summary(numbers.sample_with_size(Replacement::With, 20_000, 4));
    assert!(rows == 20_000 && (12_400..12_900).contains(&different));
    assert_eq!(
        [0.0, 1.0].map(|fraction| numbers.sample(Replacement::Without, fraction, 5).count().unwrap()),
        [0, 20_000]
    );
    assert_fails(
        |env| env.from_elements([1]).sample(Replacement::Without, 10.0, 0),
        ErrorKind::Plan,
        &["found 10", "sample_with_size"],
    );
}

#[test]
fn a_partition_is_computed_as_its_closure_asks_and_the_rest_afterwards() {
    const ROWS: usize = 64_000;
    let (env, seen) = (Environment::builder().parallelism(1).build(), Arc::new(AtomicUsize::new(0)));
    let (counter, so_far) = (seen.clone(), seen.clone());
    let numbers = env.generate_sequence(1, ROWS as i64).filter(move |_| counter.fetch_add(1, Relaxed) < ROWS);
    let first = numbers.map_partition(move |mut rows, out| out.collect((rows.next(), so_far.load(Relaxed) < ROWS / 2)));
    assert_eq!(first.collect().unwrap(), [(Some(1), true)]);
    assert_eq!(seen.load(Relaxed), ROWS);
}

#[test]
fn a_fault_in_a_partition_fails_the_job_whether_or_not_its_closure_gets_that_far() {
    for taken in [1, usize::MAX] {
        let query = |env: &Environment| {
            let quotients = env.generate_sequence(0, 99).select(|n| lit(1_i64) / (n - 99));
            quotients.map_partition(move |rows, out| out.collect(rows.take(taken).count()))
        };
        assert_fails(query, ErrorKind::Arithmetic, &["division by zero"]);
    }
}
