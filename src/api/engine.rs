//! Takes the plans of an action through the optimizer and lowering to a running job.

use std::sync::Arc;
use std::time::Instant;

use super::JobResult;
use crate::error::{Error, Result};
use crate::lower::{Audience, Destination, Execution, Program, Report};
use crate::optimize::{Statistics, optimize};
use crate::plan::{JoinHint, Plan, Query, Varies};
use crate::runtime::exchange::{Alone, Transport};
use crate::runtime::{Job, OnProgress, Resources, Sizes};

pub(super) struct Engine {
    pub resources: Arc<Resources>,
    pub tuning: Tuning,
    pub on_progress: Option<OnProgress>,
}

/// What an action asks for.
pub(super) struct Request {
    pub plans: Vec<Plan>,
    /// One for each plan.
    pub destinations: Vec<Destination>,
    pub detail: Detail,
}

/// How much an action wants to know about each operator.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Detail {
    Nothing,
    Metrics,
    /// Also an estimate for each, which may cost a look at the data.
    Estimates,
}

impl Request {
    pub fn of(plan: &Plan, description: &str, detail: Detail) -> Self {
        let destination = Destination { description: description.to_owned(), origin: None };
        Self { plans: vec![plan.clone()], destinations: vec![destination], detail }
    }
}

/// What only tests change. None of it may change a result.
#[derive(Clone)]
pub(super) struct Tuning {
    pub optimize: bool,
    pub sizes: Sizes,
    pub default_hint: JoinHint,
    pub transport: Arc<dyn Transport>,
}

impl Default for Tuning {
    fn default() -> Self {
        Self {
            optimize: true,
            sizes: Sizes::NORMAL,
            default_hint: JoinHint::OptimizerChooses,
            transport: Arc::new(Alone),
        }
    }
}

impl Engine {
    /// Runs the steps of one job.
    pub fn run<T>(&self, steps: impl FnOnce(&Job) -> Result<(T, Report)>) -> Result<(T, JobResult)> {
        let (started, _span) = (Instant::now(), tracing::info_span!("job").entered());
        let transport = &self.tuning.transport;
        Job::drive(&self.resources, |job| {
            let sent_before = transport.sent_bytes();
            let ((value, report), skipped_rows) = (steps(job)?, job.skipped_rows()?);
            let exchanged_bytes = job.total((transport.sent_bytes() - sent_before) as usize)?;
            Ok((
                value,
                JobResult { elapsed: started.elapsed(), report: Arc::new(report), skipped_rows, exchanged_bytes },
            ))
        })
    }

    /// Compiles the plans. `consume` then asks for the stream of each, and runs it.
    pub fn execute<T>(
        &self,
        job: &Job,
        Request { plans, destinations, detail }: &Request,
        consume: impl FnOnce(&mut Execution) -> Result<T>,
    ) -> Result<(T, Report)> {
        let (_, program) = self.compile(job, plans, *detail == Detail::Estimates)?;
        let wants_metrics = *detail >= Detail::Metrics;
        program.run(job, Audience { destinations, wants_metrics, on_progress: self.on_progress.clone() }, consume)
    }

    pub fn explain(&self, plan: &Plan) -> Result<String> {
        Job::drive_alone(&self.resources, |job| {
            let (query, program) = self.compile(job, std::slice::from_ref(plan), true)?;
            Ok(format!("Logical plan\n{query}Physical plan\n{program}"))
        })
    }

    fn compile(&self, job: &Job, outputs: &[Plan], is_shown: bool) -> Result<(Query, Program)> {
        if outputs.iter().any(|plan| plan.varies != Varies::Never) {
            return Err(Error::plan("a set that belongs to the rounds of a loop is used outside that loop")
                .with_help("use the set that `iterate` returns; an action or a sink cannot run inside a loop"));
        }
        let _span = tracing::debug_span!("plan").entered();
        let (mut query, mut statistics) = (Query::new(outputs), Statistics::new(job));
        if self.tuning.optimize {
            optimize(&mut query, &mut statistics)?;
        }
        let program = Program::new(&query, &mut statistics, self.tuning.default_hint, is_shown)?;
        Ok((query, program))
    }
}
