//! Between a table's schema, the columns of its files, and a record.

use std::sync::Arc;

use arrow::datatypes::{DataType as Arrow, Field, Fields, Schema, TimeUnit};
use delta_kernel::engine::arrow_conversion::TryIntoArrow;
use delta_kernel::schema::{ArrayType, ColumnMetadataKey, DataType, MapType, MetadataValue, StructField, StructType};
use parquet::arrow::PARQUET_FIELD_ID_META_KEY;

use crate::error::{Error, ErrorKind, Place, Result};
use crate::io::batches::EITHER_ZONE;

pub fn arrow_fields(table: &StructType) -> Result<Fields> {
    let schema: Schema = table.try_into_arrow().map_err(|cause| Error::new(ErrorKind::Schema, cause.to_string()))?;
    Ok(schema.fields)
}

/// What a column is called in files and in the log's statistics and partition values.
pub fn physical_name(field: &StructField) -> &str {
    match field.get_config_value(&ColumnMetadataKey::ColumnMappingPhysicalName) {
        Some(MetadataValue::String(name)) => name,
        _ => field.name(),
    }
}

/// A file's fields under the table's names. One that the table has dropped gets a name that nothing matches.
pub fn renamed(stored: &Fields, table: &StructType) -> Fields {
    let rename = |(position, field): (usize, &Arc<Field>)| {
        let id = field.metadata().get(PARQUET_FIELD_ID_META_KEY).and_then(|id| id.parse().ok());
        let by_name = || table.fields().find(|own| physical_name(own) == field.name());
        let by_id = || table.fields().find(|own| id.is_some() && own.column_mapping_id() == id);
        let in_any_case = || table.fields().find(|own| physical_name(own).eq_ignore_ascii_case(field.name()));
        match by_name().or_else(by_id).or_else(in_any_case) {
            Some(own) => retyped(field, own.data_type()).with_name(own.name()),
            None => Field::clone(field).with_name(format!("(dropped column {position})")),
        }
    };
    stored.iter().enumerate().map(rename).collect()
}

fn retyped(field: &Field, table: &DataType) -> Field {
    field.clone().with_data_type(match (field.data_type(), table) {
        (Arrow::Struct(inner), DataType::Struct(own)) => Arrow::Struct(renamed(inner, own)),
        (Arrow::List(item), DataType::Array(own)) => Arrow::List(retyped(item, own.element_type()).into()),
        (Arrow::Map(entry, is_sorted), DataType::Map(own)) if let Arrow::Struct(pair) = entry.data_type() => {
            let pair = pair.iter().zip([own.key_type(), own.value_type()]).map(|(field, own)| retyped(field, own));
            Arrow::Map(Field::clone(entry).with_data_type(Arrow::Struct(pair.collect())).into(), *is_sorted)
        }
        // The table says whether it has a zone, whatever the file does.
        (Arrow::Timestamp(unit, _), _) => Arrow::Timestamp(*unit, Some(EITHER_ZONE.into())),
        (other, _) => other.clone(),
    })
}

/// The schema for a new table. As in Spark, every column may be null.
pub fn of_fields(fields: &Fields) -> Result<StructType> {
    let column = |field: &Arc<Field>| {
        let ty = type_of(field.data_type()).map_err(|error| error.at(Place::column(field.name())))?;
        Ok(StructField::nullable(field.name(), ty))
    };
    let columns = fields.iter().map(column).collect::<Result<Vec<_>>>()?;
    StructType::try_new(columns).map_err(|cause| Error::new(ErrorKind::Schema, cause.to_string()))
}

fn type_of(ty: &Arrow) -> Result<DataType> {
    let refuse = |what: &str, help: &str| {
        Err(Error::new(ErrorKind::Schema, format!("Delta has no type for {what}")).with_help(help))
    };
    Ok(match ty {
        Arrow::Boolean => DataType::BOOLEAN,
        Arrow::Int8 => DataType::BYTE,
        Arrow::Int16 => DataType::SHORT,
        Arrow::Int32 => DataType::INTEGER,
        Arrow::Int64 => DataType::LONG,
        Arrow::Float32 => DataType::FLOAT,
        Arrow::Float64 => DataType::DOUBLE,
        Arrow::Utf8View => DataType::STRING,
        Arrow::LargeBinary => DataType::BINARY,
        Arrow::Date32 => DataType::DATE,
        Arrow::Timestamp(TimeUnit::Microsecond, Some(_)) => DataType::TIMESTAMP,
        Arrow::Timestamp(TimeUnit::Microsecond, None) => DataType::TIMESTAMP_NTZ,
        Arrow::Decimal128(precision, scale) => {
            DataType::decimal(*precision, scale.unsigned_abs()).map_err(Error::internal)?
        }
        Arrow::Struct(fields) => of_fields(fields)?.into(),
        Arrow::List(item) => ArrayType::new(type_of(item.data_type())?, true).into(),
        Arrow::Map(entry, _) if let Arrow::Struct(pair) = entry.data_type() => {
            MapType::new(type_of(pair[0].data_type())?, type_of(pair[1].data_type())?, true).into()
        }
        Arrow::Timestamp(..) => {
            return refuse("a timestamp in another unit than microseconds", "leave `#[record(nanoseconds)]` out");
        }
        _ if ty.is_unsigned_integer() => return refuse("an unsigned integer", "convert it, as with `.cast::<i64>()`"),
        _ => return refuse("a time of day, a duration or a UUID", "convert it to a number, or with `.to_string()`"),
    })
}

/// Whether the values of one of our columns can stand in one of the table's.
pub fn fits(ours: &Field, table: &DataType, may_be_null: bool) -> bool {
    (may_be_null || !ours.is_nullable())
        && match (ours.data_type(), table) {
            (Arrow::Struct(fields), DataType::Struct(own)) => {
                let has_place = |field: &Arc<Field>| {
                    own.field(field.name()).is_some_and(|own| fits(field, own.data_type(), own.is_nullable()))
                };
                fields.iter().all(has_place)
                    && own.fields().all(|own| own.is_nullable() || fields.find(own.name()).is_some())
            }
            (Arrow::List(item), DataType::Array(own)) => fits(item, own.element_type(), own.contains_null()),
            (Arrow::Map(entry, _), DataType::Map(own)) if let Arrow::Struct(pair) = entry.data_type() => {
                fits(&pair[0], own.key_type(), false) && fits(&pair[1], own.value_type(), own.value_contains_null())
            }
            (ty, _) => type_of(ty).is_ok_and(|ty| ty == *table),
        }
}
