//! Writes Parquet. Every worker encodes and compresses whole row groups, which are appended to the file in order.
//!
//! The stored types follow from the record type alone. Only encodings depend on the data.

mod column;
mod dictionary;
mod pages;
mod row_groups;
mod stored;

use std::fs::File;
use std::io::{self, BufWriter};
use std::path::Path;
use std::sync::Arc;

use parquet::arrow::ArrowSchemaConverter;
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;

use self::column::ColumnEncoder;
use self::pages::EncodedChunk;
use crate::error::{Error, Result};
use crate::io::paths::io_error;
use crate::io::{BatchEncoder, FileFormat, Layout};
use crate::runtime::{Job, Stream};

/// The `parquet` crate copies a column into the file a few kilobytes at a time.
const FILE_BUFFER_BYTES: usize = 256 << 10;

pub struct ParquetFormat {
    layout: Layout,
}

impl ParquetFormat {
    pub fn new(layout: Layout) -> Self {
        Self { layout }
    }
}

impl FileFormat for ParquetFormat {
    fn write(&self, job: &Job, stream: &Stream, file: &File, path: &Path) -> Result<()> {
        if self.layout.columns.is_empty() {
            return Err(Error::plan("a Parquet file needs at least one column").with_help("give the record a field"));
        }
        let failed = |cause: ParquetError| match cause {
            ParquetError::External(cause) => {
                io_error("write", path, cause.downcast().map_or_else(io::Error::other, |cause| *cause))
            }
            other => Error::internal(other),
        };
        // The Arrow schema is not stored, so that other programs read plain strings and not our views.
        let schema = BatchEncoder::new(&self.layout)?.schema();
        let schema = ArrowSchemaConverter::new().schema_root("schema").convert(&schema).map_err(failed)?;
        let encoders = self.layout.columns.iter().zip(schema.columns());
        let encoders: Vec<_> =
            encoders.map(|(column, stored)| ColumnEncoder::new(&self.layout, column, stored)).collect();

        let created_by = concat!("arrowset version ", env!("CARGO_PKG_VERSION"));
        let properties = Arc::new(WriterProperties::builder().set_created_by(created_by.to_owned()).build());
        let file = BufWriter::with_capacity(FILE_BUFFER_BYTES, file);
        let mut writer = SerializedFileWriter::new(file, schema.root_schema_ptr(), properties).map_err(failed)?;
        let mut append = |chunks: Vec<EncodedChunk>| {
            let mut row_group = writer.next_row_group()?;
            chunks.into_iter().try_for_each(|chunk| row_group.append_column(&chunk.bytes, chunk.description))?;
            row_group.close().map(|_| ())
        };
        row_groups::write_all(job, stream, &encoders, &mut |chunks| append(chunks).map_err(failed))?;
        writer.close().map(|_| ()).map_err(failed)
    }
}
