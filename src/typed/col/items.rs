//! The methods that run a column closure on the items of a list.
//!
//! It runs in the scope of the closure around it, so it may use the row's columns.

use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;

use super::value::Plain;
use super::{Col, Condition, Nullable, SingleColumn, Value};
use crate::data::Shape;
use crate::error::Result;
use crate::expr::Expr;
use crate::typed::arena::{self, Handle};
use crate::typed::columns::handles_of;
use crate::typed::record::Hasher;
use crate::typed::sort_key::sort_exprs;
use crate::typed::{Cols, Columns, Record, SortKey, SortOrder, closed_shape};

/// A [`Col`] of vectors, arrays or maps, optional or not.
#[diagnostic::on_unimplemented(
    message = "expected a column of lists, found `{Self}`",
    note = "return a `Vec`, an array or a map; `split` makes a list of a string"
)]
pub trait ListColumn: SingleColumn {
    /// An item, or for a map a `(key, value)` pair.
    type Item: Record;
}

#[diagnostic::do_not_recommend]
impl<T: Value<Plain: List>> ListColumn for Col<T> {
    type Item = Item<T>;
}

#[diagnostic::on_unimplemented(message = "this method needs a column of lists or maps, not of `{Self}`")]
pub trait List {
    type Item: Record;
    /// What holds some of the items.
    type Filtered: Plain;
}

pub(super) type Item<T> = <<T as Value>::Plain as List>::Item;

impl<T: Record> List for Vec<T> {
    type Item = T;
    type Filtered = Self;
}

impl<T: Record, const N: usize> List for [T; N] {
    type Item = T;
    type Filtered = Vec<T>;
}

impl<K: Record + Ord, V: Record> List for BTreeMap<K, V> {
    type Item = (K, V);
    type Filtered = Self;
}

impl<K: Record + Eq + Hash, V: Record, S: Hasher> List for HashMap<K, V, S> {
    type Item = (K, V);
    type Filtered = Self;
}

/// Closures over the items of a list, or the `(key, value)` pairs of a map.
///
/// Each is a column closure: it runs once, and may use the columns of the row and call these methods again.
impl<T: Value<Plain: List>> Col<T> {
    /// A list of what `item` makes of each item.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// let baskets = Environment::new().from_elements([(10, vec![1, 20, 30])]);
    /// let excess = baskets.select(|(limit, prices)| prices.filter(|price| price.gt(limit)).map(|price| price - limit));
    /// assert_eq!(excess.collect()?, [[10, 20]]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn map<C: Columns>(self, item: impl FnOnce(Cols<Item<T>>) -> C) -> Col<Nullable<T, Vec<C::Record>>> {
        let (items, made) = self.trace_items(|columns| handles_of(item(columns)));
        Col::new(
            items.close(&made, |list, first, leaves| Ok(list.map_items(first, &leaves, closed_shape::<C::Record>()?))),
        )
    }

    /// The items for which a condition is true. A map stays a map.
    pub fn filter<C: Condition>(
        self,
        condition: impl FnOnce(Cols<Item<T>>) -> C,
    ) -> Col<Nullable<T, <T::Plain as List>::Filtered>> {
        let (items, condition) = self.trace_items(|columns| handles_of(condition(columns))[0]);
        Col::new(items.filter(condition))
    }

    /// The items in the order of their keys, as in `scores.sort_by(|score| score.desc())`. Equal ones keep their order.
    pub fn sort_by<S: SortKey>(self, keys: impl FnOnce(Cols<Item<T>>) -> S) -> Col<Nullable<T, Vec<Item<T>>>> {
        let mut orders = Vec::new();
        let (items, ()) = self.trace_items(|columns| S::push_orders(keys(columns), &mut orders));
        Col::new(items.close(&SortOrder::handles(&orders), |list, first, keys| {
            Ok(list.sort_items_by(first, &sort_exprs(&orders, keys)))
        }))
    }

    /// Whether a condition is true for some item. It is computed for every item.
    pub fn any<C: Condition>(self, condition: impl FnOnce(Cols<Item<T>>) -> C) -> Col<Nullable<T, bool>> {
        let (items, condition) = self.trace_items(|columns| handles_of(condition(columns))[0]);
        Col::new(items.any_is(condition, true))
    }

    /// Whether a condition is false for no item. It is computed for every item.
    pub fn all<C: Condition>(self, condition: impl FnOnce(Cols<Item<T>>) -> C) -> Col<Nullable<T, bool>> {
        let (items, condition) = self.trace_items(|columns| handles_of(condition(columns))[0]);
        Col::<T>::new(items.any_is(condition, false)).derive(&|some_fail| Ok(some_fail.not()))
    }

    fn trace_items<R>(self, closure: impl FnOnce(Cols<Item<T>>) -> R) -> (Items, R) {
        let items = Items::of(self.handle);
        (items, closure(Columns::take_handles(&mut { items.first })))
    }
}

/// The columns that stand for an item of a list.
#[derive(Clone, Copy)]
pub(super) struct Items {
    list: Handle,
    pub first: Handle,
}

impl Items {
    pub fn of(list: Handle) -> Self {
        Self { list, first: arena::add_items(arena::expr(list).map(|list| list.ty().item().leaves())) }
    }

    pub fn filter(self, condition: Handle) -> Handle {
        self.close(&[condition], |list, first, condition| Ok(list.filter_items(first, &condition[0])))
    }

    /// Whether a condition is `value` for some item.
    pub fn any_is(self, condition: Handle, value: bool) -> Handle {
        self.close(&[condition], |list, first, condition| {
            let item = Shape::Leaf(condition[0].ty().clone()).optional_if(condition[0].nullable());
            Ok(list.map_items(first, &condition, item).any_item_is(value))
        })
    }

    /// `build` gets the list, the number of an item's first column, and the expressions of `results`.
    fn close(self, results: &[Handle], build: impl FnOnce(&Expr, usize, Vec<Expr>) -> Result<Expr>) -> Handle {
        let closed = || build(&arena::expr(self.list)?, self.first.item_column(), arena::exprs(results)?);
        arena::add(closed())
    }
}
