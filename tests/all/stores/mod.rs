//! Object stores: one in memory, and the S3 and HDFS servers that `.ci/run` starts on this machine.

mod failing;
#[cfg(feature = "hdfs")]
mod hdfs;
#[cfg(feature = "s3")]
mod s3;

use std::sync::Arc;

use arrowset::ErrorKind;
use arrowset::object_store::memory::InMemory;
use arrowset::object_store::{ObjectStoreExt, PutPayload};
use arrowset::prelude::*;

use crate::harness::assert_error;
use crate::lake::{self, Table};
use crate::paths::{Sale, awkward_sales};

/// It needs four threads.
fn behaves_like_a_disk(env: &Environment, root: &str) {
    let at = |path: &str| format!("{root}/{path}");
    let sales = env.from_elements(awkward_sales());
    let by_id = |read: DataSet<Sale>| read.sort_by(|sale| sale.id).collect().unwrap();
    env.execute([
        sales.write_csv(at("a b.csv.gz")),
        sales.write_parquet(at("sales")).partitioned_by(["shop", "day"]),
        sales.write_parquet(at("sales2/one.parquet")),
        sales.first(0).write_as_text(at("empty")),
    ])
    .unwrap();
    assert_eq!(by_id(env.read_csv(at("*.gz"))), awkward_sales());
    assert_eq!(by_id(env.read_parquet(at("sales"))), awkward_sales());
    assert_eq!(by_id(env.read_parquet(at("sales2/"))), awkward_sales());
    assert_eq!(env.read_parquet::<Sale>(at("sales/*/day=*2")).count().unwrap(), 15);
    assert_eq!(env.read_text(at("empty")).count().unwrap(), 0);
    assert_error(&env.read_text(at("gone")).count().unwrap_err(), ErrorKind::Io, &[&at("gone"), "found none"]);

    let by_day = |sales: &DataSet<Sale>| sales.write_parquet(at("sales")).partitioned_by(["day"]);
    assert_error(&sales.write_csv(at("empty")).run().unwrap_err(), ErrorKind::Io, &[".overwrite()"]);
    assert_error(&by_day(&sales).run().unwrap_err(), ErrorKind::Io, &[".append()"]);
    let failing = sales.filter_by(|sale| (1 / (59 - sale.id)).ge(0));
    assert_eq!(by_day(&failing).overwrite_table().run().unwrap_err().kind(), ErrorKind::Arithmetic);
    assert_eq!(by_id(env.read_parquet(at("sales"))), awkward_sales());
    by_day(&sales.first(2)).overwrite_table().run().unwrap();
    assert_eq!(by_id(env.read_parquet(at("sales"))), awkward_sales()[..2]);
    let foreign = sales.write_csv(at("sales2")).per_partition().overwrite();
    assert_error(&foreign.run().unwrap_err(), ErrorKind::Io, &["one.parquet"]);

    lake::modes::each_mode_keeps_what_it_should(&Table::at(env, at("modes")));
    lake::modes::jobs_at_the_same_time_do_not_disturb_each_other(&Table::at(env, at("races")));
    #[cfg(feature = "delta")]
    lake::delta::each_job_is_a_version(&Table::at(env, at("a delta")));

    // More than one part, and many blocks.
    let mut random = fastrand::Rng::with_seed(1);
    let rows: Vec<_> =
        (0..12_000_i64).map(|id| (id, String::from_iter((0..1000).map(|_| random.alphanumeric())))).collect();
    let large = env.from_elements(rows.clone());
    env.execute([large.write_csv(at("large.csv")), large.write_parquet(at("large.parquet"))]).unwrap();
    assert!(env.read_csv::<(i64, String)>(at("large.csv")).collect().unwrap() == rows);
    assert!(env.read_parquet::<(i64, String)>(at("large.parquet")).collect().unwrap() == rows);
}

#[test]
fn a_registered_store_behaves_like_a_disk() {
    let env = Environment::builder().threads(4).object_store("memory://a/", Arc::new(InMemory::new())).build();
    behaves_like_a_disk(&env, "memory://a");
    assert_error(&env.read_text("memory://ab/empty").count().unwrap_err(), ErrorKind::Plan, &["no store"]);
}

#[test]
fn an_object_that_is_replaced_during_a_job_is_an_error() {
    let env = Environment::builder().threads(1).object_store("memory://a", Arc::new(InMemory::new())).build();
    let write = |env: &Environment, letter: &str| {
        env.from_elements(vec![letter.repeat(999); 6000]).write_as_text("memory://a/lines").overwrite().run().unwrap();
    };
    write(&env, "a");
    let (writer, once) = (env.clone(), std::sync::Once::new());
    let lines = env.read_text("memory://a/lines").map(move |line| {
        once.call_once(|| write(&writer, "b"));
        line
    });
    assert_error(&lines.collect().unwrap_err(), ErrorKind::Io, &["memory://a/lines", "changed"]);
}

#[test]
fn the_markers_of_folders_are_no_files() {
    let (store, runtime) = (Arc::new(InMemory::new()), tokio::runtime::Builder::new_current_thread().build().unwrap());
    for key in ["lake_$folder$", "lake/day=1_$folder$", "lake/day=1", "lake/day=2"] {
        runtime.block_on(store.put(&key.into(), PutPayload::new())).unwrap();
    }
    let table = Table::at(&Environment::builder().object_store("memory://a", store).build(), "memory://a/lake");
    table.write(&[(1, 10)]).run().unwrap();
    assert_eq!(table.rows(), [(1, 10)]);
    table.write(&[(1, 11)]).overwrite().run().unwrap();
    table.write(&[(2, 20)]).overwrite_partitions().run().unwrap();
    assert_eq!(table.rows(), [(1, 11), (2, 20)]);
}
