//! One IPC file or stream, read by the `arrow` crate.

use std::io::{BufReader, Read};
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use arrow::error::ArrowError;
use arrow::ipc::reader::{FileReader, StreamReader};

use crate::error::{Error, ErrorKind, Place, Result, panic_text};
use crate::io::batches::columns_of;
use crate::io::inference::FileColumns;
use crate::io::paths::io_error;
use crate::io::signature::{BinaryFormat, SIGNATURE_BYTES};
use crate::io::stored_file::{StoredFile, Version};
use crate::runtime::Pushed;

/// It holds no handle, so a table may have any number of them.
pub struct IpcFile {
    pub stored: StoredFile,
    pub version: Version,
    pub schema: SchemaRef,
    /// `None` for a stream, which can be read only from its start.
    pub batches: Option<usize>,
}

impl IpcFile {
    pub fn open(stored: StoredFile) -> Result<Self> {
        let (handle, mut head) = (stored.open()?, Vec::new());
        let read = handle.tail(0).take(SIGNATURE_BYTES as u64).read_to_end(&mut head);
        read.map_err(|cause| io_error("read", &stored.path, cause))?;
        let (schema, batches) = match BinaryFormat::of(&head) {
            Some(BinaryFormat::IpcFile) => {
                let reader = guarded(&stored, || FileReader::try_new(handle.tail(0), None))?;
                (reader.schema(), Some(reader.num_batches()))
            }
            Some(BinaryFormat::IpcStream) => {
                (guarded(&stored, || StreamReader::try_new(handle.tail(0), None))?.schema(), None)
            }
            Some(other) => return Err(other.in_place_of("Arrow IPC").at(Place::file(&stored.path))),
            None => {
                return Err(Error::new(ErrorKind::Data, "expected Arrow IPC, found a file that starts otherwise")
                    .with_help("text needs `read_csv` or `read_json`; unpack an archive, and save Feather as version 2")
                    .at(Place::file(&stored.path)));
            }
        };
        Ok(Self { stored, version: handle.version, schema, batches })
    }

    /// Hands over some batches, each with its number. Those of a stream must start at 0.
    pub fn read(
        &self,
        batches: Range<usize>,
        projection: &[usize],
        take: &mut dyn FnMut(usize, RecordBatch) -> Pushed,
    ) -> Pushed {
        let (input, projection) = (self.stored.reopen(self.version)?.tail(0), Some(projection.to_vec()));
        let mut reader: Box<dyn Iterator<Item = _>> = guarded(&self.stored, || match self.batches {
            Some(_) => {
                let mut reader = FileReader::try_new(input, projection)?;
                reader.set_index(batches.start)?;
                Ok(Box::new(reader) as Box<dyn Iterator<Item = _>>)
            }
            None => Ok(Box::new(StreamReader::try_new(BufReader::new(input), projection)?)),
        })?;
        for number in batches {
            let Some(batch) = guarded(&self.stored, || reader.next().transpose())? else { break };
            take(number, batch)?;
        }
        Ok(())
    }
}

pub fn columns_in(file: &StoredFile) -> Result<FileColumns> {
    Ok(columns_of(IpcFile::open(file.clone())?.schema.fields()))
}

/// Calls into the `arrow` crate, which panics on some corrupt input.
fn guarded<T>(file: &StoredFile, call: impl FnOnce() -> Result<T, ArrowError>) -> Result<T> {
    let cause = match catch_unwind(AssertUnwindSafe(call)) {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(ArrowError::IoError(_, cause)))
            if cause.raw_os_error().is_some() || cause.get_ref().is_some_and(|inner| inner.is::<Error>()) =>
        {
            return Err(io_error("read", &file.path, cause));
        }
        Ok(Err(ArrowError::ParseError(cause))) if cause.contains("bit width of 128") => {
            return Err(Error::new(ErrorKind::Schema, "a column has integers of 128 bits, which Arrow's format lacks")
                .with_help("in Polars, cast its `Int128` to a `Decimal` before writing, or leave it out")
                .at(Place::file(&file.path)));
        }
        Ok(Err(cause)) => cause.to_string(),
        Err(panic) => panic_text(&*panic).to_owned(),
    };
    Err(Error::new(ErrorKind::Data, format!("the file is cut short or damaged: {cause}"))
        .with_help("check that its writer has finished, or copy it again")
        .at(Place::file(&file.path)))
}
