//! Aggregates that need the values themselves, such as a median, over whole groups and over frames.

use std::ops::Range;

use arrow::array::ArrayRef;

use super::frames::Frames;
use super::mergeable::states;
use super::pieces::Pieces;
use super::runs::{Runs, for_each_row};
use crate::data::{Chunk, Field, PoolVec, null_array};
use crate::error::Result;
use crate::kernels::combine::{concat, concat_chunks};
use crate::kernels::gather::flatten;
use crate::kernels::size::bytes_of;
use crate::kernels::sliding::{Statistic, slide};
use crate::kernels::workers::ThisThread;
use crate::operators::group::Aggregation;
use crate::runtime::Job;

pub(super) struct Holistic<'a> {
    pub job: &'a Job,
    pub aggregation: &'a Aggregation,
    pub inputs: &'a Pieces,
    pub result: Field,
}

impl Holistic<'_> {
    /// The piece in which a group starts computes its aggregate.
    pub fn of_groups(&self, groups: &Runs) -> Result<Pieces> {
        let results = self.inputs.derive(self.job, |piece| {
            let (rows, touching) = (self.inputs.rows(piece), groups.touching(piece)?);
            let own = &touching[usize::from(touching[0][0] < rows.start)..];
            let (inner, last) = own.split_at(own.partition_point(|group| group[1] <= rows.end));
            let mut parts = vec![null_array(&self.result.ty, 0)];
            if let Some(([start, _], [_, end])) = inner.first().zip(inner.last()) {
                let mut all = states(self.aggregation, inner.len());
                all.update(
                    &numbers(*start..*end, inner),
                    &self.inputs.load(piece)?.slice(start - rows.start, end - start),
                )?;
                parts.append(&mut all.finish()?);
            }
            parts.extend(last.first().map(|&[start, end]| self.of_large_group(start..end)).transpose()?);
            Ok(Chunk::from_arrays([concat(&parts)?], own.len()))
        })?;
        self.inputs.derive(self.job, |piece| {
            let (rows, touching) = (self.inputs.rows(piece), groups.touching(piece)?);
            let first = groups.before(piece) - usize::from(touching[0][0] < rows.start);
            let of_groups = results.gather(&PoolVec::from_exact(first..first + touching.len()), &self.result.ty)?;
            Ok(Chunk::new(vec![of_groups.select(&numbers(rows.clone(), &touching).into_scalars())], rows.len()))
        })
    }

    fn of_large_group(&self, rows: Range<usize>) -> Result<ArrayRef> {
        let (rows, mut state) = (self.inputs.slice(rows)?, states(self.aggregation, 1));
        if self.job.can_pin(3 * rows.weight()) {
            rows.into_chunks()
                .try_for_each(|chunk| chunk.and_then(|chunk| state.update(&PoolVec::filled(0, chunk.len()), &chunk)))?;
        } else {
            state.update_large_group(self.job, rows)?;
        }
        Ok(state.finish()?.remove(0))
    }

    /// A task holds all the values of its frames. It takes so many pieces that their rows are at least half of those.
    pub fn of_frames(&self, frames: &Frames, statistic: Option<Statistic>) -> Result<Pieces> {
        let spans = self.inputs.map(self.job, |piece| frames.of(piece).map(|own| own[0][0]..own[own.len() - 1][1]))?;
        let (mut tasks, mut first) = (Vec::new(), 0);
        for (piece, span) in spans.iter().enumerate() {
            let (span, rows) =
                (spans[first].start..span.end, self.inputs.rows(piece).end - self.inputs.rows(first).start);
            if span.len() <= 2 * rows || piece + 1 == spans.len() {
                tasks.push((std::mem::replace(&mut first, piece + 1)..piece + 1, span));
            }
        }
        let results = self.job.map(tasks, |(pieces, span)| {
            let (values, mut own) = (self.inputs.slice(span.clone())?, PoolVec::new());
            self.check_memory(3 * values.weight())?;
            let values = concat_chunks(&values.load()?, &[self.aggregation.inputs()[0].field()], &ThisThread)?;
            for piece in pieces.clone() {
                own.extend(frames.of(piece)?.iter().map(|frame| frame.map(|position| (position - span.start) as u32)));
            }
            let results = match statistic {
                Some(statistic) => {
                    slide(statistic, &flatten(&values.column(0)), self.aggregation.inputs()[0].ty(), &own)
                }
                None => self.one_by_one(&values, &own)?,
            };
            let (results, first) = (Chunk::from_arrays([results], own.len()), self.inputs.rows(pieces.start).start);
            let part = |rows: Range<usize>| Pieces::keep(self.job, &results.slice(rows.start - first, rows.len()));
            pieces.map(|piece| part(self.inputs.rows(piece))).collect::<Result<Vec<_>>>()
        })?;
        Ok(Pieces::new(results.concat()))
    }

    /// For a result that is as long as its frame anyway.
    fn one_by_one(&self, values: &Chunk, frames: &[[u32; 2]]) -> Result<ArrayRef> {
        let items: usize = frames.iter().map(|[start, end]| (end - start) as usize).sum();
        self.check_memory(items.saturating_mul(3 * (bytes_of(values) / values.len().max(1) + 8)))?;
        let (mut owners, mut rows) = (PoolVec::with_capacity(items), PoolVec::with_capacity(items));
        for (frame, &[start, end]) in (0..).zip(frames) {
            rows.extend(start..end);
            owners.resize(rows.len(), frame);
        }
        let mut all = states(self.aggregation, frames.len());
        all.update(&owners, &values.clone().select(rows.into_scalars()))?;
        Ok(all.finish()?.remove(0))
    }

    fn check_memory(&self, bytes: usize) -> Result<()> {
        self.job.check_memory(&format!("`{}`, which holds the values of its frames,", self.result.name), 0, bytes)
    }
}

/// For each of `rows`, the number of its run.
pub(super) fn numbers(rows: Range<usize>, runs: &[[usize; 2]]) -> PoolVec<u32> {
    let mut number = 0;
    for_each_row(rows.clone(), runs, |row, [start, _]| {
        number += u32::from(row == start && row > rows.start);
        number
    })
}
