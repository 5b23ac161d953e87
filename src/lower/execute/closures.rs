//! Sets the scene for a row closure, and feeds it rows or groups.

use std::sync::Arc;

use super::Execution;
use crate::error::Result;
use crate::lower::physical::Physical;
use crate::operators::closure::{self, Calls, Checked, Closure, Ledger, Prepared, Scene};
use crate::operators::group::{GroupInput, exchange_groups, in_groups};
use crate::operators::partition::{made_real, rows_of};
use crate::plan::{Body, ClosureOp, Reach};
use crate::runtime::exchange::collect_everywhere;
use crate::runtime::{Pile, Source, Stream, even_runs};

impl Execution<'_> {
    pub(super) fn closure(&mut self, node: &Physical, op: &ClosureOp, grouped: &[GroupInput]) -> Result<Stream> {
        let job = self.job;
        let grouped = grouped.to_vec();
        match &op.body {
            Body::Rows(closure) => {
                let input = self.input(node, 0)?;
                let input = if op.needs_partitions { made_real(job, input)? } else { input };
                let (closure, partitions) = (self.prepare(node, op, closure)?, input.partitions().to_vec());
                Ok(closure::run(job, closure, partitions, op.needs_partitions, move |morsel, feed| {
                    input.read(morsel, feed)
                }))
            }
            Body::Groups { closure, reach: Reach::WholeSet(partitioner), .. } => {
                let inputs = (0..grouped.len()).map(|side| self.input(node, side)).collect::<Result<Vec<_>>>()?;
                let partitioner = partitioner.as_deref().map(|partitioner| (partitioner, node.logical.partitions));
                let sides = exchange_groups(job, &inputs, &grouped, partitioner)?;
                let (runner, partitions) = (job.clone(), even_runs(sides[0].len(), node.logical.partitions));
                Ok(closure::run(
                    job,
                    self.prepare(node, op, closure)?,
                    partitions,
                    op.needs_partitions,
                    move |bucket, feed| {
                        let piles: Vec<_> = sides.iter().map(|side| side.take(bucket)).collect();
                        if piles.iter().all(Pile::is_empty) {
                            Ok(())
                        } else {
                            in_groups(&runner, piles, &grouped, feed)
                        }
                    },
                ))
            }
            Body::Groups { closure, reach, .. } => {
                let input = made_real(job, self.input(node, 0)?)?;
                let (runner, takes_empty) = (job.clone(), matches!(reach, Reach::EveryPartition));
                let partitions = even_runs(node.logical.partitions, node.logical.partitions);
                Ok(closure::run(job, self.prepare(node, op, closure)?, partitions, true, move |partition, feed| {
                    let rows = rows_of(&runner, &input, partition)?;
                    if rows.is_empty() && !takes_empty {
                        Ok(())
                    } else {
                        in_groups(&runner, vec![rows], &grouped, feed)
                    }
                }))
            }
        }
    }

    fn prepare<I: Calls + 'static>(
        &mut self,
        node: &Physical,
        op: &ClosureOp,
        closure: &Arc<dyn Closure<I>>,
    ) -> Result<Arc<dyn Prepared<I>>> {
        let name = node.logical.notes.title(op.method);
        let broadcast_set =
            |input| collect_everywhere(self.job, &self.input(node, input)?, &format!("a broadcast set of {name}"));
        let broadcast_sets = (op.given.len()..node.inputs.len()).map(broadcast_set);
        let broadcast_sets = broadcast_sets.collect::<Result<Vec<_>>>()?.into_iter();
        let no_aggregators = Ledger::default();
        let closure = closure.clone().prepare(Scene {
            name: name.clone(),
            partitions: node.logical.partitions,
            given: &op.given,
            broadcast_sets,
            superstep: self.round.as_ref().map_or(0, |round| round.superstep),
            memory: self.reserve_memory(node)?,
            accumulators: &self.report.accumulators,
            aggregators: self.round.as_ref().map_or(&no_aggregators, |round| &round.aggregators),
        })?;
        let (forwarded, is_map) = (op.forwarded.clone(), op.method == "map");
        Ok(if forwarded.is_empty() { closure } else { Arc::new(Checked { closure, name, forwarded, is_map }) })
    }
}
