//! The integration tests. They are one binary, because each binary links Arrow and Parquet again.

mod aggregates;
mod compile_errors;
mod conformance;
mod control;
mod csv_files;
mod derived;
mod expressions;
mod faults;
mod files;
mod harness;
mod jobs;
mod joins;
mod lists;
mod loops;
mod memory;
mod optimizer;
mod parquet_files;
mod parquet_samples;
mod partitions;
mod paths;
mod pitfalls;
mod programs;
mod random_plans;
mod real_files;
mod reductions;
mod rich_closures;
mod rows;
mod sinks;
mod sorts;
mod stored_forms;
#[cfg(feature = "object-store")]
mod stores;
mod summaries;
mod transforms;
mod types;
mod windows;
