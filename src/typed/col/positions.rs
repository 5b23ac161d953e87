//! The ranges that `substring` and `slice` take.

use std::ops::{Bound, Range, RangeBounds, RangeFrom, RangeInclusive, RangeTo, RangeToInclusive};

use super::numbers::Integer;
use super::term::Term;
use super::{Col, Value};
use crate::data::ColumnType;
use crate::error::Result;
use crate::expr::PositionRange;

/// A range whose bounds are of `B`, which keeps the impls apart and is always inferred.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a range of positions",
    note = "its bounds are `usize`s or columns of one integer type; beside a column, write `lit(2)`"
)]
pub trait Positions<B> {
    fn into_positions(self) -> Result<PositionRange>;
}

pub trait Bounds {
    /// Is optional if a bound may be `None`.
    type Value: Value;
}

impl Bounds for usize {
    type Value = usize;
}

impl<T: Value> Bounds for Col<T> {
    type Value = T;
}

impl<R: RangeBounds<usize>> Positions<usize> for R {
    fn into_positions(self) -> Result<PositionRange> {
        let start = match self.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match self.end_bound() {
            Bound::Included(last) => last.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => usize::MAX,
        };
        range(&position(start), &position(end), false)
    }
}

macro_rules! of_columns {
    ($($Range:ident: |$range:ident| $start:expr, $end:expr, $includes_end:expr;)*) => {$(
        impl<T: Value<Plain: Integer>> Positions<Col<T>> for $Range<Col<T>> {
            fn into_positions(self) -> Result<PositionRange> {
                let $range = self;
                range(&$start, &$end, $includes_end)
            }
        }
    )*};
}

of_columns! {
    Range: |own| own.start.term(), own.end.term(), false;
    RangeFrom: |own| own.start.term(), position(usize::MAX), false;
    RangeTo: |own| position(0), own.end.term(), false;
    RangeInclusive: |own| own.start().term(), own.end().term(), true;
    RangeToInclusive: |own| position(0), own.end.term(), true;
}

/// No list or string is so long that saturating matters.
pub(super) fn position(position: usize) -> Term {
    Term::literal(i64::try_from(position).unwrap_or(i64::MAX))
}

fn range(start: &Term, end: &Term, includes_end: bool) -> Result<PositionRange> {
    let (start, end) = (start.expr()?.cast(&ColumnType::Int64), end.expr()?.cast(&ColumnType::Int64));
    Ok(PositionRange { start, end, includes_end })
}
