//! Reads Parquet. A job parses each footer once, and a morsel then decodes a range of one row group's rows.
//!
//! Every size that a file states is checked before it is believed, and only the pages in use are in memory.

mod chunk;
mod deltas;
mod encodings;
mod flat;
mod footer;
mod header;
mod huge_page;
mod infer;
mod input;
mod metadata;
mod page;
mod plain;
mod positions;
mod probe;
mod row_group;
mod scan;
mod sizing;
mod skip;
mod spread;
mod statistics;
mod stock;
mod writer;

pub(crate) use infer::{columns_in, infer as infer_parquet};
pub(crate) use scan::ParquetTable;
#[cfg(feature = "delta")]
pub use {footer::TableLog, scan::open_files, statistics::column_bounds};
