//! Text files: lines in, printed rows out, and the parts of both that CSV builds on.

pub(super) mod cells;
pub(super) mod decode;
pub(super) mod input;
mod lines;
mod options;
pub(super) mod output;
mod printer;
pub(super) mod strings;
#[cfg(test)]
pub(super) mod testing;
pub(super) mod window;

pub(crate) use cells::Cells;
pub(crate) use lines::TextTable;
pub use options::TextReadOptions;
pub(crate) use printer::{RowPrinter, TextFormat};
