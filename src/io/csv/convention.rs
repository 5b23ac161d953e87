//! What `1.200`, `1,200` and `03/04/2024` mean in a column, going by the other values of its file.
//!
//! A file is surveyed only once such a value turns up, and only as far as it takes.

use std::ops::ControlFlow::{Break, Continue};

use parking_lot::Mutex;

use super::dates::{DateOrder, WrittenDate};
use super::file::CsvFile;
use super::kinds::is_missing_value;
use super::numbers::NumberForm;
use super::top::Top;

/// The rows that are always surveyed, and the only ones in which a column counts for the others.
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
pub struct Conventions(Mutex<Survey>);

/// It takes all columns along, so that it passes over the file once however many are asked for.
#[derive(Default)]
struct Survey {
    columns: Vec<Evidence>,
    /// Of all the columns of numbers together.
    in_file: Option<Evidence>,
    rows: usize,
    /// From the start of the body.
    bytes: u64,
    is_at_end: bool,
}

#[derive(Clone, Copy, Default)]
struct Evidence {
    has_decimal_point: bool,
    has_decimal_comma: bool,
    has_whole: bool,
    /// A program that writes `950` without a fraction would not end one in a zero, as in `1.200`.
    has_padded: bool,
    /// Whether one such value does not end in `00`, as round thousands do.
    has_odd: bool,
    ambiguous: usize,
    has_text: bool,
    date_order: Option<DateOrder>,
    /// Whether further values do not count, so that the outcome does not depend on how far the survey has gone.
    is_settled: bool,
}

impl CsvFile {
    pub fn known_convention(&self, field: usize) -> Option<Convention> {
        let survey = self.conventions.0.lock();
        survey.outcome(field).map(|own| self.judge(own, survey.in_file.unwrap_or_default()))
    }

    pub fn convention(&self, field: usize) -> Convention {
        let mut survey = self.conventions.0.lock();
        if survey.outcome(field).is_none() {
            self.survey_until(&mut survey, field);
        }
        self.judge(survey.outcome(field).unwrap_or_default(), survey.in_file.unwrap_or_default())
    }

    /// Whether the file's writer cannot have had a decimal comma.
    fn is_between_commas(&self) -> bool {
        self.syntax.field_delimiter == b"," && *self.widths.end() > 1
    }

    fn judge(&self, own: Evidence, in_file: Evidence) -> Convention {
        let (has_decimal_commas, is_padded) = (self.syntax.field_delimiter == b";", own.has_whole && own.has_padded);
        let is_round = !own.has_odd && !self.is_delimiter_stated && self.syntax.field_delimiter != b",";
        let (for_points, for_commas) = match (own.separator(), in_file.separator()) {
            (Some(mark), _) => (Some(mark), Some(mark)),
            _ if own.has_decimal_point => (None, None),
            // Columns may come from different programs, so thousands also need smaller numbers beside them.
            (_, Some('.')) => {
                ((!(has_decimal_commas && (is_padded || is_round))).then_some('.'), own.has_whole.then_some('.'))
            }
            (_, Some(_)) if has_decimal_commas => (own.has_whole.then_some(','), Some(',')),
            _ if self.is_between_commas() => ((!is_padded).then_some('.'), None),
            _ => (
                (!own.has_whole && !is_round && (self.is_delimiter_stated || !has_decimal_commas)).then_some('.'),
                None,
            ),
        };
        Convention { for_points, for_commas, has_decimal_commas, date_order: own.date_order }
    }

    fn survey_until(&self, survey: &mut Survey, field: usize) {
        let (start, mut is_settled) = (self.text.body.start, false);
        // A fault is left for the scan.
        let _ = Top::open(&self.text).and_then(|mut top| {
            top.rows(start + survey.bytes, &self.syntax, |row| {
                (survey.rows, survey.bytes) = (survey.rows + 1, row.place.end - start);
                if row.width() >= *self.widths.start() {
                    survey.add(row.cells(), self.is_between_commas());
                }
                is_settled = survey.outcome(field).is_some();
                if is_settled { Break(()) } else { Continue(()) }
            })
        });
        survey.is_at_end = !is_settled;
        survey.pool();
    }
}

impl Survey {
    fn outcome(&self, field: usize) -> Option<Evidence> {
        Some(self.columns.get(field).copied().unwrap_or_default()).filter(|own| own.is_settled || self.is_at_end)
    }

    fn add<'a>(&mut self, cells: impl Iterator<Item = &'a [u8]>, is_between_commas: bool) {
        for (field, text) in cells.enumerate() {
            self.columns.extend((field == self.columns.len()).then(Evidence::default));
            let own = &mut self.columns[field];
            if !own.is_settled {
                own.add(text);
                let are_fractions = is_between_commas && !own.has_whole && own.ambiguous >= ENOUGH_FRACTIONS;
                let is_proven = own.has_decimal_point || own.has_decimal_comma || own.date_order.is_some();
                own.is_settled = self.rows >= FIRST_ROWS && (is_proven || are_fractions);
            }
        }
        if self.rows >= FIRST_ROWS {
            self.pool();
        }
    }

    fn pool(&mut self) {
        let numbers = || self.columns.iter().filter(|own| !own.has_text);
        self.in_file.get_or_insert_with(|| Evidence {
            has_decimal_point: numbers().any(|own| own.has_decimal_point),
            has_decimal_comma: numbers().any(|own| own.has_decimal_comma),
            ..Evidence::default()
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
                self.has_odd |= !text.ends_with(b"00");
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
