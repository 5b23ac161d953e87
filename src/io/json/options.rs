//! What a user can say about a JSON file.

use chrono::TimeDelta;

use crate::error::{Error, Result};
use crate::io::Layout;

/// How to read JSON files.
///
/// ```
/// # use arrowset::prelude::*;
/// let options = JsonReadOptions::new().epoch_unit(TimeDelta::milliseconds(1)).skip_invalid_rows(true);
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct JsonReadOptions {
    pub(super) encoding: Option<String>,
    pub(super) multiline: Option<bool>,
    pub(super) epoch_unit: Option<TimeDelta>,
    pub(super) date_formats: Vec<String>,
    pub(super) skip_invalid_rows: bool,
    pub(super) text_columns: Vec<String>,
}

impl JsonReadOptions {
    /// The defaults, which each method states.
    pub fn new() -> Self {
        Self::default()
    }

    /// The encoding of files without a byte-order mark, as for [CSV](crate::CsvReadOptions::encoding). The default is UTF-8.
    pub fn encoding(self, label: impl Into<String>) -> Self {
        Self { encoding: Some(label.into()), ..self }
    }

    /// Whether a row that is not in an array may span lines, as pretty-printed ones do. By default, if a file's first does.
    pub fn multiline(self, multiline: bool) -> Self {
        Self { multiline: Some(multiline), ..self }
    }

    /// Reads a number in a date or timestamp field as so many of `unit` since 1970, and in a `TimeDelta` field as a length.
    ///
    /// By default such a number is an error. pandas and JavaScript write milliseconds.
    pub fn epoch_unit(self, unit: TimeDelta) -> Self {
        Self { epoch_unit: Some(unit), ..self }
    }

    /// Adds a form of dates, times or timestamps, such as `"%d/%m/%Y"`, as for [CSV](crate::CsvReadOptions::date_format).
    pub fn date_format(mut self, format: impl Into<String>) -> Self {
        self.date_formats.push(format.into());
        self
    }

    /// Drops the rows that do not fit the record, and counts them in [`JobResult::skipped_rows`](crate::JobResult::skipped_rows).
    ///
    /// By default the first one fails the job. Broken syntax in an array or in a row of several lines always does.
    pub fn skip_invalid_rows(self, skip: bool) -> Self {
        Self { skip_invalid_rows: skip, ..self }
    }

    /// Makes a field of a `Row`, such as `id` or `user.born`, a `String` whatever its values are. It may be called for several.
    pub fn text_column(mut self, name: impl Into<String>) -> Self {
        self.text_columns.push(name.into());
        self
    }

    pub(super) fn check(&self, layout: &Layout) -> Result<()> {
        let (problem, help) = match () {
            _ if layout.is_row && (self.epoch_unit.is_some() || !self.date_formats.is_empty()) => (
                "`epoch_unit` or `date_format` is used to read a `Row`",
                "read a struct, which says which fields are times, or convert the field with `parse_with`",
            ),
            _ if !layout.is_row && !self.text_columns.is_empty() => (
                "`text_column` is used to read a record whose types are declared",
                "leave it out, and declare the field as a `String`",
            ),
            _ if self.epoch_unit.is_some_and(|unit| unit <= TimeDelta::zero()) => {
                ("`epoch_unit` is not positive", "give one such as `TimeDelta::milliseconds(1)`")
            }
            _ => return Ok(()),
        };
        Err(Error::plan(problem).with_help(help))
    }
}

/// How to write JSON files.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct JsonWriteOptions {
    pub(super) non_finite_as_null: bool,
}

impl JsonWriteOptions {
    /// The defaults, which each method states.
    pub fn new() -> Self {
        Self::default()
    }

    /// Writes `null` for NaN and the infinities, for readers that take nothing else among numbers.
    ///
    /// JSON has no such numbers, so by default they are the strings `"NaN"`, `"Infinity"` and `"-Infinity"`.
    pub fn non_finite_as_null(self, as_null: bool) -> Self {
        Self { non_finite_as_null: as_null }
    }
}
