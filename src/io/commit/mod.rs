//! Output that appears whole or not at all. Files are written as drafts that no reader finds, and published at the end.
//!
//! [`directory`] works out what a job changes in a table. [`local`] makes that change on a disk, and [`remote`] in a store.

mod directory;
mod draft;
mod local;
mod marker;
mod names;
mod permissions;
mod remote;
mod task;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::Write;
use std::path::Path;

pub use directory::{FileName, PendingDirectory};
#[cfg(feature = "delta")]
pub use names::is_appended;
pub use names::is_empty_table;
pub use task::{DraftLocation, TaskDirectory, TaskFile};

use super::stores::Stores;
use crate::error::{Error, ErrorKind, Result};

/// What becomes of what is already at a sink's path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WriteMode {
    /// There must be nothing.
    Create,
    Append,
    /// It is replaced, but no partition may vanish.
    Overwrite,
    OverwritePartitions,
    OverwriteTable,
}

/// Produces the bytes of a file.
pub type Content<'a> = &'a mut dyn FnMut(&mut (dyn Write + Send)) -> Result<()>;

/// The same, given the file's whole path for messages.
pub type FileContent<'a> = &'a mut dyn FnMut(&mut (dyn Write + Send), &Path) -> Result<()>;

/// Takes the files of a sink that writes several.
pub trait OutputDirectory: Sync {
    fn path(&self) -> &Path;

    /// Writes a file of the partition `directory`. Returns its path from the table, and its size.
    fn write(&self, directory: &str, name: FileName, extension: &str, content: FileContent) -> Result<(String, u64)>;

    /// Whether the table would have no file to give it columns.
    fn lacks_files(&self) -> Result<bool>;
}

/// A file that vanishes unless it is published.
pub trait PendingFile: Send {
    fn write(&mut self, content: Content) -> Result<()>;

    fn publish(self: Box<Self>) -> Result<()>;
}

/// Fails now, before any work is done, if the path is taken or cannot be written.
pub fn pending_file(stores: &Stores, path: &Path, overwrite: bool) -> Result<Box<dyn PendingFile>> {
    Ok(match stores.holding(path)? {
        Some(store) => Box::new(remote::RemoteFile::create(store, path, overwrite)?),
        None => Box::new(local::LocalFile::create(path, overwrite)?),
    })
}

/// A directory on a disk or in a store. Paths start from it, and those of directories end in `/` unless they are empty.
trait Destination: Send + Sync {
    /// Whether something is there that a new directory would replace.
    fn exists(&self) -> Result<bool>;

    /// What a directory holds now. `wants_all_below` says that its subdirectories will be asked for too.
    fn entries(&self, directory: &str, wants_all_below: bool) -> Result<Entries>;

    /// Writes a draft of the file at `path`, and returns its size.
    fn write(&self, path: &str, content: Content) -> Result<u64>;

    /// The start and the end of the paths at which other processes may write drafts.
    fn share_drafts(&self) -> (OsString, String);

    /// Takes one of those as the draft of the file at `path`.
    fn adopt(&self, path: &str, draft: &Path) -> Result<()>;

    /// Whether a directory is replaced in one step. If not, a new file must not have the name of an old one.
    fn swaps_directories(&self) -> bool;

    /// `change` is called as late as possible.
    fn publish(&self, change: &dyn Fn() -> Result<Change>) -> Result<()>;
}

#[derive(Clone, Default)]
struct Entries {
    /// With their sizes.
    files: Vec<(String, u64)>,
    directories: Vec<String>,
}

/// What a job does to a directory.
struct Change {
    scope: Scope,
    /// By directory.
    partitions: BTreeMap<String, Partition>,
    /// The files that must be gone afterwards, unless they have been written anew.
    obsolete: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Scope {
    NewDirectory,
    WholeDirectory,
    WholePartitions,
    /// New files join the old ones.
    Files,
}

#[derive(Clone, Default)]
struct Partition {
    /// The new files.
    names: Vec<String>,
    /// The directory of the same keys before the job, which may be spelt otherwise.
    before: String,
    /// One of its files, whose permissions the new ones get.
    model: Option<String>,
}

fn file_exists(path: &Path) -> Error {
    Error::new(ErrorKind::Io, format!("cannot write {}: it exists", path.display()))
        .with_help("add `.overwrite()` to the sink to replace it, or choose another path")
}

fn is_a_directory(path: &Path) -> Error {
    Error::new(ErrorKind::Io, format!("cannot write {}: it exists and is not a regular file", path.display()))
        .with_help(
            "give the path of a file; for a table, add `.append()` or `.partitioned_by(..)`, \
         or replace its files with `.per_partition().overwrite()`",
        )
}

/// `file` is one of those that would be lost.
pub fn would_delete(table: &Path, file: &str) -> Error {
    let message = format!(
        "`overwrite` would delete partitions of {} that this job did not write, such as that of {file}",
        table.display()
    );
    Error::new(ErrorKind::Io, message).with_help(
        "keep them with `.overwrite_partitions()`, add to the table with `.append()`, or delete them with `.overwrite_table()`",
    )
}

pub fn table_exists(path: &Path, is_partitioned: bool) -> Error {
    let help = match is_partitioned {
        true => {
            "add to it with `.append()`, replace the partitions that this job writes with `.overwrite_partitions()`, \
             or delete all its rows with `.overwrite_table()`"
        }
        false => "add to it with `.append()`, replace it with `.overwrite()`, or choose another path",
    };
    Error::new(ErrorKind::Io, format!("cannot write {}: it exists", path.display())).with_help(help)
}
