//! The methods of list columns, some of which strings share.

use std::collections::{BTreeMap, HashMap};

use super::value::Plain;
use super::{Col, Nullable, SingleColumn, Value};
use crate::expr::{CompareOp, Expr, Scalar};
use crate::typed::Record;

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
    type Item = <T::Plain as List>::Item;
}

pub trait List {
    type Item: Record;
}

impl<T: Record> List for Vec<T> {
    type Item = T;
}

impl<T: Record, const N: usize> List for [T; N] {
    type Item = T;
}

impl<K: Record, V: Record> List for BTreeMap<K, V> {
    type Item = (K, V);
}

impl<K: Record, V: Record, S> List for HashMap<K, V, S> {
    type Item = (K, V);
}

#[diagnostic::on_unimplemented(message = "this method needs a column of strings, lists or maps, not of `{Self}`")]
pub trait HasLength {}

impl HasLength for String {}
impl<T> HasLength for Vec<T> {}
impl<T, const N: usize> HasLength for [T; N] {}
impl<K, V> HasLength for BTreeMap<K, V> {}
impl<K, V, S> HasLength for HashMap<K, V, S> {}

#[diagnostic::on_unimplemented(
    message = "this method needs a column of lists of single values, not of `{Self}`",
    note = "`apply` reaches the items of any list"
)]
pub trait HasItems {
    type Item: Plain;
}

impl<T: Value> HasItems for Vec<T> {
    type Item = T::Plain;
}

impl<T: Value, const N: usize> HasItems for [T; N] {
    type Item = T::Plain;
}

/// Strings, lists and maps.
impl<T: Value<Plain: HasLength>> Col<T> {
    /// The number of items. For a string it is bytes, as in Rust; [`char_count`](Self::char_count) counts characters.
    pub fn len(self) -> Col<Nullable<T, i64>> {
        self.derive(&|list| Ok(list.length()))
    }

    /// Whether the length is 0.
    pub fn is_empty(self) -> Col<Nullable<T, bool>> {
        self.derive(&|list| {
            let length = list.length();
            Ok(Expr::compare(CompareOp::Equal, length.clone(), Expr::literal(Scalar::Exact(0), length.ty())))
        })
    }
}

/// Lists.
impl<T: Value<Plain: HasItems>> Col<T> {
    /// The item at a position, counted from 0, or `None` if the list is shorter.
    pub fn get(self, position: usize) -> Col<Option<<T::Plain as HasItems>::Item>> {
        self.derive(&|list| Ok(list.item(position, &<T::Plain as HasItems>::Item::column_type())))
    }
}
