//! The state that a delta iteration keeps between its rounds.

mod bucket;
mod keyed_rows;

use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};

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
    buckets: Arc<[Mutex<Versioned>]>,
    columns: Arc<Columns>,
    /// On a cluster, the first rows and each round's changes. A bucket catches up with them when it is read.
    history: Vec<Changes>,
}

/// Rows in the set's buckets, and their key columns.
type Changes = (Arc<MaterializedRows>, Vec<usize>);

struct Versioned {
    rows: Bucket,
    /// How much of the history it has.
    version: usize,
}

impl Versioned {
    fn empty(columns: &Columns) -> Self {
        Self { rows: Bucket::Indexed(Box::new(KeyedRows::new(&columns.fields, &columns.key_fields))), version: 0 }
    }
}

impl SolutionSet {
    /// A set without rows, of the size for its `first_rows`. `fields` are those of the rows.
    pub fn new(job: &Job, first_rows: usize, fields: &[Field], key_fields: Vec<Field>) -> Self {
        // The set may start empty and grow, and its rounds should still be shared out.
        let count = job.sizes().hash_buckets(first_rows.max(job.sizes().tasks * job.sizes().batch_rows));
        let columns = Arc::new(Columns { fields: fields.to_vec(), key_fields });
        Self { buckets: (0..count).map(|_| Versioned::empty(&columns).into()).collect(), columns, history: Vec::new() }
    }

    /// Lets the rows of `delta` replace those with their keys. Of several, the last wins. Computed keys follow the fields.
    pub fn update(&self, job: &Job, delta: &HashShuffle, keys: &[usize]) -> Result<()> {
        let rows = delta.in_buckets(job, self.buckets.len())?;
        let changes = (0..rows.len()).map(|bucket| (bucket, rows.take(bucket))).filter(|(_, rows)| !rows.is_empty());
        let insert =
            |(bucket, rows): (usize, _)| self.buckets[bucket].lock().rows.insert(job, &self.columns, rows, keys);
        job.map(changes.collect(), insert).map(drop)
    }

    /// The set as these updates make it. It shares its buckets with this one, so tasks do not repeat each other's work.
    pub fn after(&self, job: &Job, updates: &[(HashShuffle, &[usize])]) -> Result<Self> {
        let changes =
            |(rows, keys): &(HashShuffle, &[usize])| Ok((rows.in_buckets(job, self.buckets.len())?, keys.to_vec()));
        let history = updates.iter().map(changes).collect::<Result<_>>()?;
        Ok(Self { buckets: self.buckets.clone(), columns: self.columns.clone(), history })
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
            self.current(&job, bucket)?.rows.find(&job, &self.columns, keys, output)
        }))
    }

    pub fn rows(self: Arc<Self>, job: &Job) -> Arc<dyn Source> {
        let job = job.clone();
        FromFn::source(self.buckets.len(), move |bucket, output| {
            self.current(&job, bucket)?.rows.all(&job, &self.columns, output)
        })
    }

    fn current(&self, job: &Job, position: usize) -> Result<MutexGuard<'_, Versioned>> {
        let mut bucket = self.buckets[position].lock();
        if bucket.version == self.history.len() {
            return Ok(bucket);
        }
        // A failure leaves it empty, and so does an earlier round that has to run again.
        let known = std::mem::replace(&mut *bucket, Versioned::empty(&self.columns));
        let mut own = if known.version <= self.history.len() { known } else { Versioned::empty(&self.columns) };
        for (changes, keys) in &self.history[own.version..] {
            let rows = changes.take(position);
            if !rows.is_empty() {
                own.rows.insert(job, &self.columns, rows, keys)?;
            }
        }
        *bucket = Versioned { version: self.history.len(), ..own };
        Ok(bucket)
    }
}
