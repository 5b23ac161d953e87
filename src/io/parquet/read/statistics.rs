//! What a file's statistics say about a column in each row group or page.
//!
//! They only ever save work, so those that cannot be read, or whose order or writer is in doubt, count as missing.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, BooleanArray};
use arrow::compute::kernels::cmp::gt;
use arrow::datatypes::Field;
use parquet::arrow::arrow_reader::statistics::StatisticsConverter;
use parquet::basic::{ColumnOrder, SortOrder, Type};
use parquet::data_type::{ByteArray, FixedLenByteArray};
use parquet::errors::ParquetError;
use parquet::file::metadata::{ColumnChunkMetaData, RowGroupMetaData};
use parquet::file::page_index::column_index::ColumnIndexMetaData;
use parquet::file::page_index::index_reader::{decode_column_index, decode_offset_index};
use parquet::file::statistics::Statistics;
use parquet::schema::types::{self, SchemaDescriptor};

use super::footer::Footer;
use super::input::Input;
use super::stock::guarded;
use super::writer::{has_right_bounds, is_signed_number};
use crate::data::ColumnType;
use crate::expr::Bounds;
use crate::io::batches::Conversion;

/// The statistics of one column that lies in no group.
pub struct ColumnStatistics<'a> {
    field: &'a Field,
    conversion: &'a Conversion,
    row_groups: &'a [RowGroupMetaData],
    /// Among the file's leaf columns.
    position: usize,
}

impl<'a> ColumnStatistics<'a> {
    /// `column` is a position in the layout, where it has the type `ty`.
    pub fn of(footer: &'a Footer, column: usize, ty: &ColumnType) -> Option<Self> {
        let bound = footer.binding.columns[column].as_ref().filter(|bound| bound.path.len() == 1)?;
        // These may be stored as strings, which order otherwise than they do.
        if matches!(ty, ColumnType::Char | ColumnType::Enum(_) | ColumnType::Uuid | ColumnType::List(_)) {
            return None;
        }
        let (position, file) = (footer.stored_at[column].start, footer.metadata.metadata());
        let stored = file.file_metadata().schema_descr().column(position);
        // The bytes of an `INT96` do not order as its times do.
        if !has_right_bounds(file.file_metadata(), &stored) || ty.is_time() && !is_signed_number(&stored) {
            return None;
        }
        let is_signed_number = is_signed_number(&stored);
        let mut statistics = file.row_groups().iter().filter_map(|group| group.column(position).statistics());
        let is_trusted = match file.file_metadata().column_order(position) {
            ColumnOrder::TYPE_DEFINED_ORDER(SortOrder::SIGNED | SortOrder::UNSIGNED) => {
                is_signed_number
                    || !statistics.any(|each| each.is_min_max_deprecated() && each.min_bytes_opt().is_some())
            }
            ColumnOrder::UNDEFINED | ColumnOrder::IEEE_754_TOTAL_ORDER => is_signed_number,
            _ => false,
        };
        let field = is_trusted.then(|| footer.metadata.schema().field(bound.path[0]))?;
        Some(Self { field, conversion: &bound.conversion, row_groups: file.row_groups(), position })
    }

    /// Whether every row has a value and each bound is one of them. Strings may be cut short, and floats leave NaN out.
    pub fn are_exact(&self) -> bool {
        self.row_groups.iter().map(|group| group.column(self.position)).all(|chunk| {
            let is_whole =
                |own: &Statistics| own.null_count_opt() == Some(0) && own.min_is_exact() && own.max_is_exact();
            matches!(chunk.column_type(), Type::INT32 | Type::INT64) && chunk.statistics().is_some_and(is_whole)
        })
    }

    pub fn of_row_groups(&self) -> Option<Bounds> {
        self.bounds(self.row_groups, self.position)
    }

    /// The rows of each page in a row group, and their bounds, if the file has a page index.
    pub fn of_pages(&self, input: &Input, row_group: usize) -> Option<(Vec<Range<usize>>, Bounds)> {
        let group = &self.row_groups[row_group];
        let chunk = group.column(self.position);
        let read =
            |offset: Option<i64>, len: Option<i32>| input.read(offset?.try_into().ok()?, len?.try_into().ok()?).ok();
        let places = read(chunk.offset_index_offset(), chunk.offset_index_length())?;
        let places = guarded(|| decode_offset_index(&places)).ok()?;
        let starts = places.page_locations().iter().map(|page| page.first_row_index as usize);
        let starts: Vec<_> = starts.chain([group.num_rows() as usize]).collect();
        if starts.len() <= 2 || starts[0] != 0 || !starts.is_sorted() {
            return None;
        }
        let pages: Vec<_> = starts.windows(2).map(|ends| ends[0]..ends[1]).collect();
        let values = read(chunk.column_index_offset(), chunk.column_index_length())?;
        let index = guarded(|| decode_column_index(&values, chunk.column_type())).ok()?;
        if index.num_pages() != pages.len() as u64 {
            return None;
        }
        let bounds = self.bounds(&guarded(|| as_row_groups(chunk, &index, &pages)).ok()?, 0)?;
        Some((pages, bounds))
    }

    /// Those of the leaf column at `position` in each of `groups`.
    fn bounds(&self, groups: &[RowGroupMetaData], position: usize) -> Option<Bounds> {
        let schema = groups.first()?.schema_descr();
        let converter = StatisticsConverter::from_column_index(position, self.field, schema).ok()?;
        let converter = converter.with_missing_null_counts_as_zero(false);
        let least = guarded(|| converter.row_group_mins(groups)).ok()?;
        let greatest = guarded(|| converter.row_group_maxes(groups)).ok()?;
        let nulls = guarded(|| converter.row_group_null_counts(groups)).ok()?;
        if [least.len(), greatest.len()] != [groups.len(); 2] || gt(&least, &greatest).ok()?.has_true() {
            return None;
        }
        let has_no_nulls: BooleanArray = nulls.iter().map(|nulls| Some(nulls? == 0)).collect();
        let has_only_nulls: BooleanArray =
            nulls.iter().zip(groups).map(|(nulls, group)| Some(nulls? == group.num_rows() as u64)).collect();
        Some(Bounds {
            least: self.conversion.array(&least).ok()?,
            greatest: self.conversion.array(&greatest).ok()?,
            has_no_nulls: Arc::new(has_no_nulls),
            has_only_nulls: Arc::new(has_only_nulls),
        })
    }
}

/// Each page as a row group of one column. The converter's own code for pages is slow to compile, and gives the same.
fn as_row_groups(
    chunk: &ColumnChunkMetaData,
    index: &ColumnIndexMetaData,
    pages: &[Range<usize>],
) -> Result<Vec<RowGroupMetaData>, ParquetError> {
    let root = types::Type::group_type_builder("").with_fields(vec![chunk.column_descr().self_type_ptr()]).build()?;
    let schema = Arc::new(SchemaDescriptor::new(root.into()));
    let as_row_group = |(page, rows): (usize, &Range<usize>)| {
        let column = ColumnChunkMetaData::builder(schema.column(0)).set_statistics(of_page(index, page)).build()?;
        RowGroupMetaData::builder(schema.clone()).set_num_rows(rows.len() as i64).add_column_metadata(column).build()
    };
    pages.iter().enumerate().map(as_row_group).collect()
}

fn of_page(index: &ColumnIndexMetaData, page: usize) -> Statistics {
    let nulls = index.null_count(page).and_then(|nulls| nulls.try_into().ok());
    macro_rules! statistics {
        ($own:ident, $value:expr) => {
            Statistics::new($own.min_value(page).map($value), $own.max_value(page).map($value), None, nulls, false)
        };
    }
    let bytes = |value: &[u8]| ByteArray::from(value.to_vec());
    match index {
        ColumnIndexMetaData::BOOLEAN(own) => statistics!(own, Clone::clone),
        ColumnIndexMetaData::INT32(own) => statistics!(own, Clone::clone),
        ColumnIndexMetaData::INT64(own) => statistics!(own, Clone::clone),
        ColumnIndexMetaData::INT96(own) => statistics!(own, Clone::clone),
        ColumnIndexMetaData::FLOAT(own) => statistics!(own, Clone::clone),
        ColumnIndexMetaData::DOUBLE(own) => statistics!(own, Clone::clone),
        ColumnIndexMetaData::BYTE_ARRAY(own) => statistics!(own, bytes),
        ColumnIndexMetaData::FIXED_LEN_BYTE_ARRAY(own) => {
            statistics!(own, |value| FixedLenByteArray::from(bytes(value)))
        }
    }
}

/// A column's name, its least and greatest values in each row group, and its nulls.
#[cfg(feature = "delta")]
type ColumnBounds = (String, [arrow::array::ArrayRef; 2], i64);

/// For a log's statistics: the rows of a file that we wrote, and the bounds of each column outside any group.
#[cfg(feature = "delta")]
pub fn column_bounds(file: &crate::io::stored_file::StoredFile) -> crate::error::Result<(i64, Vec<ColumnBounds>)> {
    let stock = super::metadata::read_metadata(&Input(file.open()?))?.stock;
    let groups = stock.metadata().row_groups();
    let bounds = stock.schema().fields().iter().filter(|field| !field.data_type().is_nested()).filter_map(|field| {
        let converter = StatisticsConverter::try_new(field.name(), stock.schema(), stock.parquet_schema()).ok()?;
        let nulls = converter.row_group_null_counts(groups).ok()?.iter().flatten().sum::<u64>();
        Some((
            field.name().clone(),
            [converter.row_group_mins(groups).ok()?, converter.row_group_maxes(groups).ok()?],
            nulls as i64,
        ))
    });
    Ok((stock.metadata().file_metadata().num_rows(), bounds.collect()))
}
