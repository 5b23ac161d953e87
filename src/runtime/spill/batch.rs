//! A handle on some rows, wherever they are now.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use arrow::datatypes::DataType;

use super::codec;
use super::file::{Extent, SpillFiles};
use crate::data::{Account, BufferPool, Chunk, PoolVec, Reservation};
use crate::error::{Error, Result};
use crate::kernels::gather::copy_of;
use crate::kernels::size::{ARRAY_BYTES, bytes_of, is_mostly_overhead};
use crate::sync::Mutex;

/// A chunk in memory or in a spill file. Its space is freed when the last clone is dropped.
#[derive(Clone)]
pub struct SpillableBatch(Arc<Piece>);

struct Piece {
    rows: usize,
    bytes: usize,
    location: Mutex<Location>,
}

#[derive(Clone)]
enum Location {
    Memory { rows: InMemory, counted: Option<Arc<Counted>> },
    Disk { extent: Arc<Extent>, range: Range<usize>, types: Arc<[DataType]> },
    Lost(Error),
}

#[derive(Clone)]
enum InMemory {
    Chunk(Chunk),
    /// A chunk and an offset. A few wide rows get arrays of their own only while they are in use.
    Slice(Arc<Chunk>, usize),
}

impl InMemory {
    fn into_chunk(self, rows: usize) -> Chunk {
        match self {
            Self::Chunk(chunk) => chunk,
            Self::Slice(whole, offset) => whole.slice(offset, rows),
        }
    }
}

impl Location {
    fn into_chunk(self, rows: usize) -> Result<Chunk> {
        match self {
            Self::Memory { rows: own, .. } => Ok(own.into_chunk(rows)),
            Self::Disk { extent, range, types } => {
                let bytes = extent.read(range)?;
                // SAFETY: `SpillGroup::spill` encoded these rows into this range, of a file that only this process can reach.
                Ok(unsafe { codec::decode(bytes, &types, rows) })
            }
            Self::Lost(error) => Err(error),
        }
    }
}

/// Rows that stay in memory, unless they are admitted to the spiller.
impl From<Chunk> for SpillableBatch {
    fn from(chunk: Chunk) -> Self {
        let (rows, bytes) = (chunk.len(), bytes_of(&chunk));
        Self(Arc::new(Piece {
            rows,
            bytes,
            location: Mutex::new(Location::Memory { rows: InMemory::Chunk(chunk), counted: None }),
        }))
    }
}

impl SpillableBatch {
    /// Some rows of a flat chunk.
    pub fn slice_of(whole: &Arc<Chunk>, rows: Range<usize>) -> Self {
        let batch = Self::from(whole.slice(rows.start, rows.len()));
        if is_mostly_overhead(batch.bytes(), whole.width()) {
            *batch.0.location.lock() =
                Location::Memory { rows: InMemory::Slice(whole.clone(), rows.start), counted: None };
        }
        batch
    }

    /// Stands for rows that could not be fetched. Whoever loads them gets the error.
    pub fn lost(rows: usize, error: Error) -> Self {
        Self(Arc::new(Piece { rows, bytes: 0, location: Mutex::new(Location::Lost(error)) }))
    }

    pub fn len(&self) -> usize {
        self.0.rows
    }

    /// About what the values take in memory.
    pub fn bytes(&self) -> usize {
        self.0.bytes
    }

    /// Rows that were spilled are read anew by each call.
    pub fn load(&self) -> Result<Chunk> {
        let location = self.0.location.lock().clone();
        location.into_chunk(self.len())
    }

    /// As [`load`](Self::load), but the last handle gives up its chunk, which saves touching every column.
    pub fn into_chunk(self) -> Result<Chunk> {
        match Arc::try_unwrap(self.0) {
            Ok(piece) => piece.location.into_inner().into_chunk(piece.rows),
            Err(shared) => Self(shared).load(),
        }
    }

    /// A chunk of one column. If that was spilled, it is copied out of the buffer that the others were read into.
    pub fn load_column(&self, column: usize) -> Result<Chunk> {
        let chunk = self.load()?.project(&[column]);
        if matches!(*self.0.location.lock(), Location::Memory { .. }) {
            return Ok(chunk);
        }
        Ok(copy_of(&chunk.select(PoolVec::from_exact(0..self.len() as u32).into_scalars())))
    }
}

/// Pieces that are spilled together, by one write.
pub(super) struct SpillGroup {
    pieces: Vec<Weak<Piece>>,
    counted: Weak<Counted>,
    /// Of the operator that holds them.
    account: Option<Arc<Account>>,
}

/// Bytes that are part of a total until the last piece of their batch has left memory.
struct Counted {
    total: Arc<AtomicUsize>,
    bytes: usize,
    /// The arrays themselves are not the pool's, and those of wide rows add up.
    _overhead: Option<Reservation>,
}

impl Drop for Counted {
    fn drop(&mut self) {
        self.total.fetch_sub(self.bytes, Relaxed);
    }
}

impl SpillGroup {
    pub fn new<'a>(rows: impl Iterator<Item = &'a SpillableBatch> + Clone, total: &Arc<AtomicUsize>) -> Self {
        let arrays = |batch: &SpillableBatch| match &*batch.0.location.lock() {
            Location::Memory { rows: InMemory::Chunk(chunk), .. } => chunk.width().max(1),
            _ => 1,
        };
        let overhead: usize = rows.clone().map(|batch| ARRAY_BYTES * arrays(batch)).sum();
        let bytes = overhead + rows.clone().map(SpillableBatch::bytes).sum::<usize>();
        total.fetch_add(bytes, Relaxed);
        let _overhead = (overhead > 16 << 10).then(|| BufferPool::charge(overhead)).flatten();
        let shared = Arc::new(Counted { total: total.clone(), bytes, _overhead });
        let admit = |batch: &SpillableBatch| {
            if let Location::Memory { counted, .. } = &mut *batch.0.location.lock() {
                *counted = Some(shared.clone());
            }
            Arc::downgrade(&batch.0)
        };
        Self { pieces: rows.map(admit).collect(), counted: Arc::downgrade(&shared), account: Account::current() }
    }

    pub fn is_alive(&self) -> bool {
        self.counted.strong_count() > 0
    }

    /// Readers are not held up meanwhile, and after a failure the rows are still in memory.
    pub fn spill(&self, files: &SpillFiles) -> Result<()> {
        let pieces: Vec<_> = self.pieces.iter().filter_map(Weak::upgrade).collect();
        let expected: usize = pieces.iter().map(|piece| piece.bytes + ARRAY_BYTES).sum();
        let mut bytes = PoolVec::with_capacity(expected + expected / 8);
        let mut written: Vec<(_, _, Arc<[DataType]>)> = Vec::new();
        for piece in &pieces {
            let Location::Memory { rows, .. } = piece.location.lock().clone() else { continue };
            let start = bytes.len();
            let types = codec::encode(&rows.into_chunk(piece.rows), &mut bytes);
            let known = written.last().map(|(.., last)| last).filter(|last| ***last == *types).cloned();
            written.push((piece, start..bytes.len(), known.unwrap_or_else(|| types.into())));
        }
        if written.is_empty() {
            return Ok(());
        }
        let extent = Arc::new(files.write(&bytes)?);
        self.account.iter().for_each(|account| account.note_spilled(bytes.len()));
        for (piece, range, types) in written {
            *piece.location.lock() = Location::Disk { extent: extent.clone(), range, types };
        }
        Ok(())
    }
}
