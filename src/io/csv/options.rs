//! What a user can say about a CSV file.

use crate::error::{Error, Result};

/// How to read CSV files.
///
/// The defaults follow RFC 4180. Options that contradict each other fail the job before it reads anything.
///
/// ```
/// use arrowset::CsvReadOptions;
///
/// let options = CsvReadOptions::new().field_delimiter(';').comment_prefix("#").null_value("NA");
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct CsvReadOptions {
    pub(super) header: Option<bool>,
    pub(super) field_delimiter: Option<String>,
    pub(super) row_delimiter: String,
    pub(super) quote: Option<char>,
    pub(super) escape: Option<char>,
    pub(super) trim: Option<bool>,
    pub(super) skip_rows: usize,
    pub(super) skip_rows_after_header: Option<usize>,
    pub(super) skip_footer: Option<usize>,
    pub(super) encoding: Option<String>,
    pub(super) decimal_separator: Option<char>,
    pub(super) thousands_separator: Option<char>,
    pub(super) date_formats: Vec<String>,
    pub(super) comment_prefix: Option<String>,
    pub(super) include_fields: Option<Vec<usize>>,
    pub(super) skip_invalid_rows: bool,
    pub(super) null_values: Vec<String>,
    pub(crate) infers_types: bool,
    pub(super) text_columns: Vec<String>,
}

impl CsvReadOptions {
    /// The defaults, which each method states.
    pub fn new() -> Self {
        Self {
            header: None,
            field_delimiter: None,
            row_delimiter: "\n".into(),
            quote: Some('"'),
            escape: None,
            trim: None,
            skip_rows: 0,
            skip_rows_after_header: None,
            skip_footer: None,
            encoding: None,
            decimal_separator: None,
            thousands_separator: None,
            date_formats: Vec::new(),
            comment_prefix: None,
            include_fields: None,
            skip_invalid_rows: false,
            null_values: Vec::new(),
            infers_types: true,
            text_columns: Vec::new(),
        }
    }

    /// Whether each file starts with a row of names. By default it does for a struct, and does not for a tuple.
    ///
    /// A tuple passes over the names. A struct without them takes the fields in order.
    pub fn header(mut self, header: bool) -> Self {
        self.header = Some(header);
        self
    }

    /// The character or string between fields.
    ///
    /// By default it is the one that a `sep=` line states. Otherwise it is a comma, or the semicolon, tab or pipe under
    /// which the header has the names of the struct's fields.
    pub fn field_delimiter(mut self, delimiter: impl Into<String>) -> Self {
        self.field_delimiter = Some(delimiter.into());
        self
    }

    /// The character or string that ends a row. By default, and for `"\n"` or `"\r\n"`, any of LF, CRLF and CR does.
    pub fn row_delimiter(mut self, delimiter: impl Into<String>) -> Self {
        self.row_delimiter = delimiter.into();
        self
    }

    /// The ASCII character that may enclose a field, or `None` to read quotes as text. The default is `"`.
    pub fn quote(mut self, quote: impl Into<Option<char>>) -> Self {
        self.quote = quote.into();
        self
    }

    /// The character, such as a backslash, that makes a quote, a delimiter, a line break or itself plain text.
    ///
    /// Before anything else it is text. By default there is none.
    pub fn escape(mut self, escape: char) -> Self {
        self.escape = Some(escape);
        self
    }

    /// Whether to drop the spaces and tabs around a string, other than those inside its quotes.
    ///
    /// By default they are dropped in a file whose header has spaces around a name, as `id, name` does.
    pub fn trim(mut self, trim: bool) -> Self {
        self.trim = Some(trim);
        self
    }

    /// Passes over this many lines at the top of each file, whatever they hold, before looking for a header or a row.
    pub fn skip_rows(mut self, lines: usize) -> Self {
        self.skip_rows = lines;
        self
    }

    /// Passes over this many lines below the header of each file, such as a row of units.
    ///
    /// By default none is, and a row of units is an error. With 0 it is data.
    pub fn skip_rows_after_header(mut self, lines: usize) -> Self {
        self.skip_rows_after_header = Some(lines);
        self
    }

    /// Leaves out this many lines at the end of each file, not counting empty ones. A compressed file is then read twice.
    ///
    /// By default none is left out, and a row of totals at the end is an error. With 0 it is data.
    pub fn skip_footer(mut self, lines: usize) -> Self {
        self.skip_footer = Some(lines);
        self
    }

    /// The encoding of files without a byte-order mark, such as `"windows-1252"`. The default is UTF-8.
    ///
    /// The names are the labels of the [WHATWG Encoding Standard](https://encoding.spec.whatwg.org/#names-and-labels).
    pub fn encoding(mut self, label: impl Into<String>) -> Self {
        self.encoding = Some(label.into());
        self
    }

    /// The mark before the fraction of a number. If points separate thousands, it is a comma.
    ///
    /// With neither separator stated, a number is read wherever its file leaves no doubt about them.
    pub fn decimal_separator(mut self, mark: char) -> Self {
        self.decimal_separator = Some(mark);
        self
    }

    /// The mark that may group the digits of a number. A space includes no-break spaces.
    pub fn thousands_separator(mut self, mark: char) -> Self {
        self.thousands_separator = Some(mark);
        self
    }

    /// Adds a form of dates, times or timestamps, such as `"%d/%m/%Y"`, in the terms of [`chrono::format::strftime`].
    ///
    /// Call it once for each form. A value that two of them read differently is an error, as is one with a date, a
    /// time of day or a zone that its field cannot hold.
    pub fn date_format(mut self, format: impl Into<String>) -> Self {
        self.date_formats.push(format.into());
        self
    }

    /// Skips the rows that start with this character or string. By default there are no comments.
    pub fn comment_prefix(mut self, prefix: impl Into<String>) -> Self {
        self.comment_prefix = Some(prefix.into());
        self
    }

    /// For each column of the record, the position of its field in a row, counted from 0.
    ///
    /// By default a tuple takes the first fields, and a struct finds its own by name. With this, rows without a header
    /// may differ in width.
    pub fn include_fields(mut self, positions: impl IntoIterator<Item = usize>) -> Self {
        self.include_fields = Some(positions.into_iter().collect());
        self
    }

    /// Whether to drop the rows that do not fit the record. By default the first one fails the job.
    ///
    /// Every column of the record is then checked, so the same rows survive whichever columns a query uses.
    /// [`JobResult::skipped_rows`](crate::JobResult::skipped_rows) counts the others.
    pub fn skip_invalid_rows(mut self, skip: bool) -> Self {
        self.skip_invalid_rows = skip;
        self
    }

    /// Adds a text, such as `"NA"`, that means `None` as an empty field does. Call it once for each spelling.
    ///
    /// A quoted string is never `None`, except that `""` is with `null_value("")`, or in a file that quotes every
    /// field, numbers included.
    pub fn null_value(mut self, text: impl Into<String>) -> Self {
        self.null_values.push(text.into());
        self
    }

    /// Whether the types of a [`Row`](crate::Row) are inferred, which takes a pass over the files. By default they are.
    ///
    /// If not, only the headers are read, and every column is an `Option<String>`.
    pub fn infer_types(mut self, infer: bool) -> Self {
        self.infers_types = infer;
        self
    }

    /// Makes a column of a [`Row`](crate::Row) a `String`, whatever its values look like. Call it once for each column.
    pub fn text_column(mut self, name: impl Into<String>) -> Self {
        self.text_columns.push(name.into());
        self
    }

    pub(super) fn for_all_fields(self) -> Result<Self> {
        match self.include_fields {
            None => Ok(self),
            Some(_) => Err(Error::plan("`include_fields` is used to read a `Row`, which has every field")
                .with_help("pick them afterwards, as in `.select(|row| row.fields([0, 2]))`")),
        }
    }

    pub(super) fn is_null_value(&self, text: &[u8]) -> bool {
        self.null_values.iter().any(|null| null.as_bytes() == text)
    }
}

impl Default for CsvReadOptions {
    fn default() -> Self {
        Self::new()
    }
}

/// How to write a CSV file. Fields are quoted where a reader would otherwise get them wrong.
///
/// ```
/// use arrowset::CsvWriteOptions;
///
/// let options = CsvWriteOptions::new().header(false).field_delimiter('\t').row_delimiter("\r\n");
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct CsvWriteOptions {
    pub(super) header: Option<bool>,
    pub(super) field_delimiter: String,
    pub(super) row_delimiter: String,
    pub(super) spreadsheet_safe: bool,
}

impl CsvWriteOptions {
    /// The defaults, which each method states.
    pub fn new() -> Self {
        Self { header: None, field_delimiter: ",".into(), row_delimiter: "\n".into(), spreadsheet_safe: false }
    }

    /// Whether to start with a row of names. By default a struct's file does, and a tuple's does not.
    pub fn header(mut self, header: bool) -> Self {
        self.header = Some(header);
        self
    }

    /// The character or string between fields. The default is a comma.
    pub fn field_delimiter(mut self, delimiter: impl Into<String>) -> Self {
        self.field_delimiter = delimiter.into();
        self
    }

    /// The character or string after every row, the last one included. The default is LF.
    pub fn row_delimiter(mut self, delimiter: impl Into<String>) -> Self {
        self.row_delimiter = delimiter.into();
        self
    }

    /// Whether to put an apostrophe before text that a spreadsheet would run as a formula. By default text is unchanged.
    ///
    /// That is text or a column's name that starts with `=`, `+`, `-`, `@`, a tab or a line break, after any spaces.
    /// Numbers are left alone. The apostrophe is still there when the file is read back.
    pub fn spreadsheet_safe(mut self, safe: bool) -> Self {
        self.spreadsheet_safe = safe;
        self
    }
}

impl Default for CsvWriteOptions {
    fn default() -> Self {
        Self::new()
    }
}
