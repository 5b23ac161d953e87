//! Output for a store. It is written to a temporary directory, and sent once the job has succeeded.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::Store;
use crate::error::Result;
use crate::io::output::{already_exists, check_written_by_sink, files_below};
use crate::io::paths::io_error;

pub struct PendingUpload {
    store: Box<dyn Store>,
    url: String,
    is_directory: bool,
    overwrite: bool,
    staging: TempDir,
}

impl PendingUpload {
    /// Fails now, before any work is done, if the URL is taken.
    pub fn create(store: Box<dyn Store>, url: &Path, is_directory: bool, overwrite: bool) -> Result<Self> {
        let staging = tempfile::Builder::new().prefix("arrowset-").tempdir();
        let staging = staging.map_err(|cause| io_error("write", &std::env::temp_dir(), cause))?;
        let url = url.to_string_lossy().trim_end_matches('/').to_owned();
        let upload = Self { store, url, is_directory, overwrite, staging };
        upload.old_files()?;
        Ok(upload)
    }

    /// Where to write the file or the directory.
    pub fn local_path(&self) -> PathBuf {
        self.staging.path().join("output")
    }

    pub fn publish(self) -> Result<()> {
        let (url, local) = (Path::new(&self.url), self.local_path());
        let names = if self.is_directory { files_below(&local)? } else { Vec::new() };
        let mut files: Vec<_> = names.iter().map(|name| (local.join(name), format!("{}/{name}", self.url))).collect();
        files.extend((!self.is_directory).then(|| (local, self.url.clone())));
        let (old, new): (_, HashSet<_>) = (self.old_files()?, files.iter().map(|(_, url)| url).collect());
        if let Err(cause) = self.store.upload(&files) {
            // Where nothing was, nothing must be left. The first failure is the one to report.
            if self.is_directory && old.is_empty() {
                let _ = self.delete_all(new);
            }
            return Err(io_error("write", url, cause));
        }
        self.delete_all(old.iter().filter(|url| !new.contains(url)))
    }

    /// Goes on after a failure, and reports the first.
    fn delete_all<'a>(&self, urls: impl IntoIterator<Item = &'a String>) -> Result<()> {
        let delete = |url: &String| self.store.delete(url).map_err(|cause| io_error("delete", Path::new(url), cause));
        let mut outcome = Ok(());
        for url in urls {
            outcome = outcome.and(delete(url));
        }
        outcome
    }

    /// The files of the directory that is replaced. Fails if what is at the URL may not be.
    fn old_files(&self) -> Result<Vec<String>> {
        let url = Path::new(&self.url);
        let failed = |cause| io_error("write", url, cause);
        if self.store.find(&self.url).map_err(failed)?.is_some() {
            if !self.overwrite {
                return Err(already_exists(url));
            } else if self.is_directory {
                return Err(failed(std::io::ErrorKind::NotADirectory.into()));
            }
        }
        let old = if self.is_directory { self.store.list(&self.url).map_err(failed)? } else { Vec::new() };
        if !old.is_empty() && !self.overwrite {
            return Err(already_exists(url));
        }
        old.iter().map(|(name, _)| check_written_by_sink(url, name).map(|()| format!("{}/{name}", self.url))).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::io;
    use std::sync::mpsc::{Sender, channel};

    use super::*;
    use crate::io::stored_file::Handle;

    /// Is empty, fails every change, and tells what it was asked to delete.
    struct Failing(Sender<String>);

    impl Store for Failing {
        fn find(&self, _: &str) -> io::Result<Option<Handle>> {
            Ok(None)
        }

        fn list(&self, _: &str) -> io::Result<Vec<(String, Handle)>> {
            Ok(Vec::new())
        }

        fn upload(&self, _: &[(PathBuf, String)]) -> io::Result<()> {
            Err(io::Error::other("the store is full"))
        }

        fn delete(&self, url: &str) -> io::Result<()> {
            self.0.send(url.to_owned()).unwrap();
            Err(io::ErrorKind::NotFound.into())
        }
    }

    #[test]
    fn a_failed_upload_tries_to_delete_every_file() {
        let (sender, deleted) = channel();
        let upload = PendingUpload::create(Box::new(Failing(sender)), "test://out".as_ref(), true, false).unwrap();
        std::fs::create_dir(upload.local_path()).unwrap();
        ["1", "2", "3"].iter().for_each(|name| std::fs::write(upload.local_path().join(name), "").unwrap());
        assert!(upload.publish().unwrap_err().to_string().contains("the store is full"));
        assert_eq!(deleted.try_iter().count(), 3);
    }
}
