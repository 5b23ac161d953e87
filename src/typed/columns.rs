//! What column closures receive and return: handles, arranged like the record that they stand for.

use std::ops::Deref;
use std::sync::Arc;

use arrow::array::ArrayRef;

use super::apply::{apply, apply_into};
use super::arena::{self, Handle};
use super::closures::apply_arrays;
use super::col::Same;
use super::{
    Col, Cols, FieldKey, Filled, IntoRecord, Record, RowCols, Slot, SortKey, SortOrder, Value, View, closed_shape,
    opaque_debug, row, shape_of,
};
use crate::data::Shape;
use crate::error::{BoxError, Result};
use crate::expr::Expr;
use crate::kernels::elementwise::OnFailure;

/// The columns of a record: a [`Col`], the [`Cols`] of a struct, an [`OptionCols`], or a tuple of these.
#[diagnostic::on_unimplemented(
    message = "a column closure must return columns, but `{Self}` is not a column",
    label = "expected a column, a tuple of columns or `Cols::<Struct> {{ .. }}`",
    note = "wrap a constant in `lit(..)`; to run ordinary Rust on each row, use `apply` or `map`",
    note = "after `in_zone`, ask for a part, such as `date()` or `naive_local()`",
    note = "a tuple holds at most 12 columns: for more, nest tuples or select a struct"
)]
pub trait Columns: Copy + SortKey {
    /// The record that these columns hold.
    type Record: Record;

    /// Equal for the columns that can be joined with each other.
    #[doc(hidden)]
    type JoinKey;

    #[doc(hidden)]
    fn take_handles(next: &mut Handle) -> Self;

    #[doc(hidden)]
    fn push_handles(columns: &Self, handles: &mut Vec<Handle>);

    /// Sorts by these columns, smallest first.
    fn asc(self) -> SortOrder {
        SortOrder::new(self, false)
    }

    /// Sorts by these columns, largest first.
    fn desc(self) -> SortOrder {
        SortOrder::new(self, true)
    }

    /// The field with a name or position that is known only at run time, as in `row.field::<i64>("id")`.
    ///
    /// Names and types are matched as when a file is read, but an integer is also cast to any type of number, and a
    /// decimal to a float. A name may lead into a group, as `address.city` does.
    /// If there is no such field, the job fails before it starts.
    fn field<V: Record>(self, key: impl FieldKey) -> Cols<V> {
        row::field::<V>(self, &key)
    }

    /// A field as a `V`, whatever type it has: `row.cast_field::<f64>("price")`. A value that is no `V` fails the job.
    ///
    /// Numbers convert as by [`cast`](Col::cast). A timestamp gives its date or time, and a date its midnight, but no zone is
    /// assumed or dropped. Anything else goes through [`to_string`](Col::to_string) and [`parse`](Col::parse).
    /// If the field may be missing, ask for an `Option`.
    fn cast_field<V: Value>(self, key: impl FieldKey) -> Col<V> {
        row::cast_field(self, &key, OnFailure::Fail)
    }

    /// As [`cast_field`](Self::cast_field), and a value that is missing or no `V` gives `None`.
    fn try_cast_field<V: Value>(self, key: impl FieldKey) -> Col<Option<V::Plain>> {
        row::cast_field(self, &key, OnFailure::Null)
    }

    /// A [`Row`](crate::Row) of these fields, in this order and whatever their types. It serves as a key too.
    fn fields(self, keys: impl IntoIterator<Item = impl FieldKey>) -> RowCols {
        row::fields(self, keys)
    }

    /// A [`Row`](crate::Row) of all the fields, with the names that they would have in a file.
    fn to_row(self) -> RowCols {
        row::to_row(self)
    }

    /// Runs ordinary Rust on each row of just these columns, as in `row.name.apply(|name| name.len() as i64)`.
    ///
    /// The closure gets a [`View`], so strings are borrowed. It may not run if its result is not needed.
    fn apply<U: IntoRecord>(
        self,
        function: impl Fn(View<'_, Self::Record>) -> U + Send + Sync + 'static,
    ) -> Cols<U::Record> {
        apply::<Self::Record, _>("apply", self, function)
    }

    /// Like [`apply`](Self::apply), for a closure that can fail. Its error fails the job, as the source of that error.
    fn try_apply<U: IntoRecord, E: Into<BoxError>>(
        self,
        function: impl Fn(View<'_, Self::Record>) -> Result<U, E> + Send + Sync + 'static,
    ) -> Cols<U::Record> {
        apply_into::<Self::Record, _>("apply", self, move |row, slot| Ok(slot.set(function(row).map_err(Into::into)?)))
    }

    /// Like [`apply`](Self::apply), for a result that borrows: `row.name.apply_into(|name, out| out.set(name.trim()))`.
    fn apply_into<U: Record>(
        self,
        function: impl Fn(View<'_, Self::Record>, Slot<'_, U>) -> Filled + Send + Sync + 'static,
    ) -> Cols<U> {
        apply_into::<Self::Record, _>("apply_into", self, move |row, slot| Ok(function(row, slot)))
    }

    /// Like [`apply`](Self::apply), and lends the closure a shared value such as a lookup table.
    fn apply_with<S: Send + Sync + ?Sized + 'static, U: IntoRecord>(
        self,
        shared: &Arc<S>,
        function: impl Fn(View<'_, Self::Record>, &S) -> U + Send + Sync + 'static,
    ) -> Cols<U::Record> {
        let shared = shared.clone();
        apply::<Self::Record, _>("apply_with", self, move |row| function(row, &shared))
    }

    /// Runs a kernel of the program's own on Arrow arrays of many rows, one array for each of these columns.
    ///
    /// It returns a value for each row, which must depend on that row alone. It may not run if its result is not needed.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// use arrowset::arrow::compute::kernels::numeric::add_wrapping;
    ///
    /// let pairs = Environment::new().from_elements([(200_u8, 100_u8), (1, 2)]);
    /// let sums = pairs.select(|pair| pair.apply_arrays::<u8>(|arrays| Ok(add_wrapping(&arrays[0], &arrays[1])?)));
    /// assert_eq!(sums.collect()?, [44, 3]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    fn apply_arrays<U: Record>(
        self,
        function: impl Fn(&[ArrayRef]) -> Result<ArrayRef, BoxError> + Send + Sync + 'static,
    ) -> Cols<U> {
        let leaves = record_of(self).and_then(|given| apply_arrays(given, closed_shape::<U>()?, Box::new(function)));
        Columns::take_handles(&mut arena::add_all(leaves))
    }
}

/// Of the leaves, in order.
pub fn handles_of<C: Columns>(columns: C) -> Vec<Handle> {
    let mut handles = Vec::new();
    C::push_handles(&columns, &mut handles);
    handles
}

/// The full shape and the leaves of what the columns hold.
pub(super) fn record_of<C: Columns>(columns: C) -> Result<(Shape, Vec<Expr>)> {
    arena::record(shape_of::<C::Record>(), &handles_of(columns))
}

/// Join keys that match: the same types in the same order.
///
/// Any integer matches any integer, `f32` matches `f64`, and a single column may be an `Option` on either side.
#[diagnostic::on_unimplemented(
    message = "the join keys do not match: `{Self}` on the left, `{Right}` on the right",
    label = "mismatched join keys",
    note = "both keys need the same types in the same order, though widths and `Option` may differ; `cast` converts a number"
)]
pub trait JoinsWith<Right: Columns>: Columns<JoinKey: Same<Right::JoinKey>> {}

#[diagnostic::do_not_recommend]
impl<Left: Columns<JoinKey: Same<Right::JoinKey>>, Right: Columns> JoinsWith<Right> for Left {}

/// A record whose `Option` has a presence column.
pub trait Composite: Record {
    /// The columns of the fields, when the record may be absent.
    type Fields: Copy;

    /// Takes the leaves of the fields from `next` on.
    fn nullable_fields(presence: Handle, next: &mut Handle) -> Self::Fields;
}

/// The columns of an optional struct or tuple, such as the right side of a left outer join.
///
/// It has the fields of `T`, each as an optional column. A field that was an `Option` already stays one `Option`.
#[must_use]
pub struct OptionCols<T: Composite> {
    presence: Handle,
    /// The first leaf of `T`, and the one past its last.
    leaves: (Handle, Handle),
    /// Reached only through `Deref`, because a changed field would disagree with `presence`.
    fields: T::Fields,
}

impl<T: Composite> OptionCols<T> {
    /// Whether the record is there.
    pub fn is_some(self) -> Col<bool> {
        !self.is_none()
    }

    /// Whether the record is missing.
    pub fn is_none(self) -> Col<bool> {
        Col::<Option<bool>>::new(self.presence).is_none()
    }

    #[doc(hidden)]
    pub fn with_presence(presence: Handle, next: &mut Handle) -> Self {
        let first = *next;
        let fields = T::nullable_fields(presence, next);
        Self { presence, leaves: (first, *next), fields }
    }
}

impl<T: Composite> Deref for OptionCols<T> {
    type Target = T::Fields;

    fn deref(&self) -> &T::Fields {
        &self.fields
    }
}

impl<T: Composite> Clone for OptionCols<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Composite> Copy for OptionCols<T> {}

impl<T: Composite> Columns for OptionCols<T> {
    type Record = Option<T>;
    type JoinKey = Option<T>;

    fn take_handles(next: &mut Handle) -> Self {
        Self::with_presence(next.take(), next)
    }

    fn push_handles(columns: &Self, handles: &mut Vec<Handle>) {
        handles.push(columns.presence);
        let (mut next, end) = columns.leaves;
        while next != end {
            handles.push(next.take());
        }
    }
}

impl<T: Composite> SortKey for OptionCols<T> {
    fn push_orders(key: Self, orders: &mut Vec<SortOrder>) {
        orders.push(key.asc());
    }
}

opaque_debug!([T: Composite] OptionCols<T>);
