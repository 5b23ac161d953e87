//! Reads some rows of one row group as batches.

use std::ops::Range;
use std::sync::OnceLock;

use super::flat::FlatReader;
use super::footer::{ColumnChunk, Footer};
use super::positions::positions;
use super::sizing::Sizing;
use super::stock::StockReader;
use crate::data::{Chunk, Column};
use crate::error::{Error, Place};
use crate::io::Layout;
use crate::io::batches::missing_value;
use crate::kernels::gather::retain_column;
use crate::runtime::{Job, Output, Pushed, SpillableBatch};

/// A column of a row group, listed by the first morsel that gets to it.
pub type LazyChunk = OnceLock<Result<ColumnChunk, Error>>;

/// A column for each leaf of the record that has been read.
type Slots = Vec<Option<Column>>;

pub struct RowGroupReader<'a> {
    pub job: &'a Job,
    pub layout: &'a Layout,
    /// Those to give.
    pub leaves: &'a [usize],
    pub footer: &'a Footer,
    pub row_group: usize,
    pub rows: Range<usize>,
    /// The position in the table of the row group's first row, if positions follow the leaves.
    pub first_position: Option<usize>,
    pub sizing: &'a Sizing,
}

enum ColumnReader<'a> {
    Flat(FlatReader<'a>),
    Stock(StockReader),
}

impl RowGroupReader<'_> {
    /// `shared` are the chunks of a single pass, which other morsels of the row group read too.
    pub fn read(&self, shared: &[LazyChunk], output: Output) -> Pushed {
        let Some((last, earlier)) = self.sizing.passes.split_last().filter(|(_, earlier)| !earlier.is_empty()) else {
            return self.read_pass(&self.sizing.passes[0], shared, &mut |rows, slots| self.push(rows, slots, output));
        };
        let unlisted = |columns: &[usize]| Vec::from_iter(columns.iter().map(|_| LazyChunk::new()));
        // For each earlier pass, the leaves that it fills and their batches.
        let mut waiting: Vec<(Vec<usize>, std::vec::IntoIter<SpillableBatch>)> = Vec::new();
        for columns in earlier {
            let (mut leaves, mut batches) = (Vec::new(), Vec::new());
            self.read_pass(columns, &unlisted(columns), &mut |rows, slots| {
                leaves = (0..slots.len()).filter(|&leaf| slots[leaf].is_some()).collect();
                batches.push(self.job.keep(Chunk::from_arrays(slots.iter().flatten().map(retain_column), rows.len()))?);
                Ok(self.job.check_stop()?)
            })?;
            waiting.push((leaves, batches.into_iter()));
        }
        self.read_pass(last, &unlisted(last), &mut |rows, mut slots| {
            for (leaves, batches) in &mut waiting {
                let chunk = batches.next().expect("all passes have the same batches").into_chunk()?;
                leaves.iter().zip(chunk.columns()).for_each(|(&leaf, column)| slots[leaf] = Some(column));
            }
            self.push(rows, slots, output)
        })
    }

    /// Decodes the first pages that no other thread is at, until it `is_needless`. Returns whether none is left to wait for.
    pub fn try_prepare(&self, shared: &[LazyChunk], is_needless: &dyn Fn() -> bool) -> bool {
        let Ok(input) = self.footer.reopen() else { return true };
        let columns = self.sizing.passes[0].iter().zip(shared).take_while(|_| !is_needless());
        columns.fold(true, |is_ready, (&column, chunk)| {
            match chunk.get_or_init(|| self.footer.chunk(&input, self.row_group, column)) {
                Ok(ColumnChunk::Flat(chunk)) => chunk.try_prepare(&input, self.rows.start) && is_ready,
                _ => is_ready,
            }
        })
    }

    fn read_pass(
        &self,
        columns: &[usize],
        chunks: &[LazyChunk],
        consume: &mut dyn FnMut(Range<usize>, Slots) -> Pushed,
    ) -> Pushed {
        let Self { layout, footer, row_group, rows, sizing, .. } = self;
        let (input, mut readers, mut flat) = (footer.reopen()?, Vec::with_capacity(columns.len()), Vec::new());
        for (&column, chunk) in columns.iter().zip(chunks) {
            let reader = match chunk.get_or_init(|| footer.chunk(&input, *row_group, column)) {
                Ok(ColumnChunk::Flat(chunk)) => {
                    flat.push(chunk);
                    Ok(ColumnReader::Flat(FlatReader::new(chunk, &input, rows.clone())))
                }
                Ok(ColumnChunk::Stock(chunk)) => {
                    StockReader::new(&input, chunk, &footer.binding[column], rows.clone(), sizing.batch_rows)
                        .map(ColumnReader::Stock)
                }
                Err(error) => Err(error.clone()),
            };
            readers.push(reader.map_err(|error| self.locate(error, column, None))?);
        }
        // Stock readers and other passes have batches of one length.
        if flat.len() < readers.len() || sizing.passes.len() > 1 {
            flat.clear();
        }
        let mut batch = rows.start..rows.start;
        while batch.end < rows.end {
            batch = batch.end..rows.end.min(batch.end + sizing.batch_rows);
            flat.iter().for_each(|chunk| batch.end = chunk.batch_end(&batch));
            let mut slots = vec![None; layout.leaf_count];
            for (reader, &column) in readers.iter_mut().zip(columns) {
                let outcome = match reader {
                    ColumnReader::Flat(reader) => {
                        reader.read(batch.len()).map(|read| slots[layout.columns[column].leaf] = Some(read))
                    }
                    ColumnReader::Stock(reader) => {
                        reader.read(batch.len(), self.job.has_many_waiting_rows(), &mut slots)
                    }
                };
                outcome.map_err(|error| self.locate(error, column, None))?;
            }
            consume(batch.clone(), slots)?;
        }
        Ok(())
    }

    /// Leaves out the rows that a table's log has deleted.
    fn push(&self, rows: Range<usize>, mut slots: Slots, output: Output) -> Pushed {
        let kept = self.footer.kept_rows(self.row_group, rows.clone());
        if let Some(kept) = &kept {
            slots.iter_mut().flatten().for_each(|column| *column = column.select(kept));
        }
        let chunk = self.layout.assemble(self.leaves, slots, kept.as_ref().map_or(rows.len(), |kept| kept.len()));
        let chunk = chunk.map_err(|missing| {
            let row = rows.start + kept.as_ref().map_or(missing.row, |kept| kept[missing.row] as usize);
            self.locate(missing_value(&self.layout.columns[missing.column]), missing.column, Some(row))
        })?;
        let Some(first) = self.first_position else { return output(chunk) };
        let positions = positions(first + rows.start..first + rows.end);
        let positions = kept.map_or_else(|| positions.clone(), |kept| positions.select(&kept));
        output(Chunk::new(chunk.columns().chain([positions]).collect(), chunk.len()))
    }

    fn locate(&self, error: Error, column: usize, row: Option<usize>) -> Error {
        let row = row.map(|row| format!(", row {row}")).unwrap_or_default();
        let place = Place::file(&self.footer.file.path).and(format_args!("row group {}{row}", self.row_group));
        error.at(place.and_column(&self.footer.binding[column].name))
    }
}
