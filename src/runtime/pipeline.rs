//! The three parts of a pipeline: a [`Source`] pushes chunks through [`Operator`]s into a [`Sink`].
//!
//! A source is cut into numbered *morsels*. One worker takes a morsel through the whole pipeline, a chunk at a time, so
//! a chunk is still in cache when the next operator sees it. The order of a stream's rows is the order of its morsels.

use std::ops::Range;
use std::sync::Arc;

use super::Stop;
use super::meter::{self, OperatorId};
use crate::data::Chunk;
use crate::error::{Error, Result};
use crate::kernels::size::{BATCH_BYTES, batch_rows_of, bytes_of};

/// Why a morsel ends early.
#[derive(Debug)]
pub enum Halt {
    /// The sink needs no more of this morsel.
    Enough,
    Failed(Error),
}

impl Halt {
    /// For where no sink can have had enough.
    pub fn into_result(self) -> Result<()> {
        if let Self::Failed(error) = self { Err(error) } else { Ok(()) }
    }
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

/// Producers pass a [`Halt`] up with `?`, without caring which it is.
pub type Pushed = Result<(), Halt>;

/// The rest of the pipeline. It ignores an empty chunk and cuts up one that is too large.
pub type Output<'a> = &'a mut dyn FnMut(Chunk) -> Pushed;

pub trait Source: Send + Sync {
    fn morsels(&self) -> usize;

    /// Pushes a morsel's rows in order. Calls overlap.
    fn read(&self, morsel: usize, output: Output) -> Pushed;
}

/// A step that keeps nothing from one chunk to the next. Calls overlap.
pub trait Operator: Send + Sync {
    fn push(&self, chunk: Chunk, output: Output) -> Pushed;
}

/// The end of a pipeline. Each worker fills a state of its own, and [`Job::run`](super::Job::run) returns them all.
///
/// A worker takes its morsels in rising order. It pushes a morsel's chunks in order and then ends the morsel, even if it
/// was empty.
pub trait Sink: Sync {
    type Local: Send;

    fn start(&self) -> Self::Local;

    /// The chunk is never empty.
    fn push(&self, local: &mut Self::Local, morsel: usize, chunk: Chunk) -> Pushed;

    fn end_morsel(&self, _local: &mut Self::Local, _morsel: usize) -> Result<()> {
        Ok(())
    }

    /// Whether the worker on `morsel` must pause, because too much output is waiting for its turn.
    ///
    /// That must come to an end without any progress on this morsel or later ones.
    fn is_too_far_ahead(&self, _morsel: usize) -> bool {
        false
    }

    /// Whether the morsels that no worker has taken yet can be skipped.
    fn is_satisfied(&self) -> bool {
        false
    }
}

/// A pipeline that still lacks its sink. Nothing has been read yet.
///
/// A stream is itself a source, so that a union can put several in a row.
///
/// Its logical partitions are runs of morsels. They cost nothing until an operator that works per partition asks.
pub struct Stream {
    source: Arc<dyn Source>,
    /// Each part is charged to the plan's operator that was being set up when it was added.
    source_owner: Option<OperatorId>,
    morsels: usize,
    links: Vec<Link>,
    partitions: Vec<Range<usize>>,
    batch_rows: usize,
    stop: Stop,
}

enum Link {
    Operator(Arc<dyn Operator>, Option<OperatorId>),
    /// What passes here is the result of a plan's operator.
    Count(OperatorId),
}

impl Stream {
    pub(super) fn new(source: Arc<dyn Source>, batch_rows: usize, stop: Stop) -> Self {
        let (morsels, source_owner) = (source.morsels(), meter::current());
        Self { source, source_owner, morsels, links: Vec::new(), partitions: Vec::new(), batch_rows, stop }
            .in_partitions(1)
    }

    pub fn then(mut self, operator: Arc<dyn Operator>) -> Self {
        self.links.push(Link::Operator(operator, meter::current()));
        self
    }

    /// Counts the rows so far as the result of an operator, if the job is metered.
    pub fn counted(mut self, operator: OperatorId) -> Self {
        self.links.extend(meter::current().map(|_| Link::Count(operator)));
        self
    }

    /// The morsels of each logical partition.
    pub fn partitions(&self) -> &[Range<usize>] {
        &self.partitions
    }

    /// The number of morsels in each partition.
    pub fn partition_sizes(&self) -> Vec<usize> {
        self.partitions.iter().map(ExactSizeIterator::len).collect()
    }

    /// Deals the morsels out evenly.
    pub fn in_partitions(mut self, count: usize) -> Self {
        self.partitions = even_runs(self.morsels, count);
        self
    }

    /// Takes the number of morsels in each partition.
    pub fn with_partition_sizes(mut self, sizes: impl IntoIterator<Item = usize>) -> Self {
        let ranges = sizes.into_iter().scan(0, |next, size| Some(std::mem::replace(next, *next + size)..*next));
        self.partitions = ranges.collect();
        self
    }

    /// Cuts a chunk by rows and by bytes, since the next operator may copy all of it.
    fn feed(&self, links: &[Link], chunk: Chunk, output: Output) -> Pushed {
        if chunk.is_empty() {
            return Ok(self.stop.check()?);
        }
        let rows = match bytes_of(&chunk) {
            bytes if bytes > 2 * BATCH_BYTES => batch_rows_of(bytes / chunk.len(), self.batch_rows),
            _ => self.batch_rows,
        };
        match chunk.len() > rows {
            true => chunk.batches(rows).try_for_each(|batch| self.feed_batch(links, batch, output)),
            false => self.feed_batch(links, chunk, output),
        }
    }

    fn feed_batch(&self, mut links: &[Link], chunk: Chunk, output: Output) -> Pushed {
        self.stop.check()?;
        while let Some(link) = links.split_off_first() {
            match link {
                Link::Count(operator) => meter::count_rows(*operator, chunk.len()),
                Link::Operator(next, owner) => {
                    let push = || next.push(chunk, &mut |chunk| self.feed(links, chunk, output));
                    return crate::stack::grow(|| meter::charge_to(*owner, push));
                }
            }
        }
        output(chunk)
    }
}

/// Cuts `0..items` into `count` runs of nearly one length.
pub fn even_runs(items: usize, count: usize) -> Vec<Range<usize>> {
    let start = |run: usize| (run * items).div_ceil(count);
    (0..count).map(|run| start(run)..start(run + 1)).collect()
}

/// Streams nest as deep as a plan's joins and unions do.
impl Drop for Stream {
    fn drop(&mut self) {
        crate::stack::grow(|| self.source = Arc::new(Nothing));
    }
}

struct Nothing;

impl Source for Nothing {
    fn morsels(&self) -> usize {
        0
    }

    fn read(&self, _: usize, _: Output) -> Pushed {
        Ok(())
    }
}

impl Source for Stream {
    fn morsels(&self) -> usize {
        self.morsels
    }

    fn read(&self, morsel: usize, output: Output) -> Pushed {
        let reader = meter::current();
        let output: Output = &mut |chunk| meter::charge_to(reader, || output(chunk));
        let read = || self.source.read(morsel, &mut |chunk| self.feed(&self.links, chunk, output));
        crate::stack::grow(|| meter::charge_to(self.source_owner, read))
    }
}
