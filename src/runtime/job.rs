//! A job's share of the threads: every worker claims the next task of a pipeline from one counter until none is left.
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

use super::helpers::{Board, Helpers, Offer};
use super::meter::{self, Assignment};
use super::progress::Stage;
use super::{Halt, InputSnapshot, Resources, Sink, Sizes, Source, Stop, Stream};
use crate::data::BufferPool;
use crate::error::{Error, ErrorKind, Result};
use crate::kernels::workers::Workers;

/// One run of one action.
#[derive(Clone)]
pub struct Job {
    pub(super) resources: Arc<Resources>,
    shared: Arc<Shared>,
    threads: usize,
    pub(super) snapshot: Option<Arc<InputSnapshot>>,
    /// The position among the job's pipelines of the one that this works for.
    pipeline: usize,
    stop: Stop,
}

struct Shared {
    board: Board,
    /// Whether a closure of another job has started it.
    is_nested: bool,
    /// Later pipelines give up. Earlier ones finish, so that the job's error does not depend on timing.
    first_failed_pipeline: AtomicUsize,
    skipped_rows: Mutex<HashMap<FilePart, usize>>,
}

/// A table, one of its files, and a morsel of that.
pub type FilePart = (usize, PathBuf, usize);

/// The pipelines of a job, as its threads see them.
pub trait Agenda: Sync {
    /// Runs a pipeline that is ready, and returns whether there was one. `recruit` first hears how many more are.
    fn run_next(&self, recruit: &dyn Fn(usize)) -> bool;

    /// Whether no pipeline is running or ready.
    fn is_finished(&self) -> bool;
}

impl Job {
    /// Runs the steps of a job, with this thread in the buffer pool and a panic turned into an error.
    pub fn drive<T>(resources: &Arc<Resources>, steps: impl FnOnce(&Job) -> Result<T>) -> Result<T> {
        let shared = Shared {
            board: Board::new(),
            is_nested: Self::is_running_here(),
            first_failed_pipeline: usize::MAX.into(),
            skipped_rows: Mutex::default(),
        };
        let (threads, stop) = (resources.threads, Stop::current());
        let job =
            Self { resources: resources.clone(), shared: shared.into(), threads, snapshot: None, pipeline: 0, stop };
        let _entered = (job.memory().enter(0), meter::enter(None));
        // A closure that passes on the error of a cancelled job of its own has not failed.
        without_panic(|| job.check_stop().and_then(|()| steps(&job))).or_else(|error| job.check_stop().and(Err(error)))
    }

    /// Whether this thread works for a job, as it does when it calls a closure.
    pub fn is_running_here() -> bool {
        BufferPool::is_entered()
    }

    /// Runs pipelines on all threads until none is left. A job that `takes_turns` waits while others have the memory.
    pub fn work_through(&self, agenda: &dyn Agenda, takes_turns: bool) {
        let (Resources { helpers, admission, .. }, Shared { board, is_nested, .. }) = (&*self.resources, &*self.shared);
        let (offer, assignment, span) = (Arc::new(Offer::default()), Assignment::current(), tracing::Span::current());
        let recruit = |ready| helpers.recruit(&offer, ready);
        let help = |index| {
            let _helping =
                (self.memory().enter(index), self.stop.enter(), span.enter(), assignment.enter(index, false));
            while agenda.run_next(&recruit) {
                board.wake_driver();
            }
        };
        Helpers::lend(&offer, &help, || {
            while !agenda.is_finished() {
                let admitted = (takes_turns && !is_nested).then(|| admission.enter(&self.stop));
                if !agenda.run_next(&recruit) && !board.help() && !agenda.is_finished() {
                    drop(admitted);
                    std::thread::park();
                }
            }
        });
    }

    /// The same job, for one of its pipelines.
    pub fn for_pipeline(&self, position: usize) -> Self {
        Self { pipeline: position, ..self.clone() }
    }

    pub fn abandon_later_pipelines(&self) {
        self.shared.first_failed_pipeline.fetch_min(self.pipeline, Relaxed);
    }

    pub fn sizes(&self) -> Sizes {
        self.resources.sizes
    }

    pub fn threads(&self) -> usize {
        self.threads
    }

    /// The same job, for planning on a cluster.
    pub fn with_snapshot(&self, snapshot: Arc<InputSnapshot>) -> Self {
        Self { snapshot: Some(snapshot), ..self.clone() }
    }

    /// The same job, for work of which the memory allows only so many tasks at once.
    pub fn on_at_most(&self, threads: usize) -> Self {
        Self { threads: threads.clamp(1, self.threads), ..self.clone() }
    }

    /// The same job, for work that is already one task among many.
    pub fn on_this_thread(&self) -> Self {
        Self { threads: 1, ..self.clone() }
    }

    /// Fails if the job has been cancelled. A loop that may go on for long without pushing a chunk must ask.
    pub fn check_stop(&self) -> Result<()> {
        self.stop.check()?;
        match self.pipeline > self.shared.first_failed_pipeline.load(Relaxed) {
            true => Err(Error::new(ErrorKind::Cancelled, "an earlier pipeline has failed")),
            false => Ok(()),
        }
    }

    pub fn memory(&self) -> &BufferPool {
        &self.resources.memory
    }

    pub fn stream(&self, source: Arc<dyn Source>) -> Stream {
        Stream::new(source, self.sizes().batch_rows, self.stop.clone())
    }

    /// Pushes every morsel of `stream` into `sink`. Returns the state of each worker.
    pub fn run<S: Sink>(&self, stream: &Stream, sink: &S) -> Result<Vec<S::Local>> {
        let (tasks, stage) = (Tasks::new(stream.morsels()), meter::begin_stage(stream.morsels()));
        let locals = Mutex::new(Vec::new());
        self.on_workers(&tasks, &|| {
            let mut local = sink.start();
            tasks.work(&|| sink.is_satisfied(), &mut |morsel| {
                self.run_task(stream, sink, &tasks, morsel, &mut local)?;
                self.resources.admission.note_progress();
                stage.iter().try_for_each(Stage::end_morsel)
            });
            locals.lock().push(local);
        })?;
        Ok(locals.into_inner())
    }

    fn run_task<S: Sink>(
        &self,
        stream: &Stream,
        sink: &S,
        tasks: &Tasks,
        morsel: usize,
        local: &mut S::Local,
    ) -> Result<()> {
        let wait = || self.wait_while(|| sink.is_too_far_ahead(morsel) && !tasks.has_failed());
        wait()?;
        let pushed = stream.read(morsel, &mut |chunk| {
            if tasks.is_abandoned(morsel) {
                return Err(Halt::Enough);
            }
            sink.push(local, morsel, chunk)?;
            self.make_room(0)?;
            Ok(wait()?)
        });
        match pushed {
            Err(Halt::Failed(error)) => Err(error),
            _ if tasks.is_abandoned(morsel) => Ok(()),
            _ => sink.end_morsel(local, morsel),
        }
    }

    /// Applies `task` to the items in parallel. The results keep the items' order.
    pub fn map<I: Send, T: Send>(&self, items: Vec<I>, task: impl Fn(I) -> Result<T> + Sync) -> Result<Vec<T>> {
        self.map_dyn(items, &task)
    }

    /// It is compiled once for each pair of types, not once for each closure.
    fn map_dyn<I: Send, T: Send>(&self, items: Vec<I>, task: &(dyn Fn(I) -> Result<T> + Sync)) -> Result<Vec<T>> {
        let slots: Vec<_> = items.into_iter().map(|item| Mutex::new((Some(item), None))).collect();
        self.for_each_index(slots.len(), &|index| {
            let (item, result) = &mut *slots[index].lock();
            *result = item.take().map(task).transpose()?;
            Ok(())
        })?;
        Ok(slots.into_iter().filter_map(|slot| slot.into_inner().1).collect())
    }

    fn for_each_index(&self, count: usize, task: &(dyn Fn(usize) -> Result<()> + Sync)) -> Result<()> {
        let tasks = Tasks::new(count);
        self.on_workers(&tasks, &|| tasks.work(&|| false, &mut |index| self.check_stop().and_then(|()| task(index))))
    }

    /// Notes how many rows of a morsel have been skipped so far. One that is read again counts once.
    pub fn note_skipped_rows(&self, part: FilePart, rows: usize) {
        self.shared.skipped_rows.lock().entry(part).and_modify(|known| *known = rows.max(*known)).or_insert(rows);
    }

    pub fn skipped_rows(&self) -> usize {
        self.shared.skipped_rows.lock().values().sum()
    }

    pub fn skipped_rows_by_part(&self) -> HashMap<FilePart, usize> {
        self.shared.skipped_rows.lock().clone()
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

    fn on_workers(&self, tasks: &Tasks, worker: &(dyn Fn() + Sync)) -> Result<()> {
        let _tasks = tracing::trace_span!("tasks", count = tasks.count).entered();
        let (assignment, span) = (Assignment::current(), tracing::Span::current());
        let work = |index| {
            let _helping = (index > 0).then(|| (self.memory().enter(index), self.stop.enter(), span.enter()));
            let _metered = assignment.enter(index, true);
            worker();
        };
        // Waiting for the last helper is no operator's work.
        meter::charge_to(None, || {
            self.resources.helpers.spread(tasks.count.min(self.threads()), &self.shared.board, &work)
        });
        tasks.failure.lock().take().map_or(Ok(()), Err)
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
            if let Err(error) = tracing::trace_span!("task", task).in_scope(|| without_panic(|| step(task))) {
                let mut failure = self.failure.lock();
                if task < self.first_failed.fetch_min(task, Relaxed) {
                    *failure = Some(error);
                }
            }
        }
    }
}

pub fn without_panic<T>(step: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(step)).unwrap_or_else(|panic| Err(Error::internal(crate::error::panic_text(&*panic))))
}
