//! The state that a delta iteration keeps between its rounds.

mod bucket;
mod keyed_rows;

use std::sync::Arc;

use parking_lot::Mutex;

use super::FromFn;
use crate::data::Field;
use crate::error::Result;
use crate::runtime::exchange::{HashShuffle, MaterializedRows};
use crate::runtime::{Job, Source};
use bucket::{Bucket, Columns};
use keyed_rows::KeyedRows;

/// A row per key, in hash buckets. Reading or changing it costs by the keys touched,
/// as long as it fits in memory.
pub struct SolutionSet {
    buckets: Vec<Mutex<Bucket>>,
    columns: Columns,
}

impl SolutionSet {
    /// `fields` are those of the rows. Like every later update, `initial` may have computed keys after them.
    pub fn new(
        job: &Job,
        initial: &HashShuffle,
        fields: &[Field],
        keys: &[usize],
        key_fields: &[Field],
    ) -> Result<Arc<Self>> {
        // The set may start empty and grow, and its rounds should still be shared out.
        let fewest = job.sizes().tasks * job.sizes().batch_rows;
        let rows = HashShuffle::co_partitioned(job, &[initial], initial.rows().max(fewest))?.remove(0);
        let buckets =
            (0..rows.len()).map(|_| Bucket::Indexed(Box::new(KeyedRows::new(fields, key_fields))).into()).collect();
        let columns = Columns { fields: fields.to_vec(), key_fields: key_fields.to_vec() };
        let set = Self { buckets, columns };
        set.insert(job, &rows, keys)?;
        Ok(Arc::new(set))
    }

    /// Lets the rows of `delta` replace those with their keys. Of several, the last wins.
    pub fn update(&self, job: &Job, delta: &HashShuffle, keys: &[usize]) -> Result<()> {
        self.insert(job, &*delta.in_buckets(job, self.buckets.len())?, keys)
    }

    /// The rows that have one of the keys in `keys`, once each.
    pub fn look_up(self: Arc<Self>, job: &Job, keys: &HashShuffle) -> Result<Arc<dyn Source>> {
        let keys = keys.in_buckets(job, self.buckets.len())?;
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

    fn insert(&self, job: &Job, rows: &MaterializedRows, keys: &[usize]) -> Result<()> {
        let changes = (0..rows.len()).map(|bucket| (bucket, rows.take(bucket))).filter(|(_, rows)| !rows.is_empty());
        job.map(changes.collect(), |(bucket, rows)| self.buckets[bucket].lock().insert(job, &self.columns, rows, keys))
            .map(drop)
    }
}
