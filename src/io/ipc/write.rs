//! Writes an IPC file or stream. Workers encode the batches, which reach the file in order.

use std::io::{BufWriter, Write};
use std::path::Path;

use arrow::array::{RecordBatch, RecordBatchWriter};
use arrow::error::ArrowError;
use arrow::ipc::writer::{FileWriter, StreamWriter};

use super::IpcForm;
use crate::data::Chunk;
use crate::error::{Error, Result};
use crate::io::paths::io_error;
use crate::io::{BatchEncoder, FileFormat, InOrder, Layout};
use crate::kernels::size::{BATCH_BYTES, bytes_of};
use crate::runtime::{Job, Pushed, Sink, Stream};

pub struct IpcFormat {
    pub layout: Layout,
    pub form: IpcForm,
}

impl FileFormat for IpcFormat {
    fn write(&self, job: &Job, stream: &Stream, file: &mut (dyn Write + Send), path: &Path) -> Result<()> {
        let (encoder, file) = (BatchEncoder::for_ipc(&self.layout)?, BufWriter::new(file));
        match self.form {
            IpcForm::File => write_with(FileWriter::try_new(file, &encoder.schema()), &encoder, job, stream, path),
            IpcForm::Stream => write_with(StreamWriter::try_new(file, &encoder.schema()), &encoder, job, stream, path),
        }
    }
}

fn write_with(
    writer: Result<impl RecordBatchWriter + Send, ArrowError>,
    encoder: &BatchEncoder,
    job: &Job,
    stream: &Stream,
    path: &Path,
) -> Result<()> {
    let failed = |cause| match cause {
        ArrowError::IoError(_, cause) => io_error("write", path, cause),
        other => Error::internal(other),
    };
    let mut writer = writer.map_err(failed)?;
    let write: &mut (dyn FnMut(RecordBatch) -> Result<()> + Send) = &mut |batch| writer.write(&batch).map_err(failed);
    job.run(stream, &BatchSink { encoder, batch_rows: job.sizes().batch_rows, batches: InOrder::new(job, write) })?;
    writer.close().map_err(failed)
}

struct BatchSink<'a, C> {
    encoder: &'a BatchEncoder,
    batch_rows: usize,
    batches: InOrder<RecordBatch, C>,
}

/// What a filter leaves of several chunks makes one batch.
#[derive(Default)]
struct Gathered {
    parts: Vec<RecordBatch>,
    rows: usize,
    bytes: usize,
}

impl<C: FnMut(RecordBatch) -> Result<()>> BatchSink<'_, C> {
    fn hand_over(&self, gathered: &mut Gathered, morsel: usize) -> Result<()> {
        let batch = match &std::mem::take(gathered).parts[..] {
            [] => return Ok(()),
            [only] => only.clone(),
            parts => arrow::compute::concat_batches(&self.encoder.schema(), parts).map_err(Error::internal)?,
        };
        self.batches.add(morsel, batch.get_array_memory_size(), batch)
    }
}

impl<C: FnMut(RecordBatch) -> Result<()> + Send> Sink for BatchSink<'_, C> {
    type Local = Gathered;

    fn start(&self) -> Gathered {
        Gathered::default()
    }

    fn push(&self, gathered: &mut Gathered, morsel: usize, chunk: Chunk) -> Pushed {
        gathered.parts.push(self.encoder.encode(&chunk)?);
        (gathered.rows, gathered.bytes) = (gathered.rows + chunk.len(), gathered.bytes + bytes_of(&chunk));
        if gathered.rows >= self.batch_rows / 2 || gathered.bytes >= BATCH_BYTES {
            self.hand_over(gathered, morsel)?;
        }
        Ok(())
    }

    fn end_morsel(&self, gathered: &mut Gathered, morsel: usize) -> Result<()> {
        self.hand_over(gathered, morsel)?;
        self.batches.end_morsel(morsel)
    }

    fn is_too_far_ahead(&self, morsel: usize) -> bool {
        self.batches.is_too_far_ahead(morsel)
    }
}
