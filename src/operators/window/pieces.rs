//! Rows in order, in pieces that each suit one task. A *position* counts the rows of all pieces.

use std::ops::Range;

use arrow::buffer::NullBuffer;

use crate::data::{Chunk, Column, ColumnType, Field, PoolVec};
use crate::error::Result;
use crate::kernels::bits::test_each;
use crate::kernels::combine::{concat, concat_chunks};
use crate::kernels::gather::{flatten, retain};
use crate::kernels::workers::ThisThread;
use crate::runtime::{Job, SpillableBatch, SpillableBatches};

/// In place of a position.
pub(super) const NONE: usize = usize::MAX;

#[derive(Clone)]
pub(super) struct Pieces {
    batches: Vec<SpillableBatch>,
    /// The position of each piece's first row, and then the number of rows.
    starts: Vec<usize>,
}

impl Pieces {
    pub fn new(batches: Vec<SpillableBatch>) -> Self {
        let mut starts = vec![0];
        batches.iter().for_each(|batch| starts.push(starts[starts.len() - 1] + batch.len()));
        Self { batches, starts }
    }

    pub fn one(rows: Chunk) -> Self {
        Self::new(vec![rows.into()])
    }

    /// Joins small batches, since a frame costs a little for each piece that it covers.
    pub fn of(job: &Job, mut rows: SpillableBatches, fields: &[Field]) -> Result<Self> {
        rows.0.retain(|batch| batch.len() > 0);
        let share = job.sizes().task_rows_among(rows.len()) as f64 / rows.len() as f64;
        let weight = ((rows.weight() as f64 * share) as usize).min(job.sizes().task_bytes / 8);
        let join = |run: SpillableBatches| match &run.0[..] {
            [only] => Ok(only.clone()),
            _ => job.keep(concat_chunks(&run.load()?, fields, &ThisThread)?),
        };
        job.map(rows.into_runs(weight), join).map(Self::new)
    }

    pub fn keep(job: &Job, rows: &Chunk) -> Result<SpillableBatch> {
        job.keep(retain(rows))
    }

    pub fn count(&self) -> usize {
        self.batches.len()
    }

    pub fn len(&self) -> usize {
        self.starts[self.count()]
    }

    pub fn rows(&self, piece: usize) -> Range<usize> {
        self.starts[piece]..self.starts[piece + 1]
    }

    pub fn piece_at(&self, position: usize) -> usize {
        self.starts.partition_point(|&start| start <= position) - 1
    }

    /// The pieces that have some of these rows.
    pub fn covering(&self, rows: Range<usize>) -> Range<usize> {
        if rows.is_empty() { 0..0 } else { self.piece_at(rows.start)..self.piece_at(rows.end - 1) + 1 }
    }

    pub fn load(&self, piece: usize) -> Result<Chunk> {
        self.batches[piece].load()
    }

    /// A result for each piece, in parallel.
    pub fn map<T: Send>(&self, job: &Job, task: impl Fn(usize) -> Result<T> + Sync) -> Result<Vec<T>> {
        if self.count() == 1 { Ok(vec![task(0)?]) } else { job.map((0..self.count()).collect(), task) }
    }

    /// A new piece for each. A lone one is used up within its task, and so never spills.
    pub fn derive(&self, job: &Job, task: impl Fn(usize) -> Result<Chunk> + Sync) -> Result<Self> {
        let hold = |rows: Chunk| if self.count() == 1 { Ok(rows.into()) } else { Self::keep(job, &rows) };
        self.map(job, |piece| hold(task(piece)?)).map(Self::new)
    }

    pub fn slice(&self, rows: Range<usize>) -> Result<SpillableBatches> {
        let part = |piece: usize| {
            let own = self.rows(piece);
            let (start, end) = (own.start.max(rows.start), own.end.min(rows.end));
            match (start..end) == own {
                true => Ok(self.batches[piece].clone()),
                false => Ok(self.load(piece)?.slice(start - own.start, end - start).into()),
            }
        };
        self.covering(rows.clone()).map(part).collect::<Result<_>>().map(SpillableBatches)
    }

    /// The first column at positions that never descend, and null for [`NONE`].
    pub fn gather(&self, positions: &[usize], ty: &ColumnType) -> Result<Column> {
        let nulls = NullBuffer::new(test_each(positions, |&position| position != NONE));
        if nulls.null_count() == positions.len() {
            return Ok(Column::nulls(ty, positions.len()));
        }
        let nulls = (nulls.null_count() > 0).then_some(nulls);
        if self.count() == 1 {
            let rows = PoolVec::from_exact(positions.iter().map(|&at| if at == NONE { 0 } else { at as u32 }));
            return Ok(Column::Indexed { values: flatten(&self.load(0)?.column(0)), rows: rows.into_scalars(), nulls });
        }
        let mut wanted = PoolVec::with_capacity(positions.len());
        let rows = PoolVec::from_exact(positions.iter().map(|&at| {
            wanted.extend((at != NONE && wanted.last() != Some(&at)).then_some(at));
            wanted.len().saturating_sub(1) as u32
        }));
        let (mut parts, mut rest) = (Vec::new(), &*wanted);
        while let Some(piece) = rest.first().map(|&at| self.piece_at(at)) {
            let own = self.rows(piece);
            let (here, later) = rest.split_at(rest.partition_point(|&at| at < own.end));
            let picked = PoolVec::from_exact(here.iter().map(|at| (at - own.start) as u32));
            parts.push(flatten(&self.load(piece)?.column(0).select(&picked.into_scalars())));
            rest = later;
        }
        Ok(Column::Indexed { values: concat(&parts)?, rows: rows.into_scalars(), nulls })
    }
}
