//! Text files: lines in, printed rows out, and the parts of both that CSV and JSON build on.

pub(super) mod cells;
pub(super) mod decode;
pub(super) mod digits;
pub(super) mod input;
pub(super) mod invalid;
pub(super) mod lines;
mod notebook;
mod options;
pub(super) mod output;
mod printer;
mod read_ahead;
pub(super) mod strings;
#[cfg(test)]
pub(super) mod testing;
pub(super) mod values;
pub(super) mod window;

pub(crate) use cells::Cells;
pub(crate) use lines::TextTable;
pub(crate) use notebook::{is_under_evcxr, without_commands};
pub use options::TextReadOptions;
pub(crate) use printer::{RowPrinter, TextFormat};
