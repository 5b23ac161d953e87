//! Records, row closures, unions and limits.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use arrowset::ErrorKind;
use arrowset::prelude::*;

use crate::harness::{assert_fails, assert_ordered};

#[derive(Record, Clone, Debug, PartialEq)]
struct Address {
    city: String,
    zip: Option<u32>,
}

#[derive(Record, Clone, Debug, PartialEq)]
struct Person {
    name: String,
    born: NaiveDate,
    home: Option<Address>,
}

fn people() -> Vec<Person> {
    let person =
        |name: &str, year, home| Person { name: name.into(), born: NaiveDate::from_ymd_opt(year, 3, 1).unwrap(), home };
    vec![
        person("first", 1990, Some(Address { city: "Lyon".into(), zip: Some(69001) })),
        person("second, with a long name", 1960, None),
        person("third", 2001, Some(Address { city: String::new(), zip: None })),
    ]
}

#[test]
fn nested_and_optional_records_come_back_as_they_went_in() {
    assert_ordered(
        |env| env.from_elements(people()).map(|person| (person, Some(None::<i8>))),
        people().into_iter().map(|p| (p, Some(None::<i8>))),
    );
}

#[test]
fn fields_of_an_optional_record_are_optional_once() {
    let query = |env: &Environment| env.from_elements(people()).select(|p| (p.home.city, p.home.zip, p.home.is_some()));
    assert_ordered(query, [(Some("Lyon"), Some(69001_u32), true), (None, None, false), (Some(""), None, true)]);
}

#[test]
fn row_wise_operators_keep_order() {
    let query = |env: &Environment| {
        let odd = env.from_elements(0..40).filter(|n| n % 2 == 1).filter_by(|n| n.lt(30));
        odd.flat_map(|n| [n, -n])
            .select(|n| (n, n.apply(|n| n.to_string())))
            .map(|(n, text)| format!("{text}/{}", n * 2))
    };
    assert_ordered(query, (1..30).step_by(2).flat_map(|n| [n, -n]).map(|n| format!("{n}/{}", n * 2)));
}

#[test]
fn one_row_may_collect_many_batches() {
    let many =
        Environment::new().from_elements([50_000]).flat_map_into(|count, out| (0..count).for_each(|n| out.collect(n)));
    assert!(many.collect().unwrap() == (0..50_000).collect::<Vec<i32>>());
}

#[test]
fn a_union_is_one_set_after_the_other() {
    let query = |env: &Environment| env.from_elements(0..12).union(&env.from_elements(5..20).sort_by(|n| n.desc()));
    assert_ordered(query, (0..12).chain((5..20).rev()));
}

#[test]
fn first_takes_the_leading_rows() {
    for limit in [0, 1, 7, 34, 1000] {
        assert_ordered(
            |env| env.from_elements(0..100).filter_by(|n| (n % 3).eq(0)).first(limit),
            (0..100).step_by(3).take(limit),
        );
    }
}

#[test]
fn first_stops_an_endless_closure() {
    assert_eq!(
        Environment::new().from_elements([5_i64]).flat_map(|start| start..).first(3).collect().unwrap(),
        [5, 6, 7]
    );
}

#[test]
fn a_set_used_twice_is_computed_once() {
    let calls = Arc::new(AtomicUsize::new(0));
    let counter = calls.clone();
    let counted = Environment::new().from_elements(0..10).map(move |n| (n, counter.fetch_add(1, Relaxed) as u64));
    assert_eq!(counted.filter_by(|r| r.0.lt(3)).union(&counted).count().unwrap(), 13);
    assert_eq!(calls.load(Relaxed), 10);
}

#[test]
fn overflow_and_division_by_zero_name_their_expression() {
    assert_fails(
        |env| env.from_elements([(1, 1), (i32::MAX, 1)]).select(|r| r.0 + r.1),
        ErrorKind::Arithmetic,
        &["_0 + _1"],
    );
    assert_fails(
        |env| env.from_elements([(6, 3), (1, 0)]).select(|r| r.0 / r.1),
        ErrorKind::Arithmetic,
        &["_0 / _1", "zero"],
    );
}

#[test]
fn a_column_is_valid_only_inside_its_closure() {
    let query = |env: &Environment| {
        let mut leaked = None;
        let numbers = env.from_elements([1]).select(|n| *leaked.insert(n));
        numbers.select(|n| n + leaked.unwrap())
    };
    assert_fails(query, ErrorKind::Plan, &["closure"]);
}
