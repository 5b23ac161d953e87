//! The threads that help whichever thread has started a job.
//!
//! Help is offered, never waited for. A scope of rayon's would wait until a helper is free to find that nothing is left
//! to do, and that helper may be serving a job that in turn waits for this one, such as a result that is being streamed.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::thread::{self, Thread};

use parking_lot::{Condvar, Mutex};

use crate::error::{Error, ErrorKind, Result};

type Work<'a> = &'a (dyn Fn(usize) + Sync);

thread_local! {
    /// A closure that uses rayon lets its thread take other offers while it waits. They could wait for that closure.
    static IS_HELPING: Cell<bool> = const { Cell::new(false) };
}

pub(super) struct Helpers(Option<rayon::ThreadPool>);

/// Where helpers that run a job's pipelines offer work back to the thread that started it, which is in no pool.
pub(super) struct Board {
    offers: Mutex<Vec<Arc<Offer>>>,
    driver: Thread,
}

#[derive(Default)]
pub(super) struct Offer {
    state: Mutex<State>,
    all_left: Condvar,
}

#[derive(Default)]
struct State {
    /// `None` once withdrawn.
    work: Option<Work<'static>>,
    working: usize,
    panic: Option<Box<dyn std::any::Any + Send>>,
}

impl Helpers {
    /// The thread that starts a job works too, so this starts one thread fewer.
    pub fn new(threads: usize) -> Result<Self> {
        let start = || {
            rayon::ThreadPoolBuilder::new()
                .num_threads(threads - 1)
                .thread_name(|index| format!("arrowset-{index}"))
                .stack_size(8 << 20)
                .build()
                .map_err(|cause| {
                    Error::new(ErrorKind::Limit, format!("cannot start {threads} threads: {cause}"))
                        .with_help("lower `threads` or ARROWSET_THREADS")
                })
        };
        (threads > 1).then(start).transpose().map(Self)
    }

    /// Calls `work(0)` here. Until that returns, free threads of the job call it too, up to about `workers` in all.
    pub fn spread(&self, workers: usize, board: &Board, work: Work) {
        if workers <= 1 || self.0.is_none() {
            return work(0);
        }
        let offer = Arc::new(Offer::default());
        Self::lend(&offer, work, || {
            self.recruit(&offer, workers - 1);
            let is_posted = board.post(&offer);
            work(0);
            if is_posted {
                board.offers.lock().retain(|other| !Arc::ptr_eq(other, &offer));
            }
        });
    }

    /// While `own_work` runs, the helpers that are [recruited](Self::recruit) call `work`, each with its number from 1.
    pub fn lend(offer: &Offer, work: Work, own_work: impl FnOnce()) {
        let withdrawn = Withdrawn(offer);
        // SAFETY: only the lifetime changes. A helper copies the reference under the lock that also counts it as
        // working, and dropping `withdrawn`, on unwinding too, removes the reference and waits until none is working.
        offer.state.lock().work = Some(unsafe { std::mem::transmute::<Work, Work<'static>>(work) });
        own_work();
        drop(withdrawn);
        if let Some(panic) = offer.state.lock().panic.take() {
            resume_unwind(panic);
        }
    }

    pub fn recruit(&self, offer: &Arc<Offer>, helpers: usize) {
        let Some(pool) = &self.0 else { return };
        for _ in 0..helpers.min(pool.current_num_threads()) {
            let offer = offer.clone();
            pool.spawn(move || offer.accept(rayon::current_thread_index().map_or(0, |index| index + 1)));
        }
    }
}

impl Board {
    /// For the job that this thread starts.
    pub fn new() -> Self {
        Self { offers: Mutex::default(), driver: thread::current() }
    }

    /// Returns whether there was an offer to take.
    pub fn help(&self) -> bool {
        let offer = self.offers.lock().pop();
        offer.map(|offer| offer.accept(0)).is_some()
    }

    pub fn wake_driver(&self) {
        self.driver.unpark();
    }

    fn post(&self, offer: &Arc<Offer>) -> bool {
        let is_helper = thread::current().id() != self.driver.id();
        if is_helper {
            self.offers.lock().push(offer.clone());
            self.wake_driver();
        }
        is_helper
    }
}

impl Offer {
    fn accept(&self, index: usize) {
        let mut state = self.state.lock();
        let Some(work) = state.work.filter(|_| !IS_HELPING.get()) else { return };
        state.working += 1;
        drop(state);
        IS_HELPING.set(true);
        let panic = catch_unwind(AssertUnwindSafe(|| work(index))).err();
        IS_HELPING.set(false);
        let mut state = self.state.lock();
        state.panic = state.panic.take().or(panic);
        state.working -= 1;
        self.all_left.notify_one();
    }
}

struct Withdrawn<'a>(&'a Offer);

impl Drop for Withdrawn<'_> {
    fn drop(&mut self) {
        let mut state = self.0.state.lock();
        state.work = None;
        self.0.all_left.wait_while(&mut state, |state| state.working > 0);
    }
}
