//! What the driver's `main` has been told, so that a worker's can be told the same. Each action begins an entry.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::action::Action;
use super::dataset::{Dataset, DatasetId};
use super::driver::Driver;
use crate::error::{Result, SentError};
use crate::execute::{IterationResult, OperatorMetrics, Report, RoundLog};
use crate::operators::closure::{Phase, SentTotals};
use crate::runtime::{Sizes, SpillableBatches, wire};

#[derive(Default)]
pub struct Log {
    entries: Vec<Arc<Dataset>>,
    /// It is sent only once there is another action, so a program's last result is never copied.
    next: Entry,
    rows: SpillableBatches,
}

/// The first message of its upload. The others have the rows that the last action returned.
#[derive(Default, Serialize, Deserialize)]
pub struct Entry {
    /// How the last action ended.
    pub outcome: Option<Result<SentReport, SentError>>,
    pub has_filled_cache: bool,
    /// What has been computed on the driver since, by key.
    pub values: Vec<(String, Result<Vec<u8>, SentError>)>,
    /// Of the action that begins.
    pub outline: Vec<(String, u64)>,
}

impl Log {
    /// Returns the ids of all entries.
    pub fn begin(&mut self, driver: &Driver, action: &Action) -> Result<Vec<DatasetId>> {
        let entry = Entry { outline: action.outline.clone(), ..std::mem::take(&mut self.next) };
        let upload = driver.upload(wire::encode(&entry)?)?;
        let runs = std::mem::take(&mut self.rows).into_runs(Sizes::NORMAL.message_bytes());
        for run in runs.into_iter().filter(|run| !run.is_empty()) {
            driver.cluster.upload(upload.id, 0, wire::encode_rows(&run.load()?)?)?;
        }
        self.entries.push(upload);
        Ok(self.entries.iter().map(|entry| entry.id).collect())
    }

    pub fn end(&mut self, action: &Action, outcome: &Result<Report>, rows: SpillableBatches) {
        self.next.has_filled_cache = action.has_filled_cache.load(Relaxed);
        let sent = outcome.as_ref().map_err(Clone::clone).and_then(SentReport::of);
        (self.next.outcome, self.rows) = (Some(sent.map_err(|error| SentError::of(&error))), rows);
    }

    pub fn add_value(&mut self, key: String, value: &Result<Vec<u8>>) {
        self.next.values.push((key, value.as_ref().cloned().map_err(SentError::of)));
    }
}

#[derive(Serialize, Deserialize)]
pub struct SentReport {
    elapsed: Duration,
    accumulators: SentTotals,
    loops: Vec<(Option<String>, usize, bool)>,
    operators: Vec<SentOperator>,
    skipped_rows: usize,
    exchanged_bytes: usize,
}

#[derive(Serialize, Deserialize)]
struct SentOperator(#[serde(with = "OperatorFields")] OperatorMetrics);

/// Keeps serde out of the public interface.
#[derive(Serialize, Deserialize)]
#[serde(remote = "OperatorMetrics")]
struct OperatorFields {
    description: String,
    name: Option<String>,
    #[serde(skip)]
    location: Option<&'static std::panic::Location<'static>>,
    strategy: Option<String>,
    inputs: Vec<usize>,
    rows_in: u64,
    rows_out: u64,
    estimated_rows: Option<u64>,
    time: Duration,
    peak_memory: u64,
    spilled_bytes: u64,
    is_exchange: bool,
    #[serde(skip)]
    rounds: Option<RoundLog>,
}

impl SentReport {
    fn of(report: &Report) -> Result<Self> {
        Ok(Self {
            elapsed: report.elapsed,
            accumulators: report.accumulators.send(Phase::Settled)?,
            loops: report.loops.iter().map(|own| (own.name.clone(), own.rounds, own.converged)).collect(),
            operators: report.operators.iter().cloned().map(SentOperator).collect(),
            skipped_rows: report.skipped_rows,
            exchanged_bytes: report.exchanged_bytes,
        })
    }

    pub fn into_report(self, action: &Action) -> Result<Report> {
        let Self { elapsed, skipped_rows, exchanged_bytes, .. } = self;
        let accumulators = action.tallies.blank();
        accumulators.receive(Phase::Settled, self.accumulators)?;
        let loops = self.loops.into_iter().map(|(name, rounds, converged)| IterationResult { name, rounds, converged });
        let (loops, operators) = (loops.collect(), self.operators.into_iter().map(|sent| sent.0).collect());
        Ok(Report { elapsed, accumulators: accumulators.into(), loops, operators, skipped_rows, exchanged_bytes })
    }
}
