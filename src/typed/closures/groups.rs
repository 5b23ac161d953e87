//! Closures that pull the rows of a group or a partition.

use std::ops::Range;
use std::sync::Arc;

use super::cursor::{Cursor, Side, UNKNOWN_END};
use super::{Loans, closure};
use crate::error::{BoxError, Result};
use crate::operators::closure::Closure;
use crate::operators::group::Groups;
use crate::typed::{Collector, Lender, Loan, Record, View, opaque_debug};

/// The rows of a group or a partition. They stay in columns or on disk, and are built as they are asked for.
///
/// If the job fails or is cancelled meanwhile, they may end early.
pub struct Rows<'a, T> {
    cursor: &'a mut dyn Cursor<T>,
    positions: Range<usize>,
}

impl<T: Record> Rows<'_, T> {
    /// Lends a [`View`] of each row that is left, so that no string is copied for it.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// let words = Environment::new().from_elements([(1, "to"), (1, "bee")]);
    /// let letters = words.group_by(|(line, _)| line).reduce_group(|words, out| {
    ///     let mut letters = 0;
    ///     words.for_each_borrowed(|(_, word)| letters += word.len());
    ///     out.collect(letters);
    /// });
    /// assert_eq!(letters.collect()?, [5]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn for_each_borrowed(self, mut visit: impl FnMut(View<'_, T>)) {
        self.cursor.lend(self.positions, &mut visit);
    }
}

impl<T> Iterator for Rows<'_, T> {
    type Item = T;

    #[inline]
    fn next(&mut self) -> Option<T> {
        self.cursor.read(self.positions.next()?)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        if self.positions.end == UNKNOWN_END { (0, None) } else { self.positions.size_hint() }
    }

    fn count(self) -> usize {
        self.size_hint().1.unwrap_or_else(|| self.fold(0, |count, _| count + 1))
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
        let side = Side::new(&groups, 0, loans.given);
        let mut cursor = side.cursor::<T>()?;
        let pushed = Collector::lend(name, output, &mut |collector| {
            for positions in side.groups() {
                step(Rows { cursor: &mut *cursor, positions }, collector, loans)?;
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
        let (first, second) = (Side::new(&groups, 0, loans.given), Side::new(&groups, 1, loans.given));
        let (mut in_first, mut in_second) = (first.cursor::<A>()?, second.cursor::<B>()?);
        let pushed = Collector::lend(name, output, &mut |collector| {
            for (of_first, of_second) in first.groups().zip(second.groups()) {
                let of_first = Rows { cursor: &mut *in_first, positions: of_first };
                let of_second = Rows { cursor: &mut *in_second, positions: of_second };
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

opaque_debug!([T] Rows<'_, T>);
