//! The scheduler: every worker claims the next task from one counter until none is left.
//!
//! A worker waits only for one that is at work on an earlier morsel, so jobs can share a pool. A job of one task stays
//! on its caller's thread.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::Mutex;

use super::exchange::{Alone, Transport};
use super::meter::{self, Assignment};
use super::progress::Stage;
use super::{Halt, Resources, Sink, Sizes, Source, Stop, Stream};
use crate::data::BufferPool;
use crate::error::{Error, Result};
use crate::kernels::workers::Workers;

/// One run of one action.
#[derive(Clone)]
pub struct Job {
    pub(super) resources: Arc<Resources>,
    threads: usize,
    skipped_rows: Arc<Mutex<HashMap<FilePart, usize>>>,
    is_by_itself: bool,
    stop: Stop,
}

/// A table, one of its files, and a morsel of that.
type FilePart = (usize, PathBuf, usize);

impl Job {
    /// Runs the steps of a job, with this thread in the buffer pool and a panic turned into an error.
    pub fn drive<T>(resources: &Arc<Resources>, steps: impl FnOnce(&Job) -> Result<T>) -> Result<T> {
        let stop = resources.transport.begin()?.map_or_else(Stop::current, |signal| Stop::current().or(&signal));
        let outcome = Self::new(resources, stop).take(steps);
        resources.transport.conclude(outcome.as_ref().err())?;
        outcome
    }

    /// The same, for steps that the other ranks know nothing of.
    pub fn drive_alone<T>(resources: &Arc<Resources>, steps: impl FnOnce(&Job) -> Result<T>) -> Result<T> {
        Self { is_by_itself: true, ..Self::new(resources, Stop::current()) }.take(steps)
    }

    fn new(resources: &Arc<Resources>, stop: Stop) -> Self {
        Self {
            resources: resources.clone(),
            threads: resources.threads,
            is_by_itself: false,
            stop,
            skipped_rows: Arc::default(),
        }
    }

    fn take<T>(&self, steps: impl FnOnce(&Job) -> Result<T>) -> Result<T> {
        let _entered = (self.memory().enter(0), meter::enter(None));
        // A closure that passes on the error of a cancelled job of its own has not failed.
        without_panic(|| self.check_stop().and_then(|()| steps(self)))
            .or_else(|error| self.check_stop().and(Err(error)))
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

    /// The same job, for a task that exchanges rows with nobody but itself.
    pub fn by_itself(&self) -> Self {
        Self { is_by_itself: true, ..self.on_this_thread() }
    }

    /// Fails if the job has been cancelled. A loop that may go on for long without pushing a chunk must ask.
    pub fn check_stop(&self) -> Result<()> {
        self.stop.check()
    }

    pub fn memory(&self) -> &BufferPool {
        &self.resources.memory
    }

    pub fn transport(&self) -> &dyn Transport {
        if self.is_by_itself { &Alone } else { &*self.resources.transport }
    }

    pub fn stream(&self, source: Arc<dyn Source>) -> Stream {
        Stream::new(source, self.sizes().batch_rows, self.stop.clone())
    }

    /// Pushes every morsel of `stream` into `sink`, and returns the workers' states.
    pub fn run<S: Sink>(&self, stream: &Stream, sink: &S) -> Result<Vec<S::Local>> {
        let (tasks, stage) = (Tasks::new(stream.morsels()), meter::begin_stage(stream.morsels()));
        self.on_workers(&tasks, || {
            let mut local = sink.start();
            tasks.work(&|| sink.is_satisfied(), &mut |morsel| {
                let wait = || self.wait_while(|| sink.is_too_far_ahead(morsel) && !tasks.has_failed());
                wait()?;
                let pushed = stream.read(morsel, &mut |chunk| {
                    if tasks.is_abandoned(morsel) {
                        return Err(Halt::Enough);
                    }
                    sink.push(&mut local, morsel, chunk)?;
                    self.make_room(0)?;
                    Ok(wait()?)
                });
                match pushed {
                    Err(Halt::Failed(error)) => Err(error),
                    _ if tasks.is_abandoned(morsel) => Ok(()),
                    _ => {
                        sink.end_morsel(&mut local, morsel).and_then(|()| stage.iter().try_for_each(Stage::end_morsel))
                    }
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
                self.check_stop()?;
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

    /// Polls, since a sink that moves on, a task that fails and a cancellation may each end the wait.
    fn wait_while(&self, must_wait: impl Fn() -> bool) -> Result<()> {
        let mut pause = Duration::from_micros(50);
        while self.check_stop().map(|()| must_wait())? {
            meter::charge_to(None, || std::thread::sleep(pause));
            pause = (pause * 5 / 4).min(Duration::from_millis(20));
        }
        Ok(())
    }

    fn on_workers<T: Send>(&self, tasks: &Tasks, worker: impl Fn() -> T + Sync) -> Result<Vec<T>> {
        let (results, assignment, span) = (Mutex::new(Vec::new()), Assignment::current(), tracing::Span::current());
        let work = |index| {
            let _helping = (index > 0).then(|| (self.memory().enter(index), self.stop.enter(), span.enter()));
            let _metered = assignment.enter(index);
            let result = worker();
            results.lock().push(result);
        };
        // Waiting for the last helper is no operator's work.
        meter::charge_to(None, || self.resources.helpers.spread(tasks.count.min(self.threads()), &work));
        tasks.failure.lock().take().map_or(Ok(results.into_inner()), Err)
    }
}

impl Workers for Job {
    fn map<I: Send, T: Send>(&self, items: Vec<I>, task: impl Fn(I) -> Result<T> + Sync) -> Result<Vec<T>> {
        Job::map(self, items, task)
    }

    fn task_rows_among(&self, rows: usize) -> usize {
        self.sizes().task_rows_among(rows)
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

    fn has_failed(&self) -> bool {
        self.first_failed.load(Relaxed) < usize::MAX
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
