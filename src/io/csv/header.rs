//! Finds the header of a file. The names of the record's fields tell which row it is, and which delimiter it has.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow::{Break, Continue};
use std::ops::Range;

use super::faults;
use super::reading::Reading;
use super::syntax::Syntax;
use super::top::{Top, TopRow};
use crate::error::{Error, Result};
use crate::io::Layout;

pub const USUAL_DELIMITERS: [&str; 4] = [",", ";", "\t", "|"];
/// How far below the start of a file the header is looked for.
pub const MAX_TITLE_ROWS: usize = 100;
const MAX_TITLE_BYTES: u64 = 64 << 10;

pub struct Header {
    pub names: Vec<String>,
    pub place: Range<u64>,
    /// How many columns of the record it names.
    pub matches: usize,
    is_padded: bool,
    flaw: Option<Error>,
}

/// The syntax of the rows from `start` on, and their header unless there is no row. A tie goes to the first delimiter.
pub fn find(top: &mut Top, start: u64, delimiters: &[&str], reading: &Reading) -> Result<(Syntax, Option<Header>)> {
    let (mut best, mut failure) = (None::<(Header, &str)>, None);
    let wanted = reading.wanted_names.len();
    // Under the wrong delimiter a row is one long name, which may still pass for the only one that is wanted.
    let rank = |header: &Header| (header.matches, Reverse(header.place.start), header.names.len());
    for &delimiter in delimiters {
        // Another option may have claimed the character.
        let Ok(syntax) = reading.syntax(delimiter, false) else { continue };
        let last_start = best.as_ref().filter(|(best, _)| best.matches == wanted).map(|(best, _)| best.place.start);
        match best_row(top, start, last_start, &syntax, reading) {
            Ok(Some(header)) if best.as_ref().is_none_or(|(best, _)| rank(&header) > rank(best)) => {
                let may_split = |name: &String| delimiters.iter().any(|other| name.contains(other));
                let is_settled = header.matches == wanted && !header.names.iter().any(may_split);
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
    let Some((header, delimiter)) = best else { return Ok((reading.syntax(delimiters[0], false)?, None)) };
    let (syntax, start) = (reading.syntax(delimiter, header.is_padded)?, header.place.start);
    let header = if header.is_padded { best_row(top, start, Some(start), &syntax, reading)? } else { Some(header) };
    match header.as_ref().and_then(|header| header.flaw.clone()) {
        Some(flaw) => Err(flaw.at(faults::place(top.file, start, &syntax))),
        None => Ok((syntax, header)),
    }
}

/// The first of the rows that name the most columns. `last_start` ends the search early.
fn best_row(
    top: &mut Top,
    start: u64,
    last_start: Option<u64>,
    syntax: &Syntax,
    reading: &Reading,
) -> Result<Option<Header>> {
    let (wanted, file) = (&reading.wanted_names, top.file);
    let (mut best, mut failure, mut rows, mut widest_full_row) = (None::<Header>, None, 0, 0);
    let walked = top.rows(start, syntax, |row| {
        if row.filled_width() == 0 {
            return Continue(());
        }
        let first_start = best.as_ref().map_or(row.place.start, |best| best.place.start);
        if row.place.start > last_start.unwrap_or(first_start + MAX_TITLE_BYTES) {
            return Break(());
        }
        match Header::of(&row, wanted) {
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
        let is_found = best.as_ref().is_some_and(|best| best.matches == wanted.len());
        if is_found || failure.is_some() || rows > MAX_TITLE_ROWS { Break(()) } else { Continue(()) }
    });
    // A fault below a possible header is for the scan to report.
    match failure.or(walked.err()) {
        Some(error) if best.is_none() => Err(error),
        _ => Ok(best),
    }
}

/// The names under which each column can be found: `_0` for the first if it has none, `id_1` and `id_2` for two `id`s.
pub fn told_apart(names: &[String]) -> Vec<String> {
    let mut counts = HashMap::<&str, (usize, usize)>::new();
    names.iter().for_each(|name| counts.entry(name).or_default().0 += 1);
    let own_name = |(position, name): (usize, &String)| match counts.get_mut(name.as_str()) {
        _ if name.is_empty() => format!("_{position}"),
        Some((2.., seen)) => {
            *seen += 1;
            format!("{name}_{seen}")
        }
        _ => name.clone(),
    };
    names.iter().enumerate().map(own_name).collect()
}

impl Header {
    fn of(row: &TopRow, wanted: &[String]) -> Result<Self> {
        let names = row.names()?;
        let found: HashSet<_> = names.iter().map(|name| Layout::plain_name(name)).collect();
        let matches = wanted.iter().filter(|&name| found.contains(name)).count();
        Ok(Self { names, place: row.place.clone(), matches, is_padded: row.is_padded(), flaw: row.flaw() })
    }
}
