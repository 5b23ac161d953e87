//! Appending and replacing. What holds on a disk and in every store is a function of its own.

use std::fs;
use std::sync::{Arc, Barrier};

use arrowset::ErrorKind;
use arrowset::prelude::*;
use tempfile::tempdir;

use super::{Order, Table, files_below, sorted};
use crate::harness::{assert_error, names_in};
use crate::paths::tree;

pub fn each_mode_keeps_what_it_should(table: &Table) {
    table.write(&[]).overwrite_partitions().run().unwrap();
    assert_eq!(table.rows(), []);
    table.write(&[(1, 10), (2, 20)]).append().run().unwrap();
    table.write(&[(2, 21), (3, 30)]).append().run().unwrap();
    assert_eq!(table.rows(), [(1, 10), (2, 20), (2, 21), (3, 30)]);
    for _ in 0..2 {
        table.write(&[(2, 22), (4, 40)]).overwrite_partitions().run().unwrap();
        table.write(&[]).overwrite_partitions().run().unwrap();
        assert_eq!(table.rows(), [(1, 10), (2, 22), (3, 30), (4, 40)]);
    }

    let calls = [".append()", ".overwrite_partitions()", ".overwrite_table()"];
    assert_error(&table.write(&[(5, 50)]).run().unwrap_err(), ErrorKind::Io, &calls);
    assert_error(&table.write(&[(2, 23)]).overwrite().run().unwrap_err(), ErrorKind::Io, &calls);
    let orders = table.orders(&[(2, 23)]);
    let whole = || orders.write_parquet(&table.path);
    assert_error(&whole().run().unwrap_err(), ErrorKind::Io, &["exists"]);
    assert_error(&whole().overwrite().run().unwrap_err(), ErrorKind::Io, &["exists"]);
    assert_error(&whole().per_partition().overwrite().run().unwrap_err(), ErrorKind::Io, &calls);
    assert_error(&whole().append().run().unwrap_err(), ErrorKind::Io, &[r#".partitioned_by(["day"])"#]);
    assert_error(&whole().partitioned_by(["id"]).append().run().unwrap_err(), ErrorKind::Io, &[r#"by ["day"]"#]);
    assert_eq!(table.rows(), [(1, 10), (2, 22), (3, 30), (4, 40)]);

    let day = |day: i32| orders.write_parquet(format!("{}/day={day}", table.path));
    assert_error(&day(2).run().unwrap_err(), ErrorKind::Io, &["exists"]);
    assert_error(&day(3).overwrite().run().unwrap_err(), ErrorKind::Data, &["day=2", "day=3"]);
    day(2).overwrite().run().unwrap();
    day(2).append().run().unwrap();
    assert_eq!(table.rows(), [(1, 10), (2, 23), (2, 23), (3, 30), (4, 40)]);

    table.write(&[(1, 1), (2, 2), (3, 3), (4, 4), (5, 5)]).overwrite().run().unwrap();
    table.write(&[(6, 60)]).overwrite_table().run().unwrap();
    assert_eq!(table.rows(), [(6, 60)]);
}

/// Runs the sinks as jobs of their own, all of which have started before any writes a row.
pub fn race(table: &Table, sink: impl Fn(DataSet<Order>) -> Sink + Sync) -> Vec<arrowset::Result<()>> {
    let started = Arc::new(Barrier::new(4));
    let job = |day: i32| {
        let started = started.clone();
        let orders = table.orders(&[(day, 0)]).map(move |order| {
            started.wait();
            order
        });
        sink(orders).run().map(drop)
    };
    std::thread::scope(|scope| {
        [0, 1, 2, 3].map(|day| scope.spawn(move || job(day))).map(|job| job.join().unwrap()).into()
    })
}

/// `root` needs an environment with a thread for each job.
pub fn jobs_at_the_same_time_do_not_disturb_each_other(root: &Table) {
    let at = |name: &str| Table::at(&root.env, format!("{}/{name}", root.path));
    let by_day = |orders: DataSet<Order>, table: &Table| orders.write_parquet(&table.path).partitioned_by(["day"]);
    let (days, all) = (at("days"), [(0, 0), (1, 0), (2, 0), (3, 0)]);
    for _ in 0..2 {
        race(&days, |orders| by_day(orders, &days).overwrite_partitions()).into_iter().for_each(Result::unwrap);
        assert_eq!(days.rows(), all);
    }
    let added = at("added");
    race(&added, |orders| orders.write_parquet(&added.path).append()).into_iter().for_each(Result::unwrap);
    assert_eq!(added.rows(), all);

    let (table, file) = (at("table"), at("file.parquet"));
    let of_table = race(&table, |orders| by_day(orders, &table));
    for (path, outcomes) in [(&table, of_table), (&file, race(&file, |orders| orders.write_parquet(&file.path)))] {
        let winners = (0..).zip(&outcomes).filter(|(_, outcome)| outcome.is_ok()).map(|(day, _)| (day, 0));
        assert_eq!(Vec::from_iter(winners), path.rows());
        assert_eq!(path.rows().len(), 1);
        outcomes
            .iter()
            .filter_map(|outcome| outcome.as_ref().err())
            .for_each(|error| assert_error(error, ErrorKind::Io, &["exists"]));
    }
}

#[test]
fn on_a_disk() {
    let (env, root) = (Environment::builder().threads(4).build(), tempdir().unwrap());
    each_mode_keeps_what_it_should(&Table::at(&env, root.path().join("orders")));
    assert_eq!(files_below(root.path()), ["orders/day=6/part-00001.parquet"]);
    jobs_at_the_same_time_do_not_disturb_each_other(&Table::at(&env, &root));
}

#[test]
fn a_table_of_spark_or_hive_keeps_its_other_partitions_and_its_spelling() {
    let root = tree([
        ("_SUCCESS", ""),
        ("._SUCCESS.crc", "crc"),
        ("day=01/part-00000-8f2e.c000.csv", "id\n10\n"),
        ("day=01/.part-00000-8f2e.c000.csv.crc", "crc"),
        ("day=02/000000_0", "id\n20\n"),
        ("day=02/000000_0_copy_1", "id\n21\n"),
        ("day=02/_SUCCESS", ""),
        ("day=03/data_0.csv", "id\n30\n"),
    ]);
    let table = Table::at(&Environment::new(), &root);
    let write = |rows: &[(i32, i64)]| table.orders(rows).write_csv(&root).partitioned_by(["day"]);
    write(&[(2, 22)]).overwrite_partitions().run().unwrap();
    write(&[(1, 11)]).append().run().unwrap();
    assert_eq!(sorted(&table.env.read_csv(&root)), [(1, 10), (1, 11), (2, 22), (3, 30)]);
    assert_eq!(names_in(root.path()), ["._SUCCESS.crc", "_SUCCESS", "day=01", "day=02", "day=03"]);
    assert_eq!(names_in(&root.path().join("day=02")), ["_SUCCESS", "part-00001.csv"]);
    write(&[(1, 1), (2, 2), (3, 3)]).overwrite().run().unwrap();
    assert_eq!(sorted(&table.env.read_csv(&root)), [(1, 1), (2, 2), (3, 3)]);
}

#[test]
fn a_day_may_be_written_straight_to_its_directory() {
    let (env, root) = (Environment::new(), tempdir().unwrap());
    let table = Table::at(&env, root.path().join("lake"));
    table.orders(&[(1, 10)]).write_parquet(root.path().join("lake/day=1")).run().unwrap();
    env.from_elements([20_i64]).write_parquet(root.path().join("lake/day=2")).column_names(["id"]).run().unwrap();
    assert_eq!(table.rows(), [(1, 10), (2, 20)]);
    assert_eq!(files_below(root.path()), ["lake/day=1/part-00001.parquet", "lake/day=2/part-00001.parquet"]);
}

#[test]
fn new_files_store_the_columns_as_the_table_does() {
    use arrowset::arrow::array::{ArrayRef, Decimal128Array, RecordBatch, TimestampMillisecondArray};
    #[derive(Record)]
    struct Sale {
        net_price: Decimal<2>,
        at: NaiveDateTime,
    }
    let (env, root) = (Environment::new(), tempdir().unwrap());
    let price = Decimal128Array::from(vec![150]).with_precision_and_scale(5, 2).unwrap();
    let columns: [(_, ArrayRef); 2] =
        [("NetPrice", Arc::new(price)), ("at", Arc::new(TimestampMillisecondArray::from(vec![0])))];
    let day = |day: i32| root.path().join(format!("day={day}"));
    env.from_batches::<Row>([RecordBatch::try_from_iter(columns).unwrap()]).write_parquet(day(1)).run().unwrap();

    let sale = |net_price| env.from_elements([Sale { net_price, at: NaiveDateTime::default() }]);
    sale(dec!(2.50)).write_parquet(day(2)).run().unwrap();
    let stored = |day| env.read_parquet::<Row>(day).collect_batches().unwrap()[0].schema();
    assert_eq!(stored(day(2)), stored(day(1)));

    assert_error(&sale(dec!(1000.00)).write_parquet(day(3)).run().unwrap_err(), ErrorKind::Data, &["DECIMAL(5,2)"]);
    let number = || env.from_elements([1.5]).write_parquet(day(1)).append();
    let refused = [
        (number().column_names(["net_price"]), "is Decimal<2>"),
        (number(), "column_names"),
        (sale(dec!(1.00)).write_csv(day(3)), "`.parquet` files"),
    ];
    for (sink, part) in refused {
        assert_error(&sink.run().unwrap_err(), ErrorKind::Schema, &[part]);
    }
}

#[test]
fn what_no_engine_wrote_is_never_deleted() {
    let root = tree([("day=1/notes.txt", "mine"), ("day=2/part-0.parquet", "old")]);
    let table = Table::at(&Environment::new(), &root);
    for sink in [table.write(&[(1, 1)]).overwrite_partitions(), table.write(&[(2, 2)]).overwrite_table()] {
        assert_error(&sink.run().unwrap_err(), ErrorKind::Io, &["day=1/notes.txt"]);
    }
    fs::create_dir(root.path().join("_delta_log")).unwrap();
    assert_error(&table.write(&[(3, 3)]).append().run().unwrap_err(), ErrorKind::Io, &["write_delta"]);
    assert_eq!(files_below(root.path()), ["day=1/notes.txt", "day=2/part-0.parquet"]);
}

#[cfg(unix)]
#[test]
fn replacing_never_widens_permissions() {
    use std::os::unix::fs::PermissionsExt;
    let root = tempdir().unwrap();
    let table = Table::at(&Environment::new(), root.path().join("lake"));
    let write = || table.write(&[(1, 10)]);
    write().run().unwrap();
    let modes = [("lake", 0o750), ("lake/day=1", 0o700), ("lake/day=1/part-00001.parquet", 0o600)];
    modes.iter().for_each(|(path, mode)| {
        fs::set_permissions(root.path().join(path), PermissionsExt::from_mode(*mode)).unwrap()
    });
    let mode_of = |path: &str| root.path().join(path).metadata().unwrap().permissions().mode() & 0o777;
    let straight = table.orders(&[(1, 10)]).write_parquet(root.path().join("lake/day=1")).overwrite();
    for sink in
        [write().overwrite(), write().overwrite_partitions(), write().overwrite_table(), straight, write().append()]
    {
        sink.run().unwrap();
        assert_eq!(modes.map(|(path, _)| (path, mode_of(path))), modes);
        assert!(files_below(root.path()).iter().all(|file| mode_of(file) == 0o600));
    }
}
