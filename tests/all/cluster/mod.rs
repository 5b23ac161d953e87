//! Real processes on 127.0.0.1. Each test starts itself again, once for each rank.

#[cfg(feature = "cluster")]
mod faults;
#[cfg(feature = "cluster")]
mod jobs;

use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU16, Ordering::Relaxed};

use arrowset::prelude::*;
use tempfile::TempDir;

use crate::harness::rank_in_cluster;

const MARK: &str = "<report>";

/// In a started process, runs `program`, reports what it returns and ends at once. In the test itself, does nothing.
fn as_rank<R: std::fmt::Debug>(program: impl FnOnce(usize) -> R) {
    if let Some(rank) = rank_in_cluster() {
        // A hang should fail its test, and not keep it waiting for ever.
        std::thread::spawn(|| {
            std::thread::sleep(std::time::Duration::from_secs(120));
            std::process::exit(1)
        });
        println!("{MARK}{:?}{MARK}", program(rank));
        std::process::exit(0);
    }
}

struct Processes {
    hosts: Vec<String>,
    /// What all of them take for the temporary directory.
    folder: TempDir,
    children: Vec<Child>,
}

impl Processes {
    /// The ports lie below those that systems give to outgoing connections.
    fn new(count: usize) -> Self {
        static TRIED: AtomicU16 = AtomicU16::new(0);
        let first = 20_000 + (std::process::id() % 100) as u16 * 100;
        let hosts = std::iter::repeat_with(|| format!("127.0.0.1:{}", first + TRIED.fetch_add(1, Relaxed)));
        let hosts = hosts.filter(|host| TcpListener::bind(host).is_ok()).take(count).collect();
        Self { hosts, folder: tempfile::tempdir().unwrap(), children: Vec::new() }
    }

    fn command(&self, rank: usize) -> Command {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.env("ARROWSET_HOSTS", self.hosts.join(",")).env("ARROWSET_RANK", rank.to_string());
        command.env("TMPDIR", self.folder.path()).env_remove("ARROWSET_SECRET").stdout(Stdio::piped());
        command
    }

    /// Runs the calling test as each of `ranks`.
    fn start(mut self, ranks: impl IntoIterator<Item = usize>, settings: &[(&str, &str)]) -> Self {
        let test = std::thread::current().name().unwrap().to_owned();
        for rank in ranks {
            let mut command = self.command(rank);
            self.children
                .push(command.args(["--exact", &test, "--nocapture"]).envs(settings.to_vec()).spawn().unwrap());
        }
        self
    }

    /// Waits for the first `count` that were started. A process that died reports nothing.
    fn reports(&mut self, count: usize) -> Vec<String> {
        let outputs = self.children.drain(..count).map(|child| child.wait_with_output().unwrap().stdout);
        outputs.map(|bytes| String::from_utf8(bytes).unwrap().split(MARK).nth(1).unwrap_or("").to_owned()).collect()
    }
}

impl Drop for Processes {
    fn drop(&mut self) {
        self.children.iter_mut().for_each(|child| drop((child.kill(), child.wait())));
    }
}

#[track_caller]
fn assert_all_have(reports: &[String], parts: &[&str]) {
    for (report, part) in reports.iter().flat_map(|report| parts.iter().map(move |part| (report, part))) {
        assert!(report.contains(part), "`{part}` is missing from: {report}");
    }
}

#[test]
fn settings_that_cannot_be_obeyed_are_an_error() {
    as_rank(|_| Environment::new().from_elements([1]).count());
    let reports = Processes::new(2).start([2], &[]).reports(1);
    assert_all_have(
        &reports,
        &[if cfg!(feature = "cluster") { "ARROWSET_RANK: expected less than 2" } else { "feature `cluster`" }],
    );
    assert_all_have(&Processes::new(2).start([0], &[("ARROWSET_HOSTS", "")]).reports(1), &["only one of"]);
}
