//! From an array of any Arrow type to the physical array of a field. No value changes.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, PrimitiveArray};
use arrow::buffer::ScalarBuffer;
use arrow::datatypes::{
    ArrowNativeType, ArrowPrimitiveType, DataType, Decimal32Type, Decimal64Type, Decimal128Type, Decimal256Type, Field,
    Float16Type,
};
use arrow::downcast_dictionary_array;
use hashbrown::HashMap;
use parking_lot::Mutex;

use super::infer::{shape_holding, type_name};
use super::lists::ListConversion;
use super::numbers::{convert_each, exact_floats, rescale, whole_floats, widening};
use super::spelt::{binary_as_text, parsed, uuids_from_bytes, views};
use super::times::Retiming;
use crate::data::{Column, ColumnType, MAX_DECIMAL_DIGITS, Native, PoolVec, Rows, Shape, null_array, unscaled};
use crate::error::{Error, ErrorKind, Result};

/// How the arrays of one input column become those of its field.
#[derive(Clone)]
pub struct Conversion {
    ty: ColumnType,
    step: Step,
}

#[derive(Clone)]
enum Step {
    /// The values are right, though their label or the form of their strings may not be.
    Keep,
    Widen(fn(&dyn Array) -> ArrayRef),
    /// Integers, or decimals of this scale, to `f64`. pandas makes floats of the integers in a file that has a gap.
    ExactFloats(u8),
    /// The other way.
    WholeFloats,
    /// Integers or unscaled decimals, times ten to this power.
    Rescale(u32),
    Retime(Retiming),
    /// Strings to characters, variants or UUIDs.
    Parse,
    Lists(Arc<ListConversion>),
    AllNull,
}

/// The converted values of the dictionaries seen so far, so that batches which share one still do afterwards.
#[derive(Default)]
pub struct Dictionaries {
    /// By address. The original is kept so that its address is not used again.
    converted: Mutex<HashMap<(usize, ColumnType), (ArrayRef, ArrayRef)>>,
}

impl Conversion {
    pub fn new(field: &Field, ty: &ColumnType) -> Result<Self> {
        let from = field.data_type();
        let plain = if let DataType::Dictionary(_, values) = from { values } else { from };
        let step = match ty {
            ColumnType::List(list) if let Some(lists) = ListConversion::new(plain, list) => {
                Some(Step::Lists(lists?.into()))
            }
            _ if plain.is_temporal() => Retiming::between(field, plain, ty).map(Step::Retime),
            _ => Step::between(plain, ty),
        };
        let step = step.ok_or_else(|| mismatch(plain, ty))?;
        Ok(Self { ty: ty.clone(), step })
    }

    /// Converts any array but a dictionary. Times and decimals may come with or without their labels.
    pub fn array(&self, array: &ArrayRef) -> Result<ArrayRef> {
        match self.step {
            Step::Keep => physical(array),
            Step::Widen(widen) => Ok(widen(&physical(array)?)),
            Step::ExactFloats(scale) => exact_floats(&physical(array)?, scale),
            Step::WholeFloats => whole_floats(&physical(array)?, &self.ty),
            Step::Rescale(power) => rescale(&physical(array)?, power).ok_or_else(|| {
                let message = format!("a value needs more than {MAX_DECIMAL_DIGITS} digits as {}", self.ty);
                Error::new(ErrorKind::Data, message).with_help("declare the field with a smaller scale")
            }),
            Step::Retime(retiming) => retiming.apply(&physical(array)?, &self.ty),
            Step::Parse if self.ty == ColumnType::Uuid => parsed::<i128>(&physical(array)?, &self.ty),
            Step::Parse => parsed::<u32>(&physical(array)?, &self.ty),
            Step::Lists(ref lists) => lists.apply(array),
            Step::AllNull => Ok(null_array(&self.ty, array.len())),
        }
    }

    pub fn column(&self, array: &ArrayRef, dictionaries: &Dictionaries) -> Result<Column> {
        let array_ref = array;
        downcast_dictionary_array!(
            array => Ok(match array.values().len() {
                0 => Column::nulls(&self.ty, array.len()),
                len if u32::try_from(len).is_err() => return Err(past_limit("a dictionary has 2^32 values or more")),
                _ => Column::Indexed {
                    values: self.dictionary(array.values(), dictionaries)?,
                    rows: codes(array.keys()),
                    nulls: array.keys().nulls().cloned(),
                },
            }),
            _ => self.array(array_ref).map(Column::Flat)
        )
    }

    fn dictionary(&self, original: &ArrayRef, dictionaries: &Dictionaries) -> Result<ArrayRef> {
        let key = (Arc::as_ptr(original).addr(), self.ty.clone());
        if let Some((_, converted)) = dictionaries.converted.lock().get(&key) {
            return Ok(converted.clone());
        }
        let converted = self.array(original)?;
        Ok(dictionaries.converted.lock().entry(key).or_insert((original.clone(), converted)).1.clone())
    }
}

impl Step {
    fn between(from: &DataType, to: &ColumnType) -> Option<Self> {
        let scale = if from.is_integer() { Some(0) } else { decimal_digits(from).map(|(_, scale)| scale) };
        let is_widened = from.is_integer() && from.primitive_width() < Some(8);
        let is_text =
            from.is_string() || matches!(from, DataType::Binary | DataType::LargeBinary | DataType::BinaryView);
        match (from, to) {
            (DataType::Null, _) => Some(Self::AllNull),
            (_, ColumnType::String) if is_text => Some(Self::Keep),
            (_, ColumnType::Char | ColumnType::Enum(_) | ColumnType::Uuid) if is_text => Some(Self::Parse),
            (_, ColumnType::Float64) if let Some(scale) = scale.filter(|_| !is_widened) => {
                scale.try_into().ok().filter(|&scale| scale <= MAX_DECIMAL_DIGITS).map(Self::ExactFloats)
            }
            _ if from.is_floating() && to.is_integer() => Some(Self::WholeFloats),
            (DataType::FixedSizeBinary(16), ColumnType::Uuid) => Some(Self::Widen(uuids_from_bytes)),
            (_, ColumnType::Decimal(wanted)) => match u32::try_from(i32::from(*wanted) - i32::from(scale?)).ok()? {
                0 if !from.is_integer() => Some(Self::Keep),
                power => Some(Self::Rescale(power)),
            },
            _ if field_type(from).as_ref() == Some(to) => Some(Self::Keep),
            _ => widening(&field_type(from)?, to).map(Self::Widen),
        }
    }
}

fn mismatch(from: &DataType, to: &ColumnType) -> Error {
    let (message, help) = match shape_holding(from) {
        Some(Shape::Struct { .. }) => {
            (format!("expected {to}, found a group of columns"), "declare the field as a struct".to_owned())
        }
        Some(fitting) => {
            let fitting = fitting.to_string().replace("Row", "SomeStruct");
            (format!("expected {to}, found {fitting}"), format!("declare the field as `{fitting}`"))
        }
        None => (
            format!("no field type holds {}", type_name(from)),
            "leave the column out: read a struct without it, or drop it from a `Row` with `without_fields`".to_owned(),
        ),
    };
    Error::new(ErrorKind::Schema, message).with_help(help)
}

/// The precision and the scale.
pub(super) fn decimal_digits(ty: &DataType) -> Option<(u8, i8)> {
    match *ty {
        DataType::Decimal32(precision, scale)
        | DataType::Decimal64(precision, scale)
        | DataType::Decimal128(precision, scale)
        | DataType::Decimal256(precision, scale) => Some((precision, scale)),
        _ => None,
    }
}

/// The narrowest field type that holds a number, flag or string.
pub(super) fn field_type(ty: &DataType) -> Option<ColumnType> {
    Some(match ty {
        DataType::Boolean => ColumnType::Bool,
        DataType::Int8 => ColumnType::Int8,
        DataType::Int16 => ColumnType::Int16,
        DataType::Int32 => ColumnType::Int32,
        DataType::Int64 => ColumnType::Int64,
        DataType::UInt8 => ColumnType::UInt8,
        DataType::UInt16 => ColumnType::UInt16,
        DataType::UInt32 => ColumnType::UInt32,
        DataType::UInt64 => ColumnType::UInt64,
        DataType::Float16 | DataType::Float32 => ColumnType::Float32,
        DataType::Float64 => ColumnType::Float64,
        DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View => ColumnType::String,
        _ => ColumnType::Decimal(
            Some(decimal_digits(ty)?.1.max(0).unsigned_abs()).filter(|&scale| scale <= MAX_DECIMAL_DIGITS)?,
        ),
    })
}

/// The same values in an array of a physical type.
fn physical(array: &ArrayRef) -> Result<ArrayRef> {
    fn unlabelled<A: ArrowPrimitiveType<Native: Native>>(array: &dyn Array) -> ArrayRef {
        Arc::new(array.as_primitive::<A>().reinterpret_cast::<<A::Native as Native>::Arrow>())
    }
    Ok(match array.data_type() {
        ty if ty.is_temporal() => {
            let counts = if ty.primitive_width() == Some(4) { DataType::Int32 } else { DataType::Int64 };
            arrow::compute::cast(array, &counts).map_err(Error::internal)?
        }
        DataType::Decimal32(..) => convert_each(array.as_primitive::<Decimal32Type>(), i64::from),
        DataType::Decimal64(..) => unlabelled::<Decimal64Type>(array),
        DataType::Decimal128(..) => unlabelled::<Decimal128Type>(array),
        DataType::Decimal256(..) => {
            let narrowed = array.as_primitive::<Decimal256Type>().try_unary::<_, Decimal128Type, _>(|value| {
                value.to_i128().and_then(unscaled::in_range).ok_or_else(|| {
                    Error::new(ErrorKind::Data, format!("a decimal has more than {MAX_DECIMAL_DIGITS} digits"))
                        .with_help("read a struct that leaves this column out")
                })
            });
            Arc::new(narrowed?)
        }
        DataType::Binary | DataType::LargeBinary | DataType::BinaryView => binary_as_text(array)?,
        DataType::Float16 => convert_each(array.as_primitive::<Float16Type>(), f32::from),
        DataType::Utf8 => views(array.as_string::<i32>())?,
        DataType::LargeUtf8 => views(array.as_string::<i64>())?,
        _ => array.clone(),
    })
}

pub(super) fn past_limit(message: &str) -> Error {
    Error::new(ErrorKind::Limit, message).with_help("split it up before arrowset reads it")
}

/// Arrow lets the key of a null be anything, where an indexed column needs it within the values.
fn codes<K: ArrowPrimitiveType>(keys: &PrimitiveArray<K>) -> Rows {
    match keys.nulls().filter(|nulls| nulls.null_count() > 0) {
        None if size_of::<K::Native>() == size_of::<u32>() => ScalarBuffer::from(keys.values().inner().clone()),
        None => PoolVec::from_exact(keys.values().iter().map(|key| key.as_usize() as u32)).into_scalars(),
        Some(nulls) => {
            let keys = keys.values().iter().zip(nulls);
            PoolVec::from_exact(keys.map(|(key, valid)| if valid { key.as_usize() as u32 } else { 0 })).into_scalars()
        }
    }
}
