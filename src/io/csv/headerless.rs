//! The syntax of a file without a header. It is split at commas, unless those may well be decimal commas.

use std::ops::ControlFlow::{Break, Continue};

use super::faults;
use super::numbers::NumberForm;
use super::reading::Reading;
use super::syntax::Syntax;
use super::top::{Top, TopRow};
use crate::error::{Error, ErrorKind, Result};

const SAMPLE_ROWS: usize = 100;

pub fn syntax(top: &mut Top, start: u64, hint: Option<&str>, reading: &Reading) -> Result<Syntax> {
    let Reading { options, layout, notation, .. } = reading;
    let usual = reading.syntax(reading.delimiters(hint, false)[0], false)?;
    let is_stated = options.field_delimiter.is_some() || hint.is_some() || options.include_fields.is_some();
    let (Ok(semicolons), false) = (reading.syntax(";", false), is_stated || notation.decimal == Some('.')) else {
        return Ok(usual);
    };
    let (width, mut has_comma) = (layout.columns.len(), false);
    // Between semicolons each row must be a record whose only commas are those of its fractions.
    let mut is_record = |row: &TopRow| {
        let fits = |(field, text): (usize, &[u8])| match text.contains(&b',') {
            false => true,
            true => {
                has_comma = true;
                let takes_fraction =
                    layout.columns.get(field).is_none_or(|column| column.ty.is_number() && !column.ty.is_integer());
                takes_fraction && matches!(NumberForm::of(text), Some(NumberForm::Comma | NumberForm::Ambiguous(_)))
            }
        };
        row.width() >= width.max(if layout.is_row { 2 } else { 1 })
            && row.quoted().all(|inside| inside.is_none())
            && row.cells().enumerate().all(fits)
    };
    let (mut all_fit, mut rows) = (true, 0);
    let _ = top.rows(start, &semicolons, |row| {
        (all_fit, rows) = (row.filled_width() == 0 || is_record(&row), rows + 1);
        if all_fit && rows < SAMPLE_ROWS { Continue(()) } else { Break(()) }
    });
    match () {
        _ if !(all_fit && has_comma) => Ok(usual),
        _ if notation.decimal == Some(',') => Ok(semicolons),
        _ => {
            let positions = Vec::from_iter(0..width);
            let if_delimiter = if layout.is_row {
                ".field_delimiter(',')".to_owned()
            } else {
                format!(".include_fields({positions:?})")
            };
            let help = format!(
                "if they are decimal commas, add `.decimal_separator(',')`; if they separate fields, add `{if_delimiter}`"
            );
            let error =
                Error::new(ErrorKind::Schema, "the commas may separate fields or belong to numbers").with_help(help);
            Err(error.at(faults::place(top.file, start, &usual)))
        }
    }
}
