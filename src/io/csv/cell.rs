//! Values that stand outside any file, such as in the names of directories.

use std::collections::HashMap;

use arrow::array::ArrayRef;

use super::CsvReadOptions;
use super::candidates::Candidates;
use super::convention::Convention;
use super::dates::WrittenDate;
use super::index::Index;
use super::kinds::is_placeholder;
use super::notation::Notation;
use super::parse::FieldParser;
use super::syntax::Syntax;
use crate::data::{ColumnType, Shape, null_array};
use crate::error::{Error, ErrorKind, Result};
use crate::io::layout::FileColumn;
use crate::io::text::input::{PADDING, excerpt};

/// An array of the one value that `text` spells as a field would, but with no quoting. `None` is a null.
pub fn parse_cell(text: Option<&[u8]>, column: &FileColumn) -> Result<ArrayRef> {
    let (ty, optional) = (&column.ty, column.is_nullable());
    let refuse = |found: &str, wanted: &str| {
        let error = Error::new(ErrorKind::Data, format!("expected {ty}, found {found}"));
        Err(error.with_help(format!("declare `{}` as `{wanted}`", column.name())))
    };
    let text = match text {
        None if optional => return Ok(null_array(ty, 1)),
        None => return refuse("a missing value", &format!("Option<{ty}>")),
        Some(text) if matches!(ty, ColumnType::List(_)) => return refuse(&excerpt(text), "String"),
        Some(text) => text,
    };
    let (options, syntax) = (&options(), &Syntax::new(",", "\n", None, None)?);
    let (notation, index, padded) =
        (&Notation::new(options)?, &Index::of_field(text.len()), &[text, &[0; PADDING]].concat());
    let (records, is_nullable, mut rejected) = (&index.records, optional && *ty != ColumnType::String, Vec::new());
    let (ask, is_point_settled) = (&Convention::default, true);
    let parser =
        FieldParser { syntax, options, notation, ask, is_point_settled, padded, index, records, field: 0, is_nullable };
    let value = parser.parse(ty, &mut rejected);
    if rejected.is_empty() { Ok(value) } else { refuse(&excerpt(text), "String") }
}

/// The type that holds all of some values, as they are spelt.
pub fn shape_of_cells<'a>(cells: impl Iterator<Item = Option<&'a [u8]>>) -> Result<Shape> {
    let (mut candidates, notation) = (Candidates::default(), Notation::new(&options())?);
    let is_text = |text: &[u8]| {
        text.is_empty()
            || text.trim_ascii() != text
            || text != b"NaN" && is_placeholder(text)
            || WrittenDate::of(text).is_some()
    };
    // Directories such as `1` and `1.0` stay apart.
    let mut spellings = HashMap::new();
    let mut collides = |text: &'a [u8]| {
        let number = fast_float2::parse::<f64, _>(text).ok().filter(|_| text.len() <= f64::DIGITS as usize);
        number.is_some_and(|number| *spellings.entry(number.to_bits()).or_insert(text) != text)
    };
    for cell in cells {
        match cell {
            Some(text) if is_text(text) || text.contains(&b',') || collides(text) => candidates.add_text(),
            Some(text) => candidates.add(text, &notation, &Convention::default),
            None => candidates.has_nulls = true,
        }
    }
    Ok(candidates.member(String::new())?.shape)
}

fn options() -> CsvReadOptions {
    CsvReadOptions::new().decimal_separator('.')
}
