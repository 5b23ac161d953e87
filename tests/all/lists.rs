//! Vectors, arrays and maps as columns.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use arrowset::prelude::*;

use crate::harness::{Random, assert_ordered, assert_rows};

#[derive(Record, Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Part {
    name: String,
    price: Decimal<2>,
    sizes: Vec<u8>,
}

fn parts(seed: u64, count: usize) -> Vec<(Vec<Part>, i32)> {
    let mut random = Random::seeded(seed);
    let known = random.rows(3, |r, n| Part { name: r.text(), price: r.decimal(), sizes: vec![0; n as usize] });
    random.rows(count, |r, n| ((0..r.0.u8(..3)).map(|_| r.one_of(&known)).collect(), n))
}

#[test]
fn lists_are_keys_of_sorts_groups_and_joins() {
    let (rows, others) = (parts(1, 80), parts(1, 9));
    let mut sorted = rows.clone();
    sorted.sort_by(|a, b| b.0.cmp(&a.0));
    assert_ordered(|env| env.from_elements(&rows).sort_by(|r| r.0.desc()), &sorted);

    let mut counts = BTreeMap::new();
    rows.iter().for_each(|row| *counts.entry(&row.0).or_insert(0_i64) += 1);
    assert_rows(|env| env.from_elements(&rows).group_by(|r| r.0).select(|g| (g.key, g.count())), counts);

    let pairs = rows.iter().flat_map(|a| others.iter().filter(|b| a.0 == b.0).map(move |b| (a, b)));
    assert_rows(
        |env| env.from_elements(&rows).join(&env.from_elements(&others)).where_(|r| r.0).equal_to(|r| r.0),
        pairs,
    );
}

#[test]
fn lists_have_a_least_and_a_greatest() {
    let rows = parts(2, 200);
    let of = |key| rows.iter().filter(move |row| row.1 % 3 == key).map(|row| &row.0).collect::<BTreeSet<_>>();
    assert_rows(
        |env| env.from_elements(&rows).group_by(|r| r.1 % 3).select(|g| (g.key, g.min(|r| r.0), g.max(|r| r.0))),
        (0..3).map(|key| (key, of(key).pop_first().unwrap(), of(key).pop_last().unwrap())),
    );
}

#[test]
fn none_differs_from_an_empty_list_and_floats_are_keys_inside_one() {
    let lists = [None, Some(vec![]), Some(vec![None]), Some(vec![Some(0.0)]), Some(vec![Some(-0.0)]), None];
    let counts = |env: &Environment| env.from_elements(&lists).group_by(|list| list).select(|g| (g.key, g.count()));
    assert_ordered(|env| counts(env).sort_by(|r| r.0).select(|r| r.1), [1_i64, 2, 1, 2]);
    assert_ordered(
        |env| env.from_elements(&lists).select(|list| list.unwrap_or(vec![Some(7.0)]).eq(vec![Some(7.0)])),
        [true, false, false, false, false, true],
    );
}

#[test]
fn closures_borrow_lists_and_return_borrowed_items() {
    let lines = |env: &Environment| env.from_elements(["a b", "", "the longest word here"]);
    let words = |env: &Environment| {
        lines(env).select(|line| line.apply_into(|line, out| out.set(Vec::from_iter(line.split_whitespace()))))
    };
    assert_ordered(|env| words(env).filter(|words| words.len() != 4), [&["a", "b"][..], &[]]);
    assert_ordered(
        |env| words(env).select(|words| words.apply(|words| words.iter().map(|word| word.len() as i64).sum::<i64>())),
        [2_i64, 0, 18],
    );
}

#[test]
fn equal_maps_are_one_key() {
    let map = || HashMap::from([("b", [1, 2]), ("a", [3, 4]), ("c", [5, 6])]);
    assert_rows(|env| env.from_elements((0..20).map(|_| map())).group_by(|map| map).select(|g| g.count()), [20_i64]);
}
