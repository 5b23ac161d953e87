//! Opens a file: settles its syntax, where its rows start, and which of its fields holds each column of the record.

use std::ops::ControlFlow::{Break, Continue};
use std::ops::RangeInclusive;

use super::convention::Conventions;
use super::footer::footer_start;
use super::header::{self, Header};
use super::reading::Reading;
use super::sample::Sample;
use super::syntax::Syntax;
use super::top::Top;
use super::{faults, headerless};
use crate::error::{Error, ErrorKind, Result};
use crate::io::no_columns;
use crate::io::stored_file::StoredFile;
use crate::io::text::input::TextFile;

/// Starts the line with which Excel lets a file state its delimiter.
pub const DELIMITER_HINT: &[u8] = b"sep=";

/// A file whose fields are bound to the columns of a layout.
pub struct CsvFile {
    pub text: TextFile,
    pub syntax: Syntax,
    /// Whether an option or the file itself names the delimiter.
    pub is_delimiter_stated: bool,
    /// For a `Row`, the name of each field, which is empty where there is none.
    pub names: Vec<String>,
    /// How many fields there are up to the last with a name, or with a value in the first rows.
    pub named_width: usize,
    /// The header, to recognise it among the rows.
    pub header_text: Option<Vec<u8>>,
    /// By column of the layout, the position of its field. `None` where a default stands in.
    pub fields: Vec<Option<usize>>,
    /// How many fields a valid row has.
    pub widths: RangeInclusive<usize>,
    /// How many it may have if the further ones are empty, in a file whose rows end in a delimiter.
    pub trailing_width: usize,
    /// Whether a blank line is a row with one empty field, or else is skipped.
    pub keeps_blank_lines: bool,
    /// Whether its writer quotes all text, so that quotes say nothing.
    quotes_all_text: bool,
    pub conventions: Conventions,
    pub estimated_rows: u64,
}

impl CsvFile {
    pub fn open(stored: StoredFile, reading: &Reading) -> Result<Self> {
        let Reading { options, layout, .. } = reading;
        let mut text = TextFile::open(stored, reading.encoding)?;
        let mut top = Top::open(&text)?;
        let (start, hint) = preamble(&mut top, reading)?;
        let delimiters = reading.delimiters(hint.as_deref(), layout.is_row || reading.is_by_name());
        let (mut syntax, header) = match reading.has_header() {
            true => header::find(&mut top, start, &delimiters, reading)?,
            false => (headerless::syntax(&mut top, start, hint.as_deref(), reading)?, None),
        };
        let start = match &header {
            Some(header) => {
                after_lines(&mut top, header.place.end, options.skip_rows_after_header.unwrap_or(0), reading)?
            }
            None if reading.has_header() => text.body.end,
            None => start,
        };
        let mut sample = Sample::take(&mut top, start, &syntax);
        text.body.start = start;
        if let Some(lines @ 1..) = options.skip_footer {
            text.body.end = footer_start(&text, lines, &syntax)?;
            sample = Sample::take(&mut Top::open(&text)?, start, &syntax);
        }
        // A program that quotes even numbers has no way left to tell an empty string from none.
        syntax.quotes_nulls |= sample.has_quoted_number && !sample.has_bare_field;

        let fields = bind(header.as_ref(), &sample, reading).map_err(|error| {
            let Some(header) = &header else { return error };
            faults::bad_header(error, header, &syntax, reading).at(faults::place(&text, header.place.start, &syntax))
        })?;
        let needed = fields.iter().flatten().max().map_or(0, |last| last.saturating_add(1));
        let (widths, trailing_width) = widths(header.as_ref(), &sample, needed, reading);
        let first_width = header.as_ref().map(|header| header.names.len()).or(sample.widths.first().copied());
        Ok(Self {
            is_delimiter_stated: options.field_delimiter.is_some() || hint.is_some(),
            named_width: sample.filled_width.clamp(*widths.start(), *widths.end()),
            header_text: header.as_ref().filter(|header| header.names.len() > 1).map(|header| header.text.clone()),
            keeps_blank_lines: needed <= 1 && first_width.is_none_or(|width| width == 1) && reading.takes_empty_rows,
            quotes_all_text: header.as_ref().map_or(!sample.has_bare_field, |header| header.is_quoted),
            conventions: Conventions::default(),
            estimated_rows: text.estimate_rows(sample.rows, sample.bytes),
            names: match header {
                _ if !layout.is_row => Vec::new(),
                Some(header) => header.names,
                None => vec![String::new(); *widths.start()],
            },
            text,
            syntax,
            fields,
            widths,
            trailing_width,
        })
    }

    /// Whether a field has quotes for no other reason than to say that it is a string.
    #[inline]
    pub fn is_marked_as_text(&self, field: &[u8]) -> bool {
        let inside = self.syntax.inside_quotes(self.syntax.trimmed(field));
        !self.quotes_all_text && inside.is_some_and(|text| !text.contains(&self.syntax.field_delimiter[0]))
    }
}

/// How many fields a valid row has, and how many if the further ones are empty. The record needs the first `needed`.
fn widths(
    header: Option<&Header>,
    sample: &Sample,
    needed: usize,
    reading: &Reading,
) -> (RangeInclusive<usize>, usize) {
    let Some(Header { names, .. }) = header else {
        let usual = sample.usual_width(needed).unwrap_or(needed);
        return match () {
            _ if reading.options.include_fields.is_some() => (needed..=usize::MAX, 0),
            _ if reading.layout.is_row && needed > 0 => (needed..=needed, 0),
            _ => (usual..=usual, 0),
        };
    };
    // A value with an unquoted delimiter also makes a row wider, so only the habit of the file is excused.
    let named = names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1).max(needed);
    let usual = sample.usual_width(0).unwrap_or(names.len());
    // A `Row` leaves no value out.
    let ignores_unnamed = usual > named && !(reading.layout.is_row && needed > 0);
    (named..=if ignores_unnamed { names.len() } else { named }, names.len().max(usual))
}

/// Where the line after the next `count` starts.
fn after_lines(top: &mut Top, mut start: u64, mut count: usize, reading: &Reading) -> Result<u64> {
    if count > 0 {
        top.rows(start, &reading.lines, |line| {
            (start, count) = (line.place.end, count - 1);
            if count > 0 { Continue(()) } else { Break(()) }
        })?;
    }
    Ok(start)
}

/// Passes the lines that the user skips, and then a `sep=` line. Returns where the next starts, and that delimiter.
fn preamble(top: &mut Top, reading: &Reading) -> Result<(u64, Option<String>)> {
    let (mut start, mut hint) = (after_lines(top, top.file.body.start, reading.options.skip_rows, reading)?, None);
    let first = top.rows(start, &reading.lines, |line| {
        if let Some([delimiter, rest @ ..]) = line.text().strip_prefix(DELIMITER_HINT)
            && (delimiter.is_ascii_punctuation() || delimiter.is_ascii_whitespace())
            && rest.iter().all(|byte| byte == delimiter)
        {
            (start, hint) = (line.place.end, Some(char::from(*delimiter).to_string()));
        }
        Break(())
    });
    // A line that is too long to be looked at here is no hint.
    first.or_else(|error| if error.kind() == ErrorKind::Limit { Ok(()) } else { Err(error) })?;
    Ok((start, hint))
}

fn bind(header: Option<&Header>, sample: &Sample, reading: &Reading) -> Result<Vec<Option<usize>>> {
    let Reading { layout, options, .. } = reading;
    if let Some(header) = header.filter(|_| reading.is_by_name()) {
        // An error shows the names as the file has them.
        let fields =
            layout.find_columns(&header::told_apart(&header.names)).or_else(|_| layout.find_columns(&header.names))?;
        if layout.is_row && fields.iter().all(Option::is_none) {
            return Err(no_columns(&[layout.columns[0].name()], &header.names));
        }
        return Ok(fields);
    }
    if header.is_none() && layout.is_row {
        // The last columns may be those of wider files.
        let width = sample.usual_width(0).unwrap_or(0);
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
