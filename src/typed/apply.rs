//! Row closures inside expressions. They see borrowed views of just the columns that they are applied to.

use std::sync::Arc;

use arrow::array::ArrayRef;

use super::arena::{self, Handle};
use super::columns::handles_of;
use super::record::Reader;
use super::rows::{RowBuffer, guard_each_row, reader_of};
use super::{Cols, Columns, IntoRecord, Record, View, shape_of};
use crate::data::{Field, Shape};
use crate::error::{BoxError, Result};
use crate::expr::{Expr, RowFunction};

/// Where the closure of [`Columns::apply_into`] puts its result.
pub struct Slot<'a, U: Record>(&'a mut RowBuffer<U>);

/// Proof that a [`Slot`] was set, which the closure returns.
pub struct Filled(());

impl<U: Record> Slot<'_, U> {
    /// Copies the result into its columns. It may borrow from the closure's argument.
    #[inline]
    pub fn set(self, value: impl IntoRecord<Record = U>) -> Filled {
        self.0.push(value);
        Filled(())
    }
}

type Loop = dyn Fn(&[ArrayRef], usize) -> Result<Vec<ArrayRef>> + Send + Sync;

struct Applied {
    name: &'static str,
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
        (self.run)(arguments, len)
    }
}

pub(super) fn apply<T: Record, U: Record>(
    name: &'static str,
    columns: impl Columns<Record = T>,
    function: impl Fn(View<'_, T>, Slot<'_, U>) -> Result<Filled, BoxError> + Send + Sync + 'static,
) -> Cols<U> {
    let operator = format!("`{name}`");
    let run = move |arguments: &[ArrayRef], len: usize| {
        let (reader, mut results) = (reader_of::<T>(arguments)?, RowBuffer::with_capacity(len));
        guard_each_row(&operator, len, |row| function(reader.view(row), Slot(&mut results)).map(drop))?;
        Ok(results.into_leaves())
    };
    Columns::take_handles(&mut call(name, &handles_of(columns), &shape_of::<U>(), Box::new(run)))
}

fn call(name: &'static str, arguments: &[Handle], result: &Shape, run: Box<Loop>) -> Handle {
    let function = Arc::new(Applied { name, outputs: result.leaves(), run });
    arena::add_all(arena::exprs(arguments).map(|arguments| Expr::call(function, &arguments)))
}
