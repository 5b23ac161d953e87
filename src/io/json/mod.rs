//! Reads and writes JSON. `docs/json.md` has the rules that users rely on.
//!
//! Reading goes through these steps:
//!
//! 1. [`mod@file`] tells how a file separates its rows, and has [`seen`] note the keys of the first ones.
//!    By those, [`binding`] gives each column of the record its key.
//! 2. [`rows`] finds the rows in a window of a morsel. In the same pass [`locate`] notes where the wanted values lie.
//! 3. [`decoder`] turns those into arrays, a column at a time, through [`values`].
//! 4. [`scan`] drops, lists or reports the bad rows, in the words of [`faults`]. [`mod@infer`] gives a `Row` its types.

mod binding;
mod decoder;
mod faults;
mod file;
mod infer;
mod locate;
mod options;
mod rows;
mod scan;
mod seen;
mod times;
mod values;
mod write;

pub(crate) use decoder::converter as json_converter;
pub(crate) use infer::infer as infer_json;
pub use options::{JsonReadOptions, JsonWriteOptions};
pub(crate) use scan::JsonTable;
pub(crate) use write::JsonFormat;
