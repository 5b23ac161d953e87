//! The field types that hold Arrow's types.

use std::sync::Arc;

use arrow::datatypes::{DataType, Field, Fields};

use super::conversion::field_type;
use super::lists::item_of;
use super::spelt::is_uuid;
use super::times::time_type;
use crate::data::{ColumnType, ListKind, ListType, Member, Shape};
use crate::error::{Error, ErrorKind, Result};
use crate::io::inference::FileColumns;

pub fn columns_of(fields: &Fields) -> Result<FileColumns> {
    let column = |field: &Field| {
        let shape = (!field.data_type().is_null()).then(|| shape_of_field(field).ok_or_else(|| no_type(field)));
        Ok((field.name().clone(), shape.transpose()?))
    };
    fields.iter().map(|field| column(field)).collect()
}

/// `None` if no field type holds it.
pub fn shape_holding(ty: &DataType) -> Option<Shape> {
    let list = |item, kind| Shape::Leaf(ColumnType::List(Arc::new(ListType { item, kind })));
    Some(match (ty, item_of(ty)) {
        (DataType::Dictionary(_, values), _) => shape_holding(values)?,
        (DataType::Map(..), Some(entry)) => {
            let DataType::Struct(pair) = entry.data_type() else { return None };
            list(Shape::Tuple(pair.iter().map(|field| shape_of_field(field)).collect::<Option<_>>()?), ListKind::Map)
        }
        (_, Some(item)) => list(shape_of_field(item)?, ListKind::Vec),
        (DataType::Struct(fields), _) if !fields.is_empty() => {
            let member = |field: &Field| Some(Member::new(field.name().clone(), shape_of_field(field)?));
            Shape::row(fields.iter().map(|field| member(field)).collect::<Option<_>>()?)
        }
        (DataType::Binary | DataType::LargeBinary | DataType::BinaryView | DataType::FixedSizeBinary(_), _) => {
            list(Shape::Leaf(ColumnType::UInt8), ListKind::Vec)
        }
        (DataType::Null, _) => Shape::Leaf(ColumnType::String).optional_if(true),
        _ => Shape::Leaf(time_type(ty).or_else(|| field_type(ty))?),
    })
}

fn shape_of_field(field: &Field) -> Option<Shape> {
    let shape = if is_uuid(field) { Shape::Leaf(ColumnType::Uuid) } else { shape_holding(field.data_type())? };
    Some(shape.optional_if(field.is_nullable()))
}

fn no_type(field: &Field) -> Error {
    Error::new(ErrorKind::Schema, format!("column `{}`: no field type holds {}", field.name(), field.data_type()))
        .with_help("read a struct that leaves this column out")
}
