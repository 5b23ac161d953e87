//! A result that is handed over as it is made, by a job that runs no further ahead than its reader.

use std::fmt;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::JoinHandle;

use arrow::array::RecordBatch;

use super::engine::{Detail, Request};
use super::{DataSet, Environment};
use crate::data::Chunk;
use crate::error::{Error, ErrorKind, Result, panic_text};
use crate::io::{BatchEncoder, InOrder};
use crate::kernels::size::bytes_of;
use crate::operators::Collected;
use crate::plan::Plan;
use crate::runtime::exchange::broadcast;
use crate::runtime::{Job, Pushed, Signal, Sink, Stop, Stream};
use crate::typed::{self, Record};

/// Enough to keep the job busy while its reader takes one.
const CHUNKS_READY: usize = 2;

/// The rows or batches of a running job, in order. If the job fails, its error is the last item.
///
/// The job pauses while nothing is taken. Dropping this cancels it, and waits until it has stopped.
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
        let (env, request, signal) = (env.clone(), Request::of(plan, "Stream", Detail::Nothing), Signal::default());
        let ((sender, ready), stop) = (sync_channel(CHUNKS_READY), Stop::current().or(&signal));
        let run = move || {
            let (_entered, engine) = (stop.enter(), env.engine()?);
            let send = |job: &Job, stream| send_all(job, stream, if_empty, &convert, &sender);
            engine.run(|job| engine.execute(job, &request, |execution| send(job, execution.output(0)?))).map(drop)
        };
        let thread = std::thread::Builder::new().name("arrowset-stream".into()).stack_size(8 << 20).spawn(run);
        let thread =
            thread.map_err(|cause| Error::new(ErrorKind::Limit, format!("cannot start a stream's thread: {cause}")))?;
        Ok(Self { current: Vec::new().into_iter(), running: Some(Running { ready, signal, thread }), unstarted: None })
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

type Convert<'a, T> = &'a (dyn Fn(Chunk) -> Result<Vec<T>> + Sync);

fn send_all<T: Send>(
    job: &Job,
    mut stream: Stream,
    mut if_empty: Option<T>,
    convert: Convert<T>,
    sender: &SyncSender<Vec<T>>,
) -> Result<()> {
    if job.transport().peers() > 1 {
        stream = Collected::new(job, stream)?.routed(|parcels| broadcast(job, parcels))?.replay(job);
    }
    // The reader cancels the job before it goes.
    let send = |items| sender.send(items).or_else(|_| job.check_stop());
    let in_order = InOrder::new(job, |items| {
        if_empty = None;
        send(items)
    });
    job.run(&stream, &Sending { convert, in_order })?;
    if_empty.map_or(Ok(()), |empty| send(vec![empty]))
}

struct Sending<'a, T, C> {
    convert: Convert<'a, T>,
    in_order: InOrder<Vec<T>, C>,
}

impl<T: Send, C: FnMut(Vec<T>) -> Result<()> + Send> Sink for Sending<'_, T, C> {
    type Local = ();

    fn start(&self) {}

    fn push(&self, (): &mut (), morsel: usize, chunk: Chunk) -> Pushed {
        let bytes = bytes_of(&chunk);
        let items = (self.convert)(chunk)?;
        Ok(self.in_order.add(morsel, bytes + size_of_val(&*items), items)?)
    }

    fn end_morsel(&self, (): &mut (), morsel: usize) -> Result<()> {
        self.in_order.end_morsel(morsel)
    }

    fn is_too_far_ahead(&self, morsel: usize) -> bool {
        self.in_order.is_too_far_ahead(morsel)
    }
}
