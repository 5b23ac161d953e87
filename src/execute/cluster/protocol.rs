//! What the driver tells the tasks of a stage, and what they report.

use std::collections::BTreeSet;
use std::ffi::OsString;

use serde::{Deserialize, Serialize};

use super::dataset::{DatasetId, OrderedLayout, RemoteRows, Totals};
use crate::error::{Error, SentError};
use crate::io::{DraftLocation, TaskFile};
use crate::operators::closure::SentTotals;
use crate::operators::join::Side;
use crate::physical::{JoinStrategy, NodeId};
use crate::runtime::meter::Reading;

/// The same for all tasks of a stage. Each takes an even run of the morsels.
#[derive(Serialize, Deserialize)]
pub struct Task {
    /// The entries of the log, of which the last begins the task's action.
    pub log: Vec<DatasetId>,
    /// The upload from which a worker comes to the driver's plan.
    pub snapshot: DatasetId,
    pub breaker: NodeId,
    pub tasks: usize,
    pub source: TaskSource,
    pub operation: Operation,
}

#[derive(Serialize, Deserialize)]
pub enum TaskSource {
    /// The pipeline below the breaker, given the results that it reads.
    Pipeline(Vec<(NodeId, RemoteOutput)>),
    /// What an earlier stage has kept for the same breaker.
    Rows(RemoteRows),
}

#[derive(Serialize, Deserialize)]
pub enum Operation {
    Keep(OrderedLayout),
    /// A partition for each task follows, with a sample of its keys.
    KeepAndSample(OrderedLayout),
    /// The breaker's own exchange, where that needs nothing from other tasks.
    Exchange,
    /// One side of a merge join, by the hash of its keys.
    HashSide(Side),
    ByRanges {
        samples: RemoteRows,
        buckets: usize,
    },
    ByPosition {
        buckets: usize,
    },
    WriteFiles(DraftLocation),
    Discard,
}

/// The result of a breaker, as the driver has it. A worker makes a table, a filter or a broadcast set of its rows.
#[derive(Clone, Serialize, Deserialize)]
pub enum RemoteOutput {
    Rows(RemoteRows),
    Hashed(RemoteRows),
    /// Partial states, and rows as they came.
    PartialGroups([RemoteRows; 2]),
    /// The build side of a merge and its probe side, both by hash.
    MergeSides([RemoteRows; 2]),
    BroadcastSet(RemoteRows),
    Table(RemoteRows),
    Filter(Option<RemoteRows>),
    Strategy(JoinStrategy),
    Round(RemoteRound),
    /// The result of a delta loop: its first solution set, and all changes to it.
    Solution(Vec<RemoteRows>),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct RemoteRound {
    pub superstep: usize,
    pub state: RemoteRows,
    /// As in [`RemoteOutput::Solution`], so far.
    pub solution: Vec<RemoteRows>,
    /// The totals of the round before.
    pub aggregated: SentTotals,
}

impl Task {
    /// All that it may read.
    pub fn datasets(&self) -> Vec<DatasetId> {
        let mut rows = match &self.source {
            TaskSource::Pipeline(inputs) => inputs.iter().flat_map(|(_, output)| output.parts()).collect(),
            TaskSource::Rows(rows) => vec![rows],
        };
        if let Operation::ByRanges { samples, .. } = &self.operation {
            rows.push(samples);
        }
        let ids = rows.iter().map(|rows| rows.dataset.id).chain(self.log.iter().copied()).chain([self.snapshot]);
        BTreeSet::from_iter(ids).into_iter().collect()
    }
}

impl RemoteOutput {
    pub fn state(&self) -> Option<&RemoteRows> {
        if let Self::Round(round) = self { Some(&round.state) } else { None }
    }

    pub fn parts(&self) -> Vec<&RemoteRows> {
        match self {
            Self::Rows(rows) | Self::Hashed(rows) | Self::BroadcastSet(rows) | Self::Table(rows) => vec![rows],
            Self::PartialGroups(sides) | Self::MergeSides(sides) => sides.iter().collect(),
            Self::Filter(rows) => rows.iter().collect(),
            Self::Strategy(_) => Vec::new(),
            Self::Round(round) => round.solution.iter().chain([&round.state]).collect(),
            Self::Solution(changes) => changes.iter().collect(),
        }
    }
}

/// To the cluster a task that reports a fault has succeeded, so it is not tried again.
#[derive(Serialize, Deserialize)]
pub struct TaskReport {
    pub partitions: Vec<(usize, Totals)>,
    pub outcome: Result<TaskResult, Fault>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct TaskResult {
    /// The morsels in each logical partition of the whole stage.
    pub partition_sizes: Vec<usize>,
    /// Each with whether the node has run.
    pub readings: Vec<(NodeId, Reading, bool)>,
    pub accumulators: SentTotals,
    pub aggregators: SentTotals,
    /// By the position of their table in the action, their file and their morsel.
    pub skipped_rows: Vec<(usize, OsString, usize, usize)>,
    pub files: Vec<TaskFile>,
    /// Those that it has kept in order.
    pub rows: usize,
    /// Of the rows for a `cache`, in any order.
    pub checksum: u64,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Fault {
    Error(#[serde(with = "sent_error")] Error),
    /// This dataset was lost, and has come out otherwise. Some tasks may have read the old rows and some the new.
    Changed(DatasetId),
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

mod sent_error {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::{Error, SentError};

    pub fn serialize<S: Serializer>(error: &Error, serializer: S) -> Result<S::Ok, S::Error> {
        SentError::of(error).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Error, D::Error> {
        SentError::deserialize(deserializer).map(SentError::into_error)
    }
}
