//! The columns of a data set, as a value.

mod source;

use std::fmt;

use super::DataSet;
use crate::data::Shape;
use crate::error::Result;
use crate::io::{FileColumn, Layout};
use crate::plan::{Op, Plan};
use crate::typed::{Fields, Record};

/// The columns of a data set, as a file of it would have them. It prints a column a line.
#[derive(Clone, Eq)]
pub struct Schema {
    fields: Vec<SchemaField>,
    shape: Shape,
    /// Whether what the input tells of its missing values holds for the set.
    is_as_read: bool,
}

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
    /// The names and types of this set's columns. It fails if the set could not be built, but runs no job.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// let schema = env.from_elements([(1, Some("a"))]).schema()?;
    /// assert!(schema.fields()[1].type_name == "String" && schema.fields()[1].is_optional);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn schema(&self) -> Result<Schema> {
        self.plan().map(|plan| Schema { is_as_read: adds_no_nulls(plan), ..Schema::of(self.shape()) })
    }
}

impl Schema {
    /// The columns, in order.
    pub fn fields(&self) -> &[SchemaField] {
        &self.fields
    }

    /// The Rust source of a `#[derive(Record)]` struct with these columns, to paste into a program.
    ///
    /// A field of a `Row` is an `Option` only if its input lacks a value, or does not tell. An IPC file does not, and nor does
    /// Parquet without statistics.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let directory = tempfile::tempdir().unwrap();
    /// # let path = directory.path().join("orders.csv");
    /// std::fs::write(&path, "Order ID,total\n1,2.5\n2,\n").unwrap();
    /// let source = Environment::new().read_csv::<Row>(&path).schema()?.to_struct("Order");
    /// assert_eq!(source, r#"#[derive(Record, Clone, Debug, PartialEq)]
    /// struct Order {
    ///     #[record(rename = "Order ID")]
    ///     order_id: i64,
    ///     total: Option<f64>,
    /// }
    /// "#);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn to_struct(&self, name: &str) -> String {
        match &self.shape {
            Shape::Struct { members, .. } if self.shape.is_row() => source::structs(name, members, self.is_as_read),
            shape => source::structs(name, &Fields::of(shape, 0..).unzip().0, self.is_as_read),
        }
    }

    pub(super) fn of(shape: Shape) -> Self {
        let field = |column: &FileColumn| SchemaField {
            name: column.name(),
            type_name: column.ty.to_string(),
            is_optional: column.is_nullable(),
        };
        Self { fields: Layout::of(&shape).columns.iter().map(field).collect(), shape, is_as_read: false }
    }
}

/// Whether the plan only picks rows and columns of one source.
fn adds_no_nulls(plan: &Plan) -> bool {
    std::iter::successors(Some(plan), |plan| plan.inputs.first()).all(|plan| match &plan.op {
        Op::Project(exprs) => exprs.iter().all(|expr| expr.as_column().is_some()),
        op => matches!(op, Op::Scan { .. } | Op::Filter(_) | Op::First(_) | Op::Sort { .. } | Op::Cache { .. }),
    })
}

/// Schemas are equal if their columns are, whichever records they came from.
impl PartialEq for Schema {
    fn eq(&self, other: &Self) -> bool {
        self.fields == other.fields
    }
}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Schema").field(&self.fields).finish()
    }
}

impl fmt::Display for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.fields.iter().try_for_each(|SchemaField { name, type_name, is_optional }| match is_optional {
            true => writeln!(f, "{name}: Option<{type_name}>"),
            false => writeln!(f, "{name}: {type_name}"),
        })
    }
}
