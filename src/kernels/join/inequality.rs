//! Finds the rows of a key that meet up to two inequalities, in logarithmic time for each.
//!
//! Those that meet the first are the start of a sorted run. The search goes back from their end, and a tree of minima
//! takes it past the rows that fail the second. For a point in an interval, whichever of the two is in the table, the
//! matches are mostly the last few.

use super::JoinTable;
use super::ordinals::Ordinals;
use super::pairs::{PairBuffer, PairSink};
use super::sorted::{Operands, SortedRows};
use crate::data::{ColumnType, PoolVec};
use crate::kernels::cache::prefetch;
use crate::kernels::compare::CompareOp;
use crate::kernels::gather::gather_values;

/// The rows that are tested at a time, and the children of a node of the tree.
const BLOCK: usize = PairBuffer::ROOM;
/// The probe rows between asking for a line and reading it.
const LEAD: usize = 8;

pub struct InequalityIndex {
    sorted: SortedRows,
    /// With the build side on the left.
    ops: Vec<CompareOp>,
    second: Option<Ordinals>,
    /// The ordinals of the second value, in the order of the sorted rows. Each further level has the minima of the one before.
    levels: Vec<PoolVec<u64>>,
    /// The least of those ordinals from the start of the run up to each row.
    running_minima: PoolVec<u64>,
}

/// How far the search has come for each probe row that may have more matches.
pub struct Search(PoolVec<Cursor>);

/// The probe row, and the start and the end of the sorted rows that are left. Then the limit of the second inequality.
type Cursor = [u32; 5];

impl InequalityIndex {
    pub fn new(table: &JoinTable, build: &Operands, inequalities: &[(CompareOp, &ColumnType)]) -> Self {
        let order = |position: usize| inequalities.get(position).map(|&(op, ty)| (ty, !op.is_less()));
        let sorted = SortedRows::new(table, build, order(0));
        let (second, words) = order(1).map(|(ty, descending)| Ordinals::new(&build.values[1], ty, descending)).unzip();
        let words =
            words.map_or_else(|| PoolVec::filled(0, sorted.rows.len()), |all| gather_values(&all, &sorted.rows));

        let mut running_minima = PoolVec::from_exact(words.iter().copied());
        for [start, end] in sorted.runs() {
            running_minima[start as usize..end as usize].iter_mut().fold(u64::MAX, |least, word| {
                *word = least.min(*word);
                *word
            });
        }
        let minima = |level: &PoolVec<u64>| {
            let blocks = level.chunks(BLOCK).map(|block| block.iter().fold(u64::MAX, |least, &word| least.min(word)));
            (level.len() > BLOCK).then(|| PoolVec::from_exact(blocks))
        };
        let levels = std::iter::successors(Some(words), minima).collect();
        Self { sorted, ops: inequalities.iter().map(|&(op, _)| op).collect(), second, levels, running_minima }
    }

    pub fn search(&self, table: &JoinTable, probe: &Operands) -> Search {
        let is_strict = |position: usize| self.ops.get(position).is_some_and(|op| *op != op.or_equal());
        let runs = self.sorted.runs_of(table, probe);
        let ends = self.sorted.ends_before(&runs, probe, is_strict(0));
        let cursors = runs.iter().zip(&*ends).enumerate().map(|(row, (run, &end))| [row as u32, run[0], end, 0, 0]);
        let mut cursors = PoolVec::from_exact(cursors);
        if let Some(second) = &self.second {
            let limits = second.limits(&probe.values[1], is_strict(1));
            for (cursor, &limit) in cursors.iter_mut().zip(&*limits.words) {
                [cursor[3], cursor[4]] = bytemuck::cast(limit);
            }
            limits.before_all.iter().for_each(|&row| cursors[row as usize][2] = 0);
        }
        Search(cursors)
    }

    /// Gives further pairs, about `batch` at a time. Each probe row takes so many `steps`, of which each finds a few.
    pub fn advance<E>(&self, search: &mut Search, steps: usize, batch: usize, sink: PairSink<E>) -> Result<(), E> {
        let (rows, words, minima) = (&*self.sorted.rows, &*self.levels[0], &*self.running_minima);
        let mut pairs = PairBuffer::new(batch);
        let cursors = &mut *search.0;
        for position in 0..cursors.len() {
            if let Some(later) = cursors.get(position + LEAD) {
                for row in [1, BLOCK + 1].map(|back| (later[2] as usize).saturating_sub(back)) {
                    prefetch(rows, row);
                    prefetch(words, row);
                    prefetch(minima, row);
                }
            }
            let cursor = &mut cursors[position];
            let (probe, start, mut end) = (cursor[0] as usize, cursor[1] as usize, cursor[2] as usize);
            let limit: u64 = bytemuck::cast([cursor[3], cursor[4]]);
            let mut steps_left = steps;
            while end > start && minima[end - 1] <= limit && steps_left > 0 {
                let from = end.saturating_sub(BLOCK).max(start);
                pairs.make_room(sink)?;
                let (mut found, mut len) = ([0; BLOCK], 0);
                for (&row, &word) in rows[from..end].iter().zip(&words[from..end]) {
                    found[len % BLOCK] = row;
                    len += usize::from(word <= limit);
                }
                pairs.offer_run(probe, found, len);
                end = if len > 0 { from } else { self.last_within(from, limit) + 1 };
                steps_left -= 1;
            }
            cursor[2] = if steps_left == 0 { end as u32 } else { 0 };
        }
        pairs.finish(sink)
    }

    /// The last row before `end` whose second ordinal is at most `limit`. There is one.
    fn last_within(&self, mut end: usize, limit: u64) -> usize {
        let in_block = |level: usize, end: usize| {
            let start = (end - 1) / BLOCK * BLOCK;
            self.levels[level][start..end].iter().rposition(|&word| word <= limit).map(|found| start + found)
        };
        let mut level = 0;
        loop {
            if let Some(found) = in_block(level, end) {
                let child = |node, below| in_block(below, (node + 1) * BLOCK).expect("a child has its node's minimum");
                return (0..level).rev().fold(found, child);
            }
            (level, end) = (level + 1, (end - 1) / BLOCK);
        }
    }
}

impl Search {
    /// Gives up the rows whose flag is set, and those that have no more matches. Returns whether any is left.
    pub fn keep_unmatched(&mut self, matched: &[u8]) -> bool {
        let is_open = |&[row, start, end, ..]: &Cursor| end > start && matched[row as usize] == 0;
        self.0 = self.0.iter().copied().filter(is_open).collect();
        !self.0.is_empty()
    }
}
