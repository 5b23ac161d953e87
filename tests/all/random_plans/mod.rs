//! Random plans over random data agree with a row-by-row interpreter, with the optimizer on and off.
//!
//! A plan is grown a step at a time beside its expected rows. A step that divides by zero as written is drawn again, so
//! every plan must succeed, though many would fail if a rewrite showed an expression one more row.
//!
//! `ARROWSET_TEST_SEEDS=100..5000` runs other seeds.

mod condition;
mod interpreter;
mod query;
mod row;
mod step;

use std::ops::Range;

use arrowset::__private::{TaskRunner, Way};
use arrowset::prelude::*;

use self::interpreter::{Set, interpret};
use self::query::{file_of, query};
use self::row::{COLUMNS, Key, Row};
use self::step::{Source, SourceKind, Step};
use crate::harness::{HINTS, Random};

const MOST_ROWS: usize = 400;
const MOST_TRIPLES: usize = 20_000;

#[test]
fn joins_of_many_sets_with_filters_above() {
    check_each_seed(|plan| {
        let sets = plan.random.0.usize(3..7);
        let mut top = plan.joins(sets);
        for _ in 0..plan.random.0.usize(1..4) {
            top = plan.add(|random, _| Step::random_filter(random, top));
        }
        let steps = plan.random.0.usize(..3);
        plan.chain(top, steps);
    });
}

#[test]
fn groups_and_limits_above_a_join() {
    check_each_seed(|plan| {
        let joined = plan.joins(2);
        plan.chain(joined, 3);
    });
}

#[test]
fn any_steps_in_any_order() {
    check_each_seed(|plan| {
        plan.tree(3);
    });
}

struct Plan {
    random: Random,
    steps: Vec<Step>,
    sets: Vec<Set>,
}

impl Plan {
    /// Draws steps until one suits. An empty result mostly does not, since it would hide every fault below it.
    fn add(&mut self, draw: impl Fn(&mut Random, &[Set]) -> Step) -> usize {
        loop {
            let step = draw(&mut self.random, &self.sets);
            let Ok(set) = interpret(&step, &self.sets) else { continue };
            if set.rows.len() <= MOST_ROWS && (!set.rows.is_empty() || self.random.0.u8(..12) == 0) {
                self.steps.push(step);
                self.sets.push(set);
                return self.steps.len() - 1;
            }
        }
    }

    /// A new source, a set that is used already, or the same step spelt out again.
    fn leaf(&mut self) -> usize {
        match (self.random.0.u8(..8), self.random.0.choice(0..self.steps.len())) {
            (0, Some(earlier)) => earlier,
            (1, Some(earlier)) => {
                let step = self.steps[earlier].clone();
                self.add(|_, _| step.clone())
            }
            _ => self.add(|random, _| Step::Source(Source::random(random))),
        }
    }

    fn chain(&mut self, input: usize, steps: usize) -> usize {
        (0..steps)
            .fold(input, |input, _| self.add(|random, sets| Step::random_unary(random, input, sets[input].is_ordered)))
    }

    fn joins(&mut self, sets: usize) -> usize {
        if sets == 1 {
            let (leaf, steps) = (self.leaf(), self.random.one_of(&[0, 0, 0, 1]));
            return self.chain(leaf, steps);
        }
        if sets >= 3 && self.random.0.u8(..5) == 0 {
            let inputs = [self.joins(sets - 2), self.leaf(), self.leaf()];
            let is_small = inputs.iter().map(|&input| self.sets[input].rows.len()).product::<usize>() <= MOST_TRIPLES;
            return self.add(|random, _| match is_small {
                true => Step::random_crosses(random, inputs),
                false => Step::random_join(random, [inputs[0], inputs[1]]),
            });
        }
        let on_left = self.random.0.usize(1..sets);
        let inputs = [self.joins(on_left), self.joins(sets - on_left)];
        self.add(|random, _| Step::random_join(random, inputs))
    }

    fn tree(&mut self, depth: usize) -> usize {
        let below = if depth == 0 || self.random.0.u8(..5) == 0 {
            self.leaf()
        } else {
            let inputs = [self.tree(depth - 1), self.tree(depth - 1)];
            self.add(
                |random, _| if random.0.u8(..3) == 0 { Step::Union(inputs) } else { Step::random_join(random, inputs) },
            )
        };
        let steps = self.random.0.usize(..3);
        self.chain(below, steps)
    }

    fn check(&mut self, seed: u64) {
        let directory = tempfile::tempdir().unwrap();
        for step in &self.steps {
            if let Step::Source(source @ Source { kind: SourceKind::Parquet, .. }) = step {
                let rows = Environment::new().from_elements(source.rows());
                rows.write_parquet(file_of(source, directory.path())).overwrite().run().unwrap();
            }
        }
        let Set { rows, is_ordered } = self.sets.last().unwrap();
        let expected = comparable(rows, *is_ordered);
        let random = &mut self.random;
        let plain = Way {
            optimize: true,
            tiny: false,
            threads: 1,
            hint: JoinHint::OptimizerChooses,
            runner: TaskRunner::Threads,
            spills: false,
        };
        let mut varied = |optimize| Way {
            optimize,
            tiny: random.0.bool(),
            threads: random.one_of(&[1, 3]),
            hint: if random.0.bool() { plain.hint } else { random.one_of(&HINTS) },
            runner: random.one_of(&[TaskRunner::Threads, TaskRunner::Threads, TaskRunner::Failing]),
            spills: random.0.u8(..4) == 0,
        };
        for way in [varied(false), plain, varied(true)] {
            let env = way.environment(&Environment::builder().parallelism(2));
            let fault =
                match query(&env, &self.steps, directory.path()).collect().map(|rows| comparable(&rows, *is_ordered)) {
                    Ok(rows) if rows == expected => continue,
                    Ok(rows) => {
                        let first = rows.iter().zip(&expected).find(|(found, expected)| found != expected);
                        format!("{} rows for {}; found and expected: {first:?}", rows.len(), expected.len())
                    }
                    Err(error) => error.to_string(),
                };
            let steps: Vec<_> = self.steps.iter().enumerate().map(|(at, step)| format!("{at}: {step:?}")).collect();
            let plan = query(&Environment::new(), &self.steps, directory.path()).explain();
            panic!("seed {seed}, {way:?}: {fault}\n{}\n{}", steps.join("\n"), plan.unwrap_or_default());
        }
    }
}

fn comparable(rows: &[Row], is_ordered: bool) -> Vec<Vec<Key>> {
    let mut rows: Vec<_> = rows.iter().map(|row| row.keys(COLUMNS)).collect();
    if !is_ordered {
        rows.sort();
    }
    rows
}

fn seeds() -> Range<u64> {
    let Ok(range) = std::env::var("ARROWSET_TEST_SEEDS") else { return 0..60 };
    let (first, end) = range.split_once("..").expect("a range such as 0..100");
    first.parse().unwrap()..end.parse().unwrap()
}

fn check_each_seed(grow: fn(&mut Plan)) {
    for seed in seeds() {
        let mut plan = Plan { random: Random::seeded(seed), steps: Vec::new(), sets: Vec::new() };
        grow(&mut plan);
        plan.check(seed);
    }
}
