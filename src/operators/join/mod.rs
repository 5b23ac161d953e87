//! Joins. Four strategies find the matching rows, and one [`Assembler`](assemble::Assembler) makes the result of any
//! kind of join from them.
//!
//! | Strategy | Exchange | Matching | Holds |
//! |---|---|---|---|
//! | [`build_table`] | the build side to everyone | one table, probed as the other side streams by | the build side |
//! | [`join_buckets`] | both sides by hash | a table per bucket, in cache | both sides |
//! | [`merge_ranges`] | both sides by range | merging each bucket, sorted unless it already is | both sides |
//! | [`join_ranges`] | each side by its own ranges | a table of each bucket that overlaps a task's | both sides |
//!
//! The first needs its build side in memory. The others spill, and are cut finer where a bucket does not fit.
//! Under any of them, a table sorts the rows of its keys where it is to be searched by inequalities or as of a value.

mod assemble;
mod bucket;
mod built;
mod hash;
mod merge;
mod ranges;
mod runtime_filter;
mod zones;

pub use hash::{BucketTables, build_table, join_buckets};
pub use merge::{are_sorted, are_sparse, exchange_ranges, merge_ranges};
pub use ranges::{has_hot_key, join_ranges};
pub use runtime_filter::RuntimeFilter;
pub use zones::{map_zones, zone_fields};

use std::fmt;

use arrow::array::ArrayRef;
use serde::{Deserialize, Serialize};

use crate::data::{Chunk, Field};
use crate::error::Result;
use crate::expr::{CompareOp, Expr, evaluate};
use crate::kernels::gather::flatten;
use crate::kernels::join::{AsOfRule, Matches, Operands};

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
    /// How the left's compared values stand to the right's in every pair that matters. Other pairs may be skipped.
    pub inequalities: Vec<CompareOp>,
    /// With this, a left row has only its nearest match by the one compared value. The right is the build side.
    pub as_of: Option<AsOfRule>,
}

#[derive(Clone)]
pub struct JoinInput {
    pub fields: Vec<Field>,
    pub keys: Vec<usize>,
    /// How many columns are the input's own. Computed keys follow them.
    pub payload: usize,
    /// The values that a table is searched by. They cannot fail.
    pub compared: Vec<Expr>,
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

    /// How many matches of a probe row make a difference.
    fn matches(&self) -> Matches {
        if self.kind.yields_pairs() { Matches::All } else { Matches::First }
    }

    /// Whether a probe row may be done without meeting all the rows of its key.
    fn can_skip_pairs(&self) -> bool {
        !self.inequalities.is_empty() || !self.kind.yields_pairs() && !self.condition.is_empty()
    }

    /// The inequalities, with the build side on their left.
    fn ops_from_build(&self) -> Vec<CompareOp> {
        self.inequalities.iter().map(|&op| if self.build_side == Side::Left { op } else { op.flipped() }).collect()
    }
}

impl JoinInput {
    fn key_arrays(&self, chunk: &Chunk) -> Vec<ArrayRef> {
        self.keys.iter().map(|&key| flatten(&chunk.column(key))).collect()
    }

    fn operands(&self, chunk: &Chunk) -> Result<Operands> {
        let values = evaluate(&self.compared, chunk)?.iter().map(flatten).collect();
        Ok(Operands { keys: self.key_arrays(chunk), values, rows: chunk.len() })
    }
}
