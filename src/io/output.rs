//! Output that is all or nothing: a file is written beside its path under a hidden name, and renamed when complete.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::paths::io_error;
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

fn already_exists(path: &Path) -> Error {
    Error::new(ErrorKind::Io, format!("cannot write {}: the file exists", path.display()))
        .with_help("add `.overwrite()` to the sink to replace it, or choose another path")
}
