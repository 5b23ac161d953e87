//! The statistics that a log has for each file: those that we skip files by, and those that we record.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, Int64Array, StringArray, StructArray};
use arrow::compute::kernels::{cmp::eq, numeric::add};
use arrow::compute::{SortOptions, concat, sort_limit};
use arrow::datatypes::{DataType, DurationMicrosecondType, Field};

use crate::data::ColumnType;
use crate::error::Result;
use crate::expr::Bounds;
use crate::io::batches::Conversion;
use crate::io::parquet::column_bounds;
use crate::io::stored_file::StoredFile;

/// What the log says of one column, by its physical name, for each file of some batches.
pub fn bounds(batches: &[StructArray], name: &str, ty: &ColumnType, conversion: &Conversion) -> Option<Bounds> {
    // Writers round the bounds of decimals to floats, and differ on NaN.
    if !(ty.is_integer() || ty.is_time() || matches!(ty, ColumnType::Date | ColumnType::String)) {
        return None;
    }
    let column = |group: &str, name: Option<&str>| {
        let part = |batch: &StructArray| {
            let outer = batch.column_by_name(group)?;
            let array = name.map_or(Some(outer), |name| outer.as_struct_opt()?.column_by_name(name))?;
            let is_absent: BooleanArray =
                (0..batch.len()).map(|file| Some(batch.is_null(file) || outer.is_null(file))).collect();
            arrow::compute::nullif(array, &is_absent).ok()
        };
        let parts = batches.iter().map(part).collect::<Option<Vec<_>>>()?;
        concat(&Vec::from_iter(parts.iter().map(|part| &**part))).ok()
    };
    let (least, greatest, nulls) =
        (column("minValues", Some(name))?, column("maxValues", Some(name))?, column("nullCount", Some(name))?);
    // Writers cut strings short, and timestamps to milliseconds.
    let greatest = match greatest.data_type() {
        DataType::Utf8 => Arc::new(StringArray::from_iter(
            greatest.as_string::<i32>().iter().map(|text| Some(format!("{}{}", text?, char::MAX))),
        )),
        DataType::Timestamp(..) => {
            add(&greatest, &arrow::array::PrimitiveArray::<DurationMicrosecondType>::new_scalar(1000)).ok()?
        }
        other if other.is_numeric() && !other.is_integer() || other.is_string() => return None,
        _ => greatest,
    };
    Some(Bounds {
        least: conversion.array(&least).ok()?,
        greatest: conversion.array(&greatest).ok()?,
        has_no_nulls: Arc::new(eq(&nulls, &Int64Array::new_scalar(0)).ok()?),
        has_only_nulls: Arc::new(eq(&nulls, &column("numRecords", None)?).ok()?),
    })
}

/// The statistics of a file that we wrote, from its footer.
pub fn of_file(file: &StoredFile, is_wanted: impl Fn(&str) -> bool) -> Result<StructArray> {
    let (rows, mut columns) = column_bounds(file)?;
    columns.retain(|(name, ..)| is_wanted(name));
    let count = |count: i64| Arc::new(Int64Array::from(vec![count])) as ArrayRef;
    let end = |side: usize| {
        let of_column = |(name, ends, _): &(String, [ArrayRef; 2], i64)| {
            let is_ordered = !matches!(ends[side].data_type(), DataType::Boolean | DataType::LargeBinary);
            let order = SortOptions { descending: side == 1, nulls_first: false };
            let end = sort_limit(&ends[side], Some(order), Some(1)).ok().filter(|end| is_ordered && end.len() == 1)?;
            // A row group without bounds may have a NaN.
            (ends[side].null_count() == 0).then(|| (name.clone(), end))
        };
        Vec::from_iter(columns.iter().filter_map(of_column))
    };
    let nulls = Vec::from_iter(columns.iter().map(|(name, _, nulls)| (name.clone(), count(*nulls))));
    let groups = [("nullCount", nulls), ("minValues", end(0)), ("maxValues", end(1))]
        .into_iter()
        .filter(|(_, columns)| !columns.is_empty());
    let groups = groups.map(|(name, columns)| (name.to_owned(), Arc::new(record(columns)) as ArrayRef));
    Ok(record([("numRecords".to_owned(), count(rows))].into_iter().chain(groups).collect()))
}

fn record(columns: Vec<(String, ArrayRef)>) -> StructArray {
    StructArray::from(Vec::from_iter(
        columns.into_iter().map(|(name, array)| (Arc::new(Field::new(name, array.data_type().clone(), true)), array)),
    ))
}
