//! Finds the first record of a morsel. A line break there may be inside quotes, so this depends on all that came before.
//!
//! Nothing is guessed. The machine of [`Syntax`] runs over the bytes before the morsel from *every* state at once, and if
//! all runs arrive in one state, that is the true one. A quoted field or two usually bring them together. Otherwise the
//! search goes back a morsel at a time, until the runs agree or reach a morsel whose state is known. What a morsel does
//! to each state is kept, so all searches together read a file about once, and they do so in parallel.

use std::ops::Range;
use std::sync::OnceLock;

use super::syntax::{State, Syntax};
use crate::error::Result;
use crate::io::text::input::{GLANCE_BYTES, MAX_ROW_BYTES, TextFile, WINDOW_BYTES};
use crate::io::text::window::Window;

/// The machine at an edge between two ranges of bytes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Cursor {
    /// The bytes after the edge that belong to a token from before it.
    overshoot: usize,
    state: State,
}

/// What a range of bytes does to the machine.
struct Crossing {
    /// The cursor at its end, for each of [`Splitter::cursors`] at its start.
    exits: Vec<Cursor>,
    has_quote: bool,
}

/// What is known about a morsel. Two workers may both work a fact out, so that neither waits.
#[derive(Default)]
pub struct Findings {
    entry: OnceLock<Cursor>,
    crossing: OnceLock<Crossing>,
}

pub struct Splitter<'a> {
    pub syntax: &'a Syntax,
    pub file: &'a TextFile,
    pub morsel_bytes: usize,
    /// By morsel of the file.
    pub findings: &'a [Findings],
}

impl Splitter<'_> {
    /// The morsel's bytes from its first record on. They are none if no record starts in it.
    pub fn record_starts(&self, morsel: usize, window: &mut Window) -> Result<Range<u64>> {
        let range = self.file.morsel_range(morsel, self.morsel_bytes);
        let Cursor { overshoot, mut state } = self.entry(morsel, window)?;
        let mut start = range.start + overshoot as u64;
        while state != State::RecordStart && start < range.end {
            let limit = (range.end - start).min(GLANCE_BYTES as u64) as usize;
            let (bytes, mut at) = (window.load(start, limit + self.syntax.lookahead())?, 0);
            while state != State::RecordStart && at < limit {
                (at, state) = self.syntax.step(bytes, at, limit, state);
            }
            start += at as u64;
        }
        Ok(start..range.end)
    }

    fn entry(&self, morsel: usize, window: &mut Window) -> Result<Cursor> {
        // Where each cursor at the start of `earliest` has arrived by the start of `morsel`.
        let (mut earliest, mut arrivals) = (morsel, self.cursors().collect::<Vec<_>>());
        let mut bytes_without_quote = 0;
        let entry = loop {
            let at_file_start = (earliest == 0).then_some(Cursor { overshoot: 0, state: State::RecordStart });
            if let Some(known) = at_file_start.or(self.findings[earliest].entry.get().copied()) {
                break arrivals[self.position(known)];
            }
            // A quote that stayed open this long fails the job in the morsel where it opened.
            let may_be_quoted = bytes_without_quote <= MAX_ROW_BYTES;
            let possible =
                self.cursors().zip(&arrivals).filter(|(from, _)| may_be_quoted || from.state != State::Quoted);
            if let Some(agreed) = the_only(possible.map(|(_, arrival)| arrival)) {
                break agreed;
            }
            earliest -= 1;
            let crossing = self.crossing(earliest, window)?;
            arrivals = crossing.exits.iter().map(|&exit| arrivals[self.position(exit)]).collect();
            bytes_without_quote = if crossing.has_quote { 0 } else { bytes_without_quote + self.morsel_bytes };
        };
        Ok(*self.findings[morsel].entry.get_or_init(|| entry))
    }

    fn crossing(&self, morsel: usize, window: &mut Window) -> Result<&Crossing> {
        let kept = &self.findings[morsel].crossing;
        if let Some(crossing) = kept.get() {
            return Ok(crossing);
        }
        let range = self.file.morsel_range(morsel, self.morsel_bytes);
        let tail = range.end.saturating_sub(GLANCE_BYTES as u64).max(range.start);
        let mut crossing = self.cross(tail..range.end, window)?;
        if tail > range.start && the_only(crossing.exits.iter()).is_none() {
            crossing = self.cross(range, window)?;
        }
        Ok(kept.get_or_init(|| crossing))
    }

    fn cross(&self, range: Range<u64>, window: &mut Window) -> Result<Crossing> {
        let mut crossing = Crossing { exits: self.cursors().collect(), has_quote: false };
        // Most runs merge within a record, so the first stretch, which they all take, is short.
        let (mut start, mut stretch) = (range.start, GLANCE_BYTES / 8);
        while start < range.end {
            let limit = (range.end - start).min(stretch as u64) as usize;
            let bytes = window.load(start, limit + self.syntax.lookahead())?;
            crossing.has_quote |= self.syntax.quote.is_some_and(|quote| memchr::memchr(quote, bytes).is_some());
            let mut runs = std::collections::BTreeMap::new();
            for cursor in &mut crossing.exits {
                *cursor = *runs.entry(*cursor).or_insert_with(|| {
                    let (at, state) = self.syntax.skip(bytes, cursor.overshoot, limit, cursor.state);
                    Cursor { overshoot: at - limit, state }
                });
            }
            (start, stretch) = (start + limit as u64, WINDOW_BYTES);
        }
        Ok(crossing)
    }

    /// Every cursor that an edge can have.
    fn cursors(&self) -> impl Iterator<Item = Cursor> {
        let states = self.syntax.states();
        (0..=self.syntax.lookahead())
            .flat_map(move |overshoot| states.iter().map(move |&state| Cursor { overshoot, state }))
    }

    fn position(&self, cursor: Cursor) -> usize {
        cursor.overshoot * self.syntax.states().len() + cursor.state as usize
    }
}

fn the_only<'a>(mut cursors: impl Iterator<Item = &'a Cursor>) -> Option<Cursor> {
    let first = *cursors.next()?;
    cursors.all(|&cursor| cursor == first).then_some(first)
}
