//! From the paths that a user gave to the files that they stand for.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use super::selector::{Entry, Progress, Selector, is_pattern};
use super::stored_file::StoredFile;
use super::stores::{Store, Stores};
use super::text::decode::Compression;
use crate::error::{Error, ErrorKind, Result};

/// The directories that mark a table whose log says which of its files count, and the name of each format.
const TABLE_LOGS: [(&str, &str); 2] = [("_delta_log", "Delta"), (".hoodie", "Hudi")];

/// The files to read. Any path converts to this, so it is needed only for a list or to enter subdirectories.
///
/// Each path is a file, a directory or a glob pattern, and must stand for at least one file. In a directory, names
/// that start with `_` or `.` are left out, and `key=value` subdirectories are entered. A CSV or Parquet table has all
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
    pub(crate) stores: Stores,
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
        Self { paths, recursive: None, stores: Stores::default() }
    }

    /// Whether a directory includes the files of all its subdirectories, or just those of `key=value` ones.
    pub fn recursive(self, recursive: bool) -> Self {
        Self { recursive: Some(recursive), ..self }
    }

    /// Text files make no table, so as in Flink a directory stands for just its own unless the user says otherwise.
    pub(super) fn of_text(self) -> Self {
        Self { recursive: self.recursive.or(Some(false)), ..self }
    }

    /// The files of each path in turn, sorted.
    pub(crate) fn list(&self) -> Result<Vec<Listed>> {
        if self.paths.is_empty() {
            return Err(Error::plan("expected at least one path to read, found an empty list"));
        }
        let mut all = Vec::new();
        for path in &self.paths {
            let files = match self.stores.holding(path)? {
                Some(store) => self.list_remote(&*store, &path.to_string_lossy())?,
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
        match path.metadata() {
            Ok(metadata) if !metadata.is_dir() => return Ok(vec![Listed { file: path.to_owned().into(), depth: 0 }]),
            Err(cause) if !is_pattern(&path.to_string_lossy()) => return Err(io_error("read", path, cause)),
            _ => {}
        }
        let root = path.ancestors().find(|root| root.is_dir()).unwrap_or(Path::new(""));
        let parts: Vec<_> = path.strip_prefix(root).unwrap_or(path).iter().map(|part| part.to_string_lossy()).collect();
        let selector = Selector::new(parts.iter().map(|part| &**part), self.recursive);
        let (selector, mut files) = (selector.map_err(|error| error.at(path.display()))?, Vec::new());
        refuse_table_above(root, |log| log.is_dir())?;
        walk(root, 0, &selector, &selector.start(), &mut files)?;
        Ok(files)
    }

    fn list_remote(&self, store: &dyn Store, url: &str) -> Result<Vec<Listed>> {
        let (url, failed) = (url.trim_end_matches('/'), |cause| io_error("list", Path::new(url), cause));
        if let Some(handle) = store.find(url).map_err(failed)? {
            return Ok(vec![Listed { file: StoredFile { path: url.into(), remote: Some(handle) }, depth: 0 }]);
        }
        // The first three parts are the scheme, nothing, and the host.
        let literal = url.split('/').enumerate().take_while(|&(position, part)| position < 3 || !is_pattern(part));
        let root = &url[..literal.map(|(_, part)| part.len() + 1).sum::<usize>() - 1];
        let selector =
            Selector::new(url[root.len()..].split('/').skip(1), self.recursive).map_err(|error| error.at(url))?;
        refuse_table_above(Path::new(root), |log| {
            store.list(&log.to_string_lossy()).is_ok_and(|files| !files.is_empty())
        })?;
        let all = store.list(root).map_err(failed)?;
        let (files, others): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|(name, _)| selector.takes(&selector.follow(name)));
        for (log, format) in TABLE_LOGS {
            let mut tables =
                Vec::from_iter(others.iter().filter_map(|(name, _)| Some(&name[..name.find(&format!("{log}/"))?])));
            tables.dedup();
            if let Some(table) = tables.iter().find(|table| files.iter().any(|(name, _)| name.starts_with(**table))) {
                return Err(table_with_log(Path::new(&format!("{root}/{table}")), format));
            }
        }
        if let Some((name, _)) = others.iter().find(|(name, _)| selector.is_in_doubt(&selector.follow(name))) {
            return Err(in_subdirectory(Path::new(&format!("{root}/{name}"))));
        }
        let listed = files.into_iter().map(|(name, handle)| Listed {
            file: StoredFile { path: format!("{root}/{name}").into(), remote: Some(handle) },
            depth: name.matches('/').count(),
        });
        Ok(listed.collect())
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

fn walk(
    directory: &Path,
    depth: usize,
    selector: &Selector,
    progress: &Progress,
    files: &mut Vec<Listed>,
) -> Result<()> {
    let failed = |cause| io_error("list", directory, cause);
    let (before, mut outcome, mut format) = (files.len(), Ok(()), None);
    for entry in Path::new(".").join(directory).read_dir().map_err(failed)? {
        let entry = entry.map_err(failed)?;
        let path = directory.join(entry.file_name());
        let kind = match entry.file_type().map_err(failed)? {
            kind if kind.is_dir() => Entry::Directory,
            kind if kind.is_symlink() && path.is_dir() => Entry::Link,
            _ => Entry::File,
        };
        let progress = selector.enter(progress, &entry.file_name().to_string_lossy(), kind);
        format = format.or(TABLE_LOGS.into_iter().find(|(log, _)| entry.file_name() == *log));
        if kind == Entry::Link && selector.is_in_doubt(&progress) {
            let error = Error::new(ErrorKind::Io, format!("{} is a link to a directory", path.display()));
            let help = "name it as a path of its own, or pass over links with `Paths::new([..]).recursive(false)`";
            outcome = outcome.and(Err(error.with_help(help)));
        } else if kind == Entry::File && selector.is_in_doubt(&progress) {
            outcome = outcome.and(Err(in_subdirectory(&path)));
        } else if kind != Entry::File && !progress.is_empty() {
            outcome = outcome.and_then(|()| walk(&path, depth + 1, selector, &progress, files));
        } else if selector.takes(&progress) {
            files.push(Listed { file: path.into(), depth });
        }
    }
    match format {
        Some((_, format)) if files.len() > before || outcome.is_err() => Err(table_with_log(directory, format)),
        _ => outcome,
    }
}

/// Fails if `directory` is a partition of a table with a log.
fn refuse_table_above(directory: &Path, exists: impl Fn(&Path) -> bool) -> Result<()> {
    let is_partition = |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().contains(&b'='));
    let Some(table) = directory.ancestors().find(|path| !is_partition(path)).filter(|table| *table != directory) else {
        return Ok(());
    };
    let found = TABLE_LOGS.into_iter().find(|(log, _)| exists(&table.join(log)));
    found.map_or(Ok(()), |(_, format)| Err(table_with_log(table, format)))
}

fn table_with_log(table: &Path, format: &str) -> Error {
    let message = format!("{} is a {format} table, whose files include rows that were removed", table.display());
    Error::new(ErrorKind::Io, message).with_help(format!(
        "export it as plain files with a {format} reader, or list its current files in `Paths::new`"
    ))
}

fn in_subdirectory(file: &Path) -> Error {
    Error::new(ErrorKind::Io, format!("{} lies in a subdirectory, so it may or may not be wanted", file.display()))
        .with_help(
            "read subdirectories with `Paths::new([..]).recursive(true)`, or leave them out with `.recursive(false)`",
        )
}

/// By name, except that numbers come first and by value, so that the file `10` of a sink follows its file `9`.
fn sort_key(path: &Path) -> Vec<(u64, std::ffi::OsString)> {
    let number = |name: &std::ffi::OsStr| Compression::without_suffix(name.to_str()?).parse().ok();
    path.iter().map(|name| (number(name).unwrap_or(u64::MAX), name.to_owned())).collect()
}

/// The path of a `file:` URL on this machine. Any other path stays as it is.
pub fn local_path(path: &Path) -> PathBuf {
    let url = path.to_str().unwrap_or_default();
    let rest = ["file://localhost", "file://", "file:"].iter().find_map(|prefix| url.strip_prefix(prefix));
    match rest.filter(|rest| rest.starts_with('/')) {
        Some(rest) => percent_encoding::percent_decode_str(rest).decode_utf8_lossy().into_owned().into(),
        None => path.to_owned(),
    }
}

/// `action` is a verb, such as "read".
pub fn io_error(action: &str, path: &Path, cause: io::Error) -> Error {
    let error = Error::new(ErrorKind::Io, format!("cannot {action} {}: {cause}", path.display()));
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
