//! The graphs of stages that plans are lowered to.

use arrowset::prelude::*;

use super::{assert_lines, orders, refunds};

#[track_caller]
fn assert_stages<T: Record>(query: impl Fn(&Environment) -> DataSet<T>, expected: &str) {
    let explained = query(&Environment::builder().parallelism(2).build()).explain().unwrap();
    assert_lines(explained.split_once("Physical plan\n").unwrap().1, expected);
}

#[test]
fn a_grouping_and_a_sort_each_end_a_stage() {
    let query =
        |env: &Environment| refunds(env).group_by(|r| r.order).select(|g| (g.key, g.count())).sort_by(|pair| pair.1);
    assert_stages(
        query,
        "
          Stage 1
            Exchange by the hash of order, pre-aggregated
              Scan collection [order]  (about 2 rows)
          Stage 2
            Exchange by ranges of count()
              Select [order, count()]  (about 1 row)
                Aggregate [count()] per order  (per worker, then hash exchange; about 1 row)
                  From stage 1
          Stage 3
            Result
              Sort by count()  (range exchange, radix sort; about 1 row)
                From stage 2
    ",
    );
}

#[test]
fn a_small_side_becomes_a_table_and_a_runtime_filter() {
    let query =
        |env: &Environment| env.from_collection(0..100_000).join(&refunds(env)).where_(|n| n).equal_to(|r| r.order);
    assert_stages(
        query, "
          Stage 1
            Buffer
              Scan collection [order, amount]  (about 2 rows)
          Stage 2
            Build a runtime filter of order
              From stage 1
          Stage 3
            Build a table [order]
              From stage 1
          Stage 4
            Result
              Join (inner) on value == order  (broadcast exchange, one table of the second input; adaptive; about 2 rows)
                Runtime filter on value
                  Scan collection [value]  (about 100000 rows)
                    From stage 2
                  From stage 2
                From stage 3
    ",
    );
}

#[test]
fn a_grouping_by_the_key_of_a_join_exchanges_nothing_more() {
    let query = |env: &Environment| {
        orders(env)
            .join(&refunds(env))
            .hint(JoinHint::RepartitionHashSecond)
            .where_(|o| o.id)
            .equal_to(|r| r.order)
            .group_by(|(o, _)| o.id)
            .select(|g| (g.key, g.max(|(_, r)| r.amount)))
    };
    assert_stages(
        query, "
          Stage 1
            Buffer
              Scan collection [order, amount]  (about 2 rows)
          Stage 2
            Build a runtime filter of order
              From stage 1
          Stage 3
            Exchange by the hash of id
              Runtime filter on id
                Scan collection [id]  (about 3 rows)
                  From stage 2
                From stage 2
          Stage 4
            Exchange by the hash of order
              From stage 1
          Stage 5
            Result
              Select [id, max(amount)]  (about 1 row)
                Aggregate [max(amount)] per id  (in the buckets of its input; about 1 row)
                  Join (inner) on id == order, hint RepartitionHashSecond  (hash exchange, tables of the second input; about 2 rows)
                    From stage 3
                    From stage 4
    ",
    );
}

#[test]
fn a_shared_set_is_one_stage_with_two_readers() {
    let query = |env: &Environment| {
        let shared = refunds(env).map(|r| r.amount);
        shared.select(|n| n + 1).union(&shared.distinct())
    };
    assert_stages(
        query,
        "
          Stage 1
            Buffer
              Closure map [value]  (about 2 rows)
                Scan collection [order, amount]  (about 2 rows)
          Stage 2
            Exchange by the hash of value, pre-aggregated
              Reuse shared set 1 [value]  (about 2 rows)
                From stage 1
          Stage 3
            Result
              Union  (about 3 rows)
                Select [value = value + 1]  (about 2 rows)
                  Reuse shared set 1 [value]  (about 2 rows)
                    From stage 1
                Distinct [value]  (per worker, then hash exchange; about 1 row)
                  From stage 2
    ",
    );
}

#[test]
fn a_loop_has_stages_for_what_stays_and_for_its_body() {
    let query = |env: &Environment| {
        env.from_elements([1])
            .iterate(3, |set| set.join(&refunds(env)).where_(|n| n).equal_to(|r| r.order).select(|(_, r)| r.amount))
    };
    assert_stages(
        query, "
          Stage 1
            Buffer
              Scan collection [value]  (about 1 row)
          Stage 2
            Buffer
              Scan collection [order, amount]  (about 2 rows)
          Stage 3
            Build a table [order]
              From stage 2
          Stage 4
            Buffer
              Select [amount]  (about 1 row)
                Join (inner) on value == order  (broadcast exchange, one table of the second input; adaptive; about 1 row)
                  From the last round [value]  (about 1 row)
                  From stage 3
          Stage 5
            Iterate up to 3 rounds; inputs: first state, next state  (about 1 row)
              From stage 1
              From stage 4
          Stage 6
            Result
              From stage 5
    ",
    );
}
