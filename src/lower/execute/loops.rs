//! Runs a loop: the body's physical plan, which was made once, is walked again for each round.

use std::sync::Arc;
use std::time::Instant;

use hashbrown::HashMap;

use super::Execution;
use super::joins::Tables;
use crate::error::{Error, Result};
use crate::lower::physical::Physical;
use crate::operators::Held;
use crate::operators::closure::Ledger;
use crate::operators::iterate::SolutionSet;
use crate::plan::{LoopOp, Varies};
use crate::runtime::exchange::{collect, rows_in};
use crate::runtime::meter::OperatorId;
use crate::runtime::{Source, Stream};

/// What a loop carries from one round to the next.
pub(super) struct Round {
    pub superstep: usize,
    /// The last round's result, or the workset.
    pub state: Held,
    solution: Option<Arc<SolutionSet>>,
    pub aggregators: Ledger,
    /// The inputs of the body that do not change, and the tables of those that a join builds on.
    unchanging: HashMap<OperatorId, Held>,
    pub tables: HashMap<OperatorId, Tables>,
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

impl Execution<'_> {
    /// `solution_keys` are the key columns of the first solution set and of the changes to it.
    pub(super) fn iterate(
        &mut self,
        node: &Physical,
        op: &LoopOp,
        solution_keys: Option<&[Vec<usize>; 2]>,
    ) -> Result<Stream> {
        let job = self.job;
        let state = Held::collect(job, &self.stream(&node.inputs[0])?)?;
        let mut solution = None;
        if let Some([keys, _]) = solution_keys {
            let key_fields: Vec<_> = keys.iter().map(|&key| node.inputs[2].fields[key].clone()).collect();
            solution =
                Some(SolutionSet::new(job, &self.stream(&node.inputs[2])?, &node.logical.fields, keys, &key_fields)?);
        }
        let (aggregators, unchanging, tables) = Default::default();
        // Another loop may be running, whose body has this one's result as an input that does not change.
        let outer = self.round.replace(Round { superstep: 0, state, solution, aggregators, unchanging, tables });

        let mut outcome =
            IterationResult { name: node.logical.notes.name.as_deref().map(String::from), rounds: 0, converged: false };
        while outcome.rounds < op.max_rounds && !outcome.converged {
            outcome.rounds += 1;
            self.round()?.superstep = outcome.rounds;
            let is_done = self.run_round(node, solution_keys)?;
            outcome.converged = self.round()?.aggregators.settle(job, outcome.rounds)? || is_done;
            let shared = self.shared.iter_mut().zip(&self.program.shared);
            shared.filter(|(_, set)| set.logical.varies == Varies::With(op.id)).for_each(|(held, _)| *held = None);
        }
        self.report.loops.push(outcome);

        let last = self.round()?;
        let result =
            last.solution.take().map_or_else(|| last.state.stream(job), |solution| job.stream(solution.rows(job)));
        self.round = outer;
        Ok(in_partitions(result, node.logical.partitions))
    }

    /// Returns whether the termination set or the next workset is empty.
    fn run_round(&mut self, node: &Physical, solution_keys: Option<&[Vec<usize>; 2]>) -> Result<bool> {
        let (job, started) = (self.job, Instant::now());
        let next = in_partitions(self.stream_in_round(&node.inputs[1])?, node.inputs[0].logical.partitions);
        let (next, rows) = Held::collect_compactly(job, &next)?;
        let is_done = match (solution_keys, self.round()?.solution.clone(), node.inputs.get(2)) {
            (Some([_, keys]), Some(solution), _) => {
                solution.update(job, &self.stream_in_round(&node.inputs[3])?, keys)?;
                rows == 0
            }
            (.., Some(termination)) => job.total(rows_in(&collect(job, &self.stream_in_round(termination)?)?))? == 0,
            _ => false,
        };
        self.round()?.state = next;
        self.findings(node).rounds.get_or_insert_default().add(started.elapsed(), rows);
        Ok(is_done)
    }

    /// For an input of the loop's body. One that does not change is computed in the first round only.
    pub(super) fn stream_in_round(&mut self, node: &Physical) -> Result<Stream> {
        if node.logical.varies != Varies::Never {
            return self.stream(node);
        }
        if !self.round()?.unchanging.contains_key(&node.id) {
            let held = Held::collect(self.job, &self.stream(node)?)?;
            self.round()?.unchanging.insert(node.id, held);
        }
        let job = self.job;
        Ok(self.round()?.unchanging[&node.id].stream(job))
    }

    pub(super) fn look_up(&mut self, node: &Physical) -> Result<Arc<dyn Source>> {
        let solution =
            self.round()?.solution.clone().ok_or_else(|| Error::internal("a look-up outside a delta loop"))?;
        solution.look_up(self.job, &self.input(node, 0)?, node.inputs[0].fields.len())
    }

    pub(super) fn round(&mut self) -> Result<&mut Round> {
        self.round.as_mut().ok_or_else(|| Error::internal("a loop's body ran outside its loop"))
    }
}

fn in_partitions(stream: Stream, count: usize) -> Stream {
    if stream.partitions().len() == count { stream } else { stream.in_partitions(count) }
}
