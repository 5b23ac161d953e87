//! The columns of Parquet files that no struct describes.

use arrow::array::{ArrayRef, AsArray, make_array};
use arrow::datatypes::{DataType, Fields, TimeUnit};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::file::metadata::RowGroupMetaData;

use super::input::Input;
use super::metadata::{Metadata, read_metadata};
use super::stock::guarded;
use crate::data::{Member, Shape};
use crate::error::{Place, Result};
use crate::io::Paths;
use crate::io::batches::{EITHER_ZONE, columns_of, int96_nanos};
use crate::io::inference::{FileColumns, infer_row, read_each, union_of};
use crate::io::parquet::schema::{leaves_in, with_leaves};
use crate::io::stored_file::StoredFile;
use crate::runtime::Job;

const INT96_SAMPLE_ROWS: usize = 8192;

pub fn infer(paths: &Paths, job: &Job) -> Result<Shape> {
    infer_row(paths, |listed| union_of(read_each(job, listed, |listed| columns_in(&listed.file))?))
}

pub fn columns_in(file: &StoredFile) -> Result<FileColumns> {
    let input = Input(file.open()?);
    let metadata = read_metadata(&input).map_err(|error| error.at(Place::file(&file.path)))?;
    let fields = with_int96_units(&input, &metadata);
    let (mut columns, groups) = (columns_of(&fields), metadata.stock.metadata().row_groups());
    let has_no_null = |leaf: usize| {
        let nulls = |group: &RowGroupMetaData| group.columns().get(leaf)?.statistics()?.null_count_opt();
        !groups.is_empty() && groups.iter().all(|group| nulls(group) == Some(0))
    };
    mark_complete(&mut columns.iter_mut().map(|(_, member)| member.as_mut()), &fields, 0, &has_no_null);
    Ok(columns)
}

/// A leaf's count of nulls includes those of the groups and lists around it.
fn mark_complete(
    members: &mut dyn Iterator<Item = Option<&mut Member>>,
    fields: &Fields,
    mut next_leaf: usize,
    has_no_null: &dyn Fn(usize) -> bool,
) {
    for (field, member) in fields.iter().zip(members) {
        let first_leaf = next_leaf;
        next_leaf += leaves_in(field.data_type()).len();
        let Some(member) = member else { continue };
        member.storage.is_complete = (first_leaf..next_leaf).any(has_no_null);
        let shape = if let Shape::Optional(inner) = &mut member.shape { inner } else { &mut member.shape };
        if let (DataType::Struct(fields), Shape::Struct { members, .. }) = (field.data_type(), shape) {
            mark_complete(&mut members.iter_mut().map(Some), fields, first_leaf, has_no_null);
        }
    }
}

/// An `INT96` has both nanoseconds and the year 9999, and no unit that we write has both. Its first values decide.
fn with_int96_units(input: &Input, metadata: &Metadata) -> Fields {
    let mut leaves = 0..;
    with_leaves(&metadata.fields, &mut |ty| match (ty, leaves.next()?) {
        (DataType::Timestamp(_, Some(zone)), leaf) if **zone == *EITHER_ZONE => {
            let values = first_values(input, metadata, leaf)?;
            let mut values = values.as_fixed_size_binary().iter().flatten().filter_map(<[u8]>::as_array);
            let has_nanos = values.any(|value| int96_nanos(value) % 1000 != 0);
            has_nanos.then(|| DataType::Timestamp(TimeUnit::Nanosecond, Some(zone.clone())))
        }
        _ => None,
    })
}

/// A fault is left for the scan.
fn first_values(input: &Input, Metadata { stock, .. }: &Metadata, leaf: usize) -> Option<ArrayRef> {
    let reader = ParquetRecordBatchReaderBuilder::new_with_metadata(input.clone(), stock.clone())
        .with_projection(ProjectionMask::leaves(stock.parquet_schema(), [leaf]))
        .with_batch_size(INT96_SAMPLE_ROWS);
    let mut reader = guarded(|| reader.build()).ok()?;
    let mut values = guarded(|| reader.next().transpose()).ok()??.columns().first()?.to_data();
    while let Some(inner) = values.child_data().first() {
        values = inner.clone();
    }
    Some(make_array(values))
}
