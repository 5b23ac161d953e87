//! Joins. Three strategies find the matching rows, and one [`Assembler`](assemble::Assembler) makes the result of any
//! kind of join from them.
//!
//! | Strategy | Exchange | Matching | Holds |
//! |---|---|---|---|
//! | [`build_table`] | the build side to everyone | one table, probed as the other side streams by | the build side |
//! | [`join_buckets`] | both sides by hash | a table per bucket, in cache | both sides |
//! | [`merge_ranges`] | both sides by range | merging each bucket, sorted unless it already is | both sides |
//!
//! The last two spill, and are cut finer where a bucket does not fit. The first needs its build side in memory.

mod assemble;
mod bucket;
mod hash;
mod merge;
mod runtime_filter;

pub use hash::{BucketTables, build_table, join_buckets};
pub use merge::{are_sorted, are_sparse, exchange_ranges, merge_ranges};
pub use runtime_filter::RuntimeFilter;

use std::fmt;

use arrow::array::ArrayRef;
use serde::{Deserialize, Serialize};

use crate::data::{Chunk, Field};
use crate::expr::Expr;
use crate::kernels::gather::flatten;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum JoinKind {
    Inner,
    LeftOuter,
    RightOuter,
    FullOuter,
    Semi,
    Anti,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Side {
    Left,
    Right,
}

impl JoinKind {
    /// Whether the result has the columns of both sides, and not only the left's.
    pub fn yields_pairs(self) -> bool {
        !matches!(self, Self::Semi | Self::Anti)
    }

    /// Whether rows of this side come out on their own, so that one place must see all the matches of each.
    pub fn preserves(self, side: Side) -> bool {
        match self {
            Self::Inner => false,
            Self::LeftOuter | Self::Semi | Self::Anti => side == Side::Left,
            Self::RightOuter => side == Side::Right,
            Self::FullOuter => true,
        }
    }

    /// Whether the result has rows in which this side's columns are all null.
    pub fn pads(self, side: Side) -> bool {
        self.yields_pairs() && self.preserves(side.other())
    }

    /// Whether a row of this side that matches nothing leaves no trace in the result.
    pub fn drops_unmatched(self, side: Side) -> bool {
        self == Self::Semi || !self.preserves(side)
    }
}

impl fmt::Display for JoinKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Inner => "inner",
            Self::LeftOuter => "left outer",
            Self::RightOuter => "right outer",
            Self::FullOuter => "full outer",
            Self::Semi => "semi",
            Self::Anti => "anti",
        })
    }
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::Left, Self::Right];

    pub fn other(self) -> Self {
        if self == Self::Left { Self::Right } else { Self::Left }
    }
}

/// A join as every strategy sees it.
#[derive(Clone)]
pub struct Join {
    pub kind: JoinKind,
    pub build_side: Side,
    pub build: JoinInput,
    pub probe: JoinInput,
    pub nulls_equal: bool,
    /// What a pair must meet besides equal keys, over the left's payload and then the right's.
    pub condition: Vec<Expr>,
}

#[derive(Clone)]
pub struct JoinInput {
    pub fields: Vec<Field>,
    pub keys: Vec<usize>,
    /// How many columns are the input's own. Computed keys follow them.
    pub payload: usize,
}

impl Join {
    pub fn input(&self, side: Side) -> &JoinInput {
        if side == self.build_side { &self.build } else { &self.probe }
    }

    /// The same join, with `side` as its build side.
    pub fn building(self, side: Side) -> Self {
        if side == self.build_side {
            self
        } else {
            Self { build_side: side, build: self.probe, probe: self.build, ..self }
        }
    }
}

impl JoinInput {
    fn key_arrays(&self, chunk: &Chunk) -> Vec<ArrayRef> {
        self.keys.iter().map(|&key| flatten(&chunk.column(key))).collect()
    }
}
