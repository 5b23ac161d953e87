//! Closures that take one row at a time. No chunk that reaches them is empty.

use std::sync::Arc;

use super::closure;
use crate::data::{Chunk, PoolVec};
use crate::error::BoxError;
use crate::operators::closure::Closure;
use crate::runtime::Stop;
use crate::typed::guard::{guard_closure, guard_each_row};
use crate::typed::record::Reader;
use crate::typed::rows::{RowBuffer, flat_leaves, reader_of};
use crate::typed::{Collector, IntoRecord, Lender, Loan, Record, View};

pub fn map<T: Record, U: IntoRecord, L: Lender, E: Into<BoxError>>(
    lenders: L,
    function: impl Fn(T, Loan<'_, L>) -> Result<U, E> + Send + Sync + 'static,
) -> Arc<dyn Closure<Chunk>> {
    closure(lenders, move |chunk: Chunk, name, loans, output| {
        let leaves = flat_leaves(&chunk);
        let (reader, stop, mut start) = (reader_of::<T>(&leaves, &loans.given[0])?, Stop::current(), 0);
        while start < chunk.len() {
            let mut results = RowBuffer::with_capacity(chunk.len() - start);
            guard_closure(name, || {
                for row in start..chunk.len() {
                    results.push(function(reader.read(row), loans.lend()).map_err(Into::into)?);
                    if results.is_large() || stop.is_set() {
                        break;
                    }
                }
                Ok(())
            })?;
            stop.check()?;
            start += results.len();
            output(results.into_chunk())?;
        }
        Ok(())
    })
}

pub fn filter<T: Record, L: Lender, E: Into<BoxError>>(
    lenders: L,
    predicate: impl Fn(&T, Loan<'_, L>) -> Result<bool, E> + Send + Sync + 'static,
) -> Arc<dyn Closure<Chunk>> {
    closure(lenders, move |chunk: Chunk, name, loans, output| {
        let (leaves, len) = (flat_leaves(&chunk), chunk.len());
        let (reader, mut kept) = (reader_of::<T>(&leaves, &loans.given[0])?, PoolVec::scratch(len));
        let (mut value, mut count) = (guard_closure(name, || Ok(reader.read(0)))?, 0);
        guard_each_row(name, len, |row| {
            reader.read_into(row, &mut value);
            kept[count] = row as u32;
            count += usize::from(predicate(&value, loans.lend()).map_err(Into::into)?);
            Ok(())
        })?;
        kept.truncate(count);
        output(if count == len { chunk } else { chunk.select(kept.into_scalars()) })
    })
}

pub fn emit<T: Record, U: Record, L: Lender, E: Into<BoxError>>(
    lenders: L,
    function: impl Fn(T, &mut Collector<U>, Loan<'_, L>) -> Result<(), E> + Send + Sync + 'static,
) -> Arc<dyn Closure<Chunk>> {
    emit_from::<T, _, _, _>(lenders, move |reader, row, out, loan| function(reader.read(row), out, loan))
}

pub fn emit_borrowed<T: Record, U: Record, L: Lender, E: Into<BoxError>>(
    lenders: L,
    function: impl Fn(View<'_, T>, &mut Collector<U>, Loan<'_, L>) -> Result<(), E> + Send + Sync + 'static,
) -> Arc<dyn Closure<Chunk>> {
    emit_from::<T, _, _, _>(lenders, move |reader, row, out, loan| function(reader.view(row), out, loan))
}

fn emit_from<T: Record, U: Record, L: Lender, E: Into<BoxError>>(
    lenders: L,
    step: impl Fn(&T::LeafReader<'_>, usize, &mut Collector<U>, Loan<'_, L>) -> Result<(), E> + Send + Sync + 'static,
) -> Arc<dyn Closure<Chunk>> {
    closure(lenders, move |chunk: Chunk, name, loans, output| {
        let leaves = flat_leaves(&chunk);
        let reader = reader_of::<T>(&leaves, &loans.given[0])?;
        Collector::lend(name, output, &mut |collector| {
            for row in 0..chunk.len() {
                step(&reader, row, collector, loans.lend()).map_err(Into::into)?;
                if collector.is_closed() {
                    break;
                }
            }
            Ok(())
        })
    })
}
