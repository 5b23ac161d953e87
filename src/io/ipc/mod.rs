//! Arrow's IPC formats: the file, also known as Feather, and the stream.

mod file;
mod scan;
mod write;

pub use file::columns_in;
pub use scan::{IpcTable, infer_ipc};
pub use write::IpcFormat;

#[derive(Clone, Copy, PartialEq)]
pub enum IpcForm {
    /// It ends in a list of its batches, so threads can share them out.
    File,
    Stream,
}

impl IpcForm {
    pub fn extension(self) -> &'static str {
        match self {
            Self::File => ".arrow",
            Self::Stream => ".arrows",
        }
    }
}
