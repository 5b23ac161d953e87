//! Runs the tasks of a pipeline on a pool of threads, within a memory budget.

mod admission;
mod budget;
mod cache;
pub(crate) mod exchange;
mod helpers;
mod job;
pub(crate) mod meter;
mod pipeline;
mod progress;
mod resources;
mod spill;
mod stop;
mod task_runner;

pub(crate) use cache::{CacheId, Caches};
pub(crate) use job::{Agenda, Job, without_panic};
pub(crate) use pipeline::{Halt, Operator, Output, Pushed, Sink, Source, Stream, even_runs};
pub use progress::Progress;
pub(crate) use progress::{OnProgress, Reporter};
pub(crate) use resources::{Resources, Sizes};
pub use spill::spill_round_trip;
pub(crate) use spill::{SpillableBatch, SpillableBatches, external_sort};
pub(crate) use stop::{Signal, Stop};
pub use task_runner::TaskRunner;
pub(crate) use task_runner::once_task_succeeds;
