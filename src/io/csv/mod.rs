//! Reads and writes CSV in parallel. `docs/csv.md` has the rules that users rely on.
//!
//! Reading goes through these steps, all of which follow one [`syntax`]:
//!
//! 1. [`mod@file`] binds the columns of the record to the fields of each file, under the row that [`header`] finds.
//! 2. [`split`] finds the first record of a morsel, without reading the file from its start.
//! 3. [`index`] finds the records and fields in a window of the morsel, through [`masks`] where it can.
//! 4. [`parse`] turns the wanted fields into arrays, a column at a time.
//! 5. [`scan`] drives the last three. It drops, lists or reports the bad [`rows`], in the words of [`faults`].

mod candidates;
mod cell;
mod faults;
mod file;
mod header;
mod index;
mod infer;
mod invalid;
mod masks;
mod notation;
mod options;
mod parse;
mod reading;
mod rows;
mod scan;
mod split;
mod syntax;
#[cfg(test)]
mod tests;
mod top;
mod values;
mod write;

pub(super) use candidates::Candidates;
pub(super) use cell::parse_cell;
pub(crate) use infer::infer as infer_csv;
pub(super) use notation::Notation;
pub use options::{CsvReadOptions, CsvWriteOptions};
pub(crate) use scan::CsvTable;
pub(crate) use write::CsvFormat;
