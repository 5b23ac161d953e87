//! Delta Lake tables. `delta_kernel` reads and writes the log, and the Parquet files go through our own reader and writer.

mod log;
mod read;
mod schema;
mod statistics;
mod write;

pub use read::{DeltaTable, infer as infer_delta};
pub use write::PendingCommit;
