//! Operators over groups of rows with equal keys.

mod accumulators;
mod aggregate;
mod aggregation;
mod sorted_groups;

pub use aggregate::aggregate;
pub use aggregation::Aggregation;
pub use sorted_groups::first_per_group;
