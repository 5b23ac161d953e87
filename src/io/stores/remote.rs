//! A [`Store`] on `object_store`. Its futures run on threads of their own, so a caller may be in any runtime or in none.

use std::io::{self, Read, Write};
use std::sync::{Arc, LazyLock, mpsc};

use futures_util::{StreamExt, TryStreamExt, stream};
use object_store::path::Path as Location;
use object_store::{GetOptions, ObjectMeta, ObjectStore, ObjectStoreExt, PutMode, PutPayload};
use tokio::runtime::Runtime;

use super::blocks::{BLOCK_BYTES, Blocks};
use super::multipart::{Multipart, Throttle};
use super::{Entries, Store, Stores, Upload};
use crate::error::{Error, ErrorKind, Result};
use crate::io::stored_file::{Handle, ReadAt, Version};

static RUNTIME: LazyLock<io::Result<Runtime>> =
    LazyLock::new(|| tokio::runtime::Builder::new_multi_thread().thread_name("arrowset-store").enable_all().build());

#[derive(Clone)]
pub struct Remote {
    store: Arc<dyn ObjectStore>,
    /// The bytes at the start of a URL that name the store.
    root_len: usize,
    blocks: Arc<Blocks>,
    throttle: Arc<Throttle>,
}

struct Object {
    remote: Remote,
    meta: ObjectMeta,
}

/// The registered store with the longest root that `url` starts with, or else a new one if we know the scheme.
pub fn connect(stores: &Stores, scheme: &str, url: &str) -> Result<Option<Arc<dyn Store>>> {
    let is_below = |root: &str| url.strip_prefix(root).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
    let registered = stores.registered.iter().filter(|(root, _)| is_below(root)).max_by_key(|(root, _)| root.len());
    let root = registered.map_or_else(|| host_of(url), |(root, _)| root);
    let store: io::Result<Arc<dyn Store>> = match (registered, scheme) {
        (Some((_, store)), _) => Ok(Arc::new(Remote::new(store.clone(), root))),
        #[cfg(feature = "s3")]
        (None, "s3" | "s3a") => {
            wait(super::s3::connect(root.to_owned())).map(|store| Arc::new(Remote::new(store, root)) as _)
        }
        #[cfg(feature = "hdfs")]
        (None, "hdfs" | "viewfs") => super::hdfs::Hdfs::connect(root).map(|store| Arc::new(store) as _),
        _ => return Ok(None),
    };
    store.map(Some).map_err(|cause| crate::io::paths::io_error("reach", url.as_ref(), cause))
}

fn host_of(url: &str) -> &str {
    url.match_indices('/').nth(2).map_or(url, |(end, _)| &url[..end])
}

pub fn runtime() -> io::Result<&'static Runtime> {
    RUNTIME.as_ref().map_err(io::Error::other)
}

pub fn wait<T: Send + 'static>(work: impl Future<Output = io::Result<T>> + Send + 'static) -> io::Result<T> {
    let (sender, receiver) = mpsc::channel();
    runtime()?.spawn(async move { sender.send(work.await) });
    receiver.recv().map_err(|_| io::Error::other("the store panicked"))?
}

/// `object_store` would give all but the first of these no kind.
fn kept_kind(error: object_store::Error) -> io::Error {
    use object_store::Error::{AlreadyExists, NotFound, PermissionDenied, Precondition};
    let kind = match &error {
        NotFound { .. } => io::ErrorKind::NotFound,
        AlreadyExists { .. } | Precondition { .. } => io::ErrorKind::AlreadyExists,
        PermissionDenied { .. } => io::ErrorKind::PermissionDenied,
        // A listing keeps only the text of its status.
        other if other.to_string().contains("403 Forbidden") => io::ErrorKind::PermissionDenied,
        _ => io::ErrorKind::Other,
    };
    io::Error::new(kind, error)
}

impl Remote {
    pub fn new(store: Arc<dyn ObjectStore>, root: &str) -> Self {
        Self { store, root_len: root.len(), blocks: Arc::new(Blocks::new()), throttle: Arc::default() }
    }

    pub fn location(&self, url: &str) -> io::Result<Location> {
        Location::parse(url.get(self.root_len..).unwrap_or_default()).map_err(io::Error::other)
    }

    /// The objects that lie below `directory`, by their paths from there.
    fn below(&self, directory: &Location, objects: Vec<ObjectMeta>) -> Vec<(String, Handle)> {
        let prefix = if directory.as_ref().is_empty() { String::new() } else { format!("{directory}/") };
        let named =
            |meta: ObjectMeta| Some((meta.location.as_ref().strip_prefix(&prefix)?.to_owned(), self.handle(meta)));
        objects.into_iter().filter_map(named).collect()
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
        match wait(async move { store.head(&location).await.map_err(kept_kind) }) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            meta => Ok(Some(self.handle(meta?))),
        }
    }

    fn entries(&self, url: &str) -> io::Result<Entries> {
        let (store, directory) = (self.store.clone(), self.location(url)?);
        let location = directory.clone();
        let found = wait(async move { store.list_with_delimiter(Some(&location)).await.map_err(kept_kind) })?;
        let directories =
            found.common_prefixes.iter().filter(|prefix| **prefix != directory).filter_map(Location::filename);
        Ok(Entries {
            directories: directories.map(str::to_owned).collect(),
            files: self.below(&directory, found.objects),
        })
    }

    fn files_below(&self, url: &str) -> io::Result<Vec<(String, Handle)>> {
        let (store, directory) = (self.store.clone(), self.location(url)?);
        let location = directory.clone();
        Ok(self.below(
            &directory,
            wait(async move { store.list(Some(&location)).try_collect().await.map_err(kept_kind) })?,
        ))
    }

    fn upload(&self, url: &str, _: &str) -> io::Result<Box<dyn Upload>> {
        let (store, location) = (self.store.clone(), self.location(url)?);
        let upload = wait(async move { store.put_multipart(&location).await.map_err(kept_kind) })?;
        Ok(Box::new(Multipart::new(upload, self.throttle.clone())))
    }

    fn adopt(&self, url: &str, draft: &str) -> io::Result<Box<dyn Upload>> {
        Ok(Box::new(Adopted { store: self.store.clone(), draft: self.location(draft)?, location: self.location(url)? }))
    }

    fn create_empty(&self, url: &str) -> io::Result<()> {
        let (store, location) = (self.store.clone(), self.location(url)?);
        wait(async move {
            let created = match store.put_opts(&location, PutPayload::new(), PutMode::Create.into()).await {
                Err(object_store::Error::NotImplemented { .. }) => store.put(&location, PutPayload::new()).await,
                created => created,
            };
            created.map(drop).map_err(kept_kind)
        })
    }

    fn delete(&self, urls: &[String]) -> io::Result<()> {
        let (store, locations) =
            (self.store.clone(), urls.iter().map(|url| self.location(url)).collect::<io::Result<Vec<_>>>()?);
        wait(async move {
            let outcomes: Vec<_> = store.delete_stream(stream::iter(locations).map(Ok).boxed()).collect().await;
            let mut failures = outcomes.into_iter().filter_map(|outcome| outcome.err()).map(kept_kind);
            failures.find(|error| error.kind() != io::ErrorKind::NotFound).map_or(Ok(()), Err)
        })
    }

    #[cfg(feature = "delta")]
    fn locate(&self, url: &str) -> (Arc<dyn ObjectStore>, String) {
        (self.store.clone(), url.get(self.root_len..).unwrap_or_default().trim_matches('/').to_owned())
    }
}

/// A whole object under a draft's name. The store copies it, so its bytes do not come to this machine.
struct Adopted {
    store: Arc<dyn ObjectStore>,
    draft: Location,
    location: Location,
}

impl Write for Adopted {
    fn write(&mut self, _: &[u8]) -> io::Result<usize> {
        Err(io::ErrorKind::BrokenPipe.into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Upload for Adopted {
    fn finish(&mut self) -> io::Result<u64> {
        Err(io::ErrorKind::BrokenPipe.into())
    }

    fn publish(self: Box<Self>, _: Option<&str>) -> io::Result<()> {
        wait(async move { self.store.copy(&self.draft, &self.location).await.map_err(kept_kind) })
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
