//! Aggregates frames with any function whose states merge, in time that does not depend on their length.
//!
//! The rows between one frame's border and the next are a *segment*, and get one state. A frame is then some segments,
//! of which all but those at its two ends pair up:
//!
//! ```text
//! segments   0   1   2   3   4   5   6        the frame 1..7 is segment 1, segment 6, and the pairs 1..3
//! pairs      --0--   --1--   --2--
//! ```
//!
//! The pairs are treated alike. Frames never move back, so there are only about half as many different ones among the
//! pairs, and all levels together cost a few merges for each row.

use arrow::array::ArrayRef;

use super::pieces::Pieces;
use crate::data::{Chunk, PoolVec};
use crate::error::Result;
use crate::expr::Expr;
use crate::kernels::combine::concat_chunks;
use crate::kernels::workers::ThisThread;
use crate::operators::group::{Aggregation, Combiner, States};
use crate::runtime::Job;

pub(super) struct Merger<'a> {
    aggregation: &'a Aggregation,
    inputs: &'a Pieces,
    /// The state of each whole piece, if there are several.
    totals: Vec<Chunk>,
}

impl<'a> Merger<'a> {
    pub fn new(job: &Job, aggregation: &'a Aggregation, inputs: &'a Pieces) -> Result<Self> {
        let total = |piece| {
            let (rows, mut state) = (inputs.load(piece)?, states(aggregation, 1));
            state.update(&PoolVec::filled(0, rows.len()), &rows)?;
            partial(state, 1)
        };
        let totals = if inputs.count() > 1 { inputs.map(job, total)? } else { Vec::new() };
        Ok(Self { aggregation, inputs, totals })
    }

    /// The aggregate of each frame. There is at least one.
    pub fn over(&self, frames: &[[usize; 2]]) -> Result<ArrayRef> {
        Ok(self.slid(frames)?.map_or_else(|| self.states_of(frames), Ok)?.finish()?.remove(0))
    }

    /// Sums and extremes take one pass over all the frames' rows, which is quicker where those are not many more than the frames.
    fn slid(&self, frames: &[[usize; 2]]) -> Result<Option<Box<dyn States + 'a>>> {
        let span = frames[0][0]..frames[frames.len() - 1][1];
        if span.is_empty() || span.len() > 3 * frames.len() {
            return Ok(None);
        }
        let fields = Vec::from_iter(self.aggregation.inputs().iter().map(Expr::field));
        let rows = concat_chunks(&self.inputs.slice(span.clone())?.load()?, &fields, &ThisThread)?;
        let frames = PoolVec::from_exact(frames.iter().map(|frame| frame.map(|at| (at - span.start) as u32)));
        Ok(self.aggregation.slide(&frames, &rows))
    }

    pub fn states_of(&self, frames: &[[usize; 2]]) -> Result<Box<dyn States + 'a>> {
        let (borders, frames) = borders_of(frames);
        self.merge(&self.segments(&borders)?, &frames)
    }

    fn segments(&self, borders: &[usize]) -> Result<Chunk> {
        let (count, span) = (borders.len() - 1, borders[0]..borders[borders.len() - 1]);
        // An accumulator needs a group, even if all frames are empty.
        let mut states = states(self.aggregation, count.max(1));
        for piece in self.inputs.covering(span.clone()) {
            let own = self.inputs.rows(piece);
            let rows = own.start.max(span.start)..own.end.min(span.end);
            let first = borders.partition_point(|&border| border <= rows.start) - 1;
            if let Some(total) = self.totals.get(piece).filter(|_| rows == own && borders[first + 1] >= own.end) {
                states.merge(&[first as u32], total)?;
                continue;
            }
            let mut segment = first;
            let segments = PoolVec::from_exact(rows.clone().map(|row| {
                segment += usize::from(row == borders[segment + 1]);
                segment as u32
            }));
            states.update(&segments, &self.inputs.load(piece)?.slice(rows.start - own.start, rows.len()))?;
        }
        partial(states, count.max(1))
    }

    /// A state for each frame of the states in `parts`.
    fn merge(&self, parts: &Chunk, frames: &[[u32; 2]]) -> Result<Box<dyn States + 'a>> {
        let [mut ends, mut middles, mut paired] =
            [2 * frames.len(), frames.len(), parts.len()].map(Merges::with_capacity);
        let mut halved = PoolVec::with_capacity(frames.len());
        for (frame, &[start, end]) in (0..).zip(frames).filter(|(_, [start, end])| start < end) {
            ends.add_if(start % 2 == 1, frame, start);
            ends.add_if(end % 2 == 1, frame, end - 1);
            let half = [start.div_ceil(2), end / 2];
            if half[0] < half[1] && halved.last() != Some(&half) {
                // Only pairs that a frame has, so that the states of two groups never meet.
                let unpaired = halved.last().map_or(0, |&[_, end]| end).max(half[0]);
                (2 * unpaired..2 * half[1]).for_each(|part| paired.add_if(true, part / 2, part));
                halved.push(half);
            }
            middles.add_if(half[0] < half[1], frame, (halved.len() as u32).wrapping_sub(1));
        }
        let mut merged = states(self.aggregation, frames.len());
        ends.apply(&mut *merged, parts)?;
        if !halved.is_empty() {
            let mut pairs = states(self.aggregation, parts.len() / 2);
            paired.apply(&mut *pairs, parts)?;
            let of_halved = self.merge(&partial(pairs, parts.len() / 2)?, &halved)?;
            middles.apply(&mut *merged, &partial(of_halved, halved.len())?)?;
        }
        Ok(merged)
    }
}

/// Which states are to be merged into which.
struct Merges {
    into: PoolVec<u32>,
    from: PoolVec<u32>,
    len: usize,
}

impl Merges {
    fn with_capacity(most: usize) -> Self {
        Self { into: PoolVec::scratch(most + 1), from: PoolVec::scratch(most + 1), len: 0 }
    }

    #[inline]
    fn add_if(&mut self, condition: bool, into: u32, from: u32) {
        (self.into[self.len], self.from[self.len]) = (into, from);
        self.len += usize::from(condition);
    }

    fn apply(mut self, states: &mut dyn States, parts: &Chunk) -> Result<()> {
        self.from.truncate(self.len);
        if self.len == 0 {
            Ok(())
        } else {
            states.merge(&self.into[..self.len], &parts.clone().select(self.from.into_scalars()))
        }
    }
}

/// The different starts and ends in order, and the frames by their places among those.
fn borders_of(frames: &[[usize; 2]]) -> (PoolVec<usize>, PoolVec<[u32; 2]>) {
    let (mut borders, mut numbered) =
        (PoolVec::with_capacity(2 * frames.len()), PoolVec::<[u32; 2]>::scratch(frames.len()));
    let mut next = [0, 0];
    while next[1] < frames.len() {
        let side = usize::from(frames.get(next[0]).is_none_or(|frame| frame[0] > frames[next[1]][1]));
        let border = frames[next[side]][side];
        if borders.last() != Some(&border) {
            borders.push(border);
        }
        numbered[next[side]][side] = borders.len() as u32 - 1;
        next[side] += 1;
    }
    (borders, numbered)
}

pub(super) fn states(aggregation: &Aggregation, count: usize) -> Box<dyn States + '_> {
    let mut states = aggregation.states();
    states.grow(count);
    states
}

fn partial(states: Box<dyn States + '_>, count: usize) -> Result<Chunk> {
    Ok(Chunk::from_arrays(states.into_partial()?, count))
}
