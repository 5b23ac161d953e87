//! JSON files, and JSON in string columns.

mod bad_rows;
mod extract;
mod forms;
mod rows;
mod tables;
mod values;

use std::fmt::Debug;
use std::path::Path;

use arrowset::ErrorKind;
use arrowset::prelude::*;
use tempfile::{NamedTempFile, TempPath};

use crate::harness::assert_error;

#[derive(Record, Clone, Debug, PartialEq)]
struct Pet {
    id: i64,
    name: Option<String>,
}

fn pet(id: i64, name: &str) -> Pet {
    Pet { id, name: (!name.is_empty()).then(|| name.to_owned()) }
}

fn file_of(content: impl AsRef<[u8]>) -> TempPath {
    let path = NamedTempFile::new().unwrap().into_temp_path();
    std::fs::write(&path, content).unwrap();
    path
}

fn read<T: Record>(content: impl AsRef<[u8]>) -> arrowset::Result<Vec<T>> {
    let file = file_of(content);
    Environment::new().read_json(&file).collect()
}

#[track_caller]
fn assert_refused<T: Record + Debug>(content: impl AsRef<[u8]>, parts: &[&str]) {
    assert_error(&read::<T>(content).unwrap_err(), ErrorKind::Data, parts);
}

fn written(sink: impl FnOnce(&Path) -> Sink) -> String {
    let path = file_of("");
    sink(&path).overwrite().run().unwrap();
    std::fs::read_to_string(&path).unwrap()
}
