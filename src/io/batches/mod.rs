//! The border between the engine's physical arrays and Arrow as other programs see it.
//!
//! Inwards, a [`Binding`] finds a record's columns in a schema and gives each a [`Conversion`]. Outwards, a
//! [`BatchEncoder`] puts the labels and the nesting back. Neither copies a column whose type already fits.

mod binding;
mod calendar;
mod conversion;
mod decoder;
mod encoder;
mod infer;
mod lists;
mod numbers;
mod reader;
mod recast;
mod spelt;
mod stored;
mod table;
#[cfg(test)]
pub(super) mod tests;
mod times;

pub(crate) use binding::Binding;
pub(super) use binding::{BoundColumn, missing_value};
pub(super) use calendar::Calendar;
pub(super) use conversion::{Conversion, Dictionaries};
pub(crate) use decoder::{BatchDecoder, ResultDecoder};
pub(crate) use encoder::BatchEncoder;
pub(super) use infer::columns_of;
pub(super) use lists::item_of;
pub(crate) use reader::ReaderTable;
pub(crate) use recast::recast;
pub(super) use spelt::{labelled_as_uuid, texts_of};
pub(super) use stored::stored_values;
pub(crate) use table::{BatchTable, infer_batches, infer_fields};
pub(super) use times::{EITHER_ZONE, int96_nanos};
