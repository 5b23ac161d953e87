//! What the driver does between the rounds of a loop. The state stays on the cluster.

use std::time::Instant;

use super::launch::Attempt;
use super::protocol::{RemoteOutput, RemoteRound};
use super::stages::rows_of;
use crate::error::Result;
use crate::execute::output::{Outcome, StageOutput};
use crate::execute::schedule::Inputs;
use crate::operators::closure::Phase;
use crate::physical::NodeId;
use crate::plan::LoopOp;

impl Attempt<'_> {
    pub fn step_loop(&mut self, id: NodeId, op: &LoopOp, inputs: &Inputs) -> Result<Outcome> {
        self.execution.note(id, |_| ());
        let (round, converged) = match inputs.get(&id) {
            Some(StageOutput::Remote(last)) if let RemoteOutput::Round(last) = &**last => {
                self.after(id, op, last, inputs)?
            }
            _ => (self.first_round(id, op, inputs)?, false),
        };
        if round.superstep <= op.max_rounds && !converged {
            return Ok(Outcome::NextRound(RemoteOutput::Round(round).into()));
        }
        self.execution.note_end_of_loop(id, round.superstep - 1, converged);
        Ok(Outcome::Done(match op.solution_keys {
            Some(_) => RemoteOutput::Solution(round.solution).into(),
            None => RemoteOutput::Rows(round.state.in_partitions(self.execution.plan[id].logical.partitions)).into(),
        }))
    }

    fn first_round(&mut self, id: NodeId, op: &LoopOp, inputs: &Inputs) -> Result<RemoteRound> {
        let rows = |position: usize| rows_of(inputs, self.execution.plan[id].inputs[position]);
        let solution = op.solution_keys.iter().map(|_| rows(2)).collect::<Result<_>>()?;
        let round = RemoteRound { superstep: 1, state: rows(0)?, solution, aggregated: Vec::new() };
        self.loops.insert(op.id, (self.action.tallies.blank(), Instant::now()));
        Ok(round)
    }

    /// The next round, and whether the loop has converged.
    fn after(&mut self, id: NodeId, op: &LoopOp, last: &RemoteRound, inputs: &Inputs) -> Result<(RemoteRound, bool)> {
        let node = &self.execution.plan[id];
        let rows = |position: usize| rows_of(inputs, node.inputs[position]);
        let (state, mut solution) = (rows(1)?.in_partitions(node.logical.inputs[0].partitions), last.solution.clone());
        let is_done = match op.solution_keys {
            Some(_) => {
                solution.extend(Some(rows(3)?).filter(|changes| changes.rows() > 0));
                state.rows() == 0
            }
            None => node.inputs.len() > 2 && rows(2)?.rows() == 0,
        };
        let (aggregators, started) = self.loops.get_mut(&op.id).expect("its first round has begun");
        let time = std::mem::replace(started, Instant::now()).elapsed();
        self.execution.note(id, |findings| findings.rounds.get_or_insert_default().add(time, state.rows()));
        let converged = aggregators.settle(last.superstep)? || is_done;
        let aggregated = aggregators.send(Phase::Settled)?;
        Ok((RemoteRound { superstep: last.superstep + 1, state, solution, aggregated }, converged))
    }
}
