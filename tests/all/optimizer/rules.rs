//! The plan before and after each rule that `filters` and `joins` do not show.

use arrowset::prelude::*;

use super::{assert_plan, orders, refunds};
use crate::harness::assert_rows;

#[test]
fn unions_are_flattened() {
    let query = |env: &Environment| {
        let one = |n: i32| env.from_elements([n]);
        one(1).union(&one(2)).union(&one(3).union(&one(4)))
    };
    assert_plan(
        query,
        "
        Before
          Union
            Union
              Scan collection [value]
              Scan collection [value]
            Union
              Scan collection [value]
              Scan collection [value]
        After
          Union
            Scan collection [value]
            Scan collection [value]
            Scan collection [value]
            Scan collection [value]
    ",
    );
}

#[test]
fn constants_are_folded() {
    let query = |env: &Environment| refunds(env).filter_by(|r| r.amount.gt(lit(20) * 5));
    assert_plan(
        query,
        "
        Before
          Filter amount > 20 * 5
            Scan collection [order, amount]
        After
          Filter amount > 100
            Scan collection [order, amount]
    ",
    );
}

#[test]
fn an_outer_join_whose_padding_is_dropped_becomes_inner() {
    let query = |env: &Environment| {
        orders(env)
            .left_outer_join(&refunds(env))
            .where_(|o| o.id)
            .equal_to(|r| r.order)
            .filter_by(|(_, r)| r.amount.gt(0))
            .select(|(o, _)| o.id)
    };
    assert_plan(
        query,
        "
        Before
          Select [value = id]
            Filter amount > 0
              Join (left outer) on id == order
                Scan collection [id, total, note]
                Select [is_some = true, order, amount]
                  Scan collection [order, amount]
        After
          Select [id]
            Join (inner) on id == order
              Scan collection [id]
              Select [order]
                Filter amount > 0
                  Scan collection [order, amount]
    ",
    );
}

#[test]
fn a_cross_with_an_equality_becomes_a_join() {
    let query = |env: &Environment| {
        orders(env).cross(&refunds(env)).filter_by(|(o, r)| o.id.eq(r.order)).select(|(o, _)| o.total)
    };
    assert_plan(
        query,
        "
        Before
          Select [value = total]
            Filter id == order
              Join (inner) on every pair
                Scan collection [id, total, note]
                Scan collection [order, amount]
        After
          Select [total]
            Join (inner) on id == order
              Scan collection [id, total]
              Scan collection [order]
    ",
    );
}

#[test]
fn a_distinct_count_becomes_two_groupings() {
    let query =
        |env: &Environment| refunds(env).group_by(|r| r.order).select(|g| (g.key, g.count_distinct(|r| r.amount)));
    assert_plan(
        query,
        "
        Before
          Select [_0 = order, _1 = count_distinct(amount)]
            Aggregate [count_distinct(amount)] per order
              Scan collection [order, amount]
        After
          Select [order, count_distinct(amount)]
            Aggregate [count(amount)] per order
              Distinct [order, amount]
                Scan collection [order, amount]
    ",
    );
}

#[test]
fn a_set_that_is_built_twice_is_shared() {
    let query = |env: &Environment| {
        let all = refunds(env);
        let ids = || all.select(|r| r.order).distinct();
        ids().union(&ids())
    };
    assert_plan(
        query,
        "
        Before
          Union
            Distinct [value]
              Select [value = order]
                Scan collection [order, amount]
            Distinct [value]
              Select [value = order]
                Scan collection [order, amount]
        After
          Shared set 1
            Distinct [order]
              Scan collection [order]
          Union
            Reuse shared set 1 [value]
            Reuse shared set 1 [value]
    ",
    );
}

#[test]
fn an_order_that_is_there_already_is_used() {
    let query = |env: &Environment| refunds(env).sort_by(|r| (r.order, r.amount)).sort_by(|r| r.order);
    assert_plan(
        query,
        "
        Before
          Sort by order
            Sort by order, amount
              Scan collection [order, amount]
        After
          Sort by order, amount
            Scan collection [order, amount]
    ",
    );
}

#[test]
fn selects_are_merged_and_unused_columns_dropped() {
    let query = |env: &Environment| orders(env).select(|o| (o.note, o.total + 1)).select(|pair| pair.1 * 2);
    assert_plan(
        query,
        "
        Before
          Select [value = _1 * 2]
            Select [_0 = note, _1 = total + 1]
              Scan collection [id, total, note]
        After
          Select [value = (total + 1) * 2]
            Scan collection [total]
    ",
    );
}

#[test]
fn a_grouping_starts_below_a_join() {
    let query = |env: &Environment| {
        let sales = env.from_collection((0..4000).map(|n| (n % 3, n)));
        let joined = sales.join(&orders(env)).where_(|sale| sale.0).equal_to(|o| o.id);
        joined.group_by(|(_, o)| o.note).select(|g| (g.key, g.max(|(sale, _)| sale.1)))
    };
    assert_plan(
        query,
        "
        Before
          Select [_0 = note, _1 = max(_0._1)]
            Aggregate [max(_0._1)] per note
              Join (inner) on left._0 == id
                Scan collection [_0, _1]
                Scan collection [id, total, note]
        After
          Select [note, max(_0._1)]
            Select [note, max(_0._1) = max(max(_1))]
              Aggregate [max(max(_1))] per note
                Join (inner) on left._0 == id
                  Aggregate [max(_1)] per _0
                    Scan collection [_0, _1]
                  Scan collection [id, note]
    ",
    );
}

#[test]
fn a_limit_on_a_sort_becomes_a_top_k_below_an_outer_join() {
    let query = |env: &Environment| {
        orders(env)
            .left_outer_join(&refunds(env))
            .where_(|o| o.id)
            .equal_to(|r| r.order)
            .sort_by(|(o, _)| o.total)
            .first(1)
            .select(|(o, r)| (o.id, r.amount))
    };
    assert_plan(
        query,
        "
        Before
          Select [_0 = id, _1 = amount]
            First 1
              Sort by total
                Join (left outer) on id == order
                  Scan collection [id, total, note]
                  Select [is_some = true, order, amount]
                    Scan collection [order, amount]
        After
          Select [id, amount]
            Select [id, amount]
              Top 1 by total
                Select [id, total, amount]
                  Join (left outer) on id == order
                    Top 1 by total
                      Scan collection [id, total]
                    Select [order, amount]
                      Scan collection [order, amount]
    ",
    );
}

#[test]
fn joins_are_reordered_and_keep_their_names() {
    let query = |env: &Environment| {
        let (many, most) =
            (env.from_collection((0..4000).map(|n| (n, n % 50))), env.from_collection((0..8000).map(|n| n % 50)));
        let large = many.join(&most).where_(|pair| pair.1).equal_to(|n| n).name("large");
        large.join(&refunds(env)).where_(|(pair, _)| pair.0).equal_to(|r| r.order).name("small").select(|((_, n), _)| n)
    };
    assert_plan(
        query,
        "
        Before
          Select [value = _0._1]
            Join (inner) on left._0 == order, named \"small\"
              Join (inner) on left._1 == value, named \"large\"
                Scan collection [_0, _1]
                Scan collection [value]
              Scan collection [order, amount]
        After
          Select [value]
            Join (inner) on left._1 == value, named \"large\"
              Select [left._1]
                Join (inner) on left._0 == order, named \"small\"
                  Scan collection [_0, _1]
                  Scan collection [order]
              Scan collection [value]
    ",
    );
}

#[test]
fn a_text_file_that_is_used_twice_is_parsed_once_if_its_rows_fit() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("pairs.csv");
    std::fs::write(&path, "1,2\n".repeat(1 << 19)).unwrap();
    for (memory_limit, scans) in [(1 << 30, 1), (32 << 20, 2)] {
        let pairs = Environment::builder().memory_limit(memory_limit).build().read_csv::<(i64, i64)>(&path);
        let sum = pairs.select(|pair| pair.0).union(&pairs.select(|pair| pair.1)).sum(|n| n);
        let analysis = sum.explain_analyze().unwrap();
        assert_eq!(analysis.matches("Scan csv").count(), scans, "{analysis}");
        assert_eq!(sum.collect().unwrap(), [3 << 19]);
    }
}

#[test]
fn a_shared_set_leaves_out_only_what_all_its_readers_drop() {
    let query = |env: &Environment, is_read_whole: bool| {
        let sales = env.from_elements((0..60).map(|n| (n % 6, i64::from(n))));
        let months = sales.group_by(|sale| sale.0).select(|g| (g.key, g.sum(|sale| sale.1)));
        let both = months.filter_by(|m| m.0.eq(1) & m.1.gt(0)).union(&months.filter_by(|m| m.0.eq(2)));
        if is_read_whole { both.union(&months) } else { both }
    };
    let month = |n: i32| (n, 270 + 10 * i64::from(n));
    assert_rows(|env| query(env, false), [1, 2].map(month));
    assert_rows(|env| query(env, true), [1, 2, 0, 1, 2, 3, 4, 5].map(month));
    for is_read_whole in [false, true] {
        let analysis = query(&Environment::new(), is_read_whole).explain_analyze().unwrap();
        let has_twenty_rows = analysis.lines().any(|line| line.contains("Filter") && line.trim().starts_with("20 "));
        assert_eq!(has_twenty_rows, !is_read_whole, "{analysis}");
    }
}
