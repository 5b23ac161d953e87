//! Brings times and decimals to the unit and the precision that they are stored in. A value that would change is refused.

use arrow::array::ArrayRef;
use arrow::datatypes::{DataType, TimeUnit};

use super::times::{nanos_per, unit_of};
use crate::data::unscaled::power_of_ten;
use crate::data::{ColumnType, MAX_DECIMAL_DIGITS, values, write_value};
use crate::error::{Error, ErrorKind, Result};
use crate::kernels::clock::map_nanos;
use crate::kernels::decimal_width::widen;
use crate::kernels::elementwise::{Checked, FailedRow, map_values};

/// The values that an array with this label holds, though still without the label.
pub fn stored_values(array: ArrayRef, ty: &ColumnType, label: &DataType) -> Result<ArrayRef> {
    match (unit_of(label), label) {
        (Some(unit), _) => {
            let counts =
                counts_of(&array, unit).map_err(|FailedRow(row)| lost_time(value_at(&array, row), ty, unit))?;
            Ok(if matches!(label, DataType::Time32(_)) {
                map_values(&counts, |count: i64| count as i32)
            } else {
                counts
            })
        }
        (_, &DataType::Decimal128(precision, scale)) if precision < MAX_DECIMAL_DIGITS => {
            let bound = power_of_ten(precision).unsigned_abs();
            map_nanos(&array, |value| (0_u8, value.unsigned_abs() >= bound)).map_err(|FailedRow(row)| {
                let message = format!("{} does not fit DECIMAL({precision},{scale})", text(value_at(&array, row), ty));
                Error::new(ErrorKind::Data, message)
                    .with_help("make the rows a struct with `typed`, which has 38 digits")
            })?;
            Ok(array)
        }
        _ => Ok(array),
    }
}

fn counts_of(nanos: &ArrayRef, unit: TimeUnit) -> Checked {
    // Compiled for each unit, since dividing by a constant is a multiplication.
    fn divided<const NANOS: i64>(nanos: &ArrayRef) -> Checked {
        map_nanos(nanos, |nanos| {
            let count = i64::try_from(nanos).map_or_else(|_| (nanos / i128::from(NANOS)) as i64, |nanos| nanos / NANOS);
            (count, i128::from(count) * i128::from(NANOS) != nanos)
        })
    }
    match unit {
        TimeUnit::Second => divided::<1_000_000_000>(nanos),
        TimeUnit::Millisecond => divided::<1_000_000>(nanos),
        TimeUnit::Microsecond => divided::<1000>(nanos),
        TimeUnit::Nanosecond => divided::<1>(nanos),
    }
}

fn lost_time(nanos: i128, ty: &ColumnType, unit: TimeUnit) -> Error {
    let (value, name) = (text(nanos, ty), format!("{unit:?}s").to_lowercase());
    if nanos % i128::from(nanos_per(unit)) != 0 {
        return Error::new(ErrorKind::Data, format!("{value} would lose digits in {name}")).with_help(format!(
            "keep them with `#[record(nanoseconds)]` on a struct or its field, \
             or drop them with `.truncate(TimeDelta::{name}(1))`"
        ));
    }
    Error::new(ErrorKind::Data, format!("{value} is outside the range of 64-bit {name}")).with_help(match unit {
        TimeUnit::Nanosecond => {
            "write this field from a struct without `#[record(nanoseconds)]`, or filter such rows out"
        }
        _ => "filter such rows out, or write the field as text with `to_string`",
    })
}

fn value_at(array: &ArrayRef, row: usize) -> i128 {
    values::<i128>(&widen(&array.slice(row, 1)))[0]
}

fn text(value: i128, ty: &ColumnType) -> String {
    let mut text = Vec::new();
    write_value(value, ty, &mut text);
    String::from_utf8_lossy(&text).into_owned()
}
