//! Mistakes that other engines' operators have made. Those of file formats are with each format's tests.

use arrowset::ErrorKind;
use arrowset::prelude::*;

use crate::harness::{assert_fails, assert_ordered, assert_rows};

#[test]
fn grouping_distinct_and_join_agree_on_zeros_and_nans() {
    let keys = |env: &Environment| env.from_elements([0.0, -0.0, f64::NAN, f64::from_bits(0xfff8_0000_0000_0007), 2.5]);
    let count = |set: DataSet<f64>| set.summarize(|all| all.count());
    assert_rows(
        |env| keys(env).group_by(|k| k).select(|g| (g.key.abs(), g.count())),
        [(0.0, 2_i64), (f64::NAN, 2), (2.5, 1)],
    );
    assert_rows(|env| count(keys(env).distinct()), [3_i64]);
    assert_rows(|env| keys(env).summarize(|all| all.count_distinct(|k| k)), [3_i64]);
    assert_rows(|env| count(keys(env).join(&keys(env)).where_(|k| k).equal_to(|k| k).select(|pair| pair.0)), [9_i64]);
}

#[test]
fn a_none_key_is_not_the_default_value() {
    let rows = [(Some(0), 1), (None, 2), (Some(0), 4), (None, 8)];
    assert_rows(
        |env| env.from_elements(rows).group_by(|r| r.0).select(|g| (g.key, g.sum(|r| r.1))),
        [(Some(0), 5_i64), (None, 10)],
    );
}

#[test]
fn a_filter_that_accepts_missing_partners_stays_above_a_left_join() {
    let pairs = |env: &Environment| {
        env.from_elements([1, 2, 3])
            .left_outer_join(&env.from_elements([(1, 5), (2, 0)]))
            .where_(|id| id)
            .equal_to(|r| r.0)
    };
    assert_rows(|env| pairs(env).filter_by(|(_, r)| r.1.unwrap_or(0).eq(0)).select(|(id, _)| id), [2, 3]);
    assert_rows(|env| pairs(env).filter_by(|(_, r)| r.1.is_none()).select(|(id, _)| id), [3]);
}

#[test]
fn no_rows_give_one_summary_and_no_group() {
    let none = |env: &Environment| env.from_elements([4, 6]).filter_by(|x| x.gt(9));
    assert_rows(
        |env| none(env).summarize(|all| (all.count(), all.sum(|x| x), all.min(|x| x))),
        [(0_i64, 0_i64, None::<i32>)],
    );
    assert_rows(|env| none(env).group_by(|x| x).select(|g| g.count()), [0_i64; 0]);
    assert_rows(|env| none(env).group_by(|_| lit(0)).select(|g| g.count()), [0_i64; 0]);
    assert_rows(|env| none(env).group_by(|_| lit(0)).select(|g| g.count_distinct(|x| x)), [0_i64; 0]);
}

#[test]
fn a_column_that_is_dropped_after_distinct_still_counts() {
    assert_rows(|env| env.from_elements([(7, "p"), (7, "q"), (7, "p")]).distinct().select(|r| r.0), [7, 7]);
}

#[test]
fn a_limit_gives_the_head_of_the_full_sort() {
    let rows = [(Some(2), "x"), (None, "y"), (Some(9), "z"), (Some(9), "a"), (None, "b")];
    assert_ordered(
        |env| env.from_elements(rows).sort_by(|r| (r.0.desc(), r.1)).first(4),
        [(Some(9), "a"), (Some(9), "z"), (Some(2), "x"), (None, "b")],
    );
}

#[test]
fn a_sum_widens_or_fails_and_never_wraps() {
    let narrow = |env: &Environment| env.from_elements([2_000_000_000, 2_000_000_000, -5]);
    assert_rows(|env| narrow(env).summarize(|all| all.sum(|n| n)), [3_999_999_995_i64]);
    assert_fails(|env| narrow(env).sum(|n| n).into(), ErrorKind::Arithmetic, &["3999999995"]);
    assert_fails(
        |env| env.from_elements([i64::MAX, 2]).summarize(|all| all.sum(|n| n)),
        ErrorKind::Arithmetic,
        &["overflow"],
    );
}

#[test]
fn operators_see_only_the_rows_of_a_slice() {
    let rows = [
        (Some(vec![1]), Some(true)),
        (Some(vec![2, 3]), Some(false)),
        (None, None),
        (Some(vec![]), Some(true)),
        (Some(vec![4]), Some(false)),
    ];
    let slice = Environment::new().from_elements(&rows).collect_batches().unwrap()[0].slice(1, 3);
    let sliced = |env: &Environment| env.from_batches::<(Option<Vec<i32>>, Option<bool>)>([slice.clone()]);
    assert_ordered(|env| sliced(env).distinct().sort_by(|r| r.0), [&rows[3], &rows[1], &rows[2]]);
    assert_ordered(
        |env| sliced(env).explode(|r| r.0).select(|(r, item)| (r.1, item)),
        [(Some(false), 2), (Some(false), 3)],
    );
}

#[test]
#[ignore = "needs several GB of memory or disk"]
fn a_key_column_may_hold_more_than_2_gib_of_text() {
    let padding = "x".repeat(993);
    let texts = Environment::new().generate_sequence(1_000_000, 3_199_999).select(|n| n.to_string().concat(&*padding));
    let groups = texts.group_by(|text| text).select(|g| (g.key, g.count()));
    let totals = groups.summarize(|all| (all.count(), all.sum(|(text, _)| text.len()), all.max(|(_, count)| count)));
    assert_eq!(totals.collect().unwrap(), [(2_200_000, 2_200_000_000, Some(1))]);
}
