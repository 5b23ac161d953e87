//! Grouping, aggregates and `distinct`.

use std::collections::BTreeMap;
use std::fmt::Debug;

use arrowset::ErrorKind;
use arrowset::prelude::*;

use crate::harness::{Harness, Random, assert_fails, assert_rows, succeeded};

fn assert_groups<K: Record + Clone + Debug + Ord + Sync>(key: impl Fn(&mut Random) -> K) {
    let rows = Random::seeded(3).rows(120, |random, _| (key(random), random.maybe(|random| random.0.i32(-9..9))));
    let mut groups: BTreeMap<K, Vec<Option<i32>>> = BTreeMap::new();
    rows.iter().for_each(|(key, value)| groups.entry(key.clone()).or_default().push(*value));
    let expected = groups.into_iter().map(|(key, all)| {
        let values = || all.iter().flatten().copied();
        let sum = values().map(i64::from).reduce(|a, b| a + b);
        (
            key,
            all.len() as i64,
            sum,
            values().min(),
            values().max(),
            sum.map(|sum| sum as f64 / values().count() as f64),
        )
    });
    let query = |env: &Environment| {
        let groups = env.from_elements(rows.clone()).group_by(|r| r.0);
        groups
            .select(|g| (g.key, g.count(), g.sum(|r| r.1), g.min(|r| r.1), g.max(|r| r.1), g.mean(|r| r.1)))
            .map(|row| row)
    };
    assert_rows(query, expected);
}

#[test]
fn small_integer_keys_whose_range_grows() {
    assert_groups(|random| (random.maybe(|random| random.0.i8(-3..3)), random.0.u16(65_530..)));
}

#[test]
fn sparse_integer_keys() {
    assert_groups(|random| random.maybe(|random| random.one_of(&[i64::MIN, -1, 0, 1, 1 << 50, i64::MAX])));
}

#[test]
fn short_and_long_string_keys() {
    assert_groups(|random| random.maybe(Random::text));
}

#[test]
fn wide_composite_keys() {
    assert_groups(|random| {
        (random.text(), random.maybe(Random::decimal), random.0.bool(), random.maybe(|r| (r.0.bool(), 1_u64)))
    });
}

#[test]
fn keys_that_a_join_left_as_row_numbers() {
    let query = |env: &Environment| {
        let names = env.from_elements([(0, Some("zero")), (1, Some("one, written at length")), (2, None)]);
        let named = env.from_elements(0..400).left_outer_join(&names).where_(|n| n % 4).equal_to(|name| name.0);
        named.group_by(|(_, name)| name.1).select(|g| (g.key, g.count()))
    };
    assert_rows(query, [(Some("zero"), 100_i64), (Some("one, written at length"), 100), (None, 200)]);
}

#[test]
fn float_keys_put_the_zeros_together_and_the_nans() {
    let keys = [0.0, -0.0, f64::NAN, f64::from_bits(0xfff8_0000_0000_0123), 2.5];
    assert_rows(
        |env| env.from_elements(keys).group_by(|k| k).select(|g| (g.key, g.count())),
        [(0.0, 2_i64), (f64::NAN, 2), (2.5, 1)],
    );
    assert_rows(|env| env.from_elements(keys).distinct(), [0.0, f64::NAN, 2.5]);
}

#[test]
fn min_and_max_of_every_kind_of_value() {
    let day = |day| NaiveDate::from_ymd_opt(2024, 2, day).unwrap();
    let rows = [
        (1, Some("pear"), 1.5, dec!(2.50), day(9), true),
        (1, Some("apple, with its stalk"), f64::NAN, dec!(-7.25), day(29), false),
        (1, None, -3.0, dec!(100000000000000000000.00), day(1), true),
        (2, None, 4.0, dec!(1.00), day(2), true),
    ];
    let groups = |env: &Environment| env.from_elements(rows).group_by(|r| r.0);
    assert_rows(
        |env| groups(env).select(|g| (g.min(|r| r.1), g.min(|r| r.2), g.min(|r| r.3), g.min(|r| r.4), g.min(|r| r.5))),
        [(Some("apple, with its stalk"), -3.0, dec!(-7.25), day(1), false), (None, 4.0, dec!(1.00), day(2), true)],
    );
    assert_rows(
        |env| groups(env).select(|g| (g.max(|r| r.1), g.max(|r| r.2), g.max(|r| r.3), g.max(|r| r.4), g.max(|r| r.5))),
        [(Some("pear"), f64::NAN, rows[2].3, day(29), true), (None, 4.0, dec!(1.00), day(2), true)],
    );
}

#[test]
fn median_of_odd_even_and_no_values() {
    let rows = [(1, Some(9)), (1, Some(1)), (1, None), (1, Some(4)), (2, Some(1)), (2, Some(4)), (3, None)];
    let query =
        |env: &Environment| env.from_elements(rows).group_by(|r| r.0).select(|g| (g.key, g.median(|r| r.1), g.count()));
    assert_rows(query, [(1, Some(4.0), 4_i64), (2, Some(2.5), 2), (3, None, 1)]);
}

#[test]
fn standard_deviation_is_accurate_far_from_zero() {
    let rows = [2.0, 4.0, 4.0, 4.0, 5.0, 5.0, 7.0, 9.0].map(|value| (1, value + 1e9));
    let query = |env: &Environment| {
        let all = env.from_elements(rows).union(&env.from_elements([(2, 1.0)]));
        all.group_by(|r| r.0).select(|g| (g.key, g.std_dev(|r| r.1))).sort_by(|r| r.0)
    };
    for (way, rows) in Harness::default().collect(query) {
        let rows = succeeded(way, rows);
        assert!((rows[0].1.unwrap() - (32.0_f64 / 7.0).sqrt()).abs() < 1e-6, "{way:?}: {rows:?}");
        assert_eq!(rows[1], (2, None));
    }
}

#[test]
fn a_sum_is_wider_than_its_values_and_may_pass_the_limit_on_the_way() {
    let sum = |values: Vec<i64>| move |env: &Environment| env.from_elements(values.clone()).sum(|v| v).into();
    assert_rows(sum(vec![i64::MAX, 2, -5]), [i64::MAX - 3]);
    assert_fails::<i64>(sum(vec![i64::MAX, 2]), ErrorKind::Arithmetic, &["overflow", "sum(value)", "i64"]);

    let narrow = [(1, 2_000_000_000), (1, 2_000_000_000), (1, -5)];
    assert_rows(|env| env.from_elements(narrow).group_by(|r| r.0).select(|g| g.sum(|r| r.1)), [3_999_999_995_i64]);
    assert_fails(
        |env| DataSet::from(env.from_elements(narrow).sum(|r| r.1)),
        ErrorKind::Arithmetic,
        &["sum(_1)", "i32"],
    );
}

#[test]
fn decimal_sums_and_means() {
    let rows = [(1, dec!(0.10)), (1, dec!(0.20)), (2, dec!(90000000000000000.00)), (2, dec!(90000000000000000.00))];
    let query =
        |env: &Environment| env.from_elements(rows).group_by(|r| r.0).select(|g| (g.sum(|r| r.1), g.mean(|r| r.1)));
    assert_rows(query, [(dec!(0.30), 0.15), (dec!(180000000000000000.00), 9e16)]);
}

#[test]
fn no_rows_give_no_aggregate() {
    let none = |env: &Environment| env.from_elements([(4, 6)]).filter_by(|r| r.0.gt(9));
    assert_rows(|env| none(env).sum(|r| r.0).and_min(|r| r.1).into(), Vec::<(i32, i32)>::new());
    assert_rows(|env| none(env).group_by(|_| lit(1)).select(|g| g.count()), Vec::<i64>::new());
    assert_eq!(none(&Environment::new()).count().unwrap(), 0);
}

#[test]
fn fields_that_are_not_aggregated_come_from_one_row() {
    let rows: Vec<_> =
        (0..40).map(|n| (n % 3, 1, n, (n % 2 == 0).then(|| (format!("row number {n:05}"), n)))).collect();
    for (way, result) in
        Harness::default().collect(|env| env.from_elements(rows.clone()).group_by(|r| r.0).sum(|r| r.1).into())
    {
        let result: Vec<(_, i32, _, _)> = succeeded(way, result);
        assert_eq!(result.iter().map(|r| r.1).sum::<i32>(), 40);
        assert!(result.iter().all(|r| (r.0, &r.3) == (rows[r.2 as usize].0, &rows[r.2 as usize].3)), "{way:?}");
    }
}

#[test]
fn only_a_field_can_be_aggregated_in_place() {
    assert_fails(
        |env| DataSet::from(env.from_elements([(1, 2)]).sum(|r| r.0 + r.1)),
        ErrorKind::Plan,
        &["_0 + _1", "select"],
    );
}

#[test]
fn distinct_reads_columns_that_are_dropped_afterwards() {
    assert_rows(|env| env.from_elements([(7, "p"), (7, "q"), (7, "p")]).distinct().select(|r| r.0), [7, 7]);
}

#[test]
fn first_of_sorted_groups_breaks_ties_by_input_order() {
    let rows = Random::seeded(5).rows(90, |random, number| (random.text(), random.0.i32(0..3), number));
    let mut sorted = rows.clone();
    sorted.sort_by_key(|row| (row.0.clone(), std::cmp::Reverse(row.1)));
    let expected = sorted.chunk_by(|a, b| a.0 == b.0).flat_map(|group| group.iter().take(2).cloned());
    assert_rows(|env| env.from_elements(rows.clone()).group_by(|r| r.0).sort_group(|r| r.1.desc()).first(2), expected);
}

#[test]
fn first_of_unsorted_groups_takes_the_earliest_rows_and_holds_no_others() {
    for limit in [0, 2, 20] {
        let query = |env: &Environment| env.from_elements(0..90).group_by(|n| n % 3).first(limit);
        assert_rows(query, 0..3 * limit as i32);
    }
    let numbers = Environment::builder().threads(2).build().generate_sequence(0, 999_999);
    let (rows, job) = numbers.group_by(|n| n % 3).first(2).collect_with_result().unwrap();
    assert_eq!(rows.iter().sum::<i64>(), 15);
    assert!(job.operators().iter().all(|operator| operator.peak_memory < 2 << 20), "{:?}", job.operators());
}

fn assert_first_of_groups<V: Record + Clone + Debug + Ord + Sync>(value: impl Fn(&mut Random) -> V) {
    let rows = Random::seeded(6).rows(150, |random, number| (random.0.i32(0..3), value(random), number));
    for descends in [false, true] {
        let mut sorted = rows.clone();
        sorted.sort_by(|a, b| a.0.cmp(&b.0).then(if descends { b.1.cmp(&a.1) } else { a.1.cmp(&b.1) }));
        let expected = sorted.chunk_by(|a, b| a.0 == b.0).flat_map(|group| group.iter().take(5).cloned());
        let order =
            |row: Cols<(i32, V, i32)>| if descends { row.1.desc().nulls_last() } else { row.1.asc().nulls_first() };
        assert_rows(|env| env.from_elements(rows.clone()).group_by(|r| r.0).sort_group(order).first(5), expected);
    }
}

#[test]
fn first_of_sorted_groups_by_any_kind_of_key() {
    assert_first_of_groups(|random| random.one_of(&[i64::MIN, -1, 0, 1, i64::MAX]));
    assert_first_of_groups(|random| (random.0.u8(..30) > 0).then(|| random.0.u64(u64::MAX - 40..)));
    assert_first_of_groups(|random| {
        Decimal::<2>::from_unscaled(random.0.i128(-40..40) << random.one_of(&[0, 0, 60, 90]))
    });
    assert_first_of_groups(Random::text);
}

#[test]
fn more_groups_than_a_worker_keeps() {
    let env = Environment::builder().threads(2).build();
    let counts = env.from_elements((0..900_000_i64).map(|n| n % 600_000 * 31)).group_by(|k| k).select(|g| g.count());
    let histogram = counts.group_by(|n| n).select(|g| (g.key, g.count())).sort_by(|h| h.0);
    assert_eq!(histogram.collect().unwrap(), [(1, 300_000), (2, 300_000)]);
}

#[test]
fn keys_that_fill_a_range_keep_their_groups() {
    assert_range_of_keys(None);
}

#[test]
fn keys_that_fill_a_range_and_then_leave_it_keep_their_groups() {
    assert_range_of_keys(Some(150_000));
}

fn assert_range_of_keys(stray_row: Option<i32>) {
    let mut random = fastrand::Rng::with_seed(7);
    let mut row = |n| {
        (
            if Some(n) == stray_row { 1 << 30 } else { random.i32(-9_000..90_000) },
            random.bool().then(|| random.i64(-9..9)),
        )
    };
    let rows: Vec<_> = (0..265_000).map(&mut row).collect();
    let mut expected = std::collections::BTreeMap::<_, Vec<_>>::new();
    rows.iter().for_each(|&(key, value)| expected.entry(key).or_default().extend(value));
    let summary =
        |(key, values): (i32, Vec<i64>)| (key, values.iter().copied().reduce(|a, b| a + b), values.into_iter().min());
    let expected: Vec<_> = expected.into_iter().map(summary).collect();
    for threads in [1, 3] {
        let groups = Environment::builder().threads(threads).build().from_elements(&rows).group_by(|row| row.0);
        let found = groups.select(|g| (g.key, g.sum(|row| row.1), g.min(|row| row.1))).sort_by(|row| row.0);
        assert_eq!(found.collect().unwrap(), expected);
    }
}

#[test]
fn a_sum_may_pass_64_bits_on_its_way() {
    let values = [i64::MAX, i64::MAX, 5, i64::MIN, i64::MIN, i64::MAX - 9];
    let rows = |env: &Environment| env.from_elements(values.into_iter().flat_map(|value| [(1, value), (2, 1)]));
    assert_rows(
        |env| rows(env).group_by(|row| row.0).select(|g| (g.key, g.sum(|row| row.1))),
        [(1, i64::MAX - 6), (2, 6)],
    );
}
