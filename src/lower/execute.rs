//! Walks a physical plan from its leaves up, adding operators to a stream until a step needs all its input.
//!
//! Such a step ends a stage: it runs the stream, exchanges the rows, and starts a new stream. Every rank walks in the
//! same order, and so meets the others at every exchange.

use std::sync::Arc;

use super::Program;
use super::physical::{JoinStrategy, Physical, Step};
use crate::error::Result;
use crate::operators::join::{self, Join, Side};
use crate::operators::{Chained, Dealt, Filter, Pick, Project, Stored, first_rows, group, sort};
use crate::runtime::exchange::{Parcel, collect};
use crate::runtime::{Job, Source, Stream};

/// A program whose shared sets have been computed.
pub(crate) struct Execution<'a> {
    job: &'a Job,
    program: &'a Program,
    shared: Vec<Held>,
}

/// A stream's rows, which can be streamed again in the same morsels and partitions.
struct Held {
    rows: Arc<Stored>,
    partition_sizes: Vec<usize>,
}

impl Held {
    fn new(stream: &Stream, parcels: Vec<Parcel>) -> Self {
        let partition_sizes = stream.partitions().iter().map(ExactSizeIterator::len).collect();
        Self { rows: Arc::new(Stored::from_parcels(parcels, stream.morsels())), partition_sizes }
    }

    fn stream(&self, job: &Job) -> Stream {
        job.stream(self.rows.clone()).with_partition_sizes(self.partition_sizes.iter().copied())
    }
}

impl<'a> Execution<'a> {
    pub fn start(job: &'a Job, program: &'a Program) -> Result<Self> {
        let mut execution = Self { job, program, shared: Vec::new() };
        for set in &program.shared {
            let stream = execution.stream(set)?;
            execution.shared.push(Held::new(&stream, collect(job, &stream, "a set that is used twice")?));
        }
        Ok(execution)
    }

    /// Runs all but the last stage of one of the program's outputs.
    pub fn output(&self, index: usize) -> Result<Stream> {
        self.stream(&self.program.outputs[index])
    }

    fn stream(&self, node: &Physical) -> Result<Stream> {
        let inputs = node.inputs.iter().map(|input| crate::stack::grow(|| self.stream(input)));
        let mut stream = self.step(node, inputs.collect::<Result<_>>()?)?;
        if node.step.passes_computed_keys_on() && !node.inputs[0].computed.is_empty() {
            stream = stream.then(Arc::new(Pick((0..node.logical.width()).collect())));
        }
        if !node.computed.is_empty() {
            stream = stream.then(Project::operator(node.logical.columns().chain(node.computed.clone()).collect()));
        }
        Ok(stream)
    }

    fn step(&self, node: &Physical, mut inputs: Vec<Stream>) -> Result<Stream> {
        let job = self.job;
        let partitions = node.logical.partitions;
        let input_fields = || &node.inputs[0].fields;
        let source: Arc<dyn Source> = match &node.step {
            Step::Reuse { set, columns } => {
                return Ok(self.shared[*set].stream(job).then(Arc::new(Pick(columns.clone()))));
            }
            Step::Project(exprs) => return Ok(inputs.remove(0).then(Project::operator(exprs.clone()))),
            Step::Filter(conjuncts) => return Ok(inputs.remove(0).then(Arc::new(Filter(conjuncts.clone())))),
            Step::Streaming(operator) => return Ok(inputs.remove(0).then(operator.clone())),
            Step::Sort { order, per_partition: true } => {
                return sort::sort_partitions(job, &inputs[0], input_fields(), order);
            }
            Step::Sort { order, per_partition: false } => {
                Arc::new(sort::sort_partitions(job, &inputs.remove(0).in_partitions(1), input_fields(), order)?)
            }
            Step::Scan { table, leaves } => {
                Arc::new(Dealt { source: table.clone().scan(leaves, job)?, job: job.clone() })
            }
            Step::Union => Arc::new(Chained::new(inputs.into_iter().map(|input| Arc::new(input) as _).collect())),
            Step::First(limit) => first_rows(job, &inputs[0], *limit)?,
            Step::TopK { order, limit } => sort::top_k(job, &inputs[0], input_fields(), order, *limit)?,
            Step::Aggregate(aggregation) => {
                let input = inputs.remove(0).then(Project::operator(aggregation.inputs().to_vec()));
                group::aggregate(job, &input, aggregation)?
            }
            Step::FirstPerGroup { keys, order, limit } => {
                group::first_per_group(job, &inputs[0], input_fields(), keys, order, *limit)?
            }
            Step::Join { join, strategy } => {
                let build = inputs.remove(usize::from(join.build_side == Side::Right));
                self.join(join, *strategy, build, inputs.remove(0))?
            }
        };
        Ok(job.stream(source).in_partitions(partitions))
    }

    fn join(&self, join: &Join, strategy: JoinStrategy, build: Stream, probe: Stream) -> Result<Arc<dyn Source>> {
        let job = self.job;
        let hold = |stream: &Stream| collect(job, stream, "a join");
        match strategy {
            JoinStrategy::Broadcast => Ok(Arc::new(probe.then(join::broadcast(job, join, hold(&build)?)?))),
            JoinStrategy::Repartition => join::repartition(job, join, &build, &probe),
            JoinStrategy::SortMerge => join::sort_merge(job, join, hold(&build)?, hold(&probe)?),
            JoinStrategy::RepartitionOrMerge => {
                let build_rows = hold(&build)?;
                if !join::are_sorted(job, join, &join.build, &build_rows)? {
                    return join::repartition(job, join, &Held::new(&build, build_rows).stream(job), &probe);
                }
                let probe_rows = hold(&probe)?;
                if join::are_sorted(job, join, &join.probe, &probe_rows)? {
                    return join::sort_merge(job, join, build_rows, probe_rows);
                }
                let (build, probe) = (Held::new(&build, build_rows), Held::new(&probe, probe_rows));
                join::repartition(job, join, &build.stream(job), &probe.stream(job))
            }
        }
    }
}

impl Step {
    fn passes_computed_keys_on(&self) -> bool {
        matches!(self, Self::Sort { .. } | Self::TopK { .. } | Self::FirstPerGroup { .. })
    }
}
