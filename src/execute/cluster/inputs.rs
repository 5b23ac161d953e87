//! Turns what the driver knows of a stage's inputs into what a pipeline reads.

use std::sync::Arc;

use hashbrown::HashMap;
use parking_lot::Mutex;

use super::action::{Action, Compiled};
use super::dataset::{DatasetId, RemoteRows};
use super::protocol::RemoteOutput;
use super::shuffle::ShuffleReader;
use crate::error::{Error, Result};
use crate::execute::breakers;
use crate::execute::loops::{self, Round};
use crate::execute::output::StageOutput;
use crate::execute::schedule::Inputs;
use crate::operators::closure::Phase;
use crate::operators::group::PartialGroups;
use crate::operators::iterate::SolutionSet;
use crate::operators::join::RuntimeFilter;
use crate::physical::{NodeId, Op};
use crate::runtime::exchange::HashShuffle;
use crate::runtime::{Job, meter};

/// What the tasks of one worker share, to spare each other work.
#[derive(Default)]
pub struct WorkerCache {
    /// Tables, filters and broadcast sets, by their node and their rows.
    built: Mutex<HashMap<(NodeId, DatasetId), Arc<Built>>>,
    /// By their loop.
    solutions: Mutex<HashMap<NodeId, Arc<SolutionSet>>>,
}

/// Locked while a task builds it.
type Built = Mutex<Option<StageOutput>>;

pub struct InputReader<'a> {
    pub job: &'a Job,
    pub action: &'a Action,
    pub compiled: &'a Compiled,
    pub reader: &'a Arc<ShuffleReader>,
}

impl InputReader<'_> {
    pub fn open(&self, outputs: &[(NodeId, RemoteOutput)]) -> Result<Inputs> {
        let plan = &self.compiled.plan;
        let is_read = |id, dataset| {
            outputs
                .iter()
                .any(|(own, output)| *own == id && output.parts().iter().any(|rows| rows.dataset.id == dataset))
        };
        let is_kept_by_loop = |id: NodeId| plan[id].readers == usize::MAX;
        self.compiled.cache.built.lock().retain(|&(id, dataset), _| is_read(id, dataset) || is_kept_by_loop(id));
        let open = |(id, output): &(NodeId, RemoteOutput)| {
            Ok((*id, meter::charge_to(Some(plan[*id].account), || self.output(*id, output))?))
        };
        outputs.iter().map(open).collect()
    }

    fn output(&self, id: NodeId, output: &RemoteOutput) -> Result<StageOutput> {
        let (job, node, reader) = (self.job, &self.compiled.plan[id], self.reader);
        let blocks = |rows: &RemoteRows| reader.rows(rows).take_blocks();
        Ok(match (output, &node.op) {
            (RemoteOutput::Rows(rows), _) => StageOutput::Rows(reader.rows(rows).into()),
            (RemoteOutput::Hashed(rows), _) => StageOutput::Hashed(reader.hashed(rows).into()),
            (RemoteOutput::PartialGroups(sides), _) => StageOutput::PartialGroups(
                PartialGroups::ByHash(sides.each_ref().map(|rows| reader.hashed(rows))).into(),
            ),
            (RemoteOutput::MergeSides(sides), _) => {
                let [build, probe] = sides.each_ref().map(|rows| reader.hashed(rows));
                let sides = HashShuffle::co_partitioned(job, &[&build, &probe], build.rows() + probe.rows())?;
                StageOutput::Ranges([sides[0].clone(), sides[1].clone()])
            }
            (RemoteOutput::BroadcastSet(rows), _) => {
                self.once(id, rows, || breakers::broadcast_set(job, node, &Arc::new(reader.rows(rows)).stream(job)))?
            }
            (RemoteOutput::Table(rows), Op::BuildTable(join)) => {
                self.once(id, rows, || breakers::table(job, node, join, blocks(rows)))?
            }
            (RemoteOutput::Filter(Some(rows)), &Op::BuildFilter { column, .. }) => self.once(id, rows, || {
                let filter = RuntimeFilter::of_column(job, &blocks(rows), column, &node.fields[column].ty)?;
                Ok(StageOutput::Filter(Some(filter.into())))
            })?,
            (RemoteOutput::Filter(None), _) => StageOutput::Filter(None),
            (RemoteOutput::Strategy(strategy), _) => StageOutput::Strategy(*strategy),
            (RemoteOutput::Round(round), op) => {
                let aggregators = self.action.tallies.blank();
                aggregators.receive(Phase::Settled, round.aggregated.clone())?;
                let solution = match op {
                    Op::Iterate { solution_keys: Some(keys), .. } if !round.solution.is_empty() => {
                        Some(self.solution(id, keys, &round.solution)?)
                    }
                    _ => None,
                };
                StageOutput::Round(
                    Round::of_task(round.superstep, reader.rows(&round.state).into(), solution, aggregators).into(),
                )
            }
            (RemoteOutput::Solution(history), Op::Iterate { solution_keys: Some(keys), .. }) => {
                loops::as_result(&self.compiled.plan, id, job.stream(self.solution(id, keys, history)?.rows(job)))
            }
            _ => return Err(Error::internal(format_args!("node {id} has a result of another kind"))),
        })
    }

    /// Other tasks wait for the one that builds it.
    fn once(&self, id: NodeId, rows: &RemoteRows, build: impl FnOnce() -> Result<StageOutput>) -> Result<StageOutput> {
        let entry = self.compiled.cache.built.lock().entry((id, rows.dataset.id)).or_default().clone();
        let mut built = entry.lock();
        let output = built.take().map_or_else(build, Ok)?;
        Ok(built.insert(output).clone())
    }

    /// `keys` are the key columns of the first rows, and of all later changes.
    fn solution(&self, id: NodeId, keys: &[Vec<usize>; 2], history: &[RemoteRows]) -> Result<Arc<SolutionSet>> {
        let empty = || loops::empty_solution(self.job, &self.compiled.plan, id, &keys[0], history[0].rows()).into();
        let shared = self.compiled.cache.solutions.lock().entry(id).or_insert_with(empty).clone();
        let updates =
            history.iter().enumerate().map(|(round, rows)| (self.reader.hashed(rows), &keys[round.min(1)][..]));
        shared.after(self.job, &Vec::from_iter(updates)).map(Arc::new)
    }
}
