//! The sources, streaming operators and sinks that pipelines are made of.
//!
//! An operator that needs all its input, such as a sort, has two halves. One runs a stream into an exchange. The other is
//! the source of the next pipeline, and does the rest of the work a bucket at a time.

pub(crate) mod closure;
mod coalesce;
mod explode;
pub(crate) mod group;
pub(crate) mod iterate;
pub(crate) mod join;
mod limit;
pub(crate) mod partition;
mod repeat;
pub(crate) mod row_id;
pub(crate) mod sort;
mod sources;
mod streaming;
pub(crate) mod window;

pub(crate) use coalesce::coalesce;
pub(crate) use explode::Explode;
pub(crate) use limit::first_rows;
pub(crate) use repeat::Repeat;
pub(crate) use sources::{Chained, FromFn, slice};
pub(crate) use streaming::{Filter, Pick, Project, WidenDecimals};
