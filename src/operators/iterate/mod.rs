//! The state that a delta iteration keeps between its rounds.

mod bucket;
mod keyed_rows;

use std::sync::Arc;

use parking_lot::Mutex;

use super::FromFn;
use crate::data::Field;
use crate::error::Result;
use crate::runtime::exchange::{Buckets, HashPartitioner, partition_by_hash};
use crate::runtime::{Job, Source, Stream};
use bucket::{Bucket, Columns};
use keyed_rows::KeyedRows;

/// A row per key, in hash buckets that stay on their ranks. Reading or changing it costs by the keys touched,
/// as long as it fits in memory.
pub struct SolutionSet {
    buckets: Vec<Mutex<Bucket>>,
    columns: Columns,
    /// Fixes the number of buckets for every later exchange.
    planned_rows: usize,
}

impl SolutionSet {
    /// `fields` are those of the rows. Like every later update, `initial` may have computed keys after them.
    pub fn new(
        job: &Job,
        initial: &Stream,
        fields: &[Field],
        keys: &[usize],
        key_fields: &[Field],
    ) -> Result<Arc<Self>> {
        let partitioners = partition_by_hash(job, initial, keys, true)?;
        // The set may start empty and grow, and its rounds should still be shared out.
        let fewest = job.sizes().tasks * job.sizes().batch_rows;
        let planned_rows = HashPartitioner::total_rows(job, &partitioners)?.max(fewest);
        let rows = HashPartitioner::exchange(job, partitioners, planned_rows)?;
        let buckets =
            (0..rows.len()).map(|_| Bucket::Indexed(Box::new(KeyedRows::new(fields, key_fields))).into()).collect();
        let columns = Columns { fields: fields.to_vec(), key_fields: key_fields.to_vec() };
        let set = Self { buckets, columns, planned_rows };
        set.insert(job, &rows, keys)?;
        Ok(Arc::new(set))
    }

    /// Runs `delta` to its end, and only then lets its rows replace those with their keys. Of several, the last wins.
    pub fn update(&self, job: &Job, delta: &Stream, keys: &[usize]) -> Result<()> {
        self.insert(job, &self.exchange(job, delta, keys, true)?, keys)
    }

    /// The rows that have one of the keys in `keys`, once each.
    pub fn look_up(self: Arc<Self>, job: &Job, keys: &Stream, width: usize) -> Result<Arc<dyn Source>> {
        let keys = self.exchange(job, keys, &(0..width).collect::<Vec<_>>(), false)?;
        let job = job.clone();
        Ok(FromFn::source(keys.len(), move |bucket, output| {
            let keys = keys.take(bucket);
            if keys.is_empty() {
                return Ok(());
            }
            self.buckets[bucket].lock().find(&job, &self.columns, keys, output)
        }))
    }

    pub fn rows(self: Arc<Self>, job: &Job) -> Arc<dyn Source> {
        let job = job.clone();
        FromFn::source(self.buckets.len(), move |bucket, output| {
            self.buckets[bucket].lock().all(&job, &self.columns, output)
        })
    }

    fn exchange(&self, job: &Job, stream: &Stream, keys: &[usize], keeps_order: bool) -> Result<Buckets> {
        HashPartitioner::exchange(job, partition_by_hash(job, stream, keys, keeps_order)?, self.planned_rows)
    }

    fn insert(&self, job: &Job, rows: &Buckets, keys: &[usize]) -> Result<()> {
        let changes = (0..rows.len()).map(|bucket| (bucket, rows.take(bucket))).filter(|(_, rows)| !rows.is_empty());
        job.map(changes.collect(), |(bucket, rows)| self.buckets[bucket].lock().insert(job, &self.columns, rows, keys))
            .map(drop)
    }
}
