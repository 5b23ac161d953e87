//! Joins the few rows that a filter leaves of each batch, since every later operator costs by the chunk too.

use std::sync::Arc;

use super::FromFn;
use crate::data::Chunk;
use crate::kernels::combine::join_chunks;
use crate::kernels::gather::retain;
use crate::kernels::size::{BATCH_BYTES, bytes_of};
use crate::runtime::{Halt, Job, Output, Pushed, Source, Stream};

/// The same rows in the same morsels.
pub fn coalesce(job: &Job, input: Stream) -> Stream {
    let (batch_rows, partitions) = (job.sizes().batch_rows, input.partition_sizes());
    let source: Arc<dyn Source> = FromFn::source(input.morsels(), move |morsel, output| {
        let mut waiting = Waiting::default();
        let read = input.read(morsel, &mut |chunk| {
            if chunk.len() > batch_rows.div_ceil(32) {
                return waiting.flush(output).and_then(|()| output(chunk));
            }
            (waiting.rows, waiting.bytes) = (waiting.rows + chunk.len(), waiting.bytes + bytes_of(&chunk));
            waiting.chunks.push(retain(&chunk));
            if 2 * waiting.rows > batch_rows || 8 * waiting.bytes > BATCH_BYTES {
                waiting.flush(output)
            } else {
                Ok(())
            }
        });
        // The rows before a bad one come first, and may be enough.
        if matches!(read, Err(Halt::Enough)) { read } else { waiting.flush(output).and(read) }
    });
    job.stream(source).with_partition_sizes(partitions)
}

#[derive(Default)]
struct Waiting {
    chunks: Vec<Chunk>,
    rows: usize,
    bytes: usize,
}

impl Waiting {
    fn flush(&mut self, output: Output) -> Pushed {
        let Self { chunks, .. } = std::mem::take(self);
        if chunks.is_empty() { Ok(()) } else { output(join_chunks(&chunks)?) }
    }
}
