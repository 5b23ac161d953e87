//! The table and its scan: from a morsel to chunks.
//!
//! The rows before a bad one are passed on before it is reported. So the error is the first in the file, and a query
//! that has enough by then succeeds, however the file was cut.

use std::sync::Arc;

use super::file::CsvFile;
use super::index::{Index, Record};
use super::invalid::invalid_rows;
use super::reading::Reading;
use super::rows::{Fault, Indexed};
use super::split::{Findings, Splitter};
use super::{CsvReadOptions, faults};
use crate::data::PoolVec;
use crate::error::{Error, Result};
use crate::io::keyed_table::open_paths;
use crate::io::text::input::{LineEnds, Morsel, cut};
use crate::io::text::window::{Walk, Window};
use crate::io::{Layout, OpenTable, Paths, Table};
use crate::runtime::{Job, Output, Pushed, Sizes, Source};

pub struct CsvTable {
    paths: Paths,
    layout: Layout,
    options: CsvReadOptions,
    invalid: Invalid,
}

/// What becomes of the rows that do not fit the record.
#[derive(Clone, Copy, PartialEq)]
enum Invalid {
    Fail,
    Skip,
    /// They are the rows of the table, in place of those that fit.
    List,
}

impl CsvTable {
    pub fn new(paths: impl Into<Paths>, layout: Layout, options: CsvReadOptions) -> Self {
        let invalid = if options.skip_invalid_rows { Invalid::Skip } else { Invalid::Fail };
        Self { paths: paths.into(), layout, options, invalid }
    }

    /// The table of the rows that do not fit `layout`.
    pub fn of_invalid_rows(paths: impl Into<Paths>, layout: Layout, options: CsvReadOptions) -> Self {
        Self { paths: paths.into(), layout, options, invalid: Invalid::List }
    }
}

impl Table for CsvTable {
    fn describe(&self) -> String {
        format!("{}csv {:?}", if self.invalid == Invalid::List { "invalid rows of " } else { "" }, self.paths)
    }

    fn open(&self, job: &Job) -> Result<Arc<dyn OpenTable>> {
        faults::check_fits_csv(&self.layout)?;
        let (options, invalid, id) = (self.options.clone(), self.invalid, std::ptr::from_ref(self).addr());
        open_paths(&self.paths, &self.layout, invalid != Invalid::List, job, move |files, layout, job: &Job| {
            let reading = Reading::new(layout, options.clone())?;
            let files = job.map(files, |file| CsvFile::open(file, &reading))?;
            Ok(Arc::new(OpenCsv { reading, files, id, invalid }) as _)
        })
    }
}

struct OpenCsv {
    reading: Reading,
    files: Vec<CsvFile>,
    /// Tells the table from others of the job.
    id: usize,
    invalid: Invalid,
}

impl OpenTable for OpenCsv {
    fn estimated_rows(&self) -> u64 {
        self.files.iter().map(|file| file.estimated_rows).sum()
    }

    fn scan(self: Arc<Self>, leaves: &[usize], job: &Job) -> Result<Arc<dyn Source>> {
        let layout = &self.reading.layout;
        let columns = if self.invalid == Invalid::Fail {
            layout.columns_for(leaves)
        } else {
            (0..layout.columns.len()).collect()
        };
        let morsels = cut(self.files.iter().map(|file| &file.text), job.sizes().morsel_bytes);
        let findings = morsels.iter().map(|_| Findings::default()).collect();
        Ok(Arc::new(CsvScan {
            table: self,
            leaves: leaves.to_vec(),
            columns,
            morsels,
            findings,
            sizes: job.sizes(),
            job: job.clone(),
        }))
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
    job: Job,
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
        let splitter = Splitter { syntax: &file.syntax, file: &file.text, morsel_bytes, findings };
        let starts = splitter.record_starts(within_file, &mut window)?;

        let invalid = self.table.invalid;
        let lists = invalid == Invalid::List && !starts.is_empty();
        let mut line = if lists { file.text.line_of(starts.start, LineEnds::FeedOrReturn)? } else { 0 };
        let (mut walk, mut index) = (Walk::new(&mut window, starts, morsel_bytes), Index::default());
        let (mut rows, mut faults, mut skipped) = (Vec::new(), Vec::new(), 0);
        while let Some((window, owned)) = walk.load()? {
            index.fill(&file.syntax, window);
            let indexed = Indexed { reading, file, window, index: &index };
            indexed.find_rows(owned, invalid == Invalid::Fail, &mut rows, &mut faults);
            // Batches of equal size, since a window seldom holds a whole number of full ones.
            let batch_rows = rows.len().div_ceil(rows.len().div_ceil(self.sizes.batch_rows).max(1)).max(1);
            if lists {
                for records in rows.chunks(batch_rows) {
                    let rejected = indexed.parse(records, &self.columns).1.into_iter();
                    faults.extend(rejected.map(|(row, column)| Fault { record: records[row], column: Some(column) }));
                }
                faults.sort_unstable_by_key(|fault| index.span(fault.record).start);
                output(invalid_rows(&indexed, &faults, line).project(&self.leaves))?;
                line += LineEnds::FeedOrReturn.count(window.bytes(), 0..index.consumed);
            } else {
                skipped += faults.len();
                let pushed =
                    rows.chunks(batch_rows).try_for_each(|rows| self.push(&indexed, rows, &mut skipped, output));
                if skipped > 0 {
                    self.job.note_skipped_rows((self.table.id, file.text.stored.path.clone(), within_file), skipped);
                }
                pushed?;
            }
            if let Some(fault) = faults.first().filter(|_| invalid == Invalid::Fail) {
                return Err(indexed.report(fault).into());
            }
            if !walk.advance(index.consumed) {
                return Err(faults::endless_record(&file.text, &file.syntax, walk.window(), &index).into());
            }
        }
        Ok(())
    }
}

impl CsvScan {
    fn push(&self, indexed: &Indexed, records: &[Record], skipped: &mut usize, output: Output) -> Pushed {
        let assemble = |columns, rows| {
            let chunk = indexed.reading.layout.assemble(&self.leaves, columns, rows);
            chunk.map_err(|missing| Error::internal(format!("the CSV reader let {missing:?} through")))
        };
        let (mut columns, rejected) = indexed.parse(records, &self.columns);
        if rejected.is_empty() {
            return output(assemble(columns, records.len())?);
        }
        *skipped += rejected.len();
        let fatal = rejected.first().filter(|_| self.table.invalid == Invalid::Fail);
        let mut is_kept = vec![true; fatal.map_or(records.len(), |&(row, _)| row)];
        if fatal.is_none() {
            rejected.iter().for_each(|&(row, _)| is_kept[row] = false);
        }
        let kept =
            (0..is_kept.len() as u32).filter(|&row| is_kept[row as usize]).collect::<PoolVec<_>>().into_scalars();
        columns.iter_mut().flatten().for_each(|column| *column = column.select(&kept));
        output(assemble(columns, kept.len())?)?;
        let fault = fatal.map(|&(row, column)| Fault { record: records[row], column: Some(column) });
        fault.map_or(Ok(()), |fault| Err(indexed.report(&fault).into()))
    }
}
