//! The frames between a JVM and our process. `Connection.scala` has the same, and says what each carries.
//!
//! ```text
//! | tag: u8 | count: u32 | that many u64 | length: u32 | that many bytes |, all big-endian
//! ```

use std::io::{self, Read, Write};

use crate::error::Result;
use crate::execute::cluster::Receiver;

pub const CAPACITY: u8 = 0;
pub const UPLOAD: u8 = 1;
pub const RELEASE: u8 = 2;
pub const STAGE: u8 = 3;
pub const POLL: u8 = 4;
pub const FETCH: u8 = 5;
pub const MESSAGE: u8 = 6;
pub const TASK: u8 = 7;
pub const REPORT: u8 = 8;
// Any other tag ends an answer.
pub const FAILED: u8 = 10;

pub struct Frame {
    pub tag: u8,
    pub numbers: Vec<usize>,
    pub bytes: Vec<u8>,
}

pub fn write(mut socket: impl Write, tag: u8, numbers: &[u64], bytes: &[u8]) -> io::Result<()> {
    let len = i32::try_from(bytes.len()).map_err(|_| io::Error::other("a row takes more than 2 GiB"))?;
    let mut head = vec![tag];
    head.extend((numbers.len() as u32).to_be_bytes());
    head.extend(numbers.iter().flat_map(|number| number.to_be_bytes()));
    head.extend(len.to_be_bytes());
    socket.write_all(&head).and_then(|()| socket.write_all(bytes))
}

pub fn read(socket: &mut impl Read) -> io::Result<Frame> {
    fn next<const N: usize>(socket: &mut impl Read) -> io::Result<[u8; N]> {
        let mut bytes = [0; N];
        socket.read_exact(&mut bytes).map(|()| bytes)
    }
    let ([tag], count) = (next(socket)?, u32::from_be_bytes(next(socket)?));
    let numbers = (0..count).map(|_| Ok(u64::from_be_bytes(next(socket)?) as usize)).collect::<io::Result<_>>()?;
    let mut bytes = vec![0; u32::from_be_bytes(next(socket)?) as usize];
    socket.read_exact(&mut bytes).map(|()| Frame { tag, numbers, bytes })
}

/// The answer to a `FETCH`. It is read to its end even if `receive` fails, so that the next frame can be found.
pub fn receive_messages(mut next: impl FnMut() -> Result<Frame>, receive: Receiver) -> Result<()> {
    let mut outcome = Ok(());
    while let Frame { tag: MESSAGE, bytes, .. } = next()? {
        outcome = outcome.and_then(|()| receive(bytes));
    }
    outcome
}
