//! The output of a row closure that emits any number of rows.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::guard::guard_closure;
use super::rows::RowBuffer;
use super::{IntoRecord, Record, opaque_debug};
use crate::data::Chunk;
use crate::error::{BoxError, Error, panic_text};
use crate::runtime::{Output, Pushed, Sizes, Stop};

const BATCH_ROWS: usize = Sizes::NORMAL.batch_rows;

/// Takes the rows that a closure emits. Name it `&mut Collector<U>`, without the lifetime.
///
/// Rows go on to the next operator a batch at a time, so one call may emit any number of them in bounded memory.
pub struct Collector<'a, U: Record> {
    rows: RowBuffer<U>,
    output: Output<'a>,
    /// An error once the output takes no more.
    status: Pushed,
    stop: Stop,
}

impl<U: Record> Collector<'_, U> {
    /// Emits a row, which may borrow: `(&str, i64)` goes into a collector of `(String, i64)` with no allocation.
    #[inline]
    pub fn collect(&mut self, row: impl IntoRecord<Record = U>) {
        self.rows.push(row);
        if self.rows.len() == BATCH_ROWS || self.rows.is_large() {
            self.flush(self.rows.len());
        }
    }

    /// Whether further rows are dropped, because the job has failed, is cancelled or, as after `first`, has enough.
    ///
    /// Only a closure that might never stop emitting needs to ask.
    #[inline]
    pub fn is_closed(&self) -> bool {
        self.status.is_err() || self.stop.is_set()
    }

    /// Lends a collector to `calls`, which runs the closure given to `operator`.
    pub(crate) fn lend(
        operator: &str,
        output: Output,
        calls: &mut dyn FnMut(&mut Collector<U>) -> Result<(), BoxError>,
    ) -> Pushed {
        let mut collector =
            Collector { rows: RowBuffer::with_capacity(0), output, status: Ok(()), stop: Stop::current() };
        let called = guard_closure(operator, || calls(&mut collector));
        if called.is_ok() {
            collector.flush(0);
        }
        collector.stop.check()?;
        collector.status.and(called.map_err(Into::into))
    }

    #[cold]
    fn flush(&mut self, next_capacity: usize) {
        let rows = std::mem::replace(&mut self.rows, RowBuffer::with_capacity(0));
        if !self.is_closed() && rows.len() > 0 {
            self.status = push(self.output, rows.into_chunk());
        }
        // Made last, so that what later operators have allocated does not count as its own.
        self.rows = RowBuffer::with_capacity(next_capacity);
    }
}

/// A panic further down the pipeline must not unwind through the closure and be blamed on it.
fn push(output: Output, chunk: Chunk) -> Pushed {
    catch_unwind(AssertUnwindSafe(|| output(chunk)))
        .unwrap_or_else(|panic| Err(Error::internal(panic_text(&*panic)).into()))
}

opaque_debug!([U: Record] Collector<'_, U>);
