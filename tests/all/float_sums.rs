//! Sums, means and variances of floats have the same bits however a job is run.

use arrowset::prelude::*;

use crate::harness::{Harness, Random, assert_ordered, assert_rows, succeeded};

/// A group, and two numbers of very different sizes.
fn readings(env: &Environment) -> DataSet<(i32, f64, f64)> {
    let size = |random: &mut Random| (random.0.f64() - 0.4) * 10_f64.powi(random.0.i32(-25..25));
    env.from_collection(Random::seeded(1).rows(200, |random, _| (random.0.i32(0..4), size(random), random.0.f64())))
}

fn assert_same_in_every_way<T: Record + std::fmt::Debug>(query: impl Fn(&Environment) -> DataSet<T> + Sync) {
    let results = [1, 3].into_iter().flat_map(|parallelism| Harness::with_parallelism(parallelism).collect(&query));
    let results = Vec::from_iter(results.map(|(way, rows)| (way, format!("{:?}", succeeded(way, rows)))));
    results.iter().for_each(|(way, rows)| assert_eq!(*rows, results[0].1, "{way:?}"));
}

#[test]
fn aggregates_do_not_depend_on_threads_batches_spilling_or_a_cluster() {
    assert_same_in_every_way(|env| {
        let groups = readings(env).group_by(|r| r.0).select(|g| {
            let spread = (g.variance(|r| r.1), g.std_dev(|r| r.2), g.covariance(|r| (r.1, r.2)));
            (g.key, g.sum(|r| r.1), g.mean(|r| r.2), spread, g.correlation(|r| (r.1, r.2)))
        });
        groups.sort_by(|group| group.0)
    });
}

#[test]
fn neither_do_windows() {
    assert_same_in_every_way(|env| {
        readings(env)
            .first(60)
            .window(|r, w| (w.running_sum(r.1), w.rows(-9..=2).mean(r.2), w.rows(..=0).variance(r.1)))
    });
}

#[test]
fn a_sum_is_rounded_once() {
    let terms = |env: &Environment| env.from_elements([1e100, 0.1, 1e30, 0.2, -1e100, 0.3, -1e30]);
    assert_rows(|env| terms(env).summarize(|all| all.sum(|term| term)), [0.6]);
    assert_ordered(
        |env| terms(env).window(|term, w| w.running_sum(term)),
        [1e100, 1e100, 1e100, 1e100, 1e30, 1e30, 0.6],
    );
}

#[test]
fn a_variance_loses_nothing_beside_a_huge_mean() {
    for (mean, step) in
        [(2_f64.powi(60), 256.0), (2_f64.powi(530), 2_f64.powi(480)), (2_f64.powi(-450), 2_f64.powi(-500))]
    {
        let values = |env: &Environment| env.from_collection((0..5).map(|n| mean + f64::from(n) * step));
        assert_rows(|env| values(env).summarize(|all| all.variance(|value| value)), [Some(2.5 * step * step)]);
    }
}
