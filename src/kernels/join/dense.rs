//! The index for unique keys that lie close together: an array of rows, indexed by key.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use arrow::array::ArrayRef;

use super::pairs::{PairBuffer, PairSink};
use crate::data::PoolVec;
use crate::error::Result;
use crate::kernels::word::{bounds, words};
use crate::kernels::workers::Workers;

const NO_ROW: u32 = u32::MAX;

/// The least and the greatest word of the keys, if they lie close together.
pub(super) fn close_bounds(key: &ArrayRef, workers: &impl Workers) -> Result<Option<(u64, u64)>> {
    let of_pieces =
        workers.map(pieces(key, workers.task_rows_among(key.len())), |(_, piece)| Ok(bounds(&words(&piece))))?;
    let all = of_pieces.into_iter().reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    Ok(all.filter(|(least, greatest)| greatest - least <= widest_dense_span(key.len())))
}

/// Up to here an array is about as small as a hashed index, and it saves a dependent load.
pub fn widest_dense_span(rows: usize) -> u64 {
    (8 * rows as u64 + 64).min(u32::MAX.into())
}

/// Each with its first row.
fn pieces(key: &ArrayRef, rows: usize) -> Vec<(usize, ArrayRef)> {
    (0..key.len()).step_by(rows).map(|at| (at, key.slice(at, rows.min(key.len() - at)))).collect()
}

pub(super) struct DenseIndex {
    least: u64,
    /// Ends with a `NO_ROW` that every key out of range is sent to.
    rows: PoolVec<u32>,
}

impl DenseIndex {
    /// The keys have no nulls, and their words lie within the bounds. `None` if one is repeated.
    pub fn build(key: &ArrayRef, (least, greatest): (u64, u64), workers: &impl Workers) -> Result<Option<Self>> {
        let (step, span) = (workers.task_rows_among(key.len()), greatest - least);
        if span < key.len() as u64 - 1 {
            return Ok(None);
        }
        let mut rows = PoolVec::scratch(span as usize + 2);
        workers.map(rows.chunks_mut(step).collect(), |piece| {
            piece.fill(NO_ROW);
            Ok(())
        })?;
        // SAFETY: `AtomicU32` has the size and alignment of `u32`, and the unique borrow rules out any other access.
        let slots = unsafe { &*(std::ptr::from_mut::<[u32]>(&mut rows) as *const [AtomicU32]) };
        workers.map(pieces(key, step), |(first, piece)| {
            for (row, word) in words(&piece).iter().enumerate() {
                slots[(word - least) as usize].store((first + row) as u32, Relaxed);
            }
            Ok(())
        })?;
        // Rows of one key overwrote each other.
        let filled =
            workers.map(rows.chunks(step).collect(), |piece| Ok(piece.iter().filter(|&&row| row != NO_ROW).count()))?;
        Ok((filled.iter().sum::<usize>() == key.len()).then_some(Self { least, rows }))
    }

    pub fn probe<E>(&self, key: &ArrayRef, sink: PairSink<E>) -> Result<(), E> {
        let (rows, beyond) = (&*self.rows, self.rows.len() as u64 - 1);
        let mut pairs = PairBuffer::new(key.len());
        for (probe, word) in words(key).iter().enumerate() {
            let build = rows[word.wrapping_sub(self.least).min(beyond) as usize];
            pairs.offer(probe, build, build != NO_ROW);
        }
        pairs.finish(sink)
    }
}
