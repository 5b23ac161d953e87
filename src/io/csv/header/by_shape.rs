//! The header for a `Row`, which has no names to look for. A header is sure where it has words over columns of values.

use std::collections::HashMap;
use std::ops::ControlFlow::{Break, Continue};

use super::{MAX_TITLE_BYTES, MAX_TITLE_ROWS, lines_before};
use crate::error::{Error, ErrorKind, Result};
use crate::io::csv::faults;
use crate::io::csv::kinds::{Kind, is_unit};
use crate::io::csv::reading::Reading;
use crate::io::csv::syntax::Syntax;
use crate::io::csv::top::{Top, TopRow};

/// How many rows below a header show what its columns hold.
const DATA_ROWS: usize = 12;

/// The first rows of a file that are not empty, under one delimiter.
struct Glance<'a> {
    delimiter: &'a str,
    syntax: Syntax,
    rows: Vec<Outline>,
    /// The commonest width above 1, and how many rows have it.
    width: usize,
    alike: usize,
    /// The cells of as many rows as it takes to find the header.
    cells: Vec<Vec<Cell>>,
}

struct Outline {
    start: u64,
    width: usize,
    /// How many fields hold anything, and how far they reach.
    filled: usize,
    filled_width: usize,
    /// Whether a blank line or a row of delimiters comes before it.
    follows_gap: bool,
    follows_blank_line: bool,
    starts_with_hash: bool,
    /// Whether its first cell ends in a colon.
    is_label: bool,
    is_lower_case: bool,
    has_space: bool,
    has_stray_quote: bool,
}

#[derive(Clone, Copy)]
struct Cell {
    kind: Kind,
    is_quoted: bool,
    is_unit: bool,
}

/// The delimiter and where the header starts.
pub fn find<'a>(
    top: &mut Top,
    start: u64,
    delimiters: &[&'a str],
    reading: &Reading,
) -> Result<Option<(&'a str, u64)>> {
    // Another option may have claimed a character.
    let syntaxes = delimiters.iter().filter_map(|&delimiter| Some((delimiter, reading.syntax(delimiter, false).ok()?)));
    let mut glances = Vec::new();
    for (delimiter, syntax) in syntaxes {
        match Glance::take(top, start, delimiter, syntax, reading, glances.is_empty()) {
            Err(error) if glances.is_empty() => return Err(error),
            glance => glances.extend(glance.ok().filter(|glance| glance.alike > 0 || glances.is_empty())),
        }
    }
    let Some(best) = glances.iter().rev().max_by_key(|glance| glance.rank()).filter(|best| !best.rows.is_empty())
    else {
        return Ok(None);
    };
    let place = |row: usize| faults::place(top.file, best.rows[row].start, &best.syntax);
    if let Some(rival) = glances.iter().find(|other| other.delimiter != best.delimiter && other.rank() == best.rank()) {
        let [first, second] = [best, rival].map(|glance| glance.delimiter.chars().next().unwrap_or_default());
        let error = Error::new(ErrorKind::Schema, format!("the rows split alike at {first:?} and at {second:?}"));
        let help = format!("say which, with `.field_delimiter({first:?})` or `.field_delimiter({second:?})`");
        return Err(error.with_help(help).at(place(0)));
    }
    let is_stated = reading.options.header.is_some();
    let may_be_one_column = glances[0].alike == 0 && best.alike > 0;
    let (glance, header) = match best.header(is_stated, may_be_one_column) {
        Ok(Some(header)) => (best, header),
        Ok(None) => (&glances[0], 0),
        Err(rival) => {
            let lines = lines_before(top, best.rows[rival].start);
            return Err(best.title_or_header(rival, lines, may_be_one_column).at(place(0)));
        }
    };
    let place = |row: usize| faults::place(top.file, glance.rows[row].start, &glance.syntax);
    if !is_stated && glance.looks_like_data(header) {
        let error = Error::new(ErrorKind::Schema, "the first row looks like the others, so it may not be a header");
        return Err(error
            .with_help("say whether it is one, with `.header(true)` or `.header(false)`")
            .at(place(header)));
    }
    if reading.options.skip_rows_after_header.is_none() && glance.has_units(header + 1) {
        let help =
            "pass over it with `.skip_rows_after_header(1)`, or keep it as data with `.skip_rows_after_header(0)`";
        return Err(Error::new(ErrorKind::Schema, "this row seems to hold the units of the columns")
            .with_help(help)
            .at(place(header + 1)));
    }
    Ok(Some((glance.delimiter, glance.rows[header].start)))
}

impl<'a> Glance<'a> {
    /// Only the first delimiter's cells are needed if it splits nothing.
    fn take(
        top: &mut Top,
        start: u64,
        delimiter: &'a str,
        syntax: Syntax,
        reading: &Reading,
        is_first: bool,
    ) -> Result<Self> {
        let (mut rows, mut gap) = (Vec::<Outline>::new(), (false, false));
        let walked = top.rows(start, &syntax, |row| {
            match row.filled_width() {
                0 => gap = (true, gap.1 || row.width() == 1),
                _ => rows.push(Outline::of(&row, std::mem::take(&mut gap))),
            }
            let is_far = rows.len() > 2 && row.place.end > rows[0].start + MAX_TITLE_BYTES;
            if is_far || rows.len() > MAX_TITLE_ROWS + DATA_ROWS { Break(()) } else { Continue(()) }
        });
        // A fault below a possible header is for the scan to report.
        if rows.is_empty() {
            walked?;
        }
        let mut counts = HashMap::<usize, usize>::new();
        rows.iter().filter(|row| row.width > 1).for_each(|row| *counts.entry(row.width).or_default() += 1);
        let (alike, width) = counts.into_iter().map(|(width, count)| (count, width)).max().unwrap_or((0, 1));
        let most = rows.iter().map(|row| row.filled).max();
        let fullest = rows.iter().position(|row| Some(row.filled) == most && !row.starts_with_hash).unwrap_or(0);
        let last_start =
            rows.iter().take(MAX_TITLE_ROWS).rposition(|row| row.follows_blank_line || row.starts_with_hash);
        let (wanted, mut cells) = (rows.len().min(fullest.max(last_start.unwrap_or(0)) + 1 + DATA_ROWS), Vec::new());
        if is_first || alike > 0 {
            let _ = top.rows(start, &syntax, |row| {
                cells.extend((row.filled_width() > 0).then(|| Cell::all_of(&row, reading)));
                if cells.len() < wanted { Continue(()) } else { Break(()) }
            });
        }
        Ok(Self { delimiter, syntax, rows, width, alike, cells })
    }

    /// The right delimiter splits all rows alike, or else gives a sure header, or else splits the most rows alike.
    fn rank(&self) -> (bool, bool, bool, usize) {
        let (splits_all, is_clean) = (self.alike == self.rows.len(), !self.rows.iter().any(|row| row.has_stray_quote));
        (splits_all, splits_all && is_clean, self.alike > 0 && self.sure_header().is_some(), self.alike)
    }

    /// The position of the header, or `None` if the file has one column. The error is that of a rival to the first row.
    fn header(&self, is_stated: bool, may_be_one_column: bool) -> Result<Option<usize>, usize> {
        let (rows, first) = (&self.rows, &self.rows[0]);
        let is_first_wide =
            rows.iter().skip(1).filter(|row| row.width == self.width).all(|row| row.filled_width <= first.width);
        let is_forced = is_stated && is_first_wide;
        // pandas and R give their row names no name.
        let is_index =
            self.cells.first().is_some_and(|cells| cells[0].kind == Kind::Empty && first.filled + 1 == first.width);
        if let Some(sure) = self.sure_header().filter(|_| !(is_index && is_first_wide)) {
            let (titles, header) = (&rows[..sure], &rows[sure]);
            if titles
                .iter()
                .all(|title| self.is_comment(title) || title.filled < if is_forced { 2 } else { header.filled })
            {
                return if self.are_titles(sure) { Ok(Some(sure)) } else { Err(sure) };
            }
            if !is_forced && (header.follows_blank_line || self.has_bare_value(0)) && self.width > 1 {
                return Err(sure);
            }
        }
        let mut reaches = Vec::from_iter(rows.iter().filter(|row| row.width == self.width).map(|row| row.filled_width));
        reaches.sort_unstable();
        let usual = reaches.get(reaches.len() / 2).copied().unwrap_or(0);
        let full = rows.iter().position(|row| row.filled_width >= usual && row.width >= self.width).unwrap_or(0);
        let is_set_off = rows[..=full].iter().skip(1).any(|row| row.follows_gap);
        let is_marked =
            |title: &Outline| self.is_comment(title) || title.is_label || title.width > 1 && title.has_space;
        let are_single = rows[..full].iter().all(|title| self.is_comment(title) || title.filled == 1);
        let is_ragged = self.alike < 2 || self.alike < rows.len() - full;
        // As `tags` over `red|blue`, where a title would have a capital and a table would have values.
        let is_list = !is_set_off
            && !first.has_space
            && first.width == 1
            && !self.has_bare_value(full)
            && (self.delimiter == "|" || self.delimiter == ";" && first.is_lower_case);
        match () {
            _ if full == 0 || is_forced || is_first_wide && self.has_bare_value(full) => Ok(Some(0)),
            _ if may_be_one_column && first.width == 1 && (is_ragged || is_list) => Ok(None),
            _ if are_single && !self.has_bare_value(full) && (is_set_off || rows[..full].iter().all(is_marked)) => {
                Ok(Some(full))
            }
            _ => Err(full),
        }
    }

    fn is_comment(&self, row: &Outline) -> bool {
        row.starts_with_hash && row.filled != self.width
    }

    /// Whether the shorter rows above a sure header are neither a table of their own nor a header with unnamed columns.
    fn are_titles(&self, header: usize) -> bool {
        let wide =
            Vec::from_iter((0..header).filter(|&row| !self.is_comment(&self.rows[row]) && self.rows[row].filled > 1));
        let has_number = |&&row: &&usize| self.cells[row].iter().any(|cell| cell.kind == Kind::Number);
        match wide[..] {
            _ if self.rows[header].follows_gap => wide.iter().filter(has_number).count() < 2,
            [] => true,
            // One word above numbers may be a value, such as `XL` above sizes.
            [only] => {
                let may_be_header = self.rows[only].width >= self.rows[header].width && !self.rows[only].is_label;
                !self.has_bare_value(only) && (!may_be_header || self.words_over_values(header) > 1)
            }
            _ => false,
        }
    }

    fn words_over_values(&self, row: usize) -> usize {
        let is_name = |&(field, cell): &(usize, &Cell)| {
            cell.kind == Kind::Text && self.holds_values(row + 1, field) == Some(true)
        };
        self.cells[row].iter().enumerate().filter(is_name).count()
    }

    /// The first row of nothing but words that has one over a column of values.
    fn sure_header(&self) -> Option<usize> {
        (0..self.cells.len().saturating_sub(1)).find(|&row| {
            self.rows[row].width >= self.rows[row + 1].filled_width
                && self.rows[row].filled_width <= self.rows[row + 1].width
                && !self.has_bare_value(row)
                && self.words_over_values(row) > 0
        })
    }

    /// Whether a field has values and no text from the row `first` on. `None` if it has neither.
    fn holds_values(&self, first: usize, field: usize) -> Option<bool> {
        let kinds =
            self.cells.iter().skip(first).take(DATA_ROWS).filter_map(|row| row.get(field)).map(|cell| cell.kind);
        kinds.filter(|&kind| kind == Kind::Text || kind.is_value()).map(Kind::is_value).reduce(|a, b| a && b)
    }

    fn has_bare_value(&self, row: usize) -> bool {
        self.cells.get(row).is_some_and(|cells| cells.iter().any(|cell| cell.kind.is_value() && !cell.is_quoted))
    }

    /// Whether it has a value over a column of them, and no word over one.
    fn looks_like_data(&self, header: usize) -> bool {
        let Some(cells) = self.cells.get(header) else { return false };
        let is_quoted_below = |field| {
            self.cells[header + 1..]
                .iter()
                .any(|row| row.get(field).is_some_and(|cell: &Cell| cell.is_quoted && cell.kind.is_value()))
        };
        let over_values = |(field, cell): (usize, &Cell)| match self.holds_values(header + 1, field) {
            Some(true) if cell.kind == Kind::Text => Some(false),
            Some(false) => None,
            _ => (cell.kind.is_value() && (!cell.is_quoted || is_quoted_below(field))).then_some(true),
        };
        cells.iter().enumerate().filter_map(over_values).reduce(|a, b| a && b) == Some(true)
    }

    /// Whether it has no value, and words over columns of values. Words that are no known units need more to show for it.
    fn has_units(&self, row: usize) -> bool {
        let Some((cells, below @ [_, _, ..])) = self.cells.get(row..).and_then(<[_]>::split_first) else {
            return false;
        };
        let all_below =
            |field: usize, holds: &dyn Fn(&Cell) -> bool| below.iter().all(|row| row.get(field).is_none_or(holds));
        let is_word = |&field: &usize| {
            let Cell { kind, is_quoted, is_unit } = cells[field];
            // Our writer quotes strings that look like values.
            let are_strings = !(is_unit && is_quoted || all_below(field, &|cell| !cell.is_quoted));
            kind == Kind::Text && self.holds_values(row + 1, field) == Some(true) && !are_strings
        };
        let words = Vec::from_iter((0..cells.len()).filter(is_word));
        let units = words.iter().filter(|&&field| cells[field].is_unit).count();
        let other_words = cells.iter().filter(|cell| cell.kind == Kind::Text && !cell.is_unit).count();
        let is_blank = |cell: &Cell| cell.kind == Kind::Empty && !cell.is_quoted;
        let lacks_key =
            (0..cells.len()).any(|field| is_blank(&cells[field]) && all_below(field, &|cell| !is_blank(cell)));
        !cells.iter().any(|cell| cell.kind.is_value())
            && (units > 1
                || units == 1 && other_words == 0
                || !words.is_empty() && other_words == words.len() - units && lacks_key
                || words.len() > 1 && below.len() >= DATA_ROWS / 2)
    }

    /// `rival` is the other possible header, which comes after `lines`.
    fn title_or_header(&self, rival: usize, lines: u64, may_be_one_column: bool) -> Error {
        let first = &self.rows[0];
        let if_header = match (first.width, may_be_one_column) {
            (1, true) => "if the file has one column, add `.field_delimiter(',')`".to_owned(),
            (1, false) if self.delimiter == "," => "if the file has one column, add `.field_delimiter(';')`".to_owned(),
            (width, _) if width >= self.width => "if it is the header, add `.header(true)`".to_owned(),
            _ => format!(
                "if it is the header, add the missing names, or read the rows with `.skip_rows({lines}).header(false)`"
            ),
        };
        let (line, filled) = (lines + 1, self.rows[rival].filled);
        let message = format!(
            "the first row may be a title or a short header: it fills {} of the columns, and line {line} fills {filled}",
            first.filled
        );
        Error::new(ErrorKind::Schema, message)
            .with_help(format!("if it is a title, add `.skip_rows({lines})`; {if_header}"))
    }
}

impl Outline {
    fn of(row: &TopRow, (follows_gap, follows_blank_line): (bool, bool)) -> Self {
        Self {
            start: row.place.start,
            width: row.width(),
            filled: row.filled(),
            filled_width: row.filled_width(),
            follows_gap,
            follows_blank_line,
            starts_with_hash: row.text().starts_with(b"# "),
            is_label: row.cell(0).is_some_and(|first| first.ends_with(b":")),
            is_lower_case: !row.text()[0].is_ascii_uppercase(),
            has_space: row.text().trim_ascii().contains(&b' '),
            has_stray_quote: row.text().contains(&b'"') && row.has_stray_quote(),
        }
    }
}

impl Cell {
    fn all_of(row: &TopRow, reading: &Reading) -> Vec<Self> {
        let cell = |(text, inside): (&[u8], Option<_>)| {
            let kind = match Kind::of(text) {
                _ if reading.options.is_null_value(text) => Kind::Empty,
                Kind::Text if reading.notation.fits_date_format(text) => Kind::Time,
                kind => kind,
            };
            Self { kind, is_quoted: inside.is_some(), is_unit: kind == Kind::Text && text.len() < 16 && is_unit(text) }
        };
        row.cells().zip(row.quoted()).map(cell).collect()
    }
}
