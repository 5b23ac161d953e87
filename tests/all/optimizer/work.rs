//! Work that is done once, or on fewer rows.

use arrowset::prelude::*;

use super::{assert_plan, assert_plan_has, orders, plan_of, refunds};
use crate::harness::{assert_ordered, assert_rows};

#[test]
fn first_after_a_sort_is_a_top_k() {
    let query = |env: &Environment| orders(env).sort_by(|o| o.total.desc()).select(|o| o.id).first(2);
    assert_ordered(query, [3, 2]);
    assert_plan(
        query,
        "
        Before
          First 2
            Select [value = id]
              Sort by total desc
                Scan collection [id, total, note]
        After
          Select [id]
            Top 2 by total desc
              Scan collection [id, total]
    ",
    );
}

#[test]
fn a_shared_set_keeps_the_columns_of_all_its_readers_and_takes_no_reader_s_filter() {
    let query = |env: &Environment| {
        let sorted = orders(env).sort_by(|o| o.id);
        sorted.filter_by(|o| o.id.gt(2)).select(|o| o.id).union(&sorted.select(|o| o.total))
    };
    assert_ordered(query, [3, 50, 200, 300]);
    assert!(query(&Environment::new()).explain().unwrap().contains("Scan collection [id, total]"));
}

#[test]
fn a_set_that_is_spelt_out_twice_is_computed_once() {
    let query = |env: &Environment| {
        let orders = orders(env);
        let largest =
            |least: i32| orders.filter_by(|o| o.id.gt(least)).group_by(|o| o.id).select(|g| g.max(|o| o.total));
        largest(1).union(&largest(1)).union(&largest(2))
    };
    assert_rows(query, [200, 200, 300, 300, 300]);
    assert_eq!(plan_of(query).matches("Aggregate").count(), 2);
}

#[test]
fn a_top_k_of_the_preserved_side_comes_before_an_outer_join_but_not_before_an_inner_one() {
    let outer = |env: &Environment| {
        let joined = orders(env).left_outer_join(&refunds(env)).where_(|o| o.id).equal_to(|r| r.order);
        joined.sort_by(|(o, _)| o.total.desc()).first(2).select(|(o, r)| (o.id, r.amount))
    };
    assert_ordered(outer, [(3, None), (2, Some(0))]);
    assert_plan_has(outer, &["Top 2", "Join", "Top 2"]);
    let inner = |env: &Environment| {
        let joined = orders(env).join(&refunds(env)).where_(|o| o.id).equal_to(|r| r.order);
        joined.sort_by(|(o, _)| o.total.desc()).first(1).select(|(o, _)| o.id)
    };
    assert_ordered(inner, [2]);
}

#[test]
fn first_limits_both_sides_of_a_cross() {
    let query = |env: &Environment| env.from_elements([7; 9]).cross(&env.from_elements([8; 2])).first(3);
    assert_rows(query, [(7, 8); 3]);
    assert_plan_has(query, &["First 3", "Join", "First 3", "First 3"]);
}

#[test]
fn many_rows_for_each_key_are_aggregated_before_their_join() {
    // The sums of store 0 and of store 1 each overflow, though together they do not.
    let amount = |n: i64| [i64::MAX, -i64::MAX, n][n as usize % 3];
    let query = |env: &Environment| {
        let sales = env.from_elements((0..60).map(|n| (n % 3, amount(n), (n % 2 == 0).then_some(n))));
        let stores = env.from_elements([(0_i64, "north"), (1, "north"), (2, "south"), (2, "south"), (9, "west")]);
        stores
            .left_outer_join(&sales)
            .where_(|store| store.0)
            .equal_to(|sale| sale.0)
            .group_by(|(store, _)| store.1)
            .select(|g| {
                let defaulted = g.max(|(_, sale)| sale.2.unwrap_or(-1));
                (g.key, g.count(), g.sum(|(_, sale)| sale.1.unwrap_or(7)), g.min(|(_, sale)| sale.2), defaulted)
            })
    };
    assert_rows(
        query,
        [("north", 40_i64, 0_i64, Some(0_i64), 58_i64), ("south", 40, 1220, Some(2), 56), ("west", 1, 7, None, -1)],
    );
    assert_plan_has(query, &["Aggregate", "Join", "Aggregate"]);
}

#[test]
fn each_distinct_count_of_a_whole_set_is_a_grouping_of_its_own() {
    let query = |env: &Environment, rows: i32| {
        env.from_elements((0..rows).map(|n| (n % 7, (n % 2 == 0).then_some(n % 10)))).summarize(|all| {
            (
                all.mean(|r| r.0),
                all.count_distinct(|r| r.0),
                all.count(),
                all.count_distinct(|r| r.1),
                all.last(|r| r.0),
            )
        })
    };
    assert_rows(|env| query(env, 21), [(Some(3.0), 7_i64, 21_i64, 5_i64, Some(6))]);
    assert_rows(|env| query(env, 0), [(None::<f64>, 0_i64, 0_i64, 0_i64, None::<i32>)]);
    assert_plan_has(|env| query(env, 21), &["Distinct [_0]", "Distinct [_1]"]);

    let in_a_loop = |env: &Environment| {
        env.generate_sequence(0, 11).iterate(3, |numbers| {
            let counts = numbers.summarize(|all| (all.count_distinct(|n| n / 2), all.count_distinct(|n| n % 2)));
            counts.flat_map(|(halves, remainders)| 0..halves + remainders)
        })
    };
    assert_rows(in_a_loop, 0..5_i64);
}
