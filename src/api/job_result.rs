//! What a job has found out beside its rows.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use crate::execute::{IterationResult, OperatorMetrics, Report};
use crate::typed::{Accumulate, Accumulator};

/// What is known about a job that has finished.
#[derive(Clone)]
pub struct JobResult {
    report: Arc<Report>,
}

impl JobResult {
    pub(super) fn new(report: Report) -> Self {
        Self { report: report.into() }
    }

    /// The wall-clock time from planning to the result being in place.
    pub fn elapsed(&self) -> Duration {
        self.report.elapsed
    }

    /// The invalid rows that were dropped from the parts of CSV and JSON files that the job read.
    pub fn skipped_rows(&self) -> u64 {
        self.report.skipped_rows as u64
    }

    /// The bytes of rows that the tasks of a cluster handed to Spark. On one machine it is 0.
    pub fn exchanged_bytes(&self) -> u64 {
        self.report.exchanged_bytes as u64
    }

    /// The operators of the plan that ran, each after its inputs. The last are those that took the results.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// let even = Environment::new().generate_sequence(1, 10).filter(|n| n % 2 == 0).name("even");
    /// let (_, job) = even.collect_with_result()?;
    /// let filter = job.operators().iter().find(|operator| operator.name.as_deref() == Some("even")).unwrap();
    /// assert_eq!((filter.rows_in, filter.rows_out), (10, 5));
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn operators(&self) -> &[OperatorMetrics] {
        &self.report.operators
    }

    /// The job's loops, in the order in which they ended.
    pub fn iterations(&self) -> &[IterationResult] {
        &self.report.loops
    }

    /// An accumulator's total, or `None` if no operator of the job was lent it.
    pub fn accumulator<A: Accumulate>(&self, accumulator: &Accumulator<A>) -> Option<A> {
        accumulator.total_in(&self.report.accumulators)
    }
}

impl fmt::Debug for JobResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("JobResult")
            .field("elapsed", &self.elapsed())
            .field("iterations", &self.iterations())
            .finish_non_exhaustive()
    }
}
