//! Runs a physical plan. The [`schedule`] says which stages are ready, and each runs as a [`pipeline`] on the job's threads,
//! or as tasks on a [`cluster`].

mod breakers;
#[cfg_attr(not(any(feature = "cluster", feature = "testing")), path = "no_cluster.rs")]
pub(crate) mod cluster;
mod engine;
mod loops;
mod metrics;
mod output;
mod pipeline;
mod schedule;
mod scheduler;
pub(crate) mod sinks;

pub(crate) use engine::{Detail, Engine, Report, Tuning};
pub use loops::IterationResult;
pub use metrics::OperatorMetrics;
pub(crate) use metrics::RoundLog;
