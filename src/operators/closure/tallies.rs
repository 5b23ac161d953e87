//! The running totals that closures add to: a job's accumulators, or a loop's aggregators.

use std::any::Any;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::error::Result;

/// One total, whose type only the typed layer knows.
pub trait Tally: Any + Send + Sync {
    /// Closes the total that the tasks have added to, and starts a new one.
    ///
    /// Returns whether it meets its convergence criterion after this superstep.
    fn settle(&self, superstep: usize) -> Result<bool>;
}

/// Tallies by the id of their handle.
#[derive(Default)]
pub struct Tallies(Mutex<Vec<(u64, Arc<dyn Tally>)>>);

impl Tallies {
    pub fn get<T: Tally>(&self, id: u64) -> Option<Arc<T>> {
        let tally: Arc<dyn Any + Send + Sync> = self.0.lock().iter().find(|(known, _)| *known == id)?.1.clone();
        tally.downcast().ok()
    }

    pub fn get_or_insert<T: Tally>(&self, id: u64, make: impl FnOnce() -> T) -> Arc<T> {
        let mut tallies = self.0.lock();
        if !tallies.iter().any(|(known, _)| *known == id) {
            tallies.push((id, Arc::new(make())));
        }
        drop(tallies);
        self.get(id).expect("an id has one type")
    }

    /// Settles every tally, and tells whether any has converged.
    pub fn settle(&self, superstep: usize) -> Result<bool> {
        self.0.lock().iter().try_fold(false, |converged, (_, tally)| Ok(tally.settle(superstep)? || converged))
    }
}
