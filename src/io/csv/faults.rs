//! Words the errors of CSV. Each looks at what was found, to name the change most likely to help.

use super::file::CsvFile;
use super::header::{Header, USUAL_DELIMITERS};
use super::index::Index;
use super::notation::Notation;
use super::reading::Reading;
use super::syntax::Syntax;
use super::values;
use crate::data::{ColumnType, MAX_DECIMAL_DIGITS, spelling_of};
use crate::error::{Error, ErrorKind, Result};
use crate::io::layout::{FileColumn, Layout};
use crate::io::text::input::{LineEnds, NAME_THE_ENCODING, TextFile, excerpt, not_utf8, too_long};
use crate::io::text::window::Window;

const OR_SKIP: &str = "or drop such rows with `.skip_invalid_rows(true)`";
const MAY_BE_UTF16: &str =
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

pub fn place(file: &TextFile, offset: u64, syntax: &Syntax) -> String {
    let line = file.place(offset, LineEnds::FeedOrReturn);
    // With a row delimiter of its own, a whole file may be one line.
    if syntax.row_delimiter.is_some() { format!("{line}, byte {offset}") } else { line }
}

/// Improves the advice of `error` if the row seems to be in another dialect or encoding, or no header at all.
pub fn bad_header(error: Error, header: &Header, syntax: &Syntax, reading: &Reading) -> Error {
    let text = header.names.concat();
    match other_dialect(text.as_bytes(), header.names.len(), syntax) {
        Some(help) => error.with_help(help),
        None if text.contains(char::REPLACEMENT_CHARACTER) => error.with_help(NAME_THE_ENCODING),
        None if reading.is_by_name() && header.matches == 0 => error.with_help(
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
        _ if found > *widths.end() => format!("put quotes around a value that contains the delimiter, {OR_SKIP}"),
        Some(help) => help,
        None => format!("complete the row, set `comment_prefix` if it is a comment, {OR_SKIP}"),
    };
    Error::new(ErrorKind::Data, format!("expected {expected}, found {found} in {}", excerpt(row))).with_help(help)
}

/// `rest` starts after the quote.
pub fn text_after_quote(rest: &[u8], syntax: &Syntax) -> Error {
    let rest = &rest[..rest.iter().take(100).take_while(|byte| !matches!(byte, b'\n' | b'\r')).count()];
    let help = other_dialect(&rest[..rest.len().min(1)], 1, syntax).unwrap_or_else(|| match rest {
        [b' ', ..] if !syntax.trims => {
            "if spaces pad the fields, add `.trim(true)`; else double each quote in a field".into()
        }
        _ => format!("double each quote inside a quoted field, or set `escape`; {QUOTES_AS_TEXT}"),
    });
    Error::new(ErrorKind::Data, format!("expected a delimiter after the closing quote, found {}", excerpt(rest)))
        .with_help(help)
}

/// For a window that holds no whole record and cannot grow.
pub fn endless_record(file: &TextFile, syntax: &Syntax, window: &Window, index: &Index) -> Error {
    let Some(quote) = index.open_quote else {
        let error = too_long("a record").at(place(file, window.offset_of(0), syntax));
        return error.with_help("if rows end in something other than a line break, set `row_delimiter`");
    };
    let error = if window.ends_file() {
        let field = excerpt(&window.bytes()[quote + 1..]);
        Error::new(ErrorKind::Data, format!("expected a closing quote after {field}, found the end of the file"))
    } else {
        too_long("a quoted field")
    };
    error.at(place(file, window.offset_of(quote), syntax)).with_help(format!("close the quote; {QUOTES_AS_TEXT}"))
}

pub fn bad_value(text: &[u8], column: &FileColumn, is_first_row: bool, reading: &Reading) -> Error {
    let (ty, found) = (&column.ty, excerpt(text));
    if *ty == ColumnType::String {
        return not_utf8(text);
    }
    let number = fast_float2::parse::<f64, _>(text).ok().filter(|number| number.is_finite());
    let has_digit = String::from_utf8_lossy(text).contains(char::is_numeric);
    let declare = format!("declare `{}` as `Option<{ty}>`", column.name());
    let help = match ty {
        _ if text.is_empty() || reading.options.is_null_value(text) => {
            format!("if it may be missing, {declare}, {OR_SKIP}")
        }
        _ if is_first_row && !has_digit && !reading.has_header() => {
            format!(
                "if this row is a header, add `.header(true)`; if {found} means missing, add `.null_value({found})`"
            )
        }
        _ if text.contains(&0) => MAY_BE_UTF16.into(),
        ColumnType::Time | ColumnType::Timestamp | ColumnType::UtcTimestamp if has_digit => {
            let spelling = spelling_of(ty).unwrap_or_default();
            format!("{spelling}, or give its form, as in `.date_format(\"%d/%m/%Y %H:%M\")`")
        }
        _ if let Some(spelling) = spelling_of(ty) => spelling,
        ColumnType::Bool => format!("use true, false, yes, no, 1 or 0, or read a `String`, {OR_SKIP}"),
        _ if !has_digit && column.optional => format!("if {found} means missing, add `.null_value({found})`"),
        _ if !has_digit => format!("if {found} means missing, {declare} and add `.null_value({found})`, {OR_SKIP}"),
        ColumnType::Date if reading.notation.has_date_formats() => {
            "it must be a real day, on which every `date_format` that fits it agrees; \
             with a time of day, declare `NaiveDateTime`"
                .into()
        }
        ColumnType::Date => "if it is a real day but not YYYY-MM-DD, give its form, as in \
                             `.date_format(\"%d/%m/%Y\")` or `.date_format(\"%m/%d/%Y\")`"
            .into(),
        _ if has_separators(text, number.is_some(), ty, &reading.notation) => {
            "say what the marks in the number mean, as in `.thousands_separator(',')` or `.decimal_separator(',')`"
                .into()
        }
        ColumnType::Decimal(scale) if number.is_some() => format!(
            "it must fit {MAX_DECIMAL_DIGITS} digits of which {scale} follow the point; \
             declare a larger scale, or `f64`"
        ),
        _ if values::exact(text, 0).is_some() => "the value is out of range; declare a type that holds it".into(),
        _ if number.is_some() => "for a fraction, declare `f64` or a `Decimal`".into(),
        _ => format!("for a number with a unit or other marks, read a `String` and convert it, {OR_SKIP}"),
    };
    let found = if text.is_empty() { "an empty field".to_owned() } else { found };
    Error::new(ErrorKind::Data, format!("expected {ty}, found {found}")).with_help(help)
}

/// Whether a number would be one under other separators.
fn has_separators(text: &[u8], is_plain_number: bool, ty: &ColumnType, notation: &Notation) -> bool {
    let is_mark = |mark: char| matches!(mark, ',' | '.' | '\'' | '’' | '_') || mark.is_whitespace();
    let text_without = String::from_utf8_lossy(text).replace(is_mark, "");
    match is_plain_number {
        true if notation.has_decimal_point() => ty.is_integer() && notation.may_be_grouped(text),
        _ => text_without.len() < text.len() && text_without.parse::<f64>().is_ok(),
    }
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
