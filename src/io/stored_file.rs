//! A file on this machine or in a store, which many threads read at once, each at positions of its own.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use super::paths::io_error;
use super::pinned::FileIdentity;
use crate::error::{Error, ErrorKind, Result};

/// It holds no handle, so a table may have any number of them.
#[derive(Clone)]
pub struct StoredFile {
    /// Its URL, if it is in a store.
    pub path: PathBuf,
    /// A file in a store needs no opening, and nor does the copy of a pipe.
    pub remote: Option<Handle>,
    /// Which file the path must lead to, on a cluster.
    pub pinned: Option<FileIdentity>,
}

#[derive(Clone)]
pub struct Handle {
    pub bytes: Arc<dyn ReadAt>,
    pub version: Version,
}

/// Tells whether a path still leads to the same file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Version {
    pub len: u64,
    pub modified: Option<SystemTime>,
}

pub trait ReadAt: Send + Sync {
    /// Reads no bytes only at the end. An error that does not come from the system holds an [`Error`].
    fn read_at(&self, bytes: &mut [u8], position: u64) -> io::Result<usize>;
}

/// Reads on from a position.
pub struct Tail {
    bytes: Arc<dyn ReadAt>,
    position: u64,
    /// Of the file when it was opened.
    len: u64,
}

impl From<PathBuf> for StoredFile {
    fn from(path: PathBuf) -> Self {
        Self::new(path, None)
    }
}

impl StoredFile {
    pub fn new(path: PathBuf, remote: Option<Handle>) -> Self {
        Self { path, remote, pinned: None }
    }

    pub fn open(&self) -> Result<Handle> {
        if let Some(handle) = &self.remote {
            return Ok(handle.clone());
        }
        let failed = |cause| io_error("read", &self.path, cause);
        // Opening a pipe would wait for its writer.
        if !self.path.metadata().map_err(failed)?.is_file() {
            return Err(Error::new(ErrorKind::Io, format!("cannot read {}: not a regular file", self.path.display()))
                .with_help("name a pipe as a path of its own; copy a device's data to a file first"));
        }
        let file = File::open(&self.path).map_err(failed)?;
        let metadata = file.metadata().map_err(failed)?;
        self.pinned.map_or(Ok(()), |pinned| pinned.check(FileIdentity::on_disk(&metadata), &self.path))?;
        Ok(Handle {
            bytes: Arc::new(file),
            version: Version { len: metadata.len(), modified: metadata.modified().ok() },
        })
    }

    pub fn reopen(&self, version: Version) -> Result<Handle> {
        let handle = self.open()?;
        if handle.version != version {
            return Err(changed(self.path.display()));
        }
        Ok(handle)
    }

    pub fn is_empty(&self) -> bool {
        match &self.remote {
            Some(handle) => handle.version.len == 0,
            None => self.path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() == 0),
        }
    }
}

fn changed(file: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Io, format!("{file} changed while it was being read"))
        .with_help("run the job again when the file is complete")
}

impl Handle {
    pub fn tail(&self, position: u64) -> Tail {
        Tail { bytes: self.bytes.clone(), position, len: self.version.len }
    }
}

impl ReadAt for File {
    fn read_at(&self, bytes: &mut [u8], position: u64) -> io::Result<usize> {
        #[cfg(unix)]
        return std::os::unix::fs::FileExt::read_at(self, bytes, position);
        #[cfg(windows)]
        return std::os::windows::fs::FileExt::seek_read(self, bytes, position);
    }
}

impl Seek for Tail {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let position = match target {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
            SeekFrom::End(offset) => self.len.checked_add_signed(offset),
        };
        self.position = position.filter(|&position| position <= self.len).ok_or(io::ErrorKind::UnexpectedEof)?;
        Ok(self.position)
    }
}

impl Read for Tail {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let count = self.bytes.read_at(bytes, self.position)?;
        if count == 0 && !bytes.is_empty() && self.position < self.len {
            return Err(io::Error::other(changed("the file")));
        }
        self.position += count as u64;
        Ok(count)
    }
}
