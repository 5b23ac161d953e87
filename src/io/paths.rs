//! From the paths that a user gave to the files that they stand for.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

use super::keys::is_partition;
use super::pipes::{Pipes, STDIN};
use super::selector::{Selector, is_pattern};
use super::stored_file::StoredFile;
use super::stores::{Listing, Store, Stores};
use super::walk::{local_entries, refuse_table_above, remote_entries, walk};
use crate::error::{Error, ErrorKind, Place, Result};

/// The files to read. Any path converts to this, so it is needed only for a list or to enter subdirectories.
///
/// Each path is a file, a pipe, a directory or a glob pattern, and must stand for at least one file. In a directory, names
/// that start with `_` or `.` are left out, and `key=value` subdirectories are entered. A CSV, JSON, Parquet or IPC table has all
/// the files below those, and one in any other subdirectory is an error unless [`recursive`](Self::recursive) is set.
///
/// ```no_run
/// # use arrowset::prelude::*;
/// # let env = Environment::new();
/// let one = env.read_csv::<(i64, String)>("2024/*.csv");
/// let all = env.read_csv::<(i64, String)>(Paths::new(["archive", "today.csv.gz"]).recursive(true));
/// ```
#[derive(Clone)]
#[must_use]
pub struct Paths {
    paths: Vec<PathBuf>,
    recursive: Option<bool>,
    /// Whether the path of each row's file is a column of the table.
    pub(super) is_column: bool,
    pub(crate) stores: Stores,
    pub(crate) pipes: Pipes,
}

/// A file that a path stands for.
pub struct Listed {
    pub file: StoredFile,
    /// How many of the directories above it were found, and not named by the user.
    pub depth: usize,
}

impl Paths {
    /// Several paths, which are read in this order.
    pub fn new(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let paths = paths.into_iter().map(|path| local_path(path.as_ref())).collect();
        Self { paths, recursive: None, is_column: false, stores: Stores::default(), pipes: Pipes::default() }
    }

    /// Standard input, on any system. Like any pipe, it is copied to a temporary file when it is first needed.
    ///
    /// ```no_run
    /// # use arrowset::prelude::*;
    /// let lines = Environment::new().read_text(Paths::stdin());
    /// println!("{} lines, {} different ones", lines.count()?, lines.distinct().count()?);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn stdin() -> Self {
        STDIN.into()
    }

    /// Whether a directory includes the files of all its subdirectories, or just those of `key=value` ones.
    pub fn recursive(self, recursive: bool) -> Self {
        Self { recursive: Some(recursive), ..self }
    }

    /// Text files make no table, so as in Flink a directory stands for just its own unless the user says otherwise.
    pub(super) fn of_text(self) -> Self {
        Self { recursive: self.recursive.or(Some(false)), ..self }
    }

    /// The same, for a table that has the path of each row's file as a column. `None` if it has that already.
    pub(super) fn as_column(&self) -> Option<Self> {
        (!self.is_column).then(|| Self { is_column: true, ..self.clone() })
    }

    /// Differs between any two that may stand for different files.
    pub(super) fn with_all_options(&self) -> String {
        format!("the files of {:?}, recursive: {:?}", self.paths, self.recursive)
    }

    /// The files of each path in turn, sorted.
    pub(crate) fn list(&self) -> Result<Vec<Listed>> {
        if self.paths.is_empty() {
            return Err(Error::plan("expected at least one path to read, found an empty list"));
        }
        let mut all = Vec::new();
        for path in &self.paths {
            let files = match self.stores.holding(path)? {
                Some(store) => self.list_remote(store, &path.to_string_lossy())?,
                None => self.list_local(path)?,
            };
            if files.is_empty() {
                let message = format!("{}: expected at least one file, found none", path.display());
                let help = format!("{}; for subdirectories, use `Paths::recursive` or `**`", where_to_look(path));
                return Err(Error::new(ErrorKind::Io, message).with_help(help));
            }
            // Writers leave empty files for tasks without rows.
            let (empty, mut files): (Vec<_>, Vec<_>) = files.into_iter().partition(|listed| listed.file.is_empty());
            if files.is_empty() {
                files = empty;
            }
            files.sort_by_cached_key(|listed| sort_key(&listed.file.path));
            all.append(&mut files);
        }
        Ok(all)
    }

    fn list_local(&self, path: &Path) -> Result<Vec<Listed>> {
        if let Some(copy) = self.pipes.read(path)? {
            return Ok(vec![Listed { file: StoredFile::new(path.to_owned(), Some(copy)), depth: 0 }]);
        }
        match path.metadata() {
            Ok(metadata) if !metadata.is_dir() => return Ok(vec![Listed { file: path.to_owned().into(), depth: 0 }]),
            Err(cause) if !is_pattern(&path.to_string_lossy()) => return Err(io_error("read", path, cause)),
            _ => {}
        }
        let root = path.ancestors().find(|root| root.is_dir()).unwrap_or(Path::new(""));
        let parts: Vec<_> = path.strip_prefix(root).unwrap_or(path).iter().map(|part| part.to_string_lossy()).collect();
        let selector = Selector::new(parts.iter().map(|part| &**part), self.recursive)
            .map_err(|error| error.at(Place::file(path)))?;
        refuse_table_above(root, |log| log.is_dir())?;
        walk(root, &selector, &mut |directory, _| local_entries(directory))
    }

    fn list_remote(&self, store: Arc<dyn Store>, given: &str) -> Result<Vec<Listed>> {
        let url = given.trim_end_matches('/');
        // A policy may allow nothing outside `team/`, not even to ask for `team`.
        let found = if url == given { store.find(url) } else { Ok(None) };
        let denied = match found {
            Ok(Some(handle)) => {
                return Ok(vec![Listed { file: StoredFile::new(url.into(), Some(handle)), depth: 0 }]);
            }
            Err(cause) if cause.kind() != io::ErrorKind::PermissionDenied => {
                return Err(io_error("list", url.as_ref(), cause));
            }
            other => other.err(),
        };
        // The first three parts are the scheme, nothing, and the host.
        let literal = url.split('/').enumerate().take_while(|&(position, part)| position < 3 || !is_pattern(part));
        let root = &url[..literal.map(|(_, part)| part.len() + 1).sum::<usize>() - 1];
        let selector =
            Selector::new(url[root.len()..].split('/').skip(1), self.recursive).map_err(|error| error.at(url))?;
        if url == given {
            let has_files =
                |log: &Path| store.entries(&format!("{}/", log.display())).is_ok_and(|log| !log.files.is_empty());
            refuse_table_above(root.as_ref(), has_files)?;
        }
        let mut listing = Listing::new(store);
        let files = walk(root.as_ref(), &selector, &mut |directory, wants_all_below| {
            let url = format!("{}/", directory.display());
            Ok(remote_entries(&url, listing.entries(&url, wants_all_below)?))
        })?;
        denied.filter(|_| files.is_empty()).map_or(Ok(files), |cause| Err(io_error("read", url.as_ref(), cause)))
    }
}

impl<P: AsRef<Path>> From<P> for Paths {
    fn from(path: P) -> Self {
        Self::new([path])
    }
}

impl fmt::Debug for Paths {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.paths[..] {
            [path] => path.fmt(f)?,
            paths => paths.fmt(f)?,
        }
        f.write_str(if self.recursive == Some(true) { " recursively" } else { "" })
    }
}

/// The table, if a path ends in `key=value` directories, and otherwise the path.
pub fn partition_root(path: &Path) -> &Path {
    let is_key = |path: &Path| path.file_name().is_some_and(|name| is_partition(&name.to_string_lossy()));
    path.ancestors().find(|path| !is_key(path)).unwrap_or(path)
}

/// By name, except that numbers come first and by value, so that the file `10` of a sink follows its file `9`.
fn sort_key(path: &Path) -> Vec<(u64, std::ffi::OsString)> {
    let number = |name: &std::ffi::OsStr| leading_number(name.to_str()?);
    path.iter().map(|name| (number(name).unwrap_or(u64::MAX), name.to_owned())).collect()
}

/// That of `7`, `7.csv` or the `7-20240304T093000000x0a1b2c3d.csv` of a sink, but not that of `2024-03-04.csv`.
fn leading_number(name: &str) -> Option<u64> {
    let stem = name.split('.').next()?;
    stem.split_once('-').filter(|(_, token)| token.contains('x')).map_or(stem, |(number, _)| number).parse().ok()
}

/// The path of a `file:` URL on this machine. Hadoop's `hdfs:/path` gets its three slashes, and any other path stays as it is.
pub fn local_path(path: &Path) -> PathBuf {
    let url = path.to_str().unwrap_or_default();
    if let Some((scheme @ ("hdfs" | "viewfs"), rest)) = url.split_once(":/").filter(|(_, rest)| !rest.starts_with('/'))
    {
        return format!("{scheme}:///{rest}").into();
    }
    let rest = ["file://localhost", "file://", "file:"].iter().find_map(|prefix| url.strip_prefix(prefix));
    match rest.filter(|rest| rest.starts_with('/')) {
        Some(rest) => percent_encoding::percent_decode_str(rest).decode_utf8_lossy().into_owned().into(),
        None => path.to_owned(),
    }
}

/// `action` is a verb, such as "read".
pub fn io_error(action: &str, path: &Path, cause: io::Error) -> Error {
    let error = Error::new(ErrorKind::Io, format!("cannot {action} {}: {cause}", path.display())).about(path);
    let error = if cause.kind() == io::ErrorKind::NotFound { error.with_help(where_to_look(path)) } else { error };
    error.with_source(cause)
}

fn where_to_look(path: &Path) -> String {
    match std::env::current_dir() {
        Ok(directory) if path.is_relative() && super::stores::scheme(path).is_none() => {
            format!("check the path, which is relative to {}", directory.display())
        }
        _ => "check the path".to_owned(),
    }
}
