//! `Row`, the record whose columns are known only at run time.
//!
//! In a plan it is a struct like any other, so its columns are pruned and its filters pushed down. Only its shape is
//! missing from the Rust type. A data set carries that as [`RowShapes`](crate::data::RowShapes), and hands it to the
//! scope of each column closure and to each reader of rows.

mod cols;
mod fields;
mod value;

pub use cols::RowCols;
pub(super) use cols::{cast_field, field, fields, to_row};
pub use fields::FieldKey;
pub(crate) use fields::Fields;
pub use value::{Row, RowView};

use super::{Record, shape_of};
use crate::data::Shape;
use crate::error::{Error, Result};

/// The shape of a record that a program makes by itself, which therefore cannot hold a `Row`.
pub fn closed_shape<T: Record>() -> Result<Shape> {
    closed(shape_of::<T>())
}

pub(super) fn closed(shape: Shape) -> Result<Shape> {
    if shape.is_open() { Err(unknown_columns()) } else { Ok(shape) }
}

pub(super) fn unknown_columns() -> Error {
    Error::plan("the columns of a `Row` are not known here").with_help(
        "a `Row` comes from a file, from batches or from `to_rows`, and changes by `select`; \
         a row closure can take one, but must return a struct or a tuple without one; \
         nor can it be a list's item, a state or a plain value",
    )
}
