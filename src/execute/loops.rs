//! What a loop does between its rounds. The stages of its body are scheduled like any others.

use std::sync::Arc;
use std::time::Instant;

use hashbrown::HashMap;
use parking_lot::Mutex;

use super::output::{Outcome, StageOutput};
use super::pipeline::Pipeline;
use crate::error::{Error, Result};
use crate::operators::closure::Tallies;
use crate::operators::iterate::SolutionSet;
use crate::operators::join::BucketTables;
use crate::physical::{NodeId, PhysicalPlan};
use crate::plan::LoopOp;
use crate::runtime::exchange::MaterializedRows;
use crate::runtime::{Job, Stream};

/// What the stages of one round read.
pub(super) struct Round {
    pub superstep: usize,
    /// The last round's result, or the workset.
    pub state: Arc<MaterializedRows>,
    lasting: Arc<Lasting>,
    started: Instant,
}

/// What all rounds share.
#[derive(Default)]
struct Lasting {
    solution: Option<Arc<SolutionSet>>,
    aggregators: Tallies,
    /// Those of each join whose build side does not change. A task of a cluster has none.
    tables: Option<Mutex<HashMap<NodeId, Arc<BucketTables>>>>,
}

/// How a loop ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct IterationResult {
    /// What [`DataSet::name`](crate::DataSet::name) called the loop.
    pub name: Option<String>,
    /// How many rounds ran.
    pub rounds: usize,
    /// Whether an empty workset, an empty termination set or a convergence criterion ended it.
    pub converged: bool,
}

impl Round {
    /// The round as one task of a cluster sees it.
    pub fn of_task(
        superstep: usize,
        state: Arc<MaterializedRows>,
        solution: Option<Arc<SolutionSet>>,
        aggregators: Tallies,
    ) -> Self {
        Self {
            superstep,
            state,
            lasting: Lasting { solution, aggregators, tables: None }.into(),
            started: Instant::now(),
        }
    }

    pub fn solution(&self) -> Result<&Arc<SolutionSet>> {
        self.lasting.solution.as_ref().ok_or_else(|| Error::internal("a look-up outside a delta loop"))
    }

    pub fn aggregators(&self) -> &Tallies {
        &self.lasting.aggregators
    }

    pub fn tables_of(&self, join: NodeId, buckets: usize) -> Option<Arc<BucketTables>> {
        Some(
            self.lasting
                .tables
                .as_ref()?
                .lock()
                .entry(join)
                .or_insert_with(|| BucketTables::new(buckets).into())
                .clone(),
        )
    }
}

/// Starts the loop, or ends a round. `solution_keys` are the key columns of the first solution set and of the changes to it.
pub(super) fn step(
    pipeline: &Pipeline,
    id: NodeId,
    op: &LoopOp,
    solution_keys: Option<&[Vec<usize>; 2]>,
) -> Result<Outcome> {
    let job = &pipeline.job;
    let (round, converged) = match pipeline.inputs.get(&id) {
        Some(StageOutput::Round(last)) => after(pipeline, id, last, solution_keys.map(|[_, keys]| &keys[..]))?,
        _ => (first_round(pipeline, id, solution_keys.map(|[keys, _]| &keys[..]))?, false),
    };
    if round.superstep <= op.max_rounds && !converged {
        return Ok(Outcome::NextRound(StageOutput::Round(round.into())));
    }
    pipeline.execution.note_end_of_loop(id, round.superstep - 1, converged);
    let result = round
        .lasting
        .solution
        .clone()
        .map_or_else(|| round.state.stream(job), |solution| job.stream(solution.rows(job)));
    Ok(Outcome::Done(as_result(&pipeline.execution.plan, id, result)))
}

/// The last state or the solution set, in the loop's partitions.
pub(super) fn as_result(plan: &PhysicalPlan, id: NodeId, rows: Stream) -> StageOutput {
    let partitions = plan[id].logical.partitions;
    StageOutput::Stream(Arc::new(if rows.partitions().len() == partitions {
        rows
    } else {
        rows.in_partitions(partitions)
    }))
}

/// That of the delta loop `id`, before it gets its `first_rows`, whose key columns are `keys`.
pub(super) fn empty_solution(
    job: &Job,
    plan: &PhysicalPlan,
    id: NodeId,
    keys: &[usize],
    first_rows: usize,
) -> SolutionSet {
    let key_fields = keys.iter().map(|&key| plan[plan[id].inputs[2]].fields[key].clone());
    SolutionSet::new(job, first_rows, &plan[id].logical.fields, key_fields.collect())
}

fn first_round(pipeline: &Pipeline, id: NodeId, solution_keys: Option<&[usize]>) -> Result<Round> {
    let (node, mut lasting) = (pipeline.node(id), Lasting { tables: Some(Mutex::default()), ..Lasting::default() });
    if let Some(keys) = solution_keys {
        let (job, first) = (&pipeline.job, pipeline.hashed(node.inputs[2])?);
        let solution = empty_solution(job, &pipeline.execution.plan, id, keys, first.rows());
        solution.update(job, first, keys)?;
        lasting.solution = Some(solution.into());
    }
    let state = pipeline.rows(node.inputs[0])?;
    let state = state.compacted(state.partition_sizes().len(), 1).reread().into();
    Ok(Round { superstep: 1, state, lasting: lasting.into(), started: Instant::now() })
}

/// The next round, and whether the loop has converged.
fn after(pipeline: &Pipeline, id: NodeId, last: &Round, changed_keys: Option<&[usize]>) -> Result<(Round, bool)> {
    let (job, node) = (&pipeline.job, pipeline.node(id));
    let state =
        pipeline.rows(node.inputs[1])?.compacted(node.logical.inputs[0].partitions, job.sizes().batch_rows).reread();
    let is_done = match (changed_keys, node.inputs.get(2)) {
        (Some(keys), _) => {
            last.solution()?.update(job, pipeline.hashed(node.inputs[3])?, keys).map(|()| state.rows() == 0)?
        }
        (None, Some(&termination)) => pipeline.rows(termination)?.rows() == 0,
        (None, None) => false,
    };
    pipeline
        .execution
        .note(id, |findings| findings.rounds.get_or_insert_default().add(last.started.elapsed(), state.rows()));
    let converged = last.aggregators().settle(last.superstep)? || is_done;
    Ok((
        Round {
            superstep: last.superstep + 1,
            state: state.into(),
            lasting: last.lasting.clone(),
            started: Instant::now(),
        },
        converged,
    ))
}
