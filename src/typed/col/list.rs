//! The methods of list columns, some of which strings share.

use std::collections::{BTreeMap, HashMap};

use super::items::{Item, Items, List};
use super::numbers::{Integer, Number};
use super::operand::Comparand;
use super::positions::{Bounds, Positions, position};
use super::term::{self, Term};
use super::text::Text;
use super::value::{EitherNullable, Plain};
use super::{Col, Nullable, Nullness, Optional, Value};
use crate::data::ColumnType;
use crate::expr::{CompareOp, Expr, Scalar};
use crate::kernels::text::Anchor;
use crate::typed::Record;
use crate::typed::arena::{self, Handle};

#[diagnostic::on_unimplemented(message = "this method needs a column of strings, lists or maps, not of `{Self}`")]
pub trait HasLength {}

impl HasLength for String {}
impl<T> HasLength for Vec<T> {}
impl<T, const N: usize> HasLength for [T; N] {}
impl<K, V> HasLength for BTreeMap<K, V> {}
impl<K, V, S> HasLength for HashMap<K, V, S> {}

#[diagnostic::on_unimplemented(
    message = "`contains` needs a column of strings or of lists of single values, not of `{Self}`",
    note = "`any` tests the items of any list, and a map has `contains_key`"
)]
pub trait HasParts {
    type Part: Plain;
}

impl HasParts for String {
    type Part = Self;
}

impl<T: Value> HasParts for Vec<T> {
    type Part = T::Plain;
}

impl<T: Value, const N: usize> HasParts for [T; N] {
    type Part = T::Plain;
}

/// What `get` takes and finds.
#[diagnostic::on_unimplemented(message = "this method needs a column of lists or maps, not of `{Self}`")]
pub trait Indexed {
    type By;
    type Found: Record;
}

pub struct Position;

impl<T: Record> Indexed for Vec<T> {
    type By = Position;
    type Found = T;
}

impl<T: Record, const N: usize> Indexed for [T; N] {
    type By = Position;
    type Found = T;
}

impl<K, V: Record> Indexed for BTreeMap<K, V> {
    type By = Col<K>;
    type Found = V;
}

impl<K, V: Record, S> Indexed for HashMap<K, V, S> {
    type By = Col<K>;
    type Found = V;
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be looked up here",
    note = "a list takes a `usize` or a column of integers, and a map a plain value or a column like its keys"
)]
pub trait Index<By> {
    /// The presence of what is found, which its leaves follow.
    fn look_up(self, collection: Handle) -> Handle;
}

// No other plain integer, so that a position whose type is open stays a `usize`.
impl Index<Position> for usize {
    fn look_up(self, list: Handle) -> Handle {
        item(list, &position(self))
    }
}

impl<T: Value<Plain: Integer>> Index<Position> for Col<T> {
    fn look_up(self, list: Handle) -> Handle {
        item(list, &self.term())
    }
}

#[diagnostic::do_not_recommend]
impl<K: Value, R: Comparand<K>> Index<Col<K>> for R {
    fn look_up(self, map: Handle) -> Handle {
        super::map::value_of(map, self.into_term())
    }
}

/// The presence of the item at a position, which its leaves follow.
fn item(list: Handle, position: &Term) -> Handle {
    let found = arena::expr(list).and_then(|list| {
        let (position, shape) = (position.expr()?, list.ty().item().clone());
        Ok((shape, [vec![list.has_item(&position)], list.item(&position)].concat()))
    });
    arena::add_after_presence(found)
}

/// Whether the first leaf of some item equals `wanted`. That is a plain item, or the key of a map.
pub(super) fn contains(list: Handle, wanted: Term) -> Handle {
    let items = Items::of(list);
    let is_equal = term::compare(CompareOp::Equal, Term::Column(items.first), wanted.clone());
    term::binary(items.any_is(is_equal, true), wanted, &|found, wanted| {
        Ok(if wanted.nullable() { found.only_where(&wanted.is_null().not()) } else { found.clone() })
    })
}

type PlainItem<T> = <Item<T> as Value>::Plain;
/// The columns of a record that may be missing. They are optional once, never twice.
type Found<R> = <Optional as Nullness>::Cols<R>;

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

/// Strings and lists.
impl<T: Value<Plain: HasParts>> Col<T> {
    /// Whether `part` occurs in the string, or equals an item of the list. An item that is `None` equals nothing.
    pub fn contains<R: Comparand<Nullable<T, <T::Plain as HasParts>::Part>>>(self, part: R) -> Col<R::Output> {
        match T::Plain::column_type() {
            ColumnType::String => self.combine(part.into_term(), &|text, part| Ok(text.search(Anchor::Anywhere, part))),
            _ => Col::new(contains(self.handle, part.into_term())),
        }
    }
}

/// Lists and maps.
impl<T: Value<Plain: Indexed>> Col<T> {
    /// The item at a position of a list, or the value for a key of a map. It is `None` where there is none.
    ///
    /// Positions count from 0. In a column of them, -1 is the last. A map is searched entry by entry, so join a large one.
    pub fn get(self, index: impl Index<<T::Plain as Indexed>::By>) -> Found<<T::Plain as Indexed>::Found> {
        Optional::cols::<<T::Plain as Indexed>::Found>(index.look_up(self.handle))
    }
}

/// Lists. To these a map is a list of `(key, value)` pairs, in the order of the keys.
impl<T: Value<Plain: List>> Col<T> {
    /// The first item, or `None` if there is none.
    pub fn first(self) -> Found<Item<T>> {
        Optional::cols::<Item<T>>(item(self.handle, &Term::literal(0_i64)))
    }

    /// The last item, or `None` if there is none.
    pub fn last(self) -> Found<Item<T>> {
        Optional::cols::<Item<T>>(item(self.handle, &Term::literal(-1_i64)))
    }

    /// The items at these positions, as far as there are any: `scores.slice(..3)`.
    ///
    /// The bounds are as for [`substring`](Self::substring), so `scores.slice(lit(-3)..)` has the last three.
    pub fn slice<B: Bounds>(self, items: impl Positions<B>) -> Col<EitherNullable<T, B::Value, Vec<Item<T>>>> {
        let positions = items.into_positions();
        self.derive(&|list| Ok(list.slice(&positions.clone()?)))
    }

    /// The items from the smallest to the greatest, as keys are sorted. [`sort_by`](Self::sort_by) has other orders.
    pub fn sort(self) -> Col<Nullable<T, Vec<Item<T>>>> {
        self.derive(&|list| Ok(list.sort_items()))
    }

    /// The items from the last to the first.
    pub fn reverse(self) -> Col<Nullable<T, Vec<Item<T>>>> {
        self.derive(&|list| Ok(list.reverse_items()))
    }

    /// The first of each set of items that are equal as keys, in their order. One `None` stays too.
    pub fn unique(self) -> Col<Nullable<T, Vec<Item<T>>>> {
        self.derive(&|list| Ok(list.unique_items()))
    }
}

/// Lists of single values. These skip the items that are `None`.
impl<T: Value<Plain: List<Item: Value>>> Col<T> {
    /// The smallest item, or `None` if there is none. NaN counts as the greatest float.
    pub fn min_item(self) -> Col<Option<PlainItem<T>>> {
        self.derive(&|list| Ok(list.extreme_item(false)))
    }

    /// The greatest item, or `None` if there is none. NaN counts as the greatest float.
    pub fn max_item(self) -> Col<Option<PlainItem<T>>> {
        self.derive(&|list| Ok(list.extreme_item(true)))
    }

    /// The sum, as an `i64`, a `u64`, an `f64` or a decimal of the same scale. That of no items is 0. Overflow is an error.
    pub fn sum(self) -> Col<Nullable<T, <PlainItem<T> as Number>::Sum>>
    where
        PlainItem<T>: Number,
    {
        self.derive(&|list| Ok(list.sum_of_items()))
    }

    /// The arithmetic mean, or `None` if there are no items.
    pub fn mean(self) -> Col<Option<f64>>
    where
        PlainItem<T>: Number,
    {
        self.derive(&|list| Ok(list.mean_of_items()))
    }

    /// The strings in one, with `separator` between them.
    pub fn join(self, separator: &str) -> Col<Nullable<T, String>>
    where
        PlainItem<T>: Text,
    {
        self.derive(&|list| Ok(list.join_items(separator)))
    }
}
