//! The typed surface. Each method runs its column closures, adds a node to an untyped plan, and does nothing else.

mod actions;
mod aggregate;
mod data_set;
mod engine;
mod environment;
mod grouped;
mod invalid_rows;
mod join;
mod settings;
mod sink;
mod sources;
pub(crate) mod testing;

pub use aggregate::{AggregateDataSet, Aggregation};
pub use data_set::DataSet;
pub use environment::{Environment, EnvironmentBuilder};
pub use grouped::GroupedDataSet;
pub use invalid_rows::InvalidRow;
pub use join::{JoinBuilder, KeyedJoinBuilder};
pub use sink::{JobResult, Sink};
