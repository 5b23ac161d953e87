//! The two hash joins: one table that everyone shares, or a small one for each bucket.
//!
//! Building and probing are separate steps, so that a loop can keep the tables of an input that does not change.

use std::sync::Arc;

use parking_lot::Mutex;

use super::Join;
use super::assemble::Assembler;
use super::bucket::join_bucket;
use super::built::Built;
use crate::data::Chunk;
use crate::error::Result;
use crate::kernels::workers::ThisThread;
use crate::operators::FromFn;
use crate::runtime::exchange::MaterializedRows;
use crate::runtime::{Job, Operator, Output, Pushed, Source, SpillableBatches};

/// Builds one table on all threads, and returns the operator that probes it. The build side must not be preserved.
pub fn build_table(job: &Job, join: &Arc<Join>, rows: SpillableBatches, is_reused: bool) -> Result<Arc<dyn Operator>> {
    job.make_room(rows.weight())?;
    let (weight, mut built) = (rows.weight(), Built::new(job, join, rows, job)?);
    if is_reused && !join.build.keys.is_empty() && job.can_pin(weight) {
        built.cluster(job, join)?;
    }
    Ok(Arc::new(Probe { join: join.clone(), built }))
}

/// The tables of a build side that will be probed again, as far as there was room. Their rows have left their buckets.
pub struct BucketTables(Vec<Mutex<Option<Arc<Built>>>>);

impl BucketTables {
    pub fn new(buckets: usize) -> Self {
        Self((0..buckets).map(|_| Mutex::default()).collect())
    }

    fn get(&self, job: &Job, join: &Join, rows: &MaterializedRows, bucket: usize) -> Result<Option<Arc<Built>>> {
        let mut table = self.0[bucket].lock();
        if table.is_none() && job.can_pin(2 * rows.peek(bucket).weight()) {
            *table = Some(Arc::new(Built::new(job, join, rows.remove(bucket), &ThisThread)?));
        }
        Ok(table.clone())
    }
}

/// Joins sides that are partitioned so finely that each bucket's table and columns stay in cache.
pub fn join_buckets(
    job: &Job,
    join: &Arc<Join>,
    build: Arc<MaterializedRows>,
    probe: Arc<MaterializedRows>,
    tables: Option<Arc<BucketTables>>,
) -> Arc<dyn Source> {
    let (job, join) = (job.clone(), join.clone());
    FromFn::source(probe.len(), move |bucket, output| {
        match tables.as_ref().map_or(Ok(None), |tables| tables.get(&job, &join, &build, bucket))? {
            Some(built) => built.join_block(&job, &join, probe.take(bucket), &mut [], true, output),
            None => join_bucket(&job, &join, build.take(bucket), probe.take(bucket), output),
        }
    })
}

struct Probe {
    join: Arc<Join>,
    built: Built,
}

impl Operator for Probe {
    fn push(&self, chunk: Chunk, output: Output) -> Pushed {
        let mut assembler = Assembler::new(&self.join, &self.built.rows);
        let mut matched = assembler.probe_flags(&chunk);
        self.built.pair_up(&self.join, &chunk, self.join.matches(), &mut matched, &mut assembler, output)?;
        assembler.settle(&chunk, &matched, output)
    }
}
