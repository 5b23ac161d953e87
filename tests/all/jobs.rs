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
