//! Column closures over the items of lists. Their expressions are evaluated on a chunk with a row for each item.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, UInt32Array};
use arrow::compute::SortOptions;
use hashbrown::{HashMap, HashSet};

use super::node::{Op, SMALL};
use super::{Expr, SortExpr, evaluate};
use crate::data::{Chunk, Column, ColumnType, Field, PoolVec, Shape};
use crate::error::Result;
use crate::kernels::combine::concat;
use crate::kernels::gather::flatten;
use crate::kernels::items;
use crate::kernels::list::{ListParts, list_array};
use crate::kernels::logic::rows_with;
use crate::stack::grow;

/// The arguments of its node are the list, and then the values that it captures.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Lambda {
    pub purpose: Purpose,
    /// Over the leaves of an item, the number of its row, and the captured values.
    pub body: Vec<Expr>,
}

#[derive(PartialEq, Eq, Hash)]
pub(super) enum Purpose {
    Map,
    Filter,
    SortBy(Vec<SortOptions>),
}

/// The expressions that these take read the leaves of an item as the columns from `first` on, beside any of the row.
impl Expr {
    pub fn map_items(&self, first: usize, leaves: &[Self], item: Shape) -> Self {
        self.lambda(Purpose::Map, first, leaves, ColumnType::list_of(item))
    }

    pub fn filter_items(&self, first: usize, condition: &Self) -> Self {
        let ty = if self.ty().is_map() { self.ty().clone() } else { self.vec_type() };
        self.lambda(Purpose::Filter, first, std::slice::from_ref(condition), ty)
    }

    pub fn sort_items_by(&self, first: usize, order: &[SortExpr]) -> Self {
        let options = order.iter().map(|key| SortOptions { descending: key.descending, nulls_first: key.nulls_first });
        let keys = Vec::from_iter(order.iter().map(|key| key.expr.clone()));
        self.lambda(Purpose::SortBy(options.collect()), first, &keys, self.vec_type())
    }

    fn lambda(&self, purpose: Purpose, first: usize, exprs: &[Self], ty: ColumnType) -> Self {
        let items = first..first + self.ty().item().leaf_count();
        let mut closer = Closer { list: self, items, captured: Vec::new(), done: HashMap::new() };
        let body = exprs.iter().map(|expr| {
            let closed = closer.close(expr);
            closer.for_each_item(closed)
        });
        let lambda = Lambda { purpose, body: body.collect() };
        Self::new(Op::Lambda(Arc::new(lambda)), [self.clone()].into_iter().chain(closer.captured).collect(), ty)
    }

    /// Whether `part` is evaluated for every row that this is.
    fn always_evaluates(&self, part: &Self) -> bool {
        let (mut pending, mut met) = (vec![self], HashSet::new());
        while let Some(expr) = pending.pop() {
            match expr.op() {
                _ if expr == part => return true,
                _ if !met.insert(expr.address()) => {}
                Op::If | Op::And | Op::Or | Op::UnwrapOr => pending.push(&expr.args()[0]),
                _ => pending.extend(expr.args()),
            }
        }
        false
    }
}

/// What the value of an expression in a closure changes with.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Varies {
    Never,
    ByRow,
    ByItem,
}

/// Renumbers the columns of a closure's expressions, and marks the parts that all the items of a row share.
struct Closer<'a> {
    list: &'a Expr,
    items: Range<usize>,
    captured: Vec<Expr>,
    done: HashMap<usize, (Expr, Varies)>,
}

impl Closer<'_> {
    fn close(&mut self, expr: &Expr) -> (Expr, Varies) {
        if let Some(done) = self.done.get(&expr.address()) {
            return done.clone();
        }
        let closed = match expr.as_column() {
            Some(index) if self.items.contains(&index) => {
                (Expr::column(index - self.items.start, &expr.field()), Varies::ByItem)
            }
            Some(_) => (self.capture(expr), Varies::ByRow),
            // Making such a list again would double the work with each step of a chain.
            _ if matches!(expr.ty(), ColumnType::List(_)) && self.list.always_evaluates(expr) => {
                (self.capture(expr), Varies::ByRow)
            }
            _ => {
                let args: Vec<_> = grow(|| expr.args().iter().map(|arg| self.close(arg)).collect());
                let varies = match expr.op() {
                    // Its leaves must come from one call, so they cannot be marked one by one.
                    Op::Call { function, .. } if function.0.outputs().len() > 1 => Varies::ByItem,
                    _ => args.iter().map(|arg| arg.1).max().unwrap_or(Varies::Never),
                };
                let args =
                    args.into_iter().map(|arg| if varies == Varies::ByItem { self.for_each_item(arg) } else { arg.0 });
                (Expr::new(expr.op().clone(), args.collect(), expr.ty().clone()), varies)
            }
        };
        self.done.insert(expr.address(), closed.clone());
        closed
    }

    fn capture(&mut self, expr: &Expr) -> Expr {
        let position = self.captured.iter().position(|known| known == expr).unwrap_or_else(|| {
            self.captured.push(expr.clone());
            self.captured.len() - 1
        });
        let name = if expr.size() <= SMALL { expr.to_string() } else { "(..)".to_owned() };
        Expr::column(self.items.len() + 1 + position, &Field::new(name, expr.ty().clone(), expr.nullable()))
    }

    fn for_each_item(&self, (expr, varies): (Expr, Varies)) -> Expr {
        if varies != Varies::ByRow || expr.as_column().is_some() {
            return expr;
        }
        let owner = Expr::column(self.items.len(), &Field::new("row", ColumnType::UInt32, false));
        Expr::new(Op::PerRow, vec![expr.clone(), owner], expr.ty().clone())
    }
}

impl Lambda {
    pub fn call(&self, args: &[Column], ty: &ColumnType) -> Result<ArrayRef> {
        /// A list that many rows share, as in a nested closure, is copied for only so many of them at once.
        const MOST_ITEMS: usize = 1 << 16;
        let run = |rows: Range<usize>| {
            self.call_on_all(&Vec::from_iter(args.iter().map(|arg| arg.slice(rows.start, rows.len()))), ty)
        };
        let mut results = items::runs(&args[0], MOST_ITEMS).into_iter().map(run).collect::<Result<Vec<_>>>()?;
        if results.len() == 1 { Ok(results.remove(0)) } else { concat(&results) }
    }

    fn call_on_all(&self, args: &[Column], ty: &ColumnType) -> Result<ArrayRef> {
        let lists = ListParts::of(&flatten(&args[0]));
        let mut columns = Vec::from_iter(lists.leaves.iter().cloned().map(Column::Flat));
        if args.len() > 1 {
            let owners = lists.owners();
            columns.push(Column::Flat(Arc::new(UInt32Array::new(owners.clone(), None))));
            columns.extend(args[1..].iter().map(|captured| captured.select(&owners)));
        }
        let results = Vec::from_iter(evaluate(&self.body, &Chunk::new(columns, lists.items()))?.iter().map(flatten));
        Ok(match &self.purpose {
            Purpose::Map => list_array(ty.item(), lists.offsets, results, lists.nulls),
            Purpose::Filter => {
                let kept = rows_with(&results[0], true, lists.items());
                items::filter(lists, &kept)
            }
            Purpose::SortBy(order) => items::sort_by(lists, &results, order),
        })
    }
}

/// As the call of a method.
impl fmt::Display for Lambda {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, order) = match &self.purpose {
            Purpose::Map => ("map", &[][..]),
            Purpose::Filter => ("filter", &[][..]),
            Purpose::SortBy(order) => ("sort_by", &order[..]),
        };
        let shown = self.body.iter().enumerate().map(|(position, expr)| match order.get(position) {
            Some(&SortOptions { descending, nulls_first }) => {
                SortExpr { expr: expr.clone(), descending, nulls_first }.to_string()
            }
            None => expr.to_string(),
        });
        let shown = shown.collect::<Vec<_>>().join(", ");
        if self.body.len() == 1 { write!(f, "{name}(|item| {shown})") } else { write!(f, "{name}(|item| ({shown}))") }
    }
}

/// The first item of each row among those of `owners`, and for every item the position of its row among these.
pub(super) fn first_items(owners: &[u32]) -> (PoolVec<u32>, PoolVec<u32>) {
    let (mut firsts, mut positions, mut count) = (PoolVec::scratch(owners.len()), PoolVec::scratch(owners.len()), 0);
    for (item, position) in positions.iter_mut().enumerate() {
        firsts[count] = item as u32;
        count += usize::from(item == 0 || owners[item] != owners[item - 1]);
        *position = count as u32 - 1;
    }
    firsts.truncate(count);
    (firsts, positions)
}
