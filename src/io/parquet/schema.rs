//! The leaves of a schema, which are the columns of a Parquet file.

use std::sync::Arc;

use arrow::datatypes::{DataType, Field, FieldRef, Fields};
use parquet::errors::ParquetError;
use parquet::schema::types::{Type, TypePtr};

use crate::io::batches::item_of;

/// The types of the leaves in `ty`, in their order.
pub fn leaves_in(ty: &DataType) -> Vec<&DataType> {
    match ty {
        DataType::Struct(fields) => fields.iter().flat_map(|field| leaves_in(field.data_type())).collect(),
        _ => item_of(ty).map_or_else(|| vec![ty], |item| leaves_in(item.data_type())),
    }
}

/// The same fields, after `change` has seen the type of each leaf in turn and perhaps given another.
pub fn with_leaves(fields: &Fields, change: &mut impl FnMut(&DataType) -> Option<DataType>) -> Fields {
    with_leaf_fields(fields, &mut |leaf| match change(leaf.data_type()) {
        Some(ty) => leaf.with_data_type(ty),
        None => leaf,
    })
}

/// The same fields, after `change` has had each leaf in turn.
pub fn with_leaf_fields(fields: &Fields, change: &mut impl FnMut(Field) -> Field) -> Fields {
    fields.iter().map(|field| field_with_leaves(field, change)).collect()
}

fn field_with_leaves(field: &Field, change: &mut impl FnMut(Field) -> Field) -> FieldRef {
    Arc::new(field.clone().with_data_type(match field.data_type() {
        DataType::Struct(fields) => DataType::Struct(with_leaf_fields(fields, change)),
        DataType::List(item) => DataType::List(field_with_leaves(item, change)),
        DataType::Map(entry, is_sorted) => DataType::Map(field_with_leaves(entry, change), *is_sorted),
        _ => return Arc::new(change(field.clone())),
    }))
}

/// The same Parquet schema, after `change` has had each leaf.
pub fn with_stored_leaves(
    ty: &TypePtr,
    change: &impl Fn(&TypePtr) -> Result<TypePtr, ParquetError>,
) -> Result<TypePtr, ParquetError> {
    let Type::GroupType { basic_info, fields } = &**ty else { return change(ty) };
    let fields = fields.iter().map(|field| with_stored_leaves(field, change)).collect::<Result<_, _>>()?;
    Ok(Arc::new(Type::GroupType { basic_info: basic_info.clone(), fields }))
}
