//! What `1.200`, `1,200` and `03/04/2024` mean in a column, going by the other values of its file.
//!
//! A column is surveyed only once such a value turns up, and only as far as it takes.

use std::collections::HashMap;
use std::ops::ControlFlow::{Break, Continue};

use parking_lot::Mutex;

use super::dates::{DateOrder, WrittenDate};
use super::file::CsvFile;
use super::kinds::is_missing_value;
use super::numbers::NumberForm;
use super::top::{Top, TopRow};

/// The rows that are always surveyed, and the only ones in which other columns are.
const FIRST_ROWS: usize = 200;
/// Between commas, this many values such as `1.250` with no whole number among them are fractions.
const ENOUGH_FRACTIONS: usize = 1000;

#[derive(Clone, Copy, Default)]
pub struct Convention {
    /// The decimal separator under which `1.200` is read, unless that is in doubt.
    pub for_points: Option<char>,
    /// The same for `1,200`.
    pub for_commas: Option<char>,
    /// Whether `12,5` is a number, and not perhaps a list.
    pub has_decimal_commas: bool,
    pub date_order: Option<DateOrder>,
}

/// What has been found out about one file.
#[derive(Default)]
pub struct Conventions(Mutex<Found>);

#[derive(Default)]
struct Found {
    by_field: HashMap<usize, Convention>,
    /// Of all the columns of numbers together.
    in_file: Option<Evidence>,
}

#[derive(Clone, Copy, Default)]
struct Evidence {
    has_decimal_point: bool,
    has_decimal_comma: bool,
    has_whole: bool,
    /// A program that writes `950` without a fraction would not end one in a zero, as in `1.200`.
    has_padded: bool,
    ambiguous: usize,
    has_text: bool,
    date_order: Option<DateOrder>,
}

impl CsvFile {
    pub fn known_convention(&self, field: usize) -> Option<Convention> {
        self.conventions.0.lock().by_field.get(&field).copied()
    }

    pub fn convention(&self, field: usize) -> Convention {
        let Found { by_field, in_file } = &mut *self.conventions.0.lock();
        *by_field
            .entry(field)
            .or_insert_with(|| self.judge(self.survey(field), *in_file.get_or_insert_with(|| self.survey_all())))
    }

    fn judge(&self, own: Evidence, in_file: Evidence) -> Convention {
        let (delimiter, looks_grouped) = (&self.syntax.field_delimiter[..], own.has_whole && own.has_padded);
        let has_decimal_commas = delimiter == b";";
        let (for_points, for_commas) = match (own.separator(), in_file.separator()) {
            (Some(mark), _) => (Some(mark), Some(mark)),
            _ if own.has_decimal_point => (None, None),
            // Columns may come from different programs, so thousands also need smaller numbers beside them.
            (_, Some('.')) => ((!(has_decimal_commas && looks_grouped)).then_some('.'), own.has_whole.then_some('.')),
            (_, Some(_)) if has_decimal_commas => (own.has_whole.then_some(','), Some(',')),
            _ if delimiter == b"," => ((!looks_grouped).then_some('.'), None),
            _ => ((!own.has_whole && (self.is_delimiter_stated || !has_decimal_commas)).then_some('.'), None),
        };
        Convention { for_points, for_commas, has_decimal_commas, date_order: own.date_order }
    }

    fn survey(&self, field: usize) -> Evidence {
        let mut found = Evidence::default();
        self.each_row(|rows, row| {
            row.cell(field).into_iter().for_each(|text| found.add(text));
            let are_fractions =
                self.syntax.field_delimiter == b"," && !found.has_whole && found.ambiguous >= ENOUGH_FRACTIONS;
            rows >= FIRST_ROWS
                && (found.has_decimal_point || found.has_decimal_comma || found.date_order.is_some() || are_fractions)
        });
        found
    }

    fn survey_all(&self) -> Evidence {
        let mut columns = Vec::new();
        self.each_row(|rows, row| {
            columns.resize(columns.len().max(row.width()), Evidence::default());
            columns.iter_mut().zip(row.cells()).for_each(|(found, text)| found.add(text));
            rows >= FIRST_ROWS
        });
        columns.retain(|found| !found.has_text);
        Evidence {
            has_decimal_point: columns.iter().any(|found| found.has_decimal_point),
            has_decimal_comma: columns.iter().any(|found| found.has_decimal_comma),
            ..Evidence::default()
        }
    }

    /// `is_enough` gets each row and the number of those before it. A fault is left for the scan.
    fn each_row(&self, mut is_enough: impl FnMut(usize, &TopRow) -> bool) {
        let (Ok(mut top), mut rows) = (Top::open(&self.text), 0) else { return };
        let _ = top.rows(self.text.body.start, &self.syntax, |row| {
            rows += 1;
            if self.widths.contains(&row.width().min(*self.widths.end())) && is_enough(rows - 1, &row) {
                Break(())
            } else {
                Continue(())
            }
        });
    }
}

impl Evidence {
    fn add(&mut self, text: &[u8]) {
        match NumberForm::of(text) {
            Some(NumberForm::Whole) => self.has_whole = true,
            Some(NumberForm::Point) => self.has_decimal_point = true,
            Some(NumberForm::Comma) => self.has_decimal_comma = true,
            Some(NumberForm::Ambiguous(_)) => {
                self.has_padded |= text.ends_with(b"0");
                self.ambiguous += 1;
            }
            None => {
                self.has_text |= !text.is_empty() && !is_missing_value(text);
                let date = WrittenDate::of(text).filter(|date| date.order.is_none());
                self.date_order = self.date_order.or(date.and_then(|date| date.proven_order()));
            }
        }
    }

    fn separator(self) -> Option<char> {
        (self.has_decimal_point != self.has_decimal_comma).then_some(if self.has_decimal_point { '.' } else { ',' })
    }
}
