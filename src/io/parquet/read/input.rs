//! A file as the readers of pages and the `parquet` crate want it.

use std::io::{self, BufReader, Read};

use arrow::buffer::Buffer;
use bytes::Bytes;
use parquet::errors::ParquetError;
use parquet::file::reader::{ChunkReader, Length};

use crate::data::PoolVec;
use crate::error::{Error, ErrorKind, Result};
use crate::io::parquet::corrupt;
use crate::io::stored_file::{Handle, Tail};

#[derive(Clone)]
pub struct Input(pub Handle);

impl Input {
    pub fn read(&self, position: u64, len: usize) -> Result<Buffer> {
        if position.saturating_add(len as u64) > self.len() {
            return Err(corrupt(format!("expected {len} bytes at {position}, but the file ends at {}", self.len())));
        }
        let mut bytes = PoolVec::scratch(len);
        let failed = |cause: io::Error| Error::new(ErrorKind::Io, format!("cannot read: {cause}")).with_source(cause);
        self.0.tail(position).read_exact(&mut bytes).map_err(failed)?;
        Ok(bytes.into_buffer())
    }
}

impl Length for Input {
    fn len(&self) -> u64 {
        self.0.version.len
    }
}

impl ChunkReader for Input {
    type T = BufReader<Tail>;

    fn get_read(&self, start: u64) -> Result<Self::T, ParquetError> {
        Ok(BufReader::with_capacity(super::header::USUAL_BYTES, self.0.tail(start)))
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes, ParquetError> {
        self.read(start, length).map(Bytes::from_owner).map_err(|error| ParquetError::External(Box::new(error)))
    }
}
