//! Runs one query in every way that must not change its rows.
//!
//! The ways are all combinations of: optimizer on and off, normal and tiny batches, one and three threads, one
//! machine and a simulated cluster whose tasks fail at random, and, if the query has a join without one, every hint.
//! Two more ways spill every row that waits.

use std::fmt::Debug;
use std::path::Path;

use arrowset::__private::{TaskRunner, Way};
use arrowset::prelude::*;
use arrowset::{EnvironmentBuilder, Error, ErrorKind};

pub const HINTS: [JoinHint; 6] = [
    JoinHint::OptimizerChooses,
    JoinHint::BroadcastHashFirst,
    JoinHint::BroadcastHashSecond,
    JoinHint::RepartitionHashFirst,
    JoinHint::RepartitionHashSecond,
    JoinHint::RepartitionSortMerge,
];

/// The query yields `expected`, in any order.
#[track_caller]
pub fn assert_rows<T: Record + Debug, V: IntoRecord<Record = T> + Debug>(
    query: impl Fn(&Environment) -> DataSet<T> + Sync,
    expected: impl IntoIterator<Item = V>,
) {
    Harness::default().assert_rows(query, expected);
}

/// The query yields `expected`, in that order.
#[track_caller]
pub fn assert_ordered<T: Record + Debug, V: IntoRecord<Record = T> + Debug>(
    query: impl Fn(&Environment) -> DataSet<T> + Sync,
    expected: impl IntoIterator<Item = V>,
) {
    Harness::default().assert_ordered(query, expected);
}

/// The query fails with an error of this kind, whose message has all these parts.
#[track_caller]
pub fn assert_fails<T: Record + Debug>(
    query: impl Fn(&Environment) -> DataSet<T> + Sync,
    kind: ErrorKind,
    parts: &[&str],
) {
    Harness::default().assert_fails(query, kind, parts);
}

#[track_caller]
pub fn assert_error(error: &Error, kind: ErrorKind, parts: &[&str]) {
    assert_eq!(error.kind(), kind, "{error}");
    for part in parts {
        assert!(error.to_string().contains(part), "`{part}` is missing from: {error}");
    }
}

/// The settings that all ways share.
pub struct Harness(EnvironmentBuilder, TaskRunner);

impl Default for Harness {
    fn default() -> Self {
        Self::with_parallelism(2)
    }
}

impl Harness {
    /// For each hint.
    pub const WAYS: usize = 18;

    pub fn with_parallelism(partitions: usize) -> Self {
        Self(Environment::builder().parallelism(partitions), TaskRunner::Failing)
    }

    /// For a test that counts what its closures do, which a task that is run again does twice.
    pub fn without_failures(self) -> Self {
        Self(self.0, TaskRunner::Isolated)
    }

    #[track_caller]
    pub fn assert_rows<T: Record + Debug, V: IntoRecord<Record = T> + Debug>(
        &self,
        query: impl Fn(&Environment) -> DataSet<T> + Sync,
        expected: impl IntoIterator<Item = V>,
    ) {
        let expected = sorted(texts(expected));
        for (way, rows) in self.collect(query) {
            assert_eq!(sorted(texts(succeeded(way, rows))), expected, "{way:?}");
        }
    }

    #[track_caller]
    pub fn assert_ordered<T: Record + Debug, V: IntoRecord<Record = T> + Debug>(
        &self,
        query: impl Fn(&Environment) -> DataSet<T> + Sync,
        expected: impl IntoIterator<Item = V>,
    ) {
        let expected = texts(expected);
        for (way, rows) in self.collect(query) {
            assert_eq!(texts(succeeded(way, rows)), expected, "{way:?}");
        }
    }

    #[track_caller]
    pub fn assert_fails<T: Record + Debug>(
        &self,
        query: impl Fn(&Environment) -> DataSet<T> + Sync,
        kind: ErrorKind,
        parts: &[&str],
    ) {
        for (way, rows) in self.collect(query) {
            assert_error(&rows.expect_err(&format!("{way:?}")), kind, parts);
        }
    }

    /// What each way collects.
    pub fn collect<T: Record>(
        &self,
        query: impl Fn(&Environment) -> DataSet<T> + Sync,
    ) -> Vec<(Way, arrowset::Result<Vec<T>>)> {
        let has_join = query(&self.0.clone().build())
            .explain()
            .is_ok_and(|plan| plan.lines().any(|line| line.contains("Join (") && !line.contains(", hint ")));
        let hints = if has_join { &HINTS[..] } else { &HINTS[..1] };
        hints.iter().flat_map(|&hint| self.run_with(hint, |env, _| query(env).collect())).collect()
    }

    /// What `program` returns in each way. It also gets the number of the way.
    pub fn run<R: Send>(&self, program: impl Fn(&Environment, usize) -> R + Sync) -> Vec<(Way, R)> {
        self.run_with(JoinHint::OptimizerChooses, program)
    }

    fn run_with<R: Send>(&self, hint: JoinHint, program: impl Fn(&Environment, usize) -> R + Sync) -> Vec<(Way, R)> {
        let run = |number: usize| {
            let bits = [0b1_0111, 0b1_1001].get(number.wrapping_sub(16)).unwrap_or(&number);
            let [optimize, tiny, many_threads, is_isolated, spills] = [0, 1, 2, 3, 4].map(|bit| bits >> bit & 1 == 1);
            let runner = if is_isolated { self.1 } else { TaskRunner::Threads };
            let way = Way { optimize, tiny, spills, threads: if many_threads { 3 } else { 1 }, hint, runner };
            (way, program(&way.environment(&self.0), number))
        };
        (0..Self::WAYS).map(run).collect()
    }
}

#[track_caller]
pub fn succeeded<T>(way: Way, result: arrowset::Result<T>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{way:?}: {error}"),
    }
}

pub fn names_in(directory: &Path) -> Vec<String> {
    let mut names: Vec<_> =
        directory.read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

/// Rows are compared as text, under which NaN equals NaN and `&str` equals `String`.
fn texts(rows: impl IntoIterator<Item = impl Debug>) -> Vec<String> {
    rows.into_iter().map(|row| format!("{row:?}")).collect()
}

fn sorted(mut texts: Vec<String>) -> Vec<String> {
    texts.sort();
    texts
}

/// Random values of a few kinds, among which equal ones are common.
pub struct Random(pub fastrand::Rng);

impl Random {
    pub fn seeded(seed: u64) -> Self {
        Self(fastrand::Rng::with_seed(seed))
    }

    pub fn rows<T>(&mut self, count: usize, row: impl Fn(&mut Self, i32) -> T) -> Vec<T> {
        (0..count as i32).map(|number| row(self, number)).collect()
    }

    pub fn one_of<T: Clone>(&mut self, values: &[T]) -> T {
        values[self.0.usize(..values.len())].clone()
    }

    pub fn maybe<T>(&mut self, value: impl FnOnce(&mut Self) -> T) -> Option<T> {
        (self.0.u8(..5) > 0).then(|| value(self))
    }

    /// Short and long ones, that share prefixes and end around the borders of views and sort digits.
    pub fn text(&mut self) -> String {
        let stem = self.one_of(&["", "abcdef", "abcdefghijk", "abcdefghijklm", "abcdefghijklmnopqrstuvwxyz0123456789"]);
        format!("{stem}{}", self.one_of(&["", "\0", "a", "é"]))
    }

    pub fn float(&mut self) -> f64 {
        self.one_of(&[f64::NEG_INFINITY, -2.5, -0.0, 0.0, 1e-300, 2.5, f64::INFINITY, f64::NAN, -f64::NAN])
    }

    /// Some fit 64 bits and some do not.
    pub fn decimal(&mut self) -> Decimal<2> {
        self.one_of(&["-100000000000000000000000.01", "-1.50", "0", "1.50", "184467440737095517.66"]).parse().unwrap()
    }
}

/// The order and the equality that floats have as keys.
pub fn float_key(value: f64) -> i64 {
    let canonical = if value.is_nan() { f64::NAN.abs() } else { value + 0.0 }.to_bits() as i64;
    canonical ^ (((canonical >> 63) as u64) >> 1) as i64
}
