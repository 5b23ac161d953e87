//! From an array of any Arrow type to the physical array of a field, where no value can change on the way.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, GenericStringArray, OffsetSizeTrait, PrimitiveArray};
use arrow::buffer::{NullBuffer, ScalarBuffer};
use arrow::datatypes::{
    ArrowNativeType, ArrowPrimitiveType, DataType, Date32Type, Decimal32Type, Decimal64Type, Decimal128Type,
    Float16Type,
};
use arrow::downcast_dictionary_array;
use hashbrown::HashMap;
use parking_lot::Mutex;

use crate::data::{
    Column, ColumnType, INLINE_BYTES, MAX_DECIMAL_DIGITS, Native, PoolVec, Rows, TextBuilder, null_array, text_array,
    values,
};
use crate::error::{Error, ErrorKind, Result};

/// How the arrays of one input column become those of its field.
#[derive(Clone)]
pub struct Conversion {
    ty: ColumnType,
    step: Step,
}

#[derive(Clone, Copy)]
enum Step {
    /// The values are right, though their label or the form of their strings may not be.
    Keep,
    Widen(fn(&dyn Array) -> ArrayRef),
    /// Integers or unscaled decimals, times ten to this power.
    Rescale(u32),
    AllNull,
}

/// The converted values of the dictionaries seen so far, so that batches which share one still do afterwards.
#[derive(Default)]
pub struct Dictionaries {
    /// By address. The original is kept so that its address is not used again.
    converted: Mutex<HashMap<(usize, ColumnType), (ArrayRef, ArrayRef)>>,
}

impl Conversion {
    pub fn new(from: &DataType, ty: &ColumnType) -> Result<Self> {
        let plain = if let DataType::Dictionary(_, values) = from { values } else { from };
        let step = Step::between(plain, ty).ok_or_else(|| {
            let help = match field_type(plain) {
                Some(fitting) => format!("declare the field as `{fitting}`"),
                None if matches!(plain, DataType::Struct(_)) => "declare the field as a struct".to_owned(),
                None => "no field type holds this column, so read a struct that leaves it out".to_owned(),
            };
            Error::new(ErrorKind::Schema, format!("expected {ty}, found {from}")).with_help(help)
        })?;
        Ok(Self { ty: ty.clone(), step })
    }

    /// Converts any array but a dictionary. Dates and decimals may come with or without their labels.
    pub fn array(&self, array: &ArrayRef) -> Result<ArrayRef> {
        match self.step {
            Step::Keep => physical(array),
            Step::Widen(widen) => Ok(widen(&physical(array)?)),
            Step::Rescale(power) => rescale(&physical(array)?, power).ok_or_else(|| {
                let message = format!("a value needs more than {MAX_DECIMAL_DIGITS} digits as {}", self.ty);
                Error::new(ErrorKind::Data, message).with_help("declare the field with a smaller scale")
            }),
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
        let scale = if from.is_integer() { Some(0) } else { decimal_scale(from) };
        match (from, to) {
            (DataType::Null, _) => Some(Self::AllNull),
            (_, ColumnType::Decimal(wanted)) => match u32::try_from(i32::from(*wanted) - i32::from(scale?)).ok()? {
                0 if !from.is_integer() => Some(Self::Keep),
                power => Some(Self::Rescale(power)),
            },
            _ if field_type(from).as_ref() == Some(to) => Some(Self::Keep),
            _ => widening(&field_type(from)?, to).map(Self::Widen),
        }
    }
}

fn decimal_scale(ty: &DataType) -> Option<i8> {
    match ty {
        DataType::Decimal32(_, scale) | DataType::Decimal64(_, scale) | DataType::Decimal128(_, scale) => Some(*scale),
        _ => None,
    }
}

/// The narrowest field type that holds an Arrow type.
fn field_type(ty: &DataType) -> Option<ColumnType> {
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
        DataType::Date32 => ColumnType::Date,
        DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View => ColumnType::String,
        _ => ColumnType::Decimal(decimal_scale(ty)?.max(0).unsigned_abs()),
    })
}

/// The pairs for which Rust has `From`.
fn widening(from: &ColumnType, to: &ColumnType) -> Option<fn(&dyn Array) -> ArrayRef> {
    macro_rules! pairs {
        ($($from:ident $narrow:ty => $($to:ident $wide:ty),+;)*) => {
            match (from, to) {
                $($((ColumnType::$from, ColumnType::$to) => Some(widen::<$narrow, $wide>),)+)*
                _ => None,
            }
        };
    }
    pairs! {
        Int8 i8 => Int16 i16, Int32 i32, Int64 i64, Float32 f32, Float64 f64;
        Int16 i16 => Int32 i32, Int64 i64, Float32 f32, Float64 f64;
        Int32 i32 => Int64 i64, Float64 f64;
        UInt8 u8 => UInt16 u16, UInt32 u32, UInt64 u64, Int16 i16, Int32 i32, Int64 i64, Float32 f32, Float64 f64;
        UInt16 u16 => UInt32 u32, UInt64 u64, Int32 i32, Int64 i64, Float32 f32, Float64 f64;
        UInt32 u32 => UInt64 u64, Int64 i64, Float64 f64;
        Float32 f32 => Float64 f64;
    }
}

fn widen<A: Native, B: Native + From<A>>(array: &dyn Array) -> ArrayRef {
    convert_each(array.as_primitive::<A::Arrow>(), B::from)
}

fn convert_each<A: ArrowPrimitiveType, B: Native>(
    array: &PrimitiveArray<A>,
    convert: impl Fn(A::Native) -> B,
) -> ArrayRef {
    PoolVec::from_exact(array.values().iter().map(|&value| convert(value))).into_array(array.nulls().cloned())
}

/// The same values in an array of a physical type.
fn physical(array: &ArrayRef) -> Result<ArrayRef> {
    fn unlabelled<A: ArrowPrimitiveType<Native: Native>>(array: &dyn Array) -> ArrayRef {
        Arc::new(array.as_primitive::<A>().reinterpret_cast::<<A::Native as Native>::Arrow>())
    }
    Ok(match array.data_type() {
        DataType::Date32 => unlabelled::<Date32Type>(array),
        DataType::Decimal32(..) => convert_each(array.as_primitive::<Decimal32Type>(), i64::from),
        DataType::Decimal64(..) => unlabelled::<Decimal64Type>(array),
        DataType::Decimal128(..) => unlabelled::<Decimal128Type>(array),
        DataType::Float16 => convert_each(array.as_primitive::<Float16Type>(), f32::from),
        DataType::Utf8 => views(array.as_string::<i32>())?,
        DataType::LargeUtf8 => views(array.as_string::<i64>())?,
        _ => array.clone(),
    })
}

/// `None` if a value gets too many digits.
fn rescale(array: &ArrayRef, power: u32) -> Option<ArrayRef> {
    match array.data_type() {
        DataType::Int8 => rescale_values::<i8>(array, power),
        DataType::Int16 => rescale_values::<i16>(array, power),
        DataType::Int32 => rescale_values::<i32>(array, power),
        DataType::Int64 if power == 0 => Some(array.clone()),
        DataType::Int64 => rescale_values::<i64>(array, power),
        DataType::UInt8 => rescale_values::<u8>(array, power),
        DataType::UInt16 => rescale_values::<u16>(array, power),
        DataType::UInt32 => rescale_values::<u32>(array, power),
        DataType::UInt64 => rescale_values::<u64>(array, power),
        _ => rescale_values::<i128>(array, power),
    }
}

fn rescale_values<T: Native + Into<i128>>(array: &dyn Array, power: u32) -> Option<ArrayRef> {
    let magnitude = |value: T| value.into().unsigned_abs();
    let largest = match array.nulls() {
        Some(nulls) => nulls.valid_indices().map(|row| magnitude(values::<T>(array)[row])).max(),
        None => values::<T>(array).iter().copied().map(magnitude).max(),
    };
    let factor = 10_i128.saturating_pow(power);
    let largest = largest.unwrap_or(0).saturating_mul(factor.unsigned_abs());
    // Only the arbitrary values at null positions can wrap.
    let (array, scaled) = (array.as_primitive::<T::Arrow>(), |value: T| value.into().wrapping_mul(factor));
    if i64::try_from(largest).is_ok() {
        return Some(convert_each(array, |value| scaled(value) as i64));
    }
    (largest < 10_u128.pow(MAX_DECIMAL_DIGITS.into())).then(|| convert_each(array, scaled))
}

/// Views over the array's own bytes.
fn views<O: OffsetSizeTrait>(texts: &GenericStringArray<O>) -> Result<ArrayRef> {
    let offsets = texts.value_offsets();
    let (start, end) = (offsets[0].as_usize(), offsets[texts.len()].as_usize());
    if i32::try_from(end - start).is_err() {
        return copied_views(texts);
    }
    let bytes = texts.values().slice_with_length(start, end - start);
    let bounds = offsets.windows(2).map(|pair| (pair[0].as_usize() - start, (pair[1] - pair[0]).as_usize()));
    let views = PoolVec::from_exact(bounds.map(|(offset, len)| view_of(&bytes, offset, len)));
    // SAFETY: in a valid string array, the bytes between two neighbouring offsets are UTF-8, at null positions too.
    Ok(unsafe { text_array(views.into_scalars(), [bytes].into(), texts.nulls().cloned()) })
}

/// For more text than the offset of a view can reach.
fn copied_views<O: OffsetSizeTrait>(texts: &GenericStringArray<O>) -> Result<ArrayRef> {
    let mut builder = TextBuilder::with_capacity(texts.len());
    for text in texts.iter().map(Option::unwrap_or_default) {
        u32::try_from(text.len()).map_err(|_| past_limit("a string has 4 GiB or more"))?;
        builder.push(text);
    }
    Ok(builder.finish(texts.nulls().cloned()))
}

fn past_limit(message: &str) -> Error {
    Error::new(ErrorKind::Limit, message).with_help("split it up before arrowset reads it")
}

/// The view of a string in `bytes`, which is the first buffer of its array and shorter than 4 GiB.
#[inline]
pub fn view_of(bytes: &[u8], offset: usize, len: usize) -> u128 {
    const FIRST_BYTES: [u128; INLINE_BYTES + 1] = {
        let (mut masks, mut len) = ([0; INLINE_BYTES + 1], 1);
        while len <= INLINE_BYTES {
            masks[len] = (1 << (8 * len)) - 1;
            len += 1;
        }
        masks
    };
    match bytes[offset..].first_chunk::<16>() {
        // One load and a mask, where a copy of `len` bytes would be a call. Short and long strings come mixed.
        Some(&window) => {
            let (kept, place) = std::hint::select_unpredictable(len <= INLINE_BYTES, (len, 0), (4, offset));
            (place as u128) << 96 | (u128::from_le_bytes(window) & FIRST_BYTES[kept]) << 32 | len as u128
        }
        None => arrow::array::make_view(&bytes[offset..offset + len], 0, offset as u32),
    }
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

/// The column, null also where the group around it is.
pub(super) fn with_nulls(column: Column, of_group: Option<&NullBuffer>) -> Result<Column> {
    let Some(of_group) = of_group.filter(|nulls| nulls.null_count() > 0) else { return Ok(column) };
    Ok(match column {
        Column::Flat(array) => {
            let absent = BooleanArray::new(!of_group.inner(), None);
            Column::Flat(arrow::compute::nullif(&array, &absent).map_err(Error::internal)?)
        }
        Column::Indexed { values, rows, nulls } => {
            Column::Indexed { values, rows, nulls: NullBuffer::union(nulls.as_ref(), Some(of_group)) }
        }
        // The only constant that a conversion makes is null.
        all_null @ Column::Constant { .. } => all_null,
    })
}
