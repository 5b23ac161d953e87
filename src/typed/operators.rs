//! The operators that call a row closure. Each loop is compiled for its closure, which is inlined into it.

use std::sync::Arc;

use super::record::Reader;
use super::rows::{RowBuffer, flat_leaves, guard_closure, reader_of};
use super::{Collector, IntoRecord, Record};
use crate::data::{Chunk, PoolVec};
use crate::runtime::{Operator, Output, Pushed};

pub fn map_operator<T: Record, U: IntoRecord>(function: impl Fn(T) -> U + Send + Sync + 'static) -> Arc<dyn Operator> {
    operator(move |chunk, output| {
        let leaves = flat_leaves(&chunk);
        let (reader, mut results) = (reader_of::<T>(&leaves)?, RowBuffer::with_capacity(chunk.len()));
        guard_closure("map", &mut || (0..chunk.len()).for_each(|row| results.push(function(reader.read(row)))))?;
        output(results.into_chunk())
    })
}

pub fn filter_operator<T: Record>(predicate: impl Fn(&T) -> bool + Send + Sync + 'static) -> Arc<dyn Operator> {
    operator(move |chunk, output| {
        let (leaves, len) = (flat_leaves(&chunk), chunk.len());
        let (reader, mut kept) = (reader_of::<T>(&leaves)?, PoolVec::scratch(len));
        guard_closure("filter", &mut || {
            let (mut value, mut count) = (reader.read(0), 0);
            for row in 0..len {
                reader.read_into(row, &mut value);
                kept[count] = row as u32;
                count += usize::from(predicate(&value));
            }
            kept.truncate(count);
        })?;
        output(if kept.len() == len { chunk } else { chunk.select(kept.into_scalars()) })
    })
}

pub fn flat_map_operator<T: Record, I: IntoIterator<Item: IntoRecord>>(
    function: impl Fn(T) -> I + Send + Sync + 'static,
) -> Arc<dyn Operator> {
    emitting("flat_map", move |row, collector| {
        for result in function(row) {
            collector.collect(result);
            if collector.is_closed() {
                break;
            }
        }
    })
}

pub fn flat_map_into_operator<T: Record, U: Record>(
    function: impl Fn(T, &mut Collector<U>) + Send + Sync + 'static,
) -> Arc<dyn Operator> {
    emitting("flat_map_into", function)
}

fn emitting<T: Record, U: Record>(
    name: &'static str,
    function: impl Fn(T, &mut Collector<U>) + Send + Sync + 'static,
) -> Arc<dyn Operator> {
    operator(move |chunk, output| {
        let leaves = flat_leaves(&chunk);
        let reader = reader_of::<T>(&leaves)?;
        Collector::lend(name, output, &mut |collector| {
            for row in 0..chunk.len() {
                function(reader.read(row), collector);
                if collector.is_closed() {
                    break;
                }
            }
        })
    })
}

/// `step` is never given an empty chunk.
fn operator(step: impl Fn(Chunk, Output) -> Pushed + Send + Sync + 'static) -> Arc<dyn Operator> {
    struct Step<F>(F);

    impl<F: Fn(Chunk, Output) -> Pushed + Send + Sync> Operator for Step<F> {
        fn push(&self, chunk: Chunk, output: Output) -> Pushed {
            if chunk.is_empty() { Ok(()) } else { self.0(chunk, output) }
        }
    }

    Arc::new(Step(step))
}
