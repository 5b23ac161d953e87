//! Looks at the start of a file, and decides which of its fields holds each column of the record.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use super::faults;
use super::index::{Index, Record};
use super::scan::Reading;
use super::syntax::Syntax;
use crate::data::ColumnType;
use crate::error::{Error, ErrorKind, Result};
use crate::io::Layout;
use crate::io::text::input::{GLANCE_BYTES, TextFile, Walk, Window};

/// A file whose fields are bound to the columns of a layout.
pub struct CsvFile {
    pub text: TextFile,
    /// By column of the layout, the position of its field.
    pub fields: Vec<usize>,
    /// How many fields a valid row has.
    pub widths: RangeInclusive<usize>,
    /// Whether a blank line is a row with one empty field, or else is skipped.
    pub keeps_blank_lines: bool,
    pub estimated_rows: u64,
}

/// The first record that is not blank.
struct FirstRow {
    texts: Vec<String>,
    start: u64,
    next_start: u64,
    /// The records, and their bytes, that were seen with it.
    sample: (usize, usize),
}

impl CsvFile {
    pub fn open(path: PathBuf, reading: &Reading) -> Result<Self> {
        let Reading { layout, options, syntax } = reading;
        let mut text = TextFile::open(path)?;
        let first = first_row(&text, reading)?;
        let mut fields = options.include_fields.clone().unwrap_or_else(|| (0..layout.columns.len()).collect());
        let needed = fields.iter().max().map_or(0, |last| last.saturating_add(1));
        let mut widths = needed..=usize::MAX;
        match &first {
            _ if !reading.has_header() => {}
            None => text.body.start = text.body.end,
            Some(header) => {
                let names = &header.texts;
                let refuse =
                    |error| faults::bad_header(error, names, syntax).at(faults::place(&text, header.start, syntax));
                if !layout.by_position && options.include_fields.is_none() {
                    let found = layout.columns.iter().map(|column| Layout::find_name(&column.name(), names));
                    fields = found.collect::<Result<_>>().map_err(refuse)?;
                } else if names.len() < needed {
                    let message = format!("expected at least {needed} columns, found {} in the header", names.len());
                    let error = Error::new(ErrorKind::Schema, message);
                    return Err(refuse(error.with_help("read a shorter tuple, or correct `include_fields`")));
                }
                widths = names.len()..=names.len();
                text.body.start = header.next_start;
            }
        }
        let has_one_field = *widths.start() <= 1 && first.as_ref().is_none_or(|row| row.texts.len() == 1);
        let takes_empty = layout.columns.iter().all(|column| column.is_nullable() || column.ty == ColumnType::String);
        let (rows, bytes) = first.map_or((0, 0), |row| row.sample);
        let estimated_rows = text.estimate_rows(rows, bytes);
        Ok(Self { text, fields, widths, keeps_blank_lines: has_one_field && takes_empty, estimated_rows })
    }
}

fn first_row(file: &TextFile, reading: &Reading) -> Result<Option<FirstRow>> {
    let syntax = &reading.syntax;
    let (mut walk, mut index) = (Walk::new(Window::open(file)?, file.body.clone(), GLANCE_BYTES), Index::default());
    while let Some((window, _)) = walk.load()? {
        index.fill(syntax, window);
        if let Some(position) = index.records.iter().position(|&record| !index.is_blank(record)) {
            let (record, later) = (index.records[position], &index.records[position + 1..]);
            if let Some(flaw) = index.flaw(record).filter(|_| reading.has_header()) {
                return Err(faults::text_after_quote(file, syntax, window, flaw));
            }
            let next_start = later.first().map_or(index.consumed, |&next| index.span(next).start);
            return Ok(Some(FirstRow {
                texts: texts(record, &index, window, syntax),
                start: window.offset_of(index.span(record).start),
                next_start: window.offset_of(next_start),
                sample: if later.is_empty() { (1, index.consumed) } else { (later.len(), index.consumed - next_start) },
            }));
        }
        if !walk.advance(index.consumed) {
            return Err(faults::endless_record(file, syntax, walk.window(), &index));
        }
    }
    Ok(None)
}

fn texts(record: Record, index: &Index, window: &Window, syntax: &Syntax) -> Vec<String> {
    let fields = (0..record.fields as usize).map(|field| &window.bytes()[index.field(record, field)]);
    let text = |field: &[u8]| {
        let mut text = Vec::new();
        match syntax.inside_quotes(field) {
            Some(inside) => syntax.undouble(inside, &mut text),
            None => text.extend_from_slice(field.trim_ascii()),
        }
        String::from_utf8_lossy(&text).into_owned()
    };
    fields.map(text).collect()
}
