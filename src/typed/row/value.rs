//! One `Row`, as a row closure or `collect` gives it.

use std::fmt;
use std::sync::Arc;

use arrow::array::ArrayRef;

use super::{FieldKey, Fields, RowCols};
use crate::data::{Chunk, Member, RowShapes, Shape};
use crate::error::Result;
use crate::expr::{Expr, evaluate};
use crate::io::RowPrinter;
use crate::kernels::gather::flatten;
use crate::typed::arena::Handle;
use crate::typed::columns::Composite;
use crate::typed::record::{LeafSink, LeafSource, Reader, Writer};
use crate::typed::rows::reader_of;
use crate::typed::{Columns, IntoRecord, OptionCols, Record, shape_of};

/// A record whose fields are known only at run time, for files that no struct describes.
///
/// Reading a `Row` infers its fields from the files at once, and not when a job runs. Column closures then pick them
/// by name or position, which is checked before the job starts and costs nothing for each row.
///
/// ```
/// # use arrowset::prelude::*;
/// # let directory = tempfile::tempdir().unwrap();
/// # let path = directory.path().join("sales.csv");
/// std::fs::write(&path, "Shop;Units\nnorth;3\nsouth;1\nnorth;4\n").unwrap();
/// let sales = Environment::new().read_csv::<Row>(&path);
/// assert_eq!(sales.schema()?.to_string(), "Shop: String\nUnits: i64\n");
///
/// let totals = sales
///     .group_by(|r| r.fields(["shop"]))
///     .select(|g| g.key.with_field("total", g.sum(|r| r.field::<i64>("units"))))
///     .sort_by(|r| r.fields(["total"]).desc());
/// assert_eq!(totals.collect()?[0].get::<i64>("total")?, 7);
/// # Ok::<(), arrowset::Error>(())
/// ```
///
/// A row closure can take a `Row` but not return one. A `Row` that is kept holds on to the batch that it came from.
#[derive(Clone)]
pub struct Row {
    shape: Arc<Shape>,
    leaves: Box<[ArrayRef]>,
    position: usize,
}

/// A [`Row`] that is only borrowed, as `apply` lends it.
#[derive(Clone, Copy)]
pub struct RowView<'a> {
    reader: RowReader<'a>,
    position: usize,
}

#[derive(Clone, Copy)]
pub struct RowReader<'a> {
    shape: &'a Arc<Shape>,
    leaves: &'a [ArrayRef],
}

/// Makes no leaves, since a plan that would write a `Row` is refused.
pub struct NoWriter;

impl Row {
    /// The value of a field, by the rules of [`Columns::field`](crate::Columns::field).
    pub fn get<V: Record>(&self, key: impl FieldKey) -> Result<V> {
        self.view().get(key)
    }

    /// The names of the fields, in order.
    pub fn names(&self) -> Vec<&str> {
        self.view().names()
    }

    fn view(&self) -> RowView<'_> {
        RowReader { shape: &self.shape, leaves: &self.leaves }.view(self.position)
    }
}

impl<'a> RowView<'a> {
    /// As [`Row::get`].
    pub fn get<V: Record>(self, key: impl FieldKey) -> Result<V> {
        let names = self.names();
        let (shape, leaves) = match key.name().is_none_or(|name| names.contains(&name) || !name.contains('.')) {
            true => key
                .position_among(&names)
                .and_then(|field| value(&self.members()[field], self.leaves(field), shape_of::<V>())),
            false => {
                let leaves = self.reader.leaves.iter().map(|leaf| leaf.slice(self.position, 1));
                Fields::of(self.reader.shape, leaves)
                    .pick(&key)
                    .and_then(|(member, leaves)| value(&member, leaves, shape_of::<V>()))
            }
        }?;
        let rows = RowShapes::of(&shape);
        Ok(reader_of::<V>(&leaves, &rows)?.read(0))
    }

    /// As [`Row::names`].
    pub fn names(self) -> Vec<&'a str> {
        self.members().iter().map(|member| &*member.name).collect()
    }

    fn members(self) -> &'a [Member] {
        if let Shape::Struct { members, .. } = &**self.reader.shape { members } else { &[] }
    }

    /// The leaves of one field, with just this row.
    fn leaves(self, field: usize) -> Vec<ArrayRef> {
        let first = self.members()[..field].iter().map(|member| member.shape.leaf_count()).sum();
        let leaves = &self.reader.leaves[first..][..self.members()[field].shape.leaf_count()];
        leaves.iter().map(|leaf| leaf.slice(self.position, 1)).collect()
    }

    fn text(shape: &Shape, leaves: Vec<ArrayRef>) -> String {
        let mut line = Vec::new();
        RowPrinter::new(shape).print(&Chunk::from_arrays(leaves, 1), "", &mut line);
        line.pop();
        String::from_utf8_lossy(&line).into_owned()
    }
}

/// The leaves of one value of `member`, in the type that is wanted.
fn value(member: &Member, leaves: Vec<ArrayRef>, wanted: Shape) -> Result<(Shape, Vec<ArrayRef>)> {
    let differs_in_option = member.shape.is_single_value() && wanted.without_option() == member.shape.without_option();
    if wanted == member.shape || differs_in_option && leaves[0].is_valid(0) {
        return Ok((wanted, leaves));
    }
    let columns = member.shape.leaves().into_iter().enumerate().map(|(leaf, field)| Expr::column(leaf, &field));
    let (shape, exprs) = Fields(vec![(member.clone(), columns.collect())]).into_value(&0, wanted)?;
    Ok((shape, evaluate(&exprs, &Chunk::from_arrays(leaves, 1))?.iter().map(flatten).collect()))
}

/// As [`print`](crate::DataSet::print) shows it: `(1,Ada)`.
impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&RowView::text(&self.shape, self.leaves.iter().map(|leaf| leaf.slice(self.position, 1)).collect()))
    }
}

/// With its names: `Row { id: 1, name: Ada }`.
impl fmt::Debug for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view().fmt(f)
    }
}

impl fmt::Debug for RowView<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = f.debug_struct("Row");
        for (field, member) in self.members().iter().enumerate() {
            text.field(&member.name, &format_args!("{}", Self::text(&member.shape, self.leaves(field))));
        }
        text.finish()
    }
}

impl Record for Row {
    type Cols = RowCols;
    type View<'a> = RowView<'a>;
    type OptionalCols = OptionCols<Self>;
    type NullableCols = OptionCols<Self>;
    type LeafReader<'a> = RowReader<'a>;
    type LeafWriter = NoWriter;
    const IS_STRUCT: bool = true;

    fn record_shape() -> Shape {
        Shape::row(Vec::new())
    }

    fn nullable_cols(presence: Handle, next: &mut Handle) -> OptionCols<Self> {
        OptionCols::with_presence(presence, next)
    }
}

/// An optional row shows its fields through `Columns::field`, like any other record.
#[doc(hidden)]
impl Composite for Row {
    type Fields = ();

    fn nullable_fields(_: Handle, next: &mut Handle) {
        let _ = RowCols::take_handles(next);
    }
}

impl IntoRecord for Row {
    type Record = Self;

    fn write_leaves(_: &Self, _: &mut NoWriter) {}
}

impl IntoRecord for RowView<'_> {
    type Record = Row;

    fn write_leaves(_: &Self, _: &mut NoWriter) {}
}

impl<'a> Reader<'a> for RowReader<'a> {
    type Row = Row;
    type View = RowView<'a>;

    fn open(leaves: &mut LeafSource<'a>) -> Result<Self> {
        leaves.take_row().map(|(shape, leaves)| Self { shape, leaves }).ok_or_else(super::unknown_columns)
    }

    fn view(&self, position: usize) -> RowView<'a> {
        RowView { reader: *self, position }
    }

    fn read(&self, position: usize) -> Row {
        Row { shape: self.shape.clone(), leaves: self.leaves.into(), position }
    }

    fn read_into(&self, position: usize, target: &mut Row) {
        match target.leaves.iter().zip(self.leaves).all(|(own, new)| Arc::ptr_eq(own, new)) {
            true => target.position = position,
            false => *target = self.read(position),
        }
    }
}

impl Writer for NoWriter {
    fn with_capacity(_: usize) -> Self {
        Self
    }

    fn push_absent(&mut self) {}

    fn finish(self, _: &mut LeafSink) {}
}
