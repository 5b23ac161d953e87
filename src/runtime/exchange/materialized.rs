//! The rows that a stage has finished, in buckets that are the morsels of the next.

use std::sync::Arc;

use parking_lot::Mutex;

use super::ShuffleBlock;
use crate::data::Chunk;
use crate::error::Result;
use crate::kernels::combine::{BucketOrder, scatter_chunks};
use crate::runtime::{Job, Output, Pushed, Source, SpillableBatch, SpillableBatches, Stream, even_runs};

/// A bucket is the unit of everything that follows: one task takes it, works on it in cache, and frees it.
pub struct MaterializedRows {
    buckets: Vec<Mutex<SpillableBatches>>,
    /// How many buckets each logical partition has.
    partition_sizes: Vec<usize>,
    /// Whether a bucket stays after it has been taken.
    is_reread: bool,
    remote: Option<RemoteBuckets>,
}

/// Buckets that lie on other machines, and are fetched each time that they are read.
struct RemoteBuckets {
    rows: Vec<usize>,
    fetch: Box<dyn Fn(usize) -> Result<SpillableBatches> + Send + Sync>,
}

impl MaterializedRows {
    /// Each bucket is a partition, and has its rows in the order of the morsels that they came from.
    pub fn exchange(mut blocks: Vec<ShuffleBlock>, count: usize) -> Self {
        let mut buckets = vec![SpillableBatches::default(); count];
        blocks.sort_by_key(|block| block.morsel);
        blocks.into_iter().for_each(|block| buckets[block.bucket].0.push(block.rows));
        Self::of(buckets)
    }

    /// Keeps the morsels and the partitions that the blocks had in their stream.
    pub fn by_morsel(mut blocks: Vec<ShuffleBlock>, partition_sizes: Vec<usize>) -> Self {
        blocks.iter_mut().for_each(|block| block.bucket = block.morsel);
        Self::exchange(blocks, partition_sizes.iter().sum()).with_partition_sizes(partition_sizes)
    }

    /// Buckets with so many `rows` each, which `fetch` brings from other machines.
    pub fn remote(
        rows: Vec<usize>,
        partition_sizes: Vec<usize>,
        fetch: impl Fn(usize) -> Result<SpillableBatches> + Send + Sync + 'static,
    ) -> Self {
        let empty = Self::of(vec![SpillableBatches::default(); rows.len()]);
        Self { partition_sizes, remote: Some(RemoteBuckets { rows, fetch: Box::new(fetch) }), ..empty }
    }

    /// Cuts the chunks into buckets of about `rows` rows.
    pub fn from_chunks(chunks: impl IntoIterator<Item = Chunk>, rows: usize) -> Self {
        Self::from_batches(chunks.into_iter().flat_map(|chunk| Vec::from_iter(chunk.batches(rows))).collect(), rows)
    }

    /// Joins the chunks into buckets of about `rows` rows.
    pub fn from_batches(batches: SpillableBatches, rows: usize) -> Self {
        let (mut buckets, mut filled) = (Vec::new(), rows);
        for batch in batches.0 {
            if filled >= rows {
                buckets.push(SpillableBatches::default());
                filled = 0;
            }
            filled += batch.len();
            buckets.last_mut().into_iter().for_each(|bucket| bucket.0.push(batch.clone()));
        }
        Self::of(buckets)
    }

    /// Puts the buckets of each in a row, as one partition.
    pub fn concatenate(partitions: Vec<Self>) -> Self {
        let (partition_sizes, is_reread) =
            (partitions.iter().map(Self::len).collect(), partitions.iter().any(|rows| rows.is_reread));
        let buckets = partitions.into_iter().flat_map(|rows| rows.buckets).collect();
        Self { buckets, partition_sizes, is_reread, remote: None }
    }

    fn of(buckets: Vec<SpillableBatches>) -> Self {
        Self {
            partition_sizes: vec![1; buckets.len()],
            buckets: buckets.into_iter().map(Mutex::new).collect(),
            is_reread: false,
            remote: None,
        }
    }

    /// The same rows, for any number of readings.
    pub fn reread(self) -> Self {
        self.reread_if(true)
    }

    pub fn reread_if(self, is_reread: bool) -> Self {
        Self { is_reread: is_reread || self.is_reread, ..self }
    }

    fn with_partition_sizes(self, partition_sizes: Vec<usize>) -> Self {
        Self { partition_sizes, ..self }
    }

    /// The same rows in `partitions`, with small buckets joined. Otherwise every union with itself would double a set's morsels.
    pub fn compacted(&self, partitions: usize, bucket_rows: usize) -> Self {
        let sizes = match self.partition_sizes.len() == partitions {
            true => self.partition_sizes.clone(),
            false => even_runs(self.len(), partitions).iter().map(ExactSizeIterator::len).collect(),
        };
        let mut old = (0..self.len()).map(|bucket| self.take(bucket));
        let compact = |size| {
            let (mut buckets, mut filled) = (Vec::<SpillableBatches>::new(), bucket_rows);
            for rows in old.by_ref().take(size).filter(|rows| !rows.is_empty()) {
                if filled >= bucket_rows {
                    buckets.push(SpillableBatches::default());
                    filled = 0;
                }
                filled += rows.len();
                buckets.last_mut().expect("one was added").0.extend(rows.0);
            }
            Self::of(buckets)
        };
        Self::concatenate(sizes.into_iter().map(compact).collect()).reread_if(self.is_reread)
    }

    /// The number of buckets.
    pub fn len(&self) -> usize {
        self.buckets.len()
    }

    pub fn is_remote(&self) -> bool {
        self.remote.is_some()
    }

    pub fn partition_sizes(&self) -> &[usize] {
        &self.partition_sizes
    }

    pub fn rows(&self) -> usize {
        self.bucket_rows().sum()
    }

    pub fn bucket_rows(&self) -> impl Iterator<Item = usize> {
        (0..self.len()).map(|bucket| match &self.remote {
            Some(remote) => remote.rows[bucket],
            None => self.buckets[bucket].lock().len(),
        })
    }

    /// A bucket's rows, which are freed with the result unless they are to be read again.
    pub fn take(&self, bucket: usize) -> SpillableBatches {
        if self.is_reread { self.peek(bucket) } else { self.remove(bucket) }
    }

    pub fn peek(&self, bucket: usize) -> SpillableBatches {
        self.fetch(bucket).unwrap_or_else(|| self.buckets[bucket].lock().clone())
    }

    pub fn remove(&self, bucket: usize) -> SpillableBatches {
        self.fetch(bucket).unwrap_or_else(|| std::mem::take(&mut self.buckets[bucket].lock()))
    }

    fn fetch(&self, bucket: usize) -> Option<SpillableBatches> {
        let RemoteBuckets { rows, fetch } = self.remote.as_ref()?;
        Some(fetch(bucket).unwrap_or_else(|error| SpillableBatches(vec![SpillableBatch::lost(rows[bucket], error)])))
    }

    /// All the rows in order, each with its bucket as its morsel.
    pub fn take_blocks(&self) -> Vec<ShuffleBlock> {
        self.blocks(Self::take)
    }

    pub fn peek_blocks(&self) -> Vec<ShuffleBlock> {
        self.blocks(Self::peek)
    }

    fn blocks(&self, read: fn(&Self, usize) -> SpillableBatches) -> Vec<ShuffleBlock> {
        let of_bucket =
            |morsel| read(self, morsel).0.into_iter().map(move |rows| ShuffleBlock { bucket: 0, morsel, rows });
        (0..self.len()).flat_map(of_bucket).collect()
    }

    pub fn stream(self: &Arc<Self>, job: &Job) -> Stream {
        job.stream(self.clone()).with_partition_sizes(self.partition_sizes.iter().copied())
    }
}

impl Source for MaterializedRows {
    fn morsels(&self) -> usize {
        self.len()
    }

    fn read(&self, morsel: usize, output: Output) -> Pushed {
        self.take(morsel).push_to(output)
    }
}

/// Cuts the rows of `chunks` into a block per bucket. They are copied once, or not at all if the buckets ascend.
pub fn split_into_buckets<B: Copy + Ord + Into<u32>>(
    job: &Job,
    morsel: usize,
    chunks: &[Chunk],
    bucket_of_row: &[B],
    buckets: usize,
) -> Result<Vec<ShuffleBlock>> {
    let mut blocks = Vec::new();
    if bucket_of_row.is_sorted() {
        let mut rest = bucket_of_row;
        for chunk in chunks {
            let (chunk, mut offset) = (Arc::new(chunk.clone()), 0);
            while offset < chunk.len() {
                let len = rest[..chunk.len() - offset].partition_point(|&bucket| bucket == rest[0]);
                blocks.push(ShuffleBlock {
                    bucket: rest[0].into() as usize,
                    morsel,
                    rows: SpillableBatch::slice_of(&chunk, offset..offset + len),
                });
                (offset, rest) = (offset + len, &rest[len..]);
            }
        }
    } else {
        let places = BucketOrder::new(bucket_of_row, buckets);
        let scattered = Arc::new(scatter_chunks(chunks, &places)?);
        for (bucket, rows) in places.ranges().enumerate().filter(|(_, rows)| !rows.is_empty()) {
            blocks.push(ShuffleBlock { bucket, morsel, rows: SpillableBatch::slice_of(&scattered, rows) });
        }
    }
    job.keep_together(blocks.iter().map(|block| &block.rows))?;
    Ok(blocks)
}
