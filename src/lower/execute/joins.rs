//! Runs a join by its strategy. In a loop, the tables of a build side that does not change are made once.

use std::sync::Arc;

use super::Execution;
use crate::error::Result;
use crate::lower::join::{by_size, smaller};
use crate::lower::physical::{JoinStrategy, Physical, PlannedJoin};
use crate::operators::join::{self, Join, Repartitioned, Side};
use crate::operators::{Held, partition};
use crate::plan::Varies;
use crate::runtime::exchange::{collect, rows_in};
use crate::runtime::{Operator, Source, Stream};

#[derive(Clone)]
pub(super) enum Tables {
    Shared(Arc<dyn Operator>),
    PerBucket(Arc<Repartitioned>),
}

impl Execution<'_> {
    pub(super) fn join(&mut self, node: &Physical, planned: &PlannedJoin) -> Result<Arc<dyn Source>> {
        if node.logical.varies != Varies::Never {
            return self.join_by(node, &planned.join, planned.strategy, [None, None]);
        }
        // One side runs first. Its keys thin out the other, and its true size may change the plan.
        let mut rows = Side::BOTH.map(|side| node.inputs[side as usize].rows.unwrap_or(0.0));
        let first = if planned.is_free { smaller(rows) } else { planned.join.build_side };
        let mut ready = [None, None];
        for side in [first, first.other()] {
            let stream = self.input(node, side as usize)?;
            let parcels = collect(self.job, &stream, "a join")?;
            let count = self.job.total(rows_in(&parcels))?;
            if side == first {
                self.send_sieves(node, &planned.join, side, &parcels, count)?;
            }
            ready[side as usize] = Some(Held::new(&stream, parcels).stream(self.job));
            rows[side as usize] = count as f64;
            let looks_misjudged = count > self.job.sizes().morsel_rows && smaller(rows) != first;
            if !(planned.is_free && looks_misjudged) {
                break;
            }
        }
        let (strategy, build_side) =
            if planned.is_free { by_size(&planned.join, rows) } else { (planned.strategy, planned.join.build_side) };
        self.join_by(node, &planned.join.clone().building(build_side), strategy, ready)
    }

    /// `ready` has the inputs that have run already.
    fn join_by(
        &mut self,
        node: &Physical,
        join: &Join,
        strategy: JoinStrategy,
        mut ready: [Option<Stream>; 2],
    ) -> Result<Arc<dyn Source>> {
        let job = self.job;
        let (build, probe) = (join.build_side as usize, join.build_side.other() as usize);
        let estimate = |side: usize| node.inputs[side].rows.unwrap_or(0.0);

        let is_reused = node.logical.varies != Varies::Never && node.inputs[build].logical.varies == Varies::Never;
        let keeps_tables = matches!(strategy, JoinStrategy::Broadcast | JoinStrategy::Repartition);
        let mut input = |execution: &mut Self, side: usize| match ready[side].take() {
            Some(stream) => Ok(stream),
            // The tables are kept, so the rows need not be.
            None if side == build && is_reused && keeps_tables => execution.stream(&node.inputs[side]),
            None => execution.input(node, side),
        };
        let hold = |stream: &Stream| collect(job, stream, "a join");
        let repartitioned = |build: &Stream| Repartitioned::new(job, join, build, estimate(probe) as usize, is_reused);
        let known = if is_reused { self.round()?.tables.get(&node.address()).cloned() } else { None };
        let tables = match (known, strategy) {
            (Some(tables), _) => tables,
            (None, JoinStrategy::Broadcast) => Tables::Shared(join::broadcast(job, join, &input(self, build)?)?),
            (None, JoinStrategy::Repartition) => Tables::PerBucket(repartitioned(&input(self, build)?)?),
            (None, JoinStrategy::SortMerge) => {
                return join::sort_merge(job, join, hold(&input(self, build)?)?, hold(&input(self, probe)?)?);
            }
            (None, JoinStrategy::RepartitionOrMerge) => {
                let (build, mut probe) = (input(self, build)?, input(self, probe)?);
                let build_rows = hold(&build)?;
                if join::are_sorted(job, join, &join.build, &build_rows)? {
                    let probe_rows = hold(&probe)?;
                    if join::are_sorted(job, join, &join.probe, &probe_rows)? {
                        return join::sort_merge(job, join, build_rows, probe_rows);
                    }
                    probe = Held::new(&probe, probe_rows).stream(job);
                }
                let tables = repartitioned(&Held::new(&build, build_rows).stream(job))?;
                return tables.probe(job, &probe);
            }
        };
        if is_reused {
            self.round()?.tables.insert(node.address(), tables.clone());
        }
        match tables {
            // Every probe row meets the whole table, so even a few of them are worth sharing out.
            Tables::Shared(operator)
                if join.probe.keys.is_empty() && estimate(0) * estimate(1) > job.sizes().morsel_rows as f64 =>
            {
                Ok(Arc::new(partition::in_runs(job, input(self, probe)?, 8 * join.partitions)?.then(operator)))
            }
            Tables::Shared(operator) => Ok(Arc::new(input(self, probe)?.then(operator))),
            Tables::PerBucket(tables) => tables.probe(job, &input(self, probe)?),
        }
    }
}
