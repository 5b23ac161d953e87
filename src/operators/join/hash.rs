//! The two hash joins: one table that everyone shares, or a small one for each bucket.
//!
//! Building and probing are separate steps, so that a loop can keep the tables of an input that does not change.

use std::sync::Arc;

use parking_lot::Mutex;

use super::assemble::Assembler;
use super::{Join, JoinInput};
use crate::data::Chunk;
use crate::error::Result;
use crate::kernels::combine::concat_chunks;
use crate::kernels::join::{JoinTable, Matches};
use crate::kernels::workers::{ThisThread, Workers};
use crate::operators::PerBucket;
use crate::runtime::exchange::{self, Buckets, HashPartitioner, collect, exchange_by, partition_by_hash};
use crate::runtime::{Job, Operator, Output, Pushed, Source, Stream};

const HOLDER: &str = "a join";

/// Builds one table on all threads, and returns the operator that probes it. The build side must not be preserved.
pub fn broadcast(job: &Job, join: &Join, build: &Stream) -> Result<Arc<dyn Operator>> {
    let chunks =
        exchange::broadcast(job, collect(job, build, HOLDER)?)?.into_iter().map(|parcel| parcel.chunk).collect();
    let built = Built::new(join, chunks, job.sizes().batch_rows, job)?;
    job.check_memory(HOLDER)?;
    Ok(Arc::new(Probe { join: join.clone(), built }))
}

/// A build side that is partitioned so finely that each bucket's table and columns stay in cache while it is joined.
pub struct Repartitioned {
    join: Join,
    rows: Buckets,
    /// Fixes the number of buckets for every probe side.
    planned_rows: usize,
    /// Each bucket's table once it is built, if it will be probed again.
    kept: Option<Vec<Mutex<Option<Arc<Built>>>>>,
}

impl Repartitioned {
    /// `probe_rows` is an estimate.
    pub fn new(job: &Job, join: &Join, build: &Stream, probe_rows: usize, is_reused: bool) -> Result<Arc<Self>> {
        let (rows, planned_rows) = match &join.partitioner {
            Some(custom) => (exchange_by(job, build, &join.build.keys, &**custom, join.partitions)?, 0),
            None => {
                let partitioners = partition_by_hash(job, build, &join.build.keys, false, HOLDER)?;
                // A small build side still needs enough buckets to share out the probing.
                let fewest = (probe_rows / 2).max(2 * join.partitions * job.sizes().bucket_rows);
                let planned_rows = HashPartitioner::total_rows(job, &partitioners)?.max(fewest);
                (HashPartitioner::exchange(job, partitioners, planned_rows)?, planned_rows)
            }
        };
        let kept = is_reused.then(|| (0..rows.len()).map(|_| Mutex::default()).collect());
        Ok(Arc::new(Self { join: join.clone(), rows, planned_rows, kept }))
    }

    pub fn probe(self: Arc<Self>, job: &Job, probe: &Stream) -> Result<Arc<dyn Source>> {
        let Join { probe: JoinInput { keys, .. }, partitioner, partitions, .. } = &self.join;
        let probe = match partitioner {
            Some(custom) => exchange_by(job, probe, keys, &**custom, *partitions)?,
            None => {
                HashPartitioner::exchange(job, partition_by_hash(job, probe, keys, false, HOLDER)?, self.planned_rows)?
            }
        };
        let batch_rows = job.sizes().batch_rows;
        Ok(PerBucket::source(probe.len(), move |bucket, output| {
            self.table(bucket, batch_rows)?.join_bucket(&self.join, probe.take(bucket), output)
        }))
    }

    fn table(&self, bucket: usize, batch_rows: usize) -> Result<Arc<Built>> {
        let build = || Built::new(&self.join, self.rows.take(bucket), batch_rows, &ThisThread).map(Arc::new);
        let Some(kept) = &self.kept else { return build() };
        let mut kept = kept[bucket].lock();
        let built = kept.take().map_or_else(build, Ok)?;
        Ok(kept.insert(built).clone())
    }
}

/// The build side's rows and their table.
struct Built {
    rows: Chunk,
    table: JoinTable,
    batch_rows: usize,
}

impl Built {
    fn new(join: &Join, chunks: Vec<Chunk>, batch_rows: usize, workers: &impl Workers) -> Result<Self> {
        let rows = concat_chunks(&chunks, &join.build.fields, workers)?;
        drop(chunks);
        let types = join.build.keys.iter().map(|&key| join.build.fields[key].ty.clone()).collect();
        let table = JoinTable::build(join.build.key_arrays(&rows), types, rows.len(), join.nulls_equal, workers)?;
        Ok(Self { rows, table, batch_rows })
    }

    fn probe(&self, join: &Join, chunk: &Chunk, assembler: &mut Assembler, output: Output) -> Pushed {
        let (keys, matches) = (join.probe.key_arrays(chunk), assembler.matches());
        assembler.probe(chunk, output, |sink| self.table.probe(&keys, chunk.len(), matches, self.batch_rows, sink))
    }

    /// `probe` is all the rows that can match these, so a preserved build side is settled too.
    fn join_bucket(&self, join: &Join, probe: Vec<Chunk>, output: Output) -> Pushed {
        let mut assembler = Assembler::new(join, &self.rows);
        for chunk in probe {
            chunk.batches(self.batch_rows).try_for_each(|batch| self.probe(join, &batch, &mut assembler, output))?;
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

struct Probe {
    join: Join,
    built: Built,
}

impl Operator for Probe {
    fn push(&self, chunk: Chunk, output: Output) -> Pushed {
        self.built.probe(&self.join, &chunk, &mut Assembler::new(&self.join, &self.built.rows), output)
    }
}
