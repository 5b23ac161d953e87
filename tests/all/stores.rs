//! Object stores: one in memory, and an S3 server on this machine that `.ci/run` starts.

use std::sync::Arc;

use arrowset::ErrorKind;
use arrowset::object_store::memory::InMemory;
use arrowset::prelude::*;

use crate::harness::assert_error;
use crate::paths::{Sale, awkward_sales};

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
    assert_error(&by_day(&sales).run().unwrap_err(), ErrorKind::Io, &[".overwrite()"]);
    let failing = sales.filter_by(|sale| (1 / (59 - sale.id)).ge(0));
    assert_eq!(by_day(&failing).overwrite().run().unwrap_err().kind(), ErrorKind::Arithmetic);
    assert_eq!(by_id(env.read_parquet(at("sales"))), awkward_sales());
    by_day(&sales.first(2)).overwrite().run().unwrap();
    assert_eq!(by_id(env.read_parquet(at("sales"))), awkward_sales()[..2]);
    let foreign = sales.write_csv(at("sales2")).per_partition().overwrite();
    assert_error(&foreign.run().unwrap_err(), ErrorKind::Io, &["one.parquet"]);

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
    let env = Environment::builder().threads(3).object_store("memory://a/", Arc::new(InMemory::new())).build();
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

#[cfg(feature = "s3")]
#[test]
#[ignore = "needs the server that .ci/with-s3 starts"]
fn s3_behaves_like_a_disk() {
    let setting = |name| std::env::var(name).unwrap_or_else(|_| panic!("{name} is set"));
    // With these a client asks nobody else for its address or its credentials.
    assert!(setting("AWS_ENDPOINT_URL_S3").starts_with("http://127.0.0.1:"));
    assert!(setting("AWS_ACCESS_KEY_ID") == "arrowset-test" && !setting("AWS_SECRET_ACCESS_KEY").is_empty());
    let env = Environment::new();
    behaves_like_a_disk(&env, "s3://arrowset/run");
    assert_error(
        &env.read_text("s3://no-such-bucket/a").count().unwrap_err(),
        ErrorKind::Io,
        &["s3://no-such-bucket/a"],
    );

    let wrong_key = arrowset::object_store::aws::AmazonS3Builder::new()
        .with_endpoint(setting("AWS_ENDPOINT_URL_S3"))
        .with_allow_http(true)
        .with_bucket_name("arrowset")
        .with_access_key_id("arrowset-test")
        .with_secret_access_key("not-the-secret");
    let env = Environment::builder().object_store("s3://arrowset", Arc::new(wrong_key.build().unwrap())).build();
    assert_error(&env.read_text("s3://arrowset/run/empty").count().unwrap_err(), ErrorKind::Io, &["403"]);
}
