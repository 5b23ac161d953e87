//! The table and its scan: from a morsel to chunks. As in CSV, the rows before a bad one are passed on before it is reported.

use std::ops::Range;
use std::sync::Arc;

use super::decoder::{Decoder, Rejected};
use super::file::JsonFile;
use super::rows::{Row, Rows, each_window, morsel_range};
use super::times::Times;
use super::values::Text;
use super::{JsonReadOptions, faults};
use crate::data::{Column, PoolVec};
use crate::error::{Error, Result};
use crate::io::hive_table::open_paths;
use crate::io::text::input::{LineEnds, Morsel};
use crate::io::text::invalid::{BadRow, Invalid, invalid_rows};
use crate::io::{Layout, OpenTable, Paths, Table};
use crate::kernels::json::Span;
use crate::runtime::{Job, Output, Pushed, Source};

/// Keeps the slots of a batch in cache, and bounds them where rows have few of many keys.
const MOST_SLOTS: usize = 1 << 18;

#[derive(Clone)]
pub struct JsonTable {
    paths: Paths,
    layout: Layout,
    options: JsonReadOptions,
    invalid: Invalid,
}

impl JsonTable {
    pub fn new(paths: Paths, layout: Layout, options: JsonReadOptions) -> Self {
        Self { paths, layout, invalid: Invalid::skipped_if(options.skip_invalid_rows), options }
    }

    /// The table of the rows that do not fit `layout`.
    pub fn of_invalid_rows(paths: Paths, layout: Layout, options: JsonReadOptions) -> Self {
        Self { paths, layout, options, invalid: Invalid::List }
    }
}

impl Table for JsonTable {
    fn describe(&self) -> String {
        format!("{}json {:?}", self.invalid.prefix(), self.paths)
    }

    fn open(&self, job: &Job) -> Result<Arc<dyn OpenTable>> {
        self.options.check(&self.layout)?;
        let (options, invalid, id) = (self.options.clone(), self.invalid, std::ptr::from_ref(self).addr());
        open_paths(&self.paths, &self.layout, invalid != Invalid::List, job, move |files, layout, job: &Job| {
            let files = job.map(files, |file| {
                let file = JsonFile::open(file, &layout, &options)?;
                file.decoder(&layout, &[]).map(|_| file)
            })?;
            Ok(Arc::new(OpenJson { layout, times: Times::new(&options)?, files, id, invalid }) as _)
        })
    }

    fn is_parsed(&self) -> bool {
        true
    }

    fn with_source_file(&self) -> Option<Arc<dyn Table>> {
        (self.invalid != Invalid::List).then_some(Arc::new(Self { paths: self.paths.as_column()?, ..self.clone() }))
    }
}

struct OpenJson {
    layout: Layout,
    times: Times,
    files: Vec<JsonFile>,
    /// Tells the table from others of the job.
    id: usize,
    invalid: Invalid,
}

impl OpenTable for OpenJson {
    fn estimated_rows(&self) -> u64 {
        self.files.iter().map(|file| file.estimated_rows).sum()
    }

    fn can_be_sampled(&self) -> bool {
        self.invalid == Invalid::Fail
    }

    /// An array or a compressed file has no other place to start.
    fn is_sampled_at_its_start(&self) -> bool {
        true
    }

    fn scan(self: Arc<Self>, leaves: &[usize], job: &Job) -> Result<Arc<dyn Source>> {
        let columns = match self.invalid {
            Invalid::Fail => self.layout.columns_for(&self.layout.with_whole_defaults(leaves)),
            _ => (0..self.layout.columns.len()).collect(),
        };
        let counts = self.files.iter().map(|file| file.morsel_count(job.sizes().morsel_bytes)).enumerate();
        let morsels = counts.flat_map(|(file, count)| (0..count).map(move |index| Morsel { file, index })).collect();
        Ok(Arc::new(JsonScan { table: self, leaves: leaves.to_vec(), columns, morsels, job: job.clone() }))
    }
}

struct JsonScan {
    table: Arc<OpenJson>,
    leaves: Vec<usize>,
    /// The columns of the layout that are converted.
    columns: Vec<usize>,
    morsels: Vec<Morsel>,
    job: Job,
}

/// Some rows of a window whose values have been located.
#[derive(Default)]
struct Batch {
    rows: Vec<Range<usize>>,
    slots: Vec<Span>,
    /// The lines among them that are not JSON.
    malformed: Vec<Row>,
}

impl Source for JsonScan {
    fn morsels(&self) -> usize {
        self.morsels.len()
    }

    fn read(&self, morsel: usize, output: Output) -> Pushed {
        let (OpenJson { layout, times, files, id, invalid }, sizes) = (&*self.table, self.job.sizes());
        let Morsel { file, index } = self.morsels[morsel];
        let (JsonFile { text, form, .. }, decoder) = (&files[file], files[file].decoder(layout, &self.columns)?);
        let batch_rows = sizes.batch_rows.min(MOST_SLOTS.div_ceil(decoder.width()));
        let (mut batch, mut line, mut skipped) = (Batch::default(), None, 0);
        let starts = morsel_range(text, *form, index, sizes.morsel_bytes)?;
        each_window(text, *form, starts, sizes.morsel_bytes, *invalid == Invalid::Fail, &mut |rows| {
            let (window, values) = (rows.window, Text::new(rows.window.padded(), times));
            loop {
                let from = rows.consumed;
                let has_more = batch.fill(rows, &decoder, batch_rows);
                let (columns, rejected) = decoder.decode(values, &batch.slots);
                if *invalid == Invalid::List {
                    let first =
                        line.map_or_else(|| text.line_of(window.offset_of(from), LineEnds::FeedOrReturn), Ok)?;
                    line = Some(first + LineEnds::FeedOrReturn.count(window.bytes(), from..rows.consumed));
                    let bad = batch.bad_rows(rows, &rejected);
                    output(invalid_rows(&text.stored.path, window.bytes(), (from, first), &bad).project(&self.leaves))?;
                } else {
                    if *invalid == Invalid::Skip && rejected.len() + batch.malformed.len() > 0 {
                        skipped += rejected.len() + batch.malformed.len();
                        self.job.note_skipped_rows((*id, text.stored.path.clone(), index), skipped);
                    }
                    self.push(rows, &batch, columns, &rejected, output)?;
                }
                if !has_more? {
                    return Ok(());
                }
            }
        })
    }
}

impl JsonScan {
    fn push(
        &self,
        rows: &Rows,
        batch: &Batch,
        mut columns: Vec<Option<Column>>,
        rejected: &[Rejected],
        output: Output,
    ) -> Pushed {
        let fatal = rejected.first().filter(|_| self.table.invalid == Invalid::Fail);
        let mut len = fatal.map_or(batch.rows.len(), |fatal| fatal.row);
        if !rejected.is_empty() {
            let mut dropped = rejected.iter().map(|rejected| rejected.row as u32).peekable();
            let kept =
                PoolVec::from_iter((0..len as u32).filter(|row| dropped.next_if_eq(row).is_none())).into_scalars();
            columns.iter_mut().flatten().for_each(|column| *column = column.select(&kept));
            len = kept.len();
        }
        let chunk = self.table.layout.assemble(&self.leaves, columns, len);
        output(chunk.map_err(|missing| Error::internal(format!("the JSON reader let {missing:?} through")))?)?;
        let Some(fatal) = fatal else { return Ok(()) };
        let BadRow { span, column, error } = batch.bad_row(rows, fatal);
        let place = rows.place_of(if fatal.value.is_empty() { span.start } else { fatal.value.range().start });
        Err(error.at(column.map_or(place.clone(), |name| place.and_named("field", &name))).into())
    }
}

impl Batch {
    /// Returns whether the window may have more rows. After an error it holds the rows before that.
    fn fill(&mut self, rows: &mut Rows, decoder: &Decoder, most: usize) -> Result<bool> {
        self.rows.clear();
        self.slots.clear();
        self.malformed.clear();
        while self.rows.len() + self.malformed.len() < most {
            match rows.next(|scanner| decoder.locate(scanner, &mut self.slots)) {
                Ok(Some(row)) if row.flaw.is_none() => self.rows.push(row.span),
                other => {
                    self.slots.truncate(self.rows.len() * decoder.width());
                    let Some(row) = other? else { return Ok(false) };
                    self.malformed.push(row);
                }
            }
        }
        Ok(true)
    }

    fn bad_row(&self, rows: &Rows, rejected: &Rejected) -> BadRow {
        let (text, span) = (rows.window.bytes(), self.rows[rejected.row].clone());
        let column = Some(rejected.slot.name.clone()).filter(|name| !name.is_empty());
        BadRow { error: faults::bad_value(rejected, text, &text[span.clone()]), span, column }
    }

    /// In the order of the file.
    fn bad_rows(&self, rows: &Rows, rejected: &[Rejected]) -> Vec<BadRow> {
        let malformed = self.malformed.iter().filter_map(|row| {
            row.flaw.map(|(expected, at)| BadRow {
                span: row.span.clone(),
                column: None,
                error: rows.explain(expected, at),
            })
        });
        let mut all = Vec::from_iter(malformed.chain(rejected.iter().map(|rejected| self.bad_row(rows, rejected))));
        all.sort_unstable_by_key(|row| row.span.start);
        all
    }
}
