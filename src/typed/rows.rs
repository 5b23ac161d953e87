//! Rows to chunks and back, and the guard that every row closure runs under.

use std::panic::{AssertUnwindSafe, catch_unwind};

use arrow::array::ArrayRef;

use super::record::{LeafSink, LeafSource, Reader, Writer};
use super::{IntoRecord, Record};
use crate::data::{Chunk, RowShapes};
use crate::error::{BoxError, Error, ErrorKind, Result, closure_panicked};
use crate::kernels::gather::flatten;
use crate::runtime::Stop;

/// Rows on their way into columns.
pub struct RowBuffer<T: Record> {
    writer: T::LeafWriter,
    len: usize,
}

impl<T: Record> RowBuffer<T> {
    pub fn with_capacity(rows: usize) -> Self {
        Self { writer: Writer::with_capacity(rows), len: 0 }
    }

    pub fn len(&self) -> usize {
        self.len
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

fn append_rows<T: Record>(chunk: &Chunk, shapes: &RowShapes, rows: &mut Vec<T>) -> Result<()> {
    let leaves = flat_leaves(chunk);
    let reader = reader_of::<T>(&leaves, shapes)?;
    rows.extend((0..chunk.len()).map(|row| reader.read(row)));
    Ok(())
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

pub fn rows_of<T: Record>(chunks: &[Chunk], shapes: &RowShapes) -> Result<Vec<T>> {
    let mut rows = Vec::with_capacity(chunks.iter().map(Chunk::len).sum());
    chunks.iter().try_for_each(|chunk| append_rows(chunk, shapes, &mut rows))?;
    Ok(rows)
}
