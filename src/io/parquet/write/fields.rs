//! Encodes a row group field by field. One with a list or a UUID in it goes through the `parquet` crate's own writer.

use std::io::{self, Write};
use std::sync::Arc;

use arrow::datatypes::Schema;
use parquet::arrow::arrow_writer::{ArrowColumnWriter, ArrowRowGroupWriterFactory, compute_leaves};
use parquet::basic::Type as Physical;
use parquet::errors::ParquetError;
use parquet::file::properties::WriterPropertiesPtr;
use parquet::file::writer::{SerializedFileWriter, SerializedRowGroupWriter};
use parquet::schema::types::{SchemaDescriptor, Type, TypePtr};

use super::ParquetCompression;
use super::checksums::with_checksums;
use super::column::ColumnEncoder;
use super::pages::EncodedChunk;
use crate::data::{BufferPool, Chunk, ColumnType, Reservation};
use crate::error::{Error, Result};
use crate::io::parquet::schema::leaves_in;
use crate::io::{BatchEncoder, Layout};

/// In a wider file a column chunk is a page or two, so a page index would only repeat its statistics.
const MOST_INDEXED_COLUMNS: usize = 500;

pub struct RowGroupEncoder {
    batches: BatchEncoder,
    encoders: Vec<Encoder>,
    properties: WriterPropertiesPtr,
}

enum Encoder {
    Own(ColumnEncoder),
    /// For all the columns of the field at this position, with a schema of that alone.
    Stock(usize, TypePtr, ArrowRowGroupWriterFactory),
}

pub struct RowGroup {
    columns: Vec<EncodedChunk>,
    _memory: Vec<Reservation>,
}

impl RowGroupEncoder {
    pub fn new(
        layout: &Layout,
        batches: BatchEncoder,
        stored: &SchemaDescriptor,
        properties: &WriterPropertiesPtr,
        compression: ParquetCompression,
    ) -> Result<Self, ParquetError> {
        let (schema, mut encoders, mut leaf) = (batches.schema(), Vec::new(), 0);
        for (position, columns) in layout.columns.chunk_by(|a, b| a.path[0] == b.path[0]).enumerate() {
            if columns.iter().any(|column| matches!(column.ty, ColumnType::List(_) | ColumnType::Uuid)) {
                let alone = vec![stored.root_schema().get_fields()[position].clone()];
                let root = Arc::new(Type::group_type_builder(stored.name()).with_fields(alone).build()?);
                let file = SerializedFileWriter::new(io::sink(), root.clone(), properties.clone())?;
                let field = Arc::new(Schema::new([schema.fields()[position].clone()]));
                encoders.push(Encoder::Stock(position, root, ArrowRowGroupWriterFactory::try_new(&file, field)?));
            } else {
                let labels = leaves_in(schema.field(position).data_type());
                for ((column, stored), label) in columns.iter().zip(&stored.columns()[leaf..]).zip(labels) {
                    encoders.push(Encoder::Own(ColumnEncoder::new(layout, column, stored, label, compression)));
                }
            }
            leaf += leaves_in(schema.field(position).data_type()).len();
        }
        Ok(Self { batches, encoders, properties: properties.clone() })
    }

    pub fn width(&self) -> usize {
        self.encoders.len()
    }

    pub fn encode(&self, chunks: &[Chunk]) -> Result<RowGroup> {
        let (schema, mut columns, mut memory) = (self.batches.schema(), Vec::<EncodedChunk>::new(), Vec::new());
        chunks.iter().try_for_each(|chunk| self.batches.check_options(chunk))?;
        for encoder in &self.encoders {
            let before = columns.len();
            match encoder {
                Encoder::Own(encoder) => columns.push(encoder.encode(chunks)?),
                Encoder::Stock(position, root, factory) => {
                    let mut writers = factory.create_column_writers(0).map_err(Error::internal)?;
                    for chunk in chunks {
                        let array = self.batches.encode_field(*position, chunk)?;
                        let leaves = compute_leaves(schema.field(*position), &array).map_err(Error::internal)?;
                        writers
                            .iter_mut()
                            .zip(&leaves)
                            .try_for_each(|(writer, leaf)| writer.write(leaf))
                            .map_err(Error::internal)?;
                    }
                    columns.append(&mut self.chunks_of(writers, root)?);
                }
            }
            memory.extend(BufferPool::charge(columns[before..].iter().map(|column| column.bytes.len()).sum()));
        }
        if columns.len() > MOST_INDEXED_COLUMNS {
            for EncodedChunk { description, .. } in &mut columns {
                (description.column_index, description.offset_index) = (None, None);
            }
        }
        Ok(RowGroup { columns, _memory: memory })
    }

    /// The stock writer gives up its pages only to a file.
    fn chunks_of(&self, writers: Vec<ArrowColumnWriter>, root: &TypePtr) -> Result<Vec<EncodedChunk>> {
        let written = || -> Result<_, ParquetError> {
            let mut file = SerializedFileWriter::new(Vec::new(), root.clone(), self.properties.clone())?;
            let (mut row_group, mut descriptions) = (file.next_row_group()?, Vec::new());
            for writer in writers {
                let chunk = writer.close()?;
                descriptions.push(chunk.close().clone());
                chunk.append_to_row_group(&mut row_group)?;
            }
            Ok((row_group.close()?, descriptions, file.into_inner()?))
        };
        let (row_group, descriptions, bytes) = written().map_err(Error::internal)?;
        let chunks = row_group.columns().iter().zip(descriptions).map(|(stored, mut description)| {
            // Its bounds for floats are in an order that the footer does not declare.
            if matches!(stored.column_type(), Physical::FLOAT | Physical::DOUBLE) {
                description.metadata =
                    description.metadata.into_builder().clear_statistics().build().map_err(Error::internal)?;
                description.column_index = None;
            }
            let (start, len) = stored.byte_range();
            with_checksums(&bytes[start as usize..][..len as usize], description)
        });
        chunks.collect()
    }
}

impl RowGroup {
    pub fn bytes(&self) -> usize {
        self.columns.iter().map(|chunk| chunk.bytes.len()).sum()
    }

    /// About what its description takes in memory until the footer is written, and then once more in the footer.
    pub fn footer_bytes(&self) -> usize {
        let is_indexed = self.columns.len() <= MOST_INDEXED_COLUMNS;
        self.columns.len() * if is_indexed { 1800 } else { 900 }
    }

    pub fn append_to<W: Write + Send>(self, mut writer: SerializedRowGroupWriter<W>) -> Result<(), ParquetError> {
        self.columns.into_iter().try_for_each(|chunk| writer.append_column(&chunk.bytes, chunk.description))?;
        writer.close().map(|_| ())
    }
}
