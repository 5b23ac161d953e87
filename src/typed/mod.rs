//! Where Rust types meet columns.
//!
//! [`record`] moves values into leaf arrays and back. [`col`] gives column closures typed handles, and [`trace`] runs
//! such a closure once to get its expressions. [`closures`] and [`apply`] hold the loops that call row closures,
//! and [`lend`] what those closures get beside their rows.
//! Generic code here is compiled in every user's build, so it hands over to plain functions as early as it can.

mod apply;
mod arena;
pub(crate) mod closures;
mod col;
mod collector;
mod columns;
mod group;
pub(crate) mod guard;
mod lend;
mod named;
mod need;
mod opaque;
mod optional_keys;
#[expect(missing_docs, reason = "its helper traits are public only for the derive")]
mod record;
mod row;
mod rows;
mod sort_key;
mod trace;
mod window;

pub use apply::{Filled, Slot};
pub use closures::{BatchInputFormat, FileOutputFormat, InputFormat, OutputFormat, Rows, ScanRequest};
pub use col::{Col, Condition, ListColumn, SingleColumn, SummableColumn, Value, When, Zoned, lit, when};
pub(crate) use col::{Literal, literals};
pub use collector::Collector;
pub use columns::{Columns, JoinsWith, OptionCols};
pub use group::{Group, Subgroup};
pub use lend::{
    Accumulate, Accumulator, Aggregated, Aggregator, Broadcast, CurrentPartition, GrantedMemory, Lender, Loan,
    Parameters, Partition, RoomToLend, State, Superstep,
};
pub use need::Need;
pub(crate) use need::trace_needs;
pub(crate) use opaque::opaque_debug;
pub(crate) use optional_keys::OptionalKeys;
pub(crate) use record::shape_of;
pub use record::{Cols, IntoRecord, ListIter, ListView, Record, View};
pub use row::{FieldKey, Row, RowCols, RowView};
pub(crate) use row::{Fields, closed_shape};
pub(crate) use rows::{chunk_of_values, chunks_of, rows_of, values_of_chunk};
pub use sort_key::{SortKey, SortOrder};
pub(crate) use trace::{Selected, trace, trace_group, trace_order, trace_pair, trace_record};
pub(crate) use window::trace_window;
pub use window::{Frame, Window};

/// What the code that `#[derive(Record)]` and `dec!` write refers to. None of it is a stable interface.
pub mod private {
    pub use super::arena::Handle;
    pub use super::col::{Literal, Plain};
    pub use super::columns::{Composite, handles_of};
    pub use super::named::as_record;
    pub use super::record::{
        Checked, Coded, CodedReader, LeafSink, LeafSource, NativeWriter, Reader, Then, Writer, call, is_record,
        leaves_of, member, open_converted, prefetch, struct_shape, tuple_shape,
    };

    /// The structure of a record.
    pub type Shape = crate::data::Shape;
    /// The type of a leaf.
    pub type ColumnType = crate::data::ColumnType;
    pub use crate::data::{EnumType, parse_literal};
}
