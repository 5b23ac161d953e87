//! Moves rows that wait for a later stage to disk when memory runs short.
//!
//! Operators never decide to spill. They hold their rows as [`Kept`] handles, and whichever thread of whichever job
//! finds memory short writes out those that have waited longest. While the data fits, a handle is all that it costs.

mod codec;
mod file;
mod kept;
mod pile;

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use parking_lot::Mutex;

pub use kept::Kept;
pub use pile::Pile;

use crate::data::BufferPool;
use crate::error::Result;
use file::SpillFiles;
use kept::Batch;

/// The rows of an environment that are in memory and may leave it.
pub(super) struct Spiller {
    /// One per worker.
    queues: Vec<Queue>,
    resident_bytes: Arc<AtomicUsize>,
    files: SpillFiles,
}

#[derive(Default)]
#[repr(align(128))]
struct Queue(Mutex<Waiting>);

#[derive(Default)]
struct Waiting {
    /// The oldest first. Most are consumed without ever being spilled.
    batches: VecDeque<(Instant, Batch)>,
    len_after_pruning: usize,
}

impl Spiller {
    pub fn new(directory: PathBuf, threads: usize) -> Self {
        let queues = (0..threads).map(|_| Queue::default()).collect();
        Self { queues, resident_bytes: Arc::default(), files: SpillFiles::new(directory, threads) }
    }

    /// An estimate from the rows themselves, so it also covers memory that did not come from the pool.
    pub fn resident_bytes(&self) -> usize {
        self.resident_bytes.load(Relaxed)
    }

    /// Rows that share buffers are admitted together, since spilling only some of them would free nothing.
    pub fn admit<'a>(&self, rows: impl Iterator<Item = &'a Kept> + Clone) {
        let batch = (Instant::now(), Batch::new(rows, &self.resident_bytes));
        let mut queue = self.queues[BufferPool::worker() % self.queues.len()].0.lock();
        queue.batches.push_back(batch);
        if queue.batches.len() > 2 * queue.len_after_pruning + 16 {
            queue.batches.retain(|(_, batch)| batch.is_alive());
            queue.len_after_pruning = queue.batches.len();
        }
    }

    /// Returns whether there was anything left to spill.
    pub fn spill_oldest(&self) -> Result<bool> {
        let fronts = self.queues.iter().filter_map(|Queue(queue)| Some((queue.lock().batches.front()?.0, queue)));
        let Some((_, queue)) = fronts.min_by_key(|(admitted, _)| *admitted) else { return Ok(false) };
        // Another thread may have been quicker.
        let Some(oldest) = queue.lock().batches.pop_front() else { return Ok(true) };
        oldest.1.spill(&self.files).inspect_err(|_| queue.lock().batches.push_front(oldest))?;
        Ok(true)
    }
}
