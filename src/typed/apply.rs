//! Row closures inside expressions. They see borrowed views of just the columns that they are applied to.

use std::sync::Arc;

use arrow::array::ArrayRef;

use super::arena::{self, Handle};
use super::columns::record_of;
use super::guard::{guard_closure, guard_each_row};
use super::record::Reader;
use super::rows::{RowBuffer, reader_of};
use super::{Cols, Columns, IntoRecord, Record, View, closed_shape, opaque_debug};
use crate::data::{Field, RowShapes, Shape};
use crate::error::{BoxError, Result};
use crate::expr::{Expr, RowFunction};
use crate::runtime::Stop;

/// Where the closure of [`Columns::apply_into`] puts its result.
pub struct Slot<'a, U: Record>(&'a mut RowBuffer<U>);

/// Proof that a [`Slot`] was set, which the closure returns.
#[derive(Debug)]
pub struct Filled(());

impl<U: Record> Slot<'_, U> {
    /// Copies the result into its columns. It may borrow from the closure's argument.
    #[inline]
    pub fn set(self, value: impl IntoRecord<Record = U>) -> Filled {
        self.0.push(value);
        Filled(())
    }
}

type Loop = dyn Fn(&[ArrayRef], &RowShapes, usize) -> Result<Vec<ArrayRef>> + Send + Sync;

struct Applied {
    name: &'static str,
    rows: RowShapes,
    outputs: Vec<Field>,
    run: Box<Loop>,
}

impl RowFunction for Applied {
    fn name(&self) -> &str {
        self.name
    }

    fn outputs(&self) -> &[Field] {
        &self.outputs
    }

    fn call(&self, arguments: &[ArrayRef], len: usize) -> Result<Vec<ArrayRef>> {
        (self.run)(arguments, &self.rows, len)
    }
}

/// For a closure that may fail, or return what it was lent.
pub(super) fn apply_into<T: Record, U: Record>(
    name: &'static str,
    columns: impl Columns<Record = T>,
    function: impl Fn(View<'_, T>, Slot<'_, U>) -> Result<Filled, BoxError> + Send + Sync + 'static,
) -> Cols<U> {
    let operator = format!("`{name}`");
    let run = move |arguments: &[ArrayRef], rows: &RowShapes, len: usize| {
        let reader = reader_of::<T>(arguments, rows)?;
        row_by_row(&operator, len, |row, slot| function(reader.view(row), slot))
    };
    Columns::take_handles(&mut call(name, record_of(columns), closed_shape::<U>(), Box::new(run)))
}

pub(super) fn apply<T: Record, U: IntoRecord>(
    name: &'static str,
    columns: impl Columns<Record = T>,
    function: impl Fn(View<'_, T>) -> U + Send + Sync + 'static,
) -> Cols<U::Record> {
    let operator = format!("`{name}`");
    let run = move |arguments: &[ArrayRef], rows: &RowShapes, len: usize| {
        let (reader, function) = (reader_of::<T>(arguments, rows)?, &function);
        // A loop that looks out for a cancellation cannot be vectorized.
        if Stop::current().is_impossible()
            && let Some(column) =
                guard_closure(&operator, || Ok(U::column_of_numbers(len, move |row| function(reader.view(row)))))?
        {
            return Ok(vec![column]);
        }
        row_by_row(&operator, len, |row, slot| Ok(slot.set(function(reader.view(row)))))
    };
    Columns::take_handles(&mut call(name, record_of(columns), closed_shape::<U::Record>(), Box::new(run)))
}

#[inline]
fn row_by_row<U: Record>(
    operator: &str,
    len: usize,
    fill: impl Fn(usize, Slot<'_, U>) -> Result<Filled, BoxError>,
) -> Result<Vec<ArrayRef>> {
    let mut results = RowBuffer::with_capacity(len);
    guard_each_row(operator, len, |row| fill(row, Slot(&mut results)).map(drop))?;
    Ok(results.into_leaves())
}

fn call(name: &'static str, given: Result<(Shape, Vec<Expr>)>, result: Result<Shape>, run: Box<Loop>) -> Handle {
    arena::add_all(given.and_then(|(given, arguments)| {
        let function = Applied { name, rows: RowShapes::of(&given), outputs: result?.leaves(), run };
        Ok(Expr::call(Arc::new(function), &arguments))
    }))
}

opaque_debug!([U: Record] Slot<'_, U>);
