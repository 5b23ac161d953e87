//! A few runs of a table's rows, and what they suggest about the rest.

use std::sync::Arc;

use crate::data::Chunk;
use crate::expr::{Expr, filter};
use crate::io::OpenTable;
use crate::kernels::gather::{copy_of, flatten};
use crate::kernels::hash::{hash_rows, mix};
use crate::runtime::{Halt, Job};

/// Sampling a morsel of a file costs about as much as reading it, so only one in this many is sampled.
const MORSELS_PER_RUN: usize = 16;
const MOST_RUNS: usize = 4;
const LONGEST_RUN: usize = 2048;

/// How much of a table a sample looks at.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    /// Its first rows, if it allows no more.
    Start,
    /// As few runs as the table's size calls for.
    Near,
    Far,
    /// Single rows from all morsels.
    Everywhere,
}

pub(super) struct Sample {
    runs: Vec<Chunk>,
    reach: Reach,
    /// The share of the table that its own statistics could not rule out. The runs are from there.
    unskipped: f64,
}

impl Sample {
    /// `None` if the table cannot be sampled. A fault in its rows is the scan's to report.
    pub fn take(
        job: &Job,
        table: &Arc<dyn OpenTable>,
        leaves: &[usize],
        conjuncts: &[Expr],
        reach: Reach,
    ) -> Option<Self> {
        let filters: Vec<_> = conjuncts.iter().filter(|conjunct| !conjunct.can_fail()).cloned().collect();
        let (table, share) = table.parts_to_sample(leaves, &filters, job).unwrap_or_else(|| (table.clone(), 1.0));
        let all = table.can_be_sampled().then(|| table.clone().scan(leaves, job).ok())??;
        let source =
            if filters.is_empty() { all.clone() } else { table.clone().scan_where(leaves, &filters, job).ok()? };
        let (morsels, is_at_start) = (source.morsels(), table.is_sampled_at_its_start());
        let reach = if is_at_start { Reach::Start } else { reach };
        let full_morsels = morsels.min(table.estimated_rows() as usize / (job.sizes().morsel_rows / 2));
        let count = morsels.min(match reach {
            Reach::Start => 1,
            Reach::Near => (full_morsels / MORSELS_PER_RUN).clamp(1, MOST_RUNS),
            Reach::Far => 2 * MOST_RUNS,
            Reach::Everywhere => morsels,
        });
        let stride = (table.estimated_rows() as usize / (MOST_RUNS * LONGEST_RUN)).max(1);
        let runs = job.map((0..count).collect(), |run| {
            let (mut runs, mut rows) = (Vec::new(), 0);
            let morsel = if is_at_start { 0 } else { (2 * run + 1) * morsels / (2 * count) };
            let _stops_early = source.read(morsel, &mut |chunk| {
                rows += chunk.len();
                let is_scattered = reach == Reach::Everywhere;
                runs.push(if is_scattered {
                    scattered(chunk, stride)
                } else {
                    chunk.slice(0, chunk.len().min(LONGEST_RUN))
                });
                if is_scattered { Ok(()) } else { Err(Halt::Enough) }
            });
            Ok((runs, rows))
        });
        let (runs, rows): (Vec<_>, Vec<usize>) = runs.ok()?.into_iter().unzip();
        let unskipped = match reach == Reach::Everywhere && table.can_skip() {
            true => rows.iter().sum::<usize>() as f64 / table.estimated_rows().max(1) as f64,
            false => morsels as f64 / all.morsels().max(1) as f64,
        };
        Some(Self { runs: runs.concat(), reach, unskipped: share * unskipped.min(1.0) })
    }

    /// The share of a table's rows that meet `conjuncts`, or `None` if they fail or the sample cannot tell.
    ///
    /// A table may be in the order of what they test, so a few runs in which no row passes prove little.
    pub fn kept(job: &Job, table: &Arc<dyn OpenTable>, leaves: &[usize], conjuncts: &[Expr]) -> Option<f64> {
        let try_with = |reach| {
            let sample = Self::take(job, table, leaves, conjuncts, reach)?;
            let kept = sample.runs.iter().map(|run| filter(conjuncts, run.clone()).ok().map(|kept| kept.len()));
            Some((kept.sum::<Option<usize>>()?, sample))
        };
        let (kept, sample) = match table.estimated_rows() as usize <= job.sizes().morsel_rows {
            true => try_with(Reach::Everywhere)?,
            false => match try_with(Reach::Near)? {
                (0, Sample { reach: Reach::Near, .. }) => try_with(Reach::Far)?,
                near => near,
            },
        };
        if kept == 0 && sample.reach == Reach::Start {
            return None;
        }
        // That no sampled row passes does not mean that none does.
        Some(
            sample.unskipped * (kept as f64).max(0.5) / sample.runs.iter().map(Chunk::len).sum::<usize>().max(1) as f64,
        )
    }

    /// The distinct values of the one column, in a table of `rows`.
    pub fn distinct(&self, rows: f64) -> f64 {
        let mut hashes = Vec::new();
        self.runs.iter().for_each(|run| hashes.extend_from_slice(&hash_rows(&[flatten(&run.column(0))], run.len())));
        let sampled = hashes.len().max(1) as f64;
        // Equal neighbours are one draw, so that a sorted column is not mistaken for one with few values.
        hashes.dedup();
        let draws = hashes.len() as f64;
        hashes.sort_unstable();
        hashes.dedup();
        let seen = hashes.len() as f64;
        let (mut least, mut most) = (seen, seen.max(rows * draws / sampled));
        while most > least * 1.02 {
            let middle = (least * most).sqrt();
            *(if distinct_among(draws, middle) < seen { &mut least } else { &mut most }) = middle;
        }
        most
    }
}

/// One row in every `stride`, at a varying offset so that periodic data does not fool it.
fn scattered(chunk: Chunk, stride: usize) -> Chunk {
    let rows = (0..chunk.len()).step_by(stride).map(|first| first + (mix(first as u64) >> 32) as usize % stride);
    let rows = Vec::from_iter(rows.filter(|&row| row < chunk.len()).map(|row| row as u32));
    copy_of(&chunk.select(rows.into()))
}

/// How many distinct values to expect in so many random draws.
pub(super) fn distinct_among(draws: f64, possible: f64) -> f64 {
    possible * -(-draws / possible).exp_m1()
}
