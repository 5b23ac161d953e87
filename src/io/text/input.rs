//! Cuts text files into morsels.
//!
//! A morsel is a range of bytes. It owns the records that *start* in it, and reads past its end to finish the last one.
//! A file that must be decoded is one morsel, and its offsets are those of the decoded text.

use std::collections::BTreeMap;
use std::ops::Range;

use encoding_rs::{Encoding, UTF_8};
use parking_lot::Mutex;

use super::decode::{Compression, Decoding};
use super::window::Window;
use crate::error::{Error, ErrorKind, Place, Result};
use crate::io::signature::{BinaryFormat, SIGNATURE_BYTES};
use crate::io::stored_file::{StoredFile, Version};

/// The longest line or header, and the most that is loaded of a record whose end has not been seen.
pub const MAX_RECORD_BYTES: usize = 32 << 20;
/// The longest row of CSV or JSON, so that a position in a window fits 32 bits.
pub const MAX_ROW_BYTES: usize = 1 << 30;
/// The arbitrary bytes after a buffer of text, which let a kernel load whole words at any position in it.
pub const PADDING: usize = 64;
/// With its index, a window of this size fits a core's second-level cache.
pub const WINDOW_BYTES: usize = 256 << 10;
/// Enough to see a few records.
pub const GLANCE_BYTES: usize = 8 << 10;
pub const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
pub const NAME_THE_ENCODING: &str = "name the file's encoding, as in `.encoding(\"windows-1252\")`";
/// The end of a decoded file, until a window has met it.
const UNKNOWN_END: u64 = u64::MAX;
/// A guess, for estimates.
const COMPRESSION_RATIO: u64 = 4;

/// A file of text. It holds no handle, so a table may have any number of them.
pub struct TextFile {
    pub stored: StoredFile,
    /// Where the records are: after a byte-order mark, and after a header.
    pub body: Range<u64>,
    pub(super) version: Version,
    pub(super) decoding: Decoding,
    /// The lines of some offsets, from which further ones are counted.
    known_lines: Mutex<BTreeMap<u64, u64>>,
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

impl LineEnds {
    /// The line ends in a range of `bytes`, which must go on after a CR unless the file ends there.
    pub fn count(self, bytes: &[u8], range: Range<usize>) -> u64 {
        let (rest, text) = (&bytes[range.start..], &bytes[range]);
        let lone_returns = || memchr::memchr_iter(b'\r', text).filter(|at| rest.get(at + 1) != Some(&b'\n')).count();
        (memchr::memchr_iter(b'\n', text).count() + if self == Self::Feed { 0 } else { lone_returns() }) as u64
    }
}

impl TextFile {
    /// A byte-order mark overrules `encoding`.
    pub fn open(stored: StoredFile, encoding: &'static Encoding) -> Result<Self> {
        let (version, known_lines) = (stored.open()?.version, Mutex::default());
        let mut file = Self { stored, body: 0..version.len, version, decoding: Decoding::default(), known_lines };
        let mut head = Window::open(&file)?.load(0, SIGNATURE_BYTES)?.to_vec();
        if let Some(format) = BinaryFormat::of(&head) {
            return Err(format.in_place_of("text").at(Place::file(&file.stored.path)));
        }
        file.decoding.compression = Compression::of_content(&head);
        if file.decoding.is_needed() {
            file.body.end = UNKNOWN_END;
            head = Window::open(&file)?.load(0, 4)?.to_vec();
        }
        let marked = Encoding::for_bom(&head).map(|(encoding, _)| encoding);
        file.decoding.encoding = Some(marked.unwrap_or(encoding)).filter(|&encoding| encoding != UTF_8);
        file.body.start = marked.map_or(0, |_| BYTE_ORDER_MARK.len() as u64);
        file.body.end = if file.decoding.is_needed() { UNKNOWN_END } else { version.len };
        Ok(file)
    }

    /// Whether it can be read only from its start.
    pub fn is_decoded(&self) -> bool {
        self.decoding.is_needed()
    }

    pub fn morsel_count(&self, morsel_bytes: usize) -> usize {
        (self.body.end - self.body.start).div_ceil(self.morsel_len(morsel_bytes)) as usize
    }

    pub fn morsel_range(&self, index: usize, morsel_bytes: usize) -> Range<u64> {
        let start = self.body.start + index as u64 * morsel_bytes as u64;
        start..self.body.end.min(start.saturating_add(self.morsel_len(morsel_bytes)))
    }

    fn morsel_len(&self, morsel_bytes: usize) -> u64 {
        if self.decoding.is_needed() { u64::MAX } else { morsel_bytes as u64 }
    }

    /// The rows of the body, if they are like the `rows` in a sample of `bytes`.
    pub fn estimate_rows(&self, rows: usize, bytes: usize) -> u64 {
        let len = self.version.len * self.decoding.compression.map_or(1, |_| COMPRESSION_RATIO);
        (len.saturating_sub(self.body.start) as f64 * rows as f64 / bytes.max(1) as f64).ceil() as u64
    }

    /// The file and line of a byte, for a message. Lines are counted only here, by reading up to that byte.
    pub fn place(&self, offset: u64, ends: LineEnds) -> Place {
        let file = Place::file(&self.stored.path);
        match self.line_of(offset, ends) {
            Ok(line) => file.and_line(line),
            Err(_) => file.and(format_args!("byte {offset}")),
        }
    }

    pub fn line_of(&self, offset: u64, ends: LineEnds) -> Result<u64> {
        let known = self.known_lines.lock().range(..=offset).next_back().map(|(&offset, &line)| (offset, line));
        let (mut window, (from, mut line)) = (Window::open(self)?, known.unwrap_or((0, 1)));
        for start in (from..offset).step_by(WINDOW_BYTES) {
            let len = (offset - start).min(WINDOW_BYTES as u64) as usize;
            let bytes = window.load(start, len + 1)?;
            line += ends.count(bytes, 0..len.min(bytes.len()));
        }
        self.known_lines.lock().insert(offset, line);
        Ok(line)
    }
}

/// The morsels of a table, in order.
pub fn cut<'a>(files: impl Iterator<Item = &'a TextFile>, morsel_bytes: usize) -> Vec<Morsel> {
    let counts = files.map(|file| file.morsel_count(morsel_bytes)).enumerate();
    counts.flat_map(|(file, count)| (0..count).map(move |index| Morsel { file, index })).collect()
}

/// `what` is "a line" or the like.
pub fn too_long(what: &str, bytes: usize) -> Error {
    let limit = bytes >> 20;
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
        .with_help(NAME_THE_ENCODING)
}
