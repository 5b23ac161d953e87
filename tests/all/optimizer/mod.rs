//! What each rewrite does to a plan, and what it must leave alone.

mod depth;
mod filters;
mod joins;
mod rules;
mod skipping;
mod stages;
mod work;

use arrowset::__private::{TaskRunner, Way};
use arrowset::prelude::*;

#[derive(Record, Debug)]
struct Order {
    id: i32,
    total: i32,
    note: String,
}

#[derive(Record, Debug)]
struct Refund {
    order: i32,
    amount: i32,
}

fn orders(env: &Environment) -> DataSet<Order> {
    env.from_elements([(1, 50), (2, 200), (3, 300)].map(|(id, total)| Order { id, total, note: format!("note {id}") }))
}

fn refunds(env: &Environment) -> DataSet<Refund> {
    env.from_elements([(1, 5), (2, 0)].map(|(order, amount)| Refund { order, amount }))
}

/// The logical plan as it is written, and as the rules leave it.
#[track_caller]
fn assert_plan<T: Record>(query: impl Fn(&Environment) -> DataSet<T>, expected: &str) {
    let (hint, runner) = (JoinHint::OptimizerChooses, TaskRunner::Threads);
    let as_written = Way { optimize: false, tiny: false, spills: false, threads: 1, hint, runner };
    let before = plan_of(|_| query(&as_written.environment(&Environment::builder())));
    assert_lines(&format!("Before{before}After{}", plan_of(query)), expected);
}

/// Ignores the indent of the first line.
#[track_caller]
fn assert_lines(actual: &str, expected: &str) {
    let lines = |text: &str| {
        let indent = text.trim_start_matches('\n').len() - text.trim_start().len();
        Vec::from_iter(text.trim_end().lines().filter_map(|line| line.get(indent..)).filter(|line| !line.is_empty()))
            .join("\n")
    };
    assert!(lines(actual) == lines(expected), "the plan is:\n{actual}.");
}

fn plan_of<T: Record>(query: impl Fn(&Environment) -> DataSet<T>) -> String {
    let explained = query(&Environment::new()).explain().unwrap();
    explained.split_once("Physical plan").unwrap().0.trim_start_matches("Logical plan").to_owned()
}

/// The plan has lines with these parts, in this order.
#[track_caller]
fn assert_plan_has<T: Record>(query: impl Fn(&Environment) -> DataSet<T>, parts: &[&str]) {
    let plan = plan_of(query);
    let mut lines = plan.lines();
    parts.iter().for_each(|part| assert!(lines.any(|line| line.contains(part)), "`{part}` is out of place in: {plan}"));
}
