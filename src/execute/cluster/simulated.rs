//! A cluster inside one process, for tests. Its tasks share nothing but bytes, and it can fail as a real one does.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use hashbrown::HashMap;
use parking_lot::Mutex;

use super::dataset::DatasetId;
use super::driver::Driver;
use super::{Capacity, Cluster, Fetch, Membership, Receiver, Role, Stage, TaskChannel, task};
use crate::error::{Error, Result};
use crate::kernels::hash::mix;
use crate::runtime::{Stop, wire};

/// Who runs the tasks of an environment's jobs.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum TaskRunner {
    /// The environment's threads, or the cluster that its settings name.
    #[default]
    Threads,
    /// A simulated cluster.
    Isolated,
    /// One in which a third of the tasks fail and are run again, and finished output is lost now and then.
    Failing,
}

impl TaskRunner {
    pub(crate) fn simulation(self) -> Option<Membership> {
        let cluster = || Arc::new(Simulated { fails: self == Self::Failing, ..Simulated::default() });
        let role = || Role::Driver(Driver::new(cluster(), false).into());
        (self != Self::Threads).then(|| Membership { role: role(), slots: None, worker_memory: usize::MAX })
    }
}

#[derive(Default)]
struct Simulated {
    fails: bool,
    draws: AtomicU64,
    datasets: Mutex<HashMap<DatasetId, Arc<Stored>>>,
}

/// Each with its partition.
type Messages = Vec<(usize, Vec<u8>)>;

#[derive(Default)]
struct Stored {
    /// What makes it, unless it is an upload.
    lineage: Option<(Stage, HashMap<DatasetId, Arc<Stored>>)>,
    /// By task.
    outputs: Mutex<HashMap<usize, Messages>>,
}

/// That of one attempt at a task.
struct Channel {
    inputs: HashMap<DatasetId, Arc<Stored>>,
    pushed: Mutex<Messages>,
    /// After so many the attempt fails.
    calls_left: AtomicUsize,
}

impl Simulated {
    fn one_in(&self, count: u64) -> bool {
        self.fails && self.draw(count) == 0
    }

    fn draw(&self, below: u64) -> u64 {
        (mix(mix(self.draws.fetch_add(1, Relaxed) + 1) >> 7) >> 32) % below
    }

    /// Returns its report.
    fn run_task(&self, stored: &Stored, index: usize) -> Result<Vec<u8>> {
        let Some((stage, inputs)) = &stored.lineage else { return Ok(Vec::new()) };
        inputs.values().try_for_each(|input| self.lose_and_recompute(input))?;
        loop {
            let fails = self.one_in(3);
            let calls_left = if fails { self.draw(6) as usize } else { usize::MAX }.into();
            let channel = Arc::new(Channel { inputs: inputs.clone(), pushed: Mutex::default(), calls_left });
            let report = task::run(&stage.action, &wire::decode(&stage.task)?, index, &(channel.clone() as _));
            if !fails {
                stored.outputs.lock().insert(index, std::mem::take(&mut channel.pushed.lock()));
                return wire::encode(&report);
            }
            Stop::current().check()?;
            if self.one_in(4) {
                stage.action.forget_compiled();
            }
        }
    }

    fn lose_and_recompute(&self, stored: &Stored) -> Result<()> {
        match &stored.lineage {
            Some((stage, inputs)) if self.one_in(8 * inputs.len() as u64) => {
                crate::stack::grow(|| self.run_task(stored, self.draw(stage.tasks as u64) as usize)).map(drop)
            }
            _ => Ok(()),
        }
    }
}

impl Cluster for Simulated {
    fn capacity(&self) -> Result<Capacity> {
        Ok(Capacity { slots: 3, workers: 2 })
    }

    fn upload(&self, dataset: DatasetId, partition: usize, message: Vec<u8>) -> Result<()> {
        let stored = self.datasets.lock().entry(dataset).or_default().clone();
        stored.outputs.lock().entry(0).or_default().push((partition, message));
        Ok(())
    }

    fn run(&self, stage: Stage, follow: &mut dyn FnMut(Vec<(usize, Vec<u8>)>) -> bool) -> Result<()> {
        let (mut datasets, output, tasks) = (self.datasets.lock(), stage.output, stage.tasks);
        let inputs = stage.inputs.iter().map(|&id| (id, datasets.entry(id).or_default().clone())).collect();
        let stored = Arc::new(Stored { lineage: Some((stage, inputs)), outputs: Mutex::default() });
        datasets.insert(output, stored.clone());
        drop(datasets);
        for index in 0..tasks {
            if !follow(vec![(index, self.run_task(&stored, index)?)]) {
                break;
            }
        }
        Ok(())
    }

    fn release(&self, datasets: &[DatasetId]) -> Result<()> {
        let released = Vec::from_iter(datasets.iter().map(|id| self.datasets.lock().remove(id)));
        drop(released);
        Ok(())
    }
}

impl Fetch for Simulated {
    fn fetch(&self, dataset: DatasetId, partitions: Range<usize>, receive: Receiver) -> Result<()> {
        let stored = self.datasets.lock()[&dataset].clone();
        stored.read(partitions, receive)
    }
}

impl Stored {
    fn read(&self, partitions: Range<usize>, receive: Receiver) -> Result<()> {
        let outputs = self.outputs.lock();
        let mut own = outputs.values().flatten().filter(|(partition, _)| partitions.contains(partition));
        own.try_for_each(|(_, message)| receive(message.clone()))
    }
}

/// A loop's lineage is as long as its rounds.
impl Drop for Stored {
    fn drop(&mut self) {
        crate::stack::grow(|| self.lineage = None);
    }
}

impl Channel {
    fn survive(&self) -> Result<()> {
        let left = self.calls_left.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1));
        left.map(drop).map_err(|_| Error::cluster("the executor was lost"))
    }
}

impl Fetch for Channel {
    fn fetch(&self, dataset: DatasetId, partitions: Range<usize>, receive: Receiver) -> Result<()> {
        self.survive().and_then(|()| self.inputs[&dataset].read(partitions, receive))
    }
}

impl TaskChannel for Channel {
    fn push(&self, partition: usize, message: Vec<u8>) -> Result<()> {
        self.survive().map(|()| self.pushed.lock().push((partition, message)))
    }
}
