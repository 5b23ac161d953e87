//! Makes a row of each item of a list.

use crate::data::{Chunk, Column};
use crate::kernels::gather::flatten;
use crate::kernels::list::ListParts;
use crate::runtime::{Operator, Output, Pushed};

/// Replaces the last column, of lists, by the leaves of their items. The other columns are repeated without a copy.
pub struct Explode;

impl Operator for Explode {
    fn push(&self, chunk: Chunk, output: Output) -> Pushed {
        let last = chunk.width() - 1;
        let lists = ListParts::of(&flatten(&chunk.column(last)));
        let repeated = chunk.select(lists.owners());
        let columns = repeated.columns().take(last).chain(lists.leaves.into_iter().map(Column::Flat));
        output(Chunk::new(columns.collect(), repeated.len()))
    }
}
