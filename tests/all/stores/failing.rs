//! A store that stops taking changes at some point, or allows only one prefix.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicIsize, Ordering::SeqCst};

use arrowset::object_store::memory::InMemory;
use arrowset::object_store::path::Path;
use arrowset::object_store::*;
use arrowset::prelude::{Environment, Sink};
use async_trait::async_trait;
use futures_util::stream::BoxStream;
use futures_util::{StreamExt, TryStreamExt};

use crate::lake::Table;

#[derive(Clone, Debug)]
struct Failing {
    objects: Arc<InMemory>,
    changes_left: Arc<AtomicIsize>,
}

#[derive(Debug)]
struct Upload(Box<dyn MultipartUpload>, Failing);

impl Failing {
    fn table(path: &str) -> (Self, Table) {
        let store = Self { objects: Arc::default(), changes_left: Arc::new(isize::MAX.into()) };
        let env = Environment::builder().threads(2).object_store("memory://a", Arc::new(store.clone())).build();
        (store, Table::at(&env, format!("memory://a/{path}")))
    }

    fn change(&self) -> Result<()> {
        (self.changes_left.fetch_sub(1, SeqCst) > 0)
            .then_some(())
            .ok_or(Error::Generic { store: "test", source: "it is down".into() })
    }

    /// As a policy for `team/*` does. `suffix` is the `/` that a listing adds.
    fn allow(path: Option<&Path>, suffix: &str) {
        let key = format!("{}{suffix}", path.map_or("", Path::as_ref));
        assert!(key.starts_with("team/"), "{key} is outside the prefix");
    }
}

impl fmt::Display for Failing {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("failing")
    }
}

#[async_trait]
impl ObjectStore for Failing {
    async fn put_opts(&self, path: &Path, payload: PutPayload, options: PutOptions) -> Result<PutResult> {
        Self::allow(Some(path), "");
        self.change()?;
        self.objects.put_opts(path, payload, options).await
    }

    async fn put_multipart_opts(&self, path: &Path, options: PutMultipartOptions) -> Result<Box<dyn MultipartUpload>> {
        Self::allow(Some(path), "");
        Ok(Box::new(Upload(self.objects.put_multipart_opts(path, options).await?, self.clone())))
    }

    async fn get_opts(&self, path: &Path, options: GetOptions) -> Result<GetResult> {
        Self::allow(Some(path), "");
        self.objects.get_opts(path, options).await
    }

    fn delete_stream(&self, paths: BoxStream<'static, Result<Path>>) -> BoxStream<'static, Result<Path>> {
        let store = self.clone();
        self.objects
            .delete_stream(paths.and_then(move |path| std::future::ready(store.change().map(|()| path))).boxed())
    }

    fn list(&self, prefix: Option<&Path>) -> BoxStream<'static, Result<ObjectMeta>> {
        Self::allow(prefix, "/");
        self.objects.list(prefix)
    }

    async fn list_with_delimiter(&self, prefix: Option<&Path>) -> Result<ListResult> {
        Self::allow(prefix, "/");
        self.objects.list_with_delimiter(prefix).await
    }

    async fn copy_opts(&self, _: &Path, _: &Path, _: CopyOptions) -> Result<()> {
        unreachable!("nothing is copied")
    }
}

#[async_trait]
impl MultipartUpload for Upload {
    fn put_part(&mut self, part: PutPayload) -> UploadPart {
        self.0.put_part(part)
    }

    async fn complete(&mut self) -> Result<PutResult> {
        self.1.change()?;
        self.0.complete().await
    }

    async fn abort(&mut self) -> Result<()> {
        self.0.abort().await
    }
}

#[test]
fn a_job_stays_inside_the_prefix_that_it_is_given() {
    let (_, table) = Failing::table("team/");
    table.write(&[(1, 10)]).run().unwrap();
    table.write(&[(1, 11)]).overwrite().run().unwrap();
    table.write(&[(2, 20)]).append().run().unwrap();
    table.orders(&[(2, 21)]).write_parquet("memory://a/team/day=2").overwrite().run().unwrap();
    assert_eq!(table.rows(), [(1, 11), (2, 21)]);
}

#[test]
fn wherever_the_store_fails_no_row_is_lost_and_running_the_job_again_mends_it() {
    type Mode = fn(Sink) -> Sink;
    const OLD: [(i32, i64); 4] = [(1, 10), (2, 20), (2, 21), (3, 30)];
    const NEW: [(i32, i64); 3] = [(2, 22), (3, 31), (4, 40)];
    let modes: [(Mode, &[_], Vec<_>); 4] = [
        (|sink| sink, &[], Vec::new()),
        (Sink::append, &OLD, OLD.into()),
        (Sink::overwrite_partitions, &OLD, OLD[..1].into()),
        (Sink::overwrite_table, &OLD, Vec::new()),
    ];
    for (mode, old, mut expected) in modes {
        expected.extend(NEW);
        expected.sort_unstable();
        for changes in 0.. {
            let (store, table) = Failing::table("team/lake");
            old.iter().for_each(|&row| drop(table.write(&[row]).append().run().unwrap()));
            store.changes_left.store(changes, SeqCst);
            let outcome = mode(table.write(&NEW)).run();
            store.changes_left.store(isize::MAX, SeqCst);
            if let Err(error) = &outcome {
                let message = error.to_string();
                assert!(message.contains("it is down; ") && message.contains("run the job again"), "{message}");
                let rows = if old.is_empty() { Vec::new() } else { table.rows() };
                let is_replaced = |day| expected.iter().filter(|row| row.0 == day).all(|row| rows.contains(row));
                assert!(old.iter().all(|row| rows.contains(row) || is_replaced(row.0)), "{rows:?} after {message}");
                mode(table.write(&NEW)).run().unwrap();
            }
            assert_eq!(table.rows(), expected, "after {changes} changes");
            if outcome.is_ok() {
                break;
            }
        }
    }
}
