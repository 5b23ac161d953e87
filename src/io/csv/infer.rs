//! The columns of CSV files that no struct describes: their names from the top of each, their types from every value.

use std::collections::HashMap;
use std::ops::ControlFlow::{Break, Continue};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use arrow::array::{Array, AsArray};

use super::candidates::Candidates;
use super::file::preamble;
use super::header::{MAX_TITLE_ROWS, told_apart};
use super::notation::Notation;
use super::reading::Reading;
use super::syntax::Syntax;
use super::top::Top;
use super::{CsvReadOptions, CsvTable};
use crate::data::{ColumnType, Member, Shape};
use crate::error::{Error, ErrorKind, Result};
use crate::io::inference::{infer_row, union_of};
use crate::io::stored_file::StoredFile;
use crate::io::text::input::TextFile;
use crate::io::{Layout, Paths, Table};
use crate::kernels::gather::flatten;
use crate::runtime::{Halt, Job};

/// The first rows of a file that are not empty, under one delimiter.
struct Glance {
    /// The width of each, and the same without the empty fields at its end.
    widths: Vec<(usize, usize)>,
    /// The fields of each that hold anything. The first always counts, since an index often has no name.
    cells: Vec<usize>,
    usual_width: usize,
}

pub fn infer(paths: &Paths, options: &CsvReadOptions, job: &Job) -> Result<Shape> {
    let reading = Reading::new(Layout::of(&Shape::row(Vec::new())), options.clone().for_all_fields()?)?;
    infer_row(paths, |files| {
        let mut headers = job.map(files, |file| header_of(file, &reading))?;
        headers.retain(|names| !names.is_empty());
        let untyped = |names: &Vec<String>| told_apart(names).into_iter().map(|name| (name, None)).collect();
        let mut members = union_of(headers.iter().map(untyped).collect())?;
        if options.infers_types && !members.is_empty() {
            let types = types_of(&members, paths, &reading, job)?;
            if options.header.is_none() {
                check_is_header(&headers[0], &types, &reading.notation)
                    .map_err(|error| error.at(format!("{paths:?}")))?;
            }
            members
                .iter_mut()
                .zip(types)
                .for_each(|(member, ty)| member.shape = ty.shape().optional_if(member.default.is_some()));
        }
        Ok(members)
    })
}

/// Without a header the names are empty.
fn header_of(stored: StoredFile, reading: &Reading) -> Result<Vec<String>> {
    let text = TextFile::open(stored, reading.encoding)?;
    let mut top = Top::open(&text)?;
    let (start, hint) = preamble(&mut top, reading)?;
    let delimiters = reading.delimiters(hint.as_deref(), reading.has_header());
    let syntaxes = delimiters.iter().filter_map(|delimiter| reading.syntax(delimiter, false).ok());
    let glances = syntaxes.map(|syntax| (Glance::take(&mut top, start, &syntax), syntax)).collect::<Vec<_>>();
    let Some((glance, syntax)) = glances.into_iter().rev().max_by_key(|(glance, _)| glance.rank()) else {
        return Ok(Vec::new());
    };
    let filled = glance.filled_width();
    if !reading.has_header() {
        return Ok(vec![String::new(); glance.usual_width]);
    }
    let titles = glance.cells.iter().take_while(|&&cells| 2 * cells <= filled).count();
    let (mut header, mut to_pass) = (Ok(Vec::new()), titles);
    top.rows(start, &syntax, |row| {
        if row.filled_width() == 0 {
            return Continue(());
        }
        if to_pass == 0 {
            header = row.names().map(|names| names.into_iter().take(filled.max(row.filled_width())).collect());
            return Break(());
        }
        to_pass -= 1;
        Continue(())
    })?;
    let names = header.map_err(|error| error.at(text.stored.path.display()))?;
    let is_value = |name: &String| type_with(Candidates::default(), name, &reading.notation) != ColumnType::String;
    if titles > 0 && names.iter().any(is_value) {
        let message = format!(
            "{}: the first row is too short for a header, and no row below it is clearly one",
            text.stored.path.display()
        );
        return Err(Error::new(ErrorKind::Schema, message)
            .with_help("pass over titles with `skip_rows`, or state the `field_delimiter`"));
    }
    Ok(names)
}

impl Glance {
    fn take(top: &mut Top, start: u64, syntax: &Syntax) -> Self {
        let (mut widths, mut cells, mut counts) = (Vec::new(), Vec::new(), HashMap::<usize, usize>::new());
        // A fault is left for the scan.
        let _ = top.rows(start, syntax, |row| {
            if row.filled_width() > 0 {
                widths.push((row.width(), row.filled_width()));
                cells.push(1 + row.filled_after_first());
            }
            if widths.len() > MAX_TITLE_ROWS { Break(()) } else { Continue(()) }
        });
        widths.iter().for_each(|&(width, _)| *counts.entry(width).or_default() += 1);
        let usual_width = counts.into_iter().map(|(width, count)| (count, width)).max().unwrap_or_default().1;
        Self { widths, cells, usual_width }
    }

    fn usual_rows(&self) -> impl Iterator<Item = usize> {
        self.widths.iter().filter(|(width, _)| *width == self.usual_width).map(|&(_, filled)| filled)
    }

    fn filled_width(&self) -> usize {
        self.usual_rows().max().unwrap_or(0)
    }

    /// The right delimiter splits the most rows alike. One that splits the first row comes next.
    fn rank(&self) -> (usize, bool, usize) {
        let alike = if self.usual_width > 1 { self.usual_rows().count() } else { 0 };
        (alike, self.widths.first().is_some_and(|&(width, _)| width > 1), self.usual_width)
    }
}

/// Scans the files as strings.
fn types_of(members: &[Member], paths: &Paths, reading: &Reading, job: &Job) -> Result<Vec<Candidates>> {
    let table = CsvTable::new(paths.clone(), Layout::of(&Shape::row(members.to_vec())), reading.options.clone());
    let source = table.open(job)?.scan(&Vec::from_iter(0..members.len()), job)?;
    let (options, all) = (&reading.options, parking_lot::Mutex::new(vec![Candidates::default(); members.len()]));
    let has_empty_rows = AtomicBool::new(false);
    job.map((0..source.morsels()).collect(), |morsel| {
        let mut types = all.lock().clone();
        let read = source.read(morsel, &mut |chunk| {
            let columns = Vec::from_iter(chunk.columns().map(|column| flatten(&column)));
            // A row of just delimiters is skipped wherever some column needs a value.
            let is_empty = |row| columns.iter().all(|column| column.is_null(row));
            let rows = Vec::from_iter((0..chunk.len()).filter(|&row| columns.len() == 1 || !is_empty(row)));
            has_empty_rows.fetch_or(rows.len() < chunk.len(), Relaxed);
            for (column, ty) in columns.iter().map(|column| column.as_string_view()).zip(&mut types) {
                for text in rows.iter().map(|&row| column.is_valid(row).then(|| column.value(row))) {
                    // Only in a string do quotes or spaces make a spelling of null a value.
                    let value = text.map(str::as_bytes).filter(|text| !options.is_null_value(text.trim_ascii()));
                    ty.narrow(value, &reading.notation);
                }
            }
            Ok(())
        });
        all.lock().iter_mut().zip(types).for_each(|(all, own)| *all = all.merged(own));
        if let Err(Halt::Failed(error)) = read { Err(error) } else { Ok(()) }
    })?;
    let mut types = all.into_inner();
    if has_empty_rows.into_inner() && types.iter().all(|ty| ty.shape().is_optional() || ty.ty() == ColumnType::String) {
        types.iter_mut().for_each(|ty| ty.narrow(None, &reading.notation));
    }
    Ok(types)
}

fn type_with(mut candidates: Candidates, text: &str, notation: &Notation) -> ColumnType {
    candidates.narrow(Some(text.as_bytes()), notation);
    candidates.ty()
}

/// Fails if the names would pass for a row of numbers or dates, so that a file without a header loses no row.
fn check_is_header(names: &[String], types: &[Candidates], notation: &Notation) -> Result<()> {
    let mut typed =
        names.iter().zip(types).filter(|(name, ty)| !name.is_empty() && ty.ty() != ColumnType::String).peekable();
    if typed.peek().is_none() || typed.any(|(name, &ty)| type_with(ty, name, notation) == ColumnType::String) {
        return Ok(());
    }
    Err(Error::new(ErrorKind::Schema, "the first row looks like the others, so it may not be a header")
        .with_help("say whether it is one, with `.header(true)` or `.header(false)`"))
}
