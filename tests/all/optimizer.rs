//! What each rewrite does to a plan, and what it must leave alone.

use std::fmt::Debug;

use arrowset::prelude::*;

use crate::harness::{assert_ordered, assert_rows};

#[derive(Record, Debug)]
struct Order {
    id: i32,
    total: i32,
    note: String,
}

#[derive(Record, Debug)]
struct Refund {
    order: i32,
    amount: i32,
}

fn orders(env: &Environment) -> DataSet<Order> {
    env.from_elements([(1, 50), (2, 200), (3, 300)].map(|(id, total)| Order { id, total, note: format!("note {id}") }))
}

fn refunds(env: &Environment) -> DataSet<Refund> {
    env.from_elements([(1, 5), (2, 0)].map(|(order, amount)| Refund { order, amount }))
}

#[track_caller]
fn assert_plan<T: Record>(query: impl Fn(&Environment) -> DataSet<T>, expected: &str) {
    let explained = query(&Environment::new()).explain().unwrap();
    let logical = explained.split_once("Physical plan").unwrap().0.trim_start_matches("Logical plan");
    let lines = |text: &str| {
        let indent = text.trim_start_matches('\n').len() - text.trim_start().len();
        text.lines()
            .filter_map(|line| line.get(indent..).filter(|line| !line.trim().is_empty()))
            .collect::<Vec<_>>()
            .join("\n")
    };
    assert!(lines(logical) == lines(expected), "{explained}");
}

#[test]
fn filters_and_pruning_reach_both_scans_of_an_inner_join() {
    let query = |env: &Environment| {
        let joined = orders(env).join(&refunds(env)).where_(|o| o.id).equal_to(|r| r.order);
        joined.filter_by(|(o, r)| o.total.gt(100) & r.amount.lt(o.id) & r.amount.ge(0)).select(|(o, _)| o.id)
    };
    assert_rows(query, [2]);
    assert_plan(
        query,
        "
        Select [value = id]
          Filter amount < id
            Join (inner) on id == order
              Select [id]
                Filter total > 100
                  Scan collection [id, total]
              Filter amount >= 0
                Scan collection [order, amount]
    ",
    );
}

#[test]
fn a_filter_on_the_padded_side_stays_above_a_left_join() {
    let query = |env: &Environment| {
        let joined = orders(env).left_outer_join(&refunds(env)).where_(|o| o.id).equal_to(|r| r.order);
        joined.filter_by(|(_, r)| r.amount.unwrap_or(0).eq(0)).select(|(o, _)| o.id)
    };
    assert_rows(query, [2, 3]);
}

#[test]
fn a_filter_that_can_fail_never_sees_the_rows_that_were_removed_before_it() {
    let after_a_filter =
        |env: &Environment| refunds(env).filter_by(|r| r.amount.ne(0)).filter_by(|r| (10 / r.amount).eq(2));
    assert_rows(|env| after_a_filter(env).select(|r| r.order), [1]);

    let after_a_join = |env: &Environment| {
        let joined = refunds(env).join(&env.from_elements([1])).where_(|r| r.order).equal_to(|id| id);
        joined.select(|(r, _)| 10 / r.amount).filter_by(|share| share.gt(0))
    };
    assert_rows(after_a_join, [2]);
}

#[test]
fn a_closure_never_sees_the_rows_that_a_join_removed() {
    let query = |env: &Environment| {
        let joined = refunds(env).join(&env.from_elements([1])).where_(|r| r.order).equal_to(|id| id);
        joined.filter_by(|(r, _)| r.amount.apply(|amount| 10 / amount > 0)).select(|(r, _)| r.order)
    };
    assert_rows(query, [1]);
}

#[test]
fn a_filter_on_a_key_passes_a_grouping_and_one_on_an_aggregate_does_not() {
    let query = |env: &Environment| {
        let totals = orders(env).group_by(|o| o.id).select(|g| (g.key, g.max(|o| o.total), g.count()));
        totals.filter_by(|t| t.0.gt(1) & t.1.lt(300)).select(|t| t.0)
    };
    assert_rows(query, [2]);
    assert_plan(
        query,
        "
        Select [value = _0]
          Select [_0 = id]
            Filter max(total) < 300
              Aggregate [max(total)] per id
                Filter id > 1
                  Scan collection [id, total]
    ",
    );
}

#[test]
fn a_filter_stays_above_first() {
    assert_ordered(|env| env.from_elements([3, 1, 2]).sort_by(|n| n).first(2).filter_by(|n| n.gt(1)), [2]);
    assert_rows(
        |env| env.from_elements([(1, 1), (1, 2)]).group_by(|r| r.0).first(1).filter_by(|r| r.1.gt(1)),
        [(0, 0); 0],
    );
}

#[test]
fn first_after_a_sort_is_a_top_k() {
    let query = |env: &Environment| orders(env).sort_by(|o| o.total.desc()).select(|o| o.id).first(2);
    assert_ordered(query, [3, 2]);
    assert_plan(
        query,
        "
        Select [value = id]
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
