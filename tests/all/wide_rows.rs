//! Rows of many columns, long strings or long lists stay within the memory limit. Each job runs in a process of its own.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array, RecordBatch};
use arrowset::prelude::*;
use parquet::arrow::ArrowWriter;
use parquet::file::properties::WriterProperties;

const LIMIT_MIB: usize = 16;
/// For small allocations.
const BESIDE_MIB: usize = 48;

/// Without the pages of the code, of which a debug build has many.
fn peak_mib() -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let kib = |name| status.split_once(name).unwrap().1.split_whitespace().next().unwrap().parse::<usize>().unwrap();
    (kib("VmHWM:") - kib("RssFile:")) / 1024
}

fn assert_fits(write_input: impl Fn(&Path), job: impl Fn(&Environment, &Path)) {
    const INPUT: &str = "ARROWSET_TEST_WIDE_INPUT";
    if let Some(path) = std::env::var_os(INPUT).map(PathBuf::from) {
        let before = peak_mib();
        job(&Environment::builder().threads(2).memory_limit(LIMIT_MIB << 20).build(), &path);
        return assert!(peak_mib() - before < LIMIT_MIB + BESIDE_MIB, "{} MiB", peak_mib() - before);
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("rows.parquet");
    write_input(&path);
    let mut child = std::process::Command::new(std::env::current_exe().unwrap());
    let said =
        child.args(["--exact", std::thread::current().name().unwrap()]).env(INPUT, &path).output().unwrap().stdout;
    assert!(String::from_utf8_lossy(&said).contains("ok. 1 passed"), "{}", String::from_utf8_lossy(&said));
}

fn copy(env: &Environment, path: &Path) -> PathBuf {
    let copied = path.with_file_name("copy.parquet");
    env.read_parquet::<Row>(path).write_parquet(&copied).run().unwrap();
    copied
}

#[test]
fn a_thousand_columns_are_sorted() {
    const ROWS: i64 = 10_000;
    let write = |path: &Path| {
        let column = |number: i64| {
            let values = (0..ROWS).map(|row| row * 7919 % ROWS + number);
            (format!("c{number}"), Arc::new(Int64Array::from_iter_values(values)) as ArrayRef)
        };
        let batch = RecordBatch::try_from_iter((0..1000).map(column)).unwrap();
        let plain = WriterProperties::builder().set_dictionary_enabled(false).build();
        let mut writer =
            ArrowWriter::try_new(std::fs::File::create(path).unwrap(), batch.schema(), Some(plain)).unwrap();
        writer.write(&batch).unwrap();
        writer.close().unwrap();
    };
    assert_fits(write, |env, path| {
        let mut next = 0;
        for batch in env.read_parquet::<Row>(path).sort_by(|row| row.field::<i64>("c0")).stream_batches() {
            let batch = batch.unwrap();
            for number in [0, 500, 999] {
                let expected = Int64Array::from_iter_values((next + number..).take(batch.num_rows()));
                assert_eq!(**batch.column(number as usize), expected);
            }
            next += batch.num_rows() as i64;
        }
        assert_eq!(next, ROWS);
    });
}

#[test]
fn long_strings_are_made_and_copied() {
    assert_fits(
        |_| {},
        |env, path| {
            let texts = env.generate_sequence(0, 999).map(|n| format!("{n:05}").repeat(20_000));
            texts.write_parquet(path).run().unwrap();
            let copied = env.read_parquet::<String>(copy(env, path));
            assert_eq!(copied.map(|text| text.len() as i64).sum(|n| n).collect().unwrap(), [100_000_000]);
        },
    );
}

#[test]
fn long_lists_are_copied() {
    let write = |path: &Path| {
        let lists = Environment::new().generate_sequence(0, 1199).map(|n| (n, vec![n; 5000]));
        lists.write_parquet(path).run().unwrap();
    };
    assert_fits(write, |env, path| {
        let copied = env.read_parquet::<(i64, Vec<i64>)>(copy(env, path));
        assert_eq!(copied.filter_by(|row| row.1.len().eq(5000)).count().unwrap(), 1200);
    });
}
