//! Words the errors of the reader. Each looks at the text that was found, to name the change most likely to help.

use std::ops::RangeInclusive;

use super::index::Index;
use super::scan::Reading;
use super::syntax::Syntax;
use super::values;
use crate::data::{ColumnType, MAX_DECIMAL_DIGITS, spelling_of};
use crate::error::{Error, ErrorKind};
use crate::io::layout::FileColumn;
use crate::io::text::input::{CONVERT_TO_UTF8, LineEnds, TextFile, Window, excerpt, not_utf8, too_long};

const OR_SKIP: &str = "or drop such rows with `.skip_invalid_rows(true)`";
const QUOTES_AS_TEXT: &str = "if quotes are ordinary text in this file, add `.quote(None)`";

pub fn place(file: &TextFile, offset: u64, syntax: &Syntax) -> String {
    let line = file.place(offset, LineEnds::FeedOrReturn);
    // With a row delimiter of its own, a whole file may be one line.
    if syntax.row_delimiter.is_some() { format!("{line}, byte {offset}") } else { line }
}

/// Improves the advice of `error` if the header seems to be in another dialect.
pub fn bad_header(error: Error, names: &[String], syntax: &Syntax) -> Error {
    match other_dialect(names.concat().as_bytes(), names.len(), syntax) {
        Some(help) => error.with_help(help),
        None => error,
    }
}

pub fn wrong_width(row: &[u8], found: usize, widths: &RangeInclusive<usize>, syntax: &Syntax) -> Error {
    let expected = match (widths.start(), widths.end()) {
        (least, &usize::MAX) => format!("at least {least} fields"),
        (1, _) => "1 field as in the header".to_owned(),
        (all, _) => format!("{all} fields as in the header"),
    };
    let help = match other_dialect(row, found, syntax) {
        _ if found > *widths.end() => format!("put quotes around a value that contains the delimiter, {OR_SKIP}"),
        Some(help) => help,
        None => format!("complete the row, set `comment_prefix` if it is a comment, {OR_SKIP}"),
    };
    Error::new(ErrorKind::Data, format!("expected {expected}, found {found} in {}", excerpt(row))).with_help(help)
}

pub fn text_after_quote(file: &TextFile, syntax: &Syntax, window: &Window, flaw: usize) -> Error {
    let rest = window.bytes()[flaw..].split(|byte| matches!(byte, b'\n' | b'\r')).next().unwrap_or_default();
    let help = other_dialect(&rest[..rest.len().min(1)], 1, syntax)
        .unwrap_or_else(|| format!("double each quote inside a quoted field, and close the field; {QUOTES_AS_TEXT}"));
    Error::new(ErrorKind::Data, format!("expected a delimiter after the closing quote, found {}", excerpt(rest)))
        .at(place(file, window.offset_of(flaw), syntax))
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

pub fn bad_value(field: &[u8], column: &FileColumn, is_first_row: bool, reading: &Reading) -> Error {
    let text = reading.syntax.inside_quotes(field).unwrap_or(field);
    let (ty, found) = (&column.ty, excerpt(text));
    if *ty == ColumnType::String {
        return not_utf8(text);
    }
    let text = text.trim_ascii();
    let number = fast_float2::parse::<f64, _>(text).ok().filter(|number| number.is_finite());
    let has_digit = text.iter().any(u8::is_ascii_digit);
    let declare = format!("declare `{}` as `Option<{ty}>`", column.name());
    let help = match ty {
        _ if text.is_empty() || reading.options.is_null_value(text) => format!("if it may be missing, {declare}"),
        _ if is_first_row && !has_digit && !reading.has_header() => {
            format!(
                "if this row is a header, add `.header(true)`; if {found} means missing, add `.null_value({found})`"
            )
        }
        _ if text.contains(&0) => format!("the file may be UTF-16: {CONVERT_TO_UTF8}"),
        _ if let Some(spelling) = spelling_of(ty) => spelling,
        ColumnType::Bool => format!("use true, false, 1 or 0, or read a `String`, {OR_SKIP}"),
        _ if !has_digit && column.optional => format!("if {found} means missing, add `.null_value({found})`"),
        _ if !has_digit => format!("if {found} means missing, {declare} and add `.null_value({found})`"),
        ColumnType::Date => {
            "expected a real day as YYYY-MM-DD; for another form, read a `String` and convert it".into()
        }
        ColumnType::Decimal(scale) if number.is_some() => format!(
            "it must have no exponent, and fit {MAX_DECIMAL_DIGITS} digits of which {scale} follow the point; \
             declare a larger scale, or `f64`"
        ),
        _ if values::integer(text).is_some() => "the value is out of range; declare a type that holds it".into(),
        _ if number.is_some() => "for a fraction or an exponent, declare `f64` or a `Decimal`".into(),
        _ => format!("check `field_delimiter`, read a `String` and convert it, {OR_SKIP}"),
    };
    let found = if text.is_empty() { "an empty field".to_owned() } else { found };
    Error::new(ErrorKind::Data, format!("expected {ty}, found {found}")).with_help(help)
}

/// Advice for a row of `fields` fields that would have more under another delimiter, or is not UTF-8 at all.
fn other_dialect(row: &[u8], fields: usize, syntax: &Syntax) -> Option<String> {
    if row.contains(&0) {
        return Some(format!("the file may be UTF-16 or compressed: {CONVERT_TO_UTF8}"));
    }
    let others = b",;\t|".iter().filter(|&&other| syntax.field_delimiter != [other]);
    let (count, other) = others.map(|&other| (memchr::memchr_iter(other, row).count(), char::from(other))).max()?;
    (count >= fields).then(|| format!("the row splits at {other:?}; add `.field_delimiter({other:?})`"))
}
