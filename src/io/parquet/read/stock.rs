//! The `parquet` crate's own reader, for a list, a column in a group, or one with a rare type, encoding or codec.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use arrow::array::Array;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder};
use parquet::basic::ConvertedType;

use super::input::Input;
use crate::data::Column;
use crate::error::{Error, Result, panic_text};
use crate::io::batches::{BoundColumn, Dictionaries};
use crate::io::parquet::corrupt;

pub struct StockReader {
    batches: ParquetRecordBatchReader,
    column: BoundColumn,
    /// The stock reader gives JSON as strings without checking that it is UTF-8.
    is_unchecked_text: bool,
}

/// Which values to read.
pub struct Extent {
    pub row_group: usize,
    /// Positions among the file's leaf columns.
    pub columns: Range<usize>,
    pub rows: Range<usize>,
}

impl StockReader {
    pub fn new(
        input: &Input,
        metadata: &ArrowReaderMetadata,
        column: &BoundColumn,
        extent: Extent,
        batch_rows: usize,
    ) -> Result<Self> {
        let schema = metadata.parquet_schema();
        let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(input.clone(), metadata.clone())
            .with_row_groups(vec![extent.row_group])
            .with_projection(ProjectionMask::leaves(schema, extent.columns.clone()))
            .with_offset(extent.rows.start)
            .with_limit(extent.rows.len())
            .with_batch_size(batch_rows);
        let is_unchecked_text =
            schema.columns()[extent.columns].iter().any(|leaf| leaf.converted_type() == ConvertedType::JSON);
        Ok(Self { batches: guarded(|| builder.build())?, column: column.alone(), is_unchecked_text })
    }

    /// Fills the column's slots with the next batch, which must have `len` rows.
    pub fn read(&mut self, len: usize, slots: &mut [Option<Column>]) -> Result<()> {
        let batch = guarded(|| self.batches.next().transpose())?.filter(|batch| batch.num_rows() == len);
        let batch = batch.ok_or_else(|| corrupt("a column ends before its row group does"))?;
        if self.is_unchecked_text {
            batch.column(0).to_data().validate_full().map_err(corrupt)?;
        }
        self.column.read(batch.column(0), &Dictionaries::default(), slots)
    }
}

/// Calls into the `parquet` crate, which panics on some corrupt input.
pub fn guarded<T, E: std::error::Error>(call: impl FnOnce() -> Result<T, E>) -> Result<T> {
    let outcome = catch_unwind(AssertUnwindSafe(call)).map_err(|panic| corrupt(panic_text(&*panic)))?;
    outcome.map_err(|cause| match cause.source().and_then(|source| source.downcast_ref::<Error>()) {
        Some(own) => own.clone(),
        None => corrupt(cause),
    })
}
