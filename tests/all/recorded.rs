//! Inputs and answers that DuckDB has made from the queries in `testdata/duckdb`.

use std::fmt::Debug;

use arrowset::prelude::*;

use crate::harness::assert_rows;

/// The rows of a query, named as in `"windows/readings"`.
#[track_caller]
pub fn recorded<T: Record>(name: &str) -> Vec<T> {
    let path = format!("{}/testdata/duckdb/{name}.parquet", env!("CARGO_MANIFEST_DIR"));
    Environment::new().read_parquet(path).collect().unwrap()
}

/// The query yields the recorded rows, in any order and in every way.
#[track_caller]
pub fn assert_recorded<T: Record + Debug>(name: &str, query: impl Fn(&Environment) -> DataSet<T> + Sync) {
    assert_rows(query, recorded::<T>(name));
}
