//! The options of a table once they have been checked, and what follows from them for every file.

use encoding_rs::Encoding;

use super::CsvReadOptions;
use super::header::USUAL_DELIMITERS;
use super::notation::Notation;
use super::syntax::Syntax;
use crate::data::ColumnType;
use crate::error::{Error, Result};
use crate::io::Layout;
use crate::io::text::decode::encoding_named;

pub struct Reading {
    pub layout: Layout,
    pub options: CsvReadOptions,
    pub notation: Notation,
    pub encoding: &'static Encoding,
    /// Splits a file into lines, with no regard for quotes and comments.
    pub lines: Syntax,
    /// The [plain names](Layout::plain_name) to look for in a header. None if fields are taken by position.
    pub wanted_names: Vec<String>,
    /// Whether a row whose fields are all empty is a valid record.
    pub takes_empty_rows: bool,
}

impl Reading {
    pub fn new(layout: Layout, options: CsvReadOptions) -> Result<Self> {
        let columns = &layout.columns;
        if let Some(positions) = options.include_fields.as_ref().filter(|positions| positions.len() != columns.len()) {
            let message =
                format!("expected {} positions in `include_fields`, found {}", columns.len(), positions.len());
            return Err(Error::plan(message).with_help("give one position for each column of the record"));
        }
        if options.skip_rows_after_header.is_some() && !options.header.unwrap_or(!layout.by_position) {
            let error = Error::plan("`skip_rows_after_header` is used on files without a header");
            return Err(error.with_help("add `.header(true)`, or use `skip_rows`"));
        }
        if !options.text_columns.is_empty() && !layout.is_row {
            let error = Error::plan("`text_column` is used to read a record whose types are declared");
            return Err(error.with_help("leave it out, and declare the field as a `String`"));
        }
        let is_by_name = !layout.by_position && options.include_fields.is_none() && options.header != Some(false);
        let delimiter = options.field_delimiter.clone().unwrap_or_else(|| ",".into());
        let reading = Self {
            notation: Notation::new(&options)?,
            encoding: encoding_named(options.encoding.as_deref())?,
            lines: Syntax::new(&delimiter, &options.row_delimiter, None, None)?,
            wanted_names: columns.iter().filter(|_| is_by_name).map(|c| Layout::plain_name(&c.name())).collect(),
            takes_empty_rows: columns.iter().all(|column| column.is_nullable() || column.ty == ColumnType::String),
            layout,
            options,
        };
        reading.syntax(&delimiter, false)?;
        Ok(reading)
    }

    pub fn has_header(&self) -> bool {
        self.options.header.unwrap_or(!self.layout.by_position)
    }

    pub fn is_by_name(&self) -> bool {
        !self.wanted_names.is_empty()
    }

    /// The delimiters to try, given the one that a file states and whether a header can tell which is right.
    pub fn delimiters<'a>(&'a self, hint: Option<&'a str>, header_tells: bool) -> Vec<&'a str> {
        let stated = self.options.field_delimiter.as_deref().or(hint).or((!header_tells).then_some(","));
        stated.map_or_else(|| USUAL_DELIMITERS.into(), |delimiter| vec![delimiter])
    }

    pub fn syntax(&self, field_delimiter: &str, has_padded_header: bool) -> Result<Syntax> {
        let CsvReadOptions { row_delimiter, quote, comment_prefix, escape, trim, .. } = &self.options;
        let mut syntax = Syntax::new(field_delimiter, row_delimiter, *quote, comment_prefix.as_deref())?;
        syntax.trims = trim.unwrap_or(has_padded_header);
        syntax.quotes_nulls = self.options.is_null_value(b"");
        syntax.with_escape(*escape)
    }
}
