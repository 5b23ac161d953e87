//! Values to and from the text that CSV files hold for them.

use std::str::FromStr;

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::datatypes::DataType;

use super::rewrite::build_texts;
use crate::data::time_text::parse_date;
use crate::data::{
    ColumnType, Native, PoolVec, bool_array, parse_bool, parse_decimal, parse_value, values, write_float, write_value,
};
use crate::kernels::bits::test_each;
use crate::kernels::cast::to_wide_integers;
use crate::kernels::decimal_width::narrow;
use crate::kernels::elementwise::{Checked, OnFailure};

/// Spaces around a value do not count, unless it is a string or a character.
pub fn parse(texts: &ArrayRef, ty: &ColumnType, on_failure: OnFailure) -> Checked {
    fn number<T: Native + FromStr>(texts: &ArrayRef, on_failure: OnFailure) -> Checked {
        parse_each(texts, on_failure, |text| text.trim_ascii().parse::<T>().ok())
    }
    fn bare(text: &str) -> &[u8] {
        text.as_bytes().trim_ascii()
    }
    match *ty {
        ColumnType::Int8 => number::<i8>(texts, on_failure),
        ColumnType::Int16 => number::<i16>(texts, on_failure),
        ColumnType::Int32 => number::<i32>(texts, on_failure),
        ColumnType::Int64 => number::<i64>(texts, on_failure),
        ColumnType::UInt8 => number::<u8>(texts, on_failure),
        ColumnType::UInt16 => number::<u16>(texts, on_failure),
        ColumnType::UInt32 => number::<u32>(texts, on_failure),
        ColumnType::UInt64 => number::<u64>(texts, on_failure),
        ColumnType::Float32 => number::<f32>(texts, on_failure),
        ColumnType::Float64 => number::<f64>(texts, on_failure),
        ColumnType::Decimal(scale) => {
            parse_each(texts, on_failure, |text| parse_decimal(bare(text), scale)).map(narrow)
        }
        ColumnType::Bool => {
            let flags = parse_each(texts, on_failure, |text| parse_bool(bare(text)).map(u8::from))?;
            Ok(bool_array(test_each(values::<u8>(&flags), |&flag| flag != 0), flags.nulls().cloned()))
        }
        ColumnType::Date => {
            parse_each(texts, on_failure, |text| parse_date(bare(text)).filter(|_| !text.contains(':')))
        }
        ColumnType::Time | ColumnType::Timestamp | ColumnType::UtcTimestamp | ColumnType::Duration => {
            parse_each(texts, on_failure, |text| parse_value(bare(text), ty)).map(narrow)
        }
        ColumnType::Char => parse_each(texts, on_failure, |text| text.parse::<char>().ok().map(u32::from)),
        ColumnType::Enum(_) => parse_each(texts, on_failure, |text| Some(parse_value(bare(text), ty)? as u32)),
        ColumnType::Uuid => parse_each(texts, on_failure, |text| parse_value(bare(text), ty)),
        ColumnType::String => Ok(texts.clone()),
        ColumnType::List(_) => unreachable!("a list is refused when the expression is built"),
    }
}

#[inline]
pub(super) fn parse_each<T: Native>(
    array: &ArrayRef,
    on_failure: OnFailure,
    parse: impl Fn(&str) -> Option<T>,
) -> Checked {
    let (texts, mut failed) = (array.as_string_view(), PoolVec::filled(0_u8, array.len()));
    let parsed = PoolVec::from_exact(failed.iter_mut().enumerate().map(|(row, failed)| {
        let value = parse(texts.value(row));
        *failed = value.is_none().into();
        value.unwrap_or_default()
    }));
    let nulls = match failed.contains(&1) {
        true => on_failure.settle(array.len(), array.nulls(), &|row| failed[row] != 0)?,
        false => array.nulls().cloned(),
    };
    Ok(parsed.into_array(nulls))
}

/// Of any type but strings and lists.
pub fn print(array: &ArrayRef, ty: &ColumnType) -> ArrayRef {
    fn each(array: &ArrayRef, write: impl Fn(usize, &mut Vec<u8>)) -> ArrayRef {
        let mut bytes = Vec::new();
        build_texts(array.len(), array.nulls().cloned(), |row, out| {
            bytes.clear();
            write(row, &mut bytes);
            out.push_str(str::from_utf8(&bytes).expect("values are written as UTF-8"));
        })
    }
    fn floats<T: Native>(array: &ArrayRef, write: impl Fn(T, &mut Vec<u8>)) -> ArrayRef {
        let values = values::<T>(array);
        each(array, |row, out| write(values[row], out))
    }
    match array.data_type() {
        DataType::Float32 => floats(array, write_float::<f32>),
        DataType::Float64 => floats(array, write_float::<f64>),
        DataType::Boolean => {
            let bits = array.as_boolean();
            each(array, |row, out| out.extend_from_slice(if bits.value(row) { b"true" } else { b"false" }))
        }
        _ => {
            let integers = to_wide_integers(array);
            let integers = values::<i128>(&integers);
            each(array, |row, out| write_value(integers[row], ty, out))
        }
    }
}
