//! Typed access to the physical Arrow arrays that [`ColumnType`] lists.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, new_null_array};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use arrow::datatypes::{self, ArrowNativeType, ArrowPrimitiveType, DataType, FieldRef, Fields};
use bytemuck::Pod;

use super::ColumnType;

/// A value of a fixed-width physical array.
pub trait Native: ArrowNativeType + Pod {
    type Arrow: ArrowPrimitiveType<Native = Self>;
}

macro_rules! natives {
    ($($native:ty => $arrow:ident),*) => {$(
        impl Native for $native {
            type Arrow = datatypes::$arrow;
        }
    )*};
}

natives!(
    i8 => Int8Type, i16 => Int16Type, i32 => Int32Type, i64 => Int64Type, i128 => Decimal128Type,
    u8 => UInt8Type, u16 => UInt16Type, u32 => UInt32Type, u64 => UInt64Type, f32 => Float32Type, f64 => Float64Type
);

/// A `match` on an Arrow `DataType` whose first arm is compiled once per [`Native`] type, under the name given.
///
/// `with_native!(array.data_type(), T => sum(values::<T>(array)), DataType::Boolean => .., _ => ..)`
macro_rules! with_native {
    ($data_type:expr, $T:ident => $body:expr, $($other:pat => $otherwise:expr),+ $(,)?) => {
        match $data_type {
            arrow::datatypes::DataType::Int8 => { type $T = i8; $body }
            arrow::datatypes::DataType::Int16 => { type $T = i16; $body }
            arrow::datatypes::DataType::Int32 => { type $T = i32; $body }
            arrow::datatypes::DataType::Int64 => { type $T = i64; $body }
            arrow::datatypes::DataType::Decimal128(..) => { type $T = i128; $body }
            arrow::datatypes::DataType::UInt8 => { type $T = u8; $body }
            arrow::datatypes::DataType::UInt16 => { type $T = u16; $body }
            arrow::datatypes::DataType::UInt32 => { type $T = u32; $body }
            arrow::datatypes::DataType::UInt64 => { type $T = u64; $body }
            arrow::datatypes::DataType::Float32 => { type $T = f32; $body }
            arrow::datatypes::DataType::Float64 => { type $T = f64; $body }
            $($other => $otherwise),+
        }
    };
}
pub(crate) use with_native;

/// The values of an array of `T`. Those at null positions are arbitrary.
#[inline]
pub fn values<T: Native>(array: &dyn Array) -> &[T] {
    array.as_primitive::<T::Arrow>().values()
}

pub fn bool_array(bits: BooleanBuffer, nulls: Option<NullBuffer>) -> ArrayRef {
    Arc::new(BooleanArray::new(bits, nulls))
}

/// `len` nulls. With `len` 0, the empty array of a type.
pub fn null_array(ty: &ColumnType, len: usize) -> ArrayRef {
    new_null_array(&ty.physical(), len)
}

impl ColumnType {
    /// The physical type of this type's arrays; for a decimal, the narrow one.
    pub fn physical(&self) -> DataType {
        match self {
            Self::Bool => DataType::Boolean,
            Self::Int8 => DataType::Int8,
            Self::Int16 => DataType::Int16,
            Self::Int32 | Self::Date => DataType::Int32,
            Self::Int64 | Self::Decimal(_) => DataType::Int64,
            Self::Time | Self::Timestamp | Self::UtcTimestamp | Self::Duration => DataType::Int64,
            Self::UInt8 => DataType::UInt8,
            Self::UInt16 => DataType::UInt16,
            Self::UInt32 | Self::Char | Self::Enum(_) => DataType::UInt32,
            Self::UInt64 => DataType::UInt64,
            Self::Float32 => DataType::Float32,
            Self::Float64 => DataType::Float64,
            Self::String => DataType::Utf8View,
            Self::Uuid => WIDE,
            Self::List(list) => {
                let leaves = list.item.leaves().into_iter();
                let types = leaves.map(|leaf| if leaf.ty.is_wide() { WIDE } else { leaf.ty.physical() });
                DataType::LargeList(item_field(item_fields(types)))
            }
        }
    }
}

const WIDE: DataType = <i128 as Native>::Arrow::DATA_TYPE;

/// The fields of the struct inside a list.
pub fn item_fields(leaves: impl Iterator<Item = DataType>) -> Fields {
    leaves.enumerate().map(|(position, ty)| datatypes::Field::new(position.to_string(), ty, true)).collect()
}

pub fn item_field(leaves: Fields) -> FieldRef {
    Arc::new(datatypes::Field::new("item", DataType::Struct(leaves), false))
}
