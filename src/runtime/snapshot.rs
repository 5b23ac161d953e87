//! What the driver of a cluster saw of the input while it planned a job. Workers plan from that, and so come to its plan.

use std::collections::BTreeMap;

use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Job, wire};
use crate::error::{Error, Result};

/// Encoded values, such as the files of a path, by what they describe.
pub type Observations = BTreeMap<String, Vec<u8>>;

pub enum InputSnapshot {
    Recording(Mutex<Observations>),
    Replaying(Observations),
}

impl InputSnapshot {
    pub fn observations(&self) -> Observations {
        match self {
            Self::Recording(all) => all.lock().clone(),
            Self::Replaying(all) => all.clone(),
        }
    }
}

impl Job {
    /// Whether this plans a job for a cluster, as its driver or as a worker.
    pub fn plans_for_cluster(&self) -> bool {
        self.snapshot.is_some()
    }

    /// What `observe` returns, or on a worker what it first returned on the driver for this `key`.
    #[inline]
    pub fn as_on_driver<T: Serialize + DeserializeOwned>(
        &self,
        key: impl FnOnce() -> String,
        observe: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        match self.snapshot.as_deref() {
            None => observe(),
            Some(InputSnapshot::Recording(all)) => {
                let observed = wire::encode(&observe()?)?;
                wire::decode(all.lock().entry(key()).or_insert(observed))
            }
            Some(InputSnapshot::Replaying(all)) => {
                let key = key();
                wire::decode(all.get(&key).ok_or_else(|| Error::cluster(format!("the driver has not seen {key}")))?)
            }
        }
    }
}
