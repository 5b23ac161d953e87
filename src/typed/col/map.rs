//! The methods of map columns.

use std::collections::{BTreeMap, HashMap};

use super::items::{Items, List};
use super::list::contains;
use super::operand::Comparand;
use super::term::{self, Term};
use super::value::EitherNullable;
use super::{Col, Nullable, Value};
use crate::data::{ColumnType, Shape};
use crate::expr::{CompareOp, Expr};
use crate::typed::Record;
use crate::typed::arena::{self, Handle};

#[diagnostic::on_unimplemented(message = "this method needs a column of maps, not of `{Self}`")]
pub trait Map {}

impl<K, V> Map for BTreeMap<K, V> {}
impl<K, V, S> Map for HashMap<K, V, S> {}

/// Maps. [`get`](Self::get) finds a value.
impl<K: Record, V: Record, T: Value<Plain: Map + List<Item = (K, V)>>> Col<T> {
    /// Whether the map has a key that equals `key`, a plain value or a column.
    pub fn contains_key<R: Comparand<K>>(self, key: R) -> Col<EitherNullable<T, R::Output, bool>> {
        Col::new(contains(self.handle, key.into_term()))
    }

    /// The keys, in their order.
    pub fn keys(self) -> Col<Nullable<T, Vec<K>>> {
        self.map(|(key, _)| key)
    }

    /// The values, in the order of their keys.
    pub fn values(self) -> Col<Nullable<T, Vec<V>>> {
        self.map(|(_, value)| value)
    }
}

/// The presence of the value for a key that is a single column, which its leaves follow.
pub(super) fn value_of(map: Handle, key: Term) -> Handle {
    let entries = Items::of(map);
    let matching = entries.filter(term::compare(CompareOp::Equal, Term::Column(entries.first), key));
    arena::add_after_presence(arena::expr(matching).map(|matching| {
        let Shape::Tuple(pair) = matching.ty().item() else { unreachable!("an entry is a key and a value") };
        let first = Expr::zero(&ColumnType::Int64);
        let value = matching.item(&first).into_iter().skip(1);
        (pair[1].clone(), [matching.has_item(&first)].into_iter().chain(value).collect())
    }))
}
