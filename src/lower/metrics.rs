//! What each operator of a finished job did.

use std::panic::Location;
use std::time::Duration;

use hashbrown::HashMap;

use super::Program;
use super::physical::{Physical, Placement, Step};
use crate::plan::Origin;
use crate::runtime::meter::{Meters, OperatorId, Reading};

/// What one operator of the optimized plan did, over all threads and all rounds of a loop.
///
/// On a cluster, each process has the figures of its own share.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct OperatorMetrics {
    /// What it does, as a plan shows it. The text is for people, and may change in any release.
    pub description: String,
    /// What [`DataSet::name`](crate::DataSet::name) called it.
    pub name: Option<String>,
    /// The call that made it. Where the optimizer has merged several calls, it is one of them.
    pub location: Option<&'static Location<'static>>,
    /// The exchange and the algorithm that it really used, if there is a choice. The text is for people too.
    pub strategy: Option<String>,
    /// The positions of its inputs in [`JobResult::operators`](crate::JobResult::operators). They all come before it.
    pub inputs: Vec<usize>,
    /// The rows that its inputs made.
    pub rows_in: u64,
    /// The rows that it passed on, which are fewer than it could make if nothing needed the rest.
    pub rows_out: u64,
    /// What the optimizer expected of `rows_out` in one round, if it had reason to ask.
    pub estimated_rows: Option<u64>,
    /// Its own time, without that of its inputs, summed over the threads.
    pub time: Duration,
    /// The most bytes in buffers that it made, wherever those were held. Each thread's own peak is added.
    pub peak_memory: u64,
    /// The bytes of its waiting rows that were written to disk.
    pub spilled_bytes: u64,
    /// Whether the rows of its inputs pass through an exchange.
    pub(crate) is_exchange: bool,
    /// Whether a join further up dropped rows here that it would not have matched.
    pub(crate) is_sifted: bool,
    pub(crate) rounds: Option<RoundLog>,
}

/// What takes the rows of one of a job's plans. It is shown as one more operator.
pub(crate) struct Destination {
    pub description: String,
    pub origin: Origin,
}

/// What running an operator showed, beside the readings of its meter.
#[derive(Default)]
pub(super) struct Findings {
    pub strategy: Option<&'static str>,
    pub is_sifted: bool,
    pub rounds: Option<RoundLog>,
}

impl Physical {
    fn is_exchange(&self) -> bool {
        match &self.step {
            Step::Scan { .. } => false,
            Step::Partition(placement) => !matches!(placement, Placement::Runs),
            _ => self.strategy().is_some(),
        }
    }
}

impl Program {
    pub(super) fn descriptions(&self, destinations: &[Destination]) -> Vec<String> {
        let of_nodes = self.nodes().into_iter().map(|node| node.logical.to_string());
        of_nodes.chain(destinations.iter().map(|destination| destination.description.clone())).collect()
    }

    pub(super) fn metrics(
        &self,
        destinations: &[Destination],
        meters: &Meters,
        mut findings: HashMap<OperatorId, Findings>,
    ) -> Vec<OperatorMetrics> {
        let measured = |id: OperatorId, description: String, location: Origin, inputs: Vec<OperatorId>| {
            let Reading { rows, time, peak_bytes, spilled_bytes } = meters.read(id);
            OperatorMetrics {
                description,
                name: None,
                location,
                strategy: None,
                rows_in: inputs.iter().map(|&input| meters.read(input).rows).sum(),
                inputs,
                rows_out: rows,
                estimated_rows: None,
                time,
                peak_memory: peak_bytes as u64,
                spilled_bytes: spilled_bytes as u64,
                is_exchange: false,
                is_sifted: false,
                rounds: None,
            }
        };
        let of_nodes = self.nodes().into_iter().map(|node| {
            let Findings { strategy, is_sifted, rounds } = findings.remove(&node.id).unwrap_or_default();
            let inputs = match node.step {
                Step::Reuse { set, .. } => vec![self.shared[set].id],
                _ => node.inputs.iter().map(|input| input.id).collect(),
            };
            OperatorMetrics {
                name: node.logical.notes.name.as_deref().map(String::from),
                strategy: strategy.or(node.strategy()).map(String::from),
                is_exchange: node.is_exchange(),
                estimated_rows: node.rows.map(|rows| rows.round() as u64),
                is_sifted,
                rounds,
                ..measured(node.id, node.logical.to_string(), node.logical.origin(), inputs)
            }
        });
        let of_destinations = (self.size..).zip(destinations).zip(&self.outputs).map(|((id, to), output)| {
            let metrics = measured(id, to.description.clone(), to.origin, vec![output.id]);
            OperatorMetrics { rows_out: metrics.rows_in, ..metrics }
        });
        of_nodes.chain(of_destinations).collect()
    }
}

/// The rounds of a loop. Neighbours are added up as needed, so that an endless loop takes no more memory.
#[derive(Clone, Debug, Default)]
pub(crate) struct RoundLog {
    pub spans: Vec<RoundSpan>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct RoundSpan {
    pub rounds: usize,
    pub time: Duration,
    /// Those that the rounds passed on to the next.
    pub rows: u64,
}

impl RoundLog {
    const MOST_SPANS: usize = 128;

    pub(super) fn add(&mut self, time: Duration, rows: usize) {
        let round = RoundSpan { rounds: 1, time, rows: rows as u64 };
        match &mut self.spans[..] {
            [first, .., last] if last.rounds < first.rounds => *last = last.and(round),
            _ => self.spans.push(round),
        }
        if self.spans.len() > Self::MOST_SPANS {
            self.spans = self.spans.chunks(2).filter_map(|pair| pair.iter().copied().reduce(RoundSpan::and)).collect();
        }
    }
}

impl RoundSpan {
    fn and(self, next: Self) -> Self {
        Self { rounds: self.rounds + next.rounds, time: self.time + next.time, rows: self.rows + next.rows }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_loop_keeps_its_totals_in_few_even_spans() {
        let mut log = RoundLog::default();
        (0..10_001).for_each(|_| log.add(Duration::from_millis(1), 2));
        let total = log.spans.iter().copied().reduce(RoundSpan::and).unwrap();
        assert_eq!((total.rounds, total.rows, total.time.as_millis()), (10_001, 20_002, 10_001));
        assert_eq!(log.spans.len(), 79);
        assert!(log.spans[..78].iter().all(|span| span.rounds == 128));
    }
}
