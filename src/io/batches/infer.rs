//! The field types that hold Arrow's types.

use std::sync::Arc;

use arrow::datatypes::{DataType, Field, Fields};

use super::conversion::{decimal_digits, field_type};
use super::lists::item_of;
use super::spelt::is_uuid;
use super::times::{EITHER_ZONE, time_type, unit_of};
use crate::data::{ColumnType, ListKind, ListType, MAX_DECIMAL_DIGITS, Member, Shape, Storage};
use crate::io::inference::FileColumns;

pub fn columns_of(fields: &Fields) -> FileColumns {
    fields
        .iter()
        .map(|field| (field.name().clone(), (!field.data_type().is_null()).then(|| member_of(field))))
        .collect()
}

/// A column that no type holds passes for bytes, and fails only a job that uses it.
fn member_of(field: &Field) -> Member {
    let bytes = || Shape::Leaf(ColumnType::list_of(Shape::Leaf(ColumnType::UInt8))).optional_if(true);
    Member::new(field.name().clone(), shape_of_field(field).unwrap_or_else(bytes))
        .stored_as(storage_of(field.data_type()))
}

fn storage_of(ty: &DataType) -> Storage {
    match (ty, item_of(ty)) {
        (DataType::Dictionary(_, values), _) => storage_of(values),
        (DataType::Map(..), Some(entry)) if let DataType::Struct(pair) = entry.data_type() => {
            let both = pair.iter().map(|field| storage_of(field.data_type()));
            both.reduce(|key, value| key.within(&value).widest(&value.within(&key))).unwrap_or_default()
        }
        (_, Some(item)) => storage_of(item.data_type()),
        (DataType::Timestamp(unit, zone), _) => Storage {
            unit: Some(*unit),
            zone: zone.clone().filter(|zone| **zone != *EITHER_ZONE),
            ..Storage::default()
        },
        _ => {
            let digits = decimal_digits(ty).filter(|&(_, scale)| scale >= 0);
            let precision =
                digits.map(|(precision, scale)| precision.max(scale.unsigned_abs()).min(MAX_DECIMAL_DIGITS));
            Storage { unit: unit_of(ty), precision, ..Storage::default() }
        }
    }
}

/// `None` if no field type holds it.
pub fn shape_holding(ty: &DataType) -> Option<Shape> {
    let list = |item, kind| Shape::Leaf(ColumnType::List(Arc::new(ListType { item, kind })));
    Some(match (ty, item_of(ty)) {
        (DataType::Dictionary(_, values), _) => shape_holding(values)?,
        (DataType::Map(..), Some(entry)) => {
            let DataType::Struct(pair) = entry.data_type() else { return None };
            list(
                Shape::Tuple(pair.iter().map(|field| shape_of_field(field)).collect::<Option<_>>()?),
                ListKind::Entries,
            )
        }
        (_, Some(item)) => list(shape_of_field(item)?, ListKind::Vec),
        (DataType::Struct(fields), _) if !fields.is_empty() => {
            Shape::row(fields.iter().map(|field| member_of(field)).collect())
        }
        (DataType::Binary | DataType::LargeBinary | DataType::BinaryView | DataType::FixedSizeBinary(_), _) => {
            list(Shape::Leaf(ColumnType::UInt8), ListKind::Vec)
        }
        (DataType::Null, _) => Shape::Leaf(ColumnType::String).optional_if(true),
        _ => Shape::Leaf(time_type(ty).or_else(|| field_type(ty))?),
    })
}

/// For messages: the Rust type that holds it, or else a few words.
pub fn type_name(ty: &DataType) -> String {
    if let Some(shape) = shape_holding(ty) {
        return shape.to_string();
    }
    match (ty, item_of(ty), decimal_digits(ty)) {
        (DataType::Dictionary(_, values), ..) => type_name(values),
        (DataType::Map(..), ..) => "a map of such keys and values".to_owned(),
        (_, Some(item), _) => format!("a list whose item is {}", type_name(item.data_type())),
        (_, _, Some((_, scale))) => format!("a decimal with {scale} places"),
        (DataType::Interval(_), ..) => "an interval of months or days".to_owned(),
        (DataType::Union(..), ..) => "a union of types".to_owned(),
        (DataType::Struct(_), ..) => "a group without columns".to_owned(),
        (DataType::RunEndEncoded(..), ..) => "a run-end encoded column".to_owned(),
        _ => "a list of views".to_owned(),
    }
}

fn shape_of_field(field: &Field) -> Option<Shape> {
    let shape = if is_uuid(field) { Shape::Leaf(ColumnType::Uuid) } else { shape_holding(field.data_type())? };
    Some(shape.optional_if(field.is_nullable()))
}
