//! The threads that help whichever thread has started a job.
//!
//! Help is offered, never waited for. A scope of rayon's would wait until a helper is free to find that nothing is left
//! to do, and that helper may be serving a job that in turn waits for this one, such as a result that is being streamed.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

use parking_lot::{Condvar, Mutex};

use crate::error::{Error, ErrorKind, Result};

type Work<'a> = &'a (dyn Fn(usize) + Sync);

thread_local! {
    /// A closure that uses rayon lets its thread take other offers while it waits. They could wait for that closure.
    static IS_HELPING: Cell<bool> = const { Cell::new(false) };
}

pub(super) struct Helpers(Option<rayon::ThreadPool>);

#[derive(Default)]
struct Offer {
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

    /// Calls `work(0)` here. Until that returns, free helpers call it with the other numbers below `workers`.
    pub fn spread(&self, workers: usize, work: Work) {
        let Some(pool) = self.0.as_ref().filter(|_| workers > 1) else { return work(0) };
        let offer = Arc::new(Offer::default());
        let withdrawn = Withdrawn(&offer);
        // SAFETY: only the lifetime changes. A helper copies the reference under the lock that also counts it as
        // working, and dropping `withdrawn`, on unwinding too, removes the reference and waits until none is working.
        offer.state.lock().work = Some(unsafe { std::mem::transmute::<Work, Work<'static>>(work) });
        for index in 1..workers {
            let offer = offer.clone();
            pool.spawn(move || offer.accept(index));
        }
        work(0);
        drop(withdrawn);
        if let Some(panic) = offer.state.lock().panic.take() {
            resume_unwind(panic);
        }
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
