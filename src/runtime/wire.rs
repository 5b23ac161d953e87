//! Rows and values as bytes, for another process of the same binary.

use std::sync::Arc;

use arrow::array::{RecordBatch, RecordBatchOptions};
use arrow::buffer::Buffer;
use arrow::datatypes::{Field, Schema};
use arrow::ipc::reader::StreamDecoder;
use arrow::ipc::writer::StreamWriter;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::data::Chunk;
use crate::error::{Error, Result};
use crate::kernels::combine::concat;
use crate::kernels::gather::{compact, flatten};
use crate::kernels::size::bytes_of;

pub fn encode(value: &impl Serialize) -> Result<Vec<u8>> {
    postcard::to_allocvec(value).map_err(Error::internal)
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    postcard::from_bytes(bytes).map_err(Error::internal)
}

/// At least one chunk, as an IPC stream of one batch, since each batch has a cost of its own.
pub fn encode_rows(chunks: &[Chunk]) -> Result<Vec<u8>> {
    // IPC sends every buffer that a string array shares, however little of it is used.
    let joined = |column| match chunks {
        [only] => Ok(flatten(&only.column(column))),
        _ => concat(&Vec::from_iter(chunks.iter().map(|chunk| flatten(&chunk.column(column))))),
    };
    let arrays = (0..chunks[0].width()).map(|column| Ok(compact(&joined(column)?))).collect::<Result<Vec<_>>>()?;
    // Each message has its own schema, since a decimal's width may differ between them.
    let fields: Vec<_> = arrays.iter().map(|array| Field::new("", array.data_type().clone(), true)).collect();
    let rows = RecordBatchOptions::new().with_row_count(Some(chunks.iter().map(Chunk::len).sum()));
    let write = || {
        let batch = RecordBatch::try_new_with_options(Arc::new(Schema::new(fields)), arrays, &rows)?;
        let bytes = chunks.iter().map(bytes_of).sum::<usize>();
        let mut writer = StreamWriter::try_new(Vec::with_capacity(bytes + bytes / 16 + 1024), batch.schema_ref())?;
        writer.write(&batch).and_then(|()| writer.into_inner())
    };
    write().map_err(Error::internal)
}

/// The rows stay in `message`.
pub fn decode_rows(message: Vec<u8>) -> Result<Chunk> {
    let batch = StreamDecoder::new().decode(&mut Buffer::from_vec(message)).map_err(Error::internal)?;
    let batch = batch.ok_or_else(|| Error::internal("a message of rows is incomplete"))?;
    Ok(Chunk::from_arrays(batch.columns().iter().cloned(), batch.num_rows()))
}
