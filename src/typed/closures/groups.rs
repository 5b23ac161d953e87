//! Closures that pull the rows of a group or a partition.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Range;
use std::sync::Arc;

use arrow::array::ArrayRef;

use super::{Loans, closure};
use crate::data::RowShapes;
use crate::error::{BoxError, Error, Result};
use crate::operators::closure::Closure;
use crate::operators::group::{GroupedRows, Groups};
use crate::runtime::Stop;
use crate::typed::record::Reader;
use crate::typed::rows::{flat_leaves, reader_of, rows_of};
use crate::typed::{Collector, Lender, Loan, Record, opaque_debug};

/// The rows of a group or a partition. They stay in columns or on disk, and are built as they are asked for.
///
/// If the job fails or is cancelled meanwhile, they may end early.
pub struct Rows<'a, T> {
    read: &'a mut dyn FnMut(usize) -> Option<T>,
    positions: Range<usize>,
}

impl<T> Iterator for Rows<'_, T> {
    type Item = T;

    #[inline]
    fn next(&mut self) -> Option<T> {
        self.positions.next().and_then(&mut self.read)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.positions.size_hint()
    }

    fn count(self) -> usize {
        self.positions.len()
    }
}

pub fn groups<T: Record, U: Record, L: Lender, E: Into<BoxError>>(
    lenders: L,
    function: impl Fn(Rows<'_, T>, &mut Collector<U>, Loan<'_, L>) -> Result<(), E> + Send + Sync + 'static,
) -> Arc<dyn Closure<Groups>> {
    each_group(lenders, move |rows, out, loans| function(rows, out, loans.lend()).map_err(Into::into))
}

/// Reduces the rows of each group in their order.
pub fn fold<T: Record, L: Lender, E: Into<BoxError>>(
    lenders: L,
    function: impl Fn(T, T, Loan<'_, L>) -> Result<T, E> + Send + Sync + 'static,
) -> Arc<dyn Closure<Groups>> {
    each_group(lenders, move |mut rows: Rows<T>, out, loans| {
        let Some(first) = rows.next() else { return Ok(()) };
        out.collect(rows.try_fold(first, |so_far, next| function(so_far, next, loans.lend())).map_err(Into::into)?);
        Ok(())
    })
}

fn each_group<T: Record, U: Record, L: Lender>(
    lenders: L,
    step: impl Fn(Rows<'_, T>, &mut Collector<U>, &mut Loans<L>) -> Result<(), BoxError> + Send + Sync + 'static,
) -> Arc<dyn Closure<Groups>> {
    closure(lenders, move |groups: Groups, name, loans, output| {
        let side = Side::new(&groups.sides[0], &loans.given[0]);
        let mut read = side.reader::<T>()?;
        let pushed = Collector::lend(name, output, &mut |collector| {
            for positions in side.groups() {
                step(Rows { read: &mut read, positions }, collector, loans)?;
                if collector.is_closed() {
                    break;
                }
            }
            Ok(())
        });
        side.check()?;
        pushed
    })
}

pub fn co_groups<A: Record, B: Record, U: Record, L: Lender, E: Into<BoxError>>(
    lenders: L,
    function: impl Fn(Rows<'_, A>, Rows<'_, B>, &mut Collector<U>, Loan<'_, L>) -> Result<(), E> + Send + Sync + 'static,
) -> Arc<dyn Closure<Groups>> {
    closure(lenders, move |groups: Groups, name, loans, output| {
        let (first, second) =
            (Side::new(&groups.sides[0], &loans.given[0]), Side::new(&groups.sides[1], &loans.given[1]));
        let (mut read_first, mut read_second) = (first.reader::<A>()?, second.reader::<B>()?);
        let pushed = Collector::lend(name, output, &mut |collector| {
            for (of_first, of_second) in first.groups().zip(second.groups()) {
                let of_first = Rows { read: &mut read_first, positions: of_first };
                let of_second = Rows { read: &mut read_second, positions: of_second };
                function(of_first, of_second, collector, loans.lend()).map_err(Into::into)?;
                if collector.is_closed() {
                    break;
                }
            }
            Ok(())
        });
        first.check().and(second.check())?;
        pushed
    })
}

struct Side<'a> {
    rows: &'a GroupedRows,
    shapes: &'a RowShapes,
    sizes: Cow<'a, [usize]>,
    /// Of rows that are loaded.
    leaves: Option<Vec<ArrayRef>>,
    /// Why the rows ended early. An iterator has no way to tell the closure.
    failure: OnceCell<Error>,
}

impl<'a> Side<'a> {
    fn new(rows: &'a GroupedRows, shapes: &'a RowShapes) -> Self {
        let leaves = if let GroupedRows::Loaded { rows, .. } = rows { Some(flat_leaves(rows)) } else { None };
        Self { rows, shapes, sizes: rows.sizes(), leaves, failure: OnceCell::new() }
    }

    fn groups(&self) -> impl Iterator<Item = Range<usize>> {
        self.sizes.iter().scan(0, |end, size| Some(std::mem::replace(end, *end + size)..*end))
    }

    /// Reads the row at a position. The positions must rise, and within a group by one.
    fn reader<T: Record>(&self) -> Result<impl FnMut(usize) -> Option<T>> {
        let loaded = self.leaves.as_deref().map(|leaves| reader_of::<T>(leaves, self.shapes)).transpose()?;
        let (mut streamed, stop) = (loaded.is_none().then(|| self.streamed::<T>()), Stop::current());
        Ok(move |position: usize| match &loaded {
            _ if stop.is_set() => None,
            Some(reader) => Some(reader.read(position)),
            None => streamed.as_mut()?.next(),
        })
    }

    fn streamed<T: Record>(&self) -> impl Iterator<Item = T> {
        /// Few enough that the rows are still in cache when the closure gets them.
        const BUILT_AT_ONCE: usize = 256;
        let chunks = self.rows.batches().into_chunks().map_while(|chunk| self.unless_failed(chunk));
        let batches = chunks.flat_map(|chunk| Vec::from_iter(chunk.batches(BUILT_AT_ONCE)));
        batches.map_while(|batch| self.unless_failed(rows_of(&[batch], self.shapes))).fuse().flatten()
    }

    fn unless_failed<T>(&self, outcome: Result<T>) -> Option<T> {
        outcome.map_err(|error| self.failure.set(error)).ok()
    }

    fn check(&self) -> Result<()> {
        self.failure.get().cloned().map_or(Ok(()), Err)
    }
}

opaque_debug!([T] Rows<'_, T>);
