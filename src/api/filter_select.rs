//! Selecting from only the rows that have the values that are needed.

use super::DataSet;
use crate::expr::Expr;
use crate::plan::Plan;
use crate::typed::{self, Cols, Columns, Need, Record};

impl<T: Record> DataSet<T> {
    /// As [`select`](Self::select), and [`Need::some`] turns an `Option<U>` into a `U` by dropping the rows without one.
    ///
    /// The result, and every later need, is computed only for the rows that are left.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// let readings = Environment::new().from_elements([(Some(1), "20.5"), (None, "19"), (Some(3), "n/a")]);
    /// let clean = readings.filter_select(|(id, text), need| (need.some(id), need.some(text.try_parse::<f64>())));
    /// assert_eq!(clean.collect()?, [(1, 20.5)]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn filter_select<C: Columns>(&self, columns: impl FnOnce(Cols<T>, &Need) -> C) -> DataSet<C::Record> {
        self.project(|plan| {
            let (needed, result) = typed::trace_needs::<T, C>(&self.shape(), columns)?;
            Ok((needed.into_iter().fold(plan.clone(), with_value), result))
        })
    }
}

/// Appends the leaves of an optional value, and keeps the rows that have it.
fn with_value(plan: Plan, leaves: Vec<Expr>) -> Plan {
    let wider = plan.append(leaves);
    wider.filter(vec![wider.column(plan.width()).is_null().not()])
}
