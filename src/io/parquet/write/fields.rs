//! Encodes a row group field by field. One with a list or a UUID in it goes through the `parquet` crate's own writer.

use std::io::{self, Write};
use std::sync::Arc;

use arrow::datatypes::Schema;
use parquet::arrow::arrow_writer::{ArrowColumnChunk, ArrowRowGroupWriterFactory, compute_leaves};
use parquet::errors::ParquetError;
use parquet::file::properties::WriterPropertiesPtr;
use parquet::file::writer::{SerializedFileWriter, SerializedRowGroupWriter};
use parquet::schema::types::{SchemaDescriptor, Type};

use super::ParquetCompression;
use super::column::ColumnEncoder;
use super::pages::EncodedChunk;
use crate::data::{Chunk, ColumnType};
use crate::error::{Error, Result};
use crate::io::parquet::schema::leaves_in;
use crate::io::{BatchEncoder, Layout};

pub struct RowGroupEncoder {
    batches: BatchEncoder,
    encoders: Vec<Encoder>,
}

enum Encoder {
    Own(ColumnEncoder),
    /// For all the columns of the field at this position.
    Stock(usize, ArrowRowGroupWriterFactory),
}

pub struct RowGroup(Vec<Encoded>);

enum Encoded {
    Own(EncodedChunk),
    Stock(ArrowColumnChunk),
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
                let root = Type::group_type_builder(stored.name()).with_fields(alone).build()?;
                let file = SerializedFileWriter::new(io::sink(), root.into(), properties.clone())?;
                let field = Arc::new(Schema::new([schema.fields()[position].clone()]));
                encoders.push(Encoder::Stock(position, ArrowRowGroupWriterFactory::try_new(&file, field)?));
            } else {
                let labels = leaves_in(schema.field(position).data_type());
                for ((column, stored), label) in columns.iter().zip(&stored.columns()[leaf..]).zip(labels) {
                    encoders.push(Encoder::Own(ColumnEncoder::new(layout, column, stored, label, compression)));
                }
            }
            leaf += leaves_in(schema.field(position).data_type()).len();
        }
        Ok(Self { batches, encoders })
    }

    pub fn encode(&self, chunks: &[Chunk]) -> Result<RowGroup> {
        let (schema, mut columns) = (self.batches.schema(), Vec::new());
        chunks.iter().try_for_each(|chunk| self.batches.check_options(chunk))?;
        for encoder in &self.encoders {
            match encoder {
                Encoder::Own(encoder) => columns.push(Encoded::Own(encoder.encode(chunks)?)),
                Encoder::Stock(position, factory) => {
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
                    for writer in writers {
                        columns.push(Encoded::Stock(writer.close().map_err(Error::internal)?));
                    }
                }
            }
        }
        Ok(RowGroup(columns))
    }
}

impl RowGroup {
    pub fn bytes(&self) -> usize {
        let bytes = self.0.iter().map(|encoded| match encoded {
            Encoded::Own(chunk) => chunk.bytes.len(),
            Encoded::Stock(chunk) => chunk.close().bytes_written as usize,
        });
        bytes.sum()
    }

    pub fn append_to<W: Write + Send>(self, mut writer: SerializedRowGroupWriter<W>) -> Result<(), ParquetError> {
        for column in self.0 {
            match column {
                Encoded::Own(chunk) => writer.append_column(&chunk.bytes, chunk.description)?,
                Encoded::Stock(chunk) => chunk.append_to_row_group(&mut writer)?,
            }
        }
        writer.close().map(|_| ())
    }
}
