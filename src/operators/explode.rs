//! Makes a row of each item of a list.

use crate::data::{Chunk, Column, PoolVec};
use crate::kernels::gather::flatten;
use crate::kernels::list::ListParts;
use crate::runtime::{Operator, Output, Pushed};

/// Replaces the last column, of lists, by the leaves of their items. The other columns are repeated without a copy.
pub struct Explode;

impl Operator for Explode {
    fn push(&self, chunk: Chunk, output: Output) -> Pushed {
        let last = chunk.width() - 1;
        let lists = ListParts::of(&flatten(&chunk.column(last)));
        let mut owners = PoolVec::with_capacity(lists.items());
        (0..chunk.len()).for_each(|row| owners.resize(lists.range(row).end, row as u32));
        let repeated = chunk.select(owners.into_scalars());
        let columns = repeated.columns().take(last).chain(lists.leaves.into_iter().map(Column::Flat));
        output(Chunk::new(columns.collect(), repeated.len()))
    }
}
