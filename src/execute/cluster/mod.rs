//! Runs a physical plan on a cluster, which schedules tasks and moves opaque bytes between them.
//!
//! The program's own process is the [`driver`]. It plans, makes every choice, asks for one [stage](stages) at a time and
//! publishes the output. Closures cannot be sent, so each worker is the same binary, whose `main` [`replay`]s the driver's
//! [`log`] up to the current action. A [`task`] is a function of that action's plan and of some [`dataset`]s.

mod action;
mod dataset;
mod driver;
mod inputs;
mod launch;
mod log;
mod loops;
mod protocol;
mod replay;
mod shuffle;
#[cfg(feature = "testing")]
mod simulated;
#[cfg(feature = "cluster")]
pub mod spark;
mod stages;
mod task;

use std::ops::Range;
use std::sync::Arc;

pub(super) use protocol::RemoteOutput;
#[cfg(feature = "testing")]
pub use simulated::TaskRunner;

use super::sinks::ResultSink;
use super::{Detail, Engine, Report};
use crate::error::{Error, Result};
use crate::plan::Plan;
use action::Action;
use dataset::DatasetId;
use driver::Driver;
use replay::Replay;

/// Takes the messages of a dataset, in any order and perhaps twice.
type Receiver<'a> = &'a mut dyn FnMut(Vec<u8>) -> Result<()>;

trait Fetch: Send + Sync {
    fn fetch(&self, dataset: DatasetId, partitions: Range<usize>, receive: Receiver) -> Result<()>;
}

/// What the driver needs of a cluster.
trait Cluster: Fetch {
    fn capacity(&self) -> Result<Capacity>;

    /// Adds to a dataset of the driver's own. Its partitions come in rising order, and its messages keep theirs.
    fn upload(&self, dataset: DatasetId, partition: usize, message: Vec<u8>) -> Result<()>;

    /// Runs all tasks, some perhaps twice, and does so again whenever their output has been lost.
    ///
    /// `follow` often gets the new reports, each with the number of its task. The stage is cancelled if it returns `false`.
    fn run(&self, stage: Stage, follow: &mut dyn FnMut(Vec<(usize, Vec<u8>)>) -> bool) -> Result<()>;

    /// No later stage reads these.
    fn release(&self, datasets: &[DatasetId]) -> Result<()>;
}

/// What a task needs of a cluster.
trait TaskChannel: Fetch {
    fn push(&self, partition: usize, message: Vec<u8>) -> Result<()>;
}

#[derive(Clone, Copy)]
struct Capacity {
    /// The tasks that run at once.
    slots: usize,
    workers: usize,
}

struct Stage {
    output: DatasetId,
    /// For people.
    #[cfg_attr(not(feature = "cluster"), expect(dead_code))]
    name: String,
    tasks: usize,
    #[cfg_attr(not(feature = "cluster"), expect(dead_code))]
    partitions: usize,
    inputs: Vec<DatasetId>,
    /// An encoded [`Task`](protocol::Task).
    task: Vec<u8>,
    /// For workers in this process, which have no `main` to give it to them.
    action: Arc<Action>,
}

/// An environment's part in a cluster.
#[derive(Clone)]
pub struct Membership {
    role: Role,
    slots: Option<usize>,
    /// The memory limit of each worker.
    pub worker_memory: usize,
}

#[derive(Clone)]
enum Role {
    Driver(Arc<Driver>),
    #[cfg_attr(not(feature = "cluster"), expect(dead_code))]
    Worker(Arc<Replay>),
}

impl Membership {
    pub(super) fn run(
        &self,
        engine: &Engine,
        plans: &[Plan],
        sinks: &[&dyn ResultSink],
        detail: Detail,
    ) -> Result<Report> {
        let action = Arc::new(Action::new(engine, plans, sinks, detail));
        match &self.role {
            Role::Driver(driver) => driver.run(engine, &action, sinks, self.worker_memory),
            Role::Worker(replay) => replay.run(&action, sinks),
        }
    }

    /// What `compute` returns on the driver. A worker gets that at its call with the same `key`.
    pub fn on_driver(&self, key: String, compute: impl FnOnce() -> Result<Vec<u8>>) -> Result<Vec<u8>> {
        match &self.role {
            Role::Driver(driver) => driver.share(key, compute),
            Role::Worker(replay) => replay.value(&key),
        }
    }

    /// The tasks that could run at once when the cluster started, unless it is simulated.
    pub fn slots(&self) -> Option<usize> {
        self.slots
    }
}

/// Set in a worker's process.
const WORKER_VARIABLE: &str = "ARROWSET_WORKER";

pub fn is_worker() -> bool {
    std::env::var_os(WORKER_VARIABLE).is_some()
}

fn differs(how: impl std::fmt::Display) -> Error {
    Error::cluster(format!("a worker's plan differs from the driver's: {how}")).with_help(
        "every worker repeats `main`, and must run the same actions; \
         get what may differ, such as the time or a random number, from `Environment::on_driver`",
    )
}

/// Workers could not know in which order to repeat them.
fn overlapping_jobs() -> Error {
    Error::cluster("two threads use the cluster at once")
        .with_help("run one action at a time, or give `Environment::execute` several sinks")
}
