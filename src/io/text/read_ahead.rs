//! Decodes a stream on a thread of its own, while the job's thread parses what has come so far.

use std::io::{self, BufRead, Cursor, Read};
use std::sync::mpsc::{Receiver, sync_channel};

use super::input::WINDOW_BYTES;
use crate::runtime::Stop;

const BLOCKS_AHEAD: usize = 4;

/// Its thread ends at the next block after this is dropped.
pub struct ReadAhead {
    /// An empty one ends the stream.
    blocks: Receiver<io::Result<Vec<u8>>>,
    current: Cursor<Vec<u8>>,
    has_ended: bool,
}

impl ReadAhead {
    pub fn start(mut stream: impl Read + Send + 'static) -> io::Result<Self> {
        let ((sender, blocks), stop) = (sync_channel(BLOCKS_AHEAD), Stop::current());
        std::thread::Builder::new().name("arrowset-decoder".into()).spawn(move || {
            let _stoppable = stop.enter();
            loop {
                let mut block = Vec::with_capacity(WINDOW_BYTES);
                let read = (&mut stream).take(WINDOW_BYTES as u64).read_to_end(&mut block);
                if !block.is_empty() && sender.send(Ok(block)).is_err() {
                    return;
                }
                if !matches!(read, Ok(WINDOW_BYTES)) {
                    return drop(sender.send(read.map(|_| Vec::new())));
                }
            }
        })?;
        Ok(Self { blocks, current: Cursor::default(), has_ended: false })
    }
}

impl Read for ReadAhead {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        if self.current.fill_buf()?.is_empty() && !self.has_ended {
            let block = self.blocks.recv().map_err(|_| io::Error::other("the decoder has stopped"))??;
            (self.has_ended, self.current) = (block.is_empty(), Cursor::new(block));
        }
        self.current.read(bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gives_all_that_came_before_a_fault_and_then_the_fault() {
        for len in [0, 5, WINDOW_BYTES, 7 * WINDOW_BYTES + 1] {
            let (bytes, mut read) = (Vec::from_iter((0..len).map(|at| (at % 251) as u8)), Vec::new());
            ReadAhead::start(Cursor::new(bytes.clone())).unwrap().read_to_end(&mut read).unwrap();
            let broken = Cursor::new(bytes.clone()).chain(flate2::read::GzDecoder::new(&b"this is no gzip"[..]));
            assert!(ReadAhead::start(broken).unwrap().read_to_end(&mut read).is_err());
            assert!(read == bytes.repeat(2));
        }
    }
}
