//! What each operator of a job costs.
//!
//! A thread of a metered job works for one operator at a time. Whenever that changes, which is a few times for each
//! batch, it reads the clock and charges the time since the last change. In any other job these calls do nothing.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::progress::{Reporter, Stage};
use crate::data::Account;

/// Further workers share the tallies of these, which keeps a large plan's meters small.
const MOST_SHARDS: usize = 16;

thread_local! {
    static CLOCK: RefCell<Option<Clock>> = const { RefCell::new(None) };
}

/// The position of an operator among those of its job.
pub type OperatorId = usize;

pub struct Meters {
    /// By operator, and then by shard.
    tallies: Vec<Tally>,
    shards: usize,
    reporter: Option<Arc<Reporter>>,
}

#[derive(Default)]
#[repr(align(64))]
struct Tally {
    rows: AtomicU64,
    nanos: AtomicU64,
    memory: Arc<Account>,
}

/// An operator's totals over all workers.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Reading {
    pub rows: u64,
    pub time: Duration,
    pub peak_bytes: usize,
    pub spilled_bytes: usize,
}

impl Reading {
    /// Adds that of another task of a cluster, which had the memory to itself.
    pub fn add(&mut self, task: Self) {
        self.rows += task.rows;
        self.time += task.time;
        self.peak_bytes = self.peak_bytes.max(task.peak_bytes);
        self.spilled_bytes += task.spilled_bytes;
    }
}

impl Meters {
    pub fn new(operators: usize, threads: usize, reporter: Option<Arc<Reporter>>) -> Arc<Self> {
        let shards = threads.min(MOST_SHARDS);
        Arc::new(Self { tallies: (0..operators * shards).map(|_| Tally::default()).collect(), shards, reporter })
    }

    pub fn read(&self, operator: OperatorId) -> Reading {
        let tallies = || self.tallies[operator * self.shards..][..self.shards].iter();
        Reading {
            rows: tallies().map(|tally| tally.rows.load(Relaxed)).sum(),
            time: Duration::from_nanos(tallies().map(|tally| tally.nanos.load(Relaxed)).sum()),
            peak_bytes: tallies().map(|tally| tally.memory.peak_bytes()).sum(),
            spilled_bytes: tallies().map(|tally| tally.memory.spilled_bytes()).sum(),
        }
    }
}

struct Clock {
    meters: Arc<Meters>,
    shard: usize,
    /// Whether the thread is inside a task, and so begins no stage of the whole job.
    is_worker: bool,
    operator: Option<OperatorId>,
    since: Instant,
}

impl Clock {
    fn tally(&self, operator: OperatorId) -> &Tally {
        &self.meters.tallies[operator * self.meters.shards + self.shard]
    }

    fn switch_to(&mut self, next: Option<OperatorId>) -> Option<OperatorId> {
        if next != self.operator {
            let now = Instant::now();
            if let Some(operator) = self.operator {
                self.tally(operator).nanos.fetch_add((now - self.since).as_nanos() as u64, Relaxed);
            }
            self.since = now;
            Account::make_current(next.map(|operator| self.tally(operator).memory.clone()));
        }
        std::mem::replace(&mut self.operator, next)
    }
}

/// What this thread is working for.
pub fn current() -> Option<OperatorId> {
    CLOCK.with_borrow(|clock| clock.as_ref()?.operator)
}

/// Returns what this thread was working for.
pub fn switch_to(operator: Option<OperatorId>) -> Option<OperatorId> {
    CLOCK.with_borrow_mut(|clock| clock.as_mut()?.switch_to(operator))
}

#[inline]
pub fn charge_to<T>(operator: Option<OperatorId>, work: impl FnOnce() -> T) -> T {
    let before = switch_to(operator);
    let result = work();
    switch_to(before);
    result
}

pub fn count_rows(operator: OperatorId, rows: usize) {
    CLOCK.with_borrow(|clock| clock.as_ref().map(|own| own.tally(operator).rows.fetch_add(rows as u64, Relaxed)));
}

/// `None` unless somebody follows the job's progress.
pub(super) fn begin_stage(morsels: usize) -> Option<Stage> {
    CLOCK.with_borrow(|clock| {
        let clock = clock.as_ref().filter(|clock| !clock.is_worker)?;
        Some(clock.meters.reporter.as_ref()?.begin_stage(clock.operator?, morsels))
    })
}

/// Stops this thread's clock and runs one on `meters`, until the guard is dropped.
pub fn enter(meters: Option<&Arc<Meters>>) -> Entered {
    Entered::new(meters.map(|meters| (meters, 0, false)), None)
}

pub struct Entered {
    outer: Option<Clock>,
    outer_operator: Option<OperatorId>,
}

impl Entered {
    fn new(place: Option<(&Arc<Meters>, usize, bool)>, operator: Option<OperatorId>) -> Self {
        let clock = place.map(|(meters, shard, is_worker)| Clock {
            meters: meters.clone(),
            shard: shard % meters.shards,
            is_worker,
            operator: None,
            since: Instant::now(),
        });
        let entered = Self { outer_operator: switch_to(None), outer: CLOCK.replace(clock) };
        switch_to(operator);
        entered
    }
}

impl Drop for Entered {
    fn drop(&mut self) {
        switch_to(None);
        CLOCK.set(self.outer.take());
        switch_to(self.outer_operator);
    }
}

/// What a thread hands to its workers, so that they work for the same operator.
pub(super) struct Assignment(Option<(Arc<Meters>, usize, Option<OperatorId>)>);

impl Assignment {
    pub fn current() -> Self {
        Self(CLOCK.with_borrow(|clock| clock.as_ref().map(|clock| (clock.meters.clone(), clock.shard, clock.operator))))
    }

    /// A thread that is `in_task` begins no stage.
    pub fn enter(&self, worker: usize, in_task: bool) -> Entered {
        let place = self.0.as_ref().map(|(meters, shard, _)| (meters, shard + worker, in_task));
        Entered::new(place, self.0.as_ref().and_then(|(.., operator)| *operator))
    }
}
