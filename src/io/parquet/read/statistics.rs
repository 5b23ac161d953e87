//! What a file's statistics say about a column in each row group or page.
//!
//! They only ever save work, so those that cannot be read, or whose order or writer is in doubt, count as missing.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, BooleanArray, UInt64Array};
use arrow::compute::kernels::cmp::gt;
use parquet::arrow::arrow_reader::statistics::StatisticsConverter;
use parquet::basic::{ColumnOrder, SortOrder, Type};
use parquet::file::metadata::RowGroupMetaData;
use parquet::file::metadata::page_index::PageIndexProvider;
use parquet::file::page_index::column_index::ColumnIndexMetaData;
use parquet::file::page_index::index_reader::{decode_column_index, decode_offset_index};
use parquet::file::page_index::offset_index::OffsetIndexMetaData;
use parquet::file::statistics::Statistics;

use super::footer::Footer;
use super::input::Input;
use super::stock::guarded;
use super::writer::{has_right_bounds, is_signed_number};
use crate::data::ColumnType;
use crate::expr::Bounds;
use crate::io::batches::Conversion;

/// The statistics of one column that lies in no group.
pub struct ColumnStatistics<'a> {
    converter: StatisticsConverter<'a>,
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
        let converter =
            StatisticsConverter::from_column_index(position, field, footer.metadata.parquet_schema()).ok()?;
        let converter = converter.with_missing_null_counts_as_zero(false);
        Some(Self { converter, conversion: &bound.conversion, row_groups: file.row_groups(), position })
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
        let Self { converter, row_groups, .. } = self;
        let ends = guarded(|| converter.row_group_mins(*row_groups))
            .ok()
            .zip(guarded(|| converter.row_group_maxes(*row_groups)).ok())?;
        let nulls = guarded(|| converter.row_group_null_counts(*row_groups)).ok()?;
        self.bounds(ends, &nulls, row_groups.iter().map(|group| group.num_rows() as usize))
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
        let index = OneChunk { values: guarded(|| decode_column_index(&values, chunk.column_type())).ok()?, places };
        let (converter, only) = (&self.converter, [&row_group]);
        let ends = guarded(|| converter.data_page_mins(&index, only))
            .ok()
            .zip(guarded(|| converter.data_page_maxes(&index, only)).ok())?;
        let nulls = guarded(|| converter.data_page_null_counts(&index, only)).ok()?;
        let bounds = self.bounds(ends, &nulls, pages.iter().map(Range::len))?;
        Some((pages, bounds))
    }

    fn bounds(
        &self,
        (least, greatest): (ArrayRef, ArrayRef),
        nulls: &UInt64Array,
        rows: impl ExactSizeIterator<Item = usize>,
    ) -> Option<Bounds> {
        if [least.len(), greatest.len(), nulls.len()] != [rows.len(); 3] || gt(&least, &greatest).ok()?.has_true() {
            return None;
        }
        let has_no_nulls: BooleanArray = nulls.iter().map(|nulls| Some(nulls? == 0)).collect();
        let has_only_nulls: BooleanArray =
            nulls.iter().zip(rows).map(|(nulls, rows)| Some(nulls? == rows as u64)).collect();
        Some(Bounds {
            least: self.conversion.array(&least).ok()?,
            greatest: self.conversion.array(&greatest).ok()?,
            has_no_nulls: Arc::new(has_no_nulls),
            has_only_nulls: Arc::new(has_only_nulls),
        })
    }
}

/// A column's name, its least and greatest values in each row group, and its nulls.
#[cfg(feature = "delta")]
type ColumnBounds = (String, [ArrayRef; 2], i64);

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

/// The page index of one column in one row group, so that the rest of a file's need not be read.
#[derive(Debug)]
struct OneChunk {
    values: ColumnIndexMetaData,
    places: OffsetIndexMetaData,
}

impl PageIndexProvider for OneChunk {
    fn has_offset_indexes(&self) -> bool {
        true
    }

    fn has_column_indexes(&self) -> bool {
        true
    }

    fn column_index(&self, _: usize, _: usize) -> Option<&ColumnIndexMetaData> {
        Some(&self.values)
    }

    fn offset_index(&self, _: usize, _: usize) -> Option<&OffsetIndexMetaData> {
        Some(&self.places)
    }

    fn as_any(&self) -> &dyn Any {
        self
    }
}
