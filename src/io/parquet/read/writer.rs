//! What follows from the program that wrote a file: whether its statistics are right, and how it counted days.

use arrow::datatypes::DataType;
use parquet::basic::{ConvertedType, SortOrder, Type};
use parquet::file::metadata::FileMetaData;
use parquet::schema::types::ColumnDescriptor;

use crate::io::batches::Calendar;

type Version = [u32; 2];

const ALWAYS: Version = [0, 0];
const NEVER: Version = [u32::MAX, 0];

/// By the start of a writer's name, the first version with right bounds for signed numbers, for strings and unsigned
/// numbers, and for decimals in bytes. No other writer is trusted.
const RIGHT_SINCE: [(&str, [Version; 3]); 8] = [
    ("arrowset", [ALWAYS; 3]),
    // PARQUET-251 and PARQUET-686.
    ("parquet-mr", [ALWAYS, [1, 10], [1, 10]]),
    // PARQUET-1655 and PARQUET-2003.
    ("parquet-cpp-arrow", [ALWAYS, ALWAYS, [4, 0]]),
    ("parquet-cpp", [ALWAYS, [1, 3], NEVER]),
    ("parquet-rs", [ALWAYS, [14, 0], [14, 0]]),
    ("DuckDB", [ALWAYS; 3]),
    ("Polars", [ALWAYS, ALWAYS, NEVER]),
    ("impala", [ALWAYS, [2, 9], [2, 9]]),
];

pub fn has_right_bounds(file: &FileMetaData, column: &ColumnDescriptor) -> bool {
    let writer = file.created_by().unwrap_or_default();
    let Some((_, [signed, unsigned, decimal])) = RIGHT_SINCE.iter().find(|(name, _)| writer.starts_with(name)) else {
        return false;
    };
    let since = match column.converted_type() {
        _ if is_signed_number(column) => signed,
        ConvertedType::DECIMAL => decimal,
        _ => unsigned,
    };
    version(writer.split_once(" version ").map_or("", |(_, version)| version)) >= *since
}

/// The first writers compared everything as signed numbers or bytes.
pub fn is_signed_number(column: &ColumnDescriptor) -> bool {
    matches!(column.physical_type(), Type::INT32 | Type::INT64 | Type::FLOAT | Type::DOUBLE)
        && column.sort_order() != SortOrder::UNSIGNED
}

pub fn calendar_of(file: &FileMetaData, ty: &DataType, is_int96: bool) -> Calendar {
    if !matches!(ty, DataType::Date32 | DataType::Timestamp(_, Some(_))) {
        return Calendar::Gregorian;
    }
    let value_of = |key: &str| {
        let entry = file.key_value_metadata()?.iter().find(|entry| entry.key == key)?;
        Some(entry.value.as_deref().unwrap_or_default())
    };
    let spark = |key: &str| value_of(&format!("org.apache.spark.{key}"));
    let (flag, corrected_in) = if is_int96 { ("legacyINT96", [3, 1]) } else { ("legacyDateTime", [3, 0]) };
    let is_legacy = match spark("version") {
        Some(text) => spark(flag).is_some() || version(text) < corrected_in,
        None => spark("sql.parquet.row.metadata").is_some() && file.created_by().is_some_and(is_before_spark_3),
    };
    match ty {
        DataType::Date32 if is_legacy || value_of("writer.date.proleptic") == Some("false") => Calendar::Julian,
        _ if !is_legacy => Calendar::Gregorian,
        _ if matches!(spark("timeZone"), Some("UTC" | "Etc/UTC" | "GMT" | "Z")) => Calendar::Julian,
        _ => Calendar::JulianInOtherZone,
    }
}

/// Other programs copy Spark's schema into the files that they make of its own.
fn is_before_spark_3(writer: &str) -> bool {
    writer.starts_with("parquet-mr") && version(writer.trim_start_matches("parquet-mr version ")) <= [1, 10]
}

fn version(text: &str) -> Version {
    let mut numbers = text.split(|letter: char| !letter.is_ascii_digit()).map(|digits| digits.parse().unwrap_or(0));
    [numbers.next().unwrap_or(0), numbers.next().unwrap_or(0)]
}
