//! What a job knows of a file before it reads any page. The file itself is closed in between.

use std::collections::HashMap;
use std::ops::Range;

use arrow::datatypes::{DataType, Fields};
use parquet::arrow::arrow_reader::ArrowReaderMetadata;
use parquet::basic::{Encoding, Type};
use parquet::file::metadata::{ColumnChunkMetaData, RowGroupMetaData};

use super::chunk::{FlatChunk, PageList};
use super::deltas::check_counts;
use super::input::Input;
use super::metadata::{Metadata, read_metadata};
use super::page::{Codec, PageDecoder};
use super::plain::Plain;
use super::stock::StockChunk;
use crate::data::{PoolVec, Rows};
use crate::error::{Error, Place, Result};
use crate::io::Layout;
use crate::io::batches::Binding;
use crate::io::parquet::corrupt;
use crate::io::parquet::schema::leaves_in;
use crate::io::stored_file::{StoredFile, Version};

pub struct Footer {
    pub file: StoredFile,
    version: Version,
    pub metadata: ArrowReaderMetadata,
    pub binding: Binding,
    /// For each bound column, its positions among the file's leaf columns: one, or a list's several, or a default's none.
    pub stored_at: Vec<Range<usize>>,
    /// The rows of each row group.
    pub row_groups: Vec<usize>,
    /// The rows that the log has deleted, in rising order.
    deleted: Vec<u64>,
}

/// What a table's log knows of its files that they do not.
pub trait TableLog: Sync {
    /// A file's fields, under the names that the table has for them now.
    fn fields(&self, stored: &Fields) -> Fields;

    /// In rising order.
    fn deleted_rows(&self, file: &StoredFile) -> Result<Vec<u64>>;
}

/// A bound column in a row group, for the reader that suits it.
pub enum ColumnChunk {
    Flat(FlatChunk),
    Stock(StockChunk),
}

impl Footer {
    pub fn read(file: StoredFile, layout: &Layout, log: Option<&dyn TableLog>) -> Result<Self> {
        let input = Input(file.open()?);
        let parse = || {
            let Metadata { stock: metadata, fields } = read_metadata(&input)?;
            let fields = log.map_or_else(|| fields.clone(), |log| log.fields(&fields));
            let deleted = log.map_or(Ok(Vec::new()), |log| log.deleted_rows(&file))?;
            let binding = Binding::for_scan(layout, &fields)?;
            let mut leaves = HashMap::new();
            locate_leaves(&fields, &[], 0, &mut leaves);
            let stored_at: Vec<_> = binding
                .columns
                .iter()
                .map(|column| column.as_ref().map_or(0..0, |column| leaves[&column.path].clone()))
                .collect();
            let row_groups = metadata.metadata().row_groups().iter().enumerate();
            let row_groups = row_groups
                .map(|(index, group)| {
                    rows_of(group, &stored_at).map_err(|error| error.at(format!("row group {index}")))
                })
                .collect::<Result<_>>()?;
            Ok(Self { file: file.clone(), version: input.0.version, metadata, binding, stored_at, row_groups, deleted })
        };
        parse().map_err(|error: Error| error.at(Place::file(&file.path)))
    }

    pub fn has_all_rows(&self) -> bool {
        self.deleted.is_empty()
    }

    /// Which of some rows of a row group are not deleted. `None` if all are there.
    pub fn kept_rows(&self, row_group: usize, rows: Range<usize>) -> Option<Rows> {
        self.deleted.first()?;
        let first = (self.row_groups[..row_group].iter().sum::<usize>() + rows.start) as u64;
        let mut deleted = self.deleted[self.deleted.partition_point(|&row| row < first)..].iter().peekable();
        deleted.peek().filter(|&&&row| row < first + rows.len() as u64)?;
        let kept = (0..rows.len() as u32).filter(|&row| deleted.next_if_eq(&&(first + u64::from(row))).is_none());
        Some(kept.collect::<PoolVec<_>>().into_scalars())
    }

    pub fn reopen(&self) -> Result<Input> {
        self.file.reopen(self.version).map(Input)
    }

    /// Checks the page headers of a bound column in a row group.
    pub fn chunk(&self, input: &Input, row_group: usize, column: usize) -> Result<ColumnChunk> {
        let stored = self.stored(row_group, column);
        let mut pages = stored
            .iter()
            .map(|chunk| PageList::read(input, chunk, chunk.num_values() as usize))
            .collect::<Result<Vec<_>>>()?;
        match self.decoder(row_group, column).filter(|decoder| pages[0].suits(decoder)) {
            Some(decoder) => Ok(ColumnChunk::Flat(FlatChunk::new(pages.swap_remove(0), decoder))),
            None => {
                for (chunk, _) in stored.iter().zip(&pages).filter(|(_, pages)| pages.has_delta_strings()) {
                    check_counts(input, chunk, chunk.num_values() as usize)?;
                }
                StockChunk::new(&self.metadata, row_group, self.stored_at[column].clone(), &pages)
                    .map(ColumnChunk::Stock)
            }
        }
    }

    /// `None` if the footer already shows that the chunk is one for the stock reader.
    pub fn decoder(&self, row_group: usize, column: usize) -> Option<PageDecoder> {
        let (stored, bound) = (self.stored(row_group, column).first()?, &self.binding[column]);
        let is_text = stored.column_type() == Type::BYTE_ARRAY;
        let is_flat = stored.column_descr().max_rep_level() == 0 && !bound.reads_presences();
        if !is_flat || !is_text && stored.encodings_mask().is_set(Encoding::DELTA_BYTE_ARRAY) {
            return None;
        }
        let mut field = self.metadata.schema().field(bound.path[0]);
        for &position in &bound.path[1..] {
            let DataType::Struct(inner) = field.data_type() else { return None };
            field = &inner[position];
        }
        Some(PageDecoder {
            codec: Codec::of(stored.compression())?,
            plain: Plain::of(stored.column_descr(), field.data_type())?,
            level_of_values: stored.column_descr().max_def_level().try_into().ok()?,
            conversion: bound.conversion.clone(),
        })
    }

    pub fn stored(&self, row_group: usize, column: usize) -> &[ColumnChunkMetaData] {
        &self.metadata.metadata().row_group(row_group).columns()[self.stored_at[column].clone()]
    }
}

/// A count reads no page, so the row group's number must agree with those of the given columns.
fn rows_of(group: &RowGroupMetaData, columns: &[Range<usize>]) -> Result<usize> {
    let agrees = |column: usize| {
        group.columns().get(column).is_some_and(|chunk| match chunk.column_descr().max_rep_level() {
            0 => chunk.num_values() == group.num_rows(),
            _ => chunk.num_values() >= group.num_rows(),
        })
    };
    let rows = usize::try_from(group.num_rows()).ok().filter(|_| columns.iter().cloned().flatten().all(agrees));
    rows.ok_or_else(|| corrupt(format!("expected {} rows in every column", group.num_rows())))
}

/// Notes the leaf columns of each field by its path. Those of `fields` start at `next`; returns where they end.
fn locate_leaves(
    fields: &Fields,
    above: &[usize],
    mut next: usize,
    leaves: &mut HashMap<Vec<usize>, Range<usize>>,
) -> usize {
    for (position, field) in fields.iter().enumerate() {
        let (path, start) = ([above, &[position]].concat(), next);
        next = match field.data_type() {
            DataType::Struct(inner) => locate_leaves(inner, &path, start, leaves),
            other => start + leaves_in(other).len(),
        };
        leaves.insert(path, start..next);
    }
    next
}
