//! Operators over groups of rows with equal keys.

mod accumulators;
mod aggregate;
mod aggregation;
mod by_range;
mod first;
mod pre_aggregate;
mod sorted_groups;
mod window;

pub use aggregate::{Combiner, Reducer, States, aggregate};
pub use aggregation::Aggregation;
pub use first::first_per_group;
pub use sorted_groups::{GroupInput, GroupedRows, Groups, exchange_groups, in_groups};
pub use window::window;
