//! What takes the rows of a job: files, the terminal, the program, or nothing.

use std::io::{Write, stderr, stdout};
use std::sync::Arc;
use std::sync::mpsc::SyncSender;

use parking_lot::Mutex;

use crate::data::Chunk;
use crate::error::{Error, ErrorKind, Result, cannot_print};
use crate::io::{
    DraftLocation, FileTarget, InOrder, PendingOutput, RowPrinter, Stores, TaskFile, is_under_evcxr, without_commands,
};
use crate::kernels::size::bytes_of;
use crate::physical::SinkSpec;
use crate::plan::Origin;
use crate::runtime::exchange::{collect, collect_in_memory};
use crate::runtime::{Job, Operator, Pushed, Sink, Stream};

/// What an error calls the rows that an action brings back.
pub const RESULT: &str = "the result of `collect`";

/// Where a sink's rows end up, which on a cluster says who takes them.
pub enum Destination<'a> {
    Nowhere,
    Files(&'a Files),
    Terminal,
    Program,
}

pub trait ResultSink: Sync {
    fn spec(&self) -> SinkSpec;

    fn destination(&self) -> Destination<'_>;

    /// Fails now, before any work is done, if the rows would have nowhere to go.
    fn prepare(&self) -> Result<()> {
        Ok(())
    }

    fn write(&self, job: &Job, rows: Stream) -> Result<()>;

    /// Is called once all the job's sinks are written.
    fn commit(&self) -> Result<()> {
        Ok(())
    }

    /// Whether it waits for the program, which may in turn wait for another job.
    fn may_block(&self) -> bool {
        false
    }
}

fn ordered(description: &str, origin: Origin) -> SinkSpec {
    SinkSpec { description: description.to_owned(), origin, is_ordered: true }
}

/// Runs the rows for the sake of their closures or their metrics.
pub struct Discard(pub &'static str, pub Origin);

impl ResultSink for Discard {
    fn spec(&self) -> SinkSpec {
        ordered(self.0, self.1)
    }

    fn destination(&self) -> Destination<'_> {
        Destination::Nowhere
    }

    fn write(&self, job: &Job, rows: Stream) -> Result<()> {
        job.run(&rows, self).map(drop)
    }
}

impl Sink for Discard {
    type Local = ();

    fn start(&self) {}

    fn push(&self, (): &mut (), _: usize, _: Chunk) -> Pushed {
        Ok(())
    }
}

/// Hands all the rows, in order, to `convert`.
pub struct Collect<F, R> {
    last_step: Option<Arc<dyn Operator>>,
    convert: F,
    result: Mutex<Option<R>>,
}

impl<F: Fn(&Job, Vec<Chunk>) -> Result<R> + Sync, R: Send> Collect<F, R> {
    pub fn new(last_step: Option<Arc<dyn Operator>>, convert: F) -> Self {
        Self { last_step, convert, result: None.into() }
    }

    pub fn into_result(self) -> Result<R> {
        self.result.into_inner().ok_or_else(|| Error::internal("a job ended before its sink was written"))
    }
}

impl<F: Fn(&Job, Vec<Chunk>) -> Result<R> + Sync, R: Send> ResultSink for Collect<F, R> {
    fn spec(&self) -> SinkSpec {
        ordered("Collect", None)
    }

    fn destination(&self) -> Destination<'_> {
        Destination::Program
    }

    fn write(&self, job: &Job, rows: Stream) -> Result<()> {
        let chunks = collect_in_memory(job, &self.last_step.iter().cloned().fold(rows, Stream::then), RESULT)?;
        (self.convert)(job, chunks).map(|result| *self.result.lock() = Some(result))
    }
}

pub struct Files {
    pub target: Arc<FileTarget>,
    pub stores: Stores,
    origin: Origin,
    draft: Mutex<Option<PendingOutput>>,
}

impl Files {
    pub fn new(target: Arc<FileTarget>, stores: Stores, origin: Origin) -> Self {
        Self { target, stores, origin, draft: None.into() }
    }

    /// Where the tasks of a cluster are to write, unless the sink is a single file.
    pub fn draft_location(&self) -> Option<DraftLocation> {
        self.draft.lock().as_ref().expect("it is prepared").draft_location()
    }

    /// Takes what they wrote.
    pub fn adopt(&self, job: &Job, files: &[TaskFile]) -> Result<()> {
        self.target.adopt(job, files, self.draft.lock().as_mut().expect("it is prepared"))
    }
}

impl ResultSink for Files {
    fn destination(&self) -> Destination<'_> {
        Destination::Files(self)
    }

    fn spec(&self) -> SinkSpec {
        SinkSpec {
            description: format!("Write {}", self.target.path.display()),
            origin: self.origin,
            is_ordered: false,
        }
    }

    fn prepare(&self) -> Result<()> {
        self.target.start(&self.stores).map(|draft| *self.draft.lock() = Some(draft))
    }

    fn write(&self, job: &Job, rows: Stream) -> Result<()> {
        self.target.write(job, rows, self.draft.lock().as_mut().expect("it is prepared"))
    }

    fn commit(&self) -> Result<()> {
        self.draft.lock().take().expect("it is prepared").publish()
    }
}

#[derive(Clone)]
pub struct Print {
    pub printer: Arc<RowPrinter>,
    pub prefix: Option<String>,
    pub to_err: bool,
    pub origin: Origin,
}

impl ResultSink for Print {
    fn spec(&self) -> SinkSpec {
        ordered("Print", self.origin)
    }

    fn destination(&self) -> Destination<'_> {
        Destination::Terminal
    }

    fn write(&self, job: &Job, stream: Stream) -> Result<()> {
        let mut lines = Vec::new();
        for block in collect(job, &stream)? {
            job.check_stop()?;
            let prefix = match (&self.prefix, stream.partitions()) {
                (None, _) => String::new(),
                (Some(prefix), [_]) => format!("{prefix}> "),
                (Some(prefix), partitions) => {
                    format!("{prefix}:{}> ", partitions.partition_point(|morsels| morsels.end <= block.morsel) + 1)
                }
            };
            lines.clear();
            self.printer.print(&block.rows.load()?, &prefix, &mut lines);
            if is_under_evcxr() {
                lines = without_commands(&String::from_utf8_lossy(&lines)).into();
            }
            let written = if self.to_err { stderr().write_all(&lines) } else { stdout().write_all(&lines) };
            written.map_err(cannot_print)?;
        }
        Ok(())
    }
}

/// Sends the rows to a reader as they are made, and runs no further ahead than that.
pub struct Channel<T, F> {
    pub sender: SyncSender<Vec<T>>,
    pub convert: F,
    pub if_empty: Mutex<Option<T>>,
}

impl<T: Send, F: Fn(Chunk) -> Result<Vec<T>> + Sync> ResultSink for Channel<T, F> {
    fn spec(&self) -> SinkSpec {
        ordered("Stream", None)
    }

    fn destination(&self) -> Destination<'_> {
        Destination::Program
    }

    fn write(&self, job: &Job, rows: Stream) -> Result<()> {
        let dropped = |_| Error::new(ErrorKind::Cancelled, "the stream was dropped");
        let (send, mut if_empty) = (|items| self.sender.send(items).map_err(dropped), self.if_empty.lock().take());
        let in_order = InOrder::new(job, |items| {
            if_empty = None;
            send(items)
        });
        job.run(&rows, &Sending { convert: &self.convert, in_order })?;
        if_empty.map_or(Ok(()), |empty| send(vec![empty]))
    }

    fn may_block(&self) -> bool {
        true
    }
}

struct Sending<'a, T, C> {
    convert: &'a (dyn Fn(Chunk) -> Result<Vec<T>> + Sync),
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
