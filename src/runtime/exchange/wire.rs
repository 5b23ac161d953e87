//! Shuffle blocks as bytes. Many small ones share a message, since a batch in Arrow's IPC format has a cost of its own.
//!
//! ```text
//! | an IPC stream of one batch, with the rows of them all | bucket, morsel and rows of each block | their number |
//! ```

use std::collections::VecDeque;
use std::sync::Arc;

use arrow::array::{RecordBatch, RecordBatchOptions};
use arrow::buffer::Buffer;
use arrow::datatypes::{Field, Schema};
use arrow::error::ArrowError;
use arrow::ipc::reader::StreamDecoder;
use arrow::ipc::writer::StreamWriter;

use super::ShuffleBlock;
use crate::data::Chunk;
use crate::error::{Error, Result};
use crate::kernels::combine::concat;
use crate::kernels::gather::{compact, flatten};
use crate::runtime::Job;

const WORD_BYTES: usize = size_of::<u64>();

/// Takes one of `blocks` from the front, unless there is none, and more while they fit about `bytes`.
pub fn encode_some(blocks: &mut VecDeque<ShuffleBlock>, bytes: usize) -> Result<Option<Vec<u8>>> {
    if blocks.is_empty() {
        return Ok(None);
    }
    let totals = blocks.iter().scan(0, |total, block| Some(*total + block.rows.bytes()).inspect(|sum| *total = *sum));
    let taken: Vec<_> = blocks.drain(..totals.take_while(|&total| total <= bytes).count().max(1)).collect();
    let chunks = taken.iter().map(|block| block.rows.load()).collect::<Result<Vec<_>>>()?;
    // IPC sends every buffer that a string array shares, however little of it is used.
    let joined = |column| concat(&chunks.iter().map(|chunk| flatten(&chunk.column(column))).collect::<Vec<_>>());
    let arrays = (0..chunks[0].width()).map(|column| Ok(compact(&joined(column)?))).collect::<Result<Vec<_>>>()?;
    // Each message has its own schema, since a decimal's width may differ between them.
    let fields: Vec<_> = arrays.iter().map(|array| Field::new("", array.data_type().clone(), true)).collect();
    let rows = RecordBatchOptions::new().with_row_count(Some(chunks.iter().map(Chunk::len).sum()));
    let write = || {
        let batch = RecordBatch::try_new_with_options(Arc::new(Schema::new(fields)), arrays, &rows)?;
        let room = taken.iter().map(|block| block.rows.bytes()).sum::<usize>() + 4096;
        let mut writer = StreamWriter::try_new(Vec::with_capacity(room), batch.schema_ref())?;
        writer.write(&batch).and_then(|()| writer.into_inner())
    };
    let mut message = write().map_err(Error::internal)?;
    let words = taken.iter().flat_map(|block| [block.bucket, block.morsel, block.rows.len()]).chain([taken.len()]);
    message.extend(words.flat_map(|word| (word as u64).to_le_bytes()));
    Ok(Some(message))
}

/// The rows stay in `message`, which may then be spilled.
pub fn decode(job: &Job, message: Buffer) -> Result<Vec<ShuffleBlock>> {
    let blocks = parse(&message).map_err(Error::internal)?;
    job.keep_together(blocks.iter().map(|block| &block.rows))?;
    Ok(blocks)
}

fn parse(message: &Buffer) -> Result<Vec<ShuffleBlock>, ArrowError> {
    let broken = || ArrowError::IpcError("a message of blocks is incomplete".into());
    let mut words = message.as_rchunks::<WORD_BYTES>().1.iter().rev().map(|word| u64::from_le_bytes(*word) as usize);
    let listed = words.next().and_then(|count| count.checked_mul(3)).ok_or_else(broken)?;
    let table: Vec<_> = words.take(listed).rev().collect();
    let mut stream = message.slice_with_length(0, message.len() - (table.len() + 1) * WORD_BYTES);
    let batch = StreamDecoder::new().decode(&mut stream)?.ok_or_else(broken)?;
    let (rows, mut first) = (Chunk::from_arrays(batch.columns().iter().cloned(), batch.num_rows()), 0);
    let block = |&[bucket, morsel, len]: &[usize; 3]| {
        let own = (len <= rows.len() - first).then(|| rows.slice(first, len)).ok_or_else(broken)?;
        first += len;
        Ok(ShuffleBlock { bucket, morsel, rows: own.into() })
    };
    table.as_chunks().0.iter().map(block).collect()
}
