//! Spark as the [`Cluster`](super::Cluster). The Scala files here are its side: they move bytes, and never see a plan.
//!
//! Each of our processes talks to the JVM beside it through a Unix socket in a private directory.

mod client;
mod frame;
mod submit;
mod worker;

use std::sync::Arc;

use parking_lot::Mutex;

use super::driver::Driver;
use super::{Membership, Role, WORKER_VARIABLE};
use crate::error::{Error, Result};

/// The memory limit of a worker, unless the program has one. Spark must be told it before any machine is known.
const DEFAULT_WORKER_MEMORY: usize = 4 << 30;

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    pub master: String,
    pub options: Vec<String>,
}

/// A process has one application, which all its environments share and which ends with it.
static JOINED: Mutex<Option<(Settings, Result<Membership>)>> = Mutex::new(None);

/// Starts Spark, or in a worker's process begins to take its tasks.
pub fn join(settings: Settings, memory_limit: Option<usize>) -> Result<Membership> {
    let (mut joined, worker) = (JOINED.lock(), std::env::var(WORKER_VARIABLE).ok());
    let worker_memory = memory_limit.unwrap_or(DEFAULT_WORKER_MEMORY);
    let start = || {
        let (role, slots) = match &worker {
            Some(address) => worker::serve(address).map(|(replay, slots)| (Role::Worker(replay), slots))?,
            None => {
                let spark = Arc::new(submit::start(&settings, worker_memory)?);
                (Role::Driver(Driver::new(spark.clone(), true).into()), spark.first_slots)
            }
        };
        Ok(Membership { role, slots: Some(slots), worker_memory })
    };
    let (first, membership) = joined.get_or_insert_with(|| (settings.clone(), start()));
    if *first != settings && worker.is_none() {
        return Err(Error::cluster("two environments have different settings for Spark")
            .with_help("give all of them the same master and options"));
    }
    membership.clone().map(|first| Membership { worker_memory: memory_limit.unwrap_or(first.worker_memory), ..first })
}
