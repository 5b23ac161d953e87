//! Operators over groups of rows with equal keys.

mod aggregate;
mod aggregation;
mod by_range;
mod first;
mod pre_aggregate;
mod sorted_groups;

pub use aggregate::{
    Combiner, PartialGroups, Reducer, States, aggregate_morsels, merge_groups, pre_aggregate, pre_aggregate_by_hash,
};
pub use aggregation::Aggregation;
pub use first::{first_per_group, partition_candidates};
pub use sorted_groups::{GroupBuckets, GroupInput, GroupedRows, Groups, in_groups};
