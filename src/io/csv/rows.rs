//! Tells the rows of a window that fit the record from those that do not, and makes columns of the former.

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::buffer::{BooleanBuffer, NullBuffer};

use super::faults;
use super::file::CsvFile;
use super::index::{Index, Record};
use super::parse::FieldParser;
use super::reading::Reading;
use crate::data::{Column, ColumnType, text_array};
use crate::error::Error;
use crate::io::Layout;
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
    /// The first column of the layout that has a bad value, or `None` if the row is malformed.
    pub column: Option<usize>,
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
            if is_well_formed {
                rows.push(record);
                continue;
            }
            malformed.push(Fault { record, column: None });
            if stops {
                return;
            }
        }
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
            let parser = FieldParser { syntax, options, notation, padded, index, records, field, is_nullable };
            arrays[column.leaf] = Some(parser.parse(&column.ty, &mut rows));
            rejected.extend(rows.drain(..).map(|row| (row, position)));
        }
        settle_optional_records(layout, &mut arrays, records.len(), &mut rejected);
        rejected.sort_unstable();
        rejected.dedup_by_key(|(row, _)| *row);
        (arrays.into_iter().map(|array| array.map(Column::Flat)).collect(), rejected)
    }

    /// What is wrong, and at which position in the window.
    pub fn explain(&self, &Fault { record, column }: &Fault) -> (Error, usize) {
        let Self { file, index, .. } = self;
        let (bytes, span) = (self.window.bytes(), index.span(record));
        if let Some(position) = column
            && let Some(field) = file.fields[position]
        {
            let field = index.field(record, field);
            let is_first_row = self.window.offset_of(span.start) == file.text.body.start;
            let (text, column) = (file.syntax.bare(&bytes[field.clone()]), &self.reading.layout.columns[position]);
            (faults::bad_value(text, column, is_first_row, self.reading), field.start)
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
        match fault.column {
            Some(column) => error.at(format!("{place}, column `{}`", self.reading.layout.columns[column].name())),
            None => error.at(place),
        }
    }

    fn has_trailing_delimiter(&self, record: Record) -> bool {
        let most = *self.file.widths.end();
        (most..=self.file.trailing_width).contains(&(record.fields as usize)) && self.is_empty_from(record, most)
    }

    fn is_empty_from(&self, record: Record, first: usize) -> bool {
        let is_empty = |field| self.file.syntax.is_empty(&self.window.padded()[self.index.field(record, field)]);
        (first..record.fields as usize).all(is_empty)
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
