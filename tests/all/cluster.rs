//! What is particular to a cluster, on the simulated one. `tests/spark` has what needs Spark itself.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use arrowset::__private::{TaskRunner, Way};
use arrowset::prelude::*;
use arrowset::{EnvironmentBuilder, ErrorKind};

use crate::harness::{assert_error, names_in};

fn cluster(runner: TaskRunner) -> Environment {
    cluster_of(&Environment::builder().parallelism(3), runner)
}

fn cluster_of(builder: &EnvironmentBuilder, runner: TaskRunner) -> Environment {
    let way = Way { optimize: true, tiny: true, spills: false, threads: 1, hint: JoinHint::OptimizerChooses, runner };
    way.environment(builder)
}

/// Numbers with keys that differ each time that they are made.
fn with_changing_keys(env: &Environment, last: i64) -> DataSet<(i64, i64)> {
    let calls = AtomicI64::new(0);
    env.generate_sequence(1, last).map(move |n| (calls.fetch_add(1, Relaxed) % 7, n))
}

#[test]
fn a_closure_that_is_not_deterministic_loses_and_doubles_no_row() {
    let env = cluster(TaskRunner::Failing);
    for _ in 0..30 {
        let spread = with_changing_keys(&env, 40).partition_by_hash(|(key, _)| key).select(|(_, n)| n);
        let (mut rows, job) = spread.collect_with_result().unwrap();
        rows.sort_unstable();
        assert_eq!(rows, Vec::from_iter(1..=40));
        assert!(job.exchanged_bytes() > 0);
    }
}

#[test]
fn a_cache_that_is_lost_never_changes_between_jobs() {
    let env = cluster(TaskRunner::Failing);
    let (steady, changing) =
        (env.generate_sequence(1, 40).map(|n| n * n).cache(), with_changing_keys(&env, 40).cache());
    let first = changing.collect().unwrap();
    let error = (0..200).find_map(|_| {
        assert_eq!(steady.sum(|n| n).collect().unwrap(), [22_140]);
        changing.collect().inspect(|rows| assert_eq!(*rows, first)).err()
    });
    assert_error(&error.unwrap(), ErrorKind::Cluster, &["`cache` at tests/all/cluster.rs", "were lost"]);
}

#[test]
fn a_closure_that_fails_is_not_called_again() {
    let (env, calls) = (cluster(TaskRunner::Isolated), Arc::new(AtomicI64::new(0)));
    let counted = calls.clone();
    let failing = env.generate_sequence(1, 40).try_map(move |n| match n {
        20 => Err(format!("call {}", counted.fetch_add(1, Relaxed))),
        _ => Ok(n),
    });
    assert_error(&failing.distinct().count().unwrap_err(), ErrorKind::Closure, &["call 0"]);
    assert_eq!(calls.load(Relaxed), 1);
}

#[test]
fn only_the_files_of_accepted_tasks_are_published() {
    let (env, folder) = (cluster(TaskRunner::Failing), tempfile::tempdir().unwrap());
    let (rows, table) = (env.generate_sequence(0, 59).select(|n| (n, n % 2)), folder.path().join("table"));
    for _ in 0..5 {
        rows.write_csv(&table).column_names(["n", "odd"]).partitioned_by(["odd"]).overwrite().run().unwrap();
        assert_eq!(names_in(folder.path()), ["table"]);
        assert_eq!(names_in(&table.join("odd=1")), ["part-00001.csv", "part-00002.csv", "part-00003.csv"]);
        let numbers = env.read_csv::<Row>(&table).select(|row| row.field::<i64>("n")).collect().unwrap();
        assert_eq!(numbers, Vec::from_iter((0..60).step_by(2).chain((1..60).step_by(2))));
    }
}

#[test]
fn workers_read_the_files_that_the_driver_listed() {
    let (env, folder) = (cluster(TaskRunner::Isolated), tempfile::tempdir().unwrap());
    let (listed, other) = (folder.path().join("a.csv"), folder.path().join("b.csv"));
    // The broadcast set's stage comes between the listing and the scan.
    let sum_after = |change: Box<dyn Fn() + Send + Sync>| {
        std::fs::write(&listed, "1\n2\n").unwrap();
        let changed = env.from_elements([0]).map(move |n| {
            change();
            n
        });
        env.read_csv::<i64>(folder.path()).with_broadcast_set(&changed).map(|n, _| n).sum(|n| n).collect()
    };
    let added = other.clone();
    assert_eq!(sum_after(Box::new(move || std::fs::write(&added, "7\n8\n").unwrap())).unwrap(), [3]);
    let replaced = listed.clone();
    let error = sum_after(Box::new(move || std::fs::rename(&other, &replaced).unwrap())).unwrap_err();
    assert_error(&error, ErrorKind::Io, &["a.csv is not the file that the driver listed"]);
}

#[test]
fn a_process_with_settings_that_it_cannot_obey_runs_nothing() {
    const EXPECTED: &str = "ARROWSET_TEST_EXPECTED";
    if let Ok(words) = std::env::var(EXPECTED) {
        return assert_error(
            &Environment::new().from_elements([1]).count().unwrap_err(),
            ErrorKind::Cluster,
            &[&words],
        );
    }
    let no_spark = if cfg!(feature = "cluster") { "no `spark-submit`" } else { "without the feature `cluster`" };
    for (variable, words) in [("ARROWSET_HOSTS", "set ARROWSET_SPARK_MASTER"), ("ARROWSET_SPARK_MASTER", no_spark)] {
        let mut child = std::process::Command::new(std::env::current_exe().unwrap());
        child.args(["--exact", std::thread::current().name().unwrap()]).env("SPARK_HOME", "/nowhere");
        let said = child.env(EXPECTED, words).env(variable, "local").output().unwrap().stdout;
        assert!(String::from_utf8_lossy(&said).contains("ok. 1 passed"), "{}", String::from_utf8_lossy(&said));
    }
}

#[cfg(feature = "object-store")]
#[test]
fn no_draft_of_a_task_stays_in_a_store() {
    use arrowset::object_store::ObjectStore;
    use futures_util::TryStreamExt;

    let store = Arc::new(arrowset::object_store::memory::InMemory::new());
    let builder = Environment::builder().object_store("memory://lake", store.clone());
    let env = cluster_of(&builder, TaskRunner::Failing);
    for _ in 0..5 {
        env.generate_sequence(0, 59).write_parquet("memory://lake/table").append().run().unwrap();
    }
    assert_eq!(env.read_parquet::<i64>("memory://lake/table").count().unwrap(), 300);
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let objects: Vec<_> = runtime.block_on(store.list(None).try_collect()).unwrap();
    assert!(objects.iter().all(|object| object.location.as_ref().starts_with("table/part-")), "{objects:?}");
}

/// Lists its splits in another order each time, as two processes would a `HashSet`.
struct Unordered {
    listings: std::sync::atomic::AtomicI64,
    has_names: bool,
}

impl arrowset::InputFormat for Unordered {
    type Record = i64;
    type Split = i64;

    fn splits(&self, _: usize) -> Result<Vec<i64>, arrowset::BoxError> {
        let first = self.listings.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        Ok((first..first + 7).map(|split| split % 7).collect())
    }

    fn split_name(&self, split: &i64) -> Option<String> {
        self.has_names.then(|| split.to_string())
    }

    fn read(&self, split: &i64, out: &mut Collector<i64>) -> Result<(), arrowset::BoxError> {
        out.collect(*split);
        Ok(())
    }
}

#[test]
fn splits_are_read_once_in_whatever_order_a_process_lists_them() {
    for has_names in [false, true] {
        crate::harness::assert_rows(|env| env.create_input(Unordered { listings: 0.into(), has_names }), 0..7_i64);
    }
}
