//! Parquet files. The `parquet` crate handles footers, groups and rare codecs; the pages that matter for speed are ours.
//!
//! ```text
//! file -> row groups -> a chunk per column -> [dictionary page] data pages
//! data page: | definition levels: which rows are null | the other rows' values, plain or as dictionary codes |
//! ```

mod read;
mod runs;
mod schema;
pub(crate) mod snappy;
#[cfg(test)]
mod tests;
mod thrift;
mod unpack;
mod write;

pub(crate) use read::{ParquetTable, columns_in, infer_parquet};
#[cfg(feature = "delta")]
pub(super) use read::{TableLog, column_bounds, open_files};
pub(crate) use write::ParquetFormat;
pub use write::{ParquetCompression, ParquetWriteOptions};

use crate::error::{Error, ErrorKind};

/// The error for bytes that break the format.
fn corrupt(what: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Data, format!("not valid Parquet: {what}"))
        .with_help("check that this is a Parquet file, and that it was written and copied to its end")
}

/// The error for bytes that are not those that were written.
fn damaged(what: impl Into<String>) -> Error {
    Error::new(ErrorKind::Data, what)
        .with_help("the file was damaged after it was written; restore it, or write it again")
}
