//! What each operator of a finished job did.

use std::panic::Location;
use std::time::Duration;

use crate::physical::{Exchange, NodeId, Op, PhysicalPlan};
use crate::runtime::meter::Reading;

/// What one operator of the physical plan did, over all threads and all rounds of a loop.
///
/// The time and the memory of an exchange, a buffer or a join's table count for the operator that reads it.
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
    pub(crate) rounds: Option<RoundLog>,
}

/// What running a node showed, beside the readings of its meter.
#[derive(Default)]
pub(super) struct Findings {
    pub strategy: Option<&'static str>,
    pub rounds: Option<RoundLog>,
}

/// The nodes that ran, which are those with findings.
pub(super) fn of_job(
    plan: &PhysicalPlan,
    read: impl Fn(NodeId) -> Reading,
    mut findings: Vec<Option<Findings>>,
) -> Vec<OperatorMetrics> {
    // For each node, the operators that yield its rows.
    let (mut operators, mut shown) = (Vec::<OperatorMetrics>::new(), vec![Vec::<usize>::new(); plan.nodes.len()]);
    let mut is_charged = vec![false; plan.nodes.len()];
    let all_but_sinks = (0..plan.nodes.len()).filter(|&id| !matches!(plan[id].op, Op::Sink { .. }));
    for id in all_but_sinks.chain(plan.sinks.iter().copied()) {
        let node = &plan[id];
        let shown_for =
            |inputs: &[usize]| Vec::from_iter(inputs.iter().flat_map(|&input| shown[input].iter().copied()));
        let rows_from = match node.op {
            Op::Scan { .. } => &[],
            Op::RuntimeFilter { .. } => &node.inputs[..1],
            _ => &node.inputs[..],
        };
        let Some(Findings { strategy, rounds }) = findings[id].take() else {
            let mut passed_on = shown_for(rows_from);
            passed_on.retain(|_| matches!(node.op, Op::Adaptive(_) | Op::RuntimeFilter { .. } | Op::Buffer { .. }));
            passed_on.sort_unstable();
            passed_on.dedup();
            shown[id] = passed_on;
            continue;
        };
        let takes_account =
            (!node.is_added || node.account == id) && !std::mem::replace(&mut is_charged[node.account], true);
        let Reading { time, peak_bytes, spilled_bytes, .. } =
            if takes_account { read(node.account) } else { Reading::default() };
        let (inputs, rows_in) =
            (shown_for(&node.inputs), shown_for(rows_from).iter().map(|&input| operators[input].rows_out).sum());
        let location = match node.op {
            Op::Sink { origin, .. } => origin,
            _ => node
                .logical
                .origin()
                .or_else(|| inputs.iter().filter(|_| node.is_added).find_map(|&input| operators[input].location)),
        };
        shown[id] = vec![operators.len()];
        operators.push(OperatorMetrics {
            description: plan.describe(id),
            name: node.logical.notes.name.as_deref().filter(|_| !node.is_added).map(String::from),
            location,
            strategy: strategy.or(plan.strategy(id)).map(String::from),
            inputs,
            rows_in,
            rows_out: if node.is_added && node.op.is_breaker() { rows_in } else { read(id).rows },
            estimated_rows: node.rows.filter(|_| !node.is_added).map(|rows| rows.round() as u64),
            time,
            peak_memory: peak_bytes as u64,
            spilled_bytes: spilled_bytes as u64,
            is_exchange: matches!(&node.op, Op::Exchange(exchange) if !matches!(exchange, Exchange::Runs(_)))
                || matches!(node.op, Op::BuildTable(_)),
            rounds,
        });
    }
    operators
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
