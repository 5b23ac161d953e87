//! One attempt at a job: it hands stages to the cluster, and adds up what their tasks report.

use std::sync::Arc;
use std::time::Instant;

use hashbrown::HashMap;

use super::action::Action;
use super::dataset::{Dataset, DatasetId, RemoteRows, Totals};
use super::driver::Driver;
use super::protocol::{Fault, Operation, RemoteOutput, Task, TaskReport, TaskResult, TaskSource};
use super::shuffle::ShuffleWriter;
use super::{Capacity, Stage};
use crate::error::{Error, Result};
use crate::execute::engine::Execution;
use crate::execute::output::StageOutput;
use crate::execute::schedule::{Inputs, Schedule};
use crate::execute::sinks::ResultSink;
use crate::execute::{Engine, Report};
use crate::io::TaskFile;
use crate::operators::closure::{Phase, Tallies};
use crate::physical::{Exchange, NodeId, Op};
use crate::plan::{self, LoopDependency, LoopId};
use crate::runtime::exchange::materialize;
use crate::runtime::meter::Reading;
use crate::runtime::{Caches, Job, Reporter, wire};

/// A task of this many full morsels takes some tenths of a second, which is worth its launch and quickly redone.
const MORSELS_PER_TASK: usize = 64;
/// An exchange has a piece for each pair of a task and a partition, so a large stage rather gets larger tasks.
const MOST_TASKS_PER_SLOT: usize = 4;
const MOST_TASKS_OF_A_SMALL_CLUSTER: usize = 256;

pub struct Attempt<'a> {
    pub driver: &'a Driver,
    pub job: Job,
    pub action: &'a Arc<Action>,
    pub execution: Execution,
    pub capacity: Capacity,
    pub worker_memory: usize,
    /// Of each loop that is running: its aggregators, and when its round began.
    pub loops: HashMap<LoopId, (Tallies, Instant)>,
    /// For each sink.
    pub deliveries: Vec<Delivery>,
    log: Vec<DatasetId>,
    snapshot: Arc<Dataset>,
    reporter: Option<Arc<Reporter>>,
    readings: Vec<Reading>,
    exchanged_bytes: usize,
}

/// What the stages leave for a sink.
pub enum Delivery {
    Nothing,
    Rows(RemoteRows),
    Files(Vec<TaskFile>),
}

/// The rows that a stage's tasks share out.
pub struct StageInput {
    source: TaskSource,
    /// The operators on the way, from the breaker down.
    nodes: Vec<NodeId>,
    pub tasks: usize,
    pub most_logical_partitions: usize,
}

pub struct StageResult {
    pub dataset: Arc<Dataset>,
    /// In the order of the tasks. There is at least one.
    pub tasks: Vec<TaskResult>,
}

impl<'a> Attempt<'a> {
    pub fn new(
        driver: &'a Driver,
        (engine, job): (&Engine, &Job),
        action: &'a Arc<Action>,
        log: Vec<DatasetId>,
        worker_memory: usize,
    ) -> Result<Self> {
        let (plan, snapshot) = action.compile_on_driver(job, &|id| driver.cached(id).map(|rows| rows.rows()))?;
        Ok(Self {
            driver,
            job: job.clone(),
            action,
            capacity: driver.cluster.capacity()?,
            worker_memory,
            loops: HashMap::new(),
            deliveries: plan.sinks.iter().map(|_| Delivery::Nothing).collect(),
            log,
            snapshot: driver.upload(snapshot)?,
            reporter: engine.reporter(&plan),
            readings: vec![Reading::default(); plan.nodes.len()],
            exchanged_bytes: 0,
            execution: Execution::new(plan.into(), Caches::default(), action.tallies.blank(), action.detail),
        })
    }

    pub fn run(&mut self, sinks: &[&dyn ResultSink]) -> Result<Vec<Delivery>, Fault> {
        let plan = self.execution.plan.clone();
        let mut schedule = Schedule::new(&plan);
        while let Some((breaker, inputs)) = schedule.start() {
            let _span = self.execution.enter_span(breaker);
            self.job.check_stop()?;
            schedule.finish(breaker, self.run_breaker(breaker, &inputs, sinks)?);
        }
        Ok(std::mem::take(&mut self.deliveries))
    }

    pub fn report_end(&self) -> Result<()> {
        self.reporter.as_ref().map_or(Ok(()), |reporter| reporter.report_end())
    }

    pub fn into_report(self, started: Instant) -> Report {
        let operators = self.execution.operators(|id| self.readings[id]);
        Report { exchanged_bytes: self.exchanged_bytes, ..self.execution.report(&self.job, started, operators) }
    }

    /// The pipeline below a breaker. The driver does not open it, so its size is an estimate.
    pub fn pipeline(&self, breaker: NodeId, inputs: &Inputs) -> Result<StageInput> {
        let (plan, mut nodes, mut rows) = (&self.execution.plan, vec![breaker], 0_usize);
        let mut outputs =
            HashMap::<NodeId, RemoteOutput>::from_iter(inputs.iter().filter_map(|(&id, output)| match output {
                StageOutput::Remote(output) => Some((id, RemoteOutput::clone(output))),
                StageOutput::Strategy(strategy) => Some((id, RemoteOutput::Strategy(*strategy))),
                _ => None,
            }));
        let (mut unvisited, mut most_logical_partitions) = (plan[breaker].inputs.clone(), 1);
        while let Some(id) = unvisited.pop() {
            most_logical_partitions = most_logical_partitions.max(plan[id].logical.partitions);
            let source_rows = match (&plan[id].op, outputs.get(&id)) {
                (_, Some(RemoteOutput::Table(_) | RemoteOutput::Filter(_) | RemoteOutput::BroadcastSet(_))) => continue,
                (_, Some(output)) => output.parts().iter().map(|part| part.rows()).sum(),
                (Op::Adaptive(adaptive), _)
                    if let Some(&RemoteOutput::Strategy(chosen)) = outputs.get(&adaptive.chooser) =>
                {
                    unvisited.push(plan[id].inputs[adaptive.position(chosen)]);
                    continue;
                }
                (op, None) => {
                    nodes.push(id);
                    unvisited.extend(&plan[id].inputs);
                    match op {
                        Op::Scan { table, .. } => {
                            outputs.extend(self.upload_if_in_memory(id)?.map(|rows| (id, RemoteOutput::Rows(rows))));
                            table.estimated_rows() as usize
                        }
                        Op::LoopState => outputs.values().filter_map(RemoteOutput::state).map(RemoteRows::rows).sum(),
                        _ => 0,
                    }
                }
            };
            rows = rows.saturating_add(source_rows);
        }
        for output in outputs.values_mut().filter(|_| !nodes.iter().any(|&id| matches!(plan[id].op, Op::LookUp))) {
            if let RemoteOutput::Round(round) = output {
                round.solution.clear();
            }
        }
        // A closure or a cross may take long for a single row.
        let is_slow = |&id: &NodeId| match &plan[id].op {
            Op::Join(join, _) => join.build.keys.is_empty(),
            Op::Project(exprs) | Op::Filter(exprs) => exprs.iter().any(|expr| expr.calls_closure()),
            op => matches!(op, Op::Closure { .. }),
        };
        let tasks = self.tasks_for(rows, nodes.iter().any(is_slow));
        Ok(StageInput {
            source: TaskSource::Pipeline(outputs.into_iter().collect()),
            nodes,
            tasks,
            most_logical_partitions,
        })
    }

    pub fn kept_rows(&self, breaker: NodeId, rows: RemoteRows) -> StageInput {
        let (tasks, most_logical_partitions) = (self.tasks_for(rows.rows(), false), rows.partition_sizes.len());
        StageInput { source: TaskSource::Rows(rows), nodes: vec![breaker], tasks, most_logical_partitions }
    }

    fn tasks_for(&self, rows: usize, is_slow: bool) -> usize {
        let (sizes, slots) = (self.job.sizes(), self.capacity.slots);
        let wanted = rows.div_ceil(MORSELS_PER_TASK * sizes.morsel_rows).max(1).next_multiple_of(slots);
        let worthwhile = if is_slow { rows } else { rows.div_ceil(sizes.batch_rows) };
        wanted.min(MOST_TASKS_OF_A_SMALL_CLUSTER.max(MOST_TASKS_PER_SLOT * slots)).min(worthwhile).max(1)
    }

    /// A worker's own copy of a collection may have another order, or other rows.
    fn upload_if_in_memory(&self, id: NodeId) -> Result<Option<RemoteRows>> {
        let (node, job) = (&self.execution.plan[id], &self.job);
        let (Op::Scan { table, leaves, .. }, plan::Op::Scan { table: given, .. }) = (&node.op, &node.logical.op) else {
            return Ok(None);
        };
        if !given.is_in_memory() {
            return Ok(None);
        }
        let rows =
            materialize(job, &job.stream(table.clone().scan(leaves, job)?).in_partitions(node.logical.partitions))?;
        let mut dataset = self.driver.new_dataset()?;
        let upload = |partition, message| self.driver.cluster.upload(dataset.id, partition, message);
        let mut writer = ShuffleWriter::new(0, &upload);
        writer.write_buckets(job, 0, &rows)?;
        let totals = (0..rows.len()).map(|bucket| writer.totals.get(&bucket).copied().unwrap_or_default()).collect();
        dataset.partitions = totals;
        self.execution.note(id, |_| ());
        let partition_sizes = rows.partition_sizes().to_vec();
        Ok(Some(RemoteRows { partition_sizes, ..RemoteRows::of(&dataset.into(), 0..rows.len()) }))
    }

    /// Runs a stage whose output has so many `partitions`.
    pub fn launch(&mut self, input: StageInput, operation: Operation, partitions: usize) -> Result<StageResult, Fault> {
        let (StageInput { source, nodes, tasks, .. }, mut dataset) = (input, self.driver.new_dataset()?);
        let (breaker, snapshot, plan) = (nodes[0], self.snapshot.id, self.execution.plan.clone());
        // It holds on to its inputs until the stage has ended.
        let task = Task { log: self.log.clone(), snapshot, breaker, tasks, source, operation };
        let named = nodes.iter().filter(|&&id| id == breaker || !plan[id].is_added).map(|&id| plan.describe(id));
        let stage = Stage {
            output: dataset.id,
            name: Vec::from_iter(named).join(" < "),
            tasks,
            partitions: partitions.max(1),
            inputs: task.datasets(),
            task: wire::encode(&task)?,
            action: self.action.clone(),
        };
        dataset.partitions = vec![Totals::default(); partitions];
        let mut results = Vec::new();
        for TaskReport { partitions, outcome } in self.follow(stage, breaker)? {
            for (partition, totals) in partitions {
                dataset.partitions[partition].add(totals);
                self.exchanged_bytes += totals.bytes;
            }
            results.extend(outcome.ok().map(|result| self.count(breaker, result)).transpose()?);
        }
        if results.iter().any(|result| result.partition_sizes != results[0].partition_sizes) {
            return Err(super::differs("two workers cut the input into different splits").into());
        }
        Ok(StageResult { dataset: dataset.into(), tasks: results })
    }

    /// The last report of each task. The fault that counts is that of the first, as on one machine.
    fn follow(&self, stage: Stage, breaker: NodeId) -> Result<Vec<TaskReport>, Fault> {
        let node = &self.execution.plan[breaker];
        let wanted_rows = match node.op {
            Op::Exchange(Exchange::Gather { limit, order: None }) if !node.logical.is_observed => limit.max(1),
            _ => usize::MAX,
        };
        let progress = self.reporter.as_ref().map(|reporter| reporter.begin_stage(node.account, stage.tasks));
        let (mut reports, mut outcome) = (Vec::from_iter((0..stage.tasks).map(|_| None::<TaskReport>)), Ok(()));
        let mut take = |arrived: Vec<(usize, Vec<u8>)>| -> Result<(), Fault> {
            for (task, report) in arrived {
                if reports[task].replace(wire::decode(&report)?).is_none() {
                    progress.iter().try_for_each(|progress| progress.end_morsel())?;
                }
            }
            let mut rows = 0;
            for report in reports.iter().map_while(Option::as_ref) {
                match &report.outcome {
                    Err(fault) if rows < wanted_rows => return Err(fault.clone()),
                    _ if wanted_rows == usize::MAX => {}
                    _ => rows += report.partitions.iter().map(|(_, totals)| totals.rows).sum::<usize>(),
                }
            }
            Ok(self.job.check_stop()?)
        };
        self.driver.cluster.run(stage, &mut |arrived| {
            outcome = outcome.clone().and_then(|()| take(arrived));
            outcome.is_ok()
        })?;
        outcome?;
        Ok(reports.into_iter().collect::<Option<_>>().ok_or_else(|| Error::internal("a task has not reported"))?)
    }

    /// Adds what must count once, however often the task was run.
    fn count(&mut self, breaker: NodeId, mut result: TaskResult) -> Result<TaskResult> {
        for (id, reading, has_run) in std::mem::take(&mut result.readings) {
            self.readings[id].add(reading);
            if has_run {
                self.execution.note(id, |_| ());
            }
        }
        self.execution.accumulators.receive(Phase::Running, std::mem::take(&mut result.accumulators))?;
        if let LoopDependency::With(the_loop) = self.execution.plan[breaker].varies {
            self.loops[&the_loop].0.receive(Phase::Running, std::mem::take(&mut result.aggregators))?;
        }
        for (table, file, morsel, rows) in std::mem::take(&mut result.skipped_rows) {
            self.job.note_skipped_rows((table, file.into(), morsel), rows);
        }
        Ok(result)
    }
}
