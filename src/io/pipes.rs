//! Standard input and other pipes. Each is copied to a file without a name, which any thread or job can then read.

use std::collections::HashMap;
use std::fs::{File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, SystemTime};

use parking_lot::{Condvar, Mutex};

use super::paths::io_error;
use super::stored_file::{Handle, Version};
use crate::error::{Error, ErrorKind, Result};
use crate::runtime::Stop;

pub const STDIN: &str = "/dev/stdin";

/// The pipes that one call reads.
#[derive(Clone, Default)]
pub struct Pipes {
    /// Where the copies go. `None` on a cluster.
    directory: Option<PathBuf>,
    /// They last as long as a set that may read them.
    copies: Arc<Mutex<HashMap<PathBuf, Arc<Spool>>>>,
}

/// The copy of a pipe. A thread of its own makes it, so that a job that is cancelled loses no data and need not wait.
#[derive(Default)]
struct Spool {
    outcome: Mutex<Option<Result<Handle>>>,
    is_done: Condvar,
}

/// A device, an inode and when that was made. `None` for standard input on a system that does not tell.
type PipeId = Option<(u64, u64, Option<SystemTime>)>;

/// A pipe that this process has read, which any of its calls may ask for again.
struct Known {
    path: PathBuf,
    /// Two readers at once would each get a part.
    turn: Arc<Mutex<()>>,
    /// Kept for a descriptor, which is at its end for good. A named pipe may get another writer.
    copy: Option<Arc<Spool>>,
}

static KNOWN: LazyLock<Mutex<HashMap<PipeId, Known>>> = LazyLock::new(Mutex::default);

impl Pipes {
    pub fn new(directory: Option<PathBuf>) -> Self {
        Self { directory, copies: Arc::default() }
    }

    /// The whole content, once the writer has finished. `None` if the path is no pipe.
    pub fn read(&self, path: &Path) -> Result<Option<Handle>> {
        let mut copies = self.copies.lock();
        let spool = match copies.get(path) {
            Some(spool) => spool.clone(),
            None if is_pipe(path) => copies.entry(path.to_owned()).insert_entry(self.start(path)?).get().clone(),
            None => return Ok(None),
        };
        drop(copies);
        let (stop, mut outcome) = (Stop::current(), spool.outcome.lock());
        while outcome.is_none() {
            stop.check()?;
            spool.is_done.wait_for(&mut outcome, Duration::from_millis(20));
        }
        outcome.clone().transpose()
    }

    fn start(&self, path: &Path) -> Result<Arc<Spool>> {
        let directory = self.directory.clone().ok_or_else(|| {
            Error::cluster(format!("{} is a pipe, which the workers of a cluster cannot read", path.display()))
                .with_help("copy its data to storage that all machines share, or run without a Spark master")
        })?;
        let (mut all, id) = (KNOWN.lock(), id_of(path));
        // The copy of a descriptor that has been closed is of no more use.
        all.retain(|other, known| *other == id || id_of(&known.path) == *other);
        let new = || Known { path: path.to_owned(), turn: Arc::default(), copy: None };
        let known = all.entry(id).or_insert_with(new);
        let is_descriptor = [STDIN, "/dev/fd", "/proc"].iter().any(|start| path.starts_with(start));
        if let Some(spool) = known.copy.as_ref().filter(|_| is_descriptor) {
            return Ok(spool.clone());
        }
        let file = tempfile::tempfile_in(&directory).map_err(|cause| cannot_copy(path, &directory, cause))?;
        let spool = Arc::new(Spool::default());
        let (own, turn, source) = (spool.clone(), known.turn.clone(), path.to_owned());
        let started = std::thread::Builder::new().name("arrowset-pipe".into()).spawn(move || {
            let _turn = turn.lock();
            let outcome = copy(&source, file, &directory);
            *own.outcome.lock() = Some(outcome);
            own.is_done.notify_all();
        });
        started.map_err(|cause| io_error("read", path, cause))?;
        if is_descriptor {
            (known.path, known.copy) = (path.to_owned(), Some(spool.clone()));
        }
        Ok(spool)
    }
}

fn copy(path: &Path, mut file: File, directory: &Path) -> Result<Handle> {
    // Standard input may be a socket, which cannot be opened by its path.
    let copied = match path == Path::new(STDIN) {
        true => io::copy(&mut io::stdin().lock(), &mut file),
        false => io::copy(&mut File::open(path).map_err(|cause| io_error("read", path, cause))?, &mut file),
    };
    let len = copied.map_err(|cause| cannot_copy(path, directory, cause))?;
    Ok(Handle { bytes: Arc::new(file), version: Version { len, modified: None } })
}

fn cannot_copy(path: &Path, directory: &Path, cause: io::Error) -> Error {
    let message = format!("cannot copy {} to a file in {}: {cause}", path.display(), directory.display());
    Error::new(ErrorKind::Io, message)
        .with_help("set `temp_dir` or ARROWSET_TEMP_DIR to a directory with room for all of the input")
        .with_source(cause)
}

/// Standard input counts whatever it is, unless it is a file, which can be read where it is.
fn is_pipe(path: &Path) -> bool {
    let metadata = path.metadata();
    if path == Path::new(STDIN) { !metadata.is_ok_and(|own| own.is_file()) } else { metadata.is_ok_and(is_fifo) }
}

#[cfg(unix)]
fn is_fifo(metadata: Metadata) -> bool {
    std::os::unix::fs::FileTypeExt::is_fifo(&metadata.file_type())
}

#[cfg(unix)]
fn id_of(path: &Path) -> PipeId {
    use std::os::unix::fs::MetadataExt;
    path.metadata().ok().map(|metadata| (metadata.dev(), metadata.ino(), metadata.created().ok()))
}

#[cfg(not(unix))]
fn is_fifo(_: Metadata) -> bool {
    false
}

#[cfg(not(unix))]
fn id_of(_: &Path) -> PipeId {
    None
}
