//! Runs a join by its strategy. In a loop, the tables of a build side that does not change are made once.

use std::sync::Arc;

use super::Execution;
use crate::error::Result;
use crate::lower::physical::{JoinStrategy, Physical};
use crate::operators::join::{self, Join, Repartitioned, Side};
use crate::operators::{Held, partition};
use crate::plan::Varies;
use crate::runtime::exchange::collect;
use crate::runtime::{Operator, Source, Stream};

#[derive(Clone)]
pub(super) enum Tables {
    Shared(Arc<dyn Operator>),
    PerBucket(Arc<Repartitioned>),
}

impl Execution<'_> {
    pub(super) fn join(&mut self, node: &Physical, join: &Join, strategy: JoinStrategy) -> Result<Arc<dyn Source>> {
        let job = self.job;
        let (build, probe) = if join.build_side == Side::Left { (0, 1) } else { (1, 0) };
        let is_reused = node.logical.varies != Varies::Never && node.inputs[build].logical.varies == Varies::Never;
        let hold = |stream: &Stream| collect(job, stream, "a join");
        let repartitioned =
            |build: &Stream| Repartitioned::new(job, join, build, node.inputs[probe].rows as usize, is_reused);
        let known = if is_reused { self.round()?.tables.get(&node.address()).cloned() } else { None };
        let tables = match (known, strategy) {
            (Some(tables), _) => tables,
            (None, JoinStrategy::Broadcast) => {
                Tables::Shared(join::broadcast(job, join, &self.stream(&node.inputs[build])?)?)
            }
            (None, JoinStrategy::Repartition) => Tables::PerBucket(repartitioned(&self.stream(&node.inputs[build])?)?),
            (None, JoinStrategy::SortMerge) => {
                return join::sort_merge(job, join, hold(&self.input(node, build)?)?, hold(&self.input(node, probe)?)?);
            }
            (None, JoinStrategy::RepartitionOrMerge) => {
                let (build, mut probe) = (self.input(node, build)?, self.input(node, probe)?);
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
            Tables::Shared(operator) if join.probe.keys.is_empty() && node.rows > job.sizes().morsel_rows as f64 => {
                Ok(Arc::new(partition::in_runs(job, self.input(node, probe)?, 8 * join.partitions)?.then(operator)))
            }
            Tables::Shared(operator) => Ok(Arc::new(self.input(node, probe)?.then(operator))),
            Tables::PerBucket(tables) => tables.probe(job, &self.input(node, probe)?),
        }
    }
}
