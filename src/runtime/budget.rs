//! How a job stays within its environment's memory limit.
//!
//! Rows that wait for a later stage may fill two thirds of it, and are spilled beyond that. The rest is for the tasks
//! at work, each of which loads a bounded share. Only what can neither spill nor be cut up ever fails for lack of memory.

use super::{Job, SpillableBatch};
use crate::data::{BufferPool, Chunk, Reservation};
use crate::error::{Error, ErrorKind, Result};

impl Job {
    /// Holds a flat chunk for later, in memory for as long as there is room.
    pub fn keep(&self, chunk: Chunk) -> Result<SpillableBatch> {
        let batch = SpillableBatch::from(chunk);
        self.keep_together([&batch].into_iter())?;
        Ok(batch)
    }

    /// Lets rows be spilled that share their buffers.
    pub fn keep_together<'a>(&self, rows: impl Iterator<Item = &'a SpillableBatch> + Clone) -> Result<()> {
        self.resources.spiller.admit(rows);
        self.make_room(0)
    }

    /// Spills until `bytes` more fit beside what is in use, or nothing is left to spill.
    pub fn make_room(&self, bytes: usize) -> Result<()> {
        let (spiller, most) = (&self.resources.spiller, self.sizes().resident_bytes.saturating_sub(bytes));
        while (self.memory().uses_more_than(most) || spiller.resident_bytes() > most) && spiller.spill_oldest()? {
            self.check_stop()?;
        }
        Ok(())
    }

    /// Wide rows make many small arrays. The system's allocator keeps their memory, which the pool therefore cannot use.
    pub fn reserve_for_columns(&self, columns: usize) -> Option<Reservation> {
        const BYTES_PER_COLUMN: usize = 16 << 10;
        let bytes = (columns * BYTES_PER_COLUMN).min(self.memory().limit() / 4);
        (bytes > 4 << 20).then(|| BufferPool::charge(bytes)).flatten()
    }

    /// Whether so many rows are waiting that new ones must be in the pool, which gives memory back once they spill.
    pub fn has_many_waiting_rows(&self) -> bool {
        self.resources.spiller.resident_bytes() > self.memory().limit() / 16
    }

    /// Whether `bytes` more may be held in a form that cannot spill, by an operator that has another way.
    pub fn can_pin(&self, bytes: usize) -> bool {
        let pinned = self.memory().in_use().saturating_sub(self.resources.spiller.resident_bytes());
        pinned.saturating_add(bytes) <= self.sizes().pinned_bytes
    }

    /// Whether there is room to make a table of rows of this many bytes, which takes as much again.
    pub fn can_build_table(&self, bytes: usize) -> bool {
        bytes <= self.sizes().task_bytes / 4 || self.can_pin(2 * bytes)
    }

    /// For an operator that cannot spill, and that `holder` names. Fails unless `bytes` more fit beside those that it `holds`.
    pub fn check_memory(&self, holder: &str, holds: usize, bytes: usize) -> Result<()> {
        self.make_room(bytes)?;
        // So much is a task's own, whatever other jobs are using just now.
        if holds.saturating_add(bytes) <= self.sizes().task_bytes {
            return Ok(());
        }
        match self.memory().limit().checked_sub(bytes) {
            Some(most) if !self.memory().uses_more_than(most) => Ok(()),
            _ => Err(self.out_of_memory(holder)),
        }
    }

    pub fn out_of_memory(&self, holder: &str) -> Error {
        let message = format!("{holder} needs more than the memory limit of {} bytes", self.memory().limit());
        Error::new(ErrorKind::Limit, format!("{message}, and cannot spill to disk"))
            .with_help("raise `memory_limit` or ARROWSET_MEMORY_LIMIT, or filter and select earlier")
    }
}
