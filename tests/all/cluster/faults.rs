//! Clusters that lack or lose a process.

use std::process::Command;

use arrowset::prelude::*;

use super::{Processes, as_rank, assert_all_have};

const IMPATIENT: [(&str, &str); 1] = [("ARROWSET_CLUSTER_TIMEOUT", "3")];

#[test]
fn a_rank_that_never_starts_is_named() {
    as_rank(|_| Environment::new().from_elements([1]).count());
    assert_all_have(&Processes::new(3).start([0, 2], &IMPATIENT).reports(2), &["Err(rank 1 at 127.0.0.1", "within 3s"]);
}

/// Rank 2 sends itself `signal` in the middle of a job that would never end, and that is to replace a file.
fn assert_survivors_stop(signal: &'static str, reason: &str) {
    as_rank(|rank| {
        let (env, out) = (Environment::new(), std::env::temp_dir().join("out"));
        let numbers = env.generate_sequence(1, i64::MAX / 2).filter(move |_| {
            if rank == 2 {
                Command::new("sh").args(["-c", &format!("kill -{signal} {}", std::process::id())]).status().unwrap();
            }
            false
        });
        (numbers.distinct().write_csv(&out).overwrite().run().map(drop), env.from_elements([1]).count().is_err())
    });
    let processes = Processes::new(3);
    let out = processes.folder.path().join("out");
    std::fs::write(&out, "old").unwrap();
    let mut processes = processes.start(0..3, &IMPATIENT);
    assert_all_have(&processes.reports(2), &["Err(rank 2 at 127.0.0.1", reason, "true)"]);
    assert_eq!(std::fs::read_to_string(out).unwrap(), "old");
    assert_eq!(processes.folder.path().read_dir().unwrap().count(), 1);
}

#[test]
fn a_rank_that_dies_is_named_and_nothing_is_written() {
    assert_survivors_stop("KILL", "it was closed");
}

#[test]
fn a_rank_that_freezes_is_named_and_nothing_is_written() {
    assert_survivors_stop("STOP", "silent for 3s");
}

#[test]
fn a_rank_that_ends_early_fails_only_the_later_actions() {
    as_rank(|rank| {
        let numbers = Environment::new().generate_sequence(1, 10);
        (numbers.count(), (rank != 1).then(|| numbers.count()))
    });
    let mut reports = Processes::new(3).start(0..3, &[]).reports(3);
    assert_eq!(reports.remove(1), "(Ok(10), None)");
    assert_all_have(&reports, &["(Ok(10), Some(Err(rank 1 at 127.0.0.1"]);
}
