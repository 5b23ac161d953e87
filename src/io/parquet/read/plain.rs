//! Decodes the plain encoding, which dictionary pages use too.

use std::sync::Arc;

use arrow::array::{ArrayRef, PrimitiveArray};
use arrow::buffer::{BooleanBuffer, Buffer, ScalarBuffer};
use arrow::datatypes::DataType;
use parquet::basic::Type;
use parquet::schema::types::ColumnDescriptor;

use crate::data::{INLINE_BYTES, Native, PoolVec, bool_array, text_array, view_of};
use crate::error::{Error, ErrorKind, Result};
use crate::io::parquet::corrupt;

/// How the values of a column lie in a plain page.
#[derive(Clone, Copy)]
pub enum Plain {
    Bits,
    /// Little-endian numbers of this many bytes, and the function that makes an array of them.
    Numbers(usize, fn(Buffer) -> ArrayRef),
    /// Big-endian integers of this many bytes.
    Decimals(usize),
    /// Each string follows its length.
    Strings,
}

impl Plain {
    /// `None` for the types that are left to the stock reader.
    pub fn of(column: &ColumnDescriptor, ty: &DataType) -> Option<Self> {
        Some(match (column.physical_type(), ty) {
            (Type::BOOLEAN, DataType::Boolean) => Self::Bits,
            (Type::INT32, DataType::Int8) => Self::Numbers(4, |bytes| from_i32(&bytes, |value| value as i8)),
            (Type::INT32, DataType::Int16) => Self::Numbers(4, |bytes| from_i32(&bytes, |value| value as i16)),
            (Type::INT32, DataType::UInt8) => Self::Numbers(4, |bytes| from_i32(&bytes, |value| value as u8)),
            (Type::INT32, DataType::UInt16) => Self::Numbers(4, |bytes| from_i32(&bytes, |value| value as u16)),
            (Type::INT32, DataType::Decimal128(..)) => Self::Numbers(4, |bytes| from_i32(&bytes, i64::from)),
            (Type::INT32, DataType::Int32 | DataType::Date32 | DataType::Time32(_)) => {
                Self::Numbers(4, in_place::<i32>)
            }
            (Type::INT32, DataType::UInt32) => Self::Numbers(4, in_place::<u32>),
            (Type::INT64, DataType::Int64 | DataType::Decimal128(..)) => Self::Numbers(8, in_place::<i64>),
            (Type::INT64, _) if ty.is_temporal() => Self::Numbers(8, in_place::<i64>),
            (Type::INT64, DataType::UInt64) => Self::Numbers(8, in_place::<u64>),
            (Type::FLOAT, DataType::Float32) => Self::Numbers(4, in_place::<f32>),
            (Type::DOUBLE, DataType::Float64) => Self::Numbers(8, in_place::<f64>),
            (Type::BYTE_ARRAY, DataType::Utf8) => Self::Strings,
            (Type::FIXED_LEN_BYTE_ARRAY, DataType::Decimal128(..)) if (1..=16).contains(&column.type_length()) => {
                Self::Decimals(column.type_length() as usize)
            }
            _ => return None,
        })
    }

    /// The first `count` values of `bytes`.
    pub fn decode(self, bytes: Buffer, count: usize) -> Result<ArrayRef> {
        let first =
            |len: usize| if len <= bytes.len() { Ok(bytes.slice_with_length(0, len)) } else { Err(too_short()) };
        Ok(match self {
            Self::Bits => bool_array(BooleanBuffer::new(first(count.div_ceil(8))?, 0, count), None),
            Self::Numbers(width, make_array) => make_array(first(count * width)?),
            Self::Decimals(width) => decimals(&first(count * width)?, width),
            Self::Strings => first(count * LENGTH_BYTES).and_then(|_| strings(bytes.clone(), count))?,
        })
    }
}

const LENGTH_BYTES: usize = size_of::<u32>();

pub fn too_short() -> Error {
    corrupt("a page ends before its last value")
}

pub fn not_utf8() -> Error {
    Error::new(ErrorKind::Data, "expected a string, found bytes that are not UTF-8")
        .with_help("write the file again with its text in UTF-8")
}

/// Copies only if the levels before the values have left them unaligned.
fn in_place<T: Native>(bytes: Buffer) -> ArrayRef {
    if bytes.as_ptr().cast::<T>().is_aligned() {
        return Arc::new(PrimitiveArray::<T::Arrow>::new(ScalarBuffer::from(bytes), None));
    }
    let mut values = PoolVec::<T>::scratch(bytes.len() / size_of::<T>());
    bytemuck::cast_slice_mut(&mut values).copy_from_slice(&bytes);
    values.into_array(None)
}

fn from_i32<T: Native>(bytes: &[u8], convert: impl Fn(i32) -> T) -> ArrayRef {
    PoolVec::from_exact(bytes.as_chunks().0.iter().map(|&value| convert(i32::from_le_bytes(value)))).into_array(None)
}

/// In 64 bits if all of them fit, since everything downstream is faster then.
fn decimals(bytes: &[u8], width: usize) -> ArrayRef {
    if width <= size_of::<i64>() {
        let mut values = PoolVec::scratch(bytes.len() / width);
        let windows = bytes.windows(size_of::<i64>()).step_by(width);
        let fill = |(slot, window): (&mut i64, &[u8])| {
            *slot = i64::from_be(bytemuck::pod_read_unaligned(window)) >> (64 - 8 * width)
        };
        let filled = values.iter_mut().zip(windows).map(fill).count();
        for (slot, digits) in values.iter_mut().zip(bytes.chunks(width)).skip(filled) {
            *slot = digits[1..].iter().fold(i64::from(digits[0] as i8), |value, &digit| value << 8 | i64::from(digit));
        }
        return values.into_array(None);
    }
    let values = || {
        (0..bytes.len() / width).map(|index| {
            let rest = &bytes[index * width..];
            let window = rest
                .first_chunk()
                .copied()
                .unwrap_or_else(|| std::array::from_fn(|position| rest.get(position).copied().unwrap_or(0)));
            i128::from_be_bytes(window) >> (128 - 8 * width)
        })
    };
    let mut all_fit = true;
    let narrow = PoolVec::from_exact(values().map(|value| {
        all_fit &= i128::from(value as i64) == value;
        value as i64
    }));
    if all_fit { narrow.into_array(None) } else { PoolVec::from_exact(values()).into_array(None) }
}

/// Views into the page.
///
/// A length whose bytes are all ASCII cannot be part of a character, so a stretch of strings with such lengths between
/// them is valid UTF-8 exactly if each string is. That lets one call check most of a page.
fn strings(page: Buffer, count: usize) -> Result<ArrayRef> {
    let bytes = page.as_slice();
    let check = |stretch: &[u8]| simdutf8::basic::from_utf8(stretch).map(drop).map_err(|_| not_utf8());
    let mut views = PoolVec::scratch(count);
    let (mut checked, mut position, mut longest) = (0, 0, 0);
    for view in views.iter_mut() {
        let len = u32::from_le_bytes(*bytes[position..].first_chunk().ok_or_else(too_short)?) as usize;
        let start = position + LENGTH_BYTES;
        if len > bytes.len() - start {
            return Err(too_short());
        }
        if len & 0x8080_8080 != 0 {
            check(&bytes[checked..position])?;
            checked = start;
        }
        *view = view_of(bytes, start, len);
        (position, longest) = (start + len, len.max(longest));
    }
    check(&bytes[checked..position])?;
    // Short strings are in their views, and need not keep the page alive.
    let buffers = (longest > INLINE_BYTES).then_some(page).into_iter().collect();
    // SAFETY: each view is inline or lies within the page, in a checked stretch, between ASCII bytes or the ends of the stretch.
    Ok(unsafe { text_array(views.into_scalars(), buffers, None) })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::values;
    use crate::kernels::decimal_width::widen;

    #[test]
    fn decimals_of_every_width_keep_their_sign() {
        for width in 1..=16 {
            let numbers = [i128::MIN, -1, 0, i128::MAX, 1 << 120, -5 << 120].repeat(3);
            let numbers = Vec::from_iter(numbers.into_iter().map(|number| number >> (128 - 8 * width)));
            let bytes =
                Vec::from_iter(numbers.iter().flat_map(|number| number.to_be_bytes().into_iter().skip(16 - width)));
            assert_eq!(values::<i128>(&widen(&decimals(&bytes, width))), numbers);
        }
    }
}
