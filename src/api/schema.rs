//! The columns of a data set, as a value.

use std::fmt;

use super::DataSet;
use super::sources::layout_of;
use crate::typed::Record;

/// The columns of a data set, as a file of it would have them. It prints a column a line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Schema(Vec<SchemaField>);

/// One column of a [`Schema`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SchemaField {
    /// Such as `price`, `address.city`, or `_0` in a tuple.
    pub name: String,
    /// The Rust type, without its `Option`.
    pub type_name: String,
    /// Whether it, or a record around it, is an `Option`.
    pub is_optional: bool,
}

impl<T: Record> DataSet<T> {
    /// The names and types of this set's columns.
    pub fn schema(&self) -> Schema {
        let columns = layout_of::<T>().columns.into_iter();
        Schema(
            columns
                .map(|column| SchemaField {
                    name: column.name(),
                    type_name: column.ty.to_string(),
                    is_optional: column.is_nullable(),
                })
                .collect(),
        )
    }
}

impl Schema {
    /// The columns, in order.
    pub fn fields(&self) -> &[SchemaField] {
        &self.0
    }
}

impl fmt::Display for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|SchemaField { name, type_name, is_optional }| match is_optional {
            true => writeln!(f, "{name}: Option<{type_name}>"),
            false => writeln!(f, "{name}: {type_name}"),
        })
    }
}
