//! Cuts text files into morsels, and reads a morsel through a window that stays in cache.
//!
//! A morsel is a range of bytes. It owns the records that *start* in it, and reads past its end to finish the last one.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::data::PoolVec;
use crate::error::{Error, ErrorKind, Result};
use crate::io::paths::io_error;

/// The longest record or line. It bounds what an unclosed quote can cost.
pub const MAX_RECORD_BYTES: usize = 32 << 20;
/// The arbitrary bytes after a buffer of text, which let a kernel load whole words at any position in it.
pub const PADDING: usize = 64;
/// With its index, a window of this size fits a core's second-level cache.
pub const WINDOW_BYTES: usize = 256 << 10;
/// Enough to see a few records.
pub const GLANCE_BYTES: usize = 8 << 10;
pub const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
pub const CONVERT_TO_UTF8: &str = "convert the file to UTF-8 first, for example with `iconv`";

/// A file of UTF-8 text. It holds no handle, so a table may have any number of them.
pub struct TextFile {
    pub path: PathBuf,
    /// Where the records are: after a byte-order mark, and after a header.
    pub body: Range<u64>,
}

/// The `index`th range of the body of a table's `file`th file.
pub struct Morsel {
    pub file: usize,
    pub index: usize,
}

/// Which bytes end a line, where lines are counted for a message.
#[derive(Clone, Copy, PartialEq)]
pub enum LineEnds {
    Feed,
    FeedOrReturn,
}

impl TextFile {
    pub fn open(path: PathBuf) -> Result<Self> {
        let metadata = path.metadata().map_err(|cause| io_error("read", &path, cause))?;
        if !metadata.is_file() {
            return Err(Error::new(ErrorKind::Io, format!("cannot read {}: not a regular file", path.display()))
                .with_help("a pipe or a device cannot be read in parallel; copy its data to a file first"));
        }
        let mut file = Self { path, body: 0..metadata.len() };
        let start = match Window::open(&file)?.load(0, BYTE_ORDER_MARK.len())? {
            BYTE_ORDER_MARK => BYTE_ORDER_MARK.len() as u64,
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => {
                let error = Error::new(ErrorKind::Data, "expected UTF-8, found the byte-order mark of UTF-16");
                return Err(error.at(file.path.display()).with_help(CONVERT_TO_UTF8));
            }
            _ => 0,
        };
        file.body.start = start;
        Ok(file)
    }

    pub fn morsel_count(&self, morsel_bytes: usize) -> usize {
        (self.body.end - self.body.start).div_ceil(morsel_bytes as u64) as usize
    }

    pub fn morsel_range(&self, index: usize, morsel_bytes: usize) -> Range<u64> {
        let start = self.body.start + index as u64 * morsel_bytes as u64;
        start..self.body.end.min(start + morsel_bytes as u64)
    }

    /// The rows of the body, if they are like the `rows` in a sample of `bytes`.
    pub fn estimate_rows(&self, rows: usize, bytes: usize) -> u64 {
        ((self.body.end - self.body.start) as f64 * rows as f64 / bytes.max(1) as f64).ceil() as u64
    }

    /// The file and line of a byte, for a message. Lines are counted only here, by reading up to that byte.
    pub fn place(&self, offset: u64, ends: LineEnds) -> String {
        match self.line_of(offset, ends) {
            Ok(line) => format!("{}, line {line}", self.path.display()),
            Err(_) => format!("{}, byte {offset}", self.path.display()),
        }
    }

    fn line_of(&self, offset: u64, ends: LineEnds) -> Result<usize> {
        let (mut window, mut line) = (Window::open(self)?, 1);
        for start in (0..offset).step_by(WINDOW_BYTES) {
            let len = (offset - start).min(WINDOW_BYTES as u64) as usize;
            let bytes = window.load(start, len + 1)?;
            line += memchr::memchr_iter(b'\n', &bytes[..len]).count();
            if ends == LineEnds::FeedOrReturn {
                line +=
                    memchr::memchr_iter(b'\r', &bytes[..len]).filter(|at| bytes.get(at + 1) != Some(&b'\n')).count();
            }
        }
        Ok(line)
    }
}

/// The morsels of a table, in order.
pub fn cut<'a>(files: impl Iterator<Item = &'a TextFile>, morsel_bytes: usize) -> Vec<Morsel> {
    let counts = files.map(|file| file.morsel_count(morsel_bytes)).enumerate();
    counts.flat_map(|(file, count)| (0..count).map(move |index| Morsel { file, index })).collect()
}

/// Some bytes of a file, read through a handle of its own.
pub struct Window<'a> {
    path: &'a Path,
    file_len: u64,
    handle: File,
    offset: u64,
    /// The bytes, then [`PADDING`].
    buffer: PoolVec<u8>,
}

impl<'a> Window<'a> {
    pub fn open(file: &'a TextFile) -> Result<Self> {
        let handle = File::open(&file.path).map_err(|cause| io_error("read", &file.path, cause))?;
        Ok(Self { path: &file.path, file_len: file.body.end, handle, offset: 0, buffer: PoolVec::scratch(PADDING) })
    }

    /// Moves to `offset`, and reads `len` bytes or up to the end of the file.
    pub fn load(&mut self, offset: u64, len: usize) -> Result<&[u8]> {
        let len = self.file_len.saturating_sub(offset).min(len as u64) as usize;
        self.offset = offset;
        self.buffer.clear();
        self.buffer.resize_scratch(len + PADDING);
        let read =
            self.handle.seek(SeekFrom::Start(offset)).and_then(|_| self.handle.read_exact(&mut self.buffer[..len]));
        read.map_err(|cause| io_error("read", self.path, cause))?;
        Ok(self.bytes())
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
pub struct Walk<'a> {
    window: Window<'a>,
    remaining: Range<u64>,
    usual_len: usize,
    len: usize,
}

impl<'a> Walk<'a> {
    /// A record must start at `starts.start`.
    pub fn new(window: Window<'a>, starts: Range<u64>, window_bytes: usize) -> Self {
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
        Ok(Some((&self.window, (self.remaining.end - self.remaining.start).min(len as u64) as usize)))
    }

    /// Passes the whole records that the window held. If there was none it widens the window, or else returns `false`.
    #[must_use]
    pub fn advance(&mut self, consumed: usize) -> bool {
        if consumed > 0 {
            self.remaining.start += consumed as u64;
            self.len = self.fresh_len();
        } else if self.window.ends_file() || self.len == MAX_RECORD_BYTES {
            return false;
        } else {
            self.len = MAX_RECORD_BYTES.min(4 * self.len);
        }
        true
    }

    pub fn window(&self) -> &Window<'a> {
        &self.window
    }

    fn fresh_len(&self) -> usize {
        let wanted = self.remaining.end.saturating_sub(self.remaining.start) + GLANCE_BYTES as u64;
        wanted.min(self.usual_len as u64) as usize
    }
}

/// `what` is "a line" or the like.
pub fn too_long(what: &str) -> Error {
    let limit = MAX_RECORD_BYTES >> 20;
    Error::new(ErrorKind::Limit, format!("expected {what} of less than {limit} MiB, found a longer one"))
}

/// The start of some text from a file, safe to show in a message.
pub fn excerpt(text: &[u8]) -> String {
    const SHOWN: usize = 60;
    let shown = String::from_utf8_lossy(&text[..text.len().min(SHOWN)]);
    format!("{shown:?}{}", if text.len() > SHOWN { "..." } else { "" })
}

pub fn not_utf8(text: &[u8]) -> Error {
    let valid = std::str::from_utf8(text).map_or_else(|error| error.valid_up_to(), str::len);
    let byte = text.get(valid).copied().unwrap_or_default();
    Error::new(ErrorKind::Data, format!("expected UTF-8, found the byte {byte:#04x} in {}", excerpt(text)))
        .with_help(CONVERT_TO_UTF8)
}
