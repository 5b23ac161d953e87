//! Build rows in memory, with the table that finds those of a key and any index that picks among them.

use super::assemble::{Assembler, flagged};
use super::bucket::join_bucket;
use super::{Join, Side};
use crate::data::{Chunk, PoolVec};
use crate::error::Result;
use crate::expr::Expr;
use crate::kernels::combine::concat_chunks;
use crate::kernels::gather::{copy_of, retain};
use crate::kernels::join::{AsOfIndex, InequalityIndex, JoinTable, Matches};
use crate::kernels::workers::Workers;
use crate::runtime::{Job, Output, Pushed, SpillableBatches};

pub(super) struct Built {
    pub rows: Chunk,
    table: JoinTable,
    index: Option<Index>,
    batch_rows: usize,
}

/// Picks among the rows of a key.
enum Index {
    AsOf(AsOfIndex),
    Inequalities(InequalityIndex),
}

impl Built {
    pub fn new(job: &Job, join: &Join, rows: SpillableBatches, workers: &impl Workers) -> Result<Self> {
        let rows = concat_chunks(&rows.load()?, &join.build.fields, workers)?;
        let types = join.build.keys.iter().map(|&key| join.build.fields[key].ty.clone()).collect();
        let table = JoinTable::build(join.build.key_arrays(&rows), types, rows.len(), join.nulls_equal, workers)?;
        let mut types = join.build.compared.iter().map(Expr::ty);
        let index = if let Some(rule) = join.as_of {
            let ty = types.next().expect("an as-of join compares one value");
            Some(Index::AsOf(AsOfIndex::new(&table, &join.build.operands(&rows)?, ty, rule)))
        } else if join.can_skip_pairs() && table.longest_run() > Self::longest_scanned(job) {
            let inequalities = Vec::from_iter(join.ops_from_build().into_iter().zip(types));
            Some(Index::Inequalities(InequalityIndex::new(&table, &join.build.operands(&rows)?, &inequalities)))
        } else {
            None
        };
        Ok(Self { rows, table, index, batch_rows: job.sizes().batch_rows })
    }

    /// Up to so many rows of a key, testing them all costs less than sorting and searching them.
    pub fn longest_scanned(job: &Job) -> usize {
        job.sizes().batch_rows.min(24)
    }

    /// For a table that many rounds will probe: a key's rows then take one cache miss, and not one each.
    pub fn cluster(&mut self, job: &Job, join: &Join) -> Result<()> {
        if self.index.is_some() {
            return Ok(());
        }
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

    /// `matched` has a flag for each of the chunk's rows, if they are preserved. They are if one match is enough.
    pub fn pair_up(
        &self,
        join: &Join,
        chunk: &Chunk,
        needed: Matches,
        matched: &mut [u8],
        assembler: &mut Assembler,
        output: Output,
    ) -> Pushed {
        let Self { table, batch_rows, .. } = self;
        match &self.index {
            None => {
                let (keys, matches) = (join.probe.key_arrays(chunk), assembler.matches());
                assembler
                    .pair_up(chunk, matched, output, |sink| table.probe(&keys, chunk.len(), matches, *batch_rows, sink))
            }
            Some(Index::AsOf(index)) => {
                let pairs = index.probe(table, &join.probe.operands(chunk)?);
                assembler.pair_up(chunk, matched, output, |sink| sink(pairs))
            }
            Some(Index::Inequalities(index)) => {
                let mut search = index.search(table, &join.probe.operands(chunk)?);
                if needed == Matches::All {
                    return assembler.pair_up(chunk, matched, output, |sink| {
                        index.advance(&mut search, usize::MAX, *batch_rows, sink)
                    });
                }
                // Each round is twice as long, so a row meets at most about twice the rows that it has to.
                let mut steps = 1;
                while search.keep_unmatched(matched) {
                    assembler
                        .pair_up(chunk, matched, output, |sink| index.advance(&mut search, steps, *batch_rows, sink))?;
                    steps *= 2;
                }
                Ok(())
            }
        }
    }

    /// Those that an as-of join pairs with a `probe` row, in their order.
    pub fn nearest_rows(&self, join: &Join, probe: SpillableBatches) -> Result<SpillableBatches> {
        let Some(Index::AsOf(index)) = &self.index else { unreachable!("an as-of join has its index") };
        let mut is_nearest = PoolVec::filled(0_u8, self.rows.len());
        for chunk in probe.into_chunks() {
            let pairs = index.probe(&self.table, &join.probe.operands(&chunk?)?);
            pairs.build.iter().for_each(|&row| is_nearest[row as usize] = 1);
        }
        Ok(SpillableBatches::from_iter([copy_of(&flagged(&self.rows, &is_nearest, 1))]))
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
        if self.index.is_some() && join.matches() == Matches::First && join.build_side == Side::Left {
            // Only a probe row can stop at its first match.
            let left = SpillableBatches::from_iter([self.rows.clone()]);
            return join_bucket(job, &join.clone().building(Side::Right), probe, left, output);
        }
        let mut assembler = Assembler::new(join, &self.rows);
        for chunk in probe.into_chunks() {
            job.check_stop()?;
            for batch in chunk?.batches(self.batch_rows) {
                let mut fresh = assembler.probe_flags(&batch);
                let matched = carried.split_off_mut(..batch.len()).unwrap_or(&mut fresh);
                self.pair_up(join, &batch, join.matches(), matched, &mut assembler, output)?;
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
