//! Rows to chunks and back.

use arrow::array::ArrayRef;

use super::guard::guard_closure;
use super::record::{LeafSink, LeafSource, Reader, Writer};
use super::{IntoRecord, Record, closed_shape};
use crate::data::{BufferPool, Chunk, RowShapes};
use crate::error::Result;
use crate::kernels::gather::flatten;
use crate::kernels::size::BATCH_BYTES;

/// Rows on their way into columns.
pub struct RowBuffer<T: Record> {
    writer: T::LeafWriter,
    len: usize,
    /// What this thread had allocated before the first row.
    allocated_before: usize,
}

impl<T: Record> RowBuffer<T> {
    pub fn with_capacity(rows: usize) -> Self {
        Self { writer: Writer::with_capacity(rows), len: 0, allocated_before: BufferPool::allocated_bytes() }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether its strings and lists are worth a batch. Their buffers double, so they have allocated more than they hold.
    #[inline]
    pub fn is_large(&self) -> bool {
        std::mem::needs_drop::<T>()
            && BufferPool::allocated_bytes().wrapping_sub(self.allocated_before) > 4 * BATCH_BYTES
    }

    #[inline]
    pub fn push<V: IntoRecord<Record = T>>(&mut self, row: V) {
        V::write_leaves(&row, &mut self.writer);
        self.len += 1;
    }

    pub fn into_leaves(self) -> Vec<ArrayRef> {
        let mut leaves = LeafSink::default();
        self.writer.finish(&mut leaves);
        leaves.arrays
    }

    pub fn into_chunk(self) -> Chunk {
        let len = self.len;
        Chunk::from_arrays(self.into_leaves(), len)
    }
}

pub fn flat_leaves(chunk: &Chunk) -> Vec<ArrayRef> {
    chunk.columns().map(|column| flatten(&column)).collect()
}

/// Fails if a column holds a value that its Rust type cannot.
pub fn reader_of<'a, T: Record>(leaves: &'a [ArrayRef], rows: &'a RowShapes) -> Result<T::LeafReader<'a>> {
    Reader::open(&mut LeafSource::new(leaves, &rows.0))
}

/// No chunk is empty.
pub fn chunks_of<V: IntoRecord>(rows: impl Iterator<Item = V>, batch_rows: usize) -> Vec<Chunk> {
    let (mut rows, mut chunks) = (rows.fuse(), Vec::new());
    loop {
        let mut buffer = RowBuffer::with_capacity(rows.size_hint().0.min(batch_rows));
        rows.by_ref().take(batch_rows).for_each(|row| buffer.push(row));
        if buffer.len() == 0 {
            return chunks;
        }
        chunks.push(buffer.into_chunk());
    }
}

pub fn rows_of<T: Record>(chunks: &[Chunk], shapes: &RowShapes) -> Result<Vec<T>> {
    let mut rows = Vec::with_capacity(chunks.iter().map(Chunk::len).sum());
    for chunk in chunks {
        let leaves = flat_leaves(chunk);
        let reader = reader_of::<T>(&leaves, shapes)?;
        converting::<T>("`#[record(from)]`", || rows.extend((0..chunk.len()).map(|row| reader.read(row))))?;
    }
    Ok(rows)
}

/// Values that go to another process.
pub fn chunk_of_values<T: Record>(values: Vec<T>) -> Result<Chunk> {
    let len = closed_shape::<T>().map(|_| values.len())?;
    Ok(Chunk::from_arrays(guarded_leaves(len, values.into_iter())?, len))
}

pub fn values_of_chunk<T: Record>(chunk: Chunk) -> Result<Vec<T>> {
    rows_of(&[chunk], RowShapes::NONE)
}

/// The leaves of rows that are written outside the guard of any closure.
pub fn guarded_leaves<T: Record>(capacity: usize, rows: impl Iterator<Item = T>) -> Result<Vec<ArrayRef>> {
    let mut buffer = RowBuffer::with_capacity(capacity);
    converting::<T>("`#[record(to)]`", || rows.for_each(|row| buffer.push(row)))?;
    Ok(buffer.into_leaves())
}

/// Moving a row runs the conversions of its fields, which are the program's own code.
fn converting<T>(attribute: &str, moves: impl FnOnce()) -> Result<()> {
    let moved = guard_closure(attribute, || {
        moves();
        Ok(())
    });
    moved.map_err(|error| error.at(format_args!("`{}`", std::any::type_name::<T>())))
}
