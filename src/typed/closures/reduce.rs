//! `reduce` as a combiner, so that it runs before the exchange as well as after it. A group's state is one record.

use std::marker::PhantomData;
use std::sync::Arc;

use arrow::array::ArrayRef;

use crate::data::{Chunk, RowShapes, prefetch};
use crate::error::{BoxError, Result};
use crate::operators::group::{Combiner, Reducer, States};
use crate::typed::Record;
use crate::typed::guard::guard_each_row;
use crate::typed::record::Reader;
use crate::typed::rows::{flat_leaves, guarded_leaves, reader_of};

const ROWS_AHEAD: usize = 8;

pub fn reducer<T: Record, E: Into<BoxError>>(
    key_columns: usize,
    function: impl Fn(T, T) -> Result<T, E> + Send + Sync + 'static,
) -> Reducer {
    let function = Arc::new(move |a, b| function(a, b).map_err(Into::into));
    Arc::new(move |name| Arc::new(Reduce { name, key_columns, function: function.clone(), record: PhantomData }))
}

struct Reduce<T, F> {
    name: Arc<str>,
    key_columns: usize,
    function: Arc<F>,
    record: PhantomData<T>,
}

struct Reduced<'a, T, F> {
    reduce: &'a Reduce<T, F>,
    rows: Vec<Option<T>>,
}

impl<T: Record, F: Fn(T, T) -> Result<T, BoxError> + Send + Sync> Combiner for Reduce<T, F> {
    fn states(&self) -> Box<dyn States + '_> {
        Box::new(Reduced { reduce: self, rows: Vec::new() })
    }

    fn has_partial_form(&self) -> bool {
        true
    }
}

impl<T: Record, F: Fn(T, T) -> Result<T, BoxError> + Send + Sync> States for Reduced<'_, T, F> {
    fn grow(&mut self, groups: usize) {
        self.rows.resize_with(groups, || None);
    }

    fn update(&mut self, groups: &[u32], chunk: &Chunk) -> Result<()> {
        let Reduce { name, key_columns, function, .. } = self.reduce;
        let leaves = flat_leaves(&chunk.project(&Vec::from_iter(*key_columns..chunk.width())));
        let reader = reader_of::<T>(&leaves, RowShapes::NONE)?;
        guard_each_row(name, groups.len(), |row| {
            // A state is asked for first, and its strings once it has come.
            groups.get(row + 2 * ROWS_AHEAD).into_iter().for_each(|&later| prefetch(&self.rows, later as usize));
            let later = groups.get(row + ROWS_AHEAD).and_then(|&later| self.rows[later as usize].as_ref());
            later.into_iter().for_each(T::LeafReader::prefetch);
            let (so_far, next) = (&mut self.rows[groups[row] as usize], reader.read(row));
            *so_far = Some(if let Some(so_far) = so_far.take() { function(so_far, next)? } else { next });
            Ok(())
        })
    }

    fn merge(&mut self, groups: &[u32], partial: &Chunk) -> Result<()> {
        self.update(groups, partial)
    }

    fn into_partial(self: Box<Self>) -> Result<Vec<ArrayRef>> {
        self.finish()
    }

    fn finish(self: Box<Self>) -> Result<Vec<ArrayRef>> {
        guarded_leaves(self.rows.len(), self.rows.into_iter().flatten())
    }
}
