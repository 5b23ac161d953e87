//! Takes the plans of an action through the optimizer and lowering to a running job.

use std::sync::Arc;
use std::time::Instant;

use super::JobResult;
use crate::error::{Error, Result};
use crate::lower::{Execution, Program, Report};
use crate::optimize::{Statistics, optimize};
use crate::plan::{JoinHint, Plan, Query, Varies};
use crate::runtime::exchange::{Alone, Transport};
use crate::runtime::{Job, Resources, Sizes};

pub(super) struct Engine {
    pub resources: Arc<Resources>,
    pub tuning: Tuning,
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
        let started = Instant::now();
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

    /// Compiles `outputs`. `consume` then asks for the stream of each, and runs it.
    pub fn execute<T>(
        &self,
        job: &Job,
        outputs: &[Plan],
        consume: impl FnOnce(&mut Execution) -> Result<T>,
    ) -> Result<(T, Report)> {
        let (_, program) = self.compile(job, outputs, false)?;
        program.check_is_everywhere(job)?;
        let mut execution = Execution::new(job, &program);
        Ok((consume(&mut execution)?, execution.finish()?))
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
        let (mut query, mut statistics) = (Query::new(outputs), Statistics::new(job));
        if self.tuning.optimize {
            optimize(&mut query, &mut statistics)?;
        }
        let program = Program::new(&query, &mut statistics, self.tuning.default_hint, is_shown)?;
        Ok((query, program))
    }
}
