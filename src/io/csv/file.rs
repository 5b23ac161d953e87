//! Opens a file: settles its syntax, where its rows start, and which of its fields holds each column of the record.

use std::ops::ControlFlow::{Break, Continue};
use std::ops::RangeInclusive;

use super::faults;
use super::header::{self, Header};
use super::reading::Reading;
use super::syntax::Syntax;
use super::top::Top;
use crate::error::{Error, ErrorKind, Result};
use crate::io::stored_file::StoredFile;
use crate::io::text::input::{GLANCE_BYTES, TextFile};

/// Starts the line with which Excel lets a file state its delimiter.
pub const DELIMITER_HINT: &[u8] = b"sep=";

/// A file whose fields are bound to the columns of a layout.
pub struct CsvFile {
    pub text: TextFile,
    pub syntax: Syntax,
    /// By column of the layout, the position of its field. `None` where a default stands in.
    pub fields: Vec<Option<usize>>,
    /// How many fields a valid row has.
    pub widths: RangeInclusive<usize>,
    /// How many it may have if the further ones are empty, in a file whose rows end in a delimiter.
    pub trailing_width: usize,
    /// Whether a blank line is a row with one empty field, or else is skipped.
    pub keeps_blank_lines: bool,
    pub estimated_rows: u64,
}

/// The first rows of the body.
#[derive(Default)]
struct Sample {
    /// Of those that are not blank.
    widths: Vec<usize>,
    has_bare_field: bool,
    has_quoted_number: bool,
    rows: usize,
    bytes: usize,
}

impl CsvFile {
    pub fn open(stored: StoredFile, reading: &Reading) -> Result<Self> {
        let mut text = TextFile::open(stored, reading.encoding)?;
        let mut top = Top::open(&text)?;
        let (mut start, hint) = preamble(&mut top, reading)?;
        let delimiters = reading.delimiters(hint.as_deref(), reading.is_by_name());
        let (mut syntax, header) = match reading.has_header() {
            true => header::find(&mut top, start, &delimiters, reading)?,
            false => (reading.syntax(delimiters[0], false)?, None),
        };
        if reading.has_header() {
            start = header.as_ref().map_or(text.body.end, |header| header.place.end);
        }
        let sample = Sample::take(&mut top, start, &syntax);
        text.body.start = start;
        // A program that quotes even numbers has no way left to tell an empty string from none.
        syntax.quotes_nulls |= sample.has_quoted_number && !sample.has_bare_field;

        let fields = bind(header.as_ref(), &sample, reading).map_err(|error| {
            let Some(header) = &header else { return error };
            faults::bad_header(error, header, &syntax, reading).at(faults::place(&text, header.place.start, &syntax))
        })?;
        let needed = fields.iter().flatten().max().map_or(0, |last| last.saturating_add(1));
        let (mut widths, mut trailing_width) = (needed..=usize::MAX, 0);
        if let Some(Header { names, .. }) = &header {
            // A value with an unquoted delimiter also makes a row wider, so only the habit of the file is excused.
            let named = names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1).max(needed);
            let usual = sample.usual_width().unwrap_or(names.len());
            widths = named..=if usual <= named { named } else { names.len() };
            trailing_width = names.len().max(usual);
        } else if reading.layout.is_row {
            (widths, trailing_width) = (needed..=needed, usize::MAX);
        }
        let first_width = header.map(|header| header.names.len()).or(sample.widths.first().copied());
        let keeps_blank_lines = needed <= 1 && first_width.is_none_or(|width| width == 1) && reading.takes_empty_rows;
        let estimated_rows = text.estimate_rows(sample.rows, sample.bytes);
        Ok(Self { text, syntax, fields, widths, trailing_width, keeps_blank_lines, estimated_rows })
    }
}

/// Passes the lines that the user skips, and then a `sep=` line. Returns where the next starts, and that delimiter.
pub fn preamble(top: &mut Top, reading: &Reading) -> Result<(u64, Option<String>)> {
    let (mut start, mut to_skip, mut hint) = (top.file.body.start, reading.options.skip_rows, None);
    top.rows(start, &reading.lines, |line| {
        if to_skip > 0 {
            (start, to_skip) = (line.place.end, to_skip - 1);
            return Continue(());
        }
        if let Some([delimiter, rest @ ..]) = line.text().strip_prefix(DELIMITER_HINT)
            && (delimiter.is_ascii_punctuation() || delimiter.is_ascii_whitespace())
            && rest.iter().all(|byte| byte == delimiter)
        {
            (start, hint) = (line.place.end, Some(char::from(*delimiter).to_string()));
        }
        Break(())
    })?;
    Ok((start, hint))
}

fn bind(header: Option<&Header>, sample: &Sample, reading: &Reading) -> Result<Vec<Option<usize>>> {
    let Reading { layout, options, .. } = reading;
    if let Some(header) = header.filter(|_| reading.is_by_name()) {
        // An error shows the names as the file has them.
        return layout.find_columns(&header::told_apart(&header.names)).or_else(|_| layout.find_columns(&header.names));
    }
    if header.is_none() && layout.is_row {
        // The last columns may be those of wider files.
        let width = sample.widths.iter().copied().max().unwrap_or(0);
        let is_missing = Vec::from_iter((0..layout.columns.len()).map(|field| field >= width));
        let needed = layout.lacking(&is_missing).last().map_or(width, |last| last + 1);
        return Ok((0..layout.columns.len()).map(|field| (field < needed).then_some(field)).collect());
    }
    let fields = options.include_fields.clone().unwrap_or_else(|| (0..layout.columns.len()).collect());
    if let Some((header, last)) = header.zip(fields.iter().max()).filter(|(header, last)| header.names.len() <= **last)
    {
        let (needed, found) = (last.saturating_add(1), header.names.len());
        let message = format!("expected at least {needed} columns, found {found} in the header");
        return Err(
            Error::new(ErrorKind::Schema, message).with_help("read a shorter tuple, or correct `include_fields`")
        );
    }
    Ok(fields.into_iter().map(Some).collect())
}

/// One that holds a delimiter needs its quotes, and so proves nothing.
fn is_number(text: &[u8], syntax: &Syntax) -> bool {
    let delimits =
        |byte| syntax.field_delimiter.contains(byte) || syntax.row_delimiter.iter().any(|row| row.contains(byte));
    fast_float2::parse::<f64, _>(text).is_ok() && !text.iter().any(delimits)
}

impl Sample {
    fn take(top: &mut Top, start: u64, syntax: &Syntax) -> Self {
        let mut sample = Self::default();
        // A fault is left for the scan, which first passes on the rows before it.
        let _ = top.rows(start, syntax, |row| {
            sample.widths.extend((!row.text().is_empty()).then_some(row.width()));
            for inside in row.quoted().filter(|_| !row.text().is_empty()) {
                sample.has_bare_field |= inside.is_none();
                sample.has_quoted_number =
                    sample.has_quoted_number || inside.is_some_and(|text| is_number(text, syntax));
            }
            (sample.rows, sample.bytes) = (sample.rows + 1, (row.place.end - start) as usize);
            if sample.bytes < GLANCE_BYTES / 2 || sample.widths.len() < 3 && sample.rows < GLANCE_BYTES {
                Continue(())
            } else {
                Break(())
            }
        });
        sample
    }

    /// The lower median, so a wider row must be in the majority.
    fn usual_width(&self) -> Option<usize> {
        let middle = self.widths.len().checked_sub(1)? / 2;
        Some(*self.widths.clone().select_nth_unstable(middle).1)
    }
}
