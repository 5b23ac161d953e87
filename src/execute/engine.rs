//! Takes the plans of an action through the optimizer and lowering, runs them, and publishes what they wrote.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::cluster::Membership;
use super::metrics::{self, Findings};
use super::pipeline::Pipeline;
use super::scheduler::Scheduler;
use super::sinks::ResultSink;
use super::{IterationResult, OperatorMetrics, breakers};
use crate::error::{Error, Result};
use crate::io::Catalog;
use crate::operators::closure::Tallies;
use crate::optimize::{Statistics, optimize};
use crate::physical::{NodeId, PhysicalPlan, SinkSpec, lower};
use crate::plan::{CachedRows, JoinHint, LoopDependency, Plan, Query};
use crate::runtime::meter::{self, Meters, Reading};
use crate::runtime::{CacheId, Caches, Job, OnProgress, Reporter, Resources, Sizes, without_panic};

pub struct Engine {
    pub resources: Arc<Resources>,
    pub caches: Caches,
    pub tuning: Tuning,
    pub on_progress: Option<OnProgress>,
    pub cluster: Option<Membership>,
}

/// How much an action wants to know about each operator.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Detail {
    Nothing,
    Metrics,
    /// Also an estimate for each, which may cost a look at the data.
    Estimates,
}

/// What only tests change. None of it may change a result.
#[derive(Clone)]
pub struct Tuning {
    pub optimize: bool,
    pub sizes: Sizes,
    pub default_hint: JoinHint,
}

/// What a job has found out beside its rows.
pub struct Report {
    pub elapsed: Duration,
    pub accumulators: Arc<Tallies>,
    /// In the order in which they ended.
    pub loops: Vec<IterationResult>,
    /// Empty unless they were asked for.
    pub operators: Vec<OperatorMetrics>,
    pub skipped_rows: usize,
    pub exchanged_bytes: usize,
}

/// What the stages of one job share.
pub(super) struct Execution {
    pub plan: Arc<PhysicalPlan>,
    pub caches: Caches,
    pub accumulators: Arc<Tallies>,
    loops: Mutex<Vec<IterationResult>>,
    /// For each node, if metrics are wanted.
    findings: Option<Mutex<Vec<Option<Findings>>>>,
}

impl Default for Tuning {
    fn default() -> Self {
        Self { optimize: true, sizes: Sizes::NORMAL, default_hint: JoinHint::OptimizerChooses }
    }
}

impl Engine {
    /// Runs one job, in which each sink takes the rows of its plan.
    pub fn run(&self, plans: &[Plan], sinks: &[&dyn ResultSink], detail: Detail) -> Result<Report> {
        match self.cluster() {
            Some(cluster) => tracing::info_span!("job").in_scope(|| cluster.run(self, plans, sinks, detail)),
            None => self.run_here(plans, sinks, detail),
        }
    }

    pub fn run_here(&self, plans: &[Plan], sinks: &[&dyn ResultSink], detail: Detail) -> Result<Report> {
        let (started, _span) = (Instant::now(), tracing::info_span!("job").entered());
        Job::drive(&self.resources, |job| {
            sinks.iter().try_for_each(|sink| sink.prepare())?;
            let (_, plan) =
                self.compile(job, plans, sinks.iter().map(|sink| sink.spec()).collect(), detail == Detail::Estimates)?;
            let execution = Arc::new(Execution::new(plan.into(), self.caches.clone(), Tallies::default(), detail));
            let operators = self.execute(job, &execution, sinks)?;
            execution.accumulators.settle(0)?;
            job.check_stop()?;
            sinks.iter().try_for_each(|sink| sink.commit())?;
            Ok(execution.report(job, started, operators))
        })
    }

    /// `None` for a job that stays in this process, as one does that a closure starts.
    pub fn cluster(&self) -> Option<&Membership> {
        self.cluster.as_ref().filter(|_| !Job::is_running_here())
    }

    pub fn explain(&self, plan: &Plan) -> Result<String> {
        let sink = SinkSpec { description: "Result".into(), origin: None, is_ordered: true };
        let (query, plan) =
            Job::drive(&self.resources, |job| self.compile(job, std::slice::from_ref(plan), vec![sink], true))?;
        Ok(format!("Logical plan\n{query}Physical plan\n{plan}"))
    }

    #[cfg(test)]
    pub fn physical_plan_of(&self, plans: &[Plan]) -> Result<PhysicalPlan> {
        let sinks = plans.iter().map(|_| SinkSpec { description: "Result".into(), origin: None, is_ordered: true });
        Job::drive(&self.resources, |job| Ok(self.compile(job, plans, sinks.collect(), false)?.1))
    }

    fn compile(
        &self,
        job: &Job,
        outputs: &[Plan],
        sinks: Vec<SinkSpec>,
        is_shown: bool,
    ) -> Result<(Query, PhysicalPlan)> {
        let cached = |id: &CacheId| self.caches.get(id).map(|rows| rows.rows());
        self.tuning.compile(job, (outputs, sinks), &cached, is_shown)
    }

    /// With nobody looking, the job is not metered.
    fn execute(
        &self,
        job: &Job,
        execution: &Arc<Execution>,
        sinks: &[&dyn ResultSink],
    ) -> Result<Vec<OperatorMetrics>> {
        let Execution { plan, findings, .. } = &**execution;
        let reporter = self.reporter(plan);
        let meters = (findings.is_some() || reporter.is_some())
            .then(|| Meters::new(plan.nodes.len(), job.threads(), reporter.clone()));

        let scheduler = Scheduler::new(plan, |stage, inputs| {
            let _stage =
                tracing::trace_span!("stage", stage, after = ?Vec::from_iter(inputs.keys().chain(&plan[stage].after)))
                    .entered();
            let (job, _span) = (job.for_pipeline(stage), execution.enter_span(stage));
            let pipeline = Pipeline { job: job.clone(), execution: execution.clone(), inputs };
            let outcome =
                meter::charge_to(Some(plan[stage].account), || without_panic(|| breakers::run(pipeline, stage, sinks)));
            outcome.inspect_err(|_| job.abandon_later_pipelines())
        });
        let metered = meter::enter(meters.as_ref());
        job.work_through(&scheduler, !sinks.iter().any(|sink| sink.may_block()));
        drop(metered);
        let reported = reporter.map_or(Ok(()), |reporter| reporter.report_end());
        scheduler.into_result().and(reported)?;

        Ok(meters.map(|meters| execution.operators(|id| meters.read(id))).unwrap_or_default())
    }

    pub(super) fn reporter(&self, plan: &PhysicalPlan) -> Option<Arc<Reporter>> {
        let descriptions = || (0..plan.nodes.len()).map(|id| plan.describe(id)).collect();
        self.on_progress.clone().map(|callback| Reporter::new(callback, descriptions()))
    }
}

impl Tuning {
    /// A plan that `is_shown` has all its estimates.
    pub(super) fn compile(
        &self,
        job: &Job,
        (outputs, sinks): (&[Plan], Vec<SinkSpec>),
        cached: CachedRows,
        is_shown: bool,
    ) -> Result<(Query, PhysicalPlan)> {
        if outputs.iter().any(|plan| plan.varies != LoopDependency::Never) {
            return Err(Error::plan("a set that belongs to the rounds of a loop is used outside that loop")
                .with_help("use the set that `iterate` returns; an action or a sink cannot run inside a loop"));
        }
        let (_span, catalog) = (tracing::debug_span!("plan").entered(), Catalog::new(job));
        let (mut query, mut statistics) = (Query::new(outputs, cached, &[]), Statistics::new(&catalog));
        if self.optimize {
            optimize(&mut query, &mut statistics)?;
        }
        let plan = lower(&query, sinks, (&catalog, &mut statistics), self.default_hint, is_shown)?;
        Ok((query, plan))
    }
}

impl Execution {
    pub fn new(plan: Arc<PhysicalPlan>, caches: Caches, accumulators: Tallies, detail: Detail) -> Self {
        let findings = (detail >= Detail::Metrics).then(|| Mutex::new(plan.nodes.iter().map(|_| None).collect()));
        Self { plan, caches, accumulators: accumulators.into(), loops: Mutex::default(), findings }
    }

    pub fn has_run(&self, id: NodeId) -> bool {
        self.findings.as_ref().is_some_and(|findings| findings.lock()[id].is_some())
    }

    pub fn note_end_of_loop(&self, id: NodeId, rounds: usize, converged: bool) {
        let name = self.plan[id].logical.notes.name.as_deref().map(String::from);
        self.loops.lock().push(IterationResult { name, rounds, converged });
    }

    /// Takes the findings. There are none unless metrics were asked for.
    pub fn operators(&self, read: impl Fn(NodeId) -> Reading) -> Vec<OperatorMetrics> {
        let findings = self.findings.as_ref().map(|findings| std::mem::take(&mut *findings.lock()));
        findings.map(|findings| metrics::of_job(&self.plan, read, findings)).unwrap_or_default()
    }

    pub fn report(&self, job: &Job, started: Instant, operators: Vec<OperatorMetrics>) -> Report {
        Report {
            elapsed: started.elapsed(),
            accumulators: self.accumulators.clone(),
            loops: std::mem::take(&mut self.loops.lock()),
            operators,
            skipped_rows: job.skipped_rows(),
            exchanged_bytes: 0,
        }
    }

    /// Notes that a node has run.
    pub fn note(&self, id: NodeId, change: impl FnOnce(&mut Findings)) {
        if let Some(findings) = &self.findings {
            change(findings.lock()[id].get_or_insert_default());
        }
    }

    pub fn enter_span(&self, id: NodeId) -> tracing::span::EnteredSpan {
        let location = self.plan[id].logical.origin().map(tracing::field::display);
        tracing::debug_span!("operator", description = %self.plan.describe(id), location).entered()
    }
}
