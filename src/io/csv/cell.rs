//! One value that stands outside any file, such as in the name of a directory.

use arrow::array::ArrayRef;

use super::CsvReadOptions;
use super::index::Index;
use super::notation::Notation;
use super::parse::FieldParser;
use super::syntax::Syntax;
use crate::data::{ColumnType, null_array};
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
    let (options, syntax) = (&CsvReadOptions::new(), &Syntax::new(",", "\n", None, None)?);
    let (notation, index, padded) =
        (&Notation::new(options)?, &Index::of_field(text.len()), &[text, &[0; PADDING]].concat());
    let (records, is_nullable, mut rejected) = (&index.records, optional && *ty != ColumnType::String, Vec::new());
    let parser = FieldParser { syntax, options, notation, padded, index, records, field: 0, is_nullable };
    let value = parser.parse(ty, &mut rejected);
    if rejected.is_empty() { Ok(value) } else { refuse(&excerpt(text), "String") }
}
