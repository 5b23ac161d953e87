//! A finished job as text: the figures in columns, and beside them the plan as a tree.

use std::fmt::Write;

use super::figures::{count, on_one_line, size, time};
use super::graph::{Visit, visits};
use crate::api::JobResult;
use crate::execute::OperatorMetrics;
use crate::plan::DEEPEST_INDENT;

const HEADINGS: [&str; 5] = ["rows", "expected", "time", "memory", "spilled"];

pub fn of(job: &JobResult) -> String {
    let operators = job.operators();
    let line = |Visit { operator, depth, .. }| {
        let (operator, indent) = (&operators[operator], "  ".repeat(DEEPEST_INDENT.min(depth)));
        (figures_of(operator), indent + &on_one_line(&describe(operator)))
    };
    let mut lines = vec![(HEADINGS.map(String::from), "operator".to_owned())];
    lines.extend(visits(operators).into_iter().map(line));

    let width_of = |column: usize| lines.iter().map(|(figures, _)| figures[column].chars().count()).max().unwrap_or(0);
    let widths: [_; HEADINGS.len()] = std::array::from_fn(width_of);
    let mut text = format!("Ran in {}. An operator's time is summed over the threads.\n", time(job.elapsed()));
    for (figures, operator) in &lines {
        let cells = figures.iter().zip(widths).map(|(figure, width)| format!("{figure:>width$}  "));
        let _cannot_fail = writeln!(text, "{}{operator}", String::from_iter(cells));
    }
    text
}

fn figures_of(operator: &OperatorMetrics) -> [String; HEADINGS.len()] {
    let unless_zero = |bytes| if bytes == 0 { String::new() } else { size(bytes) };
    [
        count(operator.rows_out),
        operator.estimated_rows.map(count).unwrap_or_default(),
        time(operator.time),
        unless_zero(operator.peak_memory),
        unless_zero(operator.spilled_bytes),
    ]
}

fn describe(operator: &OperatorMetrics) -> String {
    let place = operator.location.map(|at| format!("{}:{}", at.file(), at.line()));
    let remarks: Vec<_> = operator.remarks().into_iter().chain(place).collect();
    match remarks.is_empty() {
        true => operator.description.clone(),
        false => format!("{}  ({})", operator.description, remarks.join("; ")),
    }
}

impl OperatorMetrics {
    /// How it went about its work.
    pub(super) fn remarks(&self) -> Vec<String> {
        let rounds = self.rounds.as_ref().map(|log| log.spans.iter().map(|span| span.rounds as u64).sum());
        let rounds = rounds.map(|rounds| super::figures::counted(rounds, "round"));
        self.strategy.clone().into_iter().chain(rounds).collect()
    }
}
