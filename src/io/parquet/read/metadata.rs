//! Decodes a file's footer, and settles what each of its columns holds.

use std::sync::Arc;

use arrow::datatypes::{DataType, Field, Fields, Schema, TimeUnit};
use arrow::ipc::convert::try_schema_from_ipc_buffer;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use parquet::arrow::ARROW_SCHEMA_META_KEY;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions};
use parquet::basic::{LogicalType, Type as Physical};
use parquet::errors::ParquetError;
use parquet::file::FOOTER_SIZE;
use parquet::file::metadata::{
    FileMetaData, FooterTail, ParquetMetaDataOptions, ParquetMetaDataReader, ParquetStatisticsPolicy,
};
use parquet::file::reader::Length;
use parquet::schema::types::{SchemaDescriptor, Type, TypePtr};

use super::input::Input;
use super::stock::guarded;
use super::writer::calendar_of;
use crate::error::{Error, ErrorKind, Result};
use crate::io::batches::{EITHER_ZONE, labelled_as_uuid};
use crate::io::parquet::corrupt;
use crate::io::parquet::schema::{leaves_in, with_leaf_fields, with_leaves, with_stored_leaves};
use crate::io::parquet::thrift::{self, Thrift};
use crate::io::signature::{BinaryFormat, SIGNATURE_BYTES};

/// The most groups around a column. A list or a map is two.
const MAX_NESTING: usize = 100;

#[derive(Clone)]
pub struct Metadata {
    /// With the types of the arrays that the stock reader gives.
    pub stock: ArrowReaderMetadata,
    /// With the types that those arrays stand for.
    pub fields: Fields,
}

fn no_footer(input: &Input) -> Error {
    match input.read(0, SIGNATURE_BYTES).ok().and_then(|head| BinaryFormat::of(head.as_slice())) {
        Some(BinaryFormat::Parquet) => corrupt("the file ends before its footer"),
        Some(other) => other.in_place_of("Parquet"),
        None => Error::new(ErrorKind::Data, "expected Parquet, found a file that starts and ends otherwise")
            .with_help("text needs `read_csv` or `read_json`; in a directory, pick the files with `*.parquet`"),
    }
}

pub fn read_metadata(input: &Input) -> Result<Metadata> {
    let too_short = || corrupt("the file is too short for its footer");
    let end = input.len().checked_sub(FOOTER_SIZE as u64).ok_or_else(too_short)?;
    let tail = input.read(end, FOOTER_SIZE)?;
    let tail = FooterTail::try_from(tail.as_slice()).map_err(|_| no_footer(input))?;
    if tail.is_encrypted_footer() {
        return Err(
            Error::new(ErrorKind::Data, "the file is encrypted").with_help("decrypt it with the program that wrote it")
        );
    }
    let len = tail.metadata_length();
    let footer = input.read(end.checked_sub(len as u64).ok_or_else(too_short)?, len)?;
    check_nesting(&footer)?;
    let stored = guarded(|| ParquetMetaDataReader::decode_schema(&footer))?;
    let has_int96 = stored.columns().iter().any(|column| column.physical_type() == Physical::INT96);
    let as_read = match has_int96 {
        true => {
            Arc::new(SchemaDescriptor::new(guarded(|| with_stored_leaves(&stored.root_schema_ptr(), &int96_as_bytes))?))
        }
        false => stored.clone(),
    };
    let options =
        ParquetMetaDataOptions::new().with_schema(as_read).with_size_stats_policy(ParquetStatisticsPolicy::SkipAll);
    let decode = |footer: &[u8], options| {
        guarded(|| ParquetMetaDataReader::decode_metadata_with_options(footer, Some(&options)))
    };
    // Rows can be read without statistics, which some writers have got wrong.
    let without_statistics = options.clone().with_column_stats_policy(ParquetStatisticsPolicy::SkipAll);
    let metadata = decode(&footer, options).or_else(|_| decode(&without_foreign_fields(&footer), without_statistics));
    let metadata = Arc::new(metadata?);
    // A file's Arrow schema mostly says how its writer held the values in memory.
    let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
    let plain = guarded(|| ArrowReaderMetadata::try_new(metadata.clone(), options))?;
    let large =
        with_leaves(plain.schema().fields(), &mut |ty| (*ty == DataType::Binary).then_some(DataType::LargeBinary));
    let fields = logical_fields(&large, &stored, metadata.file_metadata());
    if large == *plain.schema().fields() {
        return Ok(Metadata { stock: plain, fields });
    }
    let options = ArrowReaderOptions::new().with_schema(Schema::new(large).into());
    Ok(Metadata { stock: guarded(|| ArrowReaderMetadata::try_new(metadata, options))?, fields })
}

/// The stock reader would fit an `INT96` into 64 bits, and lose either its nanoseconds or its far years.
fn int96_as_bytes(leaf: &TypePtr) -> Result<TypePtr, ParquetError> {
    if leaf.get_physical_type() != Physical::INT96 {
        return Ok(leaf.clone());
    }
    let bytes = Type::primitive_type_builder(leaf.name(), Physical::FIXED_LEN_BYTE_ARRAY).with_length(12);
    Ok(Arc::new(bytes.with_repetition(leaf.get_basic_info().repetition()).build()?))
}

fn logical_fields(plain: &Fields, stored: &SchemaDescriptor, file: &FileMetaData) -> Fields {
    let written = written_schema(file);
    let written =
        Vec::from_iter(written.iter().flat_map(Schema::fields).flat_map(|field| leaves_in(field.data_type())));
    let mut written = Some(written).filter(|leaves| leaves.len() == stored.num_columns()).into_iter().flatten();
    let mut stored = stored.columns().iter();
    with_leaf_fields(plain, &mut |leaf: Field| {
        let Some(stored) = stored.next() else { return leaf };
        let is_int96 = stored.physical_type() == Physical::INT96;
        let ty = match (leaf.data_type(), written.next()) {
            _ if is_int96 => DataType::Timestamp(TimeUnit::Microsecond, Some(EITHER_ZONE.into())),
            // The `parquet` crate labels a UUID only under a cargo feature, on which no `Row`'s types may depend.
            _ if stored.logical_type_ref() == Some(&LogicalType::Uuid) => return labelled_as_uuid(leaf),
            // Parquet has no durations and no zones, so only the Arrow schema knows them.
            (DataType::Int64, Some(duration @ DataType::Duration(_))) => duration.clone(),
            (DataType::Timestamp(unit, Some(_)), Some(DataType::Timestamp(_, zone @ Some(_)))) => {
                DataType::Timestamp(*unit, zone.clone())
            }
            (ty, _) => ty.clone(),
        };
        calendar_of(file, &ty, is_int96).label(leaf.with_data_type(ty))
    })
}

/// The Arrow schema as its writer stored it. The `parquet` crate drops a zone where the unit has changed.
fn written_schema(file: &FileMetaData) -> Option<Schema> {
    let entry = file.key_value_metadata()?.iter().find(|entry| entry.key == ARROW_SCHEMA_META_KEY)?;
    let bytes = BASE64_STANDARD.decode(entry.value.as_ref()?).ok()?;
    guarded(|| try_schema_from_ipc_buffer(&bytes)).ok()
}

/// Dremio gave a column a field of its own, under the id that is now the length of a Bloom filter. Thrift passes over a
/// field of another type, but the `parquet` crate does not, so it gets an id that means nothing.
fn without_foreign_fields(footer: &[u8]) -> Vec<u8> {
    let mut mended = footer.to_vec();
    // Row groups, their columns, and the metadata of each.
    Thrift(footer).read_below(&[4, 1, 3], &mut |thrift, id, type_id| {
        if id == 15 && type_id != thrift::I32 {
            mended[footer.len() - thrift.0.len() - 1] |= 0xf0;
        }
        thrift.skip_field(type_id)
    });
    mended
}

/// The `parquet` crate recurses into groups without a limit. The numbers are field ids of the Thrift definition.
fn check_nesting(footer: &[u8]) -> Result<()> {
    // The children that each open group has left.
    let (mut open, mut is_within_limit) = (Vec::new(), None);
    Thrift(footer).read_struct(&mut |thrift, id, type_id| {
        if id != 2 {
            return thrift.skip_field(type_id);
        }
        for _ in 0..thrift.open_list()?.0 {
            let mut children = 0;
            thrift.read_struct(&mut |thrift, id, type_id| match id {
                5 => thrift.read_i32().map(|count| children = count),
                _ => thrift.skip_field(type_id),
            })?;
            open.last_mut().into_iter().for_each(|left| *left -= 1);
            open.extend((children > 0).then_some(children));
            if open.len() > 1 + MAX_NESTING {
                break;
            }
            while open.pop_if(|left| *left == 0).is_some() {}
        }
        is_within_limit = Some(open.len() <= 1 + MAX_NESTING);
        // Nothing after the schema matters.
        None
    });
    match is_within_limit.ok_or_else(|| corrupt("the footer has no schema that can be read"))? {
        true => Ok(()),
        false => Err(Error::new(ErrorKind::Limit, format!("the schema nests groups more than {MAX_NESTING} deep"))
            .with_help("write the file again with flatter columns; a list or a map counts as two groups")),
    }
}
