//! Carries the label of a UUID between Parquet's schema and Arrow's.
//!
//! The `parquet` crate does so only under a cargo feature, on which neither a file nor a `Row`'s types may depend.

use std::sync::Arc;

use arrow::datatypes::Fields;
use parquet::arrow::arrow_reader::ArrowReaderMetadata;
use parquet::basic::{LogicalType, Type as Physical};
use parquet::errors::ParquetError;
use parquet::schema::types::{Type, TypePtr};

use super::schema::with_leaf_fields;
use crate::io::batches::labelled_as_uuid;

/// The fields of a file.
pub fn labelled_fields(file: &ArrowReaderMetadata) -> Fields {
    let mut stored = file.parquet_schema().columns().iter();
    with_leaf_fields(file.schema().fields(), &mut |leaf| match stored.next().and_then(|leaf| leaf.logical_type_ref()) {
        Some(LogicalType::Uuid) => labelled_as_uuid(leaf),
        _ => leaf,
    })
}

/// A schema to write, in which nothing but a UUID is stored as plain bytes of a fixed length.
pub fn labelled_schema(ty: &TypePtr) -> Result<TypePtr, ParquetError> {
    Ok(match &**ty {
        Type::GroupType { basic_info, fields } => {
            let fields = fields.iter().map(labelled_schema).collect::<Result<_, _>>()?;
            Arc::new(Type::GroupType { basic_info: basic_info.clone(), fields })
        }
        Type::PrimitiveType { basic_info, physical_type: Physical::FIXED_LEN_BYTE_ARRAY, type_length, .. }
            if basic_info.logical_type_ref().is_none() =>
        {
            let bytes = Type::primitive_type_builder(ty.name(), Physical::FIXED_LEN_BYTE_ARRAY);
            let bytes = bytes.with_length(*type_length).with_repetition(basic_info.repetition());
            Arc::new(bytes.with_logical_type(Some(LogicalType::Uuid)).build()?)
        }
        _ => ty.clone(),
    })
}
