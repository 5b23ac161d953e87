//! Bulk and delta iterations.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use arrowset::ErrorKind;
use arrowset::prelude::*;

use crate::harness::{Harness, assert_fails, assert_rows, succeeded};

#[test]
fn an_aggregate_serves_as_a_termination_set() {
    let step = |n: DataSet<i32>| (n.select(|n| n - 1), n.filter_by(|n| n.gt(1)).max(|n| n));
    assert_rows(|env| env.from_elements([3]).iterate_with_termination(10, step), [0]);
}

#[test]
fn the_result_tells_how_each_loop_ended() {
    let program = |env: &Environment, _| {
        let countdown =
            env.from_elements([3]).iterate_with_termination(10, |n| (n.select(|n| n - 1), n.filter_by(|n| n.gt(1))));
        countdown.name("countdown").iterate(2, |n| n.select(|n| n + 5)).collect_with_result()
    };
    for (way, result) in Harness::default().run(program) {
        let (rows, job) = succeeded(way, result);
        let loops: Vec<_> =
            job.iterations().iter().map(|end| (end.name.as_deref(), end.rounds, end.converged)).collect();
        assert_eq!((rows, loops), (vec![10], vec![(Some("countdown"), 3, true), (None, 2, false)]));
    }
}

#[test]
fn an_input_that_does_not_change_is_computed_once() {
    let calls = Arc::new(AtomicUsize::new(0));
    let env = Environment::new();
    let counter = calls.clone();
    let successors = env.from_elements(0..8).map(move |n| (n, n + 1 + (counter.fetch_add(1, Relaxed) / 8) as i32));
    for hint in crate::harness::HINTS {
        calls.store(0, Relaxed);
        let step =
            |at: DataSet<i32>| at.join(&successors).hint(hint).where_(|n| n).equal_to(|s| s.0).select(|(_, s)| s.1);
        assert_eq!(env.from_elements([0]).iterate(6, step).collect().unwrap(), [6]);
        assert_eq!(calls.load(Relaxed), 8, "{hint:?}");
    }
}

#[test]
fn memory_stays_flat_over_ten_thousand_rounds() {
    let env = Environment::builder().threads(1).memory_limit(1 << 20).build();
    let start = env.from_elements([(0_i64, "a string that does not fit its view")]);
    let renamed = |set: DataSet<(i64, String)>| set.map(|(n, text)| (n + 1, text.replace("its", "the")));
    let bulk = start.iterate(10_000, |rows| renamed(rows.union(&rows.filter_by(|r| r.0.lt(0)))));
    assert_eq!(bulk.select(|r| r.0).collect().unwrap(), [10_000]);
    let delta =
        start.iterate_delta(&start, 10_000, |r| r.0, |_, work| (work.select(|r| (r.0 % 50, r.1)), renamed(work)));
    assert_eq!(delta.count().unwrap(), 50);
}

#[test]
fn a_round_is_shown_only_the_keys_of_its_workset() {
    let shown = Accumulator::<i64>::new();
    let env = Environment::new();
    let solution = env.generate_sequence(0, 9_999).select(|n| (n, lit(0)));
    let result = solution.iterate_delta(
        &env.from_elements([5_i64]),
        3,
        |r| r.0,
        |solution, work| {
            let delta = work.co_group(&solution).where_(|n| n).equal_to(|r| r.0).with_accumulator(&shown).with(
                |_, old, out, shown| {
                    for (key, visits) in old {
                        *shown += 1;
                        out.collect((key, visits + 1));
                    }
                },
            );
            (delta, work)
        },
    );
    let (rows, job) = result.filter_by(|r| r.1.gt(0)).collect_with_result().unwrap();
    assert_eq!((rows, job.accumulator(&shown)), (vec![(5, 3)], Some(3)));
}

#[test]
fn a_solution_set_has_one_row_per_key_and_a_join_drops_missing_keys() {
    let query = |env: &Environment| {
        let solution = env.from_elements([("a", 1), ("a", 2), ("b", 3)]);
        solution.iterate_delta(
            &env.from_elements(["b", "c"]),
            2,
            |r| r.0,
            |solution, work| {
                (solution.join(&work).where_(|r| r.0).equal_to(|key| key).select(|(r, _)| (r.0, r.1 * 10)), work)
            },
        )
    };
    assert_rows(query, [("a", 2), ("b", 300)]);
}

#[test]
fn misuse_of_a_loop_is_an_error() {
    let one = |env: &Environment| env.from_elements([1]);
    let refused = |query: &(dyn Fn(DataSet<i32>) -> DataSet<i32> + Sync), words| {
        assert_fails(|env| query(one(env)), ErrorKind::Plan, &[words])
    };
    refused(&|set| set.iterate(0, |state| state), "at least 1 round");
    refused(&|set| set.iterate(2, |outer| outer.iterate(2, |inner| inner)), "do not nest");
    refused(&|set| set.with_superstep().map(|n, _| n), "outside a loop");
    refused(&|set| set.iterate(2, |state| state.cache()), "`cache`");
    refused(&|set| set.iterate_delta(&set, 2, |n| n, |solution, work| (solution.map(|n| n), work)), "outside a join");
    refused(
        &|set| {
            set.iterate_delta(&set, 2, |n| n, |all, work| (all.anti_join(&work).where_(|n| n).equal_to(|n| n), work))
        },
        "whole solution set",
    );
    let escaping = |set: DataSet<i32>| {
        let mut escaped = None;
        set.iterate(2, |state| escaped.insert(state).clone()).union(&escaped.unwrap())
    };
    refused(&escaping, "outside that loop");
}

#[test]
fn a_kept_table_gives_every_row_of_a_repeated_key() {
    for spread in [1, 1_000_003] {
        let query = |env: &Environment| {
            let steps = env.from_elements((0..60_i64).map(|n| (n % 3 * spread, (n + 1) % 3 * spread, n.to_string())));
            env.from_elements([(0_i64, 0_i64), (7, 0), (spread, 0), (-1, 0)]).iterate(2, |walks| {
                let longer = walks.join(&steps).where_(|walk| walk.0).equal_to(|step| step.0);
                longer
                    .group_by(|(_, step)| step.1)
                    .select(|g| (g.key, g.sum(|(walk, step)| walk.1 + step.2.parse::<i64>())))
            })
        };
        assert_rows(query, [(2 * spread, 20 * 570 + 590), (0, 20 * 590 + 610)]);
    }
}

#[test]
fn a_join_may_change_its_build_side_between_rounds() {
    let query = |env: &Environment| {
        let wanted = env.generate_sequence(1, 12);
        // The state starts smaller than the other side, and outgrows it.
        env.generate_sequence(1, 2).iterate(5, |numbers| {
            let doubled = numbers.union(&numbers.select(|n| n * 2)).union(&numbers.select(|n| n * 2 + 1));
            wanted.semi_join(&doubled).where_(|n| n).equal_to(|n| n)
        })
    };
    assert_rows(query, 1..=12);
}

#[test]
fn an_input_that_does_not_change_is_computed_once_though_the_state_outgrows_it() {
    let (env, calls) = (Environment::new(), Arc::new(AtomicUsize::new(0)));
    let counter = calls.clone();
    let known = env.from_elements(0..100).map(move |n| n + (counter.fetch_add(1, Relaxed) / 100) as i32);
    let grown = env.from_elements([1]).iterate(2, |state| {
        let found = state.left_outer_join(&known).where_(|n| n).equal_to(|n| n);
        found.summarize(|all| all.sum(|(_, known)| known.unwrap_or(0))).flat_map(|_| 0..140_000)
    });
    assert_eq!((grown.count().unwrap(), calls.load(Relaxed)), (140_000, 100));
}
