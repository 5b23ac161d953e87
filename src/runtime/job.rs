//! The scheduler: every worker claims the next task from one counter until none is left.
//!
//! Workers never wait for each other, so jobs can share a pool, and a job of one task stays on its caller's thread.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;

use super::exchange::Transport;
use super::{Halt, Resources, Sink, Sizes, Source, Stream};
use crate::data::BufferPool;
use crate::error::{Error, ErrorKind, Result};
use crate::kernels::workers::Workers;

/// One run of one action.
#[derive(Clone)]
pub struct Job {
    resources: Arc<Resources>,
    threads: usize,
    skipped_rows: Arc<Mutex<HashMap<FilePart, usize>>>,
}

/// A table, one of its files, and a morsel of that.
type FilePart = (usize, PathBuf, usize);

impl Job {
    /// Runs the steps of a job, with this thread in the buffer pool and a panic turned into an error.
    pub fn drive<T>(resources: &Arc<Resources>, steps: impl FnOnce(&Job) -> Result<T>) -> Result<T> {
        let _entered = resources.memory.enter(0);
        let outcome = without_panic(|| {
            steps(&Self { resources: resources.clone(), threads: resources.threads, skipped_rows: Arc::default() })
        });
        resources.transport.conclude(outcome.as_ref().err())?;
        outcome
    }

    pub fn sizes(&self) -> Sizes {
        self.resources.sizes
    }

    pub fn threads(&self) -> usize {
        self.threads
    }

    /// The same job, for work that is already one task among many.
    pub fn on_this_thread(&self) -> Self {
        Self { threads: 1, ..self.clone() }
    }

    pub fn memory(&self) -> &BufferPool {
        &self.resources.memory
    }

    pub fn transport(&self) -> &dyn Transport {
        &*self.resources.transport
    }

    pub fn stream(&self, source: Arc<dyn Source>) -> Stream {
        Stream::new(source, self.sizes().batch_rows)
    }

    /// Pushes every morsel of `stream` into `sink`, and returns the workers' states.
    pub fn run<S: Sink>(&self, stream: &Stream, sink: &S) -> Result<Vec<S::Local>> {
        let tasks = Tasks::new(stream.morsels());
        self.on_workers(&tasks, || {
            let mut local = sink.start();
            tasks.work(&|| sink.is_satisfied(), &mut |morsel| {
                let pushed = stream.read(morsel, &mut |chunk| {
                    if tasks.is_abandoned(morsel) {
                        return Err(Halt::Enough);
                    }
                    sink.push(&mut local, morsel, chunk)?;
                    Ok(self.check_memory(sink.name())?)
                });
                match pushed {
                    Err(Halt::Failed(error)) => Err(error),
                    _ if tasks.is_abandoned(morsel) => Ok(()),
                    _ => sink.end_morsel(&mut local, morsel),
                }
            });
            local
        })
    }

    /// Applies `task` to the items in parallel. The results keep the items' order.
    pub fn map<I: Send, T: Send>(&self, items: Vec<I>, task: impl Fn(I) -> Result<T> + Sync) -> Result<Vec<T>> {
        let slots: Vec<_> = items.into_iter().map(|item| Mutex::new((Some(item), None))).collect();
        let tasks = Tasks::new(slots.len());
        self.on_workers(&tasks, || {
            tasks.work(&|| false, &mut |index| {
                let (item, result) = &mut *slots[index].lock();
                *result = item.take().map(&task).transpose()?;
                Ok(())
            });
        })?;
        Ok(slots.into_iter().filter_map(|slot| slot.into_inner().1).collect())
    }

    /// The sum of every rank's `count`.
    pub fn total(&self, count: usize) -> Result<usize> {
        Ok(self.transport().all_gather(count as u64)?.iter().sum::<u64>() as usize)
    }

    /// Notes how many rows of a morsel have been skipped so far. One that is read again counts once.
    pub fn note_skipped_rows(&self, part: FilePart, rows: usize) {
        self.skipped_rows.lock().entry(part).and_modify(|known| *known = rows.max(*known)).or_insert(rows);
    }

    /// On all ranks.
    pub fn skipped_rows(&self) -> Result<usize> {
        let here = self.skipped_rows.lock().values().sum();
        self.total(here)
    }

    /// Fails if the environment's memory limit is passed. `holder` names what was growing.
    pub fn check_memory(&self, holder: &str) -> Result<()> {
        let memory = self.memory();
        if !memory.is_over_limit() {
            return Ok(());
        }
        let message = format!("{holder} needs more than the memory limit of {} bytes", memory.limit());
        Err(Error::new(ErrorKind::Limit, message)
            .with_help("raise `memory_limit` or ARROWSET_MEMORY_LIMIT, or filter and select earlier"))
    }

    fn on_workers<T: Send>(&self, tasks: &Tasks, worker: impl Fn() -> T + Sync) -> Result<Vec<T>> {
        let results = Mutex::new(Vec::new());
        self.spread(tasks.count.min(self.threads()), &|| {
            let result = worker();
            results.lock().push(result);
        });
        tasks.failure.lock().take().map_or(Ok(results.into_inner()), Err)
    }

    fn spread(&self, workers: usize, worker: &(dyn Fn() + Sync)) {
        match &self.resources.helpers {
            Some(helpers) if workers > 1 => helpers.in_place_scope(|scope| {
                for index in 1..workers {
                    scope.spawn(move |_| {
                        let _entered = self.resources.memory.enter(index);
                        worker();
                    });
                }
                worker();
            }),
            _ => worker(),
        }
    }
}

impl Workers for Job {
    fn map<I: Send, T: Send>(&self, items: Vec<I>, task: impl Fn(I) -> Result<T> + Sync) -> Result<Vec<T>> {
        Job::map(self, items, task)
    }

    fn rows_per_task(&self) -> usize {
        self.sizes().morsel_rows
    }
}

struct Tasks {
    count: usize,
    next: AtomicUsize,
    /// Earlier tasks still finish, so that the error reported is the first in the input, whatever the timing.
    first_failed: AtomicUsize,
    failure: Mutex<Option<Error>>,
}

impl Tasks {
    fn new(count: usize) -> Self {
        Self { count, next: 0.into(), first_failed: usize::MAX.into(), failure: None.into() }
    }

    fn is_abandoned(&self, task: usize) -> bool {
        task > self.first_failed.load(Relaxed)
    }

    fn work(&self, is_satisfied: &dyn Fn() -> bool, step: &mut dyn FnMut(usize) -> Result<()>) {
        while !is_satisfied() {
            let task = self.next.fetch_add(1, Relaxed);
            if task >= self.count || self.is_abandoned(task) {
                return;
            }
            if let Err(error) = without_panic(|| step(task)) {
                let mut failure = self.failure.lock();
                if task < self.first_failed.fetch_min(task, Relaxed) {
                    *failure = Some(error);
                }
            }
        }
    }
}

fn without_panic<T>(step: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(step)).unwrap_or_else(|panic| Err(Error::internal(crate::error::panic_text(&*panic))))
}
