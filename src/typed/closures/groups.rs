//! Closures that pull the rows of a group or a partition.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::ArrayRef;

use super::{Loans, closure};
use crate::error::{BoxError, Result};
use crate::operators::closure::Closure;
use crate::operators::group::{GroupedRows, Groups};
use crate::typed::record::Reader;
use crate::typed::rows::{flat_leaves, reader_of};
use crate::typed::{Collector, Lender, Loan, Record};

/// The rows of a group or a partition. They stay in columns, and each is built when it is asked for.
pub struct Rows<'a, T> {
    read: &'a mut dyn FnMut(usize) -> T,
    positions: Range<usize>,
}

impl<T> Iterator for Rows<'_, T> {
    type Item = T;

    #[inline]
    fn next(&mut self) -> Option<T> {
        self.positions.next().map(&mut self.read)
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
        let side = Side::new(&groups.sides[0]);
        let mut read = side.reader::<T>()?;
        Collector::lend(name, output, &mut |collector| {
            for positions in side.groups() {
                step(Rows { read: &mut read, positions }, collector, loans)?;
                if collector.is_closed() {
                    break;
                }
            }
            Ok(())
        })
    })
}

pub fn co_groups<A: Record, B: Record, U: Record, L: Lender, E: Into<BoxError>>(
    lenders: L,
    function: impl Fn(Rows<'_, A>, Rows<'_, B>, &mut Collector<U>, Loan<'_, L>) -> Result<(), E> + Send + Sync + 'static,
) -> Arc<dyn Closure<Groups>> {
    closure(lenders, move |groups: Groups, name, loans, output| {
        let (first, second) = (Side::new(&groups.sides[0]), Side::new(&groups.sides[1]));
        let (mut read_first, mut read_second) = (first.reader::<A>()?, second.reader::<B>()?);
        Collector::lend(name, output, &mut |collector| {
            for (of_first, of_second) in first.groups().zip(second.groups()) {
                let of_first = Rows { read: &mut read_first, positions: of_first };
                let of_second = Rows { read: &mut read_second, positions: of_second };
                function(of_first, of_second, collector, loans.lend()).map_err(Into::into)?;
                if collector.is_closed() {
                    break;
                }
            }
            Ok(())
        })
    })
}

struct Side<'a> {
    rows: &'a GroupedRows,
    /// Of each chunk.
    leaves: Vec<Vec<ArrayRef>>,
}

impl<'a> Side<'a> {
    fn new(rows: &'a GroupedRows) -> Self {
        Self { rows, leaves: rows.chunks.iter().map(flat_leaves).collect() }
    }

    fn groups(&self) -> impl Iterator<Item = Range<usize>> {
        self.rows.sizes.iter().scan(0, |end, size| Some(std::mem::replace(end, *end + size)..*end))
    }

    /// Reads the row at a position among all chunks. The positions must rise.
    fn reader<T: Record>(&self) -> Result<impl FnMut(usize) -> T> {
        let readers = self.leaves.iter().map(|leaves| reader_of::<T>(leaves)).collect::<Result<Vec<_>>>()?;
        let (chunks, mut chunk, mut start) = (&self.rows.chunks, 0, 0);
        Ok(move |position: usize| {
            while position - start >= chunks[chunk].len() {
                start += chunks[chunk].len();
                chunk += 1;
            }
            readers[chunk].read(position - start)
        })
    }
}
