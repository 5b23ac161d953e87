//! What the jobs of one environment share: threads and memory.

use std::path::PathBuf;

use super::admission::Admission;
use super::helpers::Helpers;
use super::spill::Spiller;
use crate::data::BufferPool;
use crate::error::Result;
use crate::kernels::hash::BUCKET_BITS;

/// The sizes at which work is cut. Tests shrink them so that a few rows cross every boundary.
#[derive(Clone, Copy, Debug)]
pub struct Sizes {
    /// The most rows in a chunk that passes through a pipeline.
    pub batch_rows: usize,
    /// The rows of a morsel, where the source is free to choose, and of a written row group.
    pub morsel_rows: usize,
    /// The bytes of a morsel of a text file.
    pub morsel_bytes: usize,
    /// The rows of a bucket whose table and columns still fit a core's cache.
    pub bucket_rows: usize,
    /// The groups that a worker aggregates by itself before it hands them to the buckets.
    pub local_groups: usize,
    /// The most that the rows of one task weigh, as when it sorts or joins a bucket. It may need thrice that in all.
    pub task_bytes: usize,
    /// The memory in use beyond which waiting rows are spilled.
    pub resident_bytes: usize,
    /// The most that is given to tables which cannot spill, where an operator could do without them.
    pub pinned_bytes: usize,
    /// The tasks that keep all threads busy. It follows the parallelism, so that the threads change no result.
    pub tasks: usize,
}

impl Sizes {
    pub const NORMAL: Self = Self {
        batch_rows: 1 << 14,
        morsel_rows: 1 << 17,
        morsel_bytes: 1 << 22,
        bucket_rows: 1 << 15,
        local_groups: 1 << 18,
        task_bytes: 128 << 20,
        resident_bytes: usize::MAX,
        pinned_bytes: usize::MAX,
        tasks: 16,
    };
    pub const TINY: Self =
        Self { batch_rows: 3, morsel_rows: 5, morsel_bytes: 23, bucket_rows: 4, local_groups: 4, ..Self::NORMAL };

    /// Spills every row that waits, and finds all but the smallest buckets too large.
    pub fn always_spilling(self) -> Self {
        Self { task_bytes: 400, resident_bytes: 0, pinned_bytes: 0, ..self }
    }

    pub fn within(self, memory_limit: usize, threads: usize) -> Self {
        /// Any less, and describing the pieces would take more memory than their rows.
        const LEAST_TASK_BYTES: usize = 256 << 10;
        Self {
            task_bytes: self.task_bytes.min((memory_limit / threads / 8).max(LEAST_TASK_BYTES)),
            resident_bytes: self.resident_bytes.min(memory_limit / 3 * 2),
            pinned_bytes: self.pinned_bytes.min(memory_limit / 8 * 5),
            ..self
        }
    }

    /// More tasks than needed are slow, since an exchange cuts the rows of every task into a piece for every other.
    pub fn for_parallelism(self, parallelism: usize) -> Self {
        Self { tasks: self.tasks.max(4 * parallelism), ..self }
    }

    /// The most buckets of an exchange, as a power of two. Beyond 256, copying into them slows down, so only many cores pay for it.
    pub fn bucket_bits(self) -> u32 {
        (4 * self.tasks).next_power_of_two().ilog2().clamp(8, BUCKET_BITS)
    }

    /// The rows of a morsel of a collection. A small one is cut finer, since a closure may take long for each row.
    pub fn morsel_rows_among(self, rows: u64) -> usize {
        (rows / 64).max(256).min(self.morsel_rows as u64) as usize
    }

    /// The rows of a bucket. Those of a small input are smaller, so that there are enough for every thread.
    pub fn bucket_rows_among(self, rows: usize) -> usize {
        rows.div_ceil(self.tasks).max(self.batch_rows).min(self.bucket_rows)
    }

    /// The bytes of rows that go to another process together.
    pub fn message_bytes(self) -> usize {
        (self.morsel_bytes / 4).max(200)
    }

    /// The buckets that a hash exchange of so many rows is read in.
    pub fn hash_buckets(self, rows: usize) -> usize {
        rows.div_ceil(self.bucket_rows_among(rows)).next_power_of_two().min(1 << self.bucket_bits())
    }

    /// The buckets that a sort cuts so many rows into.
    pub fn range_buckets(self, rows: usize) -> usize {
        rows.div_ceil(self.bucket_rows_among(rows)).clamp(1, 1 << self.bucket_bits())
    }

    /// The rows of a task that decodes, copies or indexes some of `rows`.
    pub fn task_rows_among(self, rows: usize) -> usize {
        rows.div_ceil(self.tasks).max(self.bucket_rows).min(self.morsel_rows)
    }
}

pub struct Resources {
    pub(super) helpers: Helpers,
    pub(super) threads: usize,
    pub(super) memory: BufferPool,
    pub(super) spiller: Spiller,
    pub(super) sizes: Sizes,
    pub(super) admission: Admission,
}

impl Resources {
    pub fn new(threads: usize, memory_limit: usize, temp_dir: PathBuf, sizes: Sizes) -> Result<Self> {
        let sizes = sizes.within(memory_limit, threads);
        // The threads that help take their share first.
        let jobs_at_once = (memory_limit / 4 / sizes.task_bytes).saturating_sub(threads - 1).max(1);
        Ok(Self {
            helpers: Helpers::new(threads)?,
            threads,
            memory: BufferPool::new(threads, memory_limit),
            spiller: Spiller::new(temp_dir, threads),
            sizes,
            admission: Admission::new(jobs_at_once),
        })
    }

    /// No memory limit.
    #[cfg(test)]
    pub fn for_test(threads: usize, sizes: Sizes) -> std::sync::Arc<Self> {
        Self::new(threads, usize::MAX, std::env::temp_dir(), sizes).unwrap().into()
    }
}
