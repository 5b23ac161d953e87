//! Writes CSV that the reader takes back to the same rows. `None` is an empty field, so an empty string is quoted.

use std::io::Write;
use std::path::Path;

use super::CsvWriteOptions;
use super::faults::check_fits_csv;
use super::file::DELIMITER_HINT;
use super::kinds::{Kind, is_open_to_guesses, is_plainly_text};
use super::syntax::Syntax;
use crate::data::{Column, ColumnType};
use crate::error::Result;
use crate::io::layout::FileColumn;
use crate::io::text::cells::{Cells, Joined};
use crate::io::text::input::{BYTE_ORDER_MARK, MAX_ROW_BYTES, too_long};
use crate::io::text::output::write_text_in_order;
use crate::io::{FileFormat, Layout};
use crate::runtime::{Job, Stream};

const QUOTE: u8 = b'"';

pub struct CsvFormat {
    layout: Layout,
    options: CsvWriteOptions,
}

impl FileFormat for CsvFormat {
    fn write(&self, job: &Job, stream: &Stream, file: &mut (dyn Write + Send), path: &Path) -> Result<()> {
        check_fits_csv(&self.layout)?;
        // Delimiters that could not be read back are refused.
        Syntax::new(&self.options.field_delimiter, &self.options.row_delimiter, Some(QUOTE.into()), None)?;
        let header = self.has_header().then(|| self.layout.check_names_differ().map(|()| self.header())).transpose()?;
        let head = header.as_ref().map_or(&[][..], Cells::concatenated);
        write_text_in_order(job, stream, file, path, head, |chunk, draft| {
            self.layout.check_options(chunk, false)?;
            let cells = |column: &FileColumn| self.cells(&chunk.column(column.leaf), column);
            let mut columns: Vec<_> = self.layout.columns.iter().map(cells).collect();
            self.mark_empty_rows(&mut columns);
            let rows = self.rows(&columns, chunk.len());
            let len = |row| columns.iter().map(|cells| cells.get(row).len() + rows.separator.len()).sum::<usize>();
            if rows.padded_len() >= MAX_ROW_BYTES && (0..chunk.len()).any(|row| len(row) >= MAX_ROW_BYTES) {
                return Err(
                    too_long("a row", MAX_ROW_BYTES).with_help("write Parquet, or split its text over several rows")
                );
            }
            draft.append(&rows);
            Ok(())
        })
    }

    fn compresses_by_name(&self) -> bool {
        true
    }
}

impl CsvFormat {
    pub fn new(layout: Layout, options: CsvWriteOptions) -> Self {
        Self { layout, options }
    }

    fn has_header(&self) -> bool {
        self.options.header.unwrap_or(!self.layout.by_position)
    }

    fn header(&self) -> Cells {
        let name = |column: &FileColumn| {
            let cells = Cells::build(1, |_, out| out.extend_from_slice(column.name().as_bytes()));
            let (cells, mut misread) = self.defused(cells);
            let name = cells.get(0);
            let may_split = name.iter().any(|byte| b",;\t|".contains(byte));
            let is_misread = name.trim_ascii() != name
                || name.starts_with(b"# ")
                || is_misread_text(name)
                || Kind::of(name).is_value();
            misread.extend((may_split || is_misread).then_some(0));
            self.quoted(cells, misread)
        };
        self.rows(&self.layout.columns.iter().map(name).collect::<Vec<_>>(), 1).to_cells()
    }

    fn rows<'a>(&'a self, columns: &'a [Cells], rows: usize) -> Joined<'a> {
        let (separator, close) = (self.options.field_delimiter.as_bytes(), self.options.row_delimiter.as_bytes());
        Joined { rows, open: b"", columns, separator, close }
    }

    fn cells(&self, values: &Column, column: &FileColumn) -> Cells {
        // A small dictionary is formatted, checked and quoted once, not for each row.
        if let Column::Indexed { values: dictionary, rows, nulls: None } = values
            && is_text(column)
            && dictionary.len() < rows.len() / 2
        {
            return self.cells(&Column::Flat(dictionary.clone()), column).take(rows);
        }
        let (mut cells, mut misread) = (Cells::format(values, &column.ty, b""), Vec::new());
        if is_text(column) {
            (cells, misread) = self.defused(cells);
            self.find_misread(&cells, column, &mut misread);
            let valid = values.validity();
            misread.retain(|&row| valid.as_ref().is_none_or(|valid| valid.is_valid(row)));
        }
        self.quoted(cells, misread)
    }

    /// Adds the rows whose strings a reader would take for something else.
    fn find_misread(&self, cells: &Cells, column: &FileColumn, rows: &mut Vec<usize>) {
        // A word that needs the slow test, such as a category, tends to repeat.
        let mut cleared = None;
        for row in 0..cells.rows() {
            let text = cells.get(row);
            if !is_plainly_text(text) && cleared != Some(text) {
                match is_misread_text(text) || is_open_to_guesses(text) {
                    true => rows.push(row),
                    false => cleared = Some(text),
                }
            }
        }
        let all = cells.concatenated();
        match (self.has_header(), &self.layout.columns[..]) {
            // With one name, nothing else shows that these are no delimiters.
            (true, [_]) => rows.extend(cells.locate(memchr::memchr3_iter(b';', b'\t', b'|', all)).map(|(row, _)| row)),
            // A row that is the same as the header would be taken for a second one.
            (true, [first, ..]) if first.leaf == column.leaf => {
                let name = column.name();
                rows.extend((0..cells.rows()).filter(|&row| cells.get(row) == name.as_bytes()));
            }
            (true, _) => {}
            // `a;1` before a number would be a row with a decimal comma.
            (false, _) => {
                let semicolons = cells.locate(memchr::memchr_iter(b';', all));
                rows.extend(
                    semicolons.filter(|(_, rest)| matches!(rest, [_, b'-' | b'0'..=b'9', ..])).map(|(row, _)| row),
                );
            }
        }
    }

    /// A row of just delimiters is what spreadsheets leave between others, so a row of `None`s gets a `""` in a column
    /// that is no string.
    fn mark_empty_rows(&self, columns: &mut [Cells]) {
        let may_be_empty = columns.len() > 1 && self.layout.columns.iter().all(FileColumn::is_nullable);
        let Some(marked) = self.layout.columns.iter().position(|column| !is_text(column)).filter(|_| may_be_empty)
        else {
            return;
        };
        let is_empty = |row| columns.iter().all(|cells| cells.get(row).is_empty());
        if (0..columns[marked].rows()).any(is_empty) {
            columns[marked] = Cells::build(columns[marked].rows(), |row, out| {
                out.extend_from_slice(if is_empty(row) { &[QUOTE; 2] } else { columns[marked].get(row) });
            });
        }
    }

    /// Keeps a spreadsheet from running the texts, if the user asked. Also returns the rows that need quotes for that,
    /// since a spreadsheet may split at another delimiter than ours and find a formula after it.
    fn defused(&self, cells: Cells) -> (Cells, Vec<usize>) {
        if !self.options.spreadsheet_safe {
            return (cells, Vec::new());
        }
        let defused = Cells::build(cells.rows(), |row, out| {
            let first = cells.get(row).iter().find(|&&byte| byte != b' ');
            out.extend(first.filter(|byte| b"=+-@\t\r\n".contains(byte)).map(|_| b'\''));
            out.extend_from_slice(cells.get(row));
        });
        let splits = memchr::memchr3_iter(b',', b';', b'\t', defused.concatenated());
        let rows = defused.locate(splits).map(|(row, _)| row).collect();
        (defused, rows)
    }

    /// Quotes the given rows, and those with a quote, a line break or a delimiter. One search covers a whole column.
    fn quoted(&self, cells: Cells, mut rows: Vec<usize>) -> Cells {
        let all = cells.concatenated();
        rows.extend(cells.locate(memchr::memchr3_iter(QUOTE, b'\n', b'\r', all)).map(|(row, _)| row));
        let delimiters = [&self.options.field_delimiter, &self.options.row_delimiter].map(String::as_bytes);
        let candidates = cells.locate(memchr::memchr2_iter(delimiters[0][0], delimiters[1][0], all));
        // The start of a delimiter at the end of a cell counts, since what follows the cell may complete it.
        let is_delimiter = |rest: &[u8]| delimiters.iter().any(|whole| whole.iter().zip(rest).all(|(a, b)| a == b));
        rows.extend(candidates.filter(|(_, rest)| is_delimiter(rest)).map(|(row, _)| row));
        if rows.is_empty() {
            return cells;
        }
        let mut is_quoted = vec![false; cells.rows()];
        rows.iter().for_each(|&row| is_quoted[row] = true);
        Cells::build(cells.rows(), |row, out| match is_quoted[row] {
            true => write_quoted(cells.get(row), out),
            false => out.extend_from_slice(cells.get(row)),
        })
    }
}

fn is_text(column: &FileColumn) -> bool {
    matches!(column.ty, ColumnType::String | ColumnType::Char | ColumnType::Enum(_))
}

/// Whether a string would be taken for a null or a blank line, or at the start of a file for something other than text.
fn is_misread_text(text: &[u8]) -> bool {
    text.iter().all(|byte| matches!(byte, b' ' | b'\t'))
        || text.starts_with(BYTE_ORDER_MARK)
        || text.starts_with(DELIMITER_HINT)
}

fn write_quoted(mut text: &[u8], out: &mut Vec<u8>) {
    out.push(QUOTE);
    while let Some(quote) = memchr::memchr(QUOTE, text) {
        out.extend_from_slice(&text[..=quote]);
        out.push(QUOTE);
        text = &text[quote + 1..];
    }
    out.extend_from_slice(text);
    out.push(QUOTE);
}
