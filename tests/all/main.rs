//! The integration tests. They are one binary, because each binary links Arrow and Parquet again.

mod aggregates;
mod compile_errors;
mod conformance;
mod csv_files;
mod derived;
mod expressions;
mod files;
mod harness;
mod jobs;
mod joins;
mod lists;
mod loops;
mod optimizer;
mod partitions;
mod programs;
mod parquet_files;
mod parquet_samples;
mod real_files;
mod reductions;
mod rich_closures;
mod sinks;
mod sorts;
mod transforms;
mod types;
