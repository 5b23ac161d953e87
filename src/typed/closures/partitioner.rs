//! A user's rule for the partition of a key.

use std::marker::PhantomData;
use std::sync::Arc;

use crate::data::{Chunk, PoolVec, RowShapes, Shape};
use crate::error::{Error, ErrorKind, Result};
use crate::runtime::exchange::Partitioner;
use crate::typed::guard::guard_closure;
use crate::typed::record::Reader;
use crate::typed::rows::{flat_leaves, reader_of};
use crate::typed::{Record, View};

pub fn partitioner<K: Record>(
    key: &Shape,
    rule: impl Fn(View<'_, K>, usize) -> usize + Send + Sync + 'static,
) -> Arc<dyn Partitioner> {
    Arc::new(Custom(rule, RowShapes::of(key), PhantomData::<K>))
}

struct Custom<K, F>(F, RowShapes, PhantomData<K>);

impl<K: Record, F: Fn(View<'_, K>, usize) -> usize + Send + Sync> Partitioner for Custom<K, F> {
    fn partitions(&self, keys: &Chunk, count: usize) -> Result<PoolVec<u32>> {
        let leaves = flat_leaves(keys);
        let reader = reader_of::<K>(&leaves, &self.1)?;
        let partitions = (0..keys.len()).map(|row| self.0(reader.view(row), count));
        checked(&guard_closure("a partitioner", || Ok(PoolVec::from_exact(partitions)))?, count)
    }
}

fn checked(partitions: &[usize], count: usize) -> Result<PoolVec<u32>> {
    match partitions.iter().find(|&&partition| partition >= count) {
        None => Ok(PoolVec::from_exact(partitions.iter().map(|&partition| partition as u32))),
        Some(found) => {
            let message = format!("a partitioner: expected a partition from 0 to {}, found {found}", count - 1);
            Err(Error::new(ErrorKind::Closure, message)
                .with_help("return a number below the closure's second argument, as in `|key, n| key as usize % n`"))
        }
    }
}
