//! Runs a column closure once, on handles in place of a row, and returns the expressions that it built.
//!
//! Each function takes the full shape of its input, since the Rust type does not tell the columns of a `Row`.

use super::arena::{self, Handle, in_scope};
use super::col::Nullness;
use super::columns::handles_of;
use super::row::closed;
use super::sort_key::{SortOrder, sort_exprs};
use super::{Columns, Group, Record, SortKey, shape_of};
use crate::data::{Field, Shape};
use crate::error::Result;
use crate::expr::{Aggregate, Expr, SortExpr};

/// The record that a closure returned.
#[derive(Clone)]
pub struct Selected {
    pub shape: Shape,
    /// One for each leaf.
    pub exprs: Vec<Expr>,
    pub aggregates: Vec<Aggregate>,
}

/// One expression for each leaf of the result, over the leaves of `T`.
pub fn trace<T: Record, C: Columns>(input: &Shape, closure: impl FnOnce(T::Cols) -> C) -> Result<Vec<Expr>> {
    Ok(trace_record::<T, C>(input, closure)?.exprs)
}

pub fn trace_record<T: Record, C: Columns>(input: &Shape, closure: impl FnOnce(T::Cols) -> C) -> Result<Selected> {
    let closure = |mut next: Handle| handles_of(closure(Columns::take_handles(&mut next)));
    select(&input.leaves(), input, shape_of::<C::Record>(), Box::new(closure))
}

/// The expressions are over the leaves of `L` and then those of `R`.
pub fn trace_pair<L: Record, R: Record, C: Columns>(
    inputs: &[Shape; 2],
    closure: impl FnOnce(L::Cols, R::Cols) -> C,
) -> Result<Vec<Expr>> {
    trace::<(L, R), C>(&Shape::Tuple(inputs.to_vec()), |(left, right)| closure(left, right))
}

pub fn trace_order<T: Record, S: SortKey>(input: &Shape, closure: impl FnOnce(T::Cols) -> S) -> Result<Vec<SortExpr>> {
    let mut orders = Vec::new();
    let closure = |mut next: Handle| {
        arena::note_rows(next, input.clone());
        S::push_orders(closure(Columns::take_handles(&mut next)), &mut orders);
        SortOrder::handles(&orders)
    };
    let exprs = in_scope(&input.leaves(), Box::new(closure))?.exprs;
    Ok(sort_exprs(&orders, exprs))
}

/// The aggregates are over the leaves of `T`. The expressions are over the keys and then a column for each aggregate.
pub fn trace_group<T: Record, K: Copy, N: Nullness, C: Columns>(
    input: &Shape,
    (key, keys): (&Shape, &[Expr]),
    order: Vec<SortExpr>,
    take_key: fn(&mut Handle) -> K,
    closure: impl FnOnce(Group<T, K, N>) -> C,
) -> Result<Selected> {
    let closure = |first: Handle| {
        arena::set_group(input, order);
        handles_of(closure(Group::new(take_key(&mut { first }), first)))
    };
    select(&fields_of(keys), key, shape_of::<C::Record>(), Box::new(closure))
}

/// `fields` are the leaves of `input`, and `result` is the shape of the Rust type that the closure returns.
pub(super) fn select(
    fields: &[Field],
    input: &Shape,
    mut result: Shape,
    closure: Box<dyn FnOnce(Handle) -> Vec<Handle> + '_>,
) -> Result<Selected> {
    let closure = |first| {
        arena::note_rows(first, input.clone());
        let handles = closure(first);
        arena::fill_rows(&mut result, &handles);
        handles
    };
    let traced = in_scope(fields, Box::new(closure))?;
    Ok(Selected { shape: closed(result)?, exprs: traced.exprs, aggregates: traced.aggregates })
}

fn fields_of(exprs: &[Expr]) -> Vec<Field> {
    exprs.iter().map(Expr::field).collect()
}
