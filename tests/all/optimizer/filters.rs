//! Where filters end up.

use arrowset::ErrorKind;
use arrowset::prelude::*;

use super::{assert_plan, assert_plan_has, orders, plan_of, refunds};
use crate::harness::{assert_fails, assert_ordered, assert_rows};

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
        Before
          Select [value = id]
            Filter total > 100 and amount < id and amount >= 0
              Join (inner) on id == order
                Scan collection [id, total, note]
                Scan collection [order, amount]
        After
          Select [id]
            Filter amount < id
              Join (inner) on id == order, searching by id > amount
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
        Before
          Select [value = _0]
            Filter _0 > 1 and _1 < 300
              Select [_0 = id, _1 = max(total), _2 = count()]
                Aggregate [max(total), count()] per id
                  Scan collection [id, total, note]
        After
          Select [id]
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
fn a_filter_that_can_fail_sends_a_copy_ahead_and_still_fails_where_it_was_written() {
    let query = |env: &Environment, ids: [i32; 1]| {
        let joined = refunds(env).join(&env.from_elements(ids)).where_(|r| r.order).equal_to(|id| id);
        joined.filter_by(|(r, _)| (10 / r.amount).eq(2)).select(|(r, _)| r.order)
    };
    assert_plan_has(
        |env| query(env, [1]),
        &["Filter 10 / amount == 2", "Join", "Filter (10 / amount == 2 or it fails)"],
    );
    assert_rows(|env| query(env, [1]), [1]);
    assert_fails(|env| query(env, [2]), ErrorKind::Arithmetic, &["10 / amount"]);
}

#[test]
fn a_filter_on_a_key_reaches_the_other_side_from_above_or_below_the_join() {
    let joined = |orders: DataSet<_>| {
        orders.join(&refunds(orders.environment())).where_(|o: Cols<super::Order>| o.id).equal_to(|r| r.order)
    };
    let above = |env: &Environment| joined(orders(env)).filter_by(|(o, _)| o.id.gt(1)).select(|(_, r)| r.amount);
    let below = |env: &Environment| joined(orders(env).filter_by(|o| o.id.gt(1))).select(|(_, r)| r.amount);
    for query in [&above as &(dyn Fn(&Environment) -> _ + Sync), &below] {
        assert_rows(query, [0]);
        assert_plan_has(query, &["Join", "Filter id > 1", "Filter order > 1"]);
    }
}

#[test]
fn a_filter_on_the_right_side_s_key_leaves_the_preserved_side_whole() {
    let some = |env: &Environment| refunds(env).filter_by(|r| r.order.gt(1));
    assert_rows(
        |env| orders(env).anti_join(&some(env)).where_(|o| o.id).equal_to(|r| r.order).select(|o| o.id),
        [1, 3],
    );
    assert_rows(
        |env| {
            orders(env)
                .left_outer_join(&some(env))
                .where_(|o| o.id)
                .equal_to(|r| r.order)
                .select(|(o, r)| (o.id, r.amount))
        },
        [(1, None), (2, Some(0)), (3, None)],
    );
}

#[test]
fn a_disjunction_over_a_cross_gives_a_key_and_a_filter_for_each_side() {
    let query = |env: &Environment| {
        let pairs = orders(env).cross(&refunds(env)).filter_by(|(o, r)| {
            (o.id.eq(r.order) & o.total.lt(100) & r.amount.eq(5))
                | (o.id.eq(r.order) & o.total.gt(250) & r.amount.eq(0))
        });
        pairs.select(|(o, _)| o.id)
    };
    assert_rows(query, [1]);
    let parts =
        ["Join (inner) on id == order", "Filter total < 100 or total > 250", "Filter amount == 5 or amount == 0"];
    assert_plan_has(query, &parts);
}

#[test]
fn an_outer_join_pads_only_what_survives() {
    let full =
        |env: &Environment| orders(env).full_outer_join(&refunds(env)).where_(|o| o.id).equal_to(|r| r.order + 2);
    let left = |env: &Environment| full(env).filter_by(|(o, _)| o.total.gt(100)).select(|(o, r)| (o.id, r.amount));
    assert_rows(left, [(Some(2), None), (Some(3), Some(5))]);
    assert_plan_has(left, &["Join (left outer)", "Filter total > 100"]);

    let inner = |env: &Environment| {
        let rejoined = full(env).semi_join(&refunds(env)).where_(|(_, r)| r.amount).equal_to(|r| r.amount);
        rejoined.filter_by(|(o, _)| o.is_some()).select(|(o, _)| o.id)
    };
    assert_rows(inner, [Some(3)]);
    assert_plan_has(inner, &["Join (inner)"]);
}

#[test]
fn constants_are_folded_unless_they_fail() {
    let query = |env: &Environment| orders(env).filter_by(|o| o.total.gt(lit(20) * 5) & lit(1).lt(2)).select(|o| o.id);
    assert_rows(query, [2, 3]);
    assert!(plan_of(query).contains("Filter total > 100\n"));
    assert_plan_has(|env| orders(env).filter_by(|o| o.id.gt(1) & lit(1).gt(2)), &["First 0"]);
    assert_rows(|env| orders(env).filter_by(|_| lit(1).gt(2)).select(|_| lit(1) / 0), [0; 0]);
    assert_rows(|env| orders(env).group_by(|_| lit(1)).select(|g| g.count()).filter_by(|_| lit(false)), [0_i64; 0]);
}
