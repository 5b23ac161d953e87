//! Runs pipelines on a pool of threads, within a memory budget, on one rank or several.

pub(crate) mod exchange;
mod job;
mod pipeline;
mod resources;

pub(crate) use job::Job;
pub(crate) use pipeline::{Halt, Operator, Output, Pushed, Sink, Source, Stream, even_runs};
pub(crate) use resources::{Resources, Sizes};
