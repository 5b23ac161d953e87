//! Flink's batch DataSet API for Rust: a typed, parallel query engine on Apache Arrow.
//!
//! A program makes [`DataSet`]s of its own [`Record`] types from an [`Environment`], composes operators over them, and
//! runs the result with an action such as [`collect`](DataSet::collect) or through a [`Sink`].
//!
//! ```
//! use arrowset::prelude::*;
//!
//! #[derive(Record)]
//! struct Sale {
//!     shop: String,
//!     amount: Decimal<2>,
//! }
//!
//! let sale = |shop: &str, amount| Sale { shop: shop.to_owned(), amount };
//! let env = Environment::new();
//! let sales = env.from_elements([sale("north", dec!(4.50)), sale("south", dec!(0.20)), sale("north", dec!(1.25))]);
//!
//! let totals = sales.filter_by(|s| s.amount.ge(1)).group_by(|s| s.shop).select(|g| (g.key, g.sum(|s| s.amount)));
//! assert_eq!(totals.collect()?, [("north".to_owned(), dec!(5.75))]);
//! # Ok::<(), arrowset::Error>(())
//! ```
//!
//! # Stability
//!
//! A program that follows this documentation keeps working in later releases, except where a change is to its users' gain,
//! as when a wrong result becomes an error. `CHANGELOG.md` lists each such change with its upgrade. The Parquet, CSV, JSON and
//! Arrow files and the `key=value` directories that one release writes open, whole, in every later one.
//!
//! Some signatures have bounds that cannot be imported,
//! such as `Comparand` and `Plain`. A call that meets them today will still compile, but their names, their items and
//! which further types implement them may change. Hidden items are no promise either.

// Only the cluster and the tests call some of the engine, so a build without them cannot tell what is unused.
#![cfg_attr(not(feature = "testing"), allow(dead_code, unused_imports))]

// The derive names this crate as its users do.
extern crate self as arrowset;

mod api;
mod data;
mod error;
mod execute;
mod expr;
mod io;
mod kernels;
mod operators;
mod optimize;
mod physical;
mod plan;
mod runtime;
mod stack;
mod sync;
mod typed;

pub use api::{
    AggregateDataSet, Aggregation, AsOfJoinBuilder, CancelHandle, CoGroupBuilder, CoGroupedDataSet, DataSet,
    Environment, EnvironmentBuilder, GroupedDataSet, GroupingSets, InvalidRow, JobResult, JoinBuilder,
    KeyedCoGroupBuilder, KeyedJoinBuilder, Replacement, ResourceSpec, ResultStream, Rich, Schema, SchemaField, Sink,
};
pub use arrow;
pub use arrowset_derive::Record;
pub use chrono;
pub use data::Decimal;
pub use error::{BoxError, Error, ErrorKind, Result};
pub use execute::{IterationResult, OperatorMetrics};
pub use io::{
    CsvReadOptions, CsvWriteOptions, JsonReadOptions, JsonWriteOptions, ParquetCompression, ParquetWriteOptions, Paths,
    TextReadOptions,
};
#[cfg(feature = "object-store")]
pub use object_store;
pub use plan::JoinHint;
pub use runtime::Progress;
pub use typed::{
    Accumulate, Accumulator, Aggregator, BatchInputFormat, Col, Collector, Cols, Columns, Condition, FieldKey,
    FileOutputFormat, Filled, Frame, Group, InputFormat, IntoRecord, JoinsWith, ListColumn, ListIter, ListView, Need,
    OptionCols, OutputFormat, Partition, Record, Row, RowCols, RowView, Rows, ScanRequest, SingleColumn, Slot, SortKey,
    SortOrder, Subgroup, SummableColumn, Value, View, When, Window, Zoned, lit, when,
};

/// The types in the signatures of [`Rich`] operators. A program seldom needs to name them.
pub mod lend {
    pub use crate::typed::{
        Aggregated, Broadcast, CurrentPartition, GrantedMemory, Lender, Loan, Parameters, RoomToLend, State, Superstep,
    };
}

/// The names that most programs use.
pub mod prelude {
    pub use chrono::{DateTime, Datelike, Months, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, Timelike, Utc};

    pub use crate::{
        Accumulator, AggregateDataSet, Aggregation, Aggregator, Col, Collector, Cols, Columns, CsvReadOptions,
        CsvWriteOptions, DataSet, Decimal, Environment, IntoRecord, JobResult, JoinHint, JsonReadOptions,
        JsonWriteOptions, ParquetCompression, ParquetWriteOptions, Paths, Record, Replacement, Row, Rows, Sink,
        SortKey, TextReadOptions, cols, date, datetime, dec, lit, time, when,
    };
}

/// What macros and this project's tests and benchmarks refer to. None of it is a stable interface.
#[doc(hidden)]
pub mod __private {
    #[cfg(feature = "testing")]
    pub use crate::api::testing::*;
    pub use crate::data::time_literal::{date_literal, time_literal};
    pub use crate::typed::private::*;
}
