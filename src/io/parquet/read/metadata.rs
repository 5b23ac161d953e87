//! Decodes a file's footer, and settles the Arrow type that each of its columns is read as.

use std::sync::Arc;

use arrow::datatypes::{DataType, Schema, TimeUnit};
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions};
use parquet::arrow::parquet_to_arrow_schema;
use parquet::basic::Type;
use parquet::file::FOOTER_SIZE;
use parquet::file::metadata::{
    FileMetaData, FooterTail, ParquetMetaDataOptions, ParquetMetaDataReader, ParquetStatisticsPolicy,
};
use parquet::file::reader::Length;

use super::input::Input;
use super::stock::guarded;
use super::thrift::Thrift;
use crate::error::{Error, ErrorKind, Result};
use crate::io::batches::EITHER_ZONE;
use crate::io::parquet::corrupt;
use crate::io::parquet::schema::{leaves_in, with_leaves};

/// The most groups around a column. A list or a map is two.
const MAX_NESTING: usize = 100;

pub fn read_metadata(input: &Input) -> Result<ArrowReaderMetadata> {
    let too_short = || corrupt("the file is too short for its footer");
    let end = input.len().checked_sub(FOOTER_SIZE as u64).ok_or_else(too_short)?;
    let tail = input.read(end, FOOTER_SIZE)?;
    let tail = guarded(|| FooterTail::try_from(tail.as_slice()))?;
    if tail.is_encrypted_footer() {
        return Err(
            Error::new(ErrorKind::Data, "the file is encrypted").with_help("decrypt it with the program that wrote it")
        );
    }
    let len = tail.metadata_length();
    let footer = input.read(end.checked_sub(len as u64).ok_or_else(too_short)?, len)?;
    check_nesting(&footer)?;
    let options = ParquetMetaDataOptions::new()
        .with_schema(guarded(|| ParquetMetaDataReader::decode_schema(&footer))?)
        .with_size_stats_policy(ParquetStatisticsPolicy::SkipAll);
    let decode = |options| guarded(|| ParquetMetaDataReader::decode_metadata_with_options(&footer, Some(&options)));
    // Rows can be read without statistics, which some writers have got wrong.
    let without_statistics = options.clone().with_column_stats_policy(ParquetStatisticsPolicy::SkipAll);
    let metadata = Arc::new(decode(options).or_else(|_| decode(without_statistics))?);
    // A file's Arrow schema mostly says how its writer held the values in memory.
    let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
    let plain = guarded(|| ArrowReaderMetadata::try_new(metadata.clone(), options))?;
    let refined = refined(plain.schema(), metadata.file_metadata());
    if refined.fields() == plain.schema().fields() {
        return Ok(plain);
    }
    guarded(|| ArrowReaderMetadata::try_new(metadata, ArrowReaderOptions::new().with_schema(refined.into())))
}

fn refined(plain: &Schema, file: &FileMetaData) -> Schema {
    let written = guarded(|| parquet_to_arrow_schema(file.schema_descr(), file.key_value_metadata())).ok();
    let mut written = written.iter().flat_map(Schema::fields).flat_map(|field| leaves_in(field.data_type()));
    let mut stored = file.schema_descr().columns().iter().map(|column| column.physical_type());
    Schema::new(with_leaves(plain.fields(), &mut |ty| match (ty, stored.next(), written.next()) {
        // Nanoseconds would wrap outside the years 1677 to 2262.
        (DataType::Timestamp(..), Some(Type::INT96), _) => {
            Some(DataType::Timestamp(TimeUnit::Microsecond, Some(EITHER_ZONE.into())))
        }
        // Parquet has no type for a duration, so only the Arrow schema knows the unit.
        (DataType::Int64, _, Some(duration @ DataType::Duration(_))) => Some(duration.clone()),
        (DataType::Binary, ..) => Some(DataType::LargeBinary),
        _ => None,
    }))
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
