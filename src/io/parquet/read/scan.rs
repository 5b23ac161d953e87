//! The table of some Parquet files, and the source that cuts them into morsels and assembles their batches.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::flat::FlatReader;
use super::footer::{ColumnChunk, Footer, TableLog};
use super::skip::unskipped_rows;
use super::statistics::ColumnStatistics;
use super::stock::StockReader;
use crate::data::ColumnType;
use crate::error::{Error, Result};
use crate::expr::{Bounds, Expr};
use crate::io::batches::missing_value;
use crate::io::keyed_table::open_paths;
use crate::io::stored_file::StoredFile;
use crate::io::{Layout, OpenTable, Paths, Table};
use crate::kernels::word::{bounds, words};
use crate::runtime::{Job, Output, Pushed, Source};

/// Keeps the list of morsels short, whatever number of rows a footer claims.
const MAX_MORSELS_PER_ROW_GROUP: usize = 1024;
/// Stock readers share no pages, so every further morsel may decompress the same one again.
const MAX_STOCK_MORSELS_PER_ROW_GROUP: usize = 8;

pub struct ParquetTable {
    paths: Paths,
    layout: Layout,
}

struct OpenParquet {
    layout: Arc<Layout>,
    footers: Vec<Footer>,
}

struct ParquetScan {
    table: Arc<OpenParquet>,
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
type Chunks = Arc<[OnceLock<Result<ColumnChunk>>]>;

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
            open_files(files, layout, None, job)
        })
    }
}

pub fn open_files(
    files: Vec<StoredFile>,
    layout: Layout,
    log: Option<&dyn TableLog>,
    job: &Job,
) -> Result<Arc<dyn OpenTable>> {
    let footers = job.map(files, |file| Footer::read(file, &layout, log))?;
    Ok(Arc::new(OpenParquet { layout: Arc::new(layout), footers }))
}

impl OpenTable for OpenParquet {
    fn estimated_rows(&self) -> u64 {
        self.footers.iter().flat_map(|footer| &footer.row_groups).fold(0, |sum, &rows| sum.saturating_add(rows as u64))
    }

    fn value_range(&self, leaf: usize) -> Option<f64> {
        let column = self.layout.columns.iter().position(|column| column.leaf == leaf)?;
        let ty = Some(&self.layout.columns[column].ty).filter(|ty| ty.is_integer() || **ty == ColumnType::Date)?;
        let mut ends = Vec::new();
        for footer in &self.footers {
            let Bounds { least, greatest, .. } = ColumnStatistics::of(footer, column, ty)?.of_row_groups()?;
            for known in [least, greatest] {
                ends.extend_from_slice(&(known.null_count() == 0).then(|| words(&known))?);
            }
        }
        let (least, greatest) = bounds(&ends);
        Some(greatest.saturating_sub(least) as f64 + 1.0)
    }

    fn can_be_sampled(&self) -> bool {
        true
    }

    fn can_skip(&self) -> bool {
        true
    }

    fn scan(self: Arc<Self>, leaves: &[usize], job: &Job) -> Result<Arc<dyn Source>> {
        self.scan_where(leaves, &[], job)
    }

    fn scan_where(self: Arc<Self>, leaves: &[usize], filters: &[Expr], job: &Job) -> Result<Arc<dyn Source>> {
        let (columns, batch_rows) = (self.layout.columns_for(leaves), job.sizes().batch_rows);
        for footer in &self.footers {
            footer.binding.check(&columns).map_err(|error| error.at(footer.file.path.display()))?;
        }
        let unskipped = job
            .map(self.footers.iter().collect(), |footer| unskipped_rows(job, footer, &self.layout, leaves, filters))?;
        let (flat_rows, mut morsels) = (job.sizes().task_rows_among(self.estimated_rows() as usize), Vec::new());
        for (file, (footer, row_groups)) in self.footers.iter().zip(unskipped).enumerate() {
            for (index, ranges) in row_groups.into_iter().enumerate() {
                let all_flat = footer.binding.present(&columns).all(|column| footer.decoder(index, column).is_some());
                let pieces = if all_flat {
                    cut(ranges, flat_rows, MAX_MORSELS_PER_ROW_GROUP)
                } else {
                    cut(ranges, job.sizes().morsel_rows, MAX_STOCK_MORSELS_PER_ROW_GROUP)
                };
                morsels.extend(pieces.into_iter().map(|rows| Morsel { row_group: RowGroupId { file, index }, rows }));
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

/// At most `most` pieces, which cover `ranges` and have at least `rows` rows where they can.
fn cut(mut ranges: Vec<Range<usize>>, rows: usize, most: usize) -> Vec<Range<usize>> {
    if ranges.len() > most {
        ranges[0].end = ranges[ranges.len() - 1].end;
        ranges.truncate(1);
    }
    let most_of_each = most / ranges.len().max(1);
    let pieces = ranges.into_iter().flat_map(|range| {
        let len = range.len().div_ceil((range.len() / rows).clamp(1, most_of_each));
        range.clone().step_by(len).map(move |start| start..range.end.min(start + len))
    });
    pieces.collect()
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
                Ok(ColumnChunk::Flat(chunk)) => Ok(ColumnReader::Flat(FlatReader::new(chunk, &input, rows.clone()))),
                Ok(ColumnChunk::Stock(chunk)) => {
                    StockReader::new(&input, chunk, &footer.binding[column], rows.clone(), self.batch_rows)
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
            let kept = footer.kept_rows(row_group.index, start..start + len);
            if let Some(kept) = &kept {
                slots.iter_mut().flatten().for_each(|column| *column = column.select(kept));
            }
            output(layout.assemble(&self.leaves, slots, kept.as_ref().map_or(len, |kept| kept.len())).map_err(
                |missing| {
                    let row = start + kept.as_ref().map_or(missing.row, |kept| kept[missing.row] as usize);
                    locate(missing_value(&layout.columns[missing.column]), missing.column, Some(row))
                },
            )?)?;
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
