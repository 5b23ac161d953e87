//! An HDFS on loopback.

use std::net::TcpListener;

use arrowset::ErrorKind;
use arrowset::prelude::*;

use super::behaves_like_a_disk;
use crate::faults::{CHILD, child};
use crate::harness::assert_error;
use crate::lake::Table;

/// With a directory that no earlier run has used.
fn root() -> (String, String) {
    let url = std::env::var("ARROWSET_TEST_HDFS").expect("ARROWSET_TEST_HDFS is set");
    assert!(url.starts_with("hdfs://127.0.0.1:"));
    (url, format!("/{}", fastrand::u64(..)))
}

#[test]
#[ignore = "needs the server that .ci/with-hdfs starts"]
fn hdfs_behaves_like_a_disk() {
    let (env, (url, directory)) = (Environment::builder().threads(4).build(), root());
    behaves_like_a_disk(&env, &format!("{url}{directory}"));
    Table::at(&env, format!("hdfs:{directory}/short")).write(&[(1, 10)]).run().unwrap();
    Table::at(&env, format!("hdfs://{directory}/short")).write(&[(2, 20)]).append().run().unwrap();
    for scheme in ["hdfs:", "hdfs://", &url] {
        assert_eq!(Table::at(&env, format!("{scheme}{directory}/short")).rows(), [(1, 10), (2, 20)]);
    }
}

#[test]
#[ignore = "needs the server that .ci/with-hdfs starts"]
fn replacing_keeps_permissions() {
    let (env, (url, directory)) = (Environment::new(), root());
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let client = runtime.block_on(async { hdfs_native::ClientBuilder::new().with_url(&url).build() }).unwrap();
    let table = Table::at(&env, format!("{url}{directory}/lake"));
    let file = || table.orders(&[(1, 10)]).write_csv(format!("{url}{directory}/one.csv")).overwrite();
    env.execute([table.write(&[(1, 10), (2, 20)]), file()]).unwrap();
    let modes = [("one.csv", 0o600), ("lake/day=1", 0o700), ("lake/day=1/part-00001.parquet", 0o640)];
    let modes = modes.map(|(path, mode)| (format!("{directory}/{path}"), mode));
    modes.iter().for_each(|(path, mode)| runtime.block_on(client.set_permission(path, *mode)).unwrap());
    env.execute([table.write(&[(1, 11)]).overwrite_partitions(), file()]).unwrap();
    for (path, mode) in modes {
        assert_eq!(u32::from(runtime.block_on(client.get_file_info(&path)).unwrap().permission), mode, "{path}");
    }
    assert_eq!(Table::at(&env, format!("{}/day=[1]/*.parquet", table.path)).rows(), [(1, 11)]);
}

#[test]
#[ignore = "needs the server that .ci/with-hdfs starts"]
fn many_partitions_need_few_descriptors() {
    if std::env::var_os(CHILD).is_some() {
        let ((url, directory), rows) = (root(), Vec::from_iter((0..1100).map(|day| (day, 0))));
        let table = Table::at(&Environment::new(), url + &directory);
        table.write(&rows).run().unwrap();
        return assert_eq!(table.rows(), rows);
    }
    let output =
        child("stores::hdfs::many_partitions_need_few_descriptors", ".".as_ref(), "ulimit -n 256").output().unwrap();
    assert!(output.status.success() && String::from_utf8_lossy(&output.stdout).contains("1 passed"), "{output:?}");
}

#[test]
fn a_refused_connection_is_an_error() {
    let closed = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let failed = Environment::new().read_text(format!("hdfs://{closed}/a")).count();
    assert_error(&failed.unwrap_err(), ErrorKind::Io, &[&closed.to_string(), "refused"]);
}
