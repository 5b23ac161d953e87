//! Records: Rust values, and how they are written to the leaf arrays of their [`Shape`] and read back.
//!
//! A record's reader and writer are nested like the record itself, with a typed slice or vector at each leaf. Once they
//! are inlined, moving a row costs a load or a store for each field.

mod coded;
mod derived;
mod leaf;
mod list;
mod list_view;
mod option;
mod tuple;

use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::buffer::NullBuffer;

pub use coded::{Coded, CodedReader};
pub use derived::{
    Checked, Then, call, is_record, leaves_of, member, open_converted, prefetch, struct_shape, tuple_shape,
};
pub use leaf::{NativeWriter, NoReference, Primitive};
pub use list::Hasher;
pub use list_view::{ListIter, ListView};

use super::Columns;
use super::arena::Handle;
use crate::data::Shape;
use crate::error::Result;

/// A type that can be a row of a data set, or a field of such a row.
///
/// These are the integers of 8 to 64 bits, `usize`, `isize`, floats, `bool`, `char`, `String`, [`Decimal`](crate::Decimal),
/// chrono's `NaiveDate`, `NaiveTime`, `NaiveDateTime`, `DateTime<Utc>` and `TimeDelta`, and with the feature `uuid` a
/// `Uuid`. So are `Option`s, `Vec`s, arrays, `HashMap`s, `BTreeMap`s and tuples of 1 to 12 records, and structs and enums
/// with `#[derive(Record)]`. Deriving is the only way to implement this trait.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a record, so it cannot be stored in columns",
    label = "not a record",
    note = "records are numbers, `bool`, `char`, `String`, chrono's types, and tuples, `Option`s, `Vec`s, arrays and maps of records",
    note = "put `#[derive(Record)]` on a type of your own, and `#[record(as = .., to = .., from = ..)]` on a field of a foreign type",
    note = "a tuple holds at most 12 values: for more, nest tuples or declare a struct"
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
/// `String`, a slice for a `Vec`, and tuples, `Option`s and collections of all these.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a record, so it cannot be stored in columns",
    label = "not a record",
    note = "records are numbers, `bool`, `char`, strings, chrono's types, and tuples, `Option`s, `Vec`s, arrays and maps of records",
    note = "put `#[derive(Record)]` on a type of your own, and convert a foreign one to a record",
    note = "a tuple holds at most 12 values: for more, nest tuples or declare a struct"
)]
pub trait IntoRecord {
    /// The owned type that is read back.
    type Record: Record;

    #[doc(hidden)]
    fn write_leaves(value: &Self, writer: &mut <Self::Record as Record>::LeafWriter);

    /// For a number, the column of `len` rows, made by a loop that the compiler can vectorize.
    #[doc(hidden)]
    #[inline]
    fn column_of_numbers(_len: usize, _row: impl FnMut(usize) -> Self) -> Option<ArrayRef>
    where
        Self: Sized,
    {
        None
    }
}

/// The columns of a record: a [`Col`](super::Col) for a single value, a tuple for a tuple, and for a struct a struct
/// with the same field names. Build one to select a struct, as in `Cols::<Point> { x: p.y, y: p.x }`.
pub type Cols<T> = <T as Record>::Cols;

/// A record that borrows its strings. It has the fields of `T`, with `&str` for each `String` and a [`ListView`] for each collection.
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

    /// Starts to load the strings of a value that was read long ago.
    #[inline]
    fn prefetch(_value: &Self::Row) {}
}

/// Builds leaf arrays. [`IntoRecord::write_leaves`] adds the rows.
pub trait Writer {
    fn with_capacity(rows: usize) -> Self;

    /// Adds a placeholder for a value inside a `None`.
    fn push_absent(&mut self);

    fn finish(self, leaves: &mut LeafSink);
}

/// The leaves that no reader has taken yet.
pub struct LeafSource<'a> {
    arrays: &'a [ArrayRef],
    rows: &'a [Arc<Shape>],
    /// The rows where the innermost `Option` around the next leaf is `None`.
    nulls: Option<&'a NullBuffer>,
}

impl<'a> LeafSource<'a> {
    pub(super) fn new(arrays: &'a [ArrayRef], rows: &'a [Arc<Shape>]) -> Self {
        Self { arrays, rows, nulls: None }
    }

    /// The shape and the leaves of a `Row`, if those are known.
    pub(super) fn take_row(&mut self) -> Option<(&'a Arc<Shape>, &'a [ArrayRef])> {
        let shape = self.rows.split_off_first()?;
        Some((shape, self.arrays.split_off(..shape.leaf_count())?))
    }

    fn take(&mut self) -> &'a ArrayRef {
        self.arrays.split_off_first().expect("a chunk has a column for each leaf of its record")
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
