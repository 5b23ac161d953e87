//! Walks a physical plan from its leaves up, adding operators to a stream until a step needs all its input.
//!
//! Such a step ends a stage: it runs the stream, exchanges the rows, and starts a new stream. Every rank walks in the
//! same order, and so meets the others at every exchange.

mod closures;
mod joins;
mod loops;
mod sieves;

use std::sync::Arc;

use hashbrown::HashMap;
pub use loops::IterationResult;

use super::metrics::Findings;
use super::physical::{Physical, Placement, Step};
use super::{Destination, OperatorMetrics, Program};
use crate::data::Reservation;
use crate::error::{Error, ErrorKind, Result};
use crate::expr::Expr;
use crate::operators::closure::Ledger;
use crate::operators::join::Sieve;
use crate::operators::{
    Chained, Dealt, Explode, Filter, Held, Pick, Project, Repeat, first_rows, group, label, partition, sort,
};
use crate::plan::Varies;
use crate::runtime::exchange::exchange_by;
use crate::runtime::meter::{self, Meters, OperatorId};
use crate::runtime::{Job, OnProgress, Reporter, Source, Stream};

/// One run of a program.
pub(crate) struct Execution<'a> {
    job: &'a Job,
    program: &'a Program,
    /// Each is computed when it is first needed, and freed after its last use.
    shared: Vec<Option<Held>>,
    uses_left: Vec<usize>,
    /// The loop whose body is being run.
    round: Option<loops::Round>,
    /// For nodes that have not run yet, each with the column that it tests.
    sieves: HashMap<OperatorId, Vec<(usize, Arc<Sieve>)>>,
    /// What those sieves ask of a node's rows, for a scan to skip by.
    sieve_conditions: HashMap<OperatorId, Vec<Expr>>,
    findings: HashMap<OperatorId, Findings>,
    report: Report,
}

/// What a job has found out beside its rows.
#[derive(Default)]
pub(crate) struct Report {
    pub accumulators: Ledger,
    /// In the order in which they ended.
    pub loops: Vec<IterationResult>,
    /// Empty unless they were asked for.
    pub operators: Vec<OperatorMetrics>,
}

/// Who is looking at a job. With nobody, it is not metered.
pub(crate) struct Audience<'a> {
    pub destinations: &'a [Destination],
    pub wants_metrics: bool,
    pub on_progress: Option<OnProgress>,
}

impl Program {
    /// `consume` asks for the stream of each output, and runs it.
    pub fn run<T>(
        &self,
        job: &Job,
        Audience { destinations, wants_metrics, on_progress }: Audience,
        consume: impl FnOnce(&mut Execution) -> Result<T>,
    ) -> Result<(T, Report)> {
        self.check_is_everywhere(job)?;
        let reporter = on_progress.map(|callback| Reporter::new(callback, self.descriptions(destinations)));
        let meters = (wants_metrics || reporter.is_some())
            .then(|| Meters::new(self.size + destinations.len(), job.threads(), reporter.clone()));

        let (mut execution, metered) = (Execution::new(job, self), meter::enter(meters.as_ref()));
        let outcome = consume(&mut execution);
        drop(metered);
        let reported = reporter.map_or(Ok(()), |reporter| reporter.report_end());
        let (value, mut report) = (outcome?, execution.report);
        reported?;

        report.accumulators.settle(job, 0)?;
        if let Some(meters) = meters.filter(|_| wants_metrics) {
            report.operators = self.metrics(destinations, &meters, execution.findings);
        }
        Ok((value, report))
    }
}

impl<'a> Execution<'a> {
    fn new(job: &'a Job, program: &'a Program) -> Self {
        Self {
            job,
            program,
            shared: vec![None; program.shared.len()],
            uses_left: program.uses_of_shared.clone(),
            round: None,
            sieves: HashMap::new(),
            sieve_conditions: HashMap::new(),
            findings: HashMap::new(),
            report: Report::default(),
        }
    }

    /// Runs all but the last stage of one of the program's outputs. Its destination is charged for what follows.
    pub fn output(&mut self, index: usize) -> Result<Stream> {
        meter::switch_to(Some(self.program.size + index));
        self.stream(&self.program.outputs[index])
    }

    fn stream(&mut self, node: &Physical) -> Result<Stream> {
        let location = node.logical.origin().map(tracing::field::display);
        let _span = tracing::debug_span!("operator", description = %node.logical, location).entered();
        crate::stack::grow(|| meter::charge_to(Some(node.id), || self.step_with_keys(node).map(Stream::counted)))
    }

    /// With the computed keys that its consumer needs, and without those that it needed itself.
    fn step_with_keys(&mut self, node: &Physical) -> Result<Stream> {
        let stream = self.step(node)?;
        let mut stream = self.sifted(node, stream);
        if node.step.passes_computed_keys_on() && !node.inputs[0].computed.is_empty() {
            stream = stream.then(Arc::new(Pick((0..node.logical.width()).collect())));
        }
        if !node.computed.is_empty() {
            stream = stream.then(Project::operator(node.logical.columns().chain(node.computed.clone()).collect()));
        }
        Ok(stream)
    }

    fn findings(&mut self, node: &Physical) -> &mut Findings {
        self.findings.entry(node.id).or_default()
    }

    fn input(&mut self, node: &Physical, index: usize) -> Result<Stream> {
        match node.logical.varies {
            Varies::Never => self.stream(&node.inputs[index]),
            _ => self.stream_in_round(&node.inputs[index]),
        }
    }

    fn step(&mut self, node: &Physical) -> Result<Stream> {
        let job = self.job;
        let partitions = node.logical.partitions;
        let input_fields = || &node.inputs[0].fields;
        // A built-in operator takes its memory from the budget as it goes, so it only has to be there.
        drop(self.reserve_memory(node)?);
        let source: Arc<dyn Source> = match &node.step {
            Step::Reuse { set, columns } => return Ok(self.shared_set(*set)?.then(Arc::new(Pick(columns.clone())))),
            Step::Project(exprs) => return Ok(self.input(node, 0)?.then(Project::operator(exprs.clone()))),
            Step::Filter(conjuncts) => return Ok(self.input(node, 0)?.then(Arc::new(Filter(conjuncts.clone())))),
            Step::Repeat(mean) => return Ok(self.input(node, 0)?.then(Repeat::operator(*mean))),
            Step::Explode => return Ok(self.input(node, 0)?.then(Arc::new(Explode))),
            Step::Label(kind) => return label::label(job, self.input(node, 0)?, *kind),
            Step::Partition(placement) => return place(job, self.input(node, 0)?, placement, partitions),
            Step::Closure { op, grouped } => return self.closure(node, op, grouped),
            Step::Iterate { op, solution_keys } => return self.iterate(node, op, solution_keys.as_ref()),
            Step::Cache(cache) => return cache.stream(job, || self.input(node, 0)),
            Step::LoopState => return Ok(self.round()?.state.stream(job)),
            Step::Sort { order, per_partition: true } => {
                return sort::sort_partitions(job, &self.input(node, 0)?, input_fields(), order);
            }
            Step::Sort { order, per_partition: false } => {
                Arc::new(sort::sort_partitions(job, &self.input(node, 0)?.in_partitions(1), input_fields(), order)?)
            }
            Step::Scan { table, leaves, filters } => {
                let filters = [filters.clone(), self.sieve_conditions.remove(&node.id).unwrap_or_default()].concat();
                Arc::new(Dealt { source: table.clone().scan_where(leaves, &filters, job)?, job: job.clone() })
            }

            Step::Union => {
                let inputs = (0..node.inputs.len()).map(|index| Ok(Arc::new(self.input(node, index)?) as _));
                Arc::new(Chained::new(inputs.collect::<Result<_>>()?))
            }
            Step::First(limit) => first_rows(job, &self.input(node, 0)?, *limit, node.logical.is_observed)?,
            Step::TopK { order, limit } => sort::top_k(job, self.input(node, 0)?, input_fields(), order, *limit)?,
            Step::Aggregate { inputs, keys, combiner } => {
                let input = self.input(node, 0)?.then(Project::operator(inputs.clone()));
                let on_range = || self.findings(node).strategy = Some("per worker, then range exchange");
                group::aggregate(job, &input, keys, combiner, on_range)?
            }
            Step::FirstPerGroup { input, limit } => group::first_per_group(job, self.input(node, 0)?, input, *limit)?,
            Step::Window { input, calls } => group::window(job, self.input(node, 0)?, input, calls)?,
            Step::CountPerPartition => partition::count_per_partition(job, &self.input(node, 0)?)?,
            Step::Join(planned) => self.join(node, planned)?,
            Step::LookUp => self.look_up(node)?,
        };
        Ok(job.stream(source).in_partitions(partitions))
    }

    fn shared_set(&mut self, set: usize) -> Result<Stream> {
        let (kept, plan) = (self.shared[set].take(), &self.program.shared[set]);
        let held = match kept {
            Some(held) => held,
            None => Held::collect(self.job, &self.stream(plan)?)?,
        };
        self.uses_left[set] = self.uses_left[set].saturating_sub(1);
        let is_needed_again = self.uses_left[set] > 0 || plan.logical.varies != Varies::Never;
        let stream = held.stream(self.job);
        self.shared[set] = is_needed_again.then_some(held);
        Ok(stream)
    }

    /// The operator's least memory, and as much of its preferred memory as leaves half the free budget to others.
    fn reserve_memory(&self, node: &Physical) -> Result<Reservation> {
        let notes = &node.logical.notes;
        let least = notes.min_memory.unwrap_or(0);
        if least > 0 {
            self.job.make_room(least)?;
        }
        self.job.memory().reserve(least, notes.preferred_memory.unwrap_or(0)).ok_or_else(|| {
            let limit = self.job.memory().limit();
            let message = format!(
                "`{}` needs at least {least} bytes, which the memory limit of {limit} cannot spare",
                node.logical
            );
            Error::new(ErrorKind::Limit, message)
                .with_help("raise `memory_limit` or ARROWSET_MEMORY_LIMIT, or lower `set_min_resources`")
        })
    }
}

fn place(job: &Job, input: Stream, placement: &Placement, count: usize) -> Result<Stream> {
    match placement {
        Placement::Keyed { keys, partitioner } => {
            Ok(partition::from_buckets(job, exchange_by(job, &input, keys, &**partitioner, count)?))
        }
        Placement::Range(order) => partition::by_range(job, &input, order, count),
        Placement::RoundRobin => partition::round_robin(job, &input, count),
        Placement::Runs => partition::in_runs(job, input, count),
    }
}

impl Step {
    fn passes_computed_keys_on(&self) -> bool {
        matches!(self, Self::Sort { .. } | Self::TopK { .. } | Self::Partition(_))
    }
}
