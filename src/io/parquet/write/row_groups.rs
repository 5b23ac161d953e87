//! Cuts a stream into row groups of a useful size, whatever the size of its morsels.
//!
//! A morsel with enough rows is encoded by the worker that reads it. Smaller ones are first put in order and gathered,
//! and whichever worker comes by next encodes them. Either way no encoding happens under a lock.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;

use super::fields::{RowGroup, RowGroupEncoder};
use crate::data::Chunk;
use crate::error::Result;
use crate::io::in_order::InOrder;
use crate::kernels::gather::retain;
use crate::kernels::size::{ARRAY_BYTES, bytes_of};
use crate::runtime::{Job, Pushed, Sink, Source, Stream};

/// The most that a row group aims to take in memory before it is encoded.
const ROW_GROUP_BYTES: usize = 64 << 20;
/// Wide rows get larger row groups where they can, since the footer describes each column of each.
const LEAST_CHUNK_BYTES: usize = 16 << 10;

type Consumer<'a, P> = &'a mut (dyn FnMut(P) -> Result<()> + Send);

/// Runs `stream`, and hands its row groups to `append` in order. With `exact_rows`, all but the last have that many.
pub fn write_all(
    job: &Job,
    stream: &Stream,
    encoder: &RowGroupEncoder,
    exact_rows: Option<usize>,
    append: Consumer<RowGroup>,
) -> Result<()> {
    let per_thread = job.memory().limit() / job.threads();
    let share = (per_thread / 8).max((encoder.width() * LEAST_CHUNK_BYTES).min(per_thread / 5)).max(1 << 20);
    let job = &job.on_at_most(job.memory().limit() / 4 / (encoder.width() * LEAST_CHUNK_BYTES));
    let target = Target { rows: job.sizes().morsel_rows, bytes: ROW_GROUP_BYTES.min(share) };
    let (append, unwritten, numbered) = (Mutex::new(append), AtomicUsize::new(0), Mutex::new(VecDeque::new()));
    let mut gatherer = Gatherer { rows: Buffered::default(), target, exact_rows, next_number: 0, numbered: &numbered };
    let mut write = |row_group| {
        unwritten.fetch_sub(1, Relaxed);
        append.lock()(row_group)
    };
    let wait_for_disk = || {
        while unwritten.load(Relaxed) > 2 * job.threads() && append.is_locked() {
            drop(append.lock());
        }
    };
    let mut gather = |piece| {
        gatherer.add(piece);
        Ok(())
    };
    let sink = RowGroupSink {
        job,
        encoder,
        target,
        is_exact: exact_rows.is_some(),
        pieces: InOrder::new(job, &mut gather),
        numbered: &numbered,
        file: InOrder::new(job, &mut write),
        unwritten: &unwritten,
        wait_for_disk: &wait_for_disk,
    };
    job.run(stream, &sink)?;
    sink.add(stream.morsels(), Piece::End)?;
    let rest = Vec::from(std::mem::take(&mut *numbered.lock()));
    job.map(rest, |(number, piece)| sink.write(number, piece)).map(|_| ())
}

/// A row group is full when it has either.
#[derive(Clone, Copy)]
struct Target {
    rows: usize,
    bytes: usize,
}

/// Consecutive rows of the stream.
enum Piece {
    Encoded(RowGroup),
    Rows(Buffered),
    End,
}

struct RowGroupSink<'a> {
    job: &'a Job,
    encoder: &'a RowGroupEncoder,
    target: Target,
    is_exact: bool,
    /// In by morsel, and out to the [`Gatherer`].
    pieces: InOrder<Piece, Consumer<'a, Piece>>,
    /// Whole row groups that know their place in the file.
    numbered: &'a Mutex<VecDeque<(usize, Piece)>>,
    file: InOrder<RowGroup, Consumer<'a, RowGroup>>,
    /// How many row groups are encoded and not yet in the file.
    unwritten: &'a AtomicUsize,
    /// Holds a worker back while a slow disk is behind. It never waits for a morsel.
    wait_for_disk: &'a (dyn Fn() + Sync),
}

impl Sink for RowGroupSink<'_> {
    type Local = Buffered;

    fn start(&self) -> Buffered {
        Buffered::default()
    }

    fn push(&self, buffered: &mut Buffered, morsel: usize, chunk: Chunk) -> Pushed {
        let chunk = retain(&chunk);
        buffered.push(bytes_of(&chunk) + ARRAY_BYTES * chunk.width(), chunk);
        if self.is_exact {
            self.add(morsel, Piece::Rows(std::mem::take(buffered)))?;
            self.write_numbered()?;
        } else if buffered.fullness(self.target) >= 1.5 {
            // Half a row group stays behind, so that the morsel never ends in a small one.
            self.add(morsel, Piece::Encoded(self.encode(buffered.take_row_group(self.target))?))?;
            self.write_numbered()?;
        }
        Ok(())
    }

    fn end_morsel(&self, buffered: &mut Buffered, morsel: usize) -> Result<()> {
        let rest = std::mem::take(buffered);
        let is_enough = rest.fullness(self.target) >= 0.5;
        self.add(morsel, if is_enough { Piece::Encoded(self.encode(rest)?) } else { Piece::Rows(rest) })?;
        self.pieces.end_morsel(morsel)?;
        self.write_numbered()
    }

    fn is_too_far_ahead(&self, morsel: usize) -> bool {
        self.pieces.is_too_far_ahead(morsel)
    }
}

impl RowGroupSink<'_> {
    fn add(&self, morsel: usize, piece: Piece) -> Result<()> {
        let bytes = match &piece {
            Piece::Encoded(row_group) => row_group.bytes(),
            Piece::Rows(rows) => rows.bytes,
            Piece::End => 0,
        };
        self.pieces.add(morsel, bytes, piece)
    }

    fn encode(&self, rows: Buffered) -> Result<RowGroup> {
        (self.wait_for_disk)();
        self.job.make_room(rows.bytes)?;
        let chunks: Vec<_> = rows.chunks.into_iter().map(|(_, chunk)| chunk).collect();
        let row_group = self.encoder.encode(&chunks)?;
        self.unwritten.fetch_add(1, Relaxed);
        Ok(row_group)
    }

    /// Encodes at most one row group, so that a backlog is spread over the workers. Of exact ones, a chunk may add many.
    fn write_numbered(&self) -> Result<()> {
        loop {
            let Some((number, piece)) = self.numbered.lock().pop_front() else { return Ok(()) };
            let takes_long = matches!(piece, Piece::Rows(_));
            self.write(number, piece)?;
            if takes_long && !self.is_exact {
                return Ok(());
            }
        }
    }

    fn write(&self, number: usize, piece: Piece) -> Result<()> {
        let row_group = match piece {
            Piece::Encoded(row_group) => row_group,
            Piece::Rows(rows) => self.encode(rows)?,
            Piece::End => return self.file.end_morsel(number),
        };
        self.file.add(number, row_group.bytes(), row_group)?;
        self.file.end_morsel(number)
    }
}

/// Sees the pieces in order, joins small ones, and numbers the row groups.
struct Gatherer<'a> {
    rows: Buffered,
    target: Target,
    exact_rows: Option<usize>,
    next_number: usize,
    numbered: &'a Mutex<VecDeque<(usize, Piece)>>,
}

impl Gatherer<'_> {
    fn add(&mut self, piece: Piece) {
        if let (Piece::Rows(more), Some(rows)) = (&piece, self.exact_rows) {
            more.chunks.iter().for_each(|(_, chunk)| self.add_exactly(chunk, rows));
        } else if let Piece::Rows(more) = piece {
            more.chunks.into_iter().for_each(|(bytes, chunk)| self.rows.push(bytes, chunk));
            if self.rows.fullness(self.target) >= 1.0 {
                self.flush();
            }
        } else {
            self.flush();
            self.number(piece);
        }
    }

    fn add_exactly(&mut self, chunk: &Chunk, rows: usize) {
        let mut start = 0;
        while start < chunk.len() {
            let len = (chunk.len() - start).min(rows - self.rows.len);
            self.rows.push(0, chunk.slice(start, len));
            start += len;
            if self.rows.len == rows {
                self.flush();
            }
        }
    }

    fn flush(&mut self) {
        if self.rows.len > 0 {
            let rows = std::mem::take(&mut self.rows);
            self.number(Piece::Rows(rows));
        }
    }

    fn number(&mut self, piece: Piece) {
        self.numbered.lock().push_back((self.next_number, piece));
        self.next_number += 1;
    }
}

/// Flat chunks that wait to be encoded, each with its size in bytes.
#[derive(Default)]
struct Buffered {
    chunks: VecDeque<(usize, Chunk)>,
    len: usize,
    bytes: usize,
}

impl Buffered {
    fn push(&mut self, bytes: usize, chunk: Chunk) {
        self.len += chunk.len();
        self.bytes += bytes;
        self.chunks.push_back((bytes, chunk));
    }

    /// How many row groups these rows are worth.
    fn fullness(&self, target: Target) -> f64 {
        f64::max(self.len as f64 / target.rows as f64, self.bytes as f64 / target.bytes as f64)
    }

    fn take_row_group(&mut self, target: Target) -> Self {
        let mut taken = Self::default();
        while taken.fullness(target) < 1.0
            && let Some((bytes, chunk)) = self.chunks.pop_front()
        {
            self.len -= chunk.len();
            self.bytes -= bytes;
            taken.push(bytes, chunk);
        }
        taken
    }
}
