//! Output that is all or nothing: it is written beside its path under a hidden name, and renamed when complete.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempDir};

use super::paths::io_error;
use super::text::decode::Compression;
use crate::error::{Error, ErrorKind, Result};

/// A file that vanishes unless it is published.
pub struct PendingFile {
    draft: NamedTempFile,
    path: PathBuf,
    overwrite: bool,
}

impl PendingFile {
    /// Fails now, before any work is done, if the path is taken or cannot be written.
    pub fn create(path: &Path, overwrite: bool) -> Result<Self> {
        let existing = path.metadata().ok();
        if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
            let message = format!("cannot write {}: it exists and is not a regular file", path.display());
            return Err(Error::new(ErrorKind::Io, message).with_help("give the path of a file"));
        }
        if existing.is_some() && !overwrite {
            return Err(already_exists(path));
        }
        let create = || {
            // Renaming onto a link would replace the link, where the user means the file behind it.
            let path = if existing.is_some() { path.canonicalize()? } else { path.to_owned() };
            let directory = path.parent().unwrap_or(&path);
            std::fs::create_dir_all(directory)?;
            // Opened the ordinary way, as a temporary file's own mode would keep the output from other users.
            let draft =
                tempfile::Builder::new().prefix(".arrowset-").make_in(directory, |name| File::create_new(name))?;
            if let Some(old) = &existing {
                draft.as_file().set_permissions(old.permissions())?;
            }
            Ok(Self { draft, path, overwrite })
        };
        create().map_err(|cause| io_error("write", path, cause))
    }

    pub fn file(&self) -> &File {
        self.draft.as_file()
    }

    pub fn publish(self) -> Result<()> {
        let Self { draft, path, overwrite } = self;
        match if overwrite { draft.persist(&path) } else { draft.persist_noclobber(&path) } {
            Ok(_) => Ok(()),
            Err(failure) if failure.error.kind() == io::ErrorKind::AlreadyExists => Err(already_exists(&path)),
            Err(failure) => Err(io_error("write", &path, failure.error)),
        }
    }
}

/// A directory that vanishes unless it is published.
pub struct PendingDirectory {
    draft: TempDir,
    path: PathBuf,
    overwrite: bool,
}

impl PendingDirectory {
    /// Fails now, before any work is done, if the path is taken or cannot be written.
    pub fn create(path: &Path, overwrite: bool) -> Result<Self> {
        check_replaceable(path, overwrite)?;
        let create = || {
            let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
            let parent = path.parent().unwrap_or(&path);
            std::fs::create_dir_all(parent)?;
            let draft = tempfile::Builder::new().prefix(".arrowset-").tempdir_in(parent)?;
            if let Ok(old) = path.metadata() {
                std::fs::set_permissions(&draft, old.permissions())?;
            }
            Ok(Self { draft, path, overwrite })
        };
        create().map_err(|cause| io_error("write", path, cause))
    }

    /// A new file, which may be in subdirectories, and the path that it will have.
    pub fn file(&self, name: &str) -> Result<(File, PathBuf)> {
        let (draft, path) = (self.draft.path().join(name), self.path.join(name));
        let file = draft.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| File::create_new(&draft));
        Ok((file.map_err(|cause| io_error("write", &path, cause))?, path))
    }

    pub fn publish(self) -> Result<()> {
        let Self { draft, path, overwrite } = &self;
        check_replaceable(path, *overwrite)?;
        // After a swap, dropping the draft removes the old output.
        let moved = if path.exists() { swap(draft.path(), path) } else { std::fs::rename(draft.path(), path) };
        moved.map_err(|cause| io_error("write", path, cause))
    }
}

/// Only what a sink could have written is ever deleted.
fn check_replaceable(path: &Path, overwrite: bool) -> Result<()> {
    if !path.exists() {
        return Ok(());
    }
    if !overwrite {
        return Err(already_exists(path));
    }
    files_below(path)?.iter().try_for_each(|name| check_written_by_sink(path, name))
}

/// `name` is the path of a file from `directory`, with `/` between its parts.
pub fn check_written_by_sink(directory: &Path, name: &str) -> Result<()> {
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let (keys, file) = name.rsplit_once('/').unwrap_or(("", name));
    let is_part = file.strip_prefix("part-").and_then(|rest| rest.split_once('.')).is_some_and(|(n, _)| is_number(n));
    if is_number(Compression::without_suffix(name))
        || is_part && keys.split_terminator('/').all(|key| key.contains('='))
    {
        return Ok(());
    }
    let message = format!("cannot replace {}: it holds {name:?}, which is no partition's file", directory.display());
    Err(Error::new(ErrorKind::Io, message).with_help("move that away, or choose another path"))
}

/// The paths of all files from `directory`, with `/` between their parts. A link counts as a file.
pub fn files_below(directory: &Path) -> Result<Vec<String>> {
    let (mut names, failed) = (Vec::new(), |cause| io_error("list", directory, cause));
    for entry in directory.read_dir().map_err(failed)? {
        let entry = entry.map_err(failed)?;
        let name = entry.file_name().to_string_lossy().into_owned();
        match entry.file_type().map_err(failed)?.is_dir() {
            true => names.extend(files_below(&entry.path())?.iter().map(|below| format!("{name}/{below}"))),
            false => names.push(name),
        }
    }
    Ok(names)
}

/// In one step where the system can. Elsewhere the path is missing for a moment.
fn swap(draft: &Path, path: &Path) -> io::Result<()> {
    #[cfg(any(target_os = "linux", target_vendor = "apple"))]
    {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        use rustix::io::Errno;
        match renameat_with(CWD, draft, CWD, path, RenameFlags::EXCHANGE) {
            Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => {}
            swapped => return Ok(swapped?),
        }
    }
    let aside = draft.with_added_extension("old");
    std::fs::rename(path, &aside)?;
    std::fs::rename(draft, path).inspect_err(|_| drop(std::fs::rename(&aside, path)))?;
    std::fs::rename(&aside, draft)
}

pub fn already_exists(path: &Path) -> Error {
    Error::new(ErrorKind::Io, format!("cannot write {}: it exists", path.display()))
        .with_help("add `.overwrite()` to the sink to replace it, or choose another path")
}
