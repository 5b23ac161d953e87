//! Runs a join by its strategy. In a loop, the tables of a build side that does not change are made once.

use std::sync::Arc;

use super::Execution;
use crate::error::Result;
use crate::lower::join::{by_size, may_merge, smaller};
use crate::lower::physical::{JoinStrategy, Physical, PlannedJoin};
use crate::operators::join::{self, Join, Repartitioned, Side};
use crate::operators::{Collected, partition};
use crate::plan::Varies;
use crate::runtime::exchange::{Parcel, rows_in};
use crate::runtime::{Job, Operator, Source, Stream};

/// With fewer rows on its other side, a cross takes less time than copying the probe side to share it out.
const SMALLEST_SHARED_OUT_TABLE: usize = 8;

#[derive(Clone)]
pub(super) enum Tables {
    /// With its number of rows, if it has no keys.
    Shared(Arc<dyn Operator>, Option<usize>),
    PerBucket(Arc<Repartitioned>),
}

/// One side of a join, which is collected at most once.
enum Input {
    Unread(Stream),
    Collected(Collected),
}

impl Input {
    fn stream(self, job: &Job) -> Stream {
        match self {
            Self::Unread(stream) => stream,
            Self::Collected(collected) => collected.replay(job),
        }
    }

    fn collected(self, job: &Job) -> Result<Collected> {
        match self {
            Self::Unread(stream) => Collected::new(job, stream),
            Self::Collected(collected) => Ok(collected),
        }
    }
}

impl Execution<'_> {
    pub(super) fn join(&mut self, node: &Physical, planned: &PlannedJoin) -> Result<Arc<dyn Source>> {
        let is_in_loop = node.logical.varies != Varies::Never;
        if is_in_loop && (!planned.is_free || planned.join.build.keys.is_empty()) {
            return self.join_by(node, &planned.join, planned.strategy, [None, None], false);
        }
        // One side runs first. Its keys thin out the other, and its true size may change the plan.
        let mut rows = Side::BOTH.map(|side| node.inputs[side as usize].rows.unwrap_or(0.0));
        let first = if planned.is_free { smaller(rows) } else { planned.join.build_side };
        let mut ready = [None, None];
        for side in [first, first.other()] {
            let collected = Collected::new(self.job, self.input(node, side as usize)?)?;
            let count = self.job.total(rows_in(&collected.parcels))?;
            // What a loop computes once must not be thinned by the keys of one round.
            if side == first && !is_in_loop {
                self.send_sieves(node, &planned.join, side, &collected.parcels, count)?;
            }
            ready[side as usize] = Some(collected);
            rows[side as usize] = count as f64;
            let looks_misjudged = count > self.job.sizes().morsel_rows && smaller(rows) != first;
            if !(planned.is_free && looks_misjudged) {
                break;
            }
        }
        let (strategy, build_side) =
            if planned.is_free { by_size(&planned.join, rows) } else { (planned.strategy, planned.join.build_side) };
        let join = planned.join.clone().building(build_side);
        let is_close_call =
            planned.is_free && matches!(strategy, JoinStrategy::Broadcast) && may_merge(rows, build_side);
        if is_close_call
            && self.are_sparse_and_sorted(node, &join, &mut ready)?
            && let [Some(left), Some(right)] = &mut ready
        {
            let [probe, build] = [left, right].map(|side| std::mem::take(&mut side.parcels));
            return self.merge_sorted(node, &join.building(Side::Right), build, probe);
        }
        self.join_by(node, &join, strategy, ready, planned.is_free)
    }

    fn merge_sorted(
        &mut self,
        node: &Physical,
        join: &Join,
        build: Vec<Parcel>,
        probe: Vec<Parcel>,
    ) -> Result<Arc<dyn Source>> {
        self.findings(node).strategy = Some("merge of two sorted inputs");
        join::sort_merge(self.job, join, build, probe)
    }

    /// Runs the probe side only if the build side's keys are both.
    fn are_sparse_and_sorted(
        &mut self,
        node: &Physical,
        join: &Join,
        ready: &mut [Option<Collected>; 2],
    ) -> Result<bool> {
        let (job, probe) = (self.job, join.build_side.other() as usize);
        let Some(Collected { parcels, .. }) = &ready[join.build_side as usize] else { return Ok(false) };
        if !(join::are_sorted(job, join, &join.build, parcels)? && join::are_sparse(job, &join.build, parcels)?) {
            return Ok(false);
        }
        let collected = ready[probe].take().map_or_else(|| Collected::new(job, self.input(node, probe)?), Ok)?;
        join::are_sorted(job, join, &join.probe, &ready[probe].insert(collected).parcels)
    }

    /// `ready` has the inputs that have run already. A join that `may_swap` can have another build side in the next round.
    fn join_by(
        &mut self,
        node: &Physical,
        join: &Join,
        strategy: JoinStrategy,
        mut ready: [Option<Collected>; 2],
        may_swap: bool,
    ) -> Result<Arc<dyn Source>> {
        let job = self.job;
        let (build, probe) = (join.build_side as usize, join.build_side.other() as usize);
        let probe_rows = node.inputs[probe].rows.unwrap_or(0.0);

        let is_reused = node.logical.varies != Varies::Never && node.inputs[build].logical.varies == Varies::Never;
        let keeps_tables = matches!(strategy, JoinStrategy::Broadcast | JoinStrategy::Repartition);
        let mut input = |execution: &mut Self, side: usize| match ready[side].take() {
            Some(collected) => Ok(Input::Collected(collected)),
            // The tables are kept, so the rows need not be.
            None if side == build && is_reused && keeps_tables && !may_swap => {
                execution.stream(&node.inputs[side]).map(Input::Unread)
            }
            None => execution.input(node, side).map(Input::Unread),
        };
        let repartitioned = |build: &Stream| Repartitioned::new(job, join, build, probe_rows as usize, is_reused);
        let known = if is_reused { self.round()?.tables.get(&node.id).cloned() } else { None };
        let tables = match (known, strategy) {
            (Some(tables), _) => tables,
            (None, JoinStrategy::Broadcast) => {
                let build = input(self, build)?.collected(job)?;
                match join::can_broadcast(job, &build.parcels)? {
                    true => {
                        let rows =
                            join.build.keys.is_empty().then(|| job.total(rows_in(&build.parcels))).transpose()?;
                        Tables::Shared(join::broadcast(job, join, build.parcels, is_reused)?, rows)
                    }
                    false => Tables::PerBucket(repartitioned(&build.replay(job))?),
                }
            }
            (None, JoinStrategy::Repartition) => Tables::PerBucket(repartitioned(&input(self, build)?.stream(job))?),
            (None, JoinStrategy::SortMerge) => {
                self.findings(node).strategy = Some(strategy.describe(join.build_side));
                let build = input(self, build)?.collected(job)?;
                return join::sort_merge(job, join, build.parcels, input(self, probe)?.collected(job)?.parcels);
            }
            (None, JoinStrategy::RepartitionOrMerge) => {
                let (build, mut probe) = (input(self, build)?.collected(job)?, input(self, probe)?);
                if join::are_sorted(job, join, &join.build, &build.parcels)? {
                    let collected = probe.collected(job)?;
                    if join::are_sorted(job, join, &join.probe, &collected.parcels)? {
                        return self.merge_sorted(node, join, build.parcels, collected.parcels);
                    }
                    probe = Input::Collected(collected);
                }
                self.findings(node).strategy = Some(JoinStrategy::Repartition.describe(join.build_side));
                let tables = repartitioned(&build.replay(job))?;
                return tables.probe(job, &probe.stream(job));
            }
        };
        let used = if let Tables::Shared(..) = tables { JoinStrategy::Broadcast } else { JoinStrategy::Repartition };
        self.findings(node).strategy = Some(used.describe(join.build_side));
        if is_reused {
            self.round()?.tables.insert(node.id, tables.clone());
        }
        let probe = input(self, probe)?.stream(job);
        match tables {
            // Every probe row meets the whole table, so even a few of them are worth sharing out.
            Tables::Shared(operator, Some(rows @ SMALLEST_SHARED_OUT_TABLE..))
                if rows as f64 * probe_rows > job.sizes().morsel_rows as f64 =>
            {
                Ok(Arc::new(partition::in_runs(job, probe, 8 * join.partitions)?.then(operator)))
            }
            Tables::Shared(operator, _) => Ok(Arc::new(probe.then(operator))),
            Tables::PerBucket(tables) => tables.probe(job, &probe),
        }
    }
}
