//! Lets the project's own tests run one query in many ways. Not part of the public interface.

use std::sync::Arc;

use super::engine::Tuning;
use super::{Environment, EnvironmentBuilder};
use crate::plan::JoinHint;
use crate::runtime::Sizes;
use crate::runtime::exchange::{Alone, InProcessRank};

/// One way to run a query.
#[derive(Clone, Copy, Debug)]
pub struct Way {
    /// Whether the plan is rewritten.
    pub optimize: bool,
    /// Cuts batches, morsels and buckets after a few rows.
    pub tiny: bool,
    /// Spills every row that waits, and cuts up all but the smallest buckets again.
    pub spills: bool,
    /// The threads of each rank.
    pub threads: usize,
    /// Stands in for a missing hint on every join that it suits.
    pub hint: JoinHint,
    /// With more than one, the ranks encode all that they exchange.
    pub ranks: usize,
}

impl Way {
    /// An environment per rank. Each must run the same actions, on a thread of its own.
    pub fn environments(self, builder: &EnvironmentBuilder) -> Vec<Environment> {
        let transports = if self.ranks == 1 { vec![Arc::new(Alone) as _] } else { InProcessRank::connect(self.ranks) };
        let sizes = if self.tiny { Sizes::TINY } else { Sizes::NORMAL };
        let sizes = if self.spills { sizes.always_spilling() } else { sizes };
        let tuning = |transport| Tuning { optimize: self.optimize, sizes, default_hint: self.hint, transport };
        transports
            .into_iter()
            .map(|transport| builder.clone().threads(self.threads).build_tuned(tuning(transport)))
            .collect()
    }
}
