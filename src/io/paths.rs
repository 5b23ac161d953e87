//! From the path that a user gave to the files that it stands for.

use std::io;
use std::path::{Path, PathBuf};

use crate::error::{Error, ErrorKind, Result};

/// The files of a path, sorted: the file itself, those in a directory, or those that a glob pattern matches.
pub fn list_files(path: &Path) -> Result<Vec<PathBuf>> {
    list_files_below(path, false)
}

/// The same, and if `recursive` also the files of a directory's subdirectories, at any depth.
pub fn list_files_below(path: &Path, recursive: bool) -> Result<Vec<PathBuf>> {
    let pattern = path.to_str().filter(|text| text.contains(['*', '?', '[']));
    let mut files = match (path.metadata(), pattern) {
        (Ok(metadata), _) if metadata.is_dir() => {
            files_in(path, recursive).map_err(|cause| io_error("list", path, cause))?
        }
        (Ok(_), _) => vec![path.to_owned()],
        (Err(_), Some(pattern)) => files_matching(pattern)?,
        (Err(cause), None) => return Err(io_error("read", path, cause)),
    };
    if files.is_empty() {
        return Err(Error::new(ErrorKind::Io, format!("{}: expected at least one file, found none", path.display()))
            .with_help(where_to_look(path)));
    }
    files.sort();
    Ok(files)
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
        Ok(directory) if path.is_relative() => format!("check the path, which is relative to {}", directory.display()),
        _ => "check the path".to_owned(),
    }
}

/// Leaves out the `_SUCCESS` and `.crc` files that other engines put beside their output, and links to directories,
/// which may form a cycle.
fn files_in(directory: &Path, recursive: bool) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in directory.read_dir()? {
        let entry = entry?;
        if matches!(entry.file_name().as_encoded_bytes(), [b'_' | b'.', ..]) {
            continue;
        }
        if !entry.path().is_dir() {
            files.push(entry.path());
        } else if recursive && entry.file_type()?.is_dir() {
            files.extend(files_in(&entry.path(), true)?);
        }
    }
    Ok(files)
}

fn files_matching(pattern: &str) -> Result<Vec<PathBuf>> {
    let as_a_shell_does = glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
    let matches = glob::glob_with(pattern, as_a_shell_does).map_err(|cause| {
        Error::new(ErrorKind::Io, format!("{pattern} is neither a file nor a valid pattern: {}", cause.msg))
    })?;
    let paths = matches.map(|found| found.map_err(|cause| io_error("list", Path::new(pattern), cause.into())));
    paths.filter(|path| !path.as_ref().is_ok_and(|path| path.is_dir())).collect()
}
