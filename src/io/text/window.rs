//! Reads a text file through a window that stays in cache.

use std::io::Read;
use std::ops::Range;

use super::decode::Decoded;
use super::input::{GLANCE_BYTES, MAX_RECORD_BYTES, PADDING, TextFile, WINDOW_BYTES};
use crate::data::PoolVec;
use crate::error::{Error, ErrorKind, Result};
use crate::io::paths::io_error;
use crate::io::stored_file::Handle;

/// Some bytes of a file, read through a handle of its own.
pub struct Window<'a> {
    file: &'a TextFile,
    file_len: u64,
    handle: Handle,
    decoded: Option<Decoded>,
    offset: u64,
    /// The bytes, then [`PADDING`].
    buffer: PoolVec<u8>,
}

impl<'a> Window<'a> {
    pub fn open(file: &'a TextFile) -> Result<Self> {
        let handle = file.stored.reopen(file.version)?;
        Ok(Self { file, file_len: file.body.end, handle, decoded: None, offset: 0, buffer: PoolVec::scratch(PADDING) })
    }

    /// Moves to `offset`, and reads `len` bytes or up to the end of the file.
    pub fn load(&mut self, offset: u64, len: usize) -> Result<&[u8]> {
        let len = self.file_len.saturating_sub(offset).min(len as u64) as usize;
        self.offset = offset;
        self.buffer.clear();
        if self.file.decoding.is_needed() && len > 0 {
            self.decode(len).map_err(|cause| undecodable(self.file, cause))?;
            return Ok(self.bytes());
        }
        self.buffer.resize_scratch(len + PADDING);
        if len == 0 {
            return Ok(&[]);
        }
        let read = self.handle.tail(offset).read_exact(&mut self.buffer[..len]);
        read.map_err(|cause| io_error("read", &self.file.stored.path, cause))?;
        Ok(self.bytes())
    }

    fn decode(&mut self, len: usize) -> std::io::Result<()> {
        let mut decoded = match self.decoded.take().filter(|decoded| !decoded.has_passed(self.offset)) {
            Some(decoded) => decoded,
            None => self.file.decoding.start(self.handle.tail(0))?,
        };
        let bytes = decoded.read(self.offset, len)?;
        if bytes.len() < len {
            self.file_len = self.offset + bytes.len() as u64;
        }
        self.buffer.resize_scratch(bytes.len() + PADDING);
        self.buffer[..bytes.len()].copy_from_slice(bytes);
        self.decoded = Some(decoded);
        Ok(())
    }

    pub fn bytes(&self) -> &[u8] {
        &self.buffer[..self.buffer.len() - PADDING]
    }

    pub fn padded(&self) -> &[u8] {
        &self.buffer
    }

    /// The place in the file of a position in the window.
    pub fn offset_of(&self, position: usize) -> u64 {
        self.offset + position as u64
    }

    pub fn ends_file(&self) -> bool {
        self.offset_of(self.bytes().len()) >= self.file_len
    }
}

/// Moves a window over the records that start in a range, so that it always begins at a record.
pub struct Walk<'w, 'a> {
    window: &'w mut Window<'a>,
    remaining: Range<u64>,
    usual_len: usize,
    len: usize,
}

impl<'w, 'a> Walk<'w, 'a> {
    /// A record must start at `starts.start`.
    pub fn new(window: &'w mut Window<'a>, starts: Range<u64>, window_bytes: usize) -> Self {
        let usual_len = window_bytes.min(WINDOW_BYTES);
        let mut walk = Self { window, remaining: starts, usual_len, len: 0 };
        walk.len = walk.fresh_len();
        walk
    }

    /// The next window, and the position in it before which a record must start to belong to the range.
    pub fn load(&mut self) -> Result<Option<(&Window<'a>, usize)>> {
        if self.remaining.is_empty() {
            return Ok(None);
        }
        let len = self.window.load(self.remaining.start, self.len)?.len();
        Ok((len > 0).then_some((self.window, (self.remaining.end - self.remaining.start).min(len as u64) as usize)))
    }

    /// Passes the whole records that the window held. If there was none it widens the window, or else returns `false`.
    #[must_use]
    pub fn advance(&mut self, consumed: usize) -> bool {
        if consumed > 0 {
            self.remaining.start += consumed as u64;
            self.len = self.fresh_len();
        } else if self.window.ends_file() || self.len >= MAX_RECORD_BYTES {
            return false;
        } else {
            self.len = MAX_RECORD_BYTES.min(4 * self.len);
        }
        true
    }

    /// For the next record alone, which is known to need it.
    pub fn widen(&mut self, len: usize) {
        self.len = len;
    }

    pub fn window(&self) -> &Window<'a> {
        self.window
    }

    fn fresh_len(&self) -> usize {
        let wanted = self.remaining.end.saturating_sub(self.remaining.start).saturating_add(GLANCE_BYTES as u64);
        wanted.min(self.usual_len as u64) as usize
    }
}

fn undecodable(file: &TextFile, cause: std::io::Error) -> Error {
    if cause.raw_os_error().is_some() || cause.get_ref().is_some_and(|inner| inner.is::<Error>()) {
        return io_error("read", &file.stored.path, cause);
    }
    Error::new(ErrorKind::Data, format!("{}: cannot decompress: {cause}", file.stored.path.display()))
        .with_help("the file is cut short or damaged; copy or write it again")
        .with_source(cause)
}
