//! Ordinary files give the right rows, or an error that names the cause and advice that works.

mod advice;
mod headers;
mod parquet;
mod round_trips;
mod tables;
mod times;
mod values;

use std::fmt::Debug;

use arrowset::prelude::*;

use crate::rows::file;

fn plain() -> CsvReadOptions {
    CsvReadOptions::new()
}

/// The names and the rows of a file, or the error.
fn as_rows(text: &str, options: CsvReadOptions) -> String {
    let file = file(text);
    outcome(&Environment::new().read_csv_with(&file, options))
}

fn outcome(rows: &DataSet<Row>) -> String {
    let shown = rows.schema().and_then(|schema| {
        let names = Vec::from_iter(schema.fields().iter().map(|field| &*field.name)).join("|");
        Ok(rows.collect()?.iter().fold(names, |text, row| format!("{text} {row}")))
    });
    shown.unwrap_or_else(|error| format!("error: {error}"))
}

/// The records of a file, or the error.
fn as_records<T: Record + Debug>(text: &str, options: CsvReadOptions) -> String {
    let file = file(text);
    match Environment::new().read_csv_with::<T>(&file, options).collect() {
        Ok(rows) => format!("{rows:?}"),
        Err(error) => format!("error: {error}"),
    }
}

#[track_caller]
fn assert_refused(outcome: &str, parts: &[&str]) {
    assert!(outcome.starts_with("error: ") && parts.iter().all(|part| outcome.contains(part)), "{outcome}");
}
