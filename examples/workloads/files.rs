//! All of one table from a file into memory, and back.

use crate::runner::{Outcome, Runner, unknown};
use crate::tpch::tables::Lineitem;

pub fn run(name: &str, runner: &Runner) -> Outcome {
    match name {
        "csv_read" => runner.query(|| runner.env.read_csv::<Lineitem>(runner.path("lineitem.csv"))),
        "parquet_read" => runner.query(|| runner.file::<Lineitem>("lineitem")),
        "csv_write" => runner.sink(|path| runner.table::<Lineitem>("lineitem").write_csv(path)),
        "parquet_write" => runner.sink(|path| runner.table::<Lineitem>("lineitem").write_parquet(path)),
        _ => unknown(name),
    }
}
