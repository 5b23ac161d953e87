//! Whatever goes wrong, a path holds its old output or the whole new one.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use arrowset::prelude::*;
use arrowset::{CancelHandle, ErrorKind};

use crate::harness::assert_error;

const ROWS: i64 = 60_000;
/// Is set, to the folder to write in, where a test runs again as its own child.
pub const CHILD: &str = "ARROWSET_TEST_FOLDER";

#[derive(Clone, Copy)]
enum Target {
    Parquet,
    Csv,
    Directory,
}

const TARGETS: [Target; 3] = [Target::Parquet, Target::Csv, Target::Directory];

impl Target {
    fn path(self, folder: &Path) -> PathBuf {
        folder.join(["out.parquet", "out.csv", "out"][self as usize])
    }

    fn sink(self, set: &DataSet<i64>, folder: &Path) -> Sink {
        match self {
            Self::Parquet => set.write_parquet(self.path(folder)).overwrite(),
            Self::Csv => set.write_csv(self.path(folder)).overwrite(),
            Self::Directory => set.write_parquet(self.path(folder)).per_partition().overwrite(),
        }
    }

    fn read(self, env: &Environment, folder: &Path) -> DataSet<i64> {
        if let Self::Csv = self { env.read_csv(self.path(folder)) } else { env.read_parquet(self.path(folder)) }
    }

    /// Which of the [`version`]s the path holds. It fails if that is not exactly one.
    fn version_in(self, folder: &Path) -> i64 {
        let rows = self.read(&environment(folder), folder).collect().unwrap();
        assert!(rows.iter().copied().eq(rows[0]..rows[0] + ROWS));
        rows[0]
    }
}

fn environment(folder: &Path) -> Environment {
    Environment::builder().threads(2).parallelism(3).memory_limit(8 << 20).temp_dir(folder).build()
}

fn version(env: &Environment, number: i64) -> DataSet<i64> {
    env.generate_sequence(number, number + ROWS - 1)
}

fn folder_with_old_output() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let env = environment(folder.path());
    env.execute(TARGETS.map(|target| target.sink(&version(&env, 0), folder.path()))).unwrap();
    folder
}

#[track_caller]
fn assert_untouched(folder: &Path) {
    assert_eq!(TARGETS.map(|target| target.version_in(folder)), [0; 3]);
    assert_eq!(folder.read_dir().unwrap().count(), TARGETS.len());
}

#[test]
fn a_closure_that_fails_panics_or_cancels_leaves_the_old_output() {
    let folder = folder_with_old_output();
    let env = environment(folder.path());
    for target in TARGETS {
        let failing = version(&env, 1).try_map(|n| if n < ROWS { Ok(n) } else { Err("too large") });
        let panicking = version(&env, 1).map(|n| if n < ROWS { n } else { panic!("too large") });
        for set in [failing, panicking] {
            assert_error(
                &target.sink(&set, folder.path()).run().unwrap_err(),
                ErrorKind::Closure,
                &["map", "too large"],
            );
        }
        let handle = CancelHandle::new();
        let canceller = handle.clone();
        let cancelling = version(&env, 1).filter(move |&n| (n == ROWS).then(|| canceller.cancel()).is_none());
        assert_eq!(
            handle.run(|| target.sink(&cancelling, folder.path()).run()).unwrap_err().kind(),
            ErrorKind::Cancelled
        );
    }
    assert_untouched(folder.path());
}

#[test]
fn one_unwritable_path_keeps_every_sink_of_its_job_from_publishing() {
    let folder = folder_with_old_output();
    let (env, below_a_file) = (environment(folder.path()), Target::Csv.path(folder.path()).join("below"));
    for unwritable in TARGETS {
        let sinks = TARGETS.map(|target| target.sink(&version(&env, 1), folder.path()));
        let failed = env.execute(sinks.into_iter().chain([unwritable.sink(&version(&env, 1), &below_a_file)]));
        assert_error(&failed.unwrap_err(), ErrorKind::Io, &["cannot write", "below"]);
    }
    assert_untouched(folder.path());
}

#[test]
fn a_job_may_overwrite_what_it_reads() {
    let folder = folder_with_old_output();
    let env = environment(folder.path());
    for target in TARGETS {
        target.sink(&target.read(&env, folder.path()).select(|n| n + 1), folder.path()).run().unwrap();
        assert_eq!(target.version_in(folder.path()), 1);
    }
}

/// This test binary, for one test, after the shell has run `setup`.
pub fn child(test: &str, folder: &Path, setup: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", &format!("{setup}; exec \"$@\""), "sh"]).arg(std::env::current_exe().unwrap());
    command.args(["--exact", test, "--include-ignored", "--nocapture"]).env(CHILD, folder).stdout(Stdio::piped());
    command
}

#[test]
#[cfg_attr(not(unix), ignore = "needs `ulimit`")]
fn a_full_disk_fails_a_sink_or_a_spill_and_leaves_the_old_output() {
    if let Some(folder) = std::env::var_os(CHILD).map(PathBuf::from) {
        let env = environment(&folder);
        for target in TARGETS {
            let failed = target.sink(&version(&env, 1), &folder).run();
            assert_error(&failed.unwrap_err(), ErrorKind::Io, &["cannot write", "out"]);
        }
        let spilling = env.generate_sequence(1, 1_000_000).sort_by(|n| n.desc());
        assert_error(&Target::Csv.sink(&spilling, &folder).run().unwrap_err(), ErrorKind::Io, &["spill file"]);
        return println!("{} rows after the faults", version(&env, 1).count().unwrap());
    }
    // Past a limit on the size of files, a write fails as it does on a full disk.
    let (folder, test) =
        (folder_with_old_output(), "faults::a_full_disk_fails_a_sink_or_a_spill_and_leaves_the_old_output");
    let output = child(test, folder.path(), "trap '' XFSZ; ulimit -f 32").output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("60000 rows after the faults"), "{output:?}");
    assert_untouched(folder.path());
}

#[test]
#[cfg_attr(not(any(target_os = "linux", target_vendor = "apple")), ignore = "needs a swap of directories")]
fn a_kill_at_any_moment_leaves_whole_output_and_no_spill_file() {
    if let Some(folder) = std::env::var_os(CHILD).map(PathBuf::from) {
        let env = environment(&folder);
        let spilled = env.generate_sequence(1, 1_000_000).cache();
        spilled.count().unwrap();
        for number in 1..1000 {
            env.execute(TARGETS.map(|target| target.sink(&version(&env, number), &folder))).unwrap();
            println!("published");
        }
        return;
    }
    let (folder, mut random) = (folder_with_old_output(), fastrand::Rng::with_seed(6));
    for _ in 0..6 {
        let mut writer =
            child("faults::a_kill_at_any_moment_leaves_whole_output_and_no_spill_file", folder.path(), ":")
                .spawn()
                .unwrap();
        let mut lines = BufReader::new(writer.stdout.take().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap().contains("published")));
        std::thread::sleep(std::time::Duration::from_micros(random.u64(..80_000)));
        writer.kill().unwrap();
        writer.wait().unwrap();
        assert!(TARGETS.iter().all(|target| target.version_in(folder.path()) > 0));
    }
    let names = folder.path().read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    assert_eq!(names.filter(|name| !name.starts_with(".arrowset-")).count(), TARGETS.len());
}
