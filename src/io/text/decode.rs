//! Text that is compressed or in another encoding. It can only be read from its start, so it is decoded as a stream.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8};

use super::read_ahead::ReadAhead;
use crate::data::BufferPool;
use crate::error::{Error, Result};

const BUFFER_BYTES: usize = 128 << 10;
/// A stream that is read this far is worth a thread.
const LONG_STREAM_BYTES: u64 = 1 << 20;

/// What turns the bytes of a file into UTF-8.
#[derive(Clone, Copy, Default)]
pub struct Decoding {
    pub compression: Option<Compression>,
    /// `None` for UTF-8.
    pub encoding: Option<&'static Encoding>,
}

#[derive(Clone, Copy)]
pub enum Compression {
    Gzip,
    Zstd,
}

impl Compression {
    /// By the first bytes of a file, which no UTF-8 text starts with.
    pub fn of_content(head: &[u8]) -> Option<Self> {
        match head {
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            // The second is a skippable frame, which `pzstd` starts with.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Self::Zstd),
            _ => None,
        }
    }

    pub fn of_name(path: &Path) -> Option<Self> {
        let name = path.file_name()?.as_encoded_bytes();
        [Self::Gzip, Self::Zstd].into_iter().find(|compression| name.ends_with(compression.suffix().as_bytes()))
    }

    pub fn suffix(self) -> &'static str {
        match self {
            Self::Gzip => ".gz",
            Self::Zstd => ".zst",
        }
    }

    /// The name that the file would have if it were not compressed.
    pub fn without_suffix(name: &str) -> &str {
        Self::of_name(name.as_ref()).and_then(|compression| name.strip_suffix(compression.suffix())).unwrap_or(name)
    }

    /// A whole member or frame. A file may be any number of them, so threads can each compress their own text.
    pub fn compress(self, text: &[u8]) -> io::Result<Vec<u8>> {
        match self {
            Self::Gzip => {
                let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
                encoder.write_all(text).and_then(|()| encoder.finish())
            }
            Self::Zstd => {
                let mut encoder = zstd::bulk::Compressor::new(zstd::DEFAULT_COMPRESSION_LEVEL)?;
                encoder.include_checksum(true).and_then(|()| encoder.compress(text))
            }
        }
    }
}

/// The encoding that a user named.
pub fn encoding_named(label: Option<&str>) -> Result<&'static Encoding> {
    let Some(label) = label else { return Ok(UTF_8) };
    Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
        Error::plan(format!("there is no `encoding` {label:?}"))
            .with_help("use a label of the WHATWG Encoding Standard, such as \"windows-1252\" or \"shift_jis\"")
    })
}

impl Decoding {
    pub fn is_needed(self) -> bool {
        self.compression.is_some() || self.encoding.is_some()
    }

    pub fn start(self, stored: impl Read + Send + 'static) -> io::Result<Decoded> {
        let stored = BufReader::with_capacity(BUFFER_BYTES, stored);
        let mut stream: Box<dyn Read + Send> = match self.compression {
            None => Box::new(stored),
            Some(Compression::Gzip) => Box::new(flate2::bufread::MultiGzDecoder::new(stored)),
            Some(Compression::Zstd) => Box::new(zstd::Decoder::with_buffer(stored)?),
        };
        if let Some(encoding) = self.encoding {
            let (input, decoder) = (BufReader::new(stream), Some(encoding.new_decoder_without_bom_handling()));
            stream = Box::new(Transcoded { input, decoder, output: io::Cursor::default() });
        }
        Ok(Decoded { stream, start: 0, held: Vec::new(), may_read_ahead: BufferPool::workers() > 1 })
    }
}

/// A stream that can be read at rising offsets, in ranges that may overlap.
pub struct Decoded {
    stream: Box<dyn Read + Send>,
    /// The offset of `held`, which ends where the stream stands.
    start: u64,
    held: Vec<u8>,
    may_read_ahead: bool,
}

impl Decoded {
    pub fn has_passed(&self, offset: u64) -> bool {
        offset < self.start
    }

    /// Gives fewer than `len` bytes only at the end.
    pub fn read(&mut self, offset: u64, len: usize) -> io::Result<&[u8]> {
        if offset > LONG_STREAM_BYTES && std::mem::take(&mut self.may_read_ahead) {
            self.stream = Box::new(ReadAhead::start(std::mem::replace(&mut self.stream, Box::new(io::empty())))?);
        }
        let passed = offset - self.start;
        // Not at every call, or each short read after a long one would move all that is held.
        if passed > self.held.len() as u64 / 2 {
            let dropped = passed.min(self.held.len() as u64);
            self.held.drain(..dropped as usize);
            io::copy(&mut (&mut self.stream).take(passed - dropped), &mut io::sink())?;
            self.start = offset;
        }
        let from = (offset - self.start) as usize;
        let lacking = (from + len).saturating_sub(self.held.len());
        (&mut self.stream).take(lacking as u64).read_to_end(&mut self.held)?;
        Ok(&self.held[from..self.held.len().min(from + len)])
    }
}

struct Transcoded {
    input: BufReader<Box<dyn Read + Send>>,
    /// `None` once it has seen the end.
    decoder: Option<Decoder>,
    output: io::Cursor<Vec<u8>>,
}

impl Read for Transcoded {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        /// No UTF-8 holds this byte, so its row is reported or skipped as one in a UTF-8 file would be.
        const MALFORMED: u8 = 0xff;
        while let Some(decoder) = &mut self.decoder
            && self.output.fill_buf()?.is_empty()
        {
            let (input, output) = (self.input.fill_buf()?, self.output.get_mut());
            let is_last = input.is_empty();
            output.resize(input.len().max(16), 0);
            let (result, read, written) = decoder.decode_to_utf8_without_replacement(input, output, is_last);
            output.truncate(written);
            match result {
                DecoderResult::Malformed(..) => output.push(MALFORMED),
                DecoderResult::InputEmpty if is_last => self.decoder = None,
                _ => {}
            }
            self.input.consume(read);
            self.output.set_position(0);
        }
        self.output.read(bytes)
    }
}
