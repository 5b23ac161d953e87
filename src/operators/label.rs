//! Puts a number in front of each row: its position, a unique id, or a random draw.

use super::{Collected, FromFn};
use crate::data::{Chunk, Column, PoolVec};
use crate::error::Result;
use crate::kernels::hash::mix;
use crate::runtime::exchange::Census;
use crate::runtime::{Job, Source, Stream};

/// Every label is an `i64` that is not negative.
#[derive(Clone, Copy, Debug)]
pub enum Label {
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

pub fn label(job: &Job, mut input: Stream, label: Label) -> Result<Stream> {
    let morsels = input.morsels();
    let mut starts = Vec::new();
    if let Label::Index = label {
        let collected = Collected::new(job, input)?;
        let census = Census::take(job, &collected.parcels, morsels)?;
        starts = (0..morsels).map(|morsel| census.rows_in(0..morsel)).collect();
        input = collected.replay(job);
    }
    let label_of = move |morsel: usize, row: usize| match label {
        Label::Index => (starts[morsel] + row) as i64,
        Label::UniqueId => (row * morsels + morsel) as i64,
        Label::Position => morsel as i64 * (i64::MAX / morsels as i64) + row as i64,
        Label::Random { seed } => (scramble(scramble(scramble(seed) ^ morsel as u64) ^ row as u64) >> 1) as i64,
    };
    let sizes = input.partition_sizes();
    let labelled = FromFn::source(morsels, move |morsel, output| {
        let mut next = 0;
        input.read(morsel, &mut |chunk| {
            let labels = PoolVec::from_exact((next..next + chunk.len()).map(|row| label_of(morsel, row)));
            next += chunk.len();
            output(Chunk::new(
                [Column::Flat(labels.into_array(None))].into_iter().chain(chunk.columns()).collect(),
                chunk.len(),
            ))
        })
    });
    Ok(job.stream(labelled).with_partition_sizes(sizes))
}

/// Makes the low bits as good as the high ones, and moves 0.
fn scramble(word: u64) -> u64 {
    let mixed = mix(word.wrapping_add(1));
    mix(mixed ^ (mixed >> 29))
}
