//! The methods of lists, and lists exploded into rows.

use std::collections::BTreeMap;

use arrowset::prelude::*;

use super::check;
use crate::harness::{Random, assert_ordered};

#[test]
fn a_list_has_a_length_and_items() {
    let rows = [Some(vec![Some(1), None]), Some(vec![]), None, Some(vec![Some(2), Some(3)])];
    let expected = [(Some(2_i64), None), (Some(0), None), (None, None), (Some(2), Some(3))];
    check(&rows, |list| (list.len(), list.get(1)), expected);
}

#[test]
fn explode_keeps_the_order_and_drops_rows_without_items() {
    let rows = Random::seeded(1).rows(60, |random, number| {
        let items = random.0.usize(..5).pow(2);
        (number, random.maybe(|random| random.rows(items, |r, _| (r.decimal(), r.maybe(Random::text)))))
    });
    let kept = rows.iter().filter(|row| row.0 % 3 > 0);
    let pairs = kept.flat_map(|row| row.1.iter().flatten().map(move |item| (row, item)));
    let exploded = |env: &Environment| env.from_elements(&rows).filter_by(|r| (r.0 % 3).gt(0)).explode(|r| r.1);
    assert_ordered(exploded, pairs.clone());
    assert_ordered(|env| exploded(env).select(|(_, item)| item.1), pairs.map(|(_, item)| &item.1));
}

#[test]
fn a_map_explodes_into_its_entries() {
    let rows = [BTreeMap::from([(2, "b"), (1, "a")])];
    assert_ordered(|env| env.from_elements(&rows).explode(|map| map).select(|(_, entry)| entry), [(1, "a"), (2, "b")]);
}
