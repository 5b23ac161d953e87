//! A chunk as bytes, in Arrow's IPC format.

use std::sync::Arc;

use arrow::array::{RecordBatch, RecordBatchOptions};
use arrow::datatypes::{Field, Schema};
use arrow::error::ArrowError;
use arrow::ipc::reader::StreamReader;
use arrow::ipc::writer::StreamWriter;

use crate::data::Chunk;
use crate::kernels::gather::{compact, flatten};

/// Each chunk carries its own schema, since a decimal's width may differ between chunks.
pub fn encode(chunk: &Chunk) -> Result<Vec<u8>, ArrowError> {
    // IPC sends every buffer that a string array shares, however little of it is used.
    let arrays: Vec<_> = chunk.columns().map(|column| compact(&flatten(&column))).collect();
    let fields: Vec<_> = arrays.iter().map(|array| Field::new("", array.data_type().clone(), true)).collect();
    let rows = RecordBatchOptions::new().with_row_count(Some(chunk.len()));
    let batch = RecordBatch::try_new_with_options(Arc::new(Schema::new(fields)), arrays, &rows)?;
    let mut writer = StreamWriter::try_new(Vec::new(), batch.schema_ref())?;
    writer.write(&batch)?;
    writer.into_inner()
}

pub fn decode(bytes: &[u8]) -> Result<Chunk, ArrowError> {
    let batch = StreamReader::try_new(bytes, None)?.next();
    let batch = batch.ok_or_else(|| ArrowError::IpcError("a parcel without a batch".into()))??;
    Ok(Chunk::from_arrays(batch.columns().iter().cloned(), batch.num_rows()))
}
