//! Writes rows as the messages of a dataset, and reads them back in order.
//!
//! ```text
//! | an IPC stream | its partition | the task that wrote it | its number among that task's messages |
//! ```

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use hashbrown::HashMap;
use parking_lot::Mutex;

use super::Fetch;
use super::dataset::{Bucket, Dataset, DatasetId, RemoteRows, Totals};
use super::protocol::Fault;
use crate::error::{Error, Result};
use crate::kernels::hash::mix;
use crate::runtime::exchange::{HashShuffle, MaterializedRows};
use crate::runtime::{Job, SpillableBatches, wire};

const TRAILER_BYTES: usize = 3 * size_of::<u32>();

pub struct ShuffleWriter<'a> {
    push: &'a dyn Fn(usize, Vec<u8>) -> Result<()>,
    task: usize,
    messages: usize,
    pub totals: BTreeMap<usize, Totals>,
}

impl<'a> ShuffleWriter<'a> {
    pub fn new(task: usize, push: &'a dyn Fn(usize, Vec<u8>) -> Result<()>) -> Self {
        Self { push, task, messages: 0, totals: BTreeMap::new() }
    }

    pub fn write(&mut self, job: &Job, partition: usize, rows: SpillableBatches) -> Result<()> {
        for run in rows.into_runs(job.sizes().message_bytes()).into_iter().filter(|run| !run.is_empty()) {
            job.check_stop()?;
            let (rows, mut message) = (run.len(), wire::encode_rows(&run.load()?)?);
            message.extend([partition, self.task, self.messages].iter().flat_map(|&word| (word as u32).to_le_bytes()));
            let totals = Totals { rows, bytes: message.len(), digest: digest_of(&message) };
            (self.push)(partition, message)?;
            self.totals.entry(partition).or_default().add(totals);
            self.messages += 1;
        }
        Ok(())
    }

    /// Each bucket becomes a partition, from `first` on.
    pub fn write_buckets(&mut self, job: &Job, first: usize, rows: &MaterializedRows) -> Result<()> {
        (0..rows.len()).try_for_each(|bucket| self.write(job, first + bucket, rows.remove(bucket)))
    }
}

fn digest_of(message: &[u8]) -> u64 {
    mix(crc32fast::hash(message).into())
}

pub struct ShuffleReader {
    job: Job,
    source: Arc<dyn Fetch>,
    /// Each request has a cost of its own, so it also brings the next small partitions.
    read_ahead: Mutex<HashMap<(DatasetId, usize), SpillableBatches>>,
    changed: OnceLock<DatasetId>,
}

impl ShuffleReader {
    pub fn new(job: &Job, source: Arc<dyn Fetch>) -> Arc<Self> {
        Arc::new(Self { job: job.clone(), source, read_ahead: Mutex::default(), changed: OnceLock::new() })
    }

    /// Nothing is fetched until a bucket is read.
    pub fn rows(self: &Arc<Self>, rows: &RemoteRows) -> MaterializedRows {
        let (reader, RemoteRows { dataset, buckets, partition_sizes }) = (self.clone(), rows.clone());
        let bucket_rows = buckets.iter().map(|bucket| bucket.rows).collect();
        MaterializedRows::remote(bucket_rows, partition_sizes, move |bucket| reader.bucket(&dataset, &buckets[bucket]))
    }

    /// `rows` are cut as finely as the hash allows.
    pub fn hashed(self: &Arc<Self>, rows: &RemoteRows) -> HashShuffle {
        let (reader, rows) = (self.clone(), rows.clone());
        HashShuffle::remote(rows.rows(), move |count| reader.rows(&rows.clone().in_partitions(count).merged()))
    }

    /// What an error of those who read here comes down to.
    pub fn fault(&self, error: Error) -> Fault {
        self.changed.get().map_or_else(|| error.into(), |&dataset| Fault::Changed(dataset))
    }

    fn bucket(&self, dataset: &Dataset, bucket: &Bucket) -> Result<SpillableBatches> {
        let (mut read_ahead, mut rows, mut wanted) = (self.read_ahead.lock(), SpillableBatches::default(), bucket.rows);
        for partition in bucket.partitions.clone().filter(|&partition| dataset.partitions[partition].rows > 0) {
            if wanted > 0 && !read_ahead.contains_key(&(dataset.id, partition)) {
                let fetched = self.fetch(dataset, self.worth_one_request(dataset, partition))?;
                read_ahead.extend(fetched.into_iter().map(|(partition, rows)| ((dataset.id, partition), rows)));
            }
            for batch in read_ahead.remove(&(dataset.id, partition)).unwrap_or_default().0 {
                let taken = batch.len().min(wanted);
                wanted -= taken;
                match taken {
                    0 => {}
                    all if all == batch.len() => rows.0.push(batch),
                    some => rows.0.push(batch.load()?.slice(0, some).into()),
                }
            }
        }
        Ok(rows)
    }

    fn worth_one_request(&self, dataset: &Dataset, first: usize) -> Range<usize> {
        let (most, mut bytes) = ((8 * self.job.sizes().message_bytes()).min(self.job.sizes().task_bytes), 0);
        let fitting = dataset.partitions[first..].iter().take_while(|totals| {
            bytes += totals.bytes;
            bytes <= most
        });
        first..first + fitting.count().max(1)
    }

    fn fetch(&self, dataset: &Dataset, partitions: Range<usize>) -> Result<BTreeMap<usize, SpillableBatches>> {
        let mut messages = BTreeMap::new();
        self.source.fetch(dataset.id, partitions.clone(), &mut |mut message| {
            self.job.check_stop()?;
            let (digest, trailer) = (digest_of(&message), message.split_off(message.len() - TRAILER_BYTES));
            let [partition, task, number] = [0, 1, 2].map(|word| u32::from_le_bytes(trailer.as_chunks().0[word]));
            messages.insert((partition as usize, task, number), (digest, self.job.keep(wire::decode_rows(message)?)?));
            Ok(())
        })?;
        let (mut fetched, mut found) = (BTreeMap::<usize, SpillableBatches>::new(), 0_u64);
        for ((partition, ..), (digest, batch)) in messages {
            fetched.entry(partition).or_default().0.push(batch);
            found = found.wrapping_add(digest);
        }
        if found != dataset.partitions[partitions].iter().fold(0, |sum, totals| totals.digest.wrapping_add(sum)) {
            self.changed.get_or_init(|| dataset.id);
            return Err(Error::cluster("a task that was run again has made other rows"));
        }
        Ok(fetched)
    }
}
