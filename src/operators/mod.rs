//! The sources, streaming operators and sinks that pipelines are made of.
//!
//! An operator that needs all its input, such as a sort, is a function: it runs its input into a sink, exchanges the
//! rows, and returns the source of the next pipeline. That source does the rest of the work, a bucket per morsel.

pub(crate) mod closure;
mod explode;
pub(crate) mod group;
mod held;
pub(crate) mod iterate;
pub(crate) mod join;
pub(crate) mod label;
mod limit;
pub(crate) mod partition;
mod repeat;
pub(crate) mod sort;
mod sources;
mod streaming;

pub(crate) use explode::Explode;
pub(crate) use held::{Cache, Collected, Held};
pub(crate) use limit::first_rows;
pub(crate) use repeat::Repeat;
pub(crate) use sources::{Chained, Dealt, FromFn, Stored};
pub(crate) use streaming::{Filter, Pick, Project, WidenDecimals};
