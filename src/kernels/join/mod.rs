//! Finds the pairs of rows whose keys are equal, by a table or by merging sorted keys, and among those of a key the
//! ones that meet inequalities or are nearest.

mod as_of;
mod dense;
mod directory;
mod hashed;
mod inequality;
mod key_filter;
mod merge;
mod ordinals;
mod pairs;
mod repeated;
mod sorted;
mod table;

pub use as_of::{AsOfIndex, AsOfRule, Direction};
pub use dense::widest_dense_span;
pub use inequality::InequalityIndex;
pub use key_filter::KeyFilter;
pub use merge::merge_pairs;
pub use ordinals::comparable_rows;
pub use pairs::{Matches, PairSink, Pairs};
pub use sorted::Operands;
pub use table::JoinTable;

use arrow::array::ArrayRef;
use arrow::buffer::NullBuffer;

/// The rows whose key can match at all, or `None` for every row.
pub fn matchable_rows(keys: &[ArrayRef], nulls_equal: bool) -> Option<NullBuffer> {
    let nullable = keys.iter().filter(|key| !nulls_equal && key.null_count() > 0);
    NullBuffer::union_many(nullable.map(|key| key.nulls()))
}
