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
mod snapshot;
mod spill;
mod stop;
pub(crate) mod wire;

pub(crate) use cache::{CacheId, Caches, WeakCacheId};
pub(crate) use job::{Agenda, Job, without_panic};
pub(crate) use pipeline::{Halt, Operator, Output, Pushed, Sink, Source, Stream, even_runs};
pub use progress::Progress;
pub(crate) use progress::{OnProgress, Reporter};
pub(crate) use resources::{Resources, Sizes};
pub(crate) use snapshot::{InputSnapshot, Observations};
pub use spill::spill_round_trip;
pub(crate) use spill::{SpillableBatch, SpillableBatches, external_sort};
pub(crate) use stop::{Signal, Stop};
