//! Words the errors in the form of a file. Each looks at what was found, to name the change most likely to help.

use super::file::CsvFile;
use super::header::{Header, USUAL_DELIMITERS};
use super::index::Index;
use super::reading::Reading;
use super::syntax::Syntax;
use crate::data::ColumnType;
use crate::error::{Error, ErrorKind, Place, Result};
use crate::io::Layout;
use crate::io::text::input::{LineEnds, NAME_THE_ENCODING, TextFile, excerpt, too_long};
use crate::io::text::invalid::OR_SKIP;
use crate::io::text::window::Window;

pub const MAY_BE_UTF16: &str =
    "if this is UTF-16 text, add `.encoding(\"utf-16le\")`; save a workbook or an archive as CSV first";
const QUOTES_AS_TEXT: &str = "if quotes are ordinary text in this file, add `.quote(None)`";

/// Fails if a column has no form as a cell of text.
pub fn check_fits_csv(layout: &Layout) -> Result<()> {
    let Some(list) = layout.columns.iter().find(|column| matches!(column.ty, ColumnType::List(_))) else {
        return Ok(());
    };
    Err(Error::plan(format!("column `{}` is a {}, which CSV cannot hold", list.name(), list.ty))
        .with_help("use Parquet, or keep the items in one `String` and convert it with `apply`"))
}

pub fn place(file: &TextFile, offset: u64, syntax: &Syntax) -> Place {
    let line = file.place(offset, LineEnds::FeedOrReturn);
    // With a row delimiter of its own, a whole file may be one line.
    if syntax.row_delimiter.is_some() { line.and(format_args!("byte {offset}")) } else { line }
}

/// Improves the advice of `error` if the row seems to be in another dialect or encoding, or no header at all.
pub fn bad_header(error: Error, header: &Header, syntax: &Syntax, reading: &Reading) -> Error {
    let text = header.names.concat();
    let is_wanted = |name: &String| reading.wanted_names.contains(&Layout::plain_name(name));
    match other_dialect(text.as_bytes(), header.names.len(), syntax) {
        Some(help) => error.with_help(help),
        None if text.contains(char::REPLACEMENT_CHARACTER) => error.with_help(NAME_THE_ENCODING),
        None if reading.is_by_name() && !header.names.iter().any(is_wanted) => error.with_help(
            "name the fields after the columns; if this row is not the header, add `.skip_rows(n)` or `.header(false)`",
        ),
        None => error,
    }
}

pub fn wrong_width(row: &[u8], found: usize, file: &CsvFile, reading: &Reading) -> Error {
    let CsvFile { widths, syntax, .. } = file;
    let model = if reading.has_header() { "the header" } else { "the first rows" };
    let expected = match (widths.start(), widths.end()) {
        (least, &usize::MAX) => format!("at least {least} fields"),
        (1, _) => format!("1 field as in {model}"),
        (all, _) => format!("{all} fields as in {model}"),
    };
    let help = match other_dialect(row, found, syntax) {
        None if !reading.has_header() && !reading.layout.is_row && found >= file.fields.len() => format!(
            "put quotes around a value that contains the delimiter; if only the first fields matter, \
             add `.include_fields({:?})`",
            Vec::from_iter(0..file.fields.len())
        ),
        Some(help) if !reading.has_header() || found <= *widths.end() => help,
        _ if found > *widths.end() => format!("put quotes around a value that contains the delimiter, {OR_SKIP}"),
        _ => {
            format!("complete the row, set `comment_prefix` for a comment or `skip_footer` for a footer, {OR_SKIP}")
        }
    };
    Error::new(ErrorKind::Data, format!("expected {expected}, found {found} in {}", excerpt(row))).with_help(help)
}

/// `rest` starts after the quote.
pub fn text_after_quote(rest: &[u8], syntax: &Syntax) -> Error {
    let rest = &rest[..rest.iter().take(100).take_while(|byte| !matches!(byte, b'\n' | b'\r')).count()];
    let after_spaces = &rest[rest.iter().take_while(|&&byte| byte == b' ').count()..];
    let is_padding = after_spaces.is_empty() || after_spaces.starts_with(&syntax.field_delimiter);
    let help = other_dialect(&rest[..rest.len().min(1)], 1, syntax).unwrap_or_else(|| match rest {
        [b' ', ..] if !syntax.trims && is_padding => "spaces pad the fields, so add `.trim(true)`".into(),
        _ => format!("{QUOTES_AS_TEXT}; if not, double each quote inside a quoted field, or set `escape`"),
    });
    Error::new(ErrorKind::Data, format!("expected a delimiter after the closing quote, found {}", excerpt(rest)))
        .with_help(help)
}

/// For a window that holds no whole record, which does not end properly within `limit` bytes.
pub fn endless_record(file: &TextFile, syntax: &Syntax, window: &Window, index: &Index, limit: usize) -> Error {
    let Some(quote) = index.open_quote else {
        let error = too_long("a record", limit).at(place(file, window.offset_of(0), syntax));
        return error.with_help("if rows end in something other than a line break, set `row_delimiter`");
    };
    let error = if window.ends_file() {
        let field = excerpt(&window.bytes()[quote + 1..]);
        Error::new(ErrorKind::Data, format!("expected a closing quote after {field}, found the end of the file"))
    } else {
        let message = format!("expected the end of a quoted field within {} MiB, found none", limit >> 20);
        Error::new(ErrorKind::Limit, message)
    };
    error.at(place(file, window.offset_of(quote), syntax)).with_help(format!("close the quote; {QUOTES_AS_TEXT}"))
}

pub fn total_row(row: &[u8], lines: usize) -> Error {
    Error::new(ErrorKind::Data, format!("{} is a total row, which would count the others twice", excerpt(row)))
        .with_help(format!("leave it out with `.skip_footer({lines})`, or keep it as data with `.skip_footer(0)`"))
}

pub fn repeated_header() -> Error {
    Error::new(ErrorKind::Data, "this row repeats the header")
        .with_help("drop such rows with `.skip_invalid_rows(true)`; if it is data, put quotes around one of its values")
}

/// Advice for a row of `fields` fields that would have more under another delimiter, or is not UTF-8 at all.
fn other_dialect(row: &[u8], fields: usize, syntax: &Syntax) -> Option<String> {
    if row.contains(&0) {
        return Some(MAY_BE_UTF16.to_owned());
    }
    let others =
        USUAL_DELIMITERS.iter().map(|other| other.as_bytes()[0]).filter(|&other| syntax.field_delimiter != [other]);
    let (count, other) = others.map(|other| (memchr::memchr_iter(other, row).count(), char::from(other))).max()?;
    (count >= fields).then(|| format!("the row splits at {other:?}; add `.field_delimiter({other:?})`"))
}
