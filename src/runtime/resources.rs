//! What the jobs of one environment share: threads, memory and the way to the other ranks.

use std::path::PathBuf;
use std::sync::Arc;

use super::exchange::Transport;
use super::helpers::Helpers;
use super::spill::Spiller;
use crate::data::BufferPool;
use crate::error::Result;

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
    /// The tasks that keep all threads busy. It follows the parallelism, which unlike the threads is the same on all ranks.
    pub tasks: usize,
}

impl Sizes {
    pub const NORMAL: Self = Self {
        batch_rows: 1 << 13,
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

    /// The rows of a morsel of a collection. A small one is cut finer, since a closure may take long for each row.
    pub fn morsel_rows_among(self, rows: u64) -> usize {
        (rows / 64).max(256).min(self.morsel_rows as u64) as usize
    }

    /// The rows of a bucket. Those of a small input are smaller, so that there are enough for every thread.
    pub fn bucket_rows_among(self, rows: usize) -> usize {
        rows.div_ceil(self.tasks).max(self.batch_rows).min(self.bucket_rows)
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
    pub(super) transport: Arc<dyn Transport>,
}

impl Resources {
    pub fn new(
        threads: usize,
        memory_limit: usize,
        temp_dir: PathBuf,
        sizes: Sizes,
        transport: Arc<dyn Transport>,
    ) -> Result<Self> {
        Ok(Self {
            helpers: Helpers::new(threads)?,
            threads,
            memory: BufferPool::new(threads, memory_limit),
            spiller: Spiller::new(temp_dir, threads),
            sizes: sizes.within(memory_limit, threads),
            transport,
        })
    }

    /// One rank and no memory limit.
    #[cfg(test)]
    pub fn for_test(threads: usize, sizes: Sizes) -> Arc<Self> {
        Arc::new(Self::new(threads, usize::MAX, std::env::temp_dir(), sizes, Arc::new(super::exchange::Alone)).unwrap())
    }
}
