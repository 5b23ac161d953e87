//! A file that many threads read at once, each at positions of its own.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use arrow::buffer::Buffer;
use bytes::Bytes;
use parquet::errors::ParquetError;
use parquet::file::reader::{ChunkReader, Length};

use crate::data::PoolVec;
use crate::error::{Error, ErrorKind, Result};
use crate::io::parquet::corrupt;
use crate::io::paths::io_error;

#[derive(Clone)]
pub struct Input {
    file: Arc<File>,
    pub version: Version,
}

/// Tells whether a path still leads to the file whose footer was read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Version {
    len: u64,
    modified: Option<SystemTime>,
}

/// Reads on from a position.
pub struct Tail {
    file: Arc<File>,
    position: u64,
}

impl Input {
    pub fn open(path: &Path) -> Result<Self> {
        let open = || {
            let file = File::open(path)?;
            let metadata = file.metadata()?;
            Ok(Self {
                file: Arc::new(file),
                version: Version { len: metadata.len(), modified: metadata.modified().ok() },
            })
        };
        open().map_err(|cause| io_error("read", path, cause))
    }

    pub fn read(&self, position: u64, len: usize) -> Result<Buffer> {
        if position.saturating_add(len as u64) > self.len() {
            return Err(corrupt(format!("expected {len} bytes at {position}, but the file ends at {}", self.len())));
        }
        let mut bytes = PoolVec::scratch(len);
        let failed = |cause: io::Error| Error::new(ErrorKind::Io, format!("cannot read: {cause}")).with_source(cause);
        self.tail(position).read_exact(&mut bytes).map_err(failed)?;
        Ok(bytes.into_buffer())
    }

    fn tail(&self, position: u64) -> Tail {
        Tail { file: self.file.clone(), position }
    }
}

impl Read for Tail {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        #[cfg(unix)]
        let count = std::os::unix::fs::FileExt::read_at(&*self.file, bytes, self.position)?;
        #[cfg(windows)]
        let count = std::os::windows::fs::FileExt::seek_read(&*self.file, bytes, self.position)?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Length for Input {
    fn len(&self) -> u64 {
        self.version.len
    }
}

impl ChunkReader for Input {
    type T = BufReader<Tail>;

    fn get_read(&self, start: u64) -> Result<Self::T, ParquetError> {
        Ok(BufReader::with_capacity(super::header::USUAL_BYTES, self.tail(start)))
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes, ParquetError> {
        self.read(start, length).map(Bytes::from_owner).map_err(|error| ParquetError::External(Box::new(error)))
    }
}
