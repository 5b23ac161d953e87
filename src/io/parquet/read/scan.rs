//! The table of some Parquet files, and the source that cuts them into morsels and assembles their batches.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::chunk::FlatChunk;
use super::flat::FlatReader;
use super::footer::Footer;
use super::stock::{Extent, StockReader};
use crate::error::{Error, Result};
use crate::io::batches::missing_value;
use crate::io::keyed_table::open_paths;
use crate::io::{Layout, OpenTable, Paths, Table};
use crate::runtime::{Job, Output, Pushed, Source};

/// Keeps the list of morsels short, whatever number of rows a footer claims.
const MAX_MORSELS_PER_ROW_GROUP: usize = 1024;
/// Stock readers share no pages, so every further morsel may decompress the same one again.
const MAX_STOCK_MORSELS_PER_ROW_GROUP: usize = 8;

pub struct ParquetTable {
    paths: Paths,
    layout: Layout,
}

struct OpenFiles {
    layout: Arc<Layout>,
    footers: Vec<Footer>,
}

struct ParquetScan {
    table: Arc<OpenFiles>,
    leaves: Vec<usize>,
    /// Positions in the layout's columns.
    columns: Vec<usize>,
    morsels: Vec<Morsel>,
    batch_rows: usize,
    /// Morsels are taken in rising order, so only the latest row group can have some still to come.
    latest: Mutex<Option<(RowGroupId, Chunks)>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct RowGroupId {
    file: usize,
    index: usize,
}

struct Morsel {
    row_group: RowGroupId,
    rows: Range<usize>,
}

/// The scanned columns of a row group, each listed by the first morsel that gets to it.
type Chunks = Arc<[OnceLock<Result<Option<FlatChunk>>>]>;

enum ColumnReader<'a> {
    Flat(FlatReader<'a>),
    Stock(StockReader),
}

impl ParquetTable {
    pub fn new(paths: impl Into<Paths>, layout: Layout) -> Self {
        Self { paths: paths.into(), layout }
    }
}

impl Table for ParquetTable {
    fn describe(&self) -> String {
        format!("parquet {:?}", self.paths)
    }

    fn open(&self, job: &Job) -> Result<Arc<dyn OpenTable>> {
        open_paths(&self.paths, &self.layout, true, job, |files, layout, job: &Job| {
            let footers = job.map(files, |file| Footer::read(file, &layout))?;
            Ok(Arc::new(OpenFiles { layout: Arc::new(layout), footers }) as _)
        })
    }
}

impl OpenTable for OpenFiles {
    fn estimated_rows(&self) -> u64 {
        self.footers.iter().flat_map(|footer| &footer.row_groups).fold(0, |sum, &rows| sum.saturating_add(rows as u64))
    }

    fn scan(self: Arc<Self>, leaves: &[usize], job: &Job) -> Result<Arc<dyn Source>> {
        let (columns, batch_rows) = (self.layout.columns_for(leaves), job.sizes().batch_rows);
        let mut morsels = Vec::new();
        for (file, footer) in self.footers.iter().enumerate() {
            for (index, &rows) in footer.row_groups.iter().enumerate().filter(|(_, rows)| **rows > 0) {
                let all_flat = footer.binding.present(&columns).all(|column| footer.decoder(index, column).is_some());
                let most = if all_flat { MAX_MORSELS_PER_ROW_GROUP } else { MAX_STOCK_MORSELS_PER_ROW_GROUP };
                let len = rows.div_ceil((rows / job.sizes().morsel_rows).clamp(1, most));
                let ranges = (0..rows).step_by(len).map(|start| start..rows.min(start + len));
                morsels.extend(ranges.map(|rows| Morsel { row_group: RowGroupId { file, index }, rows }));
            }
        }
        Ok(Arc::new(ParquetScan {
            table: self,
            leaves: leaves.to_vec(),
            columns,
            morsels,
            batch_rows,
            latest: None.into(),
        }))
    }
}

impl Source for ParquetScan {
    fn morsels(&self) -> usize {
        self.morsels.len()
    }

    fn read(&self, morsel: usize, output: Output) -> Pushed {
        let Morsel { row_group, rows } = &self.morsels[morsel];
        let (layout, footer) = (&self.table.layout, &self.table.footers[row_group.file]);
        let locate = |error: Error, column: usize, row: Option<usize>| {
            let (file, name) = (footer.file.path.display(), &footer.binding[column].name);
            let row = row.map(|row| format!(", row {row}")).unwrap_or_default();
            error.at(format!("{file}, row group {}{row}, column `{name}`", row_group.index))
        };
        let (chunks, input) = (self.chunks_of(*row_group), footer.reopen()?);
        let mut readers = Vec::with_capacity(self.columns.len());
        for (column, chunk) in footer.binding.present(&self.columns).zip(&*chunks) {
            let reader = match chunk.get_or_init(|| footer.chunk(&input, row_group.index, column)) {
                Ok(Some(chunk)) => Ok(ColumnReader::Flat(FlatReader::new(chunk, &input, rows.clone()))),
                Ok(None) => {
                    let extent = Extent {
                        row_group: row_group.index,
                        columns: footer.stored_at[column].clone(),
                        rows: rows.clone(),
                    };
                    StockReader::new(&input, &footer.metadata, &footer.binding[column], extent, self.batch_rows)
                        .map(ColumnReader::Stock)
                }
                Err(error) => Err(error.clone()),
            };
            readers.push(reader.map_err(|error| locate(error, column, None))?);
        }
        for start in rows.clone().step_by(self.batch_rows) {
            let len = self.batch_rows.min(rows.end - start);
            let mut slots = vec![None; layout.leaf_count];
            for (reader, column) in readers.iter_mut().zip(footer.binding.present(&self.columns)) {
                let outcome = match reader {
                    ColumnReader::Flat(reader) => {
                        reader.read(len).map(|read| slots[layout.columns[column].leaf] = Some(read))
                    }
                    ColumnReader::Stock(reader) => reader.read(len, &mut slots),
                };
                outcome.map_err(|error| locate(error, column, None))?;
            }
            output(layout.assemble(&self.leaves, slots, len).map_err(|missing| {
                locate(missing_value(&layout.columns[missing.column]), missing.column, Some(start + missing.row))
            })?)?;
        }
        Ok(())
    }
}

impl ParquetScan {
    fn chunks_of(&self, row_group: RowGroupId) -> Chunks {
        let unlisted = || self.columns.iter().map(|_| OnceLock::new()).collect();
        match &mut *self.latest.lock() {
            Some((latest, chunks)) if *latest == row_group => chunks.clone(),
            Some((latest, _)) if *latest > row_group => unlisted(),
            earlier => earlier.insert((row_group, unlisted())).1.clone(),
        }
    }
}
