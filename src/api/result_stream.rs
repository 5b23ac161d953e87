//! A result that is handed over as it is made, by a job that runs no further ahead than its reader.

use std::fmt;
use std::sync::mpsc::{Receiver, sync_channel};
use std::thread::JoinHandle;

use arrow::array::RecordBatch;

use super::{DataSet, Environment};
use crate::data::Chunk;
use crate::error::{Error, ErrorKind, Result, panic_text};
use crate::execute::sinks::Channel;
use crate::execute::{Detail, Engine};
use crate::io::BatchEncoder;
use crate::plan::Plan;
use crate::runtime::{Signal, Stop};
use crate::typed::{self, Record};

/// Enough to keep the job busy while its reader takes one.
const CHUNKS_READY: usize = 2;

/// The rows or batches of a running job, in order. If the job fails, its error is the last item.
///
/// The job pauses while nothing is taken. Dropping this cancels it, and waits until it has stopped. On a cluster, the
/// whole job has run before the stream is returned.
#[must_use = "dropping a stream cancels its job"]
pub struct ResultStream<T> {
    current: std::vec::IntoIter<T>,
    /// `None` once the job has ended.
    running: Option<Running<T>>,
    unstarted: Option<Error>,
}

struct Running<T> {
    ready: Receiver<Vec<T>>,
    signal: Signal,
    thread: JoinHandle<Result<()>>,
}

impl<T: Record> DataSet<T> {
    /// Starts the job on a thread of its own, and returns its rows as they come. They need not fit in memory.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// let squares = Environment::new().generate_sequence(1, 3_000_000_000).select(|n| n * n);
    /// let first: Vec<i64> = squares.stream().take(3).collect::<Result<_, _>>()?;
    /// assert_eq!(first, [1, 4, 9]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn stream(&self) -> ResultStream<T> {
        let shapes = self.rows.clone();
        let start =
            || ResultStream::start(&self.env, self.plan()?, None, move |chunk| typed::rows_of(&[chunk], &shapes));
        start().unwrap_or_else(ResultStream::failed)
    }

    /// As [`stream`](Self::stream), with the batches that [`collect_batches`](Self::collect_batches) would return.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// let mut rows = 0;
    /// for batch in Environment::new().generate_sequence(1, 100_000).stream_batches() {
    ///     rows += batch?.num_rows();
    /// }
    /// assert_eq!(rows, 100_000);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn stream_batches(&self) -> ResultStream<RecordBatch> {
        let start = || {
            let (plan, encoder) = (self.plan()?, BatchEncoder::new(&self.layout())?);
            let empty = RecordBatch::new_empty(encoder.schema());
            ResultStream::start(&self.env, plan, Some(empty), move |chunk| Ok(vec![encoder.encode(&chunk)?]))
        };
        start().unwrap_or_else(ResultStream::failed)
    }
}

impl<T: Send + 'static> ResultStream<T> {
    fn start(
        env: &Environment,
        plan: &Plan,
        if_empty: Option<T>,
        convert: impl Fn(Chunk) -> Result<Vec<T>> + Send + Sync + 'static,
    ) -> Result<Self> {
        let is_on_cluster = env.engine()?.cluster().is_some();
        let (env, plan, signal) = (env.clone(), plan.clone(), Signal::default());
        let ((sender, ready), stop) = (sync_channel(CHUNKS_READY), Stop::current().or(&signal));
        let run = move || {
            let (_entered, engine) = (stop.enter(), env.engine()?);
            let (plans, sink) = ([plan], Channel { sender, convert, if_empty: if_empty.into() });
            let run = if is_on_cluster { Engine::run } else { Engine::run_here };
            run(engine, &plans, &[&sink], Detail::Nothing).map(drop)
        };
        let thread = std::thread::Builder::new().name("arrowset-stream".into()).stack_size(8 << 20).spawn(run);
        let thread =
            thread.map_err(|cause| Error::new(ErrorKind::Limit, format!("cannot start a stream's thread: {cause}")))?;
        // The program must not begin its next action before the cluster has ended this one.
        let first = is_on_cluster.then(|| ready.recv().ok()).flatten().unwrap_or_default();
        Ok(Self { current: first.into_iter(), running: Some(Running { ready, signal, thread }), unstarted: None })
    }

    fn failed(error: Error) -> Self {
        Self { current: Vec::new().into_iter(), running: None, unstarted: Some(error) }
    }
}

impl<T> ResultStream<T> {
    fn join(&mut self) -> Result<()> {
        let Some(Running { ready, signal, thread }) = self.running.take() else { return Ok(()) };
        signal.cancel();
        drop(ready);
        thread.join().unwrap_or_else(|panic| Err(Error::internal(panic_text(&*panic))))
    }
}

impl<T> Iterator for ResultStream<T> {
    type Item = Result<T>;

    fn next(&mut self) -> Option<Result<T>> {
        loop {
            if let Some(item) = self.current.next() {
                return Some(Ok(item));
            }
            let Some(running) = &self.running else { return self.unstarted.take().map(Err) };
            match running.ready.recv() {
                Ok(items) => self.current = items.into_iter(),
                Err(_has_ended) => return self.join().err().map(Err),
            }
        }
    }
}

impl<T> Drop for ResultStream<T> {
    fn drop(&mut self) {
        let _nobody_to_tell = self.join();
    }
}

impl<T> fmt::Debug for ResultStream<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ResultStream").field("is_running", &self.running.is_some()).finish_non_exhaustive()
    }
}
