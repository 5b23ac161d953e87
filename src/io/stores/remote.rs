//! A [`Store`] on `object_store`. Its futures run on threads of their own, so a caller may be in any runtime or in none.

use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::{Arc, LazyLock, mpsc};

use futures_util::stream::FuturesUnordered;
use futures_util::{StreamExt, TryStreamExt, stream};
use object_store::path::Path as Location;
use object_store::{GetOptions, MultipartUpload, ObjectMeta, ObjectStore, ObjectStoreExt};
use tokio::runtime::Runtime;

use super::blocks::{BLOCK_BYTES, Blocks};
use super::{Store, Stores};
use crate::error::{Error, ErrorKind, Result};
use crate::io::stored_file::{Handle, ReadAt, Version};

/// S3 takes at most 10,000 parts, all but the last of at least 5 MiB.
const MAX_PARTS: u64 = 10_000;
const PART_BYTES: u64 = 8 << 20;
/// Of one large file, or of as many small ones.
const PARTS_IN_FLIGHT: usize = 8;

static RUNTIME: LazyLock<io::Result<Runtime>> =
    LazyLock::new(|| tokio::runtime::Builder::new_multi_thread().thread_name("arrowset-store").enable_all().build());

#[derive(Clone)]
pub struct Remote {
    store: Arc<dyn ObjectStore>,
    /// The bytes at the start of a URL that name the store.
    root_len: usize,
    blocks: Arc<Blocks>,
}

struct Object {
    remote: Remote,
    meta: ObjectMeta,
}

struct Upload {
    path: PathBuf,
    len: u64,
    location: Location,
    /// From its start until it is complete.
    open: Option<Box<dyn MultipartUpload>>,
}

/// The registered store with the longest root that `url` starts with, or else a new one if we know the scheme.
pub fn connect(stores: &Stores, scheme: &str, url: &str) -> Result<Option<Remote>> {
    let is_below = |root: &str| url.strip_prefix(root).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
    let registered = stores.registered.iter().filter(|(root, _)| is_below(root)).max_by_key(|(root, _)| root.len());
    let root = registered.map_or_else(|| host_of(url), |(root, _)| root);
    let store: io::Result<Arc<dyn ObjectStore>> = match (registered, scheme) {
        (Some((_, store)), _) => Ok(store.clone()),
        #[cfg(feature = "s3")]
        (None, "s3" | "s3a") => {
            let builder = object_store::aws::AmazonS3Builder::from_env().with_url(root);
            wait(async { Ok(Arc::new(builder.build()?) as _) })
        }
        #[cfg(feature = "hdfs")]
        (None, "hdfs" | "viewfs") => {
            let builder = hdfs_native_object_store::HdfsObjectStoreBuilder::new();
            // With no host, the client takes the one that Hadoop's configuration names.
            let builder = if root.ends_with("://") { builder } else { builder.with_url(root) };
            wait(async { Ok(Arc::new(builder.build()?) as _) })
        }
        _ => return Ok(None),
    };
    let store = store.map_err(|cause| crate::io::paths::io_error("reach", root.as_ref(), cause))?;
    Ok(Some(Remote { store, root_len: root.len(), blocks: Arc::new(Blocks::new()) }))
}

fn host_of(url: &str) -> &str {
    url.match_indices('/').nth(2).map_or(url, |(end, _)| &url[..end])
}

fn wait<T: Send + 'static>(work: impl Future<Output = io::Result<T>> + Send + 'static) -> io::Result<T> {
    let (sender, receiver) = mpsc::channel();
    RUNTIME.as_ref().map_err(io::Error::other)?.spawn(async move { sender.send(work.await) });
    receiver.recv().map_err(|_| io::Error::other("the store panicked"))?
}

impl Remote {
    fn location(&self, url: &str) -> io::Result<Location> {
        Location::parse(url.get(self.root_len..).unwrap_or_default()).map_err(io::Error::other)
    }

    fn handle(&self, meta: ObjectMeta) -> Handle {
        let version = Version { len: meta.size, modified: Some(meta.last_modified.into()) };
        Handle { bytes: Arc::new(Object { remote: self.clone(), meta }), version }
    }
}

impl Store for Remote {
    fn find(&self, url: &str) -> io::Result<Option<Handle>> {
        let (store, location) = (self.store.clone(), self.location(url)?);
        if location.as_ref().is_empty() {
            return Ok(None);
        }
        match wait(async move { Ok(store.head(&location).await?) }) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            meta => Ok(Some(self.handle(meta?))),
        }
    }

    fn list(&self, url: &str) -> io::Result<Vec<(String, Handle)>> {
        let (store, location) = (self.store.clone(), self.location(url)?);
        let prefix = if location.as_ref().is_empty() { String::new() } else { format!("{location}/") };
        let all: Vec<_> = wait(async move { Ok(store.list(Some(&location)).try_collect().await?) })?;
        let mut files: Vec<_> = all.into_iter().filter(|meta| meta.location.as_ref().starts_with(&prefix)).collect();
        // Consoles and Hadoop mark a directory with an empty object, whose final slash the listing has dropped.
        let directories: std::collections::HashSet<_> =
            files.iter().flat_map(|meta| std::iter::successors(meta.location.parent(), Location::parent)).collect();
        files.retain(|meta| meta.size > 0 || !directories.contains(&meta.location));
        Ok(files
            .into_iter()
            .map(|meta| (meta.location.as_ref()[prefix.len()..].to_owned(), self.handle(meta)))
            .collect())
    }

    fn upload(&self, files: &[(PathBuf, String)]) -> io::Result<()> {
        let upload = |(path, url): &(PathBuf, String)| {
            Ok(Upload { len: path.metadata()?.len(), path: path.clone(), location: self.location(url)?, open: None })
        };
        let (store, mut uploads) = (self.store.clone(), files.iter().map(upload).collect::<io::Result<Vec<_>>>()?);
        wait(async move {
            let outcome = upload_all(&*store, &mut uploads).await;
            for upload in &mut uploads {
                if let Some(open) = &mut upload.open {
                    // The first failure is the one to report.
                    let _ = open.abort().await;
                }
            }
            outcome
        })
    }

    fn delete(&self, url: &str) -> io::Result<()> {
        let (store, location) = (self.store.clone(), self.location(url)?);
        wait(async move { Ok(store.delete(&location).await?) })
    }
}

async fn upload_all(store: &dyn ObjectStore, uploads: &mut [Upload]) -> io::Result<()> {
    let (small, large): (Vec<_>, Vec<_>) = uploads.iter_mut().partition(|upload| upload.len <= PART_BYTES);
    run_all(small.into_iter().map(|upload| upload.send(store)).collect()).await?;
    for upload in large {
        upload.send(store).await?;
    }
    run_all(uploads.iter_mut().map(Upload::complete).collect()).await
}

/// Runs several at a time. After a failure none starts, but none is dropped halfway, when it could not be aborted.
async fn run_all(mut tasks: Vec<impl Future<Output = io::Result<()>>>) -> io::Result<()> {
    let (mut running, mut outcome) = (FuturesUnordered::new(), Ok(()));
    loop {
        while outcome.is_ok()
            && running.len() < PARTS_IN_FLIGHT
            && let Some(task) = tasks.pop()
        {
            running.push(task);
        }
        let Some(finished) = running.next().await else { return outcome };
        outcome = outcome.and(finished);
    }
}

impl Upload {
    async fn send(&mut self, store: &dyn ObjectStore) -> io::Result<()> {
        let (file, len) = (File::open(&self.path)?, self.len);
        let part_bytes = PART_BYTES.max(len.div_ceil(MAX_PARTS));
        let open = self.open.insert(store.put_multipart(&self.location).await?);
        let parts = stream::iter(0..len.div_ceil(part_bytes).max(1)).map(|_| {
            let mut part = Vec::with_capacity(part_bytes.min(len) as usize);
            let sent = (&file).take(part_bytes).read_to_end(&mut part).map(|_| open.put_part(part.into()));
            async { Ok::<_, io::Error>(sent?.await?) }
        });
        parts.buffer_unordered(PARTS_IN_FLIGHT).try_collect().await
    }

    async fn complete(&mut self) -> io::Result<()> {
        if let Some(open) = &mut self.open {
            open.complete().await?;
        }
        self.open = None;
        Ok(())
    }
}

impl Object {
    fn fetch(&self, start: u64) -> io::Result<bytes::Bytes> {
        let (store, meta) = (self.remote.store.clone(), self.meta.clone());
        wait(async move {
            let range = start..meta.size.min(start + BLOCK_BYTES);
            let options = GetOptions { range: Some(range.clone().into()), ..GetOptions::default() };
            let found = store.get_opts(&meta.location, options).await?;
            let tags = found.meta.e_tag.as_deref().zip(meta.e_tag.as_deref());
            if found.meta.size != meta.size || tags.is_some_and(|(a, b)| a.trim_matches('"') != b.trim_matches('"')) {
                return Err(io::Error::other("it changed while it was being read"));
            }
            let bytes = found.bytes().await?;
            if bytes.len() as u64 == range.end - range.start {
                Ok(bytes)
            } else {
                Err(io::ErrorKind::UnexpectedEof.into())
            }
        })
    }
}

impl ReadAt for Object {
    fn read_at(&self, bytes: &mut [u8], position: u64) -> io::Result<usize> {
        if position >= self.meta.size {
            return Ok(0);
        }
        let (number, skipped) = (position / BLOCK_BYTES, position % BLOCK_BYTES);
        let failed = |cause: io::Error| Error::new(ErrorKind::Io, cause.to_string()).with_source(cause);
        let block =
            self.remote.blocks.get(&self.meta.location, number, || self.fetch(position - skipped).map_err(failed));
        (&block.map_err(io::Error::other)?[skipped as usize..]).read(bytes)
    }
}
