//! Delta Lake tables. `tests/interop` has those that other engines write and read.

use std::fs;

use arrowset::ErrorKind;
use arrowset::prelude::*;
use tempfile::tempdir;

use super::modes::race;
use super::{Order, Table, files_below, sorted};
use crate::harness::{assert_error, assert_rows};
use crate::paths::{Sale, awkward_sales};

pub fn each_job_is_a_version(table: &Table) {
    let (env, write) = (&table.env, |rows: &[(i32, i64)]| table.orders(rows).write_delta(&table.path));
    write(&[(1, 10), (2, 20)]).partitioned_by(["day"]).run().unwrap();
    write(&[(2, 21), (3, 30)]).append().run().unwrap();
    write(&[(2, 22)]).overwrite_partitions().run().unwrap();
    assert_error(&write(&[(4, 40)]).run().unwrap_err(), ErrorKind::Io, &[".append()"]);
    assert_error(&write(&[(4, 40)]).overwrite().run().unwrap_err(), ErrorKind::Io, &[".overwrite_partitions()"]);
    write(&[(4, 40)]).overwrite_table().run().unwrap();
    let versions: [&[_]; 4] =
        [&[(1, 10), (2, 20)], &[(1, 10), (2, 20), (2, 21), (3, 30)], &[(1, 10), (2, 22), (3, 30)], &[(4, 40)]];
    for (version, rows) in (0..).zip(versions) {
        assert_eq!(sorted(&env.read_delta_version(&table.path, version)), rows);
    }
    assert_error(&env.read_delta_version::<Order>(&table.path, 4).count().unwrap_err(), ErrorKind::Io, &["version"]);

    // The eleventh version gets a checkpoint.
    for _ in 0..2 {
        race(table, |orders| orders.write_delta(&table.path).overwrite_partitions())
            .into_iter()
            .for_each(Result::unwrap);
    }
    assert_eq!(sorted(&env.read_delta::<Row>(&table.path).typed()), [(0, 0), (1, 0), (2, 0), (3, 0), (4, 40)]);
    assert_error(&env.read_parquet::<Order>(&table.path).count().unwrap_err(), ErrorKind::Io, &["read_delta"]);
}

#[test]
fn on_a_disk() {
    let root = tempdir().unwrap();
    each_job_is_a_version(&Table::at(&Environment::builder().threads(4).build(), root.path().join("a b%20#")));
    assert!(files_below(root.path()).iter().any(|file| file.ends_with("10.checkpoint.parquet")));
}

#[test]
fn any_key_reads_back() {
    let root = tempdir().unwrap();
    Environment::new().from_elements(awkward_sales()).write_delta(&root).partitioned_by(["shop", "day"]).run().unwrap();
    assert_rows(|env| env.read_delta::<Sale>(&root), awkward_sales());
}

#[test]
fn a_filter_opens_only_the_files_that_the_log_allows() {
    let root = tempdir().unwrap();
    let table = Table::at(&Environment::new(), &root);
    table.orders(&[(1, 10), (2, 20)]).write_delta(&root).partitioned_by(["day"]).run().unwrap();
    files_below(root.path())
        .iter()
        .filter(|file| file.starts_with("day="))
        .for_each(|file| fs::remove_file(root.path().join(file)).unwrap());
    table.orders(&[(1, 11), (3, 15)]).write_delta(&root).append().run().unwrap();
    let orders = table.env.read_delta::<Order>(&root);
    assert_eq!(sorted(&orders.filter_by(|order| order.day.eq(3))), [(3, 15)]);
    assert_eq!(sorted(&orders.filter_by(|order| order.id.gt(10) & order.id.lt(20))), [(1, 11), (3, 15)]);
    assert_error(&orders.collect().unwrap_err(), ErrorKind::Io, &["day=1"]);
}

#[test]
fn rows_that_do_not_fit_the_table_are_refused() {
    let (env, root) = (Environment::new(), tempdir().unwrap());
    let path = root.path().join("table");
    env.from_elements([(1, 10)]).write_delta(&path).run().unwrap();
    let cases = [
        (env.from_elements([(1, "a")]).write_delta(&path).append(), "column `_1` must be integer"),
        (env.from_elements([(1, 2, 3)]).write_delta(&path).append(), "no column `_2`"),
        (env.from_elements([(1, 2)]).write_delta(&path).partitioned_by(["_0"]).append(), "partitioned by []"),
        (env.from_elements([1_u64]).write_delta(root.path().join("new")), "unsigned"),
    ];
    for (sink, part) in cases {
        assert_error(&sink.run().unwrap_err(), ErrorKind::Schema, &[part]);
    }
    assert_eq!(env.read_delta::<(i32, i32)>(&path).collect().unwrap(), [(1, 10)]);
    assert_error(&env.read_delta::<Row>(&root).count().unwrap_err(), ErrorKind::Io, &["no Delta table"]);
}

#[test]
fn a_feature_that_we_lack_is_refused_by_name() {
    let (env, root) = (Environment::new(), tempdir().unwrap());
    let (write, read) =
        (|| env.from_elements([1]).write_delta(&root).append().run(), || env.read_delta::<i32>(&root).count());
    write().unwrap();
    let require = |protocol: &str| {
        fs::write(
            root.path().join("_delta_log/00000000000000000001.json"),
            format!(r#"{{"protocol":{{{protocol}}}}}"#),
        )
        .unwrap();
    };
    require(r#""minReaderVersion":1,"minWriterVersion":7,"writerFeatures":["stamps"]"#);
    assert_error(&write().unwrap_err(), ErrorKind::Schema, &["stamps"]);
    assert_eq!(read().unwrap(), 1);
    require(r#""minReaderVersion":3,"minWriterVersion":7,"readerFeatures":["riddles"],"writerFeatures":["riddles"]"#);
    assert_error(&read().unwrap_err(), ErrorKind::Schema, &["riddles"]);
}
