//! A handle on some rows, wherever they are now.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use arrow::datatypes::DataType;
use parking_lot::Mutex;

use super::codec;
use super::file::{Extent, SpillFiles};
use crate::data::{Account, Chunk, PoolVec};
use crate::error::Result;
use crate::kernels::gather::copy_of;
use crate::kernels::size::{ARRAY_BYTES, bytes_of};

/// A chunk in memory or in a spill file. Its space is freed when the last clone is dropped.
#[derive(Clone)]
pub struct Kept(Arc<Piece>);

struct Piece {
    rows: usize,
    bytes: usize,
    place: Mutex<Place>,
}

#[derive(Clone)]
enum Place {
    Memory { chunk: Chunk, counted: Option<Arc<Counted>> },
    Disk { extent: Arc<Extent>, range: Range<usize>, types: Arc<[DataType]> },
}

impl Place {
    fn into_chunk(self, rows: usize) -> Result<Chunk> {
        match self {
            Self::Memory { chunk, .. } => Ok(chunk),
            Self::Disk { extent, range, types } => {
                let bytes = extent.read(range)?;
                // SAFETY: `Batch::spill` encoded these rows into this range, of a file that only this process can reach.
                Ok(unsafe { codec::decode(bytes, &types, rows) })
            }
        }
    }
}

/// Rows that stay in memory, unless they are admitted to the spiller.
impl From<Chunk> for Kept {
    fn from(chunk: Chunk) -> Self {
        let (rows, bytes) = (chunk.len(), bytes_of(&chunk));
        Self(Arc::new(Piece { rows, bytes, place: Mutex::new(Place::Memory { chunk, counted: None }) }))
    }
}

impl Kept {
    pub fn len(&self) -> usize {
        self.0.rows
    }

    /// About what the values take in memory.
    pub fn bytes(&self) -> usize {
        self.0.bytes
    }

    /// Rows that were spilled are read anew by each call.
    pub fn load(&self) -> Result<Chunk> {
        let place = match &*self.0.place.lock() {
            Place::Memory { chunk, .. } => return Ok(chunk.clone()),
            on_disk => on_disk.clone(),
        };
        place.into_chunk(self.len())
    }

    /// As [`load`](Self::load), but the last handle gives up its chunk, which saves touching every column.
    pub fn into_chunk(self) -> Result<Chunk> {
        match Arc::try_unwrap(self.0) {
            Ok(piece) => piece.place.into_inner().into_chunk(piece.rows),
            Err(shared) => Self(shared).load(),
        }
    }

    /// A chunk of one column. If that was spilled, it is copied out of the buffer that the others were read into.
    pub fn load_column(&self, column: usize) -> Result<Chunk> {
        let chunk = self.load()?.project(&[column]);
        if matches!(*self.0.place.lock(), Place::Memory { .. }) {
            return Ok(chunk);
        }
        Ok(copy_of(&chunk.select(PoolVec::from_exact(0..self.len() as u32).into_scalars())))
    }
}

/// Pieces that are spilled together, by one write.
pub(super) struct Batch {
    pieces: Vec<Weak<Piece>>,
    counted: Weak<Counted>,
    /// Of the operator that holds them.
    account: Option<Arc<Account>>,
}

/// Bytes that are part of a total until the last piece of their batch has left memory.
struct Counted {
    total: Arc<AtomicUsize>,
    bytes: usize,
}

impl Drop for Counted {
    fn drop(&mut self) {
        self.total.fetch_sub(self.bytes, Relaxed);
    }
}

impl Batch {
    pub fn new<'a>(rows: impl Iterator<Item = &'a Kept> + Clone, total: &Arc<AtomicUsize>) -> Self {
        let bytes = rows.clone().map(|kept| kept.bytes() + ARRAY_BYTES).sum();
        total.fetch_add(bytes, Relaxed);
        let shared = Arc::new(Counted { total: total.clone(), bytes });
        let admit = |kept: &Kept| {
            if let Place::Memory { counted, .. } = &mut *kept.0.place.lock() {
                *counted = Some(shared.clone());
            }
            Arc::downgrade(&kept.0)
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
            let Place::Memory { chunk, .. } = piece.place.lock().clone() else { continue };
            let start = bytes.len();
            let types = codec::encode(&chunk, &mut bytes);
            let known = written.last().map(|(.., last)| last).filter(|last| ***last == *types).cloned();
            written.push((piece, start..bytes.len(), known.unwrap_or_else(|| types.into())));
        }
        if written.is_empty() {
            return Ok(());
        }
        let extent = Arc::new(files.write(&bytes)?);
        self.account.iter().for_each(|account| account.note_spilled(bytes.len()));
        for (piece, range, types) in written {
            *piece.place.lock() = Place::Disk { extent: extent.clone(), range, types };
        }
        Ok(())
    }
}
