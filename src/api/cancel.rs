//! Stops jobs from another thread, or when their time is up.

use std::fmt;
use std::time::Duration;

use crate::runtime::{Signal, Stop};

/// Cancels the jobs that are started inside [`run`](Self::run). Its clones cancel the same jobs.
///
/// A cancelled job publishes no output and returns an [`Error`](crate::Error) of the kind [`Cancelled`](crate::ErrorKind::Cancelled) or
/// [`TimedOut`](crate::ErrorKind::TimedOut). A call of a row closure that is under way is not interrupted.
///
/// ```
/// use std::time::Duration;
///
/// use arrowset::prelude::*;
/// use arrowset::{CancelHandle, ErrorKind};
///
/// let endless = Environment::new().from_elements([1]).iterate(usize::MAX, |set| set.select(|n| 1 - n));
///
/// let timed_out = CancelHandle::with_timeout(Duration::from_millis(20)).run(|| endless.count());
/// assert_eq!(timed_out.unwrap_err().kind(), ErrorKind::TimedOut);
///
/// let handle = CancelHandle::new();
/// std::thread::scope(|scope| {
///     scope.spawn(|| handle.cancel());
///     assert_eq!(handle.run(|| endless.count()).unwrap_err().kind(), ErrorKind::Cancelled);
/// });
/// ```
#[derive(Clone, Default)]
pub struct CancelHandle(Signal);

impl CancelHandle {
    /// A handle that has not been cancelled.
    pub fn new() -> Self {
        Self::default()
    }

    /// A handle that cancels itself once `timeout` has passed from now.
    pub fn with_timeout(timeout: Duration) -> Self {
        Self(Signal::after(timeout))
    }

    /// Calls `actions`. Every job that it starts on this thread obeys the handle, as do those that their closures start.
    ///
    /// Calls may nest, and a job then obeys all their handles.
    pub fn run<T>(&self, actions: impl FnOnce() -> T) -> T {
        let _entered = Stop::current().or(&self.0).enter();
        actions()
    }

    /// Stops the handle's jobs, without waiting for them. Any that it runs later fail at once.
    pub fn cancel(&self) {
        self.0.cancel();
    }
}

impl fmt::Debug for CancelHandle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CancelHandle").finish_non_exhaustive()
    }
}
