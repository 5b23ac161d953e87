//! The columns of CSV files that no struct describes: their names from the top of each, their types from every value.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

use super::CsvReadOptions;
use super::candidates::Candidates;
use super::file::CsvFile;
use super::header::told_apart;
use super::index::Record;
use super::kinds::is_open_to_guesses;
use super::reading::Reading;
use super::rows::Indexed;
use super::windows::Morsels;
use crate::data::{ColumnType, Member, Shape};
use crate::error::{Error, ErrorKind, Place, Result};
use crate::io::inference::{can_wait, infer_row, read_each, union_of};
use crate::io::paths::Listed;
use crate::io::{Layout, Paths, find_name, no_columns};
use crate::runtime::{Halt, Job};

/// A file that has rows or a header.
struct Input<'a> {
    listed: &'a Listed,
    file: CsvFile,
    /// Of each field.
    names: Vec<String>,
}

/// What the values have shown so far.
struct Types {
    /// By member.
    columns: Mutex<Vec<Candidates>>,
    has_empty_rows: AtomicBool,
}

pub fn infer(paths: &Paths, options: &CsvReadOptions, job: &Job) -> Result<Shape> {
    let reading = Reading::new(Layout::of(&Shape::row(Vec::new())), options.clone().for_all_fields()?)?;
    infer_row(paths, |listed| {
        let mut inputs = read_each(job, listed, |listed| Input::open(listed, &reading))?;
        inputs.retain(|input| !input.names.is_empty());
        if options.header.is_none() {
            check_headers_agree(&mut inputs)?;
        }
        let members =
            union_of(inputs.iter().map(|input| input.names.iter().map(|name| (name.clone(), None)).collect()))?;
        let types = Types::new(&members, options)?;
        if !options.infers_types {
            return Ok(members);
        }
        let filled = types.read(&members, &inputs, &reading, job)?;
        let mut members = types.members(members)?;
        // A column with no name and no value is only a delimiter at the end of each row.
        let named =
            inputs.iter().zip(filled).flat_map(|(input, filled)| &input.names[..filled.max(input.file.named_width)]);
        let named: HashSet<_> = named.map(String::as_str).collect();
        members.retain(|member| named.contains(&*member.name));
        Ok(members)
    })
}

impl<'a> Input<'a> {
    fn open(listed: &'a Listed, reading: &Reading) -> Result<Self> {
        let file = CsvFile::open(listed.file.clone(), reading)?;
        let width = if reading.options.infers_types { *file.widths.end() } else { file.named_width };
        let names = told_apart(&file.names).into_iter().take(width).collect();
        Ok(Self { listed, file, names })
    }
}

/// The parts of a file that was split have no header, and their first rows share no name with the real one.
fn check_headers_agree(inputs: &mut Vec<Input>) -> Result<()> {
    let mut counts = HashMap::<_, usize>::new();
    inputs.iter().for_each(|input| *counts.entry(&input.names).or_default() += 1);
    let Some(model) = inputs.iter().rev().max_by_key(|input| counts[&input.names]) else { return Ok(()) };
    let (known, model) =
        (HashSet::<_>::from_iter(model.names.iter().map(|name| Layout::plain_name(name))), model.listed);
    let is_foreign = |input: &mut Input| !input.names.iter().any(|name| known.contains(&Layout::plain_name(name)));
    for Input { listed, .. } in inputs.extract_if(.., is_foreign) {
        let message = format!("its first row shares no name with the header of {}", model.file.path.display());
        let error = Error::new(ErrorKind::Schema, message).at(Place::file(&listed.file.path));
        if !can_wait(&error, listed) {
            return Err(
                error.with_help("if it is a header too, add `.header(true)`; if not, give each file the header")
            );
        }
    }
    Ok(())
}

impl Types {
    fn new(members: &[Member], options: &CsvReadOptions) -> Result<Self> {
        let (mut columns, names) =
            (vec![Candidates::default(); members.len()], Vec::from_iter(members.iter().map(|member| &member.name)));
        for name in &options.text_columns {
            let missing =
                || no_columns(std::slice::from_ref(name), &names).with_help("give `text_column` one of those names");
            columns[find_name(name, &names)?.ok_or_else(missing)?].add_text();
        }
        Ok(Self { columns: columns.into(), has_empty_rows: false.into() })
    }

    /// Returns for each file how many fields its rows have, up to the last that holds a value.
    fn read(&self, members: &[Member], inputs: &[Input], reading: &Reading, job: &Job) -> Result<Vec<usize>> {
        let positions: HashMap<_, _> =
            members.iter().enumerate().map(|(position, member)| (&*member.name, position)).collect();
        let morsels = Morsels::new(inputs.iter().map(|input| &input.file), job.sizes().morsel_bytes);
        let filled = Mutex::new(vec![0; inputs.len()]);
        job.map((0..morsels.len()).collect(), |morsel| {
            let Input { listed, file, names } = &inputs[morsels.file(morsel)];
            let positions = Vec::from_iter(names.iter().map(|name| positions[name.as_str()]));
            let (mut own, mut width) = (self.continued(&positions), 0);
            let stops = !reading.options.skip_invalid_rows;
            let read = morsels.each_window(morsel, file, reading, stops, &mut |indexed, rows, _| {
                // A row of just delimiters is skipped wherever some column needs a value.
                let is_filler = |&row: &Record| row.fields > 1 && indexed.is_filler(row);
                let kept = Vec::from_iter(rows.iter().copied().filter(|row| !is_filler(row)));
                self.has_empty_rows.fetch_or(kept.len() < rows.len(), Relaxed);
                for (field, candidates) in own.iter_mut().enumerate() {
                    if add_values(indexed, &kept, field, candidates) {
                        width = width.max(field + 1);
                    }
                }
                Ok(())
            });
            let (mut all, mut filled) = (self.columns.lock(), filled.lock());
            positions.iter().zip(own).for_each(|(&position, own)| all[position].merge(own));
            filled[morsels.file(morsel)] = width.max(filled[morsels.file(morsel)]);
            match read {
                Err(Halt::Failed(error)) if !can_wait(&error, listed) => Err(error),
                _ => Ok(()),
            }
        })?;
        Ok(filled.into_inner())
    }

    fn continued(&self, positions: &[usize]) -> Vec<Candidates> {
        let all = self.columns.lock();
        positions.iter().map(|&position| all[position].continued()).collect()
    }

    fn members(self, untyped: Vec<Member>) -> Result<Vec<Member>> {
        let typed =
            untyped.into_iter().zip(self.columns.into_inner()).map(|(Member { name, default, .. }, candidates)| {
                let member = candidates.member(name.into_owned())?;
                Ok(Member { shape: member.shape.optional_if(default.is_some()), default, ..member })
            });
        let mut members = typed.collect::<Result<Vec<_>>>()?;
        let may_be_empty =
            |member: &Member| member.shape.is_optional() || member.shape == Shape::Leaf(ColumnType::String);
        if self.has_empty_rows.into_inner() && members.iter().all(may_be_empty) {
            members.iter_mut().for_each(|member| member.shape = member.shape.clone().optional_if(true));
        }
        Ok(members)
    }
}

/// Returns whether the field holds anything.
fn add_values(indexed: &Indexed, rows: &[Record], field: usize, candidates: &mut Candidates) -> bool {
    let (Indexed { file, reading, .. }, convention, mut is_filled) = (indexed, OnceCell::new(), false);
    let ask = || *convention.get_or_init(|| file.convention(field));
    for &row in rows.iter().filter(|row| field < row.fields as usize) {
        let stored = indexed.field(row, field);
        let text = file.syntax.bare(stored);
        is_filled |= !text.is_empty();
        if text.is_empty() && stored.trim_ascii().len() > 2 && file.is_marked_as_text(stored) {
            candidates.add_text();
        } else if text.is_empty() || reading.options.is_null_value(text) {
            candidates.has_nulls = true;
        } else if !candidates.is_text() {
            match file.is_marked_as_text(stored) && is_open_to_guesses(text) {
                true => candidates.add_text(),
                false => candidates.add(text, &reading.notation, &ask),
            }
        }
    }
    is_filled
}
