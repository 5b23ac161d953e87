//! Finds the header of a file and its delimiter. A row is passed over as a title only if it cannot be data.

mod by_name;
mod by_shape;

use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow::Break;
use std::ops::Range;

use super::faults;
use super::reading::Reading;
use super::syntax::Syntax;
use super::top::{Top, TopRow};
use crate::error::Result;
use crate::io::text::input::LineEnds;

pub const USUAL_DELIMITERS: [&str; 4] = [",", ";", "\t", "|"];
/// How far below the start of a file the header is looked for.
const MAX_TITLE_ROWS: usize = 100;
const MAX_TITLE_BYTES: u64 = 64 << 10;

pub struct Header {
    pub names: Vec<String>,
    pub place: Range<u64>,
    /// As the file has it.
    pub text: Vec<u8>,
    /// Whether every name has quotes.
    pub is_quoted: bool,
}

/// The syntax of the rows from `start` on, and their header unless there is no row.
pub fn find(top: &mut Top, start: u64, delimiters: &[&str], reading: &Reading) -> Result<(Syntax, Option<Header>)> {
    let find = if reading.layout.is_row { by_shape::find } else { by_name::find };
    let Some((delimiter, start)) = find(top, start, delimiters, reading)? else {
        return Ok((reading.syntax(delimiters[0], false)?, None));
    };
    let is_padded = with_row(top, start, &reading.syntax(delimiter, false)?, |row| row.is_padded())?;
    let syntax = reading.syntax(delimiter, is_padded == Some(true))?;
    let header = with_row(top, start, &syntax, |row| match row.flaw() {
        Some(flaw) => Err(flaw),
        None => Ok(Header {
            names: row.names()?,
            place: row.place.clone(),
            text: row.text().to_vec(),
            is_quoted: row.quoted().zip(row.cells()).all(|(inside, cell)| inside.is_some() || cell.is_empty()),
        }),
    })?;
    let header = header.transpose().map_err(|error| error.at(faults::place(top.file, start, &syntax)))?;
    Ok((syntax, header))
}

fn with_row<T>(top: &mut Top, start: u64, syntax: &Syntax, look: impl Fn(&TopRow) -> T) -> Result<Option<T>> {
    let mut found = None;
    top.rows(start, syntax, |row| {
        found = Some(look(&row));
        Break(())
    })?;
    Ok(found)
}

/// What `skip_rows` needs to start at `offset`.
fn lines_before(top: &Top, offset: u64) -> u64 {
    top.file.line_of(offset, LineEnds::FeedOrReturn).map_or(0, |line| line - 1)
}

/// The names under which each column can be found: `_0` for the first if it has none, `id_1` and `id_2` for two `id`s.
pub fn told_apart(names: &[String]) -> Vec<String> {
    let mut counts = HashMap::<&str, (usize, usize)>::new();
    names.iter().for_each(|name| counts.entry(name).or_default().0 += 1);
    let mut taken: HashSet<_> = names.iter().cloned().collect();
    let own_name = |(position, name): (usize, &String)| {
        let mut made = match counts.get_mut(name.as_str()) {
            _ if name.is_empty() => format!("_{position}"),
            Some((2.., seen)) => {
                *seen += 1;
                format!("{name}_{seen}")
            }
            _ => return name.clone(),
        };
        while !taken.insert(made.clone()) {
            made.push('_');
        }
        made
    };
    names.iter().enumerate().map(own_name).collect()
}
