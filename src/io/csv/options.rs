//! What a user can say about a CSV file.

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
    pub(super) field_delimiter: String,
    pub(super) row_delimiter: String,
    pub(super) quote: Option<char>,
    pub(super) comment_prefix: Option<String>,
    pub(super) include_fields: Option<Vec<usize>>,
    pub(super) skip_invalid_rows: bool,
    pub(super) recursive: bool,
    pub(super) null_values: Vec<String>,
}

impl CsvReadOptions {
    /// The defaults, which each method states.
    pub fn new() -> Self {
        Self {
            header: None,
            field_delimiter: ",".into(),
            row_delimiter: "\n".into(),
            quote: Some('"'),
            comment_prefix: None,
            include_fields: None,
            skip_invalid_rows: false,
            recursive: false,
            null_values: Vec::new(),
        }
    }

    /// Whether each file starts with a row of names. By default it does for a struct, and does not for a tuple.
    ///
    /// A tuple passes over the names. A struct without them takes the fields in order.
    pub fn header(mut self, header: bool) -> Self {
        self.header = Some(header);
        self
    }

    /// The character or string between fields. The default is a comma.
    pub fn field_delimiter(mut self, delimiter: impl Into<String>) -> Self {
        self.field_delimiter = delimiter.into();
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

    /// Skips the rows that start with this character or string. By default there are no comments.
    pub fn comment_prefix(mut self, prefix: impl Into<String>) -> Self {
        self.comment_prefix = Some(prefix.into());
        self
    }

    /// For each column of the record, the position of its field in a row, counted from 0.
    ///
    /// By default a tuple takes the first fields, and a struct finds its own by name.
    pub fn include_fields(mut self, positions: impl IntoIterator<Item = usize>) -> Self {
        self.include_fields = Some(positions.into_iter().collect());
        self
    }

    /// Whether to drop the rows that do not fit the record. By default the first one fails the job.
    ///
    /// Every column of the record is then checked, so the same rows survive whichever columns a query uses.
    pub fn skip_invalid_rows(mut self, skip: bool) -> Self {
        self.skip_invalid_rows = skip;
        self
    }

    /// Whether a directory includes the files of its subdirectories. By default it does not.
    pub fn recursive(mut self, recursive: bool) -> Self {
        self.recursive = recursive;
        self
    }

    /// Adds a text, such as `"NA"`, that means `None` as an empty field does. Call it once for each spelling.
    pub fn null_value(mut self, text: impl Into<String>) -> Self {
        self.null_values.push(text.into());
        self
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
}

impl CsvWriteOptions {
    /// The defaults, which each method states.
    pub fn new() -> Self {
        Self { header: None, field_delimiter: ",".into(), row_delimiter: "\n".into() }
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
}

impl Default for CsvWriteOptions {
    fn default() -> Self {
        Self::new()
    }
}
