//! Narrows a window to some rows around the current one.

use std::ops::{Bound, RangeBounds};

use super::{Frame, Window};
use crate::data::ColumnType;
use crate::error::{Error, Result};
use crate::expr::{self, Expr, RangeFrame, SortExpr};
use crate::typed::col::Literal;
use crate::typed::literals;

impl Window {
    /// The rows of the group at these offsets from the current one. Earlier rows are negative.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// let sales = Environment::new().from_elements([10_i64, 20, 60]);
    /// let sums = sales.window(|sale, w| (w.rows(-1..=0).sum(sale), w.rows(1..).max(sale)));
    /// assert_eq!(sums.collect()?, [(10, Some(60)), (30, Some(60)), (80, None)]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn rows(&self, offsets: impl RangeBounds<i64>) -> Frame {
        let offset = |bound: Bound<&i64>, past_it: i64, open| match bound {
            Bound::Included(offset) => offset.saturating_add(past_it),
            Bound::Excluded(offset) => offset.saturating_add(1 - past_it),
            Bound::Unbounded => open,
        };
        let (start, end) = (offset(offsets.start_bound(), 0, i64::MIN), offset(offsets.end_bound(), 1, i64::MAX));
        let frame = expr::Frame::Rows([start, end]);
        self.framed(if start < end { Ok((frame, Vec::new())) } else { Err(backwards(&frame)) })
    }

    /// The rows of the group whose sort key is within these offsets of the current row's, and so all that tie with it.
    ///
    /// The offsets are numbers, or `TimeDelta`s for dates and times. Those of earlier rows are negative, also in a
    /// descending order. A key that is `None` is within reach of just the other `None`s. With no offset but 0, there may be
    /// several keys of any type.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// let visits = Environment::new().from_elements([1, 2, 2, 9]).sort_by(|day| day);
    /// assert_eq!(visits.window(|_, w| w.range(-6..=0).count()).collect()?, [1, 3, 3, 1]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn range<V: Literal + Copy>(&self, offsets: impl RangeBounds<V>) -> Frame {
        let literal = |bound: Bound<&V>| try_map(bound, |&offset| Ok(literals(offset)?.remove(0)));
        let bounds = literal(offsets.start_bound()).and_then(|start| Ok([start, literal(offsets.end_bound())?]));
        self.framed(bounds.and_then(|bounds| range_frame(bounds, self.order("`range`")?)))
    }
}

/// The frame, and the keys that it depends on.
fn range_frame(bounds: [Bound<Expr>; 2], order: &[SortExpr]) -> Result<(expr::Frame, Vec<Expr>)> {
    let sizes = bounds.each_ref().map(|bound| bound.as_ref().map(RangeFrame::size_of));
    let (frame, keys) = match order {
        _ if sizes
            .iter()
            .all(|size| matches!(size, Bound::Included(0.0) | Bound::Excluded(0.0) | Bound::Unbounded)) =>
        {
            (expr::Frame::Peers(sizes.map(|size| size.map(drop))), order.iter().map(|key| key.expr.clone()).collect())
        }
        &[SortExpr { expr: ref key, descending, nulls_first }] => {
            let [start, end] = bounds.map(|bound| try_map(bound, |offset| in_unit_of(&offset, key)));
            let key = if key.ty().is_float() { key.cast(&ColumnType::Float64) } else { key.clone() };
            (expr::Frame::Range(RangeFrame { bounds: [start?, end?], descending, nulls_first }), vec![key])
        }
        _ => {
            return Err(Error::plan(format!(
                "`range` with an offset needs one sort key, and this window has {}",
                order.len()
            ))
            .with_help("sort by just the key that the offsets apply to, and group by the others"));
        }
    };
    match sizes {
        [Bound::Included(start) | Bound::Excluded(start), Bound::Included(end) | Bound::Excluded(end)]
            if start > end =>
        {
            Err(backwards(&frame))
        }
        _ => Ok((frame, keys)),
    }
}

fn in_unit_of(offset: &Expr, key: &Expr) -> Result<Expr> {
    let is_finite_number = offset.ty().is_number() && RangeFrame::size_of(offset).is_finite();
    let converted = match key.ty() {
        ty if ty.is_time() || *ty == ColumnType::Date => (*offset.ty() == ColumnType::Duration).then(|| offset.clone()),
        _ if !is_finite_number => None,
        ty if ty.is_float() => offset.literal_cast(&ColumnType::Float64),
        ty if ty.is_integer() => {
            offset.literal_as(&ColumnType::Int64).or_else(|| offset.literal_as(&ColumnType::UInt64))
        }
        ty @ ColumnType::Decimal(_) => offset.literal_as(ty),
        _ => None,
    };
    converted.ok_or_else(|| {
        Error::plan(format!("`range`: {offset} is no offset for the sort key `{key}`, which is a {}", key.ty()))
            .with_help(
                "dates and times take a `TimeDelta`, decimals an integer or `dec!(..)`, and other numbers their like; \
             `rows` counts rows instead",
            )
    })
}

fn backwards(frame: &expr::Frame) -> Error {
    Error::plan(format!("the frame `{}` ends before it starts", frame.to_string().trim_end_matches('.')))
        .with_help("offsets to earlier rows are negative: `-6..=0` is this row and the six before it")
}

fn try_map<A, B>(bound: Bound<A>, convert: impl FnOnce(A) -> Result<B>) -> Result<Bound<B>> {
    Ok(match bound {
        Bound::Included(value) => Bound::Included(convert(value)?),
        Bound::Excluded(value) => Bound::Excluded(convert(value)?),
        Bound::Unbounded => Bound::Unbounded,
    })
}
