//! Flink's batch DataSet API for Rust.

mod data;
mod error;
mod expr;
mod io;
mod kernels;
mod lower;
mod operators;
mod optimize;
mod plan;
mod runtime;
mod stack;

pub use arrow;
pub use error::{Error, ErrorKind, Result};
pub use io::{CsvReadOptions, CsvWriteOptions};
