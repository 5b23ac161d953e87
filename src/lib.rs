//! Flink's batch DataSet API for Rust.

mod data;
mod error;
mod expr;
mod io;
mod kernels;
mod runtime;
mod stack;

pub use arrow;
pub use error::{Error, ErrorKind, Result};
