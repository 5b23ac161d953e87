//! The table and its scan: from a morsel to chunks.
//!
//! The rows before a bad one are passed on before it is reported. So the error is the first in the file, and a query
//! that has enough by then succeeds, however the file was cut.

use std::path::PathBuf;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::buffer::{BooleanBuffer, NullBuffer};

use super::header::CsvFile;
use super::index::{Index, Record};
use super::parse::FieldParser;
use super::split::{Findings, Splitter};
use super::syntax::Syntax;
use super::{CsvReadOptions, faults};
use crate::data::{Chunk, Column, ColumnType, PoolVec, text_array};
use crate::error::{Error, Result};
use crate::io::paths::list_files_below;
use crate::io::text::input::{Morsel, Walk, Window, cut};
use crate::io::{Layout, OpenTable, Table};
use crate::runtime::{Job, Output, Pushed, Sizes, Source};

pub struct CsvTable {
    path: PathBuf,
    layout: Layout,
    options: CsvReadOptions,
}

/// How to read every file of a table. The options have been checked.
pub struct Reading {
    pub layout: Layout,
    pub options: CsvReadOptions,
    pub syntax: Syntax,
}

impl Reading {
    fn new(layout: Layout, options: CsvReadOptions) -> Result<Self> {
        let CsvReadOptions { field_delimiter, row_delimiter, quote, comment_prefix, include_fields, .. } = &options;
        let syntax = Syntax::new(field_delimiter, row_delimiter, *quote, comment_prefix.as_deref())?;
        let columns = layout.columns.len();
        if let Some(positions) = include_fields.as_ref().filter(|positions| positions.len() != columns) {
            let message = format!("expected {columns} positions in `include_fields`, found {}", positions.len());
            return Err(Error::plan(message).with_help("give one position for each column of the record"));
        }
        Ok(Self { layout, options, syntax })
    }

    pub fn has_header(&self) -> bool {
        self.options.header.unwrap_or(!self.layout.by_position)
    }
}

impl CsvTable {
    pub fn new(path: PathBuf, layout: Layout, options: CsvReadOptions) -> Self {
        Self { path, layout, options }
    }
}

impl Table for CsvTable {
    fn describe(&self) -> String {
        format!("csv {:?}", self.path)
    }

    fn open(&self, job: &Job) -> Result<Arc<dyn OpenTable>> {
        self.layout.check_fits_csv()?;
        let reading = Reading::new(self.layout.clone(), self.options.clone())?;
        let paths = list_files_below(&self.path, self.options.recursive)?;
        let files = job.map(paths, |path| CsvFile::open(path, &reading))?;
        Ok(Arc::new(OpenCsv { reading, files }))
    }
}

struct OpenCsv {
    reading: Reading,
    files: Vec<CsvFile>,
}

impl OpenTable for OpenCsv {
    fn estimated_rows(&self) -> u64 {
        self.files.iter().map(|file| file.estimated_rows).sum()
    }

    fn scan(self: Arc<Self>, leaves: &[usize], job: &Job) -> Result<Arc<dyn Source>> {
        let Reading { layout, options, .. } = &self.reading;
        let columns =
            if options.skip_invalid_rows { (0..layout.columns.len()).collect() } else { layout.columns_for(leaves) };
        let morsels = cut(self.files.iter().map(|file| &file.text), job.sizes().morsel_bytes);
        let findings = morsels.iter().map(|_| Findings::default()).collect();
        Ok(Arc::new(CsvScan { table: self, leaves: leaves.to_vec(), columns, morsels, findings, sizes: job.sizes() }))
    }
}

struct CsvScan {
    table: Arc<OpenCsv>,
    leaves: Vec<usize>,
    /// The columns of the layout that are parsed.
    columns: Vec<usize>,
    morsels: Vec<Morsel>,
    findings: Vec<Findings>,
    sizes: Sizes,
}

impl Source for CsvScan {
    fn morsels(&self) -> usize {
        self.morsels.len()
    }

    fn read(&self, morsel: usize, output: Output) -> Pushed {
        let (reading, morsel_bytes) = (&self.table.reading, self.sizes.morsel_bytes);
        let Morsel { file, index: within_file } = self.morsels[morsel];
        let (file, findings) = (&self.table.files[file], &self.findings[morsel - within_file..]);
        let mut window = Window::open(&file.text)?;
        let splitter = Splitter { syntax: &reading.syntax, file: &file.text, morsel_bytes, findings };
        let starts = splitter.record_starts(within_file, &mut window)?;

        let (mut walk, mut index, mut rows) = (Walk::new(window, starts, morsel_bytes), Index::default(), Vec::new());
        while let Some((window, owned)) = walk.load()? {
            index.fill(&reading.syntax, window);
            let indexed = Indexed { scan: self, reading, file, window, index: &index };
            let malformed = indexed.find_rows(owned, &mut rows);
            // Batches of equal size, since a window seldom holds a whole number of full ones.
            let batch_rows = rows.len().div_ceil(rows.len().div_ceil(self.sizes.batch_rows).max(1)).max(1);
            rows.chunks(batch_rows).try_for_each(|rows| indexed.push(rows, output))?;
            if let Some(record) = malformed {
                return Err(indexed.malformed(record).into());
            }
            if !walk.advance(index.consumed) {
                return Err(faults::endless_record(&file.text, &reading.syntax, walk.window(), &index).into());
            }
        }
        Ok(())
    }
}

/// A window whose records have been found.
struct Indexed<'a> {
    scan: &'a CsvScan,
    reading: &'a Reading,
    file: &'a CsvFile,
    window: &'a Window<'a>,
    index: &'a Index,
}

impl Indexed<'_> {
    /// Finds the well-formed rows that start before `owned`. Returns the malformed one that stopped it, if any did.
    fn find_rows(&self, owned: usize, rows: &mut Vec<Record>) -> Option<Record> {
        let Self { file, index, .. } = self;
        rows.clear();
        for &record in &index.records[..index.records.partition_point(|&record| index.span(record).start < owned)] {
            if index.is_blank(record) && !file.keeps_blank_lines {
                continue;
            }
            if file.widths.contains(&(record.fields as usize)) && index.flaw(record).is_none() {
                rows.push(record);
            } else if !self.reading.options.skip_invalid_rows {
                return Some(record);
            }
        }
        None
    }

    fn push(&self, records: &[Record], output: Output) -> Pushed {
        let (mut columns, mut rejected) = self.parse(records);
        if rejected.is_empty() {
            return output(self.assemble(columns, records.len())?);
        }
        rejected.sort_unstable();
        let fatal = rejected.first().filter(|_| !self.reading.options.skip_invalid_rows);
        let mut is_kept = vec![true; fatal.map_or(records.len(), |&(row, _)| row)];
        if fatal.is_none() {
            rejected.iter().for_each(|&(row, _)| is_kept[row] = false);
        }
        let kept =
            (0..is_kept.len() as u32).filter(|&row| is_kept[row as usize]).collect::<PoolVec<_>>().into_scalars();
        columns.iter_mut().flatten().for_each(|column| *column = column.select(&kept));
        output(self.assemble(columns, kept.len())?)?;
        fatal.map_or(Ok(()), |&(row, column)| Err(self.bad_value(records[row], column).into()))
    }

    /// Returns a slot per leaf, and the row and layout column of each bad value.
    fn parse(&self, records: &[Record]) -> (Vec<Option<Column>>, Vec<(usize, usize)>) {
        let Reading { layout, options, syntax } = self.reading;
        let (padded, index) = (self.window.padded(), self.index);
        let mut arrays = vec![None; layout.leaf_count];
        let (mut rejected, mut rows) = (Vec::new(), Vec::new());
        for &position in &self.scan.columns {
            let (column, field) = (&layout.columns[position], self.file.fields[position]);
            let parser =
                FieldParser { syntax, options, padded, index, records, field, is_nullable: column.is_nullable() };
            arrays[column.leaf] = Some(parser.parse(&column.ty, &mut rows));
            rejected.extend(rows.drain(..).map(|row| (row, position)));
        }
        settle_optional_records(layout, &mut arrays, records.len(), &mut rejected);
        (arrays.into_iter().map(|array| array.map(Column::Flat)).collect(), rejected)
    }

    fn assemble(&self, columns: Vec<Option<Column>>, rows: usize) -> Result<Chunk> {
        let chunk = self.reading.layout.assemble(&self.scan.leaves, columns, rows);
        chunk.map_err(|missing| Error::internal(format!("the CSV reader let {missing:?} through")))
    }

    fn malformed(&self, record: Record) -> Error {
        let (text, syntax, span) = (&self.file.text, &self.reading.syntax, self.index.span(record));
        if let Some(flaw) = self.index.flaw(record) {
            return faults::text_after_quote(text, syntax, self.window, flaw);
        }
        let place = faults::place(text, self.window.offset_of(span.start), syntax);
        faults::wrong_width(&self.window.bytes()[span], record.fields as usize, &self.file.widths, syntax).at(place)
    }

    fn bad_value(&self, record: Record, position: usize) -> Error {
        let (text, column) = (&self.file.text, &self.reading.layout.columns[position]);
        let field = self.index.field(record, self.file.fields[position]);
        let place = faults::place(text, self.window.offset_of(field.start), &self.reading.syntax);
        let is_first_row = self.window.offset_of(self.index.span(record).start) == text.body.start;
        faults::bad_value(&self.window.bytes()[field], column, is_first_row, self.reading)
            .at(format!("{place}, column `{}`", column.name()))
    }
}

/// An `Option` of a record is present where any of its fields is. There its plain fields follow the rules for plain
/// fields after all: a string is its text, and any other missing value is rejected.
fn settle_optional_records(
    layout: &Layout,
    arrays: &mut [Option<ArrayRef>],
    rows: usize,
    rejected: &mut Vec<(usize, usize)>,
) {
    let valid = |array: &ArrayRef| array.nulls().map_or(BooleanBuffer::new_set(rows), |nulls| nulls.inner().clone());
    for record in &layout.optional_records {
        let Some(present) = arrays[record.leaves.clone()].iter().flatten().map(valid).reduce(|a, b| &a | &b) else {
            continue;
        };
        let columns = layout.columns.iter().enumerate();
        for (position, column) in columns.filter(|(_, c)| !c.optional && c.within == Some(record.leaves.start)) {
            let Some(array) = &mut arrays[column.leaf] else { continue };
            if column.ty == ColumnType::String {
                let (texts, nulls) = (array.as_string_view(), Some(NullBuffer::new(present.clone())));
                // SAFETY: the views and buffers are those of a valid array, whose null positions are well formed too.
                *array = unsafe { text_array(texts.views().clone(), texts.data_buffers().clone(), nulls) };
            } else {
                rejected.extend((&present & &!&valid(array)).set_indices().map(|row| (row, position)));
            }
        }
    }
}
