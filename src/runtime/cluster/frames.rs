//! A socket that hands timely only whole, checked frames.
//!
//! timely panics on any I/O error. So a fault is reported to our own thread instead, and timely is shown its usual
//! end of a stream, a header of length zero. This relies on the layout of its `MessageHeader`, so timely is pinned.

use std::io::{self, Cursor, ErrorKind, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::Arc;
use std::time::Duration;

use timely::communication::allocator::zero_copy::stream::Stream;

use super::packet::FRAGMENT_BYTES;

/// Six big-endian words: channel, source, first target, end of targets, length, sequence number.
const HEADER_BYTES: usize = 48;
const LONGEST_FRAME: usize = 2 * FRAGMENT_BYTES;

pub struct Frames {
    connection: Arc<Connection>,
    /// What is left of the last frame that was read.
    frame: Cursor<Vec<u8>>,
    has_ended: bool,
}

pub struct Connection {
    pub socket: TcpStream,
    /// This rank and the other.
    pub ranks: [usize; 2],
    pub timeout: Duration,
    /// Gets the reason, after timely has been given every frame before the fault.
    pub report_loss: Box<dyn Fn(String) + Send + Sync>,
}

impl Frames {
    pub fn new(connection: Arc<Connection>) -> Self {
        Self { connection, frame: Cursor::default(), has_ended: false }
    }

    fn read_frame(&mut self) -> io::Result<()> {
        let (mut socket, [own, other]) = (&self.connection.socket, self.connection.ranks);
        let mut header = [0; HEADER_BYTES];
        socket.read_exact(&mut header)?;
        let word = |index: usize| u64::from_be_bytes(header.as_chunks().0[index]);
        let (route, length) = ([word(1), word(2), word(3)], word(4));
        if length == 0 {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        if length > LONGEST_FRAME as u64 || route != [other, own, own + 1].map(|rank| rank as u64) {
            return Err(io::Error::other(format!(
                "it sent a frame that is oversized or misaddressed ({length} bytes)"
            )));
        }
        let frame = self.frame.get_mut();
        frame.clear();
        frame.extend_from_slice(&header);
        if socket.take(length).read_to_end(frame)? < length as usize {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        Ok(())
    }
}

impl Read for Frames {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        if self.frame.position() == self.frame.get_ref().len() as u64 && !self.has_ended {
            if let Err(cause) = self.read_frame() {
                (self.connection.report_loss)(match cause.kind() {
                    ErrorKind::UnexpectedEof | ErrorKind::ConnectionReset => "it was closed".to_owned(),
                    ErrorKind::WouldBlock | ErrorKind::TimedOut => {
                        format!("it was silent for {:?}", self.connection.timeout)
                    }
                    _ => cause.to_string(),
                });
                self.connection.close();
                (*self.frame.get_mut(), self.has_ended) = (vec![0; HEADER_BYTES], true);
            }
            self.frame.set_position(0);
        }
        self.frame.read(bytes)
    }
}

impl Write for Frames {
    /// A failure closes the socket, and so is reported by its reader.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        (&self.connection.socket).write_all(bytes).unwrap_or_else(|_| self.connection.close());
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Stream for Frames {
    fn try_clone(&self) -> io::Result<Self> {
        Ok(Self::new(self.connection.clone()))
    }

    fn set_nonblocking(&self, nonblocking: bool) -> io::Result<()> {
        self.connection.socket.set_nonblocking(nonblocking)
    }

    fn shutdown(&self, _: Shutdown) -> io::Result<()> {
        self.connection.close();
        Ok(())
    }
}

impl Connection {
    /// Also wakes the threads that wait on the socket.
    pub fn close(&self) {
        let _may_be_closed_already = self.socket.shutdown(Shutdown::Both);
    }
}

#[cfg(test)]
mod tests {
    use std::net::TcpListener;
    use std::sync::mpsc::channel;

    use timely::communication::networking::MessageHeader;

    use super::*;

    fn frame(length: usize, body: &[u8]) -> Vec<u8> {
        let mut bytes = Vec::new();
        let header = MessageHeader { channel: 7, source: 1, target_lower: 0, target_upper: 1, length, seqno: 9 };
        header.write_to(&mut bytes).unwrap();
        [&bytes, body].concat()
    }

    #[test]
    fn a_bad_frame_ends_the_stream_cleanly_after_the_good_ones() {
        for (bad, reason) in
            [(frame(1 << 40, b"x"), "oversized"), (frame(9, b"cut"), "closed"), (vec![0xff; 60], "oversized")]
        {
            let listener = TcpListener::bind("127.0.0.1:0").unwrap();
            TcpStream::connect(listener.local_addr().unwrap())
                .unwrap()
                .write_all(&[frame(2, b"ok"), bad].concat())
                .unwrap();
            let (reasons, reported) = channel();
            let report_loss = Box::new(move |reason| reasons.send(reason).unwrap());
            let connection =
                Connection { socket: listener.accept().unwrap().0, ranks: [0, 1], timeout: Duration::MAX, report_loss };
            let mut seen = Vec::new();
            Frames::new(connection.into()).read_to_end(&mut seen).unwrap();
            assert_eq!(seen, [frame(2, b"ok"), vec![0; HEADER_BYTES]].concat());
            assert!(reported.recv().unwrap().contains(reason));
        }
    }
}
