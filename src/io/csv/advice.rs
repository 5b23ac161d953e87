//! Words the error for a value that does not fit its column. An option is advised only if the value fits under it.

use super::dates::{DateOrder, WrittenDate};
use super::faults::MAY_BE_UTF16;
use super::kinds::{is_missing_value, is_total_label};
use super::notation::Notation;
use super::numbers::{NumberForm, Respelt, group_mark};
use super::reading::Reading;
use crate::data::{ColumnType, MAX_DECIMAL_DIGITS, spelling_of};
use crate::error::{Error, ErrorKind};
use crate::io::FileColumn;
use crate::io::text::input::{excerpt, not_utf8};
use crate::io::text::invalid::OR_SKIP;
use crate::io::text::values;

/// For the error that people meet first, before they know of options.
const TO_OPTIONS: &str = "to the options of `read_csv_with`";

pub fn bad_value(text: &[u8], column: &FileColumn, is_first_row: bool, reading: &Reading) -> Error {
    let (ty, name, found) = (&column.ty, column.name(), excerpt(text));
    if *ty == ColumnType::String {
        return not_utf8(text);
    }
    let is_row = reading.layout.is_row;
    let as_text =
        if is_row { format!("add `.text_column({name:?})`") } else { format!("declare `{name}` as `String`") };
    let has_digit = String::from_utf8_lossy(text).contains(char::is_numeric);
    let declare = format!("declare `{name}` as `Option<{ty}>`");
    let help = match ty {
        _ if text.is_empty() || reading.options.is_null_value(text) => {
            format!("if it may be missing, {declare}, {OR_SKIP}")
        }
        _ if is_total_label(text) => "if this is a total row at the end, leave it out with `.skip_footer(1)`".into(),
        _ if is_first_row && !has_digit && !reading.has_header() && !is_missing_value(text) => {
            "if this row is a header, add `.header(true)`".into()
        }
        _ if text.contains(&0) => MAY_BE_UTF16.into(),
        _ if ty.is_number()
            && let Some(help) = for_separators(text, ty, &reading.notation) =>
        {
            if is_row {
                format!("{help}; if it is text, {as_text}")
            } else {
                help
            }
        }
        _ if (ty.is_time() || *ty == ColumnType::Date) && has_digit && !is_missing_value(text) => {
            format!("{}; to keep the text, {as_text}", for_dates(text, ty, &reading.notation))
        }
        ColumnType::Bool if !is_missing_value(text) => {
            format!("use true, false, yes, no, 1 or 0, or {as_text}, {OR_SKIP}")
        }
        _ if let Some(spelling) = spelling_of(ty).filter(|_| !is_missing_value(text)) => spelling,
        _ if !has_digit || is_missing_value(text) => match column.optional || is_row {
            true => format!(
                "if {found} means missing, add `.null_value({found})` {TO_OPTIONS}; to keep it as text, {as_text}"
            ),
            false => {
                format!("if {found} means missing, {declare} and add `.null_value({found})` {TO_OPTIONS}, {OR_SKIP}")
            }
        },
        _ => for_number(text, ty)
            .unwrap_or_else(|| format!("for a number with a unit or other marks, {as_text} and convert it, {OR_SKIP}")),
    };
    let may_be_units = is_first_row && reading.has_header() && !has_digit && !is_row;
    let help = if may_be_units { help + "; if this row holds units, add `.skip_rows_after_header(1)`" } else { help };
    let found = if text.is_empty() { "an empty field".to_owned() } else { found };
    let expected = if is_row && ty.is_number() { "a number".to_owned() } else { ty.to_string() };
    Error::new(ErrorKind::Data, format!("expected {expected}, found {found}")).with_help(help)
}

/// The separators under which the text is a number, if they are not those in force.
fn for_separators(text: &[u8], ty: &ColumnType, notation: &Notation) -> Option<String> {
    let options = |decimal: char| {
        let thousands = group_mark(text, decimal).map(|mark| if mark.is_whitespace() { ' ' } else { mark });
        let is_in_force =
            notation.decimal == Some(decimal) && thousands.is_none_or(|mark| notation.thousands == Some(mark));
        let number = Respelt::new(text, decimal, thousands).filter(|number| number.is_valid() && !is_in_force)?;
        let number = String::from_utf8_lossy(number.text()).into_owned();
        let is_implied = notation
            .decimal
            .map_or(thousands.is_some_and(|mark| (mark == '.') == (decimal == ',')), |own| own == decimal);
        let decimal = if is_implied { String::new() } else { format!(".decimal_separator({decimal:?})") };
        let thousands = thousands.map(|mark| format!(".thousands_separator({mark:?})")).unwrap_or_default();
        (!ty.is_integer() || values::exact(number.as_bytes(), 0).is_some())
            .then(|| format!("if it means {number}, use `{decimal}{thousands}`"))
    };
    // Without options, only these are refused for their marks.
    let is_in_doubt = matches!(NumberForm::of(text)?, NumberForm::Ambiguous(_) | NumberForm::Comma);
    let first = if text.contains(&b'.') { [',', '.'] } else { ['.', ','] };
    let readings = Vec::from_iter(first.into_iter().filter_map(options));
    let is_plain = notation
        .decimal
        .is_some_and(|decimal| Respelt::new(text, decimal, notation.thousands).is_some_and(|number| number.is_valid()));
    (!readings.is_empty() && !is_plain && (is_in_doubt || notation.decimal.is_some())).then(|| readings.join("; "))
}

fn for_dates(text: &[u8], ty: &ColumnType, notation: &Notation) -> String {
    if let Some(date) = WrittenDate::of(text).filter(|_| *ty != ColumnType::Time) {
        let option = |order| format!("`.date_format({:?})`", date.format(order));
        match date.order.or(date.proven_order()) {
            _ if *ty == ColumnType::Date && text.contains(&b':') => {
                return "with a time of day, declare `NaiveDateTime`".into();
            }
            _ if notation.fits_date_format(text) && date.has_century() || *ty == ColumnType::UtcTimestamp => {}
            Some(order) => return format!("if it is a real day, add {}", option(order)),
            None => {
                let (day_first, month_first) = (option(DateOrder::DayFirst), option(DateOrder::MonthFirst));
                return format!("if the day comes first, add {day_first}; if the month does, add {month_first}");
            }
        }
    }
    match spelling_of(ty) {
        Some(spelling) if *ty == ColumnType::Duration => spelling,
        Some(spelling) => format!("{spelling}, or give its form with `date_format`"),
        None if notation.has_date_formats() => {
            "it must be a real day, on which every `date_format` that fits it agrees; with a time of day, declare `NaiveDateTime`".into()
        }
        None => "if it is a real day but not YYYY-MM-DD, give its form with `date_format`".into(),
    }
}

fn for_number(text: &[u8], ty: &ColumnType) -> Option<String> {
    NumberForm::of(text)?;
    Some(match ty {
        ColumnType::Decimal(scale) => format!(
            "it must fit {MAX_DECIMAL_DIGITS} digits of which {scale} follow the point; declare a larger scale, or `f64`"
        ),
        _ if ty.is_float() || values::exact(text, 0).is_some() => {
            "the value is out of range; declare a type that holds it".into()
        }
        _ => "for a fraction, declare `f64` or a `Decimal`".into(),
    })
}
