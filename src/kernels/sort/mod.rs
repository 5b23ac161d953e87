//! Orders rows by any keys, by reading each key as a string of 64-bit digits.

mod normalized_keys;
mod radix;
mod signposts;
mod splitters;

pub use normalized_keys::{NormalizedKeys, SortColumn};
pub use radix::sorted_rows;
pub use splitters::Splitters;

use crate::data::Chunk;

/// The chunk in order, by a selection. Equal rows keep their order.
pub fn sort_chunk(chunk: Chunk, order: &[SortColumn]) -> Chunk {
    match sorted_rows(&NormalizedKeys::new(&chunk, order)) {
        Some(rows) => chunk.select(rows),
        None => chunk,
    }
}
