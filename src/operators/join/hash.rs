//! The two hash joins: one table that everyone shares, or a small one for each bucket.
//!
//! Building and probing are separate steps, so that a loop can keep the tables of an input that does not change.

use std::sync::Arc;

use parking_lot::Mutex;

use super::assemble::Assembler;
use super::bucket::{Built, join_bucket};
use super::{Join, JoinInput};
use crate::data::Chunk;
use crate::error::Result;
use crate::kernels::workers::ThisThread;
use crate::operators::FromFn;
use crate::runtime::exchange::{self, Buckets, HashPartitioner, Parcel, exchange_by, partition_by_hash};
use crate::runtime::{Job, Operator, Output, Pile, Pushed, Source, Stream};

/// Whether every rank has the memory for a table of the rows of all. If not, the join must be [`Repartitioned`].
pub fn can_broadcast(job: &Job, build: &[Parcel]) -> Result<bool> {
    job.can_pin_everywhere(Pile::from_iter(build.to_vec()).weight())
}

/// Builds one table on all threads, and returns the operator that probes it. The build side must not be preserved.
pub fn broadcast(job: &Job, join: &Join, build: Vec<Parcel>, is_reused: bool) -> Result<Arc<dyn Operator>> {
    let rows = Pile::from_iter(exchange::broadcast(job, build)?);
    job.make_room(rows.weight())?;
    let (weight, mut built) = (rows.weight(), Built::new(job, join, rows, job)?);
    if is_reused && !join.build.keys.is_empty() && job.can_pin(weight) {
        built.cluster(job, join)?;
    }
    Ok(Arc::new(Probe { join: join.clone(), built }))
}

/// A build side that is partitioned so finely that each bucket's table and columns stay in cache while it is joined.
pub struct Repartitioned {
    join: Join,
    rows: Buckets,
    /// Fixes the number of buckets for every probe side.
    planned_rows: usize,
    /// If they will be probed again, the tables that there was room to keep. Their rows have left `rows`.
    tables: Option<Vec<Mutex<Option<Arc<Built>>>>>,
}

impl Repartitioned {
    /// `probe_rows` is an estimate.
    pub fn new(job: &Job, join: &Join, build: &Stream, probe_rows: usize, is_reused: bool) -> Result<Arc<Self>> {
        let (rows, planned_rows) = match &join.partitioner {
            Some(custom) => (exchange_by(job, build, &join.build.keys, &**custom, join.partitions)?, 0),
            None => {
                let partitioners = partition_by_hash(job, build, &join.build.keys, false)?;
                // A small build side still needs enough buckets to share out the probing.
                let fewest = (probe_rows / 2).max(4 * join.partitions * job.sizes().batch_rows);
                let planned_rows = HashPartitioner::total_rows(job, &partitioners)?.max(fewest);
                (HashPartitioner::exchange(job, partitioners, planned_rows)?, planned_rows)
            }
        };
        let tables = is_reused.then(|| (0..rows.len()).map(|_| Mutex::default()).collect());
        Ok(Arc::new(Self { join: join.clone(), rows, planned_rows, tables }))
    }

    pub fn probe(self: Arc<Self>, job: &Job, probe: &Stream) -> Result<Arc<dyn Source>> {
        let Join { probe: JoinInput { keys, .. }, partitioner, partitions, .. } = &self.join;
        let probe = match partitioner {
            Some(custom) => exchange_by(job, probe, keys, &**custom, *partitions)?,
            None => HashPartitioner::exchange(job, partition_by_hash(job, probe, keys, false)?, self.planned_rows)?,
        };
        let job = job.clone();
        Ok(FromFn::source(probe.len(), move |bucket, output| {
            let (join, probe) = (&self.join, probe.take(bucket));
            match &self.tables {
                None => join_bucket(&job, join, self.rows.take(bucket), probe, output),
                Some(tables) => match self.lasting_table(&job, bucket, &tables[bucket])? {
                    Some(built) => built.join_block(&job, join, probe, &mut [], true, output),
                    None => join_bucket(&job, join, self.rows.peek(bucket), probe, output),
                },
            }
        }))
    }

    fn lasting_table(&self, job: &Job, bucket: usize, table: &Mutex<Option<Arc<Built>>>) -> Result<Option<Arc<Built>>> {
        let mut table = table.lock();
        if table.is_none() && job.can_pin(2 * self.rows.peek(bucket).weight()) {
            *table = Some(Arc::new(Built::new(job, &self.join, self.rows.take(bucket), &ThisThread)?));
        }
        Ok(table.clone())
    }
}

struct Probe {
    join: Join,
    built: Built,
}

impl Operator for Probe {
    fn push(&self, chunk: Chunk, output: Output) -> Pushed {
        let mut assembler = Assembler::new(&self.join, &self.built.rows);
        let mut matched = assembler.probe_flags(&chunk);
        self.built.pair_up(&self.join, &chunk, &mut matched, &mut assembler, output)?;
        assembler.settle(&chunk, &matched, output)
    }
}
