//! The running totals that closures add to: a job's accumulators, or a loop's aggregators.

use std::any::Any;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::data::Chunk;
use crate::error::Result;
use crate::runtime::wire;

/// One total, whose type only the typed layer knows.
pub trait Tally: Any + Send + Sync {
    /// Closes the total that the tasks have added to, and starts a new one.
    ///
    /// Returns whether it meets its convergence criterion after this superstep.
    fn settle(&self, superstep: usize) -> Result<bool>;

    /// Another of the same kind, to which nothing has been added.
    fn blank(&self) -> Arc<dyn Tally>;

    /// One of its totals as rows, unless it has none yet.
    fn parts(&self, total: Phase) -> Result<Option<Chunk>>;

    fn add_parts(&self, total: Phase, parts: Chunk) -> Result<()>;
}

/// Which of a tally's totals is meant.
#[derive(Clone, Copy)]
pub enum Phase {
    Running,
    Settled,
}

/// Encoded totals by their positions, which are the same in all processes that have declared the same tallies.
pub type SentTotals = Vec<(usize, Vec<u8>)>;

#[derive(Default)]
pub struct Tallies(Mutex<Vec<Entry>>);

#[derive(Clone)]
struct Entry {
    /// That of its handle, in this process.
    id: u64,
    tally: Arc<dyn Tally>,
    /// Whether a closure that ran was lent it. Until then it is only declared.
    is_lent: bool,
}

impl Tallies {
    pub fn get<T: Tally>(&self, id: u64) -> Option<Arc<T>> {
        let tally: Arc<dyn Any + Send + Sync> = self.lent().find(|(_, entry)| entry.id == id)?.1.tally;
        tally.downcast().ok()
    }

    /// Returns its position.
    pub fn declare<T: Tally>(&self, id: u64, make: impl FnOnce() -> T) -> usize {
        let mut entries = self.0.lock();
        entries.iter().position(|entry| entry.id == id).unwrap_or_else(|| {
            entries.push(Entry { id, tally: Arc::new(make()), is_lent: false });
            entries.len() - 1
        })
    }

    pub fn lend<T: Tally>(&self, id: u64, make: impl FnOnce() -> T) -> Arc<T> {
        let tally: Arc<dyn Any + Send + Sync> = self.lend_at(self.declare(id, make));
        tally.downcast().expect("an id has one type")
    }

    /// Settles every tally, and tells whether any has converged.
    pub fn settle(&self, superstep: usize) -> Result<bool> {
        self.lent().try_fold(false, |converged, (_, entry)| Ok(entry.tally.settle(superstep)? || converged))
    }

    /// The same declarations, with nothing added.
    pub fn blank(&self) -> Self {
        let blank = |entry: &Entry| Entry { id: entry.id, tally: entry.tally.blank(), is_lent: false };
        Self(Mutex::new(self.0.lock().iter().map(blank).collect()))
    }

    pub fn send(&self, total: Phase) -> Result<SentTotals> {
        let mut sent = Vec::new();
        for (position, entry) in self.lent() {
            if let Some(parts) = entry.tally.parts(total)? {
                sent.push((position, wire::encode_rows(&[parts])?));
            }
        }
        Ok(sent)
    }

    pub fn receive(&self, total: Phase, sent: SentTotals) -> Result<()> {
        sent.into_iter()
            .try_for_each(|(position, parts)| self.lend_at(position).add_parts(total, wire::decode_rows(parts)?))
    }

    fn lend_at(&self, position: usize) -> Arc<dyn Tally> {
        let entry = &mut self.0.lock()[position];
        entry.is_lent = true;
        entry.tally.clone()
    }

    fn lent(&self) -> impl Iterator<Item = (usize, Entry)> {
        self.0.lock().clone().into_iter().enumerate().filter(|(_, entry)| entry.is_lent)
    }
}
