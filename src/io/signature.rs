//! Tells a binary format by its first bytes, so that a file given to the wrong reader gets the right advice.

use crate::error::{Error, ErrorKind};

pub const SIGNATURE_BYTES: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub enum BinaryFormat {
    Parquet,
    IpcFile,
    IpcStream,
}

impl BinaryFormat {
    pub fn of(head: &[u8]) -> Option<Self> {
        // Each ends in bytes that text lacks, since a header may well start with the letters.
        let signatures: [(&[u8], _); 3] =
            [(b"PAR1\x15", Self::Parquet), (b"ARROW1\0\0", Self::IpcFile), (&[0xff; 4], Self::IpcStream)];
        signatures.into_iter().find(|(signature, _)| head.starts_with(signature)).map(|(_, format)| format)
    }

    pub fn in_place_of(self, expected: &str) -> Error {
        let (found, reader) = match self {
            Self::Parquet => ("a Parquet file", "read_parquet"),
            Self::IpcFile => ("an Arrow IPC file", "read_ipc"),
            Self::IpcStream => ("an Arrow IPC stream", "read_ipc"),
        };
        Error::new(ErrorKind::Data, format!("expected {expected}, found {found}"))
            .with_help(format!("read it with `{reader}`"))
    }
}
