//! The two hash joins: one table that everyone shares, or a small one for each bucket.

use std::sync::Arc;

use super::Join;
use super::assemble::Assembler;
use crate::data::Chunk;
use crate::error::Result;
use crate::kernels::combine::concat_chunks;
use crate::kernels::join::{JoinTable, Matches};
use crate::kernels::workers::{ThisThread, Workers};
use crate::operators::PerBucket;
use crate::runtime::exchange::{self, HashPartitioner, Parcel, partition_by_hash};
use crate::runtime::{Job, Operator, Output, Pushed, Source, Stream};

/// Builds one table on all threads, and returns the operator that probes it. The build side must not be preserved.
pub fn broadcast(job: &Job, join: &Join, build: Vec<Parcel>) -> Result<Arc<dyn Operator>> {
    let chunks: Vec<_> = exchange::broadcast(job, build)?.into_iter().map(|parcel| parcel.chunk).collect();
    let built = Built::new(join, chunks, job.sizes().batch_rows, job)?;
    job.check_memory("a join's table")?;
    Ok(Arc::new(Probe { join: join.clone(), built }))
}

/// Partitions both sides so finely that each bucket's table and columns stay in cache while it is joined.
pub fn repartition(job: &Job, join: &Join, build: &Stream, probe: &Stream) -> Result<Arc<dyn Source>> {
    let build = partition_by_hash(job, build, &join.build.keys, false, "a join")?;
    let probe = partition_by_hash(job, probe, &join.probe.keys, false, "a join")?;
    // A small build side still needs enough buckets to share out the probing.
    let planned_rows = HashPartitioner::total_rows(job, &build)?.max(HashPartitioner::total_rows(job, &probe)? / 2);
    let build = HashPartitioner::exchange(job, build, planned_rows)?;
    let probe = HashPartitioner::exchange(job, probe, planned_rows)?;

    let (join, batch_rows) = (join.clone(), job.sizes().batch_rows);
    Ok(PerBucket::source(build.len(), move |bucket, output| {
        let built = Built::new(&join, build.take(bucket), batch_rows, &ThisThread)?;
        let mut assembler = Assembler::new(&join, &built.rows);
        for chunk in probe.take(bucket) {
            chunk.batches(batch_rows).try_for_each(|batch| built.probe(&join, &batch, &mut assembler, output))?;
        }
        if join.kind.preserves(join.build_side) && assembler.matches() == Matches::First {
            let keys = join.build.key_arrays(&built.rows);
            built.table.probe(&keys, built.rows.len(), Matches::First, batch_rows, &mut |firsts| {
                assembler.share_flags(&firsts);
                Pushed::Ok(())
            })?;
        }
        assembler.finish(output)
    }))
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
