//! The guard that a program's own code runs under, so that its errors and panics are blamed on it.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::error::{BoxError, Error, ErrorKind, Result, closure_panicked};
use crate::runtime::Stop;

/// Runs code that calls the closure given to `operator`, and turns its error or its panic into an [`Error`].
pub fn guard_closure<T>(operator: &str, calls: impl FnOnce() -> Result<T, BoxError>) -> Result<T> {
    match catch_unwind(AssertUnwindSafe(calls)) {
        Ok(Ok(value)) => Ok(value),
        Ok(Err(cause)) => Err(failed(operator, cause)),
        Err(panic) => Err(closure_panicked(operator, &*panic)),
    }
}

/// As [`guard_closure`], for a call per row. However slow each is, a cancellation is noticed before the next.
#[inline]
pub fn guard_each_row(operator: &str, rows: usize, call: impl FnMut(usize) -> Result<(), BoxError>) -> Result<()> {
    let stop = Stop::current();
    guard_closure(operator, || (0..rows).take_while(|_| !stop.is_set()).try_for_each(call))?;
    stop.check()
}

fn failed(operator: &str, cause: BoxError) -> Error {
    Error::new(ErrorKind::Closure, format!("the closure failed: {cause}")).at(operator).with_source(cause)
}
