//! What a pipeline breaker leaves for its readers.

use std::sync::Arc;

use super::cluster::RemoteOutput;
use super::loops::Round;
use crate::data::Chunk;
use crate::operators::group::PartialGroups;
use crate::operators::join::RuntimeFilter;
use crate::physical::{JoinStrategy, NodeId};
use crate::runtime::exchange::{HashShuffle, MaterializedRows};
use crate::runtime::{Operator, Stream};

#[derive(Clone)]
pub(super) enum StageOutput {
    Rows(Arc<MaterializedRows>),
    /// Rows that are produced as they are read.
    Stream(Arc<Stream>),
    Hashed(Arc<HashShuffle>),
    PartialGroups(Arc<PartialGroups>),
    /// The build side of a merge, and its probe side.
    Ranges([Arc<MaterializedRows>; 2]),
    BroadcastSet(Arc<[Chunk]>),
    /// The operator that probes it.
    Table(Arc<dyn Operator>),
    Filter(Option<Arc<RuntimeFilter>>),
    Strategy(JoinStrategy),
    /// That of a loop which has not ended.
    Round(Arc<Round>),
    Written,
    /// What the driver of a cluster has in place of any of these.
    Remote(Arc<RemoteOutput>),
}

/// How a run of a breaker ends.
pub(super) enum Outcome {
    Done(StageOutput),
    /// It is to run again once this buffer is full.
    Needs(NodeId),
    /// It is to run again once its body has, which reads this.
    NextRound(StageOutput),
}
