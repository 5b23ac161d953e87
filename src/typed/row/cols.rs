//! The columns of a `Row`, and how a column closure picks fields at run time.

use super::{FieldKey, Fields, Row};
use crate::error::Result;
use crate::expr::Expr;
use crate::kernels::elementwise::OnFailure;
use crate::typed::arena::{self, Handle};
use crate::typed::columns::record_of;
use crate::typed::{Col, Cols, Columns, Record, SortKey, SortOrder, Value, shape_of};

/// The columns of a [`Row`]. [`Columns::field`] and [`Columns::fields`] pick among them.
///
/// ```
/// # use arrowset::prelude::*;
/// let rows = Environment::new().from_elements([("bolt", 3, 0.5)]).to_rows();
/// let priced = rows.select(|r| {
///     let total = r.field::<f64>(1) * r.field::<f64>(2);
///     r.rename_field(0, "part").without_fields([1, 2]).with_field("total", total)
/// });
/// assert_eq!(priced.schema()?.to_string(), "part: String\ntotal: f64\n");
/// # Ok::<(), arrowset::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct RowCols {
    first: Handle,
    leaves: usize,
}

impl RowCols {
    /// Adds a field at the end, or replaces the one that has exactly this name.
    pub fn with_field<C: Columns>(self, name: impl Into<String>, value: C) -> Self {
        let (name, value) = (name.into(), record_of(value));
        edit(self, |fields| {
            let (shape, leaves) = value?;
            let same = fields.names().iter().position(|own| *own == name);
            let place = same.map_or(fields.0.len()..fields.0.len(), |same| same..same + 1);
            let storage = fields.storage_for(&leaves);
            let new = Fields::named(name, &shape, leaves).0.into_iter();
            fields.0.splice(place, new.map(|(member, leaves)| (member.stored_as(storage.clone()), leaves)));
            Ok(())
        })
    }

    /// Drops these fields.
    pub fn without_fields(self, keys: impl IntoIterator<Item = impl FieldKey>) -> Self {
        edit(self, |fields| {
            let mut is_kept = vec![true; fields.0.len()];
            keys.into_iter().try_for_each(|key| fields.position(&key).map(|position| is_kept[position] = false))?;
            let mut is_kept = is_kept.into_iter();
            fields.0.retain(|_| is_kept.next() == Some(true));
            Ok(())
        })
    }

    /// Gives a field another name.
    pub fn rename_field(self, key: impl FieldKey, name: impl Into<String>) -> Self {
        edit(self, |fields| fields.position(&key).map(|position| fields.0[position].0.name = name.into().into()))
    }
}

impl Columns for RowCols {
    type Record = Row;
    type JoinKey = Row;

    fn take_handles(next: &mut Handle) -> Self {
        let row = Self { first: *next, leaves: arena::row_at(*next).map_or(0, |shape| shape.leaf_count()) };
        *next = next.plus(row.leaves);
        row
    }

    fn push_handles(columns: &Self, handles: &mut Vec<Handle>) {
        // A row that is not known keeps its first handle, so that using it is an error.
        handles.extend((0..columns.leaves.max(1)).map(|leaf| columns.first.plus(leaf)));
    }
}

impl SortKey for RowCols {
    fn push_orders(key: Self, orders: &mut Vec<SortOrder>) {
        orders.push(key.asc());
    }
}

pub fn field<V: Record>(columns: impl Columns, key: &dyn FieldKey) -> Cols<V> {
    let value = fields_of(columns).and_then(|fields| fields.into_value(key, shape_of::<V>()));
    Columns::take_handles(&mut arena::add_record(value))
}

pub fn cast_field<V: Value>(columns: impl Columns, key: &dyn FieldKey, on_failure: OnFailure) -> Col<V> {
    Col::new(arena::add(fields_of(columns).and_then(|fields| fields.into_cast(key, shape_of::<V>(), on_failure))))
}

pub fn fields(columns: impl Columns, keys: impl IntoIterator<Item = impl FieldKey>) -> RowCols {
    edit(columns, |all| {
        let picked = keys.into_iter().map(|key| all.pick(&key));
        picked.collect::<Result<_>>().map(|picked| all.0 = picked)
    })
}

pub fn to_row(columns: impl Columns) -> RowCols {
    edit(columns, |_| Ok(()))
}

fn fields_of(columns: impl Columns) -> Result<Fields<Expr>> {
    let (shape, leaves) = record_of(columns)?;
    Ok(Fields::of(&shape, leaves))
}

fn edit(columns: impl Columns, change: impl FnOnce(&mut Fields<Expr>) -> Result<()>) -> RowCols {
    let row = fields_of(columns).and_then(|mut fields| change(&mut fields).and_then(|()| fields.into_row()));
    Columns::take_handles(&mut arena::add_record(row))
}
