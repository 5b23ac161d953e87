//! Selecting with a view of the other rows.

use super::grouped::GroupBy;
use super::{DataSet, GroupedDataSet};
use crate::data::Shape;
use crate::error::Result;
use crate::expr::SortExpr;
use crate::plan::{Op, Plan};
use crate::typed::{self, Cols, Columns, Record, Selected, Window};

impl<T: Record, K: Columns> GroupedDataSet<T, K> {
    /// As [`DataSet::select`], with a [`Window`] on the rows of each row's group. The result has no particular order.
    ///
    /// The window's order is that of [`sort_group`](Self::sort_group), and then that of the input. Calls nest, so this
    /// numbers each user's visits, where a pause of more than 30 minutes starts a new one:
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// let clicks = Environment::new().from_elements([(1, 0), (1, 20), (2, 25), (1, 55)]);
    /// let visits = clicks.group_by(|c| c.0).sort_group(|c| c.1).window(|(user, minute), w| {
    ///     (user, minute, w.running_sum(when((minute - w.lag(minute, 1)).le(30), 0).otherwise(1)))
    /// });
    /// assert_eq!(visits.sort_by(|v| v).collect()?, [(1, 0, 1_i64), (1, 20, 1), (1, 55, 2), (2, 25, 1)]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn window<C: Columns>(&self, columns: impl FnOnce(Cols<T>, &Window) -> C) -> DataSet<C::Record> {
        self.project(|plan, groups| {
            windowed::<T, C>(plan, &self.input.shape(), &groups, &groups.grouping.order, columns)
        })
        .tidied_by(1)
    }
}

impl<T: Record> DataSet<T> {
    /// As [`select`](Self::select), with a [`Window`] on the whole set, which keeps its order.
    ///
    /// Ranks tie on the keys of a [`sort_by`](Self::sort_by) directly before this.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// let scores = Environment::new().from_elements([20_i64, 40, 40]).sort_by(|score| score.desc());
    /// let table = scores.window(|score, w| (w.rank(), 100 * score / w.sum(score)));
    /// assert_eq!(table.collect()?, [(1, 40), (1, 40), (3, 20)]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn window<C: Columns>(&self, columns: impl FnOnce(Cols<T>, &Window) -> C) -> DataSet<C::Record> {
        let selected = self.grouped().project(|plan, groups| match &plan.op {
            Op::Sort { order, per_partition: false } => windowed::<T, C>(plan, &self.shape(), &groups, order, columns),
            _ => windowed::<T, C>(plan, &self.shape(), &groups, &[], columns),
        });
        selected.tidied_by(1)
    }
}

fn windowed<T: Record, C: Columns>(
    input: &Plan,
    shape: &Shape,
    groups: &GroupBy,
    ranked_by: &[SortExpr],
    columns: impl FnOnce(Cols<T>, &Window) -> C,
) -> Result<(Plan, Selected)> {
    let (calls, results) = typed::trace_window::<T, C>(shape, ranked_by, columns)?;
    let rows = input.window(groups.grouping.clone(), calls, groups.partitions);
    Ok((groups.placed(&rows, groups.grouping.keys.clone()), results))
}
