//! The running states of aggregates, each a column with a value per group.

mod any;
mod custom;
mod distinct;
mod extreme;
mod ordered;
mod statistics;
mod sum;

pub use sum::{mean, narrow_sum};

use arrow::array::ArrayRef;

use crate::data::{ColumnType, PoolVec, with_native};
use crate::error::Result;
use crate::expr::{AggregateFunction, Expr};
use crate::kernels::cache::{prefetch, read_ahead, read_ahead_of};
use crate::kernels::gather::flatten;
use crate::runtime::{Job, Pile};

/// Is called once per chunk, and then runs a typed loop.
pub trait Accumulator: Send {
    /// Makes room for this many groups, before any row of them comes.
    fn grow(&mut self, groups: usize);

    /// Adds a row to each of `groups`. `input` is the argument, if there is one.
    fn update(&mut self, groups: &[u32], input: &[ArrayRef]) -> Result<()>;

    /// Adds all the `values` of the only group, to a function that has no partial form. They need not fit in memory.
    fn update_large_group(&mut self, job: &Job, values: Pile) -> Result<()> {
        job.check_memory("an aggregate that lists the values of one group", values.weight())?;
        values
            .load()?
            .iter()
            .try_for_each(|chunk| self.update(&PoolVec::filled(0, chunk.len()), &[flatten(&chunk.column(0))]))
    }

    /// Adds the states that [`into_partial`](Self::into_partial) gave.
    fn merge(&mut self, groups: &[u32], partial: &[ArrayRef]) -> Result<()> {
        self.update(groups, partial)
    }

    fn into_partial(self: Box<Self>) -> Result<Vec<ArrayRef>> {
        Ok(vec![self.finish()?])
    }

    fn finish(self: Box<Self>) -> Result<ArrayRef>;
}

/// Whether the function's states can be merged. One that keeps all its values gains nothing from that.
pub fn has_partial_form(function: &AggregateFunction) -> bool {
    use AggregateFunction as F;
    !matches!(function, F::Quantile(_) | F::CountDistinct | F::Collect { .. })
}

pub fn partial_columns(function: &AggregateFunction) -> usize {
    if *function == AggregateFunction::Variance { 3 } else { 1 }
}

/// A mean has the state of a sum.
pub fn accumulator(function: &AggregateFunction, argument: Option<&Expr>) -> Box<dyn Accumulator> {
    use AggregateFunction as F;
    match (function, argument) {
        (F::Count, _) | (_, None) => Box::new(sum::Count::default()),
        (F::CountDistinct, Some(argument)) => Box::new(distinct::CountDistinct::new(argument.ty())),
        (F::Sum | F::Mean, Some(argument)) => sum::accumulator(argument),
        (F::Min, Some(argument)) => extreme_of::<false>(argument.ty()),
        (F::Max, Some(argument)) => extreme_of::<true>(argument.ty()),
        (F::Any, _) => Box::new(any::AnyValue::default()),
        (F::Variance, _) => Box::new(statistics::Moments::default()),
        (F::Quantile(fraction), _) => Box::new(statistics::Quantile::new(f64::from_bits(*fraction))),
        (F::Pick { order, .. }, Some(bundle)) => Box::new(ordered::Pick::new(bundle.ty().item(), order)),
        (F::Collect { item, order }, Some(bundle)) => Box::new(ordered::Collect::new(bundle.ty().item(), order, item)),
        (F::Custom(custom), _) => Box::new(custom::Bundled::new(custom)),
    }
}

fn extreme_of<const IS_MAX: bool>(ty: &ColumnType) -> Box<dyn Accumulator> {
    match ty {
        _ if ty.has_two_widths() => Box::new(extreme::Number::<i128, IS_MAX>::default()),
        ColumnType::List(_) => Box::new(extreme::List::<IS_MAX>::new(ty)),
        ColumnType::Bool => Box::new(extreme::Flag::<IS_MAX>::default()),
        _ => with_native!(ty.physical(),
            T => Box::new(extreme::Number::<T, IS_MAX>::default()),
            _ => Box::new(extreme::Text::<IS_MAX>::default())
        ),
    }
}

/// Offers each value to the state of its group until one is refused, and returns how many were taken.
#[inline(always)]
fn offer<S, T: Copy>(states: &mut [S], groups: &[u32], values: &[T], mut take: impl FnMut(&mut S, T) -> bool) -> usize {
    /// Larger states are fetched some rows before they are needed.
    const CACHED_BYTES: usize = 1 << 19;
    const ROWS_AHEAD: usize = 32;
    const BLOCK: usize = 64;
    let mut blocks = groups.chunks(BLOCK).zip(values.chunks(BLOCK)).zip((0..).step_by(BLOCK));
    let refused = match states {
        // A lone state can stay in a register.
        [only] => values.iter().position(|&value| !take(only, value)),
        _ if size_of_val(states) <= CACHED_BYTES => blocks.find_map(|((groups, values), first)| {
            read_ahead_of(values);
            let mut rows = groups.iter().zip(values);
            rows.position(|(&group, &value)| !take(&mut states[group as usize], value)).map(|row| first + row)
        }),
        _ => groups.iter().zip(values).enumerate().position(|(row, (&group, &value))| {
            read_ahead(values, row);
            groups.get(row + ROWS_AHEAD).into_iter().for_each(|&later| prefetch(states, later as usize));
            !take(&mut states[group as usize], value)
        }),
    };
    refused.unwrap_or(values.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn offering_stops_at_the_refused_row_with_any_number_of_groups() {
        let values = Vec::from_iter(0..200_u64);
        for group_count in [1, 3, 1 << 17] {
            let groups = Vec::from_iter((0..200).map(|row| row % group_count));
            for refused in [0, 63, 64, 130, 199, 200] {
                let mut totals = vec![0; group_count as usize];
                let add = |total: &mut u64, value| (value != refused).then(|| *total += value).is_some();
                assert_eq!(offer(&mut totals, &groups, &values, add) as u64, refused);
                assert_eq!(totals.iter().sum::<u64>(), (0..refused).sum::<u64>());
            }
        }
    }
}
