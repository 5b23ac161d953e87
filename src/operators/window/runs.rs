//! Runs of neighbours with equal keys: the groups of a window, or the *peers* that tie in its order.

use std::ops::Range;

use super::pieces::Pieces;
use crate::data::{Chunk, PoolVec, values};
use crate::error::Result;
use crate::kernels::gather::flatten;
use crate::kernels::sort::{NormalizedKeys, SortColumn};
use crate::runtime::Job;

pub(super) struct Runs {
    /// The positions in each piece at which a run starts.
    starts: Pieces,
    /// From the start of the run that has a piece's first row, to the end of that which has its last.
    extents: Vec<Range<usize>>,
}

impl Runs {
    /// Within one piece.
    pub fn of_sizes(sizes: &[usize]) -> Self {
        let mut end = 0;
        let starts = PoolVec::from_exact(sizes.iter().map(|size| {
            end += size;
            (end - size) as u64
        }));
        Self { starts: Pieces::one(positions(starts)), extents: Vec::from_iter(Some(0..end)) }
    }

    /// No run crosses the border between two of those that they lie `within`.
    pub fn find(job: &Job, rows: &Pieces, keys: &[SortColumn], within: Option<&Self>) -> Result<Self> {
        let starts = rows.derive(job, |piece| {
            let (own, first) = (NormalizedKeys::new(&rows.load(piece)?, keys), rows.rows(piece).start);
            let mut is_start = PoolVec::from_exact(
                (0..own.rows()).map(|row| u8::from(row == 0 || own.compare(row - 1, &own, row).is_ne())),
            );
            if piece > 0 {
                let before = rows.load(piece - 1)?;
                let last = NormalizedKeys::new(&before.slice(before.len() - 1, 1), keys);
                is_start[0] = last.compare(0, &own, 0).is_ne().into();
            }
            if let Some(outer) = within {
                outer.starts_in(piece)?.iter().for_each(|start| is_start[start - first] = 1);
            }
            Ok(positions((0..own.rows()).filter(|&row| is_start[row] == 1).map(|row| (first + row) as u64).collect()))
        })?;
        let mut runs = Self { starts, extents: Vec::new() };
        let ends =
            rows.map(job, |piece| runs.starts_in(piece).map(|own| own.first().copied().zip(own.last().copied())))?;
        let (mut start, mut end) = (0, rows.len());
        for (piece, own) in ends.iter().enumerate() {
            let is_fresh = own.is_some_and(|(first, _)| first == rows.rows(piece).start);
            runs.extents.push(if is_fresh { rows.rows(piece).start } else { start }..0);
            start = own.map_or(start, |(_, last)| last);
        }
        for (extent, own) in runs.extents.iter_mut().zip(ends).rev() {
            extent.end = end;
            end = own.map_or(end, |(first, _)| first);
        }
        Ok(runs)
    }

    /// The start and the end of each run that has rows in a piece.
    pub fn touching(&self, piece: usize) -> Result<PoolVec<[usize; 2]>> {
        let (starts, extent) = (self.starts_in(piece)?, &self.extents[piece]);
        let mut ends = PoolVec::from_iter(starts.iter().copied().filter(|&start| start > extent.start));
        ends.push(extent.end);
        let mut start = extent.start;
        Ok(PoolVec::from_exact(ends.iter().map(|&end| [std::mem::replace(&mut start, end), end])))
    }

    /// How many runs start before a piece.
    pub fn before(&self, piece: usize) -> usize {
        self.starts.rows(piece).start
    }

    fn starts_in(&self, piece: usize) -> Result<PoolVec<usize>> {
        let starts = flatten(&self.starts.load(piece)?.column(0));
        Ok(PoolVec::from_exact(values::<u64>(&starts).iter().map(|&start| start as usize)))
    }
}

fn positions(starts: PoolVec<u64>) -> Chunk {
    let len = starts.len();
    Chunk::from_arrays([starts.into_array(None)], len)
}

/// Visits the positions `rows` in order, each with the one among `runs` that it lies in.
#[inline]
pub(super) fn for_each_row<T: bytemuck::Pod>(
    rows: Range<usize>,
    runs: &[[usize; 2]],
    mut value: impl FnMut(usize, [usize; 2]) -> T,
) -> PoolVec<T> {
    let mut results = PoolVec::scratch(rows.len());
    for &run in runs {
        let own = run[0].max(rows.start)..run[1].min(rows.end);
        let slots = &mut results[own.start - rows.start..own.end - rows.start];
        slots.iter_mut().zip(own).for_each(|(slot, row)| *slot = value(row, run));
    }
    results
}
