//! Joins the two sides of one bucket by hashing, whatever their size.
//!
//! A build side that does not fit a task's memory is cut into parts by key. If a single key is still too large, its rows
//! are joined a block at a time, and the probe side is read once for each block.

use super::assemble::Assembler;
use super::{Join, Side};
use crate::data::{Chunk, PoolVec};
use crate::error::Result;
use crate::kernels::combine::concat_chunks;
use crate::kernels::gather::retain;
use crate::kernels::join::{JoinTable, Matches, matchable_rows};
use crate::kernels::workers::{ThisThread, Workers};
use crate::runtime::exchange::{BucketKeys, SubPartition};
use crate::runtime::{Job, Output, Pushed, SpillableBatches};

pub(super) fn join_bucket(
    job: &Job,
    join: &Join,
    build: SpillableBatches,
    probe: SpillableBatches,
    output: Output,
) -> Pushed {
    let fields = join.build.keys.iter().map(|&key| join.build.fields[key].clone());
    let keys = BucketKeys::new(fields, vec![join.build.keys.clone(), join.probe.keys.clone()], 1);
    keys.in_parts(job, vec![build, probe], &mut |SubPartition { mut inputs, is_oversized }| {
        let (probe, build) = (inputs.remove(1), inputs.remove(0));
        if is_oversized {
            return join_one_key(job, join, build, probe, output);
        }
        join_in_blocks(job, join, build, probe, output)
    })
}

/// Takes the short cuts without which a join that yields few rows would still take quadratic time.
fn join_one_key(
    job: &Job,
    join: &Join,
    mut build: SpillableBatches,
    mut probe: SpillableBatches,
    output: Output,
) -> Pushed {
    let matchable = matchable_rows(&join.build.key_arrays(&build.0[0].load()?), join.nulls_equal);
    if matchable.is_some_and(|rows| rows.null_count() > 0) {
        join_in_blocks(job, join, build, SpillableBatches::default(), output)?;
        return join_in_blocks(job, join, SpillableBatches::default(), probe, output);
    }
    if !join.kind.yields_pairs() && join.condition.is_empty() {
        if join.build_side == Side::Right { &mut build } else { &mut probe }.0.truncate(1);
    }
    join_in_blocks(job, join, build, probe, output)
}

fn join_in_blocks(job: &Job, join: &Join, build: SpillableBatches, probe: SpillableBatches, output: Output) -> Pushed {
    if probe.is_empty() && !join.kind.preserves(join.build_side) {
        return Ok(());
    }
    let mut blocks = build.into_runs(job.sizes().task_bytes);
    let last = blocks.pop().unwrap_or_default();
    let needs_flags = !blocks.is_empty() && join.kind.preserves(join.build_side.other());
    let mut matched = PoolVec::filled(0, if needs_flags { probe.len() } else { 0 });
    for block in blocks {
        Built::new(job, join, block, &ThisThread)?.join_block(job, join, probe.clone(), &mut matched, false, output)?;
    }
    Built::new(job, join, last, &ThisThread)?.join_block(job, join, probe, &mut matched, true, output)
}

/// The build side's rows and their table.
pub(super) struct Built {
    pub rows: Chunk,
    table: JoinTable,
    batch_rows: usize,
}

impl Built {
    pub fn new(job: &Job, join: &Join, rows: SpillableBatches, workers: &impl Workers) -> Result<Self> {
        let rows = concat_chunks(&rows.load()?, &join.build.fields, workers)?;
        let types = join.build.keys.iter().map(|&key| join.build.fields[key].ty.clone()).collect();
        let table = JoinTable::build(join.build.key_arrays(&rows), types, rows.len(), join.nulls_equal, workers)?;
        Ok(Self { rows, table, batch_rows: job.sizes().batch_rows })
    }

    /// For a table that many rounds will probe: a key's rows then take one cache miss, and not one each.
    pub fn cluster(&mut self, job: &Job, join: &Join) -> Result<()> {
        let rows = &mut self.rows;
        self.table.cluster(|order| {
            let (order, old) = (order.into_scalars(), Vec::from_iter(rows.columns()));
            *rows = Chunk::new(Vec::new(), 0);
            // One column at a time, so that the table is never held twice.
            let rearranged = old.into_iter().zip(&join.build.fields).map(|(column, field)| {
                let moved = Chunk::new(vec![column.select(&order)], order.len());
                drop(column);
                let pieces = job.map(moved.batches(job.sizes().morsel_rows).collect(), |piece| Ok(retain(&piece)))?;
                drop(moved);
                Ok(concat_chunks(&pieces, std::slice::from_ref(field), job)?.column(0))
            });
            *rows = Chunk::new(rearranged.collect::<Result<_>>()?, order.len());
            Ok(join.build.key_arrays(rows))
        })
    }

    /// `matched` has a flag for each of the chunk's rows, if they are preserved.
    pub fn pair_up(
        &self,
        join: &Join,
        chunk: &Chunk,
        matched: &mut [u8],
        assembler: &mut Assembler,
        output: Output,
    ) -> Pushed {
        let (keys, matches) = (join.probe.key_arrays(chunk), assembler.matches());
        let find = |sink: &mut dyn FnMut(_) -> _| self.table.probe(&keys, chunk.len(), matches, self.batch_rows, sink);
        assembler.pair_up(chunk, matched, output, find)
    }

    /// `probe` is all the rows that can match these, so a preserved build side is settled too.
    ///
    /// Unless this is the only block of its build side, `carried` has a flag for each preserved probe row.
    pub fn join_block(
        &self,
        job: &Job,
        join: &Join,
        probe: SpillableBatches,
        mut carried: &mut [u8],
        is_last: bool,
        output: Output,
    ) -> Pushed {
        let mut assembler = Assembler::new(join, &self.rows);
        for chunk in probe.into_chunks() {
            job.check_stop()?;
            for batch in chunk?.batches(self.batch_rows) {
                let mut fresh = assembler.probe_flags(&batch);
                let matched = carried.split_off_mut(..batch.len()).unwrap_or(&mut fresh);
                self.pair_up(join, &batch, matched, &mut assembler, output)?;
                if is_last {
                    assembler.settle(&batch, matched, output)?;
                }
            }
        }
        if join.kind.preserves(join.build_side) && assembler.matches() == Matches::First {
            let keys = join.build.key_arrays(&self.rows);
            self.table.probe(&keys, self.rows.len(), Matches::First, self.batch_rows, &mut |firsts| {
                assembler.share_flags(&firsts);
                Pushed::Ok(())
            })?;
        }
        assembler.finish(output)
    }
}
