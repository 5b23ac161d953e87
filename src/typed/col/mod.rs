//! `Col<T>`, the typed handle on one column.
//!
//! [`value`] and [`numbers`] tell the compiler which operands go together and what type results. [`operand`] applies
//! that to columns and plain values, and [`term`] builds the untyped expression.

mod epoch;
mod items;
mod json;
mod list;
mod map;
mod math;
mod numbers;
mod operand;
mod ops;
mod plain_number;
mod positions;
mod term;
mod text;
mod time;
mod value;
mod when;
mod zone;

use std::marker::PhantomData;

pub use items::ListColumn;
pub use numbers::{FloatKey, IntegerKey};
pub use operand::Literal;
pub use value::{Condition, Nullable, Nullness, Optional, Plain, Required, Same, SingleColumn, SummableColumn, Value};
pub use when::{When, when};
pub use zone::Zoned;

use self::operand::{Comparand, Fallback};
use self::term::Term;
pub(crate) use self::term::literals;
use self::value::EitherNullable;
use self::when::{Branch, Kind, Merges};
use super::arena::{self, Handle};
use super::{Cols, Columns, IntoRecord, SortKey, SortOrder};
use crate::error::Result;
use crate::expr::{CompareOp, Expr, Scalar};
use crate::typed::opaque_debug;

/// A column of `T`, inside a column closure.
///
/// The closure runs once, while the plan is built, so operators and methods here describe work and do none. They take
/// other columns or plain values: `item.price * (1 - item.discount)`, `item.quantity.lt(24) & item.mode.eq("AIR")`.
/// A result is optional if an operand is, and `None` where an operand is, except that `&` and `|` are three-valued as in
/// SQL. Their left side guards their right side, which cannot fail for a row that the left has settled.
///
/// | Operands of `+ - * / %` | Result |
/// |---|---|
/// | Two integers | The narrowest type that holds both; `u64` with a signed type gives `i64` |
/// | Decimals, or a decimal and an integer | The larger scale, the sum of the scales for `*`, and `f64` for `/` |
/// | A float and any number | The float, or the wider of two |
/// | A column and a plain integer | The column's type, except that a decimal divides to `f64` |
/// | A column and a plain float | The type of a float column, and otherwise `f64` |
/// | Two dates, times or timestamps, with `-` | `TimeDelta` |
/// | A date, timestamp or `TimeDelta`, plus or minus a `TimeDelta` | The first type; a date moves by the whole days |
/// | A `TimeDelta` times an integer, or divided by one | `TimeDelta` |
///
/// Overflow and division by zero of integers and decimals fail the job. A plain value on the left of an operator is an
/// `i64`, an `f64`, a `Decimal`, a `bool` or a time; wrap another in [`lit`]. Using a column outside its closure is a plan error.
// The compiler quotes the struct's first line when it refuses `==` or `>`, so the advice must stay on it.
#[rustfmt::skip]
#[must_use]
pub struct Col<T> { // Compare with `.eq(..)`, `.gt(..)` and so on, and combine with `&` and `|`.
    handle: Handle,
    value: PhantomData<fn() -> T>,
}

/// Columns that hold `value` in every row, as in `(row.word, lit(1))`. Call it inside the closure that uses them.
pub fn lit<V: IntoRecord>(value: V) -> Cols<V::Record> {
    Columns::take_handles(&mut arena::add_all(literals(value)))
}

impl<T> Col<T> {
    pub(super) fn new(handle: Handle) -> Self {
        Self { handle, value: PhantomData }
    }

    fn term(self) -> Term {
        Term::Column(self.handle)
    }

    fn derive<U>(self, operation: &dyn Fn(&Expr) -> Result<Expr>) -> Col<U> {
        Col::new(term::unary(self.handle, operation))
    }

    fn combine<U>(self, other: Term, operation: &dyn Fn(&Expr, &Expr) -> Result<Expr>) -> Col<U> {
        Col::new(term::binary(self.handle, other, operation))
    }
}

macro_rules! comparisons {
    ($($(#[$doc:meta])* $method:ident: $op:ident,)*) => {$(
        $(#[$doc])*
        pub fn $method<R: Comparand<T>>(self, other: R) -> Col<R::Output> {
            Col::new(term::compare(CompareOp::$op, self.term(), other.into_term()))
        }
    )*};
}

impl<T: Value> Col<T> {
    comparisons! {
        /// `self == other`. Any two numbers compare, and floats do as in Rust.
        eq: Equal,
        /// `self != other`.
        ne: NotEqual,
        /// `self < other`. Strings order by their bytes.
        lt: Less,
        /// `self <= other`.
        le: LessOrEqual,
        /// `self > other`.
        gt: Greater,
        /// `self >= other`.
        ge: GreaterOrEqual,
    }

    /// `low <= self` and `self <= high`. Both ends count, as in SQL.
    #[doc(alias("is_between"))]
    pub fn between<L, H>(self, low: L, high: H) -> Col<EitherNullable<L::Output, H::Output, bool>>
    where
        L: Comparand<T>,
        H: Comparand<T>,
    {
        Col::new(term::connect(Expr::and, self.ge(low).term(), self.le(high).term()))
    }

    /// Whether the value equals one of these plain values. To look among the rows of a set, use a semi join.
    pub fn is_in<V: Literal + Comparand<T>>(self, values: impl IntoIterator<Item = V>) -> Col<Nullable<T, bool>> {
        Col::new(term::is_in(self.handle, &values.into_iter().map(Term::literal).collect::<Vec<_>>()))
    }

    /// The lesser of this and a column of the same type or a plain value. NaN counts as the greatest float.
    pub fn min<B: Branch>(self, other: B) -> Col<<<Self as Merges<B::Kind>>::Merged as Kind>::Value>
    where
        Self: Merges<B::Kind>,
    {
        Col::new(term::in_one_type(self.handle, other.into_term(), &|left, right| left.extreme(false, &right)))
    }

    /// The greater of this and a column of the same type or a plain value. NaN counts as the greatest float.
    pub fn max<B: Branch>(self, other: B) -> Col<<<Self as Merges<B::Kind>>::Merged as Kind>::Value>
    where
        Self: Merges<B::Kind>,
    {
        Col::new(term::in_one_type(self.handle, other.into_term(), &|left, right| left.extreme(true, &right)))
    }

    /// The text of the value, as a CSV file holds it. A list has none.
    pub fn to_string(self) -> Col<Nullable<T, String>> {
        self.derive(&Expr::to_text)
    }

    /// `None` where the value equals a placeholder such as `-1` or `"n/a"`, and elsewhere the value.
    pub fn none_if<R: Comparand<T>>(self, placeholder: R) -> Col<Option<T::Plain>> {
        self.combine(self.eq(placeholder).term(), &|value, is_placeholder| {
            Ok(is_placeholder.if_else(Expr::literal(Scalar::Null, value.ty()), value.clone()))
        })
    }

    /// The same values as an optional column. One that is optional already stays as it is.
    pub fn some(self) -> Col<Option<T::Plain>> {
        Col::new(self.handle)
    }
}

impl<T: Plain> Col<Option<T>> {
    /// Whether there is a value.
    #[doc(alias("is_not_null"))]
    pub fn is_some(self) -> Col<bool> {
        !self.is_none()
    }

    /// Whether the value is `None`.
    #[doc(alias("is_null"))]
    pub fn is_none(self) -> Col<bool> {
        self.derive(&|column| Ok(column.is_null()))
    }

    /// The value, or else `fallback`, which is a plain value or a `Col<T>`.
    #[doc(alias("fill_null", "coalesce"))]
    pub fn unwrap_or(self, fallback: impl Fallback<T>) -> Col<T> {
        Col::new(term::in_one_type(self.handle, fallback.into_term(), &Expr::unwrap_or))
    }

    /// The value, or else that of `other`.
    pub fn or(self, other: Self) -> Self {
        Self::new(term::in_one_type(self.handle, other.term(), &Expr::unwrap_or))
    }

    /// The value. A `None` fails the job with `message`.
    pub fn expect(self, message: &str) -> Col<T> {
        self.derive(&|column| Ok(column.expect(message)))
    }
}

impl<T> Clone for Col<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Col<T> {}

impl<T: Value> Columns for Col<T> {
    type Record = T;
    type JoinKey = <T::Plain as Plain>::JoinKey;

    fn take_handles(next: &mut Handle) -> Self {
        Self::new(next.take())
    }

    fn push_handles(column: &Self, handles: &mut Vec<Handle>) {
        handles.push(column.handle);
    }
}

impl<T: Value> SortKey for Col<T> {
    fn push_orders(key: Self, orders: &mut Vec<SortOrder>) {
        orders.push(key.asc());
    }
}

opaque_debug!([T] Col<T>);
