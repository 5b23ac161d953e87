//! The driver's side of an action: it runs the stages, starts again if their rows have changed, and feeds the sinks.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use parking_lot::{Mutex, MutexGuard};

use super::action::Action;
use super::dataset::{Dataset, DatasetId, RemoteRows};
use super::launch::{Attempt, Delivery};
use super::log::Log;
use super::protocol::Fault;
use super::shuffle::ShuffleReader;
use super::{Cluster, overlapping_jobs};
use crate::error::{Error, Result};
use crate::execute::sinks::{Destination, ResultSink};
use crate::execute::{Engine, Report};
use crate::io::TaskFile;
use crate::runtime::exchange::{MaterializedRows, materialize};
use crate::runtime::{CacheId, Job, SpillableBatches, Stop, WeakCacheId};

/// Each takes another lost machine.
const MOST_ATTEMPTS: usize = 16;

pub struct Driver {
    pub cluster: Arc<dyn Cluster>,
    /// `None` where no worker has a `main` to repeat.
    log: Option<Mutex<Log>>,
    next_id: AtomicU64,
    released: Arc<Mutex<Vec<DatasetId>>>,
    caches: Mutex<Vec<Cached>>,
}

struct Cached {
    id: WeakCacheId,
    /// `None` once they are lost.
    rows: Option<RemoteRows>,
    checksum: u64,
    /// Whether a job that may have read the rows has succeeded, so that they must not change.
    is_final: bool,
}

/// What has come to the driver for a sink.
enum Arrived {
    Nothing,
    Rows(Arc<MaterializedRows>),
    Files(Vec<TaskFile>),
}

impl Driver {
    pub fn new(cluster: Arc<dyn Cluster>, keeps_log: bool) -> Self {
        let (next_id, released, caches) = Default::default();
        Self { cluster, log: keeps_log.then(Mutex::default), next_id, released, caches }
    }

    pub fn share(&self, key: String, compute: impl FnOnce() -> Result<Vec<u8>>) -> Result<Vec<u8>> {
        let (log, value) = (self.take_turn()?, compute());
        log.into_iter().for_each(|mut log| log.add_value(key.clone(), &value));
        value
    }

    pub fn run(
        &self,
        engine: &Engine,
        action: &Arc<Action>,
        sinks: &[&dyn ResultSink],
        worker_memory: usize,
    ) -> Result<Report> {
        let (started, mut log, mut returned) = (Instant::now(), self.take_turn()?, None);
        let entries = log.as_mut().map(|log| log.begin(self, action)).transpose()?.unwrap_or_default();
        let outcome = Job::drive(&engine.resources, |job| {
            sinks.iter().try_for_each(|sink| sink.prepare())?;
            let (attempt, arrived) = self
                .run_stages(job, sinks, || Attempt::new(self, (engine, job), action, entries.clone(), worker_memory))?;
            for (&sink, arrived) in sinks.iter().zip(arrived) {
                match (arrived, sink.destination()) {
                    (Arrived::Files(files), Destination::Files(sink)) => sink.adopt(job, &files)?,
                    (Arrived::Rows(rows), Destination::Program) => {
                        if !sink.may_block() {
                            sink.write(job, rows.stream(job))?;
                        }
                        returned = Some((sink, rows));
                    }
                    (Arrived::Rows(rows), _) => sink.write(job, rows.stream(job))?,
                    _ => {}
                }
            }
            attempt.execution.accumulators.settle(0)?;
            job.check_stop()?;
            sinks.iter().try_for_each(|sink| sink.commit())?;
            self.caches.lock().iter_mut().for_each(|cached| cached.is_final = true);
            Ok(attempt.into_report(started))
        });
        if let Some(mut log) = log {
            log.end(
                action,
                &outcome,
                returned.iter().flat_map(|(_, rows)| rows.peek_blocks()).collect::<SpillableBatches>(),
            );
        }
        // The program may run other actions while it reads a stream. The job is over, as the log says, so nothing stops it.
        let _unstoppable = Stop::default().enter();
        match returned.filter(|(sink, _)| sink.may_block() && outcome.is_ok()) {
            Some((sink, rows)) => Job::drive(&engine.resources, |job| sink.write(job, rows.stream(job))).and(outcome),
            None => outcome,
        }
    }

    /// No sink gets anything until all has arrived, so that the job can start again at any point.
    fn run_stages<'a>(
        &self,
        job: &Job,
        sinks: &[&dyn ResultSink],
        start: impl Fn() -> Result<Attempt<'a>>,
    ) -> Result<(Attempt<'a>, Vec<Arrived>)> {
        for number in 1.. {
            let mut attempt = start()?;
            let fetch = |delivery| self.fetch(job, delivery);
            let outcome = match attempt.run(sinks).and_then(|deliveries| deliveries.into_iter().map(fetch).collect()) {
                Ok(arrived) => Ok(arrived),
                Err(Fault::Error(error)) => Err(error),
                Err(Fault::Changed(dataset)) if number < MOST_ATTEMPTS => {
                    tracing::warn!("lost rows came out otherwise when they were made again, so the job starts again");
                    for cached in self.caches.lock().iter_mut() {
                        cached.rows.take_if(|rows| rows.dataset.id == dataset);
                    }
                    continue;
                }
                Err(Fault::Changed(_)) => break,
            };
            let reported = attempt.report_end();
            return outcome.and_then(|arrived| reported.map(|()| (attempt, arrived)));
        }
        Err(Error::cluster(format!("{MOST_ATTEMPTS} times, lost rows came out otherwise when they were made again"))
            .with_help("find out why executors are lost, or make the job's closures give the same rows each time"))
    }

    fn fetch(&self, job: &Job, delivery: Delivery) -> Result<Arrived, Fault> {
        let rows = match delivery {
            Delivery::Nothing => return Ok(Arrived::Nothing),
            Delivery::Files(files) => return Ok(Arrived::Files(files)),
            Delivery::Rows(rows) => rows,
        };
        let (job, reader) = (&job.on_this_thread(), ShuffleReader::new(job, self.cluster.clone()));
        let fetched =
            materialize(job, &Arc::new(reader.rows(&rows)).stream(job)).map_err(|error| reader.fault(error))?;
        Ok(Arrived::Rows(fetched.reread().into()))
    }

    fn take_turn(&self) -> Result<Option<MutexGuard<'_, Log>>> {
        self.log.as_ref().map(|log| log.try_lock().ok_or_else(overlapping_jobs)).transpose()
    }

    /// One without partitions yet. The cluster may first free what nothing refers to any more.
    pub fn new_dataset(&self) -> Result<Dataset> {
        self.caches.lock().retain(|cached| cached.id.is_alive());
        let released = std::mem::take(&mut *self.released.lock());
        self.cluster.release(&released)?;
        Ok(Dataset {
            id: self.next_id.fetch_add(1, Relaxed),
            partitions: Vec::new(),
            released: Some(self.released.clone()),
        })
    }

    pub fn upload(&self, message: Vec<u8>) -> Result<Arc<Dataset>> {
        let dataset = self.new_dataset()?;
        self.cluster.upload(dataset.id, 0, message).map(|()| dataset.into())
    }

    pub fn cached(&self, id: &CacheId) -> Option<RemoteRows> {
        self.caches.lock().iter().find(|cached| cached.id.is(id))?.rows.clone()
    }

    pub fn fill_cache(&self, id: &CacheId, rows: RemoteRows, checksum: u64) -> Result<()> {
        let mut caches = self.caches.lock();
        let lost = caches.iter().find(|cached| cached.id.is(id) && cached.is_final);
        if lost.is_some_and(|lost| lost.checksum != checksum) {
            return Err(Error::cluster(
                "its rows were lost with an executor, and are now others than an earlier job read",
            )
            .with_help("write a set that is random, or whose input changes, to files, and read those"));
        }
        let is_final = lost.is_some();
        caches.retain(|cached| !cached.id.is(id));
        caches.push(Cached { id: id.downgrade(), rows: Some(rows), checksum, is_final });
        Ok(())
    }
}
