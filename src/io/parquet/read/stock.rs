//! The `parquet` crate's own reader, for a list, the first column of an optional group, or one with a rare type or codec.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use arrow::array::Array;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder,
};
use parquet::basic::ConvertedType;
use parquet::file::metadata::{ColumnChunkMetaData, FileMetaData, ParquetMetaData};

use super::chunk::PageList;
use super::input::Input;
use crate::data::Column;
use crate::error::{Error, Result, panic_text};
use crate::io::batches::{BoundColumn, Dictionaries};
use crate::io::parquet::{corrupt, damaged};
use crate::kernels::gather::copy_into_pool;

pub struct StockReader {
    batches: ParquetRecordBatchReader,
    column: BoundColumn,
    /// The stock reader gives JSON as strings without checking that it is UTF-8.
    is_unchecked_text: bool,
}

/// One field of one row group.
pub struct StockChunk {
    metadata: ArrowReaderMetadata,
    row_group: usize,
    /// Positions among the file's leaf columns.
    columns: Range<usize>,
}

impl StockChunk {
    /// Some writers misstate where a column lies or how many rows the file has, and the stock reader would believe them.
    /// It then gets a footer of just this row group, made from the `pages` of each column.
    pub fn new(
        metadata: &ArrowReaderMetadata,
        row_group: usize,
        columns: Range<usize>,
        pages: &[PageList],
    ) -> Result<Self> {
        let (file, group) = (metadata.metadata().file_metadata(), metadata.metadata().row_group(row_group));
        let is_right = |(chunk, pages): (&ColumnChunkMetaData, &PageList)| {
            let start = chunk.dictionary_page_offset().unwrap_or(chunk.data_page_offset());
            (start..start.saturating_add(chunk.compressed_size())) == pages.place
        };
        if file.num_rows() >= group.num_rows() && group.columns()[columns.clone()].iter().zip(pages).all(is_right) {
            return Ok(Self { metadata: metadata.clone(), row_group, columns });
        }
        let metadata = guarded(|| {
            let mut chunks = group.columns().to_vec();
            for (chunk, PageList { place, .. }) in chunks[columns.clone()].iter_mut().zip(pages) {
                let right =
                    chunk.clone().into_builder().set_dictionary_page_offset(None).set_data_page_offset(place.start);
                *chunk = right.set_total_compressed_size(place.end - place.start).build()?;
            }
            let file = FileMetaData::new(file.version(), group.num_rows(), None, None, file.schema_descr_ptr(), None);
            let footer =
                ParquetMetaData::new(file, vec![group.clone().into_builder().set_column_metadata(chunks).build()?]);
            ArrowReaderMetadata::try_new(
                footer.into(),
                ArrowReaderOptions::new().with_schema(metadata.schema().clone()),
            )
        })?;
        Ok(Self { metadata, row_group: 0, columns })
    }
}

impl StockReader {
    pub fn new(
        input: &Input,
        StockChunk { metadata, row_group, columns }: &StockChunk,
        column: &BoundColumn,
        rows: Range<usize>,
        batch_rows: usize,
    ) -> Result<Self> {
        let schema = metadata.parquet_schema();
        let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(input.clone(), metadata.clone())
            .with_row_groups(vec![*row_group])
            .with_projection(ProjectionMask::leaves(schema, columns.clone()))
            .with_offset(rows.start)
            .with_limit(rows.len())
            .with_batch_size(batch_rows);
        let is_unchecked_text =
            schema.columns()[columns.clone()].iter().any(|leaf| leaf.converted_type() == ConvertedType::JSON);
        Ok(Self { batches: guarded(|| builder.build())?, column: column.alone(), is_unchecked_text })
    }

    /// Fills the column's slots with the next batch, which must have `len` rows.
    pub fn read(&mut self, len: usize, into_pool: bool, slots: &mut [Option<Column>]) -> Result<()> {
        let batch = guarded(|| self.batches.next().transpose())?.filter(|batch| batch.num_rows() == len);
        let batch = batch.ok_or_else(|| corrupt("a column ends before its row group does"))?;
        if self.is_unchecked_text {
            batch.column(0).to_data().validate_full().map_err(corrupt)?;
        }
        if !into_pool {
            return self.column.read(batch.column(0), &Dictionaries::default(), slots);
        }
        let mut own = vec![None; slots.len()];
        self.column.read(batch.column(0), &Dictionaries::default(), &mut own)?;
        for (slot, column) in slots.iter_mut().zip(own).filter_map(|(slot, column)| Some((slot, column?))) {
            *slot = Some(copy_into_pool(&column));
        }
        Ok(())
    }
}

/// Calls into the `parquet` crate, which panics on some corrupt input.
pub fn guarded<T, E: std::error::Error>(call: impl FnOnce() -> Result<T, E>) -> Result<T> {
    let outcome = catch_unwind(AssertUnwindSafe(call)).map_err(|panic| corrupt(panic_text(&*panic)))?;
    outcome.map_err(|cause| match cause.source().and_then(|source| source.downcast_ref::<Error>()) {
        Some(own) => own.clone(),
        None if cause.to_string().contains("CRC checksum") => damaged("a page fails its checksum"),
        None => corrupt(cause),
    })
}
