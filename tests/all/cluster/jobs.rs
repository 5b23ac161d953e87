//! Clusters whose processes all stay alive.

use std::io::Write;
use std::net::TcpStream;

use arrowset::prelude::*;

use super::{Processes, as_rank, assert_all_have};

#[test]
fn the_conformance_cases_pass_on_three_processes() {
    let processes = Processes::new(3);
    let arguments = ["conformance::", "--test-threads=1"];
    let children = [0, 1, 2].map(|rank| processes.command(rank).args(arguments).spawn().unwrap());
    for output in children.map(|child| child.wait_with_output().unwrap()) {
        let printed = String::from_utf8_lossy(&output.stdout);
        assert!(output.status.success() && printed.contains("142 passed"), "{printed}");
    }
}

#[test]
fn far_more_rows_than_fit_in_memory_reach_a_slow_receiver() {
    as_rank(|rank| {
        let env = Environment::builder().threads(1).memory_limit(24 << 20).build();
        let pause = move |n: i64| {
            std::thread::sleep(std::time::Duration::from_millis(if rank == 1 && n == 39_999 { 300 } else { 0 }));
            n
        };
        let texts =
            env.generate_sequence(0, 39_999).map(pause).map(|n| (n, "x".repeat(if n == 7 { 3 << 20 } else { 2000 })));
        let lengths = texts.partition_by_hash(|row| row.0).map(|(_, text)| text.len() as i64);
        let (total, job) = lengths.sum(|length| length).collect_with_result().unwrap();
        (total, job.exchanged_bytes() > 30 << 20)
    });
    let expected = format!("([{}], true)", 39_999 * 2000 + (3 << 20));
    assert_eq!(Processes::new(2).start(0..2, &[]).reports(2), [expected.as_str(); 2]);
}

#[test]
fn a_failure_on_one_rank_is_the_same_error_on_all_and_the_next_job_runs() {
    as_rank(|rank| {
        let (env, out) = (Environment::new(), std::env::temp_dir().join("out"));
        let numbers = env.generate_sequence(1, 3000);
        let failing = numbers.map(move |n| if rank == 2 { panic!("unlucky") } else { n }).distinct();
        let error = failing.write_csv(&out).per_partition().run().unwrap_err();
        (error.kind(), error, out.exists(), numbers.count())
    });
    let reports = Processes::new(3).start(0..3, &[]).reports(3);
    assert_all_have(&reports, &["(Closure, rank 2: ", "unlucky", "false, Ok(3000))", &reports[0]]);
}

#[test]
fn another_plan_on_one_rank_is_named_and_so_is_a_nested_job() {
    as_rank(|rank| {
        let numbers = Environment::new().generate_sequence(1, 3000);
        let inner = numbers.clone();
        let explained = (rank == 0).then(|| numbers.explain().unwrap());
        let astray = numbers.filter_by(|n| n.gt(i64::from(rank == 1))).count();
        (astray, numbers.try_map(move |_| inner.count()).collect(), explained.is_some() == (rank == 0))
    });
    let reports = Processes::new(3).start(0..3, &[]).reports(3);
    assert_all_have(&reports, &["rank 1 runs another plan", "while another is running", "true)", &reports[0]]);
}

#[test]
fn strangers_neither_join_nor_hold_up_the_cluster() {
    as_rank(|_| Environment::new().generate_sequence(1, 10).count());
    let secret = [("ARROWSET_SECRET", "a shared test secret")];
    let processes = Processes::new(2).start([0], &secret);
    let connect = || std::iter::repeat_with(|| TcpStream::connect(&processes.hosts[0])).find_map(Result::ok).unwrap();
    let _silent = connect();
    drop(connect());
    let _may_be_cut_off = connect().write_all(&[0xff; 1 << 16]);
    assert_eq!(processes.start([1], &secret).reports(2), ["Ok(10)"; 2]);
}

#[test]
fn a_process_with_another_secret_is_refused() {
    as_rank(|_| Environment::new().generate_sequence(1, 10).count());
    let settings = |secret| [("ARROWSET_SECRET", secret), ("ARROWSET_CLUSTER_TIMEOUT", "2")];
    let reports = Processes::new(2).start([0], &settings("one")).start([1], &settings("another")).reports(2);
    assert_all_have(&reports[..1], &["rank 1 at 127.0.0.1", "another secret"]);
    assert_all_have(&reports[1..], &["rank 0 at 127.0.0.1", "its secret"]);
}
