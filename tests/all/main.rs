//! The integration tests. They are one binary, because each binary links Arrow and Parquet again.

mod aggregates;
mod as_of_joins;
mod cluster;
mod compile_errors;
mod compiler;
mod conformance;
mod control;
mod csv_files;
mod derived;
mod expressions;
mod faults;
mod files;
mod flat_joins;
mod frames;
mod harness;
mod inequality_joins;
mod insight;
mod jobs;
mod joins;
mod json;
mod lake;
mod lists;
mod loops;
mod manual;
mod memory;
mod misreads;
mod optimizer;
mod parquet_files;
mod parquet_samples;
mod partitions;
mod paths;
#[cfg(unix)]
mod pipes;
mod pitfalls;
mod programs;
mod public_api;
mod random_plans;
mod real_files;
mod recorded;
mod reductions;
mod reports;
mod rich_closures;
mod rows;
mod set_operations;
mod sinks;
mod sorts;
mod source_file;
mod stored_forms;
#[cfg(feature = "object-store")]
mod stores;
mod summaries;
mod transforms;
mod types;
#[cfg(target_os = "linux")]
mod wide_rows;
mod windows;
