//! The rows that `cache` keeps between the jobs of an environment.

use std::sync::{Arc, Weak};

use hashbrown::HashMap;
use parking_lot::Mutex;

use super::exchange::MaterializedRows;

#[derive(Clone, Default)]
pub struct Caches(Arc<Entries>);

/// By the address of their id.
type Entries = Mutex<HashMap<usize, Arc<MaterializedRows>>>;

/// Names an entry, which is removed when the last clone is dropped.
#[derive(Clone)]
pub struct CacheId(Arc<Lease>);

/// Tells whether a set can still be used, for whoever keeps its rows elsewhere.
pub struct WeakCacheId(Weak<Lease>);

struct Lease(Weak<Entries>);

impl CacheId {
    pub fn downgrade(&self) -> WeakCacheId {
        WeakCacheId(Arc::downgrade(&self.0))
    }
}

impl WeakCacheId {
    pub fn is(&self, id: &CacheId) -> bool {
        self.0.as_ptr() == Arc::as_ptr(&id.0)
    }

    pub fn is_alive(&self) -> bool {
        self.0.strong_count() > 0
    }
}

impl Caches {
    pub fn new_id(&self) -> CacheId {
        CacheId(Arc::new(Lease(Arc::downgrade(&self.0))))
    }

    /// `None` until a job has filled it.
    pub fn get(&self, id: &CacheId) -> Option<Arc<MaterializedRows>> {
        self.0.lock().get(&id.0.address()).cloned()
    }

    /// Returns the rows of the job that came first.
    pub fn fill(&self, id: &CacheId, rows: MaterializedRows) -> Arc<MaterializedRows> {
        self.0.lock().entry(id.0.address()).or_insert_with(|| Arc::new(rows.reread())).clone()
    }
}

impl Lease {
    fn address(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.0.upgrade().and_then(|entries| entries.lock().remove(&self.address()));
    }
}
