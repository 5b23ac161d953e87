//! Conditionals. The first column among the branches gives the type, and plain values take it.

use std::marker::PhantomData;

use super::operand::Literal;
use super::term::{self, Term};
use super::value::{EitherNullable, Plain};
use super::{Col, Condition, Same, Value};
use crate::typed::arena::Handle;
use crate::typed::columns::handles_of;
use crate::typed::opaque_debug;

/// Starts a choice among values: each row gets that of the first condition that is true for it.
///
/// A condition guards what follows it, so a value cannot fail for a row that does not take it. The values are columns
/// of one type, optional or not, or plain values that fit it.
///
/// ```
/// # use arrowset::prelude::*;
/// let scores = Environment::new().from_elements([(90, 3), (10, 0), (-5, 1)]);
/// let means = scores.select(|(sum, n)| when(sum.lt(0), -1).when(n.gt(0), sum / n).otherwise(0));
/// assert_eq!(means.collect()?, [30, 0, -1]);
/// # Ok::<(), arrowset::Error>(())
/// ```
pub fn when<B: Branch>(condition: impl Condition, value: B) -> When<B::Kind> {
    When::<()> { arms: Vec::new(), kind: PhantomData }.with_arm(condition, value)
}

/// A choice that [`when`] began, and that [`otherwise`](Self::otherwise) or [`or_none`](Self::or_none) makes a column.
#[must_use = "end it with `otherwise` or `or_none` to get a column"]
pub struct When<K> {
    arms: Vec<(Handle, Term)>,
    kind: PhantomData<fn() -> K>,
}

impl<K> Clone for When<K> {
    fn clone(&self) -> Self {
        Self { arms: self.arms.clone(), kind: PhantomData }
    }
}

impl<K> When<K> {
    fn with_arm<Next>(mut self, condition: impl Condition, value: impl Branch) -> When<Next> {
        self.arms.push((handles_of(condition)[0], value.into_term()));
        When { arms: self.arms, kind: PhantomData }
    }
}

impl<K: Kind> When<K> {
    /// The value for the rows that meet this condition and none before it.
    pub fn when<B: Branch>(self, condition: impl Condition, value: B) -> When<K::Merged>
    where
        K: Merges<B::Kind>,
    {
        self.with_arm(condition, value)
    }

    /// The value for the rows that meet no condition. `None` meets none.
    pub fn otherwise<B: Branch>(self, value: B) -> Col<<K::Merged as Kind>::Value>
    where
        K: Merges<B::Kind>,
    {
        Col::new(term::choose(&self.arms, Some(&value.into_term())))
    }

    /// `None` for the rows that meet no condition.
    pub fn or_none(self) -> Col<Option<<K::Value as Value>::Plain>> {
        Col::new(term::choose(&self.arms, None))
    }
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a value to choose",
    note = "give a single column or a plain value; for `None`, end with `or_none()`"
)]
pub trait Branch {
    type Kind: Kind;

    fn into_term(self) -> Term;
}

impl<T: Value> Branch for Col<T> {
    type Kind = Self;

    fn into_term(self) -> Term {
        self.term()
    }
}

#[diagnostic::do_not_recommend]
impl<L: Literal> Branch for L {
    type Kind = PlainValue<L::Record>;

    fn into_term(self) -> Term {
        Term::literal(self)
    }
}

/// What the branches so far amount to: a [`Col`], or a [`PlainValue`] while none was a column.
pub trait Kind {
    type Value: Value;
}

pub struct PlainValue<T>(PhantomData<T>);

impl<T: Value> Kind for Col<T> {
    type Value = T;
}

impl<T: Plain> Kind for PlainValue<T> {
    type Value = T;
}

#[diagnostic::on_unimplemented(
    message = "the values to choose from differ in type: `{Self}` and `{Other}`",
    note = "all values need one type, though `Option` may differ; `cast` converts a number",
    note = "in place of `otherwise(None)`, write `or_none()`"
)]
pub trait Merges<Other> {
    type Merged: Kind;
}

#[diagnostic::do_not_recommend]
impl<T: Value<Plain: Same<U::Plain>>, U: Value> Merges<Col<U>> for Col<T> {
    type Merged = Col<EitherNullable<T, U, T::Plain>>;
}

#[diagnostic::do_not_recommend]
impl<T: Value<Plain: Plain<Family: Same<U::Family>>>, U: Plain> Merges<PlainValue<U>> for Col<T> {
    type Merged = Self;
}

#[diagnostic::do_not_recommend]
impl<T: Plain, U: Value<Plain: Plain<Family: Same<T::Family>>>> Merges<Col<U>> for PlainValue<T> {
    type Merged = Col<U>;
}

#[diagnostic::do_not_recommend]
impl<T: Plain> Merges<Self> for PlainValue<T> {
    type Merged = Self;
}

opaque_debug!([K] When<K>);
