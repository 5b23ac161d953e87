//! The header for a struct, whose field names tell which row it is and which delimiter it has.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ops::ControlFlow::{Break, Continue};

use super::{MAX_TITLE_BYTES, MAX_TITLE_ROWS, lines_before, told_apart};
use crate::data::{ColumnType, parse_value};
use crate::error::{Error, ErrorKind, Result};
use crate::io::csv::faults;
use crate::io::csv::kinds::Kind;
use crate::io::csv::reading::Reading;
use crate::io::csv::syntax::Syntax;
use crate::io::csv::top::{Top, TopRow};
use crate::io::text::values;
use crate::io::{FileColumn, Layout};

struct Candidate {
    names: Vec<String>,
    start: u64,
    /// How many columns of the record it names.
    matches: usize,
    /// Whether the record could be read from it, or it names too many columns to be a title.
    is_likely: bool,
}

/// The delimiter and where the header starts. A tie goes to the first delimiter.
pub fn find<'a>(
    top: &mut Top,
    start: u64,
    delimiters: &[&'a str],
    reading: &Reading,
) -> Result<Option<(&'a str, u64)>> {
    let (mut best, mut failure) = (None::<(Candidate, &str)>, None);
    let wanted = reading.wanted_names.len();
    // Under the wrong delimiter a row is one long name, which may still pass for the only one that is wanted.
    let rank = |header: &Candidate| (header.matches, Reverse(header.start), header.names.len());
    for &delimiter in delimiters {
        // Another option may have claimed the character.
        let Ok(syntax) = reading.syntax(delimiter, false) else { continue };
        let last_start = best.as_ref().filter(|(best, _)| best.matches == wanted).map(|(best, _)| best.start);
        match best_row(top, start, last_start, &syntax, reading) {
            Ok(Some(header)) if best.as_ref().is_none_or(|(best, _)| rank(&header) > rank(best)) => {
                let may_split = |name: &String| delimiters.iter().any(|other| name.contains(other));
                let is_settled = (header.matches == wanted || header.is_likely && header.start == start)
                    && !header.names.iter().any(may_split);
                best = Some((header, delimiter));
                if is_settled {
                    break;
                }
            }
            Ok(_) => {}
            Err(error) => failure = failure.or(Some(error)),
        }
    }
    if let Some(error) = failure.filter(|_| best.as_ref().is_none_or(|(best, _)| best.matches == 0)) {
        return Err(error);
    }
    let Some((header, delimiter)) = best else { return Ok(None) };
    if header.start > start {
        check_titles(top, start, &header, &reading.syntax(delimiter, false)?, reading)?;
    }
    Ok(Some((delimiter, header.start)))
}

/// The first of the rows that name the most columns, above any table. `last_start` ends the search early.
fn best_row(
    top: &mut Top,
    start: u64,
    last_start: Option<u64>,
    syntax: &Syntax,
    reading: &Reading,
) -> Result<Option<Candidate>> {
    let (wanted, file) = (&reading.wanted_names, top.file);
    let (mut best, mut failure, mut rows, mut widest_full_row) = (None::<Candidate>, None, 0, 0);
    let walked = top.rows(start, syntax, |row| {
        if row.filled_width() == 0 {
            return Continue(());
        }
        let first_start = best.as_ref().map_or(row.place.start, |best| best.start);
        if row.place.start > last_start.unwrap_or(first_start + MAX_TITLE_BYTES) {
            return Break(());
        }
        let is_data_of =
            |best: &Candidate| best.is_likely && row.width() == best.names.len() && row.filled() >= row.width().min(2);
        match Candidate::of(&row, reading) {
            // One word proves little: below a row that could be a header, it is more likely a value.
            Ok(header) if header.matches == 1 && row.width() <= widest_full_row => {}
            Ok(header) if best.as_ref().is_none_or(|best| header.matches > best.matches) => best = Some(header),
            Ok(_) => {}
            Err(error) => failure = Some(error.at(faults::place(file, row.place.start, syntax))),
        }
        if row.filled_width() == row.width() {
            widest_full_row = widest_full_row.max(row.width());
        }
        rows += 1;
        let is_found =
            |best: &Candidate| best.matches == wanted.len() || best.start < row.place.start && is_data_of(best);
        if best.as_ref().is_some_and(is_found) || failure.is_some() || rows > MAX_TITLE_ROWS {
            Break(())
        } else {
            Continue(())
        }
    });
    // A fault below a possible header is for the scan to report.
    match failure.or(walked.err()) {
        Some(error) if best.is_none() => Err(error),
        _ => Ok(best),
    }
}

/// Fails if a row above the header would be a valid one below it.
fn check_titles(top: &mut Top, start: u64, header: &Candidate, syntax: &Syntax, reading: &Reading) -> Result<()> {
    let Ok(fields) = reading.layout.find_columns(&told_apart(&header.names)) else { return Ok(()) };
    let (mut found, columns) = (None, &reading.layout.columns);
    let has_types =
        columns.iter().zip(&fields).any(|(column, field)| field.is_some() && column.ty != ColumnType::String);
    top.rows(start, syntax, |row| {
        if row.place.start >= header.start {
            return Break(());
        }
        let fits = |(column, field): (&FileColumn, &Option<usize>)| match field.and_then(|field| row.cell(field)) {
            Some(text) => {
                may_be(text, &column.ty)
                    || matches!(Kind::of(text), Kind::Empty | Kind::Placeholder) && column.is_nullable()
            }
            None => true,
        };
        let is_full = row.filled() > 1
            && (has_types || row.filled() >= header.names.iter().filter(|name| !name.is_empty()).count());
        if row.width() == header.names.len()
            && is_full
            && !row.text().starts_with(b"#")
            && columns.iter().zip(&fields).all(fits)
        {
            found = found.or(Some(row.place.start));
        } else if row.filled() == 0 && !has_types {
            // Any text would do for such a record, so a gap is all that can set titles off.
            found = None;
        }
        Continue(())
    })?;
    let Some(row) = found else { return Ok(()) };
    let lines = lines_before(top, header.start);
    let message = format!("this row could be data, but the header is below it, in line {}", lines + 1);
    let help = format!("if it is a title, add `.skip_rows({lines})`; if not, move the header to the top");
    Err(Error::new(ErrorKind::Schema, message).with_help(help).at(faults::place(top.file, row, syntax)))
}

fn may_be(text: &[u8], ty: &ColumnType) -> bool {
    match ty {
        ColumnType::Bool => values::boolean(text).is_some(),
        _ if ty.is_number() => Kind::of(text) == Kind::Number,
        _ if ty.is_time() || *ty == ColumnType::Date => Kind::of(text) == Kind::Time,
        _ => *ty == ColumnType::String || parse_value(text, ty).is_some(),
    }
}

impl Candidate {
    fn of(row: &TopRow, Reading { wanted_names, layout, .. }: &Reading) -> Result<Self> {
        let names = row.names()?;
        let found: HashSet<_> = names.iter().map(|name| Layout::plain_name(name)).collect();
        let is_missing = Vec::from_iter(wanted_names.iter().map(|name| !found.contains(name)));
        let matches = is_missing.iter().filter(|&is_missing| !is_missing).count();
        let is_likely = matches == wanted_names.len()
            || matches > 1
            || matches == 1 && layout.lacking(&is_missing).len() <= usize::from(wanted_names.len() == 2);
        Ok(Self { names, start: row.place.start, matches, is_likely })
    }
}
