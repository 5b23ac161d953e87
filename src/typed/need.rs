//! Optional values that a `filter_select` cannot do without.

use std::cell::RefCell;

use super::arena::{self, Handle};
use super::columns::handles_of;
use super::trace::{Selected, select};
use super::{Cols, Columns, Record, opaque_debug, shape_of};
use crate::data::{Field, Shape};
use crate::error::Result;
use crate::expr::Expr;

/// What the closure of [`DataSet::filter_select`](crate::DataSet::filter_select) asks for values with.
pub struct Need {
    first_input: Handle,
    inputs: usize,
    needed: RefCell<Vec<Vec<Expr>>>,
}

impl Need {
    /// The value inside an optional column or record. The rows where it is `None` are dropped.
    pub fn some<T: Record>(&self, optional: impl Columns<Record = Option<T>>) -> Cols<T> {
        Columns::take_handles(&mut arena::add_record(self.register(&handles_of(optional), shape_of::<Option<T>>())))
    }

    fn register(&self, optional: &[Handle], shape: Shape) -> Result<(Shape, Vec<Expr>)> {
        // Fails inside another closure, whose columns would mean something else here.
        arena::expr(self.first_input)?;
        let ((shape, leaves), mut needed) = (arena::record(shape, optional)?, self.needed.borrow_mut());
        let leaves = arena::without_items(leaves)?;
        let inner = shape.without_option();
        let first = self.inputs + needed.iter().map(Vec::len).sum::<usize>();
        let columns = (first..).zip(&leaves).map(|(index, leaf)| Expr::column(index, &leaf.field()));
        let unwrapped = |(column, field): (Expr, Field)| if field.nullable { column } else { column.unwrap() };
        let values = columns.skip(inner.needs_presence().into()).zip(inner.leaves()).map(unwrapped).collect();
        needed.push(leaves);
        Ok((inner.clone(), values))
    }
}

/// The leaves of each needed value, and the result. Each reads the leaves of `T` and of the values before it.
pub fn trace_needs<T: Record, C: Columns>(
    input: &Shape,
    closure: impl FnOnce(T::Cols, &Need) -> C,
) -> Result<(Vec<Vec<Expr>>, Selected)> {
    let (inputs, mut needed) = (input.leaves(), Vec::new());
    let closure = |mut next: Handle| {
        let need = Need { first_input: next, inputs: inputs.len(), needed: RefCell::default() };
        let result = closure(Columns::take_handles(&mut next), &need);
        needed = need.needed.into_inner();
        handles_of(result)
    };
    let result = select(&inputs, input, shape_of::<C::Record>(), Box::new(closure))?;
    Ok((needed, result))
}

opaque_debug!([] Need);
