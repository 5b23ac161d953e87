//! Reads and writes CSV in parallel. `docs/csv.md` has the rules that users rely on.
//!
//! Reading goes through these steps, all of which follow one [`syntax`]:
//!
//! 1. [`mod@file`] binds the columns of the record to the fields of each file, under the row that [`header`] finds.
//! 2. [`split`] finds the first record of a morsel, without reading the file from its start.
//! 3. [`index`] finds the records and fields in a window of the morsel, through [`masks`] where it can.
//! 4. [`parse`] turns the wanted fields into arrays, a column at a time.
//! 5. [`windows`] drives the last three. [`scan`] drops, lists or reports the bad [`rows`], in the words of [`faults`] and
//!    [`advice`], and [`mod@infer`] gives a `Row` its types.

mod advice;
mod candidates;
mod cell;
mod convention;
mod dates;
mod faults;
mod file;
mod footer;
mod header;
mod headerless;
mod index;
mod infer;
mod kinds;
mod masks;
mod notation;
mod numbers;
mod options;
mod parse;
mod reading;
mod rows;
mod sample;
mod scan;
mod split;
mod syntax;
#[cfg(test)]
mod tests;
mod top;
mod windows;
mod write;

pub(super) use cell::{parse_cell, shape_of_cells};
pub(super) use convention::Convention;
pub(crate) use infer::infer as infer_csv;
pub(super) use notation::Notation;
pub use options::{CsvReadOptions, CsvWriteOptions};
pub(crate) use scan::CsvTable;
pub(crate) use write::CsvFormat;
