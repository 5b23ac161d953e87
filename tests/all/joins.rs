//! Every kind of join, under every strategy, against nested loops.

use std::fmt::Debug;

use arrowset::ErrorKind;
use arrowset::prelude::*;

use crate::harness::{Random, assert_fails, assert_rows, float_key};

/// Rows are a key and a number, and the results are told by their numbers.
fn assert_all_kinds<K: Record + Clone + Debug + Sync>(
    left: &[(K, i32)],
    right: &[(K, i32)],
    matches: impl Fn(&K, &K) -> bool,
) {
    let pairs = left.iter().flat_map(|l| right.iter().filter(|r| matches(&l.0, &r.0)).map(|r| (l.1, r.1)));
    let pairs: Vec<_> = pairs.collect();
    let (semi, anti): (Vec<_>, Vec<_>) = left.iter().map(|l| l.1).partition(|l| pairs.iter().any(|pair| pair.0 == *l));
    let right_only = right.iter().map(|r| r.1).filter(|r| pairs.iter().all(|pair| pair.1 != *r));

    let tagged = |tag: &'static str| move |(l, r): (i32, i32)| (tag, l, r);
    let padded_left = || anti.iter().map(|&l| (l, -1));
    let padded_right = || right_only.clone().map(|r| (-1, r));
    let mut expected: Vec<_> = pairs.iter().copied().map(tagged("inner")).collect();
    expected.extend(pairs.iter().copied().chain(padded_left()).map(tagged("left")));
    expected.extend(pairs.iter().copied().chain(padded_right()).map(tagged("right")));
    expected.extend(pairs.iter().copied().chain(padded_left()).chain(padded_right()).map(tagged("full")));
    expected.extend(semi.iter().map(|&l| ("semi", l, -1)).chain(padded_left().map(tagged("anti"))));

    let query = |env: &Environment| {
        let (a, b) = (env.from_elements(left.to_vec()), env.from_elements(right.to_vec()));
        let inner = a.join(&b).where_(|l| l.0).equal_to(|r| r.0).select(|(l, r)| (lit("inner"), l.1, r.1));
        let left = a.left_outer_join(&b).where_(|l| l.0).equal_to(|r| r.0);
        let right = a.right_outer_join(&b).where_(|l| l.0).equal_to(|r| r.0);
        let full = a.full_outer_join(&b).where_(|l| l.0).equal_to(|r| r.0);
        inner
            .union(&left.select(|(l, r)| (lit("left"), l.1, r.1.unwrap_or(-1))))
            .union(&right.select(|(l, r)| (lit("right"), l.1.unwrap_or(-1), r.1)))
            .union(&full.select(|(l, r)| (lit("full"), l.1.unwrap_or(-1), r.1.unwrap_or(-1))))
            .union(&a.semi_join(&b).where_(|l| l.0).equal_to(|r| r.0).select(|l| (lit("semi"), l.1, lit(-1))))
            .union(&a.anti_join(&b).where_(|l| l.0).equal_to(|r| r.0).select(|l| (lit("anti"), l.1, lit(-1))))
    };
    assert_rows(query, expected);
}

fn assert_random<K: Record + Clone + Debug + Sync>(key: impl Fn(&mut Random) -> K, matches: impl Fn(&K, &K) -> bool) {
    let mut random = Random::seeded(7);
    let [left, right] = [14, 11].map(|rows| random.rows(rows, |random, number| (key(random), number)));
    assert_all_kinds(&left, &right, matches);
}

#[test]
fn dense_unique_keys() {
    let right = [4, -2, 7, 0, 3, 5, -1].map(|key| (key, key + 100));
    assert_all_kinds(&[(i32::MIN, 0), (7, 1), (7, 2), (-2, 3), (6, 4), (8, 5), (i32::MAX, 6)], &right, i32::eq);
}

#[test]
fn sparse_keys_with_duplicates_and_none() {
    let key = |random: &mut Random| random.maybe(|random| random.one_of(&[i64::MIN, -1, 0, 1 << 40, 77, 78, i64::MAX]));
    assert_random(key, |l, r| l.is_some() && l == r);
}

#[test]
fn string_keys() {
    assert_random(Random::text, String::eq);
}

#[test]
fn float_keys_match_both_zeros_and_every_nan() {
    assert_random(Random::float, |l, r| float_key(*l) == float_key(*r));
}

#[test]
fn decimal_keys_of_both_widths() {
    assert_random(Random::decimal, Decimal::eq);
}

#[test]
fn composite_keys_with_none_in_a_part() {
    let key = |random: &mut Random| {
        (random.0.bool(), random.maybe(|random| random.one_of(&["a", "a long string key"]).to_owned()))
    };
    assert_random(key, |l, r| l.1.is_some() && l == r);
}

#[test]
fn sorted_inputs_and_one_hot_key() {
    let side = |keys: &[u8]| keys.iter().copied().zip(0..).collect::<Vec<_>>();
    assert_all_kinds(&side(&[1, 2, 5, 5, 5, 5, 5, 5, 5, 9]), &side(&[0, 2, 2, 5, 5, 5, 5, 5, 5, 8]), u8::eq);
}

#[test]
fn empty_sides() {
    assert_all_kinds(&[], &[(1, 0)], i32::eq);
    assert_all_kinds(&[(1, 0)], &[], i32::eq);
}

#[test]
fn integers_of_different_widths_and_computed_keys() {
    let query = |env: &Environment| {
        let (narrow, wide) = (env.from_elements([1_u8, 200, 255]), env.from_elements([-56_i64, 199, 510]));
        narrow.join(&wide).where_(|n| n).equal_to(|w| w + 1)
    };
    assert_rows(query, [(200_u8, 199_i64)]);
}

#[derive(Record, Debug, Clone)]
struct Refund {
    order: i32,
    note: Option<String>,
}

#[test]
fn an_absent_record_differs_from_one_whose_fields_are_none() {
    let query = |env: &Environment| {
        let notes = env.from_elements([(Some(1), None::<String>)]);
        let refunds = env.from_elements([Refund { order: 2, note: None }]);
        let joined = env.from_elements([1, 2]).left_outer_join(&notes).where_(|id| id).equal_to(|n| n.0);
        joined.left_outer_join(&refunds).where_(|j| j.0).equal_to(|r| r.order)
    };
    assert_rows(
        query,
        [((1, Some((Some(1), None::<String>))), None), ((2, None), Some(Refund { order: 2, note: None }))],
    );
}

#[test]
fn a_set_joins_itself() {
    let query = |env: &Environment| {
        let edges = env.from_elements([(1, 2), (2, 3), (2, 4)]).filter_by(|e| e.0.gt(0));
        edges.join(&edges).where_(|e| e.1).equal_to(|e| e.0).select(|(a, b)| (a.0, b.1))
    };
    assert_rows(query, [(1, 3), (1, 4)]);
}

#[test]
fn a_hint_that_would_broadcast_a_preserved_side_is_refused() {
    let query = |env: &Environment| {
        let ids = env.from_elements([1]);
        ids.semi_join(&ids).hint(JoinHint::BroadcastHashFirst).where_(|id| id).equal_to(|id| id)
    };
    assert_fails(
        query,
        ErrorKind::Plan,
        &["semi join", "BroadcastHashFirst", "use one of OptimizerChooses, BroadcastHashSecond"],
    );
}

#[test]
fn each_family_of_hints_is_its_own_algorithm() {
    let ids = Environment::new().from_elements([1]);
    let plan = |hint| ids.join(&ids).hint(hint).where_(|id| id).equal_to(|id| id).explain().unwrap();
    assert!(plan(JoinHint::BroadcastHashFirst).contains("broadcast exchange, one table of the first input"));
    assert!(plan(JoinHint::RepartitionHashSecond).contains("hash exchange, tables of the second input"));
    assert!(plan(JoinHint::RepartitionSortMerge).contains("range exchange, sort-merge"));
}

#[test]
fn without_a_hint_the_smaller_side_is_built() {
    let env = Environment::new();
    let (few, many) = (env.from_elements(0..10), env.from_elements(0..1000));
    assert!(few.join(&many).where_(|id| id).equal_to(|id| id).explain().unwrap().contains("one table of the first"));
    assert!(many.join(&few).where_(|id| id).equal_to(|id| id).explain().unwrap().contains("one table of the second"));
}

#[test]
fn many_rows_agree_under_every_hint() {
    let env = Environment::builder().threads(2).build();
    let left = env.from_elements((0..300_000_i64).map(|n| n * 7919 % 150_001 * 1009));
    let right = env.from_elements((0..140_000_i64).map(|n| (n * 1009, n)));
    let expected: i64 = (0..300_000_i64).map(|n| n * 7919 % 150_001).filter(|&n| n < 140_000).sum();
    for hint in crate::harness::HINTS {
        let joined = left.join(&right).hint(hint).where_(|key| key).equal_to(|r| r.0);
        assert_eq!(joined.select(|(_, r)| r.1).sum(|n| n).collect().unwrap(), [expected], "{hint:?}");
    }
}

#[test]
fn large_inputs_are_merged_if_both_are_sorted_and_their_keys_sparse() {
    let env = Environment::new();
    for (gap, probe_step, merges) in [(1000, 1, true), (1000, -1, false), (1, 1, false)] {
        let build = env.generate_sequence(1, 500_000).select(move |n| n * gap);
        let probe = env.generate_sequence(-300_000, 300_000).select(move |n| n * gap * probe_step);
        let matches = probe.join(&build).where_(|n| n).equal_to(|n| n).summarize(|all| all.count());
        let (count, job) = matches.collect_with_result().unwrap();
        let merged =
            job.operators().iter().any(|operator| operator.strategy.as_ref().is_some_and(|it| it.contains("merge")));
        assert_eq!((count, merged), (vec![300_000], merges));
    }
}

#[test]
fn none_and_zero_never_meet() {
    // Comparing each `None` with each zero would take 10^11 steps.
    const ROWS: i64 = 300_000;
    let env = Environment::new();
    let zeros = env.generate_sequence(1, ROWS).map(|_| Some(0_u32));
    let nones = env.generate_sequence(0, ROWS).map(|n| (n == 7).then_some(0_u32));
    for hint in crate::harness::HINTS {
        let join = || nones.join(&zeros).hint(hint);
        assert_eq!(join().where_(|n| n).equal_to(|n| n).count().unwrap() as i64, ROWS, "{hint:?}");
        assert_eq!(join().nulls_equal().where_(|n| n).equal_to(|n| n).count().unwrap() as i64, ROWS, "{hint:?}");
    }
}

#[test]
fn a_cross_with_one_row_holds_none_of_the_other_side() {
    let env = Environment::builder().threads(1).parallelism(64).build();
    let numbers = env.generate_sequence(1, 1_000_000);
    let above = numbers.cross(&env.from_elements([10_i64])).filter_by(|(n, least)| n.gt(least));
    let (count, job) = above.summarize(|all| all.count()).collect_with_result().unwrap();
    assert_eq!(count, [999_990]);
    assert!(job.operators().iter().all(|operator| operator.peak_memory < 2 << 20), "{:?}", job.operators());
}
