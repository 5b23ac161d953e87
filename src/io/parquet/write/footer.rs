//! Declares the type-defined order for floats. The `parquet` crate declares IEEE 754's, which many readers refuse.

use std::io::{self, Write};

use parquet::file::FOOTER_SIZE;

use crate::io::parquet::thrift::{STRUCT, Thrift};

/// The field id of the file's column orders, and those of the two orders.
const COLUMN_ORDERS: usize = 7;
const TYPE_DEFINED: u8 = 1;
const IEEE_754: usize = 2;

/// Passes the pages on, and holds back the page index and the footer.
pub struct FooterHolder<W> {
    file: W,
    held: Option<Vec<u8>>,
}

impl<W: Write> FooterHolder<W> {
    pub fn new(file: W) -> Self {
        Self { file, held: None }
    }

    pub fn hold(&mut self) {
        self.held = Some(Vec::new());
    }

    pub fn finish(mut self) -> io::Result<()> {
        let mut bytes = self.held.unwrap_or_default();
        let end = bytes.len() - FOOTER_SIZE;
        let len = u32::from_le(bytemuck::pod_read_unaligned(&bytes[end..end + 4])) as usize;
        let mut tags = Vec::new();
        let walked = Thrift(&bytes[end - len..end]).read_below(&[COLUMN_ORDERS], &mut |thrift, id, type_id| {
            tags.extend((id == IEEE_754).then(|| end - thrift.0.len() - 1));
            thrift.skip_field(type_id)
        });
        walked.ok_or_else(|| io::Error::other("the footer cannot be read back"))?;
        tags.into_iter().for_each(|tag| bytes[tag] = TYPE_DEFINED << 4 | STRUCT);
        self.file.write_all(&bytes).and_then(|()| self.file.flush())
    }
}

impl<W: Write> Write for FooterHolder<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut self.held {
            Some(held) => held.write(bytes),
            None => self.file.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
