//! Reads the rows of some groups for a closure, whether they are loaded or come a batch at a time.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Range;

use arrow::array::ArrayRef;

use crate::data::{Chunk, RowShapes};
use crate::error::{Error, Result};
use crate::operators::group::{GroupedRows, Groups};
use crate::operators::partition::PendingRows;
use crate::runtime::Stop;
use crate::typed::record::Reader;
use crate::typed::rows::{flat_leaves, reader_of};
use crate::typed::{Record, View};

/// The end of a group whose rows have not been counted.
pub(super) const UNKNOWN_END: usize = usize::MAX;

/// The positions must rise, and within a group by one.
pub(super) trait Cursor<T> {
    fn read(&mut self, position: usize) -> Option<T>;

    /// `positions` are the rest of a group.
    fn lend(&mut self, positions: Range<usize>, visit: &mut dyn FnMut(View<'_, T>))
    where
        T: Record;
}

/// The groups of one input.
pub(super) struct Side<'a> {
    rows: &'a GroupedRows,
    pending: Option<&'a PendingRows>,
    shapes: &'a RowShapes,
    sizes: Cow<'a, [usize]>,
    /// Why the rows ended early. An iterator has no way to tell the closure.
    failure: OnceCell<Error>,
}

struct Loaded<'a, T: Record> {
    reader: T::LeafReader<'a>,
    /// What the reader borrows.
    _leaves: Vec<ArrayRef>,
    stop: Stop,
}

/// Over a single group.
struct Streamed<'a, T: Record, I> {
    batches: I,
    /// With those of its rows that are left.
    latest: Option<(Loaded<'a, T>, Range<usize>)>,
}

impl<'a> Side<'a> {
    pub fn new(groups: &'a Groups, input: usize, shapes: &'a [RowShapes]) -> Self {
        let (rows, pending) = (&groups.sides[input], groups.pending.as_ref());
        let sizes = pending.map_or_else(|| rows.sizes(), |_| vec![UNKNOWN_END].into());
        Self { rows, pending, shapes: &shapes[input], sizes, failure: OnceCell::new() }
    }

    pub fn groups(&self) -> impl Iterator<Item = Range<usize>> {
        self.sizes.iter().scan(0, |end, size| Some(std::mem::replace(end, *end + size)..*end))
    }

    pub fn cursor<T: Record>(&self) -> Result<Box<dyn Cursor<T> + '_>> {
        if let GroupedRows::Loaded { rows, .. } = self.rows {
            return Ok(Box::new(Loaded::<T>::new(rows, self.shapes)?));
        }
        let chunks = self.rows.batches().into_chunks().chain(self.pending.into_iter().flat_map(PendingRows::chunks));
        let batches = chunks.map_while(|chunk| {
            let batch = chunk.and_then(|chunk| Ok((Loaded::<T>::new(&chunk, self.shapes)?, 0..chunk.len())));
            batch.map_err(|error| self.failure.set(error)).ok()
        });
        Ok(Box::new(Streamed { batches: batches.fuse(), latest: None }))
    }

    pub fn check(&self) -> Result<()> {
        self.failure.get().cloned().map_or(Ok(()), Err)
    }
}

impl<'a, T: Record> Loaded<'a, T> {
    fn new(rows: &Chunk, shapes: &'a RowShapes) -> Result<Self> {
        let leaves = flat_leaves(rows);
        // SAFETY: the items of `leaves` stay where they are, unchanged, for as long as the reader does. It is never
        // copied out, and its views are only lent.
        let borrowed = unsafe { std::slice::from_raw_parts(leaves.as_ptr(), leaves.len()) };
        Ok(Self { reader: reader_of::<T>(borrowed, shapes)?, _leaves: leaves, stop: Stop::current() })
    }
}

impl<T: Record> Cursor<T> for Loaded<'_, T> {
    #[inline]
    fn read(&mut self, position: usize) -> Option<T> {
        (!self.stop.is_set()).then(|| self.reader.read(position))
    }

    fn lend(&mut self, positions: Range<usize>, visit: &mut dyn FnMut(View<'_, T>)) {
        positions.take_while(|_| !self.stop.is_set()).for_each(|position| visit(self.reader.view(position)));
    }
}

impl<'a, T: Record, I: Iterator<Item = (Loaded<'a, T>, Range<usize>)>> Cursor<T> for Streamed<'a, T, I> {
    fn read(&mut self, _: usize) -> Option<T> {
        loop {
            if let Some((batch, left)) = &mut self.latest
                && let Some(position) = left.next()
            {
                return batch.read(position);
            }
            self.latest = Some(self.batches.next()?);
        }
    }

    fn lend(&mut self, _: Range<usize>, visit: &mut dyn FnMut(View<'_, T>)) {
        let batches = self.latest.take().into_iter().chain(&mut self.batches);
        batches.take_while(|(batch, _)| !batch.stop.is_set()).for_each(|(mut batch, left)| batch.lend(left, visit));
    }
}
