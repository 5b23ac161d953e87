//! Moves rows that wait for a later stage to disk when memory runs short.
//!
//! Operators never decide to spill. They hold their rows as [`SpillableBatch`] handles, and whichever thread of whichever job
//! finds memory short writes out those that have waited longest. While the data fits, a handle is all that it costs.

mod batch;
mod batches;
mod codec;
mod file;
mod sort;

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

pub use batch::SpillableBatch;
pub use batches::SpillableBatches;
pub use codec::spill_round_trip;
pub use sort::external_sort;

use crate::data::BufferPool;
use crate::error::Result;
use crate::sync::Mutex;
use batch::SpillGroup;
use file::SpillFiles;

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
    batches: VecDeque<(Instant, SpillGroup)>,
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
    pub fn admit<'a>(&self, rows: impl Iterator<Item = &'a SpillableBatch> + Clone) {
        let batch = (Instant::now(), SpillGroup::new(rows, &self.resident_bytes));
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::{Chunk, PoolVec, values};

    fn numbers(first: i64) -> SpillableBatch {
        Chunk::from_arrays([PoolVec::from_exact([first, first + 1].into_iter()).into_array(None)], 2).into()
    }

    fn first_of(chunk: Result<Chunk>) -> i64 {
        values::<i64>(chunk.unwrap().column(0).source())[0]
    }

    #[test]
    fn rows_survive_any_order_of_spilling_reading_and_dropping() {
        crate::sync::explore(|| {
            let spiller = &Spiller::new(std::env::temp_dir(), 1);
            let shared = &numbers(100);
            spiller.admit([shared].into_iter());
            shuttle::thread::scope(|scope| {
                for first in [0, 10] {
                    scope.spawn(move || {
                        // The later rows may take the space that the earlier ones had on disk.
                        for first in [first, first + 4] {
                            let (a, b) = (numbers(first), numbers(first + 2));
                            spiller.admit([&a, &b].into_iter());
                            assert_eq!(first_of(a.into_chunk()), first);
                            spiller.spill_oldest().unwrap();
                            assert_eq!([first_of(b.load()), first_of(shared.load())], [first + 2, 100]);
                        }
                    });
                }
                scope.spawn(move || while spiller.spill_oldest().unwrap() {});
            });
            while spiller.spill_oldest().unwrap() {}
            assert_eq!((spiller.resident_bytes(), first_of(shared.load())), (0, 100));
        });
    }

    #[test]
    fn a_failed_spill_loses_no_rows() {
        crate::sync::explore(|| {
            let (spiller, rows) = (&Spiller::new("/no/such/directory".into(), 1), &numbers(7));
            spiller.admit([rows].into_iter());
            shuttle::thread::scope(|scope| {
                scope.spawn(move || _ = spiller.spill_oldest());
                scope.spawn(move || _ = spiller.spill_oldest());
                scope.spawn(move || assert_eq!(first_of(rows.load()), 7));
            });
            assert!(spiller.spill_oldest().is_err() && spiller.resident_bytes() > 0);
        });
    }
}
