//! Tells a program how far its job has come.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::meter::OperatorId;
use crate::error::{Result, closure_panicked};

const INTERVAL: Duration = Duration::from_millis(100);

/// How far a job has come, as [`on_progress`](crate::EnvironmentBuilder::on_progress) reports it.
///
/// A job is a series of *stages*, each of which feeds one operator that needs all its input. How many there will be
/// is not known in advance. Where several run at once, the one that began last is reported.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// The number of the current stage, from 1.
    pub stage: usize,
    /// The operator that the stage feeds, as a plan shows it. It is empty once the job is over.
    pub operator: String,
    /// How much of the stage is done, from 0 to 1.
    pub fraction: f64,
    /// The time since the job began to run.
    pub elapsed: Duration,
    /// Whether the job is over, by success or by failure. That is its last report.
    pub is_over: bool,
}

pub type OnProgress = Arc<dyn Fn(&Progress) + Send + Sync>;

pub struct Reporter {
    callback: OnProgress,
    operators: Vec<String>,
    started: Instant,
    stages: AtomicUsize,
    /// Locked during a call, so that none overlap.
    next_report: Mutex<Duration>,
}

pub struct Stage {
    reporter: Arc<Reporter>,
    number: usize,
    operator: OperatorId,
    morsels: usize,
    done: AtomicUsize,
}

impl Reporter {
    pub fn new(callback: OnProgress, operators: Vec<String>) -> Arc<Self> {
        Arc::new(Self { callback, operators, started: Instant::now(), stages: 0.into(), next_report: Mutex::default() })
    }

    pub fn begin_stage(self: &Arc<Self>, operator: OperatorId, morsels: usize) -> Stage {
        Stage {
            reporter: self.clone(),
            number: self.stages.fetch_add(1, Relaxed) + 1,
            operator,
            morsels,
            done: 0.into(),
        }
    }

    pub fn report_end(&self) -> Result<()> {
        let (stage, elapsed) = (self.stages.load(Relaxed), self.started.elapsed());
        self.call(&Progress { stage, operator: String::new(), fraction: 1.0, elapsed, is_over: true })
    }

    fn call(&self, progress: &Progress) -> Result<()> {
        catch_unwind(AssertUnwindSafe(|| (self.callback)(progress)))
            .map_err(|panic| closure_panicked("`on_progress`", &*panic))
    }
}

impl Stage {
    pub fn end_morsel(&self) -> Result<()> {
        self.done.fetch_add(1, Relaxed);
        let (reporter, elapsed) = (&self.reporter, self.reporter.started.elapsed());
        // Of stages that overlap the latest is reported, so that the numbers only rise.
        let is_due = |due: &Duration| *due <= elapsed && self.number == reporter.stages.load(Relaxed);
        let Some(mut next_report) = reporter.next_report.try_lock().filter(|due| is_due(due)) else {
            return Ok(());
        };
        *next_report = elapsed + INTERVAL;
        let fraction = self.done.load(Relaxed) as f64 / self.morsels as f64;
        let operator = reporter.operators[self.operator].clone();
        reporter.call(&Progress { stage: self.number, operator, fraction, elapsed, is_over: false })
    }
}
