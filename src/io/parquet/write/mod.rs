//! Writes Parquet. Every worker encodes and compresses whole row groups, which are appended to the file in order.
//!
//! The stored types follow from the record alone. Only encodings depend on the data.

mod checksums;
mod column;
mod dictionary;
mod fields;
mod footer;
mod options;
mod pages;
mod row_groups;
mod stored;

use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::sync::Arc;

use arrow::datatypes::{DataType, Schema};
use parquet::arrow::{ArrowSchemaConverter, add_encoded_arrow_schema_to_metadata};
use parquet::basic::{LogicalType, Type as Physical};
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::{SchemaDescriptor, Type, TypePtr};

use self::fields::{RowGroup, RowGroupEncoder};
use self::footer::FooterHolder;
pub use self::options::{ParquetCompression, ParquetWriteOptions};
use super::schema::{leaves_in, with_leaves, with_stored_leaves};
use crate::data::BufferPool;
use crate::error::{Error, Result};
use crate::io::paths::io_error;
use crate::io::{BatchEncoder, FileFormat, Layout};
use crate::runtime::{Job, Stream};

/// The `parquet` crate copies a column into the file a few kilobytes at a time.
const FILE_BUFFER_BYTES: usize = 256 << 10;

pub struct ParquetFormat {
    layout: Layout,
    options: ParquetWriteOptions,
}

impl ParquetFormat {
    pub fn new(layout: Layout, options: ParquetWriteOptions) -> Self {
        Self { layout, options }
    }
}

impl FileFormat for ParquetFormat {
    fn write(&self, job: &Job, stream: &Stream, file: &mut (dyn Write + Send), path: &Path) -> Result<()> {
        if self.layout.columns.is_empty() {
            return Err(Error::plan("a Parquet file needs at least one column").with_help("give the record a field"));
        }
        let failed = |cause: ParquetError| match cause {
            ParquetError::External(cause) => {
                io_error("write", path, cause.downcast().map_or_else(io::Error::other, |cause| *cause))
            }
            other => Error::internal(other),
        };
        let ParquetWriteOptions { compression, row_group_rows } = self.options;
        if row_group_rows == Some(0) {
            return Err(Error::plan("a row group cannot have 0 rows").with_help("give `row_group_rows` at least 1"));
        }
        let batches = BatchEncoder::for_parquet(&self.layout)?;
        let stored = ArrowSchemaConverter::new().schema_root("schema").convert(&batches.schema()).map_err(failed)?;
        let stored = SchemaDescriptor::new(with_stored_leaves(&stored.root_schema_ptr(), &labelled).map_err(failed)?);
        let properties = Arc::new(properties(&batches.schema(), compression));
        let encoder = RowGroupEncoder::new(&self.layout, batches, &stored, &properties, compression).map_err(failed)?;

        let file = FooterHolder::new(BufWriter::with_capacity(FILE_BUFFER_BYTES, file));
        let mut writer = SerializedFileWriter::new(file, stored.root_schema_ptr(), properties).map_err(failed)?;
        let mut footer_memory = Vec::new();
        let mut append = |row_group: RowGroup| {
            footer_memory.extend(BufferPool::charge(row_group.footer_bytes()));
            writer.next_row_group().and_then(|writer| row_group.append_to(writer)).map_err(failed)
        };
        row_groups::write_all(job, stream, &encoder, row_group_rows, &mut append)?;
        writer.flush().map_err(|cause| io_error("write", path, cause))?;
        writer.inner_mut().hold();
        writer.into_inner().map_err(failed)?.finish().map_err(|cause| io_error("write", path, cause))
    }
}

/// Nothing but a UUID is stored as plain bytes of a fixed length. The `parquet` crate labels one only under a feature.
fn labelled(leaf: &TypePtr) -> Result<TypePtr, ParquetError> {
    let info = leaf.get_basic_info();
    if leaf.get_physical_type() != Physical::FIXED_LEN_BYTE_ARRAY || info.logical_type_ref().is_some() {
        return Ok(leaf.clone());
    }
    let bytes = Type::primitive_type_builder(leaf.name(), Physical::FIXED_LEN_BYTE_ARRAY).with_length(16);
    Ok(Arc::new(bytes.with_repetition(info.repetition()).with_logical_type(Some(LogicalType::Uuid)).build()?))
}

fn properties(schema: &Schema, compression: ParquetCompression) -> WriterProperties {
    let created_by = concat!("arrowset version ", env!("CARGO_PKG_VERSION")).to_owned();
    let mut properties =
        WriterProperties::builder().set_created_by(created_by).set_compression(compression.codec()).build();
    // Only an Arrow schema has durations and zones. It names plain strings and bytes, not our forms of them.
    let mut leaves = schema.fields().iter().flat_map(|field| leaves_in(field.data_type()));
    let has_zone = |leaf: &DataType| matches!(leaf, DataType::Timestamp(_, Some(zone)) if **zone != *"UTC");
    if leaves.any(|leaf| matches!(leaf, DataType::Duration(_)) || has_zone(leaf)) {
        let plain = with_leaves(schema.fields(), &mut |leaf| match leaf {
            DataType::Utf8View => Some(DataType::Utf8),
            DataType::LargeBinary => Some(DataType::Binary),
            _ => None,
        });
        add_encoded_arrow_schema_to_metadata(&Schema::new(plain), &mut properties);
    }
    properties
}
