//! Makes jobs take turns when more of them run at once than the memory limit has room for.
//!
//! Each job brings a thread of its own, and with it the memory of a task, which cannot spill.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use super::Stop;

/// If no task ends for this long, those that run may be waiting for a job in the queue, so one more is let in.
const STALL: Duration = Duration::from_millis(500);

pub(super) struct Admission {
    slots: usize,
    queue: Mutex<Queue>,
    changed: Condvar,
    tasks_ended: AtomicUsize,
}

#[derive(Default)]
struct Queue {
    running: usize,
    waiting: VecDeque<u64>,
    tickets: u64,
}

pub(super) struct Admitted<'a>(&'a Admission);

impl Admission {
    pub fn new(slots: usize) -> Self {
        Self { slots, queue: Mutex::default(), changed: Condvar::new(), tasks_ended: 0.into() }
    }

    /// Waits for the turn of this thread, or until its job is cancelled.
    pub fn enter(&self, stop: &Stop) -> Admitted<'_> {
        let mut queue = self.queue.lock();
        if queue.running >= self.slots || !queue.waiting.is_empty() {
            let (ticket, mut is_stalled) = (queue.tickets, false);
            queue.tickets += 1;
            queue.waiting.push_back(ticket);
            while !(queue.waiting[0] == ticket && (queue.running < self.slots || is_stalled) || stop.is_set()) {
                let ended = self.tasks_ended.load(Relaxed);
                is_stalled =
                    self.changed.wait_for(&mut queue, STALL).timed_out() && ended == self.tasks_ended.load(Relaxed);
            }
            queue.waiting.retain(|&other| other != ticket);
            self.changed.notify_all();
        }
        queue.running += 1;
        Admitted(self)
    }

    pub fn note_progress(&self) {
        self.tasks_ended.fetch_add(1, Relaxed);
    }
}

impl Drop for Admitted<'_> {
    fn drop(&mut self) {
        self.0.queue.lock().running -= 1;
        self.0.changed.notify_all();
    }
}
