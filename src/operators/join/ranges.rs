//! Joins that need not look at every pair of a key, where neither a shared table nor a hash would spread the work.
//!
//! Each side is cut into ranges of its keys and its first value, as for a sort. A task takes a bucket of the probe side,
//! and reads those of the build side that its zone map points to. No row is copied to several buckets: a wide interval
//! makes more tasks read its bucket, but then it has many matches in each.

use std::sync::Arc;

use super::assemble::{Assembler, flagged};
use super::bucket::join_in_blocks;
use super::built::Built;
use super::zones::{ZoneMap, Zones, in_order};
use super::{Join, JoinInput, JoinKind, Side};
use crate::data::{Chunk, PoolVec};
use crate::error::Result;
use crate::kernels::combine::concat_chunks;
use crate::kernels::gather::retain;
use crate::kernels::hash::{hash_chunk, mix};
use crate::kernels::join::{Direction, Matches};
use crate::kernels::workers::ThisThread;
use crate::operators::{Chained, FromFn};
use crate::runtime::exchange::{MaterializedRows, ShuffleBlock, rows_in};
use crate::runtime::{Job, Output, Pushed, Source, SpillableBatches};

/// One pass over the buckets of the probe side.
struct Pass {
    job: Job,
    join: Join,
    build: Arc<MaterializedRows>,
    zone_map: ZoneMap,
    /// Whether the pairs are in the result. Otherwise a probe row is done at its first match.
    yields_pairs: bool,
}

/// `sides` are the build side and the probe side. `zone_maps` are in that order too, and only a full outer join has both.
pub fn join_ranges(
    job: &Job,
    join: &Join,
    sides: [Arc<MaterializedRows>; 2],
    zone_maps: &[Arc<[Chunk]>],
) -> Result<Arc<dyn Source>> {
    let pass = |join: Join, build: usize, yields_pairs| {
        let (zone_map, probe) = (ZoneMap::new(&join.build, &zone_maps[build])?, sides[1 - build].clone());
        let pass = Pass { job: job.clone(), join, build: sides[build].clone(), zone_map, yields_pairs };
        // A few probe rows may have to meet all the buckets of a large build side.
        let shares = (job.sizes().tasks.min(sides[build].len()) / probe.len().max(1)).max(1);
        Ok(FromFn::source(probe.len() * shares, move |morsel, output| match shares {
            1 => pass.join_bucket(probe.take(morsel), output),
            _ => pass.join_bucket(pass.share_of(probe.peek(morsel / shares), morsel % shares, shares)?, output),
        }))
    };
    if join.kind != JoinKind::FullOuter {
        return pass(join.clone(), 0, join.kind.yields_pairs());
    }
    // No task sees all the matches of a build row, so a second pass looks for those that have none.
    let with_left = pass(Join { kind: JoinKind::LeftOuter, ..join.clone() }, 0, true)?;
    let only_right = pass(Join { kind: JoinKind::RightOuter, ..join.clone() }.building(Side::Left), 1, false)?;
    Ok(Arc::new(Chained::new(vec![with_left, only_right])))
}

impl Pass {
    /// One of `shares` even ranges of a bucket. The first has all of one that is too large to sort.
    fn share_of(&self, bucket: SpillableBatches, share: usize, shares: usize) -> Result<SpillableBatches> {
        if bucket.weight() > self.job.sizes().task_bytes {
            return Ok(if share == 0 { bucket } else { SpillableBatches::default() });
        }
        let input = &self.join.probe;
        let rows = concat_chunks(&bucket.load()?, &input.fields, &ThisThread)?;
        let [start, end] = [share, share + 1].map(|share| share * rows.len() / shares);
        Ok(SpillableBatches::from_iter([retain(&in_order(input, rows)?.slice(start, end - start))]))
    }

    fn join_bucket(&self, probe: SpillableBatches, output: Output) -> Pushed {
        let Self { job, join, .. } = self;
        if let Some(rule) = join.as_of {
            let zones = Zones::of_batches(job, join, &join.probe, probe.clone())?;
            let buckets = self.zone_map.surrounding(&zones, rule.direction == Direction::Forward);
            let build: SpillableBatches = buckets.into_iter().flat_map(|bucket| self.build.peek(bucket).0).collect();
            job.make_room(2 * build.weight().min(job.sizes().task_bytes))?;
            return join_in_blocks(job, join, build, probe, output);
        }
        probe.into_runs(job.sizes().task_bytes / 2).into_iter().try_for_each(|run| {
            job.make_room(3 * run.weight())?;
            self.join_rows(concat_chunks(&run.load()?, &join.probe.fields, &ThisThread)?, output)
        })
    }

    fn join_rows(&self, mut probe: Chunk, output: Output) -> Pushed {
        let (Self { job, join, .. }, no_rows) = (self, Chunk::new(Vec::new(), 0));
        let (settler, ops) = (Assembler::new(join, &no_rows), join.ops_from_build());
        let overlapping =
            |rows: &Chunk| Zones::of_rows(join, &join.probe, rows).map(|own| self.zone_map.overlapping(&own, &ops));
        let (mut matched, mut buckets) = (settler.probe_flags(&probe), overlapping(&probe)?);
        while let Some(bucket) = buckets.pop() {
            for block in self.build.peek(bucket).into_runs(job.sizes().task_bytes / 2) {
                job.check_stop()?;
                self.pair_up(&Built::new(job, join, block, &ThisThread)?, &probe, &mut matched, output)?;
            }
            if !self.yields_pairs && matched.contains(&1) {
                // The rows that are left may need far fewer buckets.
                let [open, done] = [0, 1].map(|flag| flagged(&probe, &matched, flag));
                settler.settle(&done, &PoolVec::filled(1, done.len()), output)?;
                (matched, buckets, probe) = (settler.probe_flags(&open), overlapping(&open)?, open);
                buckets.retain(|&earlier| earlier < bucket);
            }
        }
        settler.settle(&probe, &matched, output)
    }

    fn pair_up(&self, built: &Built, probe: &Chunk, mut matched: &mut [u8], output: Output) -> Pushed {
        let (mut assembler, mut discard) = (Assembler::new(&self.join, &built.rows), |_| Ok(self.job.check_stop()?));
        let (matches, output): (_, Output) =
            if self.yields_pairs { (Matches::All, output) } else { (Matches::First, &mut discard) };
        probe.batches(self.job.sizes().batch_rows).try_for_each(|batch| {
            let matched = matched.split_off_mut(..batch.len()).unwrap_or_default();
            built.pair_up(&self.join, &batch, matches, matched, &mut assembler, output)
        })
    }
}

/// Whether a sample of a side has a key with more rows than one task should take.
pub fn has_hot_key(job: &Job, input: &JoinInput, blocks: &[ShuffleBlock]) -> Result<bool> {
    const SAMPLED_BLOCKS: usize = 64;
    const SAMPLED_ROWS: usize = 4096;
    let (step, mut hashes) = (blocks.len().div_ceil(SAMPLED_BLOCKS).max(1), Vec::new());
    let stride = (rows_in(blocks) / step / SAMPLED_ROWS).max(1);
    for block in blocks.iter().step_by(step) {
        // The offset varies, so that periodic keys do not fool it.
        let picks = (0..block.rows.len()).step_by(stride).map(|row| row + (mix(row as u64) >> 32) as usize % stride);
        let picks = picks.filter(|&row| row < block.rows.len()).map(|row| row as u32);
        hashes.extend_from_slice(&hash_chunk(&block.rows.load()?.project(&input.keys).select(picks.collect())));
    }
    hashes.sort_unstable();
    let most = hashes.chunk_by(|a, b| a == b).map(<[_]>::len).max().unwrap_or(0);
    let (sizes, weight) = (job.sizes(), SpillableBatches::from_iter(blocks.iter().cloned()).weight());
    Ok(most > Built::longest_scanned(job) / 4 && most * sizes.tasks.max(weight / sizes.task_bytes) > hashes.len())
}
