//! How a job learns that it has been cancelled.
//!
//! A thread obeys the signals that it has [entered](Stop::enter). A job takes them from the thread that starts it and
//! hands them to its workers, so they also reach a job that one of its closures starts.

use std::cell::RefCell;
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use crate::error::{Error, ErrorKind, Result};

#[derive(Clone, Default)]
pub struct Signal {
    /// What its jobs end with.
    error: Arc<OnceLock<Error>>,
    /// A timer's thread ends when the last of these is dropped.
    _timer: Option<Sender<()>>,
}

impl Signal {
    /// A thread keeps the time, so that no job has to read a clock.
    pub fn after(timeout: Duration) -> Self {
        let ((timer, dropped), error) = (channel(), Arc::new(OnceLock::new()));
        let timed_out = error.clone();
        let wait = move || {
            if dropped.recv_timeout(timeout) == Err(RecvTimeoutError::Timeout) {
                let message = format!("the job did not end within its time-out of {timeout:?}");
                timed_out.get_or_init(|| Error::new(ErrorKind::TimedOut, message));
            }
        };
        if let Err(cause) = std::thread::Builder::new().name("arrowset-timeout".into()).spawn(wait) {
            error.get_or_init(|| Error::new(ErrorKind::Limit, format!("cannot start a time-out's thread: {cause}")));
        }
        Self { error, _timer: Some(timer) }
    }

    pub fn cancel(&self) {
        self.stop_with(Error::new(ErrorKind::Cancelled, "the job was cancelled"));
    }

    /// Unless it has stopped its jobs already.
    pub fn stop_with(&self, error: Error) {
        self.error.get_or_init(|| error);
    }
}

thread_local! {
    static CURRENT: RefCell<Stop> = RefCell::default();
}

/// The signals that stop a job. There are usually none, so asking is cheap enough to do for every row.
#[derive(Clone, Default)]
pub struct Stop(Option<Arc<[Signal]>>);

impl Stop {
    pub fn current() -> Self {
        CURRENT.with_borrow(Clone::clone)
    }

    pub fn or(&self, signal: &Signal) -> Self {
        Self(Some(self.signals().iter().chain([signal]).cloned().collect()))
    }

    /// Makes these the current signals until the guard is dropped.
    pub fn enter(&self) -> impl Drop + use<> {
        struct Entered(Stop);
        impl Drop for Entered {
            fn drop(&mut self) {
                CURRENT.set(std::mem::take(&mut self.0));
            }
        }
        Entered(CURRENT.replace(self.clone()))
    }

    pub fn is_impossible(&self) -> bool {
        self.0.is_none()
    }

    #[inline]
    pub fn is_set(&self) -> bool {
        self.signals().iter().any(|signal| signal.error.get().is_some())
    }

    pub fn check(&self) -> Result<()> {
        self.signals().iter().find_map(|signal| signal.error.get().cloned()).map_or(Ok(()), Err)
    }

    #[inline]
    fn signals(&self) -> &[Signal] {
        self.0.as_deref().unwrap_or_default()
    }
}
