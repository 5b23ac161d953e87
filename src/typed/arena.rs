//! Where the expressions of a column closure live while it runs.
//!
//! Each running closure has a scope on its thread's stack of scopes, and a [`Handle`] is a position in one. That makes
//! columns `Copy` and free of lifetimes. Operators on columns cannot return an error, so a scope remembers its first.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::row::{closed, unknown_columns};
use crate::data::{ColumnType, Field, Shape};
use crate::error::{Error, Result};
use crate::expr::{Aggregate, Expr, SortExpr};

thread_local! {
    static SCOPES: RefCell<Vec<Scope>> = const { RefCell::new(Vec::new()) };
}

/// The columns of the items of lists are numbered far above those of any row.
const FIRST_ITEM_COLUMN: usize = usize::MAX / 2;

/// One leaf column of a column closure. The leaves of a record have consecutive handles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handle {
    scope: u64,
    index: usize,
}

impl Handle {
    /// The result of an operation that failed or had no scope to run in.
    const INVALID: Self = Self { scope: 0, index: 0 };

    /// Returns this handle and moves on to the next.
    pub(super) fn take(&mut self) -> Self {
        std::mem::replace(self, self.plus(1))
    }

    pub(super) fn plus(self, leaves: usize) -> Self {
        Self { index: self.index + leaves, ..self }
    }

    /// The number of the column that [`add_items`] has put here.
    pub(super) fn item_column(self) -> usize {
        FIRST_ITEM_COLUMN + self.index
    }
}

struct Scope {
    id: u64,
    exprs: Vec<Expr>,
    /// The number of input columns. Those of the aggregates come after them.
    inputs: usize,
    aggregates: Vec<Aggregate>,
    /// Of the rows of a group.
    order: Vec<SortExpr>,
    /// The shapes of the `Row`s among `exprs`, by the position of their first leaf.
    rows: HashMap<usize, Arc<Shape>>,
    /// The record in the group that the closure received.
    grouped: Option<Shape>,
    error: Option<Error>,
}

/// What a column closure returned, and the aggregates that it asked for.
pub struct Traced {
    pub exprs: Vec<Expr>,
    pub aggregates: Vec<Aggregate>,
}

/// Leaves a scope, even if its closure panics.
struct Entered;

impl Drop for Entered {
    fn drop(&mut self) {
        // Dropped outside the borrow, since an expression may own a closure, and that may own anything.
        drop(SCOPES.with_borrow_mut(Vec::pop));
    }
}

/// Runs `closure` in a new scope, with the handle of the first input column.
pub fn in_scope(inputs: &[Field], closure: Box<dyn FnOnce(Handle) -> Vec<Handle> + '_>) -> Result<Traced> {
    static NEXT_ID: AtomicU64 = AtomicU64::new(Handle::INVALID.scope + 1);
    let id = NEXT_ID.fetch_add(1, Relaxed);
    let columns = inputs.iter().enumerate().map(|(index, field)| Expr::column(index, field)).collect();
    let scope = Scope {
        id,
        exprs: columns,
        inputs: inputs.len(),
        aggregates: Vec::new(),
        order: Vec::new(),
        rows: HashMap::new(),
        grouped: None,
        error: None,
    };
    SCOPES.with_borrow_mut(|scopes| scopes.push(scope));
    let _entered = Entered;
    let exprs = exprs(&closure(Handle { scope: id, index: 0 })).and_then(without_items);
    let finish = |scope: &mut Scope| match scope.error.take() {
        Some(error) => Err(error),
        None => Ok(Traced { exprs: exprs?, aggregates: std::mem::take(&mut scope.aggregates) }),
    };
    in_innermost(finish).expect("the scope lasts until `_entered` is dropped")
}

/// The expression of a handle of the innermost scope. A literal may also come from a scope around that.
pub fn expr(handle: Handle) -> Result<Expr> {
    SCOPES.with_borrow(|scopes| {
        let depth = scopes.iter().rev().position(|scope| scope.id == handle.scope).ok_or_else(foreign_column)?;
        let expr = scopes[scopes.len() - 1 - depth].exprs.get(handle.index).ok_or_else(unknown_columns)?;
        if depth == 0 || expr.is_literal() { Ok(expr.clone()) } else { Err(outer_column(expr)) }
    })
}

pub fn exprs(handles: &[Handle]) -> Result<Vec<Expr>> {
    handles.iter().map(|&handle| expr(handle)).collect()
}

pub fn add(expr: Result<Expr>) -> Handle {
    add_all(expr.map(|expr| vec![expr]))
}

/// Returns the handle of the first.
pub fn add_all(exprs: Result<Vec<Expr>>) -> Handle {
    let add = |scope: &mut Scope| match exprs {
        Ok(exprs) => {
            let first = Handle { scope: scope.id, index: scope.exprs.len() };
            scope.exprs.extend(exprs);
            first
        }
        Err(error) => {
            scope.error.get_or_insert(error);
            Handle::INVALID
        }
    };
    in_innermost(add).unwrap_or(Handle::INVALID)
}

/// Adds a column for each leaf of a list's item, and returns the handle of the first.
pub fn add_items(leaves: Result<Vec<Field>>) -> Handle {
    let first = add_all(Ok(Vec::new()));
    let column = |(leaf, field): (usize, Field)| {
        let name = if &*field.name == "value" { "item".into() } else { format!("item.{}", field.name).into() };
        Expr::column(first.plus(leaf).item_column(), &Field { name, ..field })
    };
    add_all(leaves.map(|leaves| leaves.into_iter().enumerate().map(column).collect()))
}

/// The same expressions, which must have one value for each row.
pub fn without_items(exprs: Vec<Expr>) -> Result<Vec<Expr>> {
    match exprs.iter().find(|expr| !expr.reads_only(&|column| column < FIRST_ITEM_COLUMN)) {
        Some(expr) => Err(Error::plan(format!("`{expr}` has a value for each item of a list, and not for each row"))
            .with_help("use an item only in what its closure returns; `explode` makes a row of each")),
        None => Ok(exprs),
    }
}

/// Adds the leaves of a record, and returns the handle of the first.
pub fn add_record(record: Result<(Shape, Vec<Expr>)>) -> Handle {
    let (shape, exprs) = match record {
        Ok(record) => record,
        Err(error) => return add_all(Err(error)),
    };
    let first = add_all(Ok(exprs));
    note_rows(first, shape);
    first
}

/// As [`add_record`], where a presence column comes before the leaves.
pub fn add_after_presence(record: Result<(Shape, Vec<Expr>)>) -> Handle {
    add_record(record.map(|(shape, exprs)| (Shape::Tuple(vec![Shape::Leaf(ColumnType::Bool), shape]), exprs)))
}

/// Notes where the `Row`s are in the record whose leaves start at `first`.
pub fn note_rows(first: Handle, mut shape: Shape) {
    in_innermost(|scope| {
        shape.for_each_row(|leaf, row| drop(scope.rows.insert(first.index + leaf, row.clone().into())))
    });
}

pub fn row_at(first: Handle) -> Option<Arc<Shape>> {
    in_scope_of(first, |scope| scope.rows.get(&first.index).cloned())?
}

/// Completes the shape of a Rust type, given the handles of its leaves.
pub fn fill_rows(shape: &mut Shape, handles: &[Handle]) {
    let row_of = |leaf: usize| row_at(*handles.get(leaf)?);
    shape.for_each_row(|leaf, open| row_of(leaf).into_iter().for_each(|row| *open = Shape::clone(&row)));
}

/// The full shape and the leaves of a record, given the shape of its Rust type.
pub fn record(mut shape: Shape, handles: &[Handle]) -> Result<(Shape, Vec<Expr>)> {
    let exprs = exprs(handles)?;
    fill_rows(&mut shape, handles);
    Ok((closed(shape)?, exprs))
}

pub fn grouped(group: Handle) -> Result<Shape> {
    in_scope_of(group, |scope| scope.grouped.clone()).flatten().ok_or_else(foreign_column)
}

/// The column of an aggregate over the group whose scope `group` belongs to. Equal aggregates share one.
pub fn add_aggregate(group: Handle, aggregate: Result<Aggregate>, may_be_empty: bool) -> Handle {
    let register = |scope: &mut Scope| {
        let aggregate = aggregate?;
        if scope.id != group.scope {
            return Err(Error::plan(format!("`{aggregate}` is used outside the closure that received its group"))
                .with_help("aggregates do not nest: select this one with the key, and join it back to the rows"));
        }
        let mut field = aggregate.field();
        field.nullable |= may_be_empty && aggregate.of_no_values().nullable();
        let position = scope.aggregates.iter().position(|known| *known == aggregate).unwrap_or_else(|| {
            scope.aggregates.push(aggregate);
            scope.aggregates.len() - 1
        });
        Ok(Expr::column(scope.inputs + position, &field))
    };
    in_innermost(register).map_or(Handle::INVALID, add)
}

pub fn set_group(record: &Shape, order: Vec<SortExpr>) {
    in_innermost(|scope| (scope.grouped, scope.order) = (Some(record.clone()), order));
}

/// The order of the rows of the innermost scope's group.
pub fn order() -> Vec<SortExpr> {
    in_innermost(|scope| scope.order.clone()).unwrap_or_default()
}

fn in_innermost<T>(step: impl FnOnce(&mut Scope) -> T) -> Option<T> {
    SCOPES.with_borrow_mut(|scopes| scopes.last_mut().map(step))
}

fn in_scope_of<T>(handle: Handle, look: impl FnOnce(&Scope) -> T) -> Option<T> {
    SCOPES.with_borrow(|scopes| scopes.iter().rfind(|scope| scope.id == handle.scope).map(look))
}

fn foreign_column() -> Error {
    Error::plan("a column is used outside the closure that received or made it").with_help(
        "a column, even one from `lit`, is valid only in its own closure and thread; \
         a row's column reaches its group only through an aggregate",
    )
}

fn outer_column(expr: &Expr) -> Error {
    Error::plan(format!("`{expr}` belongs to an outer closure, and is used inside another"))
        .with_help("use only the columns that the inner closure receives; to combine two sets or levels, join them")
}
