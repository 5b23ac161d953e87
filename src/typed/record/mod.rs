//! Records: Rust values, and how they are written to the leaf arrays of their [`Shape`] and read back.
//!
//! A record's reader and writer are nested like the record itself, with a typed slice or vector at each leaf. Once they
//! are inlined, moving a row costs a load or a store for each field.

mod coded;
mod leaf;
mod list;
mod list_view;
mod option;
mod tuple;

use arrow::array::ArrayRef;
use arrow::buffer::NullBuffer;

pub use coded::{Coded, CodedReader};
pub use leaf::{NativeWriter, NoReference, Primitive};
pub use list::Hasher;
pub use list_view::{ListIter, ListView};

use super::Columns;
use super::arena::Handle;
use crate::data::{Member, Shape};
use crate::error::Result;

/// A type that can be a row of a data set, or a field of such a row.
///
/// These are the integers of 8 to 64 bits, `f32`, `f64`, `bool`, `String`, [`Decimal`](crate::Decimal), `NaiveDate`,
/// tuples of 1 to 12 records, `Option` of any record, and structs of records with `#[derive(Record)]`. Deriving is the
/// only way to implement this trait.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a record, so it cannot be stored in columns",
    label = "not a record",
    note = "records are integers of 8 to 64 bits, floats, `bool`, `String`, `Decimal<S>`, `NaiveDate`, and tuples and `Option`s of records",
    note = "put `#[derive(Record)]` on a struct of your own; write `i64` or `u64` for `usize`, and `String` for `&str`"
)]
pub trait Record: IntoRecord<Record = Self> + Sized + Send + Sync + 'static {
    /// What a column closure receives in place of a row. See [`Cols`].
    type Cols: Columns<Record = Self>;

    /// What [`Columns::apply`] lends in place of a row. See [`View`].
    type View<'a>: IntoRecord<Record = Self> + Copy;

    /// The columns of `Option<Self>`.
    #[doc(hidden)]
    type OptionalCols: Columns<Record = Option<Self>>;

    /// The columns of a field of this type in a record that may be absent. They are optional once, never twice.
    #[doc(hidden)]
    type NullableCols: Columns;

    #[doc(hidden)]
    type LeafReader<'a>: Reader<'a, Row = Self, View = Self::View<'a>>;

    #[doc(hidden)]
    type LeafWriter: Writer;

    /// [`Shape::needs_presence`], for the compiler.
    #[doc(hidden)]
    const NEEDS_PRESENCE: bool = true;

    /// [`Shape::is_struct`], for the compiler.
    #[doc(hidden)]
    const IS_STRUCT: bool = false;

    #[doc(hidden)]
    fn record_shape() -> Shape;

    /// Takes this type's leaves from `next` on. `presence` is null where the record around them is absent.
    #[doc(hidden)]
    fn nullable_cols(presence: Handle, next: &mut Handle) -> Self::NullableCols;
}

/// A value that can be stored as a [`Record`]: the record itself, a reference to it, its [`View`], `&str` for a
/// `String`, and tuples and `Option`s of all these.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a record, so it cannot be stored in columns",
    label = "not a record",
    note = "records are integers of 8 to 64 bits, floats, `bool`, strings, `Decimal<S>`, `NaiveDate`, and tuples and `Option`s of records",
    note = "put `#[derive(Record)]` on a struct of your own, and convert a `usize` to `i64` or `u64`"
)]
pub trait IntoRecord {
    /// The owned type that is read back.
    type Record: Record;

    #[doc(hidden)]
    fn write_leaves(value: &Self, writer: &mut <Self::Record as Record>::LeafWriter);
}

/// The columns of a record: a [`Col`](super::Col) for a single value, a tuple for a tuple, and for a struct a struct
/// with the same field names. Build one to select a struct, as in `Cols::<Point> { x: p.y, y: p.x }`.
pub type Cols<T> = <T as Record>::Cols;

/// A record that borrows its strings. It has the fields of `T`, with `&str` for each `String`.
pub type View<'a, T> = <T as Record>::View<'a>;

#[diagnostic::do_not_recommend]
impl<T: IntoRecord + ?Sized> IntoRecord for &T {
    type Record = T::Record;

    #[inline]
    fn write_leaves(value: &Self, writer: &mut <T::Record as Record>::LeafWriter) {
        T::write_leaves(value, writer);
    }
}

/// Reads rows from flat leaf arrays.
pub trait Reader<'a>: Copy {
    type Row;
    type View;

    fn open(leaves: &mut LeafSource<'a>) -> Result<Self>;

    fn view(&self, row: usize) -> Self::View;

    fn read(&self, row: usize) -> Self::Row;

    /// Overwrites a value, and reuses the memory of its strings.
    #[inline]
    fn read_into(&self, row: usize, target: &mut Self::Row) {
        *target = self.read(row);
    }
}

/// Builds leaf arrays. [`IntoRecord::write_leaves`] adds the rows.
pub trait Writer {
    fn with_capacity(rows: usize) -> Self;

    /// Adds a placeholder for a value inside a `None`.
    fn push_absent(&mut self);

    fn finish(self, leaves: &mut LeafSink);
}

/// The leaves that no reader has taken yet.
pub struct LeafSource<'a>(pub(super) &'a [ArrayRef]);

impl<'a> LeafSource<'a> {
    fn take(&mut self) -> &'a ArrayRef {
        self.0.split_off_first().expect("a chunk has a column for each leaf of its record")
    }
}

/// The leaves that are finished.
#[derive(Default)]
pub struct LeafSink {
    pub(super) arrays: Vec<ArrayRef>,
    /// The rows where the innermost `Option` around the next leaf is `None`.
    nulls: Option<NullBuffer>,
}

impl LeafSink {
    fn push(&mut self, build: impl FnOnce(Option<NullBuffer>) -> ArrayRef) {
        self.arrays.push(build(self.nulls.clone()));
    }
}

pub fn shape_of<T: Record>() -> Shape {
    T::record_shape()
}

pub fn member(name: &'static str, shape: Shape, flatten: bool) -> Member {
    Member { name, shape, flatten }
}

pub fn struct_shape(name: &'static str, members: Vec<Member>) -> Shape {
    Shape::Struct { name, members }
}

pub fn tuple_shape(items: Vec<Shape>) -> Shape {
    Shape::Tuple(items)
}
