//! Writes a stream as text. Every worker formats its own morsels, and the bytes reach the file in the stream's order.

use std::io::Write;
use std::path::Path;

use super::cells::{FORMAT_ROWS, Joined};
use super::decode::Compression;
use super::input::PADDING;
use crate::data::{Chunk, PoolVec};
use crate::error::{Error, Result};
use crate::io::in_order::InOrder;
use crate::io::paths::io_error;
use crate::runtime::{Job, Pushed, Sink, Stream};

/// Large enough to make the cost of a system call vanish, and small enough to be in cache when it is written.
const PIECE_BYTES: usize = 512 << 10;

/// The text that a worker has formatted and not yet handed over.
#[derive(Default)]
pub struct TextBuffer {
    bytes: PoolVec<u8>,
}

impl TextBuffer {
    pub fn append_bytes(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    pub fn append(&mut self, rows: &Joined) {
        self.append_with(rows.padded_len(), |out| rows.write(out, |_| {}));
    }

    /// `write` gets `padded_len` bytes, and fills all but their [`PADDING`].
    pub fn append_with(&mut self, padded_len: usize, write: impl FnOnce(&mut [u8])) {
        let start = self.bytes.len();
        self.bytes.resize_scratch(start + padded_len);
        write(&mut self.bytes[start..]);
        self.bytes.truncate(self.bytes.len() - PADDING);
    }
}

/// Runs `stream` into `file` after `head`, compressed if `path` says so.
///
/// `format` appends a chunk of at most [`FORMAT_ROWS`] rows.
pub fn write_text_in_order(
    job: &Job,
    stream: &Stream,
    file: &mut (dyn Write + Send),
    path: &Path,
    head: &[u8],
    format: impl Fn(&Chunk, &mut TextBuffer) -> Result<()> + Sync,
) -> Result<()> {
    let compression = Compression::of_name(path);
    let written = match compression {
        Some(compression) => compression.compress(head).and_then(|head| file.write_all(&head)),
        None => file.write_all(head),
    };
    written.map_err(|cause| io_error("write", path, cause))?;
    write_pieces(job, stream, file, path, compression, format)
}

/// The same for bytes that need not be text, and are written as they are.
pub fn write_bytes_in_order(
    job: &Job,
    stream: &Stream,
    file: &mut (dyn Write + Send),
    path: &Path,
    format: impl Fn(&Chunk, &mut TextBuffer) -> Result<()> + Sync,
) -> Result<()> {
    write_pieces(job, stream, file, path, None, format)
}

fn write_pieces(
    job: &Job,
    stream: &Stream,
    file: &mut (dyn Write + Send),
    path: &Path,
    compression: Option<Compression>,
    format: impl Fn(&Chunk, &mut TextBuffer) -> Result<()> + Sync,
) -> Result<()> {
    let pieces = InOrder::new(job, |piece: TextBuffer| {
        file.write_all(&piece.bytes).map_err(|cause| io_error("write", path, cause))
    });
    job.run(stream, &TextSink { format, compression, pieces }).map(drop)
}

struct TextSink<F, C> {
    format: F,
    compression: Option<Compression>,
    pieces: InOrder<TextBuffer, C>,
}

impl<F, C: FnMut(TextBuffer) -> Result<()>> TextSink<F, C> {
    fn hand_over(&self, buffer: &mut TextBuffer, morsel: usize) -> Result<()> {
        if buffer.bytes.is_empty() {
            return Ok(());
        }
        if let Some(compression) = self.compression {
            let compressed = compression.compress(&buffer.bytes).map_err(Error::internal)?;
            buffer.bytes.clear();
            buffer.append_bytes(&compressed);
        }
        let fresh = PoolVec::with_capacity(buffer.bytes.len().min(2 * PIECE_BYTES));
        let bytes = std::mem::replace(&mut buffer.bytes, fresh);
        self.pieces.add(morsel, bytes.len(), TextBuffer { bytes })
    }
}

impl<F: Fn(&Chunk, &mut TextBuffer) -> Result<()> + Sync, C: FnMut(TextBuffer) -> Result<()> + Send> Sink
    for TextSink<F, C>
{
    type Local = TextBuffer;

    fn start(&self) -> TextBuffer {
        TextBuffer::default()
    }

    fn push(&self, buffer: &mut TextBuffer, morsel: usize, chunk: Chunk) -> Pushed {
        for batch in chunk.batches(FORMAT_ROWS) {
            (self.format)(&batch, buffer)?;
            if buffer.bytes.len() >= PIECE_BYTES {
                self.hand_over(buffer, morsel)?;
            }
        }
        Ok(())
    }

    fn end_morsel(&self, buffer: &mut TextBuffer, morsel: usize) -> Result<()> {
        self.hand_over(buffer, morsel)?;
        self.pieces.end_morsel(morsel)
    }

    fn is_too_far_ahead(&self, morsel: usize) -> bool {
        self.pieces.is_too_far_ahead(morsel)
    }
}
