//! The typed surface. Each method runs its column closures, adds a node to an untyped plan, and does nothing else.

mod actions;
mod aggregate;
mod co_group;
mod data_set;
mod engine;
mod environment;
mod forwarded;
mod grouped;
mod invalid_rows;
mod iterate;
mod job_result;
mod join;
mod operator;
mod partitions;
mod reductions;
mod rich;
mod row_closures;
mod sample;
mod schema;
mod settings;
mod sink;
mod sources;
pub(crate) mod testing;

pub use aggregate::{AggregateDataSet, Aggregation};
pub use co_group::{CoGroupBuilder, CoGroupedDataSet, KeyedCoGroupBuilder};
pub use data_set::DataSet;
pub use environment::{Environment, EnvironmentBuilder};
pub use grouped::GroupedDataSet;
pub use invalid_rows::InvalidRow;
pub use job_result::JobResult;
pub use join::{JoinBuilder, KeyedJoinBuilder};
pub use operator::ResourceSpec;
pub use rich::Rich;
pub use sample::Replacement;
pub use schema::{Schema, SchemaField};
pub use sink::Sink;
