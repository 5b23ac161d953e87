//! The table and its scan: from a morsel to chunks.
//!
//! The rows before a bad one are passed on before it is reported. So the error is the first in the file, and a query
//! that has enough by then succeeds, however the file was cut.

use std::sync::Arc;

use super::file::CsvFile;
use super::index::Record;
use super::reading::Reading;
use super::rows::{Fault, Indexed};
use super::windows::Morsels;
use super::{CsvReadOptions, faults};
use crate::data::PoolVec;
use crate::error::{Error, Result};
use crate::io::hive_table::open_paths;
use crate::io::text::input::LineEnds;
use crate::io::text::invalid::{BadRow, Invalid, invalid_rows};
use crate::io::{Layout, OpenTable, Paths, Table};
use crate::runtime::{Job, Output, Pushed, Sizes, Source};

#[derive(Clone)]
pub struct CsvTable {
    paths: Paths,
    layout: Layout,
    options: CsvReadOptions,
    invalid: Invalid,
}

impl CsvTable {
    pub fn new(paths: impl Into<Paths>, layout: Layout, options: CsvReadOptions) -> Self {
        let invalid = Invalid::skipped_if(options.skip_invalid_rows);
        Self { paths: paths.into(), layout, options, invalid }
    }

    /// The table of the rows that do not fit `layout`.
    pub fn of_invalid_rows(paths: impl Into<Paths>, layout: Layout, options: CsvReadOptions) -> Self {
        Self { paths: paths.into(), layout, options, invalid: Invalid::List }
    }
}

impl Table for CsvTable {
    fn describe(&self) -> String {
        format!("{}csv {:?}", self.invalid.prefix(), self.paths)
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

    fn is_parsed(&self) -> bool {
        true
    }

    fn with_source_file(&self) -> Option<Arc<dyn Table>> {
        (self.invalid != Invalid::List).then_some(Arc::new(Self { paths: self.paths.as_column()?, ..self.clone() }))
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

    fn can_be_sampled(&self) -> bool {
        self.invalid == Invalid::Fail
    }

    fn is_sampled_at_its_start(&self) -> bool {
        const MOST_SEARCHED_BYTES: u64 = 16 << 20;
        self.files.iter().map(|file| file.text.body.end).fold(0, u64::saturating_add) > MOST_SEARCHED_BYTES
    }

    fn scan(self: Arc<Self>, leaves: &[usize], job: &Job) -> Result<Arc<dyn Source>> {
        let layout = &self.reading.layout;
        let columns = if self.invalid == Invalid::Fail {
            layout.columns_for(leaves)
        } else {
            (0..layout.columns.len()).collect()
        };
        let morsels = Morsels::new(self.files.iter(), job.sizes().morsel_bytes);
        Ok(Arc::new(CsvScan {
            table: self,
            leaves: leaves.to_vec(),
            columns,
            morsels,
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
    morsels: Morsels,
    sizes: Sizes,
    job: Job,
}

impl Source for CsvScan {
    fn morsels(&self) -> usize {
        self.morsels.len()
    }

    fn read(&self, morsel: usize, output: Output) -> Pushed {
        let OpenCsv { reading, files, id, invalid } = &*self.table;
        let (file, mut line, mut skipped) = (&files[self.morsels.file(morsel)], None, 0);
        self.morsels.each_window(morsel, file, reading, *invalid == Invalid::Fail, &mut |indexed, rows, faults| {
            let Indexed { window, index, .. } = indexed;
            // Batches of equal size, since a window seldom holds a whole number of full ones.
            let batch_rows = rows.len().div_ceil(rows.len().div_ceil(self.sizes.batch_rows).max(1)).max(1);
            if *invalid == Invalid::List {
                for records in rows.chunks(batch_rows) {
                    let rejected = indexed.parse(records, &self.columns).1.into_iter();
                    faults.extend(rejected.map(|(row, column)| Fault::in_value(records[row], column)));
                }
                faults.sort_unstable_by_key(|fault| index.span(fault.record).start);
                let first = line.map_or_else(|| file.text.line_of(window.offset_of(0), LineEnds::FeedOrReturn), Ok)?;
                line = Some(first + LineEnds::FeedOrReturn.count(window.bytes(), 0..index.consumed));
                let bad = Vec::from_iter(faults.iter().map(|fault| BadRow {
                    span: index.span(fault.record),
                    column: fault.column().map(|column| reading.layout.columns[column].name()),
                    error: indexed.explain(fault).0,
                }));
                return output(
                    invalid_rows(&file.text.stored.path, window.bytes(), (0, first), &bad).project(&self.leaves),
                );
            }
            skipped += faults.len();
            let pushed = rows.chunks(batch_rows).try_for_each(|rows| self.push(indexed, rows, &mut skipped, output));
            if skipped > 0 {
                self.job
                    .note_skipped_rows((*id, file.text.stored.path.clone(), self.morsels.within_file(morsel)), skipped);
            }
            pushed
        })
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
        let fault = fatal.map(|&(row, column)| Fault::in_value(records[row], column));
        fault.map_or(Ok(()), |fault| Err(indexed.report(&fault).into()))
    }
}
