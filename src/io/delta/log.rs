//! Where a table is, as the kernel and as our own readers need to know it.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use delta_kernel::scan::ScanMetadata;
use delta_kernel::scan::state::ScanFile;
use delta_kernel::{KernelError, KernelResult, Snapshot, SnapshotRef};
use delta_kernel_default_engine::executor::tokio::TokioMultiThreadExecutor;
use delta_kernel_default_engine::{DefaultEngine, DefaultEngineBuilder};
use object_store::local::LocalFileSystem;
use object_store::path::Path as Location;
use object_store::prefix::PrefixStore;
use percent_encoding::percent_decode_str;
use url::Url;

use crate::error::{Error, ErrorKind, Result};
use crate::io::commit::is_appended;
use crate::io::paths::{io_error, local_path};
use crate::io::selector::{Entry, is_hidden};
use crate::io::stored_file::StoredFile;
use crate::io::stores::{Store, Stores, runtime, scheme};
use crate::io::walk::entries;

/// The kernel takes only the path from a URL. Such a host has it sort a listing, which not every store does.
const ROOT: &str = "store://root--x-s3/";

pub struct Log {
    pub path: PathBuf,
    pub url: Url,
    pub engine: DefaultEngine<TokioMultiThreadExecutor>,
    stores: Stores,
    store: Option<Arc<dyn Store>>,
}

impl Log {
    pub fn at(stores: &Stores, path: &Path) -> Result<Self> {
        let (store, failed) = (stores.holding(path)?, |cause| io_error("read", path, cause));
        let (mut objects, mut location) = match &store {
            Some(store) => store.locate(&path.to_string_lossy()),
            None => {
                let whole = path.canonicalize().or_else(|_| std::path::absolute(path)).map_err(failed)?;
                (
                    Arc::new(LocalFileSystem::new().with_fsync(true)) as _,
                    whole.to_string_lossy().trim_matches('/').to_owned(),
                )
            }
        };
        // The kernel would decode this twice, so it does not get to see it.
        if location.contains('%') {
            let prefix =
                Location::parse(std::mem::take(&mut location)).map_err(|cause| failed(io::Error::other(cause)))?;
            objects = Arc::new(PrefixStore::new(objects, prefix));
        }
        let mut url = Url::parse(ROOT).expect("it is a URL");
        url.path_segments_mut().expect("it has a path").pop_if_empty().extend(location.split_terminator('/')).push("");
        let executor = Arc::new(TokioMultiThreadExecutor::new(runtime().map_err(failed)?.handle().clone()));
        let engine = DefaultEngineBuilder::new(objects).with_task_executor(executor).build();
        Ok(Self { path: path.to_owned(), url, engine, stores: stores.clone(), store })
    }

    /// The names of the files and of the directories in a directory of the table, but for hidden ones.
    fn entries(&self, directory: &Path) -> Result<[Vec<String>; 2]> {
        let (path, mut names) = (self.path.join(directory), [Vec::new(), Vec::new()]);
        let listed =
            if self.store.is_some() || path.exists() { entries(self.store.as_deref(), &path) } else { Ok(Vec::new()) };
        for (kind, file) in listed.map_err(|cause| io_error("list", &path, cause))? {
            names[usize::from(kind != Entry::File)]
                .extend(file.path.file_name().map(|name| name.to_string_lossy().into_owned()));
        }
        Ok(names.map(|names| names.into_iter().filter(|name| !is_hidden(name)).collect()))
    }

    /// Whether its first file is none of those that a job leaves if it dies before the table's first commit.
    pub fn holds_plain_files(&self) -> Result<bool> {
        let mut directory = PathBuf::new();
        loop {
            let [files, directories] = self.entries(&directory)?;
            match (files.first(), directories.first()) {
                (None, Some(inner)) => directory.push(inner),
                (file, _) => return Ok(file.is_some_and(|name| !is_appended(name))),
            }
        }
    }

    /// `None` if there is no table.
    pub fn snapshot(&self, version: Option<u64>) -> Result<Option<SnapshotRef>> {
        let builder = Snapshot::builder_for(&self.url);
        match self.run(|| {
            version.into_iter().fold(builder, |builder, version| builder.at_version(version)).build(&self.engine)
        }) {
            Err(_)
                if !self.entries("_delta_log".as_ref())?[0]
                    .iter()
                    .any(|name| name.ends_with(".json") || name.ends_with(".parquet")) =>
            {
                Ok(None)
            }
            snapshot => snapshot.map(Some),
        }
    }

    pub fn existing(&self, version: Option<u64>) -> Result<SnapshotRef> {
        self.snapshot(version)?.ok_or_else(|| {
            Error::new(ErrorKind::Io, format!("{} is no Delta table: it has no `_delta_log`", self.path.display()))
                .with_help("check the path; plain files are read with `read_parquet`")
        })
    }

    /// Calls the kernel on a thread of its own, since it blocks in a way that a caller's runtime may not allow.
    pub fn run<T: Send>(&self, call: impl FnOnce() -> KernelResult<T> + Send) -> Result<T> {
        let outcome = std::thread::scope(|scope| scope.spawn(call).join());
        outcome.map_err(|panic| Error::internal(crate::error::panic_text(&*panic)))?.map_err(|cause| self.failed(cause))
    }

    fn failed(&self, mut cause: KernelError) -> Error {
        while let KernelError::Backtraced { source, .. } = cause {
            cause = *source;
        }
        let message = format!("{}: {}", self.path.display(), cause.to_string().replace(self.url.as_str(), ""));
        match cause {
            KernelError::Unsupported(_) => Error::new(ErrorKind::Schema, message)
                .with_help("use an engine that has this feature of Delta, such as Spark"),
            _ => Error::new(ErrorKind::Io, message).with_source(cause),
        }
    }

    /// The path of a file, given as the log has it: a URL, which may start from the table.
    pub fn path_of(&self, logged: &str) -> PathBuf {
        let decoded = percent_decode_str(logged).decode_utf8_lossy();
        match scheme(logged.as_ref()).is_some() || logged.starts_with("file:") {
            true if logged.starts_with("file:") => local_path(logged.as_ref()),
            true => decoded.into_owned().into(),
            false => format!("{}/{decoded}", self.path.to_string_lossy().trim_end_matches('/')).into(),
        }
    }

    pub fn open(&self, path: PathBuf) -> Result<StoredFile> {
        let store = if path.starts_with(&self.path) { self.store.clone() } else { self.stores.holding(&path)? };
        let find =
            |store: Arc<dyn Store>| store.find(&path.to_string_lossy())?.ok_or(std::io::ErrorKind::NotFound.into());
        let remote = store.map(find).transpose().map_err(|cause| io_error("read", &path, cause))?;
        Ok(StoredFile::new(path, remote))
    }
}

/// The files that a batch of the log has, in its order.
pub fn files_in(batch: &ScanMetadata) -> KernelResult<Vec<ScanFile>> {
    batch.visit_scan_files(Vec::new(), |files, file| files.push(file))
}
