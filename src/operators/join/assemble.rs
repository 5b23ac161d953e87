//! Makes a join's result from its matching pairs.
//!
//! No value is copied here. A result column names rows of an input column, and is gathered only if someone reads it.

use super::{Join, JoinInput, JoinKind, Side};
use crate::data::{Chunk, Column, PoolVec};
use crate::error::Result;
use crate::expr;
use crate::kernels::join::{Matches, PairSink, Pairs};
use crate::runtime::{Halt, Output, Pushed};

pub(super) struct Assembler<'a> {
    join: &'a Join,
    build: &'a Chunk,
    /// A flag per row, if the build side is preserved.
    matched_build: PoolVec<u8>,
}

impl<'a> Assembler<'a> {
    pub fn new(join: &'a Join, build: &'a Chunk) -> Self {
        let flags = if join.kind.preserves(join.build_side) { build.len() } else { 0 };
        Self { join, build, matched_build: PoolVec::filled(0, flags) }
    }

    /// A semi or anti join asks only whether there is a match.
    pub fn matches(&self) -> Matches {
        if self.join.kind.yields_pairs() || !self.join.condition.is_empty() { Matches::All } else { Matches::First }
    }

    /// A cleared flag for each of the `probe` rows, if they are preserved.
    pub fn probe_flags(&self, probe: &Chunk) -> PoolVec<u8> {
        PoolVec::filled(0, if self.join.kind.preserves(self.join.build_side.other()) { probe.len() } else { 0 })
    }

    /// Pushes the pairs that `find` gives, and flags their `probe` rows in `matched`.
    pub fn pair_up(
        &mut self,
        probe: &Chunk,
        matched: &mut [u8],
        output: Output,
        find: impl FnOnce(PairSink<Halt>) -> Pushed,
    ) -> Pushed {
        find(&mut |pairs| {
            let pairs = self.meeting_condition(probe, pairs)?;
            set_flags(matched, &pairs.probe);
            set_flags(&mut self.matched_build, &pairs.build);
            // Even no rows are pushed, since that is where a cancellation is noticed.
            output(if self.join.kind.yields_pairs() { self.paired(probe, &pairs) } else { Chunk::new(Vec::new(), 0) })
        })
    }

    /// Pushes the `probe` rows that come out on their own, once they have met every build row.
    pub fn settle(&self, probe: &Chunk, matched: &[u8], output: Output) -> Pushed {
        let side = self.join.build_side.other();
        if self.join.kind.preserves(side) { output(self.alone(side, probe, matched)) } else { Ok(()) }
    }

    /// After [`Matches::First`], only one build row of each key is flagged. `firsts` pairs the others with it.
    pub fn share_flags(&mut self, firsts: &Pairs) {
        for (&row, &first) in firsts.probe.iter().zip(&firsts.build) {
            self.matched_build[row as usize] = self.matched_build[first as usize];
        }
    }

    /// Pushes the build rows that come out on their own, once every probe row has been seen.
    pub fn finish(self, output: Output) -> Pushed {
        match self.join.kind.preserves(self.join.build_side) {
            true => output(self.alone(self.join.build_side, self.build, &self.matched_build)),
            false => Ok(()),
        }
    }

    fn meeting_condition(&self, probe: &Chunk, pairs: Pairs) -> Result<Pairs> {
        if self.join.condition.is_empty() {
            return Ok(pairs);
        }
        Ok(match expr::filter(&self.join.condition, self.paired(probe, &pairs))?.selection() {
            Some(kept) => pairs.select(kept),
            None => pairs,
        })
    }

    fn paired(&self, probe: &Chunk, pairs: &Pairs) -> Chunk {
        // The usual join on a foreign key matches each probe row once.
        let is_one_each = pairs.len() == probe.len() && pairs.probe.is_sorted_by(|a, b| a < b);
        let probe = if is_one_each { probe.clone() } else { probe.clone().select(pairs.probe.clone()) };
        let build = self.build.clone().select(pairs.build.clone());
        side_by_side(
            self.join.build_side,
            payload(&self.join.build, &build),
            payload(&self.join.probe, &probe),
            pairs.len(),
        )
    }

    /// The matched rows of a semi join, and otherwise the unmatched ones, padded with nulls if there are pairs.
    fn alone(&self, side: Side, rows: &Chunk, matched: &[u8]) -> Chunk {
        let picked = flagged(rows, matched, u8::from(self.join.kind == JoinKind::Semi));
        let len = picked.len();
        let Join { build, probe, build_side, .. } = self.join;
        let (own, other) = if side == *build_side { (build, probe) } else { (probe, build) };
        let padding = other.fields[..other.payload].iter().filter(|_| self.join.kind.yields_pairs());
        let padding = padding.map(|field| Column::nulls(&field.ty, len)).collect();
        side_by_side(side, payload(own, &picked), padding, len)
    }
}

/// The rows whose flag is the `wanted` one.
pub(super) fn flagged(rows: &Chunk, flags: &[u8], wanted: u8) -> Chunk {
    let mut picked = PoolVec::scratch(flags.len());
    let mut len = 0;
    for (row, &flag) in flags.iter().enumerate() {
        picked[len] = row as u32;
        len += usize::from(flag == wanted);
    }
    picked.truncate(len);
    rows.clone().select(picked.into_scalars())
}

fn set_flags(flags: &mut [u8], rows: &[u32]) {
    if !flags.is_empty() {
        rows.iter().for_each(|&row| flags[row as usize] = 1);
    }
}

fn payload(input: &JoinInput, rows: &Chunk) -> Vec<Column> {
    rows.columns().take(input.payload).collect()
}

fn side_by_side(side: Side, own: Vec<Column>, other: Vec<Column>, rows: usize) -> Chunk {
    let (mut left, right) = if side == Side::Left { (own, other) } else { (other, own) };
    left.extend(right);
    Chunk::new(left, rows)
}
