//! Settings, failures and limits of a job as a whole.

use arrowset::ErrorKind;
use arrowset::prelude::*;

use crate::harness::{Harness, assert_error, assert_fails};

#[test]
fn a_panic_in_a_closure_is_an_error_and_the_next_job_runs() {
    let program = |env: &Environment, _| {
        let numbers = env.from_elements(0..20);
        (numbers.map(|n| if n == 13 { panic!("unlucky") } else { n }).distinct().count(), numbers.count())
    };
    for (_, (failed, next)) in Harness::default().run(program) {
        assert_error(&failed.unwrap_err(), ErrorKind::Closure, &["map", "unlucky"]);
        assert_eq!(next.unwrap(), 20);
    }
}

#[test]
fn a_bad_setting_is_reported_by_the_first_action() {
    let count = |builder: arrowset::EnvironmentBuilder| builder.build().from_elements([1]).count().unwrap_err();
    assert_error(&count(Environment::builder().threads(0)), ErrorKind::Plan, &["threads", "found 0"]);
    assert_error(&count(Environment::builder().parallelism(0)), ErrorKind::Plan, &["parallelism", "found 0"]);
}

#[test]
fn sets_of_two_environments_do_not_mix() {
    assert_fails(
        |env| env.from_elements([1]).union(&Environment::new().from_elements([2])),
        ErrorKind::Plan,
        &["two environments"],
    );
}

#[test]
fn jobs_run_from_several_threads_and_from_inside_a_closure() {
    let env = Environment::builder().threads(2).build();
    let inner = env.from_elements(0..300_000);
    let outer = env.from_elements([1_u64, 2]).map(move |n| n * inner.count().unwrap());
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| {
                assert_eq!(outer.union(&outer.filter_by(|n| n.eq(0))).collect().unwrap(), [300_000, 600_000])
            });
        }
    });
}

#[test]
fn a_process_that_was_started_as_one_of_several_runs_nothing() {
    const IN_CHILD: &str = "ARROWSET_TEST_HOSTS";
    if std::env::var_os(IN_CHILD).is_some() {
        let env = Environment::new();
        return assert_error(&env.from_elements([1]).count().unwrap_err(), ErrorKind::Cluster, &["ARROWSET_HOSTS"]);
    }
    let mut child = std::process::Command::new(std::env::current_exe().unwrap());
    child.args(["--exact", "jobs::a_process_that_was_started_as_one_of_several_runs_nothing"]);
    let said = child.env(IN_CHILD, "1").env("ARROWSET_HOSTS", "a,b").output().unwrap().stdout;
    assert!(String::from_utf8_lossy(&said).contains("ok. 1 passed"), "{}", String::from_utf8_lossy(&said));
}

#[test]
fn pipelines_that_do_not_depend_on_each_other_overlap() {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
    let (env, started) = (Environment::builder().threads(2).build(), std::sync::Arc::new(AtomicUsize::new(0)));
    // Each waits for the other, and gives up only so that a failure does not hang.
    let meeting = |n: i32| {
        let started = started.clone();
        let meet = move |n: i32| {
            started.fetch_add(1, SeqCst);
            let pause = || std::thread::sleep(std::time::Duration::from_millis(1));
            (n, (0..20_000).any(|_| (pause(), started.load(SeqCst) == 2).1))
        };
        env.from_elements([n]).map(meet).distinct()
    };
    assert_eq!(meeting(1).union(&meeting(2)).sort_by(|row| row.0).collect().unwrap(), [(1, true), (2, true)]);
}

#[test]
fn a_set_that_is_split_and_united_again_and_again_stays_small() {
    let mut set = Environment::builder().memory_limit(16 << 20).build().generate_sequence(0, 999);
    let mut expected = Vec::from_iter(0..1000_i64);
    for divisor in 2..42 {
        let (hit, missed) = (set.filter_by(|n| (n % divisor).eq(0)), set.filter_by(|n| (n % divisor).ne(0)));
        set = hit.select(|n| n + 1).union(&missed);
        expected.iter_mut().for_each(|n| *n += i64::from(*n % divisor == 0));
    }
    expected.sort_unstable();
    assert_eq!(set.sort_by(|n| n).collect().unwrap(), expected);
}
