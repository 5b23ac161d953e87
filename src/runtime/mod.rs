//! Runs pipelines on a pool of threads, within a memory budget, on one rank or several.

mod budget;
#[cfg(feature = "cluster")]
pub(crate) mod cluster;
pub(crate) mod exchange;
mod helpers;
mod job;
pub(crate) mod meter;
mod pipeline;
mod progress;
mod resources;
mod spill;
mod stop;

pub(crate) use job::Job;
pub(crate) use pipeline::{Halt, Operator, Output, Pushed, Sink, Source, Stream, even_runs};
pub use progress::Progress;
pub(crate) use progress::{OnProgress, Reporter};
pub(crate) use resources::{Resources, Sizes};
pub(crate) use spill::{Kept, Pile};
pub(crate) use stop::{Signal, Stop};
