//! How the tasks of a pipeline are run. A task is one morsel, from its source to its sink.

use std::cell::RefCell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::error::Result;
use crate::kernels::hash::mix;

/// Who runs the tasks of an environment's jobs.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum TaskRunner {
    /// Threads that keep their state from one task to the next, and hand rows over as they are.
    #[default]
    Threads,
    /// As separate machines would. Each task sets its pipeline up anew from its inputs, and all that it exchanges is encoded.
    Isolated,
    /// The same, where tasks also fail at random and are run again.
    Failing,
}

type Effect = Box<dyn FnOnce() -> Result<()>>;

thread_local! {
    /// What the attempt on this thread does once it has succeeded.
    static EFFECTS: RefCell<Option<Vec<Effect>>> = const { RefCell::new(None) };
}

/// Does what must count once however often a task is run, such as adding to an accumulator.
pub fn once_task_succeeds(effect: impl FnOnce() -> Result<()> + 'static) -> Result<()> {
    if EFFECTS.with_borrow(Option::is_none) {
        return effect();
    }
    EFFECTS.with_borrow_mut(|effects| effects.get_or_insert_default().push(Box::new(effect)));
    Ok(())
}

/// One run of a task. Its effects are dropped with it.
pub(super) struct Attempt {
    outer: Option<Vec<Effect>>,
}

impl Attempt {
    pub fn begin() -> Self {
        Self { outer: EFFECTS.replace(Some(Vec::new())) }
    }

    /// Keeps a job that a task starts out of that task's attempt.
    pub fn suspend() -> Self {
        Self { outer: EFFECTS.take() }
    }

    pub fn accept(self) -> Result<()> {
        EFFECTS.take().into_iter().flatten().try_for_each(|effect| effect())
    }
}

impl Drop for Attempt {
    fn drop(&mut self) {
        EFFECTS.set(self.outer.take());
    }
}

/// Picks the attempts that fail.
#[derive(Default)]
pub(super) struct Failures(AtomicU64);

impl Failures {
    /// For a third of the attempts, the chunks after which it fails. One with fewer fails at its end.
    pub fn next(&self) -> Option<u64> {
        let draw = mix(mix(self.0.fetch_add(1, Relaxed) + 1) >> 7) >> 32;
        draw.is_multiple_of(3).then_some(draw / 3 % 4)
    }
}
