//! A few runs of a table's rows, and what they suggest about the rest.

use std::sync::Arc;

use crate::data::Chunk;
use crate::expr::{Expr, filter};
use crate::io::OpenTable;
use crate::kernels::gather::flatten;
use crate::kernels::hash::hash_rows;
use crate::runtime::{Halt, Job};

/// Sampling a morsel of a file costs about as much as reading it, so only one in this many is sampled.
const MORSELS_PER_RUN: usize = 16;
const MOST_RUNS: usize = 4;
const LONGEST_RUN: usize = 2048;

pub(super) struct Sample {
    runs: Vec<Chunk>,
    /// The share of the table that its own statistics could not rule out. The runs are from there.
    unskipped: f64,
}

impl Sample {
    /// `None` if the table cannot be sampled. A fault in its rows is the scan's to report.
    pub fn take(job: &Job, table: &Arc<dyn OpenTable>, leaves: &[usize], conjuncts: &[Expr]) -> Option<Self> {
        let all = table.can_be_sampled().then(|| table.clone().scan(leaves, job).ok())??;
        let filters: Vec<_> = conjuncts.iter().filter(|conjunct| !conjunct.can_fail()).cloned().collect();
        let source =
            if filters.is_empty() { all.clone() } else { table.clone().scan_where(leaves, &filters, job).ok()? };
        let morsels = source.morsels();
        let full_morsels = morsels.min(table.estimated_rows() as usize / (job.sizes().morsel_rows / 2));
        let count = (full_morsels / MORSELS_PER_RUN).clamp(1, MOST_RUNS).min(morsels);
        let runs = job.map((0..count).collect(), |run| {
            let mut first = None;
            let _stops_early = source.read((2 * run + 1) * morsels / (2 * count), &mut |chunk| {
                first = Some(chunk.slice(0, chunk.len().min(LONGEST_RUN)));
                Err(Halt::Enough)
            });
            Ok(first)
        });
        let unskipped = (morsels as f64 / all.morsels().max(1) as f64).min(1.0);
        Some(Self { runs: runs.ok()?.into_iter().flatten().collect(), unskipped })
    }

    /// The share of the table's rows that meet `conjuncts`, or `None` if they fail.
    pub fn kept(&self, conjuncts: &[Expr]) -> Option<f64> {
        let kept = self.runs.iter().map(|run| filter(conjuncts, run.clone()).ok().map(|kept| kept.len()));
        // That no sampled row passes does not mean that none does.
        let kept = (kept.sum::<Option<usize>>()? as f64).max(0.5);
        Some(self.unskipped * kept / self.runs.iter().map(Chunk::len).sum::<usize>().max(1) as f64)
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

/// How many distinct values to expect in so many random draws.
pub(super) fn distinct_among(draws: f64, possible: f64) -> f64 {
    possible * -(-draws / possible).exp_m1()
}
