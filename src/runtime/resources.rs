//! What the jobs of one environment share: threads, memory and the way to the other ranks.

use std::sync::Arc;

use super::exchange::Transport;
use crate::data::BufferPool;
use crate::error::{Error, ErrorKind, Result};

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
}

impl Sizes {
    pub const NORMAL: Self = Self {
        batch_rows: 1 << 13,
        morsel_rows: 1 << 17,
        morsel_bytes: 1 << 22,
        bucket_rows: 1 << 15,
        local_groups: 1 << 18,
    };
    pub const TINY: Self = Self { batch_rows: 3, morsel_rows: 5, morsel_bytes: 23, bucket_rows: 4, local_groups: 4 };

    /// The rows of a morsel of a collection. A small one is cut finer, since a closure may take long for each row.
    pub fn morsel_rows_among(self, rows: u64) -> usize {
        (rows / 64).max(256).min(self.morsel_rows as u64) as usize
    }
}

pub struct Resources {
    /// The thread that starts a job works too, so this has one thread fewer than `threads`.
    pub(super) helpers: Option<rayon::ThreadPool>,
    pub(super) threads: usize,
    pub(super) memory: BufferPool,
    pub(super) sizes: Sizes,
    pub(super) transport: Arc<dyn Transport>,
}

impl Resources {
    pub fn new(threads: usize, memory_limit: usize, sizes: Sizes, transport: Arc<dyn Transport>) -> Result<Self> {
        let start_helpers = || {
            rayon::ThreadPoolBuilder::new()
                .num_threads(threads - 1)
                .thread_name(|index| format!("arrowset-{index}"))
                .stack_size(8 << 20)
                .build()
                .map_err(|cause| {
                    Error::new(ErrorKind::Limit, format!("cannot start {threads} threads: {cause}"))
                        .with_help("lower `threads` or ARROWSET_THREADS")
                })
        };
        let helpers = (threads > 1).then(start_helpers).transpose()?;
        Ok(Self { helpers, threads, memory: BufferPool::new(threads, memory_limit), sizes, transport })
    }

    /// One rank and no memory limit.
    #[cfg(test)]
    pub fn for_test(threads: usize, sizes: Sizes) -> Arc<Self> {
        Arc::new(Self::new(threads, usize::MAX, sizes, Arc::new(super::exchange::Alone)).unwrap())
    }
}
