//! The rows of a join's table, sorted by key and then by one value. Those that meet an inequality start their key's run.

use std::convert::Infallible;

use arrow::array::ArrayRef;

use super::ordinals::{Ordinals, comparable_rows};
use super::{JoinTable, Matches};
use crate::data::{Chunk, ColumnType, Field, PoolVec, values};
use crate::kernels::gather::gather_values;
use crate::kernels::sort::{NormalizedKeys, SortColumn, sorted_rows};

/// The searches that go in step, since each step of one waits for its last.
const LANES: usize = 16;
const NO_ROW: u32 = u32::MAX;

/// A start and an end among the sorted rows.
pub(super) type Run = [u32; 2];

/// The rows of one side, as a sorted index reads them.
pub struct Operands {
    pub keys: Vec<ArrayRef>,
    /// This side's operand of each inequality.
    pub values: Vec<ArrayRef>,
    pub rows: usize,
}

pub(super) struct SortedRows {
    /// Without those that match nothing. Equal ones keep their order.
    pub rows: PoolVec<u32>,
    /// The ordinal of each of those.
    pub words: PoolVec<u64>,
    /// The run of each key, at the row that the table finds first for it.
    runs: PoolVec<Run>,
    ordinals: Option<Ordinals>,
    /// If all rows have one key.
    cells: Option<Cells>,
}

/// Where the words with each value of their leading bits start, which leaves few steps to a search among evenly spread ones.
struct Cells {
    least: u64,
    shift: u32,
    starts: PoolVec<u32>,
}

impl SortedRows {
    /// With an `order`, which is a type and whether to descend, the rows of a key are sorted by their first value.
    pub fn new(table: &JoinTable, build: &Operands, order: Option<(&ColumnType, bool)>) -> Self {
        let (ordinals, words) = order.map(|(ty, descending)| Ordinals::new(&build.values[0], ty, descending)).unzip();
        let (firsts, words) = (first_matches(table, build), words.unwrap_or_else(|| PoolVec::filled(0, build.rows)));
        let by = |column, ty| SortColumn::ascending(column, Field::new("", ty, false));
        let order = [by(0, ColumnType::UInt32), by(1, ColumnType::UInt64)];
        let order = if words.is_sorted() { &order[..1] } else { &order };
        let columns = Chunk::from_arrays([firsts.into_array(None), words.into_array(None)], build.rows);
        let sorted = sorted_rows(&NormalizedKeys::new(&columns, order));
        let mut rows = match sorted {
            Some(rows) => PoolVec::from_exact(rows.iter().copied()),
            None => PoolVec::from_exact(0..build.rows as u32),
        };

        let [firsts, words] = [0, 1].map(|column| columns.column(column).source().clone());
        let firsts = gather_values(values::<u32>(&firsts), &rows);
        rows.truncate(firsts.partition_point(|&first| first != NO_ROW));
        let keys = firsts[..rows.len()].last().map_or(0, |&last| last as usize + 1);
        let (mut runs, mut start) = (PoolVec::filled([0, 0], keys), 0);
        for run in firsts[..rows.len()].chunk_by(|a, b| a == b) {
            runs[run[0] as usize] = [start, start + run.len() as u32];
            start += run.len() as u32;
        }
        let words = gather_values(values::<u64>(&words), &rows);
        let is_one_run = runs.last().is_some_and(|run| run[0] == 0);
        Self { cells: is_one_run.then(|| Cells::new(&words)), words, rows, runs, ordinals }
    }

    pub fn runs(&self) -> impl Iterator<Item = Run> {
        self.runs.iter().copied().filter(|[start, end]| start < end)
    }

    /// The run of each probe row's key. It is empty for a row that matches nothing.
    pub fn runs_of(&self, table: &JoinTable, probe: &Operands) -> PoolVec<Run> {
        let run_of = |&first: &u32| self.runs.get(first as usize).copied().unwrap_or_default();
        PoolVec::from_exact(first_matches(table, probe).iter().map(run_of))
    }

    /// Where in each run the rows end that come before the probe row's first value, or with it.
    pub fn ends_before(&self, runs: &[Run], probe: &Operands, is_strict: bool) -> PoolVec<u32> {
        let Some(ordinals) = &self.ordinals else { return PoolVec::from_exact(runs.iter().map(|run| run[1])) };
        let limits = ordinals.limits(&probe.values[0], is_strict);
        let mut ends = self.ends_at(runs, &limits.words);
        limits.before_all.iter().for_each(|&row| ends[row as usize] = runs[row as usize][0]);
        ends
    }

    /// Where in each run the words end that are at most its limit.
    pub fn ends_at(&self, runs: &[Run], limits: &[u64]) -> PoolVec<u32> {
        let (words, mut ends) = (&*self.words, PoolVec::filled(0, runs.len()));
        let Some(last) = words.len().checked_sub(1) else { return ends };
        let narrowed = self.cells.as_ref().map(|cells| {
            let narrow = |(&run, &limit): (&Run, &u64)| if run[0] < run[1] { cells.run_for(limit) } else { run };
            PoolVec::from_exact(runs.iter().zip(limits).map(narrow))
        });
        let runs = narrowed.as_deref().unwrap_or(runs);
        for ((ends, runs), limits) in ends.chunks_mut(LANES).zip(runs.chunks(LANES)).zip(limits.chunks(LANES)) {
            let lane = |lane: usize| lane.min(runs.len() - 1);
            let limits: [u64; LANES] = std::array::from_fn(|at| limits[lane(at)]);
            let mut found: [u32; LANES] = std::array::from_fn(|at| runs[lane(at)][0]);
            let mut lens: [u32; LANES] = std::array::from_fn(|at| runs[lane(at)][1] - found[at]);
            let longest = lens.into_iter().fold(0, u32::max);
            for _ in 0..u32::BITS - longest.leading_zeros() {
                for ((found, len), limit) in found.iter_mut().zip(&mut lens).zip(limits) {
                    let next = *found + len.div_ceil(2);
                    let is_within = words[(next.wrapping_sub(1) as usize).min(last)] <= limit;
                    *found = std::hint::select_unpredictable(is_within, next, *found);
                    *len /= 2;
                }
            }
            ends.copy_from_slice(&found[..runs.len()]);
        }
        ends
    }
}

impl Cells {
    /// There is at least one word, and they ascend.
    fn new(words: &[u64]) -> Self {
        let (least, cell_bits) = (words[0], words.len().ilog2() + 1);
        let shift = (u64::BITS - (words[words.len() - 1] - least).leading_zeros()).saturating_sub(cell_bits);
        let mut starts = PoolVec::filled(0, (1 << cell_bits) + 1);
        words.iter().for_each(|word| starts[((word - least) >> shift) as usize] += 1);
        starts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        Self { least, shift, starts }
    }

    /// The words before it are less than `word`, and those after it greater.
    #[inline]
    fn run_for(&self, word: u64) -> Run {
        let cell = (word.saturating_sub(self.least) >> self.shift).min(self.starts.len() as u64 - 2) as usize;
        [self.starts[cell], self.starts[cell + 1]]
    }
}

/// For each row, the one build row that stands for its key.
fn first_matches(table: &JoinTable, side: &Operands) -> PoolVec<u32> {
    let mut firsts = PoolVec::filled(if side.keys.is_empty() { 0 } else { NO_ROW }, side.rows);
    if !side.keys.is_empty() {
        let Ok(()) = table.probe(&side.keys, side.rows, Matches::First, 1 << 13, &mut |pairs| {
            pairs.probe.iter().zip(&pairs.build).for_each(|(&row, &first)| firsts[row as usize] = first);
            Ok::<_, Infallible>(())
        });
    }
    if let Some(comparable) = comparable_rows(&side.values) {
        (!comparable.inner()).set_indices().for_each(|row| firsts[row] = NO_ROW);
    }
    firsts
}
