//! The integration tests. They are one binary, because each binary links Arrow and Parquet again.

mod aggregates;
mod compile_errors;
mod csv_files;
mod expressions;
mod files;
mod harness;
mod jobs;
mod joins;
mod lists;
mod optimizer;
mod real_files;
mod sorts;
mod transforms;
mod types;
