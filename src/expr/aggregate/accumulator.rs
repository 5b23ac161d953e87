//! The running states of aggregates, each a column with a value per group.

use arrow::array::ArrayRef;

use crate::data::PoolVec;
use crate::error::Result;
use crate::kernels::cache::{prefetch, read_ahead, read_ahead_of};
use crate::kernels::gather::flatten;
use crate::runtime::{Job, SpillableBatches};

/// Is called once per chunk, and then runs a typed loop.
pub trait Accumulator: Send {
    /// Makes room for this many groups, before any row of them comes.
    fn grow(&mut self, groups: usize);

    /// Adds a row to each of `groups`. `input` is the argument, if there is one.
    fn update(&mut self, groups: &[u32], input: &[ArrayRef]) -> Result<()>;

    /// Adds all the `values` of the only group, to a function that has no partial form. They need not fit in memory.
    fn update_large_group(&mut self, job: &Job, values: SpillableBatches) -> Result<()> {
        job.check_memory("an aggregate that lists the values of one group", 0, values.weight())?;
        self.update_one_group(values)
    }

    /// Adds `values` to the first group.
    fn update_one_group(&mut self, values: SpillableBatches) -> Result<()> {
        values.into_chunks().try_for_each(|chunk| {
            chunk.and_then(|chunk| self.update(&PoolVec::filled(0, chunk.len()), &[flatten(&chunk.column(0))]))
        })
    }

    /// Makes a group of each frame of `input` in one pass, if it can. Neither their starts nor their ends descend.
    fn slide(&mut self, _frames: &[[u32; 2]], _input: &[ArrayRef]) -> Option<()> {
        None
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

/// Offers each value to the state of its group until one is refused, and returns how many were taken.
#[inline(always)]
pub(super) fn offer<S, T: Copy>(
    states: &mut [S],
    groups: &[u32],
    values: &[T],
    mut take: impl FnMut(&mut S, T) -> bool,
) -> usize {
    /// Larger states are fetched some rows before they are needed.
    const CACHED_BYTES: usize = 1 << 21;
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
        for group_count in [1, 3, 1 << 19] {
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
