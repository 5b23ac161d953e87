//! Counts different values by grouping twice, which spreads the work over all threads however few the groups are.

use super::Plan;
use crate::expr::{Aggregate, AggregateFunction, Expr};

impl Plan {
    /// As [`aggregate`](Self::aggregate), if the aggregates count the different values of one column and otherwise only
    /// need the results of groups by that column too.
    pub(super) fn aggregate_twice(&self, keys: &[Expr], aggregates: &[Aggregate], partitions: usize) -> Option<Self> {
        let is_distinct = |aggregate: &&Aggregate| aggregate.function == AggregateFunction::CountDistinct;
        let counted = aggregates.iter().find(is_distinct)?.argument.clone()?;
        let (mut inner, mut outer) = (Vec::new(), Vec::new());
        for aggregate in aggregates {
            let argument = aggregate.argument.as_ref();
            let function = match &aggregate.function {
                AggregateFunction::CountDistinct if argument == Some(&counted) => {
                    outer.push((AggregateFunction::Count, keys.len()));
                    continue;
                }
                // A part of a sum of wide integers may overflow where the whole does not.
                AggregateFunction::Sum if argument?.ty().is_integer() && argument?.ty().width() == 8 => return None,
                AggregateFunction::Count | AggregateFunction::Sum => AggregateFunction::Sum,
                extreme @ (AggregateFunction::Min | AggregateFunction::Max) => extreme.clone(),
                _ => return None,
            };
            inner.push(aggregate.clone());
            outer.push((function, keys.len() + inner.len()));
        }
        let pairs = self.aggregate([keys, &[counted]].concat(), inner, partitions);
        let outer =
            outer.into_iter().map(|(function, column)| Aggregate { function, argument: Some(pairs.column(column)) });
        Some(pairs.aggregate(pairs.columns().take(keys.len()).collect(), outer.collect(), partitions))
    }
}
