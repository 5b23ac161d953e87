//! What a row closure can be lent, and what can be said about it.

use std::error::Error as _;
use std::num::ParseIntError;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use arrowset::prelude::*;
use arrowset::{ErrorKind, ResourceSpec};

use crate::harness::{Harness, assert_error, assert_fails, assert_ordered, assert_rows, succeeded};

#[test]
fn loans_come_in_the_order_of_their_calls() {
    let query = |env: &Environment| {
        let (tens, names) = (env.from_elements([10, 20]), env.from_elements(["a", "b"]));
        let rich = env
            .from_elements([0, 1])
            .with_broadcast_set(&tens)
            .with_parameters(100)
            .with_broadcast_set_into(&names, |names| names.concat());
        rich.map(|n, (tens, base, names)| (base + tens[n as usize], names.clone()))
    };
    assert_ordered(query, [(110, "ab"), (120, "ab")]);
}

#[test]
fn each_partition_opens_and_closes_its_state_once() {
    let (opened, closed_after) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicUsize::new(0)));
    let query = |env: &Environment| {
        let (opened, closed_after) = (opened.clone(), closed_after.clone());
        let open = move |_| {
            opened.fetch_add(1, Relaxed);
            0
        };
        let numbers = env.from_elements(0..12).partition_custom(|n| n, |n, _| usize::from(n >= 9));
        numbers.with_state(open, move |seen| _ = closed_after.fetch_add(seen, Relaxed)).map(|_, seen| {
            *seen += 1;
            *seen as u64
        })
    };
    Harness::with_parallelism(3).without_failures().assert_ordered(query, (1..=9).chain(1..=3_u64));
    assert_eq!([opened.load(Relaxed), closed_after.load(Relaxed)], [3 * Harness::WAYS, 12 * Harness::WAYS]);
}

#[test]
fn an_accumulator_sees_each_row_once_whatever_follows() {
    let (seen, unused) = (Accumulator::<Vec<i32>>::new(), Accumulator::<i64>::new());
    let program = |env: &Environment, _| {
        let watched = env.from_elements(0..30).with_accumulator(&seen).filter(|&n, seen| {
            seen.push(n);
            true
        });
        let (_, alone) = watched.first(1).collect_with_result()?;
        let (_, twice) = watched.filter_by(|n| n.lt(2)).union(&watched).collect_with_result()?;
        Ok([alone, twice])
    };
    for (way, jobs) in Harness::default().run(program) {
        for job in succeeded(way, jobs) {
            let mut rows = job.accumulator(&seen).unwrap();
            rows.sort();
            assert_eq!((rows, job.accumulator(&unused)), ((0..30).collect(), None), "{way:?}");
        }
    }
}

#[test]
fn a_closures_own_error_is_the_source() {
    let texts = Environment::new().from_elements(["1", "x"]);
    let parse = |text: &str| text.parse::<i32>();
    let failing = [
        texts.try_map(move |text| parse(&text)),
        texts.select(|text| text.try_apply(parse)),
        texts.try_flat_map(move |text| parse(&text).map(Some)),
        texts.try_filter(move |text| parse(text).map(|n| n > 0)).select(|_| lit(0)),
        texts.try_map_partition(move |mut rows, out| rows.try_for_each(|text| parse(&text).map(|n| out.collect(n)))),
        texts.try_with_state(move |_| parse("x"), |_| Ok(())).map(|_, n| *n),
    ];
    for set in failing {
        let error = set.collect().unwrap_err();
        assert!(error.kind() == ErrorKind::Closure && error.source().unwrap().is::<ParseIntError>(), "{error}");
    }
}

#[test]
fn the_budget_honours_least_and_preferred_memory() {
    let env = Environment::builder().memory_limit(64 << 20).build();
    let granted = env.from_elements([0]).with_granted_memory().map(|_, bytes| bytes as u64 >> 20);
    let megabytes = |count: usize| ResourceSpec::memory(count << 20);
    assert_eq!(granted.set_min_resources(megabytes(40)).collect().unwrap(), [40]);
    assert_eq!(granted.set_min_resources(megabytes(1)).set_preferred_resources(megabytes(9)).collect().unwrap(), [9]);
    assert_eq!(granted.set_preferred_resources(megabytes(900)).collect().unwrap(), [32]);
    let greedy = granted.set_min_resources(megabytes(65)).name("model");
    assert_eq!(greedy.min_resources(), Some(megabytes(65)));
    assert_error(&greedy.collect().unwrap_err(), ErrorKind::Limit, &["model", "at least 68157440 bytes"]);
}

#[test]
fn forwarded_fields_keep_a_partitioning_through_a_closure() {
    let query = |env: &Environment, fields: &str| {
        let partitioned = env.from_elements([(1, 10), (2, 20), (1, 30)]).partition_by_hash(|r| r.0);
        let swapped = partitioned.map(|(key, value): (i32, i32)| (value, key)).with_forwarded_fields(fields);
        swapped.group_by(|r| r.1).reduce_group(|rows, out| out.collect(rows.map(|r| r.0).sum::<i32>()))
    };
    assert_rows(|env| query(env, "f0->f1"), [40, 20]);
    let exchanges = |fields| query(&Environment::new(), fields).explain().unwrap().matches("hash exchange").count();
    assert_eq!([exchanges(""), exchanges("f0->f1")], [1, 0]);
    assert_fails(|env| query(env, "f1"), ErrorKind::Plan, &["said to forward `f1`"]);
    assert_fails(|env| query(env, "f2->f0"), ErrorKind::Plan, &["no field `f2`"]);
}

#[test]
fn a_false_claim_to_forward_fails_however_late_it_turns_false() {
    let numbers = |env: &Environment| env.from_elements(0..700_i64).sort_by(|n| n);
    // Every value is still among those of the input, but two have changed places.
    let swap = |n: i64| if n / 2 == 300 { n ^ 1 } else { n };
    let words = ["said to forward `*`"];
    assert_fails(|env| numbers(env).map(swap).with_forwarded_fields("*").sort_by(|n| n), ErrorKind::Plan, &words);
    let repeated = |env: &Environment, change: fn(i64) -> i64| {
        let made = numbers(env).flat_map(move |n: i64| vec![change(n); n as usize % 3]);
        made.with_forwarded_fields("*").sort_by(|n| n)
    };
    assert_rows(|env| repeated(env, |n| n).filter_by(|n| n.gt(697)), [698_i64, 698]);
    assert_fails(|env| repeated(env, |n| if n == 601 { 5 } else { n }), ErrorKind::Plan, &words);
}

#[test]
fn a_schema_lists_the_columns() {
    assert_eq!(
        Environment::new().from_elements([(1_u8, Some("a"))]).schema().unwrap().to_string(),
        "_0: u8\n_1: Option<String>\n"
    );
}
