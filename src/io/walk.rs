//! Walks the directories below a path, on a disk or in a store alike, and enters only those that can hold a match.

use std::io;
use std::path::Path;

use super::paths::{Listed, io_error, partition_root};
use super::selector::{Entry, Progress, Selector};
use super::stored_file::StoredFile;
use super::stores::{Entries, Store};
use crate::error::{Error, ErrorKind, Result};

/// The directories that mark a table whose log says which of its files count, and the name of each format.
pub const TABLE_LOGS: [(&str, &str); 2] = [("_delta_log", "Delta"), (".hoodie", "Hudi")];

/// Gives what a directory holds. It is also told whether all that lies below will be asked for.
pub type List<'a> = &'a mut dyn FnMut(&Path, bool) -> io::Result<Vec<(Entry, StoredFile)>>;

struct Walk<'a> {
    selector: &'a Selector,
    list: List<'a>,
    files: Vec<Listed>,
}

pub fn walk(root: &Path, selector: &Selector, list: List) -> Result<Vec<Listed>> {
    let mut walk = Walk { selector, list, files: Vec::new() };
    walk.enter(root, 0, &selector.start()).map(|()| walk.files)
}

impl Walk<'_> {
    fn enter(&mut self, directory: &Path, depth: usize, progress: &Progress) -> Result<()> {
        let (selector, before, mut outcome, mut format) = (self.selector, self.files.len(), Ok(()), None);
        let entries = (self.list)(directory, selector.reaches_any_depth(progress));
        for (kind, file) in entries.map_err(|cause| io_error("list", directory, cause))? {
            let name = file.path.file_name().unwrap_or_default().to_string_lossy();
            let progress = selector.enter(progress, &name, kind);
            format = format.or(TABLE_LOGS.into_iter().find(|(log, _)| name == *log));
            if kind == Entry::Link && selector.is_in_doubt(&progress) {
                let error = Error::new(ErrorKind::Io, format!("{} is a link to a directory", file.path.display()));
                let help = "name it as a path of its own, or pass over links with `Paths::new([..]).recursive(false)`";
                outcome = outcome.and(Err(error.with_help(help)));
            } else if kind == Entry::File && selector.is_in_doubt(&progress) && !file.is_empty() {
                outcome = outcome.and(Err(in_subdirectory(&file.path)));
            } else if kind != Entry::File && !progress.is_empty() {
                outcome = outcome.and_then(|()| self.enter(&file.path, depth + 1, &progress));
            } else if selector.takes(&progress) {
                self.files.push(Listed { file, depth });
            }
        }
        match format {
            Some((_, format)) if self.files.len() > before || outcome.is_err() => {
                Err(table_with_log(directory, format))
            }
            _ => outcome,
        }
    }
}

/// What a directory holds, in a store or else on a disk.
pub fn entries(store: Option<&dyn Store>, directory: &Path) -> io::Result<Vec<(Entry, StoredFile)>> {
    let url = format!("{}/", directory.to_string_lossy().trim_end_matches('/'));
    store.map_or_else(|| local_entries(directory), |store| Ok(remote_entries(&url, store.entries(&url)?)))
}

/// `url` ends in `/`.
pub fn remote_entries(url: &str, entries: Entries) -> Vec<(Entry, StoredFile)> {
    let directories = entries.directories.into_iter().map(|name| (name, Entry::Directory, None));
    let all = directories.chain(entries.files.into_iter().map(|(name, handle)| (name, Entry::File, Some(handle))));
    all.map(|(name, kind, remote)| (kind, StoredFile::new(format!("{url}{name}").into(), remote))).collect()
}

pub fn local_entries(directory: &Path) -> io::Result<Vec<(Entry, StoredFile)>> {
    let entries = Path::new(".").join(directory).read_dir()?.map(|entry| {
        let entry = entry?;
        let path = directory.join(entry.file_name());
        let kind = match entry.file_type()? {
            kind if kind.is_dir() => Entry::Directory,
            kind if kind.is_symlink() && path.is_dir() => Entry::Link,
            _ => Entry::File,
        };
        Ok((kind, path.into()))
    });
    entries.collect()
}

/// Fails if `directory` is a partition of a table with a log.
pub fn refuse_table_above(directory: &Path, exists: impl Fn(&Path) -> bool) -> Result<()> {
    let table = partition_root(directory);
    let found = TABLE_LOGS.into_iter().find(|(log, _)| table != directory && exists(&table.join(log)));
    found.map_or(Ok(()), |(_, format)| Err(table_with_log(table, format)))
}

fn table_with_log(table: &Path, format: &str) -> Error {
    let message = format!("{} is a {format} table, whose files include rows that were removed", table.display());
    let reader = if format == "Delta" {
        "read it with `read_delta`, under the cargo feature `delta`"
    } else {
        "export it as plain files"
    };
    Error::new(ErrorKind::Io, message).with_help(format!("{reader}, or list its current files in `Paths::new`"))
}

fn in_subdirectory(file: &Path) -> Error {
    Error::new(ErrorKind::Io, format!("{} lies in a subdirectory, so it may or may not be wanted", file.display()))
        .with_help(
            "read subdirectories with `Paths::new([..]).recursive(true)`, or leave them out with `.recursive(false)`",
        )
}
