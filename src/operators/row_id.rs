//! Puts a number in front of each row: its position, a unique id, or a random draw.

use super::FromFn;
use crate::data::{Chunk, Column, PoolVec};
use crate::kernels::hash::mix;
use crate::runtime::{Job, Source, Stream};

/// Every id is an `i64` that is not negative.
#[derive(Clone, Copy, Debug)]
pub enum RowId {
    /// From 0 through the partitions in order. The rows are held until they have been counted.
    Index,
    UniqueId,
    /// Rises with the order of the rows, and has gaps.
    Position,
    /// Uniform, and a function of the seed, the morsel and the row's place in it, so threads do not change it.
    Random {
        seed: u64,
    },
}

/// An index needs the rows of each morsel.
pub fn add_row_ids(job: &Job, input: Stream, kind: RowId, morsel_rows: impl Iterator<Item = usize>) -> Stream {
    let morsels = input.morsels();
    let starts = Vec::from_iter(morsel_rows.scan(0, |before, rows| Some(std::mem::replace(before, *before + rows))));
    let id_of = move |morsel: usize, row: usize| match kind {
        RowId::Index => (starts[morsel] + row) as i64,
        RowId::UniqueId => (row * morsels + morsel) as i64,
        RowId::Position => morsel as i64 * (i64::MAX / morsels as i64) + row as i64,
        RowId::Random { seed } => (scramble(scramble(scramble(seed) ^ morsel as u64) ^ row as u64) >> 1) as i64,
    };
    let sizes = input.partition_sizes();
    let numbered = FromFn::source(morsels, move |morsel, output| {
        let mut next = 0;
        input.read(morsel, &mut |chunk| {
            let ids = PoolVec::from_exact((next..next + chunk.len()).map(|row| id_of(morsel, row)));
            next += chunk.len();
            output(Chunk::new(
                [Column::Flat(ids.into_array(None))].into_iter().chain(chunk.columns()).collect(),
                chunk.len(),
            ))
        })
    });
    job.stream(numbered).with_partition_sizes(sizes)
}

/// Makes the low bits as good as the high ones, and moves 0.
fn scramble(word: u64) -> u64 {
    let mixed = mix(word.wrapping_add(1));
    mix(mixed ^ (mixed >> 29))
}
