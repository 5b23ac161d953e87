//! Runs a column closure once, on handles in place of a row, and returns the expressions that it built.

use super::arena::{Handle, in_scope, set_order};
use super::col::Nullness;
use super::columns::handles_of;
use super::sort_key::{SortOrder, sort_exprs};
use super::{Columns, Group, Record, SortKey, shape_of};
use crate::data::Field;
use crate::error::Result;
use crate::expr::{Aggregate, Expr, SortExpr};

/// One expression for each leaf of the result, over the leaves of `T`.
pub fn trace<T: Record, C: Columns>(closure: impl FnOnce(T::Cols) -> C) -> Result<Vec<Expr>> {
    let closure = |mut next: Handle| handles_of(closure(Columns::take_handles(&mut next)));
    Ok(in_scope(&shape_of::<T>().leaves(), Box::new(closure))?.exprs)
}

/// The expressions are over the leaves of `L` and then those of `R`.
pub fn trace_pair<L: Record, R: Record, C: Columns>(closure: impl FnOnce(L::Cols, R::Cols) -> C) -> Result<Vec<Expr>> {
    trace::<(L, R), C>(|(left, right)| closure(left, right))
}

pub fn trace_order<T: Record, S: SortKey>(closure: impl FnOnce(T::Cols) -> S) -> Result<Vec<SortExpr>> {
    let mut orders = Vec::new();
    let closure = |mut next: Handle| {
        S::push_orders(closure(Columns::take_handles(&mut next)), &mut orders);
        SortOrder::handles(&orders)
    };
    let exprs = in_scope(&shape_of::<T>().leaves(), Box::new(closure))?.exprs;
    Ok(sort_exprs(&orders, exprs))
}

/// The aggregates are over the leaves of `T`. The expressions are over the keys and then a column for each aggregate.
pub fn trace_group<T: Record, K: Copy, N: Nullness, C: Columns>(
    keys: &[Expr],
    order: Vec<SortExpr>,
    take_key: fn(&mut Handle) -> K,
    closure: impl FnOnce(Group<T, K, N>) -> C,
) -> Result<(Vec<Aggregate>, Vec<Expr>)> {
    let closure = |first: Handle| {
        set_order(order);
        handles_of(closure(Group::new(take_key(&mut { first }), first)))
    };
    let traced = in_scope(&fields_of(keys), Box::new(closure))?;
    Ok((traced.aggregates, traced.exprs))
}

fn fields_of(exprs: &[Expr]) -> Vec<Field> {
    exprs.iter().map(|expr| Field::new(expr.to_string(), expr.ty().clone(), expr.nullable())).collect()
}
