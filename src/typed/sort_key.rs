//! What the closure of a sort returns.

use super::Columns;
use super::arena::{self, Handle};
use super::columns::{handles_of, record_of};
use crate::data::ColumnType;
use crate::expr::{Expr, SortExpr};
use crate::io::Layout;
use crate::kernels::elementwise::OnFailure;

/// An order of rows: [`Columns`], which sort ascending, a [`SortOrder`], or a tuple or `Vec` of these, major key first.
#[diagnostic::on_unimplemented(
    message = "cannot sort by `{Self}`",
    label = "not a sort key",
    note = "return a column such as `row.name` or `row.total.desc()`, or a tuple or a `Vec` of those"
)]
pub trait SortKey {
    #[doc(hidden)]
    fn push_orders(key: Self, orders: &mut Vec<SortOrder>);
}

/// Columns with a direction, from [`Columns::asc`] or [`Columns::desc`]. In both, `None` comes last unless told.
#[derive(Clone, Debug)]
#[must_use]
pub struct SortOrder {
    handles: Vec<Handle>,
    descending: bool,
    nulls_first: bool,
}

impl SortOrder {
    /// Puts `None` before every value.
    pub fn nulls_first(self) -> Self {
        Self { nulls_first: true, ..self }
    }

    /// Puts `None` after every value, which is the default.
    pub fn nulls_last(self) -> Self {
        Self { nulls_first: false, ..self }
    }

    pub(super) fn new(columns: impl Columns, descending: bool) -> Self {
        let mut handles = handles_of(columns);
        // Numbers that a `Row` holds as text still sort as numbers.
        if let Ok((shape, leaves)) = record_of(columns) {
            for column in Layout::of(&shape).columns.iter().rev().filter(|column| column.storage.is_numeric_text) {
                handles
                    .insert(column.leaf, arena::add(leaves[column.leaf].parse(&ColumnType::Float64, OnFailure::Null)));
            }
        }
        Self { handles, descending, nulls_first: false }
    }

    pub(super) fn handles(orders: &[Self]) -> Vec<Handle> {
        orders.iter().flat_map(|order| &order.handles).copied().collect()
    }
}

/// `exprs` are those of [`SortOrder::handles`].
pub(super) fn sort_exprs(orders: &[SortOrder], exprs: Vec<Expr>) -> Vec<SortExpr> {
    let of_leaves = orders.iter().flat_map(|order| std::iter::repeat_n(order, order.handles.len()));
    of_leaves
        .zip(exprs)
        .map(|(&SortOrder { descending, nulls_first, .. }, expr)| SortExpr { expr, descending, nulls_first })
        .collect()
}

impl SortKey for SortOrder {
    fn push_orders(key: Self, orders: &mut Vec<SortOrder>) {
        orders.push(key);
    }
}

impl<K: SortKey> SortKey for Vec<K> {
    fn push_orders(keys: Self, orders: &mut Vec<SortOrder>) {
        keys.into_iter().for_each(|key| K::push_orders(key, orders));
    }
}
