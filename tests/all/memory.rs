//! Jobs that are several times larger than their memory limit. The harness forces spilling on every small query too.

use std::path::Path;

use arrowset::ErrorKind;
use arrowset::prelude::*;

use crate::harness::{HINTS, assert_error};

const LIMIT: usize = 2 << 20;
const ROWS: i64 = 100_000;

fn limited(temp_dir: &Path) -> Environment {
    Environment::builder().threads(2).parallelism(2).memory_limit(LIMIT).temp_dir(temp_dir).build()
}

/// A key, a number and a long string. The rows with even numbers all have the key 0, and the others their number.
fn skewed(env: &Environment) -> DataSet<(i64, i64, String)> {
    env.generate_sequence(0, ROWS - 1).map(|n| (n * (n % 2), n, format!("{:040}", n * 7919 % ROWS)))
}

/// The query gives `expected` within the limit, and cannot do so without its spill files.
#[track_caller]
fn assert_spills<T: Record + PartialEq + std::fmt::Debug>(query: impl Fn(&Environment) -> DataSet<T>, expected: &[T]) {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(query(&limited(folder.path())).collect().unwrap(), expected);
    let refused = query(&limited(&folder.path().join("missing"))).collect().unwrap_err();
    assert_error(&refused, ErrorKind::Io, &["spill file", "missing", "ARROWSET_TEMP_DIR"]);
}

#[test]
fn a_sort_spills_and_stays_stable() {
    let misplaced = |env: &Environment| {
        let sorted = skewed(env).sort_by(|r| r.0).zip_with_index();
        let checked = sorted.map(|(at, (_, n, text))| (i64::from(at != n / 2 + n % 2 * (ROWS / 2)), text.len() as i64));
        checked.sum(|r| r.0).and_sum(|r| r.1).into()
    };
    assert_spills(misplaced, &[(0, 40 * ROWS)]);
}

#[test]
fn groupings_spill() {
    assert_spills(|env| skewed(env).select(|r| r.2).distinct().select(|_| lit(1_i64)).sum(|n| n).into(), &[ROWS]);
    let last_of_hot_key = |env: &Environment| {
        let first = skewed(env).group_by(|r| r.0).sort_group(|r| r.1.desc()).first(2);
        first.map(|r| (r.0, r.1)).filter_by(|r| r.0.eq(0))
    };
    assert_spills(last_of_hot_key, &[(0, ROWS - 2), (0, ROWS - 4)]);
}

#[test]
fn one_large_group_has_a_median_a_distinct_count_and_a_window() {
    let numbers = |env: &Environment| env.generate_sequence(1, 2 * ROWS).select(|n| n * 7919 % (2 * ROWS));
    let summary = |env: &Environment| numbers(env).summarize(|all| (all.median(|n| n), all.count_distinct(|n| n / 2)));
    assert_spills(summary, &[(Some(ROWS as f64 - 0.5), ROWS)]);
    let steps = |env: &Environment| {
        let steps = numbers(env).sort_by(|n| n).window(|n, w| (n - w.lag(n, 10_000), w.rank() - n));
        steps.filter_by(|step| step.0.eq(10_000) & step.1.eq(1)).summarize(|all| all.count())
    };
    assert_spills(steps, &[2 * ROWS - 10_000]);
}

#[test]
fn a_closure_gets_a_group_that_is_larger_than_memory() {
    let sorted_sizes = |env: &Environment| {
        let groups = skewed(env).group_by(|r| r.0).sort_group(|r| r.2).reduce_group(|rows, out| {
            let mut size = 0_i64;
            let is_sorted = rows.inspect(|_| size += 1).is_sorted_by_key(|row| row.2);
            out.collect((size, is_sorted));
        });
        groups.filter_by(|g| g.0.gt(1))
    };
    assert_spills(sorted_sizes, &[(ROWS / 2, true)]);
    let sums = |env: &Environment| {
        let pairs = skewed(env).co_group(&skewed(env)).where_(|r| r.0).equal_to(|r| r.0);
        let sums = pairs.with(|a, b, out| out.collect((1_i64, a.count() as i64, b.map(|row| row.1).sum::<i64>())));
        sums.sum(|r| r.0).and_sum(|r| r.1).and_sum(|r| r.2).into()
    };
    assert_spills(sums, &[(ROWS / 2 + 1, ROWS, ROWS * (ROWS - 1) / 2)]);
}

#[test]
fn every_strategy_joins_a_key_with_half_the_rows() {
    for hint in HINTS {
        let pairs = |env: &Environment| {
            let pairs = skewed(env).join(&skewed(env)).hint(hint).where_(|r| r.0).equal_to(|r| r.1);
            pairs.map(|(a, b)| (1_i64, i64::from(a.2 == b.2))).sum(|r| r.0).and_sum(|r| r.1).into()
        };
        assert_spills(pairs, &[(ROWS, ROWS / 2 + 1)]);
    }
}

#[test]
fn a_common_null_or_a_semi_join_takes_no_quadratic_time() {
    let nulls = |env: &Environment| skewed(env).map(|r| ((r.0 > 0).then_some(r.0), r.2));
    let outer = |env: &Environment| nulls(env).full_outer_join(&nulls(env)).where_(|r| r.0).equal_to(|r| r.0);
    assert_spills(|env| outer(env).map(|_| 1_i64).sum(|n| n).into(), &[3 * ROWS / 2]);
    let semi = |env: &Environment| skewed(env).semi_join(&skewed(env)).where_(|r| r.0).equal_to(|r| r.0);
    assert_spills(|env| semi(env).map(|_| 1_i64).sum(|n| n).into(), &[ROWS]);
}

#[test]
fn a_cross_spills_the_side_that_was_said_to_be_tiny() {
    let lengths = |env: &Environment| env.from_elements([1_i64, 2]).cross_with_tiny(&skewed(env));
    assert_spills(|env| lengths(env).map(|(n, row)| n * row.2.len() as i64).sum(|n| n).into(), &[3 * 40 * ROWS]);
}

#[test]
fn the_state_of_a_loop_spills() {
    let total = |set: DataSet<(i64, i64, String)>| set.map(|r| r.0 + r.2.len() as i64).sum(|n| n).into();
    let start = |env: &Environment| skewed(env).select(|r| (lit(0_i64), r.1, r.2));
    assert_spills(|env| total(start(env).iterate(2, |set| set.select(|r| (r.0 + 1, r.1, r.2)))), &[42 * ROWS]);
    let delta = |env: &Environment| {
        let work = env.generate_sequence(1, ROWS / 10);
        total(start(env).iterate_delta(
            &work,
            3,
            |r| r.1,
            |solution, work| {
                let found = work.join(&solution).where_(|n| n).equal_to(|r| r.1);
                (found.select(|(_, r)| (r.0 + 1, r.1, r.2)), work)
            },
        ))
    };
    assert_spills(delta, &[40 * ROWS + 3 * ROWS / 10]);
}

#[test]
fn concurrent_jobs_share_the_limit_and_a_spilled_cache() {
    let folder = tempfile::tempdir().unwrap();
    let cached = skewed(&limited(folder.path())).cache();
    assert_eq!(cached.count().unwrap(), ROWS as u64);
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| {
                let texts = cached.select(|r| r.2).sort_by(|text| text).stream().map(Result::unwrap);
                assert!(texts.eq((0..ROWS).map(|n| format!("{n:040}"))));
            });
        }
    });
}

#[test]
#[cfg(target_os = "linux")]
fn spill_files_are_private_nameless_and_closed_with_their_rows() {
    use std::os::unix::fs::MetadataExt;
    let folder = tempfile::tempdir().unwrap();
    let modes_and_links = || {
        let open = std::fs::read_dir("/proc/self/fd").unwrap().map(|entry| entry.unwrap().path());
        let ours = open.filter(|path| path.read_link().is_ok_and(|file| file.parent() == Some(folder.path())));
        Vec::from_iter(ours.map(|path| path.metadata().unwrap()).map(|file| (file.mode() & 0o777, file.nlink())))
    };
    let cached = skewed(&limited(folder.path())).cache();
    cached.count().unwrap();
    assert_eq!(modes_and_links(), [(0o600, 0); 2]);
    drop(cached);
    assert_eq!(modes_and_links(), []);
}

#[test]
fn what_cannot_spill_fails_by_name_and_the_next_job_runs() {
    let folder = tempfile::tempdir().unwrap();
    let env = limited(folder.path());
    let setting = "ARROWSET_MEMORY_LIMIT";
    assert_error(&skewed(&env).collect().unwrap_err(), ErrorKind::Limit, &["`collect`", setting]);
    let lookup = env.from_elements([1]).with_broadcast_set(&skewed(&env)).map(|_, all| all.len() as i64).name("lookup");
    assert_error(&lookup.collect().unwrap_err(), ErrorKind::Limit, &["broadcast set", "lookup", setting]);
    assert_eq!(skewed(&env).select(|r| r.1).sum(|n| n).collect().unwrap(), [ROWS * (ROWS - 1) / 2]);
}

#[test]
fn many_jobs_at_once_all_finish() {
    let env = &limited(&std::env::temp_dir());
    std::thread::scope(|scope| {
        for _ in 0..32 {
            let sum = || env.generate_sequence(1, 50_000).distinct().sum(|n| n).collect().unwrap();
            scope.spawn(move || assert_eq!(sum(), [25_000 * 50_001]));
        }
    });
}

#[test]
fn keys_that_agree_in_a_long_start_are_sorted_and_grouped_beyond_the_limit() {
    let key = |n: i64| format!("{}{:03}", "k".repeat(4000), n * 7 % 500);
    let keys = |env: &Environment| env.generate_sequence(0, 1999).map(key);
    let end = |key: String| key[4000..].parse::<i64>().unwrap();
    let descending = Vec::from_iter((0..2000).rev().map(|n| n / 4));
    assert_spills(|env| keys(env).sort_by(|key| key.desc()).map(end), &descending);
    assert_spills(|env| keys(env).group_by(|key| key).reduce(|a, _| a).map(end).sum(|n| n).select(|n| n), &[499 * 250]);
}
