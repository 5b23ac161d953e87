//! What a job knows of a file before it reads any page. The file itself is closed in between.

use std::path::PathBuf;

use arrow::datatypes::{DataType, Fields};
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions};
use parquet::basic::Encoding;
use parquet::file::metadata::{ColumnChunkMetaData, ParquetStatisticsPolicy, RowGroupMetaData};

use super::chunk::{FlatChunk, PageList};
use super::input::{Input, Version};
use super::page::{Codec, PageDecoder};
use super::plain::Plain;
use super::stock::guarded;
use crate::error::{Error, ErrorKind, Result};
use crate::io::Layout;
use crate::io::batches::Binding;
use crate::io::parquet::corrupt;

pub struct Footer {
    pub path: PathBuf,
    version: Version,
    pub metadata: ArrowReaderMetadata,
    pub binding: Binding,
    /// For each bound column, its position among the file's leaf columns.
    pub stored_at: Vec<usize>,
    /// The rows of each row group.
    pub row_groups: Vec<usize>,
}

impl Footer {
    pub fn read(path: PathBuf, layout: &Layout) -> Result<Self> {
        let input = Input::open(&path)?;
        let parse = || {
            // A file's Arrow schema only says how its writer held the values in memory.
            let options = ArrowReaderOptions::new()
                .with_skip_arrow_metadata(true)
                .with_column_stats_policy(ParquetStatisticsPolicy::SkipAll)
                .with_size_stats_policy(ParquetStatisticsPolicy::SkipAll);
            let metadata = guarded(|| ArrowReaderMetadata::load(&input, options))?;
            let fields = metadata.schema().fields();
            let binding = Binding::new(layout, fields)?;
            let stored_at: Vec<_> = binding.columns.iter().map(|column| leaves_before(fields, &column.path)).collect();
            let row_groups = metadata.metadata().row_groups().iter().enumerate();
            let row_groups = row_groups
                .map(|(index, group)| {
                    rows_of(group, &stored_at).map_err(|error| error.at(format!("row group {index}")))
                })
                .collect::<Result<_>>()?;
            Ok(Self { path: path.clone(), version: input.version, metadata, binding, stored_at, row_groups })
        };
        parse().map_err(|error: Error| error.at(path.display()))
    }

    pub fn reopen(&self) -> Result<Input> {
        let input = Input::open(&self.path)?;
        if input.version != self.version {
            return Err(Error::new(ErrorKind::Io, format!("{} changed while it was being read", self.path.display()))
                .with_help("run the job again when the file is complete"));
        }
        Ok(input)
    }

    /// Checks the page headers of a bound column in a row group. `None` if the chunk is one for the stock reader.
    pub fn chunk(&self, input: &Input, row_group: usize, column: usize) -> Result<Option<FlatChunk>> {
        let pages = PageList::read(input, self.stored(row_group, column), self.row_groups[row_group])?;
        Ok(self.decoder(row_group, column).and_then(|decoder| FlatChunk::new(pages, decoder)))
    }

    /// `None` if the footer already shows that the chunk is one for the stock reader.
    pub fn decoder(&self, row_group: usize, column: usize) -> Option<PageDecoder> {
        use Encoding::{BYTE_STREAM_SPLIT, DELTA_BINARY_PACKED, DELTA_BYTE_ARRAY, DELTA_LENGTH_BYTE_ARRAY};
        let (stored, bound) = (self.stored(row_group, column), &self.binding.columns[column]);
        let rare = [BYTE_STREAM_SPLIT, DELTA_BINARY_PACKED, DELTA_BYTE_ARRAY, DELTA_LENGTH_BYTE_ARRAY];
        if bound.path.len() > 1 || rare.into_iter().any(|encoding| stored.encodings_mask().is_set(encoding)) {
            return None;
        }
        Some(PageDecoder {
            codec: Codec::of(stored.compression())?,
            plain: Plain::of(stored.column_descr(), self.metadata.schema().field(bound.path[0]).data_type())?,
            is_optional: stored.column_descr().max_def_level() > 0,
            conversion: bound.conversion.clone(),
        })
    }

    fn stored(&self, row_group: usize, column: usize) -> &ColumnChunkMetaData {
        self.metadata.metadata().row_group(row_group).column(self.stored_at[column])
    }
}

/// A count reads no page, so the row group's number must agree with those of the given columns.
fn rows_of(group: &RowGroupMetaData, columns: &[usize]) -> Result<usize> {
    let agrees =
        |&column: &usize| group.columns().get(column).is_some_and(|chunk| chunk.num_values() == group.num_rows());
    let rows = usize::try_from(group.num_rows()).ok().filter(|_| columns.iter().all(agrees));
    rows.ok_or_else(|| corrupt(format!("expected {} rows in every column", group.num_rows())))
}

/// How many leaf columns come before the one at `path`.
fn leaves_before(fields: &Fields, path: &[usize]) -> usize {
    let beside: usize = fields[..path[0]].iter().map(|field| leaves_in(field.data_type())).sum();
    match fields[path[0]].data_type() {
        DataType::Struct(inner) => beside + leaves_before(inner, &path[1..]),
        _ => beside,
    }
}

fn leaves_in(ty: &DataType) -> usize {
    match ty {
        DataType::Struct(fields) => fields.iter().map(|field| leaves_in(field.data_type())).sum(),
        DataType::List(item) | DataType::Map(item, _) => leaves_in(item.data_type()),
        _ => 1,
    }
}
