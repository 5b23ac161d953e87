//! Tells the rows of a window that fit the record from those that do not, and makes columns of the former.

use std::cell::OnceCell;

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::buffer::{BooleanBuffer, NullBuffer};

use super::file::CsvFile;
use super::index::{Index, Record};
use super::parse::FieldParser;
use super::reading::Reading;
use super::{advice, faults};
use crate::data::{Column, ColumnType, text_array};
use crate::error::Error;
use crate::io::Layout;
use crate::io::text::input::BYTE_ORDER_MARK;
use crate::io::text::window::Window;

/// A window whose records have been found.
pub struct Indexed<'a> {
    pub reading: &'a Reading,
    pub file: &'a CsvFile,
    pub window: &'a Window<'a>,
    pub index: &'a Index,
}

/// A row that does not fit.
pub struct Fault {
    pub record: Record,
    cause: Cause,
}

#[derive(Clone, Copy)]
enum Cause {
    /// The first column of the layout that has a bad one.
    Value(usize),
    Malformed,
    RepeatedHeader,
    /// It starts a footer of this many lines.
    Total(usize),
}

impl Fault {
    pub fn in_value(record: Record, column: usize) -> Self {
        Self { record, cause: Cause::Value(column) }
    }

    pub fn column(&self) -> Option<usize> {
        if let Cause::Value(column) = self.cause { Some(column) } else { None }
    }
}

impl Indexed<'_> {
    /// Sorts the rows that start before `owned` by their form, up to the first malformed one if `stops`.
    pub fn find_rows(&self, owned: usize, stops: bool, rows: &mut Vec<Record>, malformed: &mut Vec<Fault>) {
        let Self { file, index, .. } = self;
        rows.clear();
        malformed.clear();
        let (bytes, delimiter) = (self.window.padded(), file.syntax.field_delimiter[0]);
        let highest_blank = file.syntax.quote.unwrap_or(0).max(b' ');
        for &record in &index.records[..index.records.partition_point(|&record| index.span(record).start < owned)] {
            let (width, span) = (record.fields as usize, index.span(record));
            let is_well_formed =
                (file.widths.contains(&width) || self.has_trailing_delimiter(record)) && index.flaw(record).is_none();
            let may_be_empty = span.is_empty() || bytes[span.start] <= highest_blank || bytes[span.start] == delimiter;
            if may_be_empty && self.is_empty_from(record, 0) {
                let is_record = if width == 1 { file.keeps_blank_lines } else { self.reading.takes_empty_rows };
                if !(is_record && is_well_formed) {
                    continue;
                }
            }
            // Files that were joined end to end may each have had a byte-order mark.
            let is_header = |header: &[u8]| {
                let text = &bytes[span.clone()];
                text.len().wrapping_sub(header.len()) <= BYTE_ORDER_MARK.len()
                    && text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text) == header
            };
            if is_well_formed && !file.header_text.as_deref().is_some_and(is_header) {
                rows.push(record);
                continue;
            }
            malformed
                .push(Fault { record, cause: if is_well_formed { Cause::RepeatedHeader } else { Cause::Malformed } });
            if stops {
                break;
            }
        }
        if let Some((row, lines)) = self.total_among(rows) {
            let total = Fault { record: rows.remove(row), cause: Cause::Total(lines) };
            let start = index.span(total.record).start;
            malformed.insert(malformed.partition_point(|fault| index.span(fault.record).start < start), total);
            if stops {
                rows.truncate(row);
            }
        }
    }

    /// The position of the file's total row, and the lines from it on. Only the last row of several values can be one.
    fn total_among(&self, rows: &[Record]) -> Option<(usize, usize)> {
        if self.reading.options.skip_footer.is_some() || *self.file.widths.end() < 2 {
            return None;
        }
        let filled = |row: Record| {
            (0..row.fields as usize)
                .map(move |field| self.field(row, field))
                .filter(|field| !self.file.syntax.is_empty(field))
        };
        let last = rows.iter().rposition(|&row| filled(row).nth(1).is_some())?;
        let start = self.window.offset_of(self.index.span(rows[last]).start);
        Some((last, self.file.total_at(start, filled(rows[last]).next()?, self.reading)?))
    }

    /// With its quotes.
    #[inline]
    pub fn field(&self, record: Record, field: usize) -> &[u8] {
        &self.window.padded()[self.index.field(record, field)]
    }

    /// Whether a row is one of just delimiters. One with a `""` is a row of missing values, unless all text is quoted.
    pub fn is_filler(&self, record: Record) -> bool {
        self.is_empty_from(record, 0)
            && !(0..record.fields as usize).any(|field| self.file.is_marked_as_text(self.field(record, field)))
    }

    /// Parses the given columns of the layout. Returns a slot per leaf, and each bad row with its first bad column.
    pub fn parse(&self, records: &[Record], columns: &[usize]) -> (Vec<Option<Column>>, Vec<(usize, usize)>) {
        let Reading { layout, options, notation, .. } = self.reading;
        let (padded, index, syntax) = (self.window.padded(), self.index, &self.file.syntax);
        let mut arrays = vec![None; layout.leaf_count];
        let (mut rejected, mut rows) = (Vec::new(), Vec::new());
        for &position in columns {
            let (column, Some(field)) = (&layout.columns[position], self.file.fields[position]) else { continue };
            let is_nullable = column.is_nullable();
            let (known, convention) = (self.file.known_convention(field), OnceCell::new());
            let ask = &|| *convention.get_or_init(|| self.file.convention(field));
            let is_point_settled =
                notation.decimal.is_some() || known.is_some_and(|known| known.for_points == Some('.'));
            let parser = FieldParser {
                syntax,
                options,
                notation,
                ask,
                is_point_settled,
                padded,
                index,
                records,
                field,
                is_nullable,
            };
            arrays[column.leaf] = Some(parser.parse(&column.ty, &mut rows));
            rejected.extend(rows.drain(..).map(|row| (row, position)));
        }
        settle_optional_records(layout, &mut arrays, records.len(), &mut rejected);
        rejected.sort_unstable();
        rejected.dedup_by_key(|(row, _)| *row);
        (arrays.into_iter().map(|array| array.map(Column::Flat)).collect(), rejected)
    }

    /// What is wrong, and at which position in the window.
    pub fn explain(&self, &Fault { record, cause }: &Fault) -> (Error, usize) {
        let Self { file, index, .. } = self;
        let (bytes, span) = (self.window.bytes(), index.span(record));
        if let Cause::Value(position) = cause
            && let Some(field) = file.fields[position]
        {
            let field = index.field(record, field);
            let is_first_row = self.window.offset_of(span.start) == file.text.body.start;
            let (text, column) = (file.syntax.bare(&bytes[field.clone()]), &self.reading.layout.columns[position]);
            (advice::bad_value(text, column, is_first_row, self.reading), field.start)
        } else if let Cause::Total(lines) = cause {
            (faults::total_row(&bytes[span.clone()], lines), span.start)
        } else if let Cause::RepeatedHeader = cause {
            (faults::repeated_header(), span.start)
        } else if let Some(flaw) = index.flaw(record) {
            (faults::text_after_quote(&bytes[flaw..], &file.syntax), flaw)
        } else {
            (faults::wrong_width(&bytes[span.clone()], record.fields as usize, file, self.reading), span.start)
        }
    }

    /// The error that fails the job.
    pub fn report(&self, fault: &Fault) -> Error {
        let (error, position) = self.explain(fault);
        let place = faults::place(&self.file.text, self.window.offset_of(position), &self.file.syntax);
        match fault.column() {
            Some(column) => error.at(place.and_column(&self.reading.layout.columns[column].name())),
            None => error.at(place),
        }
    }

    fn has_trailing_delimiter(&self, record: Record) -> bool {
        let most = *self.file.widths.end();
        (most..=self.file.trailing_width).contains(&(record.fields as usize)) && self.is_empty_from(record, most)
    }

    fn is_empty_from(&self, record: Record, first: usize) -> bool {
        (first..record.fields as usize).all(|field| self.file.syntax.is_empty(self.field(record, field)))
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
