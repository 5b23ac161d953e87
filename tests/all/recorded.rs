//! Inputs and answers that DuckDB has made from the queries in `testdata/duckdb`.

use arrowset::prelude::*;

/// The rows of a query, named as in `"windows/readings"`.
#[track_caller]
pub fn recorded<T: Record>(name: &str) -> Vec<T> {
    let path = format!("{}/testdata/duckdb/{name}.parquet", env!("CARGO_MANIFEST_DIR"));
    Environment::new().read_parquet(path).collect().unwrap()
}
