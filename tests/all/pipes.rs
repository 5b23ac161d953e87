//! Standard input, named pipes and descriptors.

use std::io::Write;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use arrowset::__private::TaskRunner;
use arrowset::prelude::*;
use arrowset::{CancelHandle, ErrorKind};

use crate::harness::{Harness, assert_error};

#[derive(Record, Clone, Debug, PartialEq)]
struct Number {
    value: i64,
}

fn fifo(folder: &Path) -> PathBuf {
    let path = folder.join("pipe");
    assert!(Command::new("mkfifo").arg(&path).status().unwrap().success());
    path
}

fn feed(fifo: &Path, content: impl Into<Vec<u8>>) {
    let (fifo, content) = (fifo.to_owned(), content.into());
    std::thread::spawn(move || std::fs::write(fifo, content).unwrap());
}

#[test]
fn every_format_is_read_from_a_named_pipe_as_often_as_needed() {
    let (env, folder) = (Environment::new(), tempfile::tempdir().unwrap());
    let (pipe, numbers) = (fifo(folder.path()), env.generate_sequence(1, 30_000).map(|value| Number { value }));
    type Write = fn(&DataSet<Number>, PathBuf) -> Sink;
    type Read = fn(&Environment, PathBuf) -> DataSet<Number>;
    let formats: [(&str, Write, Read); 6] = [
        ("a.csv", DataSet::write_csv, Environment::read_csv),
        ("a.csv.gz", DataSet::write_csv, |env, pipe| env.read_csv::<Row>(pipe).typed()),
        ("a.json.zst", DataSet::write_json, Environment::read_json),
        ("a.json", DataSet::write_json, |env, pipe| env.read_json::<Row>(pipe).typed()),
        ("a.parquet", DataSet::write_parquet, Environment::read_parquet),
        ("b.parquet", DataSet::write_parquet, |env, pipe| env.read_parquet::<Row>(pipe).typed()),
    ];
    for (name, write, read) in formats {
        write(&numbers, folder.path().join(name)).run().unwrap();
        feed(&pipe, std::fs::read(folder.path().join(name)).unwrap());
        let piped = read(&env, pipe.clone());
        assert_eq!(piped.union(&piped).count().unwrap(), 60_000, "{name}");
        assert!(piped.collect().unwrap() == numbers.collect().unwrap(), "{name}");
    }
}

#[test]
fn valid_and_invalid_rows_share_a_pipe() {
    let (env, folder) = (Environment::new(), tempfile::tempdir().unwrap());
    let pipe = fifo(folder.path());
    feed(&pipe, "1\nx\n");
    let (valid, invalid) = env.read_csv_with_invalid_rows::<i32>(&pipe, CsvReadOptions::new());
    assert_eq!((valid.collect().unwrap(), invalid.select(|row| row.line).collect().unwrap()), (vec![1], vec![2]));
}

#[test]
fn a_descriptor_gives_its_rows_to_every_call() {
    for content in ["one", "two"] {
        let (reader, mut writer) = std::io::pipe().unwrap();
        writer.write_all(content.as_bytes()).unwrap();
        drop(writer);
        let lines = || Environment::new().read_text(format!("/dev/fd/{}", reader.as_raw_fd())).collect().unwrap();
        assert_eq!([lines(), lines()], [[content]; 2]);
    }
}

#[test]
fn a_job_that_waits_can_be_cancelled_and_loses_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let pipe = fifo(folder.path());
    let lines = Environment::new().read_text(&pipe);
    let error = CancelHandle::with_timeout(Duration::from_millis(30)).run(|| lines.count()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::TimedOut);
    feed(&pipe, "late");
    assert_eq!(lines.collect().unwrap(), ["late"]);
}

#[test]
fn a_cluster_refuses_a_pipe() {
    let (reader, _) = std::io::pipe().unwrap();
    for (way, count) in
        Harness::default().run(|env, _| env.read_text(format!("/dev/fd/{}", reader.as_raw_fd())).count())
    {
        match way.runner {
            TaskRunner::Threads => assert_eq!(count.unwrap(), 0),
            _ => {
                assert_error(&count.unwrap_err(), ErrorKind::Cluster, &["is a pipe", "storage that all machines share"])
            }
        }
    }
}

#[test]
fn standard_input_is_read_by_either_name() {
    const IS_CHILD: &str = "READS_STANDARD_INPUT";
    if std::env::var_os(IS_CHILD).is_some() {
        let env = Environment::new();
        assert_eq!(env.read_json::<Number>(Paths::stdin()).collect().unwrap(), [Number { value: 7 }]);
        return assert_eq!(env.read_text("/dev/stdin").collect().unwrap(), [r#"{"value": 7}"#]);
    }
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", "pipes::standard_input_is_read_by_either_name"]).env(IS_CHILD, "1");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(br#"{"value": 7}"#).unwrap();
    let report = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    assert!(report.contains(" 1 passed"), "{report}");
}
