//! Words the errors in a file. Each looks at what was found, to name the change most likely to help.

use super::decoder::{Content, Rejected};
use super::locate::REPEATED;
use super::rows::Form;
use crate::data::{ColumnType, ListKind, spelling_of};
use crate::error::{Error, ErrorKind};
use crate::io::FileColumn;
use crate::io::text::input::{NAME_THE_ENCODING, not_utf8};
use crate::io::text::invalid::OR_SKIP;
use crate::io::text::values;
use crate::kernels::json::{Expected, unquoted};

/// For a scanner that has stopped at the position `at` of `text`.
pub fn malformed(expected: Expected, text: &[u8], at: usize, form: Form) -> Error {
    let (before, rest) = (text[..at].trim_ascii_end(), &text[at..]);
    let in_string = matches!(expected, Expected::ClosingQuote | Expected::Escape);
    let (mut found, or_skip) = (shown(rest), if form == Form::Lines { &format!(", {OR_SKIP}") } else { "" });
    let help = match rest {
        [] => {
            found = "the end of the file".into();
            format!("the file seems to be cut short; copy or write it again{or_skip}")
        }
        [b'\n' | b'\r', ..] => {
            found = "the end of the line".into();
            match in_string {
                true => format!(r"close the string, or write a line break in it as `\n`{or_skip}"),
                false => format!("complete the row, add `.multiline(true)` if rows may span lines{or_skip}"),
            }
        }
        [b'P', b'A', b'R', b'1', ..] => "this seems to be Parquet; use `read_parquet`".into(),
        [0, ..] | [_, 0, ..] => "if this is UTF-16 text, add `.encoding(\"utf-16le\")`".into(),
        _ if expected == Expected::Utf8Key => NAME_THE_ENCODING.into(),
        _ if expected == Expected::Escape => format!(r"write a backslash as `\\`{or_skip}"),
        _ if in_string => format!(r"write a control character as an escape, such as `\t`{or_skip}"),
        [b',', ..] if expected == Expected::LineEnd || form == Form::Multiline && before.ends_with(b"}") => {
            "remove the commas between the rows, or put `[` and `]` around them all".into()
        }
        [b'}' | b']', ..] if before.ends_with(b",") => format!("remove the comma before it{or_skip}"),
        [b'`', b'`', b'`', ..] => format!("remove the fences of the Markdown code block{or_skip}"),
        [b'/' | b'#', ..] => format!("JSON has no comments, so remove it{or_skip}"),
        [b'\'', ..]
        | [b'N', b'o', b'n', b'e', ..]
        | [b'T', b'r', b'u', b'e', ..]
        | [b'F', b'a', b'l', b's', b'e', ..] => {
            format!("this seems to be how Python prints values; write them with `json.dumps`{or_skip}")
        }
        [b'0'..=b'9', ..] if text[..at].ends_with(b"0") => {
            format!("put a number with leading zeros in quotes{or_skip}")
        }
        _ => format!("check that the file is JSON and correct this place{or_skip}"),
    };
    data_error(expected, &found).with_help(help)
}

pub fn after_array(rest: &[u8]) -> Error {
    data_error("the end of the file after its array", &shown(rest)).with_help("move that into the array, or remove it")
}

pub fn no_object(row: &[u8]) -> Error {
    data_error("an object", &shown(row))
        .with_help(format!("read rows that are arrays as a tuple, and other values as their own type, {OR_SKIP}"))
}

/// `row` is the text of the whole row, which lies in `text`.
pub fn bad_value(&Rejected { slot, value, .. }: &Rejected, text: &[u8], row: &[u8]) -> Error {
    let name = &slot.name;
    if value == REPEATED {
        return data_error("each key once", &format!("one twice in {}", shown(row)))
            .with_help(format!("remove one, read the object as a `Vec` of pairs to keep both, {OR_SKIP}"));
    }
    let value = &text[value.range()];
    let column = match &slot.content {
        Content::Value { column, .. } => column,
        Content::Group { .. } if name.is_empty() => return no_object(value),
        Content::Group { .. } => {
            return data_error("an object", &shown(value))
                .with_help(format!("declare `{name}` as a `String`, which takes any value, {OR_SKIP}"));
        }
    };
    let (ty, declare) = (&column.ty, format!("if it may be missing, declare it as `Option<{}>`", column.ty));
    match value {
        [] => data_error(ty, &format!("no such key in {}", shown(row))).with_help(format!(
            "{declare} or give it `#[record(default)]`; for another key, use `#[record(rename = \"..\")]`; {OR_SKIP}"
        )),
        b"null" => data_error(ty, "null").with_help(format!("{declare}, {OR_SKIP}")),
        _ if str::from_utf8(value).is_err() => not_utf8(value),
        [b'"', ..] if unquoted(value).is_none() => {
            data_error(ty, &format!("half a surrogate pair in {}", shown(value)))
                .with_help(format!("correct the program that cut this string inside a character, {OR_SKIP}"))
        }
        _ => data_error(ty, &shown(value)).with_help(advice(value, column)),
    }
}

fn advice(value: &[u8], FileColumn { ty, .. }: &FileColumn) -> String {
    let number = values::float::<f64>(value);
    let change = match ty {
        ColumnType::Date | ColumnType::Timestamp | ColumnType::UtcTimestamp | ColumnType::Duration
            if number.is_some() =>
        {
            "give the unit in which it is a whole value, as in `.epoch_unit(TimeDelta::milliseconds(1))`"
        }
        ColumnType::Date => r#"name its form, as in `.date_format("%d/%m/%Y")`"#,
        _ if let Some(spelling) = spelling_of(ty).filter(|_| ty.is_time() && *ty != ColumnType::Duration) => {
            return format!("{spelling}, or name its form with `date_format`");
        }
        _ if let Some(spelling) = spelling_of(ty) => return spelling,
        ColumnType::List(list) if matches!((list.kind, value), (ListKind::Array(_), [b'[', ..])) => "declare a `Vec`",
        ColumnType::Decimal(_) if number.is_some() => "declare a `Decimal` with room for its digits, or `f64`",
        _ if ty.is_integer() && number.is_some_and(|number| number.fract() != 0.0) => "declare `f64` or a `Decimal`",
        _ if ty.is_number() && number.is_some() => "declare a type with more room, such as `Decimal<0>` or `f64`",
        _ if ty.is_number() && value[0] == b'"' => {
            "if it means a missing value, declare a `String` and use `try_parse`"
        }
        _ => "declare the type that it has, or a `String`, which takes any value",
    };
    format!("{change}, {OR_SKIP}")
}

fn data_error(expected: impl std::fmt::Display, found: &str) -> Error {
    Error::new(ErrorKind::Data, format!("expected {expected}, found {found}"))
}

/// The start of some JSON as it stands, on one line and safe to show.
fn shown(text: &[u8]) -> String {
    const SHOWN: usize = 80;
    let head = String::from_utf8_lossy(&text[..text.len().min(SHOWN)]);
    let line = head.split(['\n', '\r']).next().unwrap_or_default();
    let safe = |letter: char| if letter.is_control() { letter.escape_debug().to_string() } else { letter.into() };
    let is_cut = line.len() == head.len() && text.len() > SHOWN;
    format!("`{}{}`", String::from_iter(line.chars().map(safe)), if is_cut { "..." } else { "" })
}
