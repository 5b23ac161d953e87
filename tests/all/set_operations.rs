//! Intersection and difference.

use arrowset::prelude::*;

use crate::harness::assert_rows;
use crate::recorded::recorded;

type Item = (Option<String>, Option<i32>);

#[test]
fn as_duckdb() {
    let [firsts, seconds] = ["joins/firsts", "joins/seconds"].map(recorded::<Item>);
    let query = |env: &Environment| {
        let (a, b) = (env.from_elements(firsts.clone()), env.from_elements(seconds.clone()));
        let tagged = |way, rows: DataSet<Item>| rows.select(|row| (lit(way), row.0, row.1));
        tagged("intersect", a.intersect(&b))
            .union(&tagged("intersect_all", a.intersect_all(&b)))
            .union(&tagged("except", a.except(&b)))
            .union(&tagged("except_all", a.except_all(&b)))
    };
    assert_rows(query, recorded::<(String, Option<String>, Option<i32>)>("joins/set_operations"));
}

#[test]
fn every_column_counts_though_few_are_read() {
    let query = |env: &Environment| {
        let a = env.from_elements([(1, f64::NAN, vec![1]), (2, 0.0, vec![]), (2, 0.0, vec![]), (3, 1.0, vec![1])]);
        let b = env.from_elements([(1, f64::NAN, vec![1]), (2, -0.0, vec![]), (3, 1.0, vec![2])]);
        a.except_all(&b).select(|row| row.0).union(&a.intersect(&b).select(|row| -row.0))
    };
    assert_rows(query, [2, 3, -1, -2]);
}

#[test]
fn the_fields_of_rows_are_matched_by_name() {
    let query = |env: &Environment| {
        let a = env.from_elements([(1_i32, "a"), (2, "b")]).to_rows();
        let b = env.from_elements([(2_i64, "b")]).to_rows().select(|row| row.fields([1, 0]));
        a.except(&b).union(&a.intersect_all(&b)).typed::<(i64, String)>()
    };
    assert_rows(query, [(1_i64, "a"), (2, "b")]);
}
